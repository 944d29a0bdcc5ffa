"""Whether the concerns, which see only the records, single out the models that do badly on independent surveys."""

import pandas as pd

from benchmarks.reproduce.accuracy import options_of
from benchmarks.reproduce.nceas import Region, scores_by_method
from benchmarks.reproduce.results import Results


def run(results: Results, regions: list[Region]) -> None:
    options = {method: [*options_of(method), "--cv", "spatial"] for method in ("none", "approx-factor")}
    scores = scores_by_method(regions, options)
    results.table("concerns_species", scores, show=False)
    results.table(
        "concerns", pd.concat(by_concern(each).assign(method=name) for name, each in scores.groupby("method"))
    )


def by_concern(scores: pd.DataFrame) -> pd.DataFrame:
    """For each concern, and for having any: how many species have it, and the mean survey AUC with and without it."""
    has = scores.concerns.fillna("").str.get_dummies(";").drop(columns="", errors="ignore").astype(bool)
    has["any"] = has.any(axis=1)
    rows = [
        (code, raised.sum(), (~raised).sum(), scores.auc[raised].mean(), scores.auc[~raised].mean())
        for code, raised in has.items()
    ]
    return pd.DataFrame(rows, columns=["concern", "species_with", "species_without", "auc_with", "auc_without"])
