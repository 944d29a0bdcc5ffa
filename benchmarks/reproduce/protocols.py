"""Tables 2 and 3 of Singhi & Liu: protocols M1 to M4, on NCEAS species in place of the paper's text collections."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.reproduce.commands import repeated, sdm
from benchmarks.reproduce.nceas import Region
from benchmarks.reproduce.results import BLACK, BLUE, ORANGE, Results

FEWEST_SITES = 30
QUANTILES = (0.25, 0.5, 0.75)
OPTIONS = ("--select", 3, "--repeats", 25, "--cv", "random", "--bias", "approx-factor", "--group-column", "group")
PAIRS = (("M1", "M2"), ("M2", "M3"), ("M2", "M4"), ("M3", "M4"))
LEVEL = 0.05


def chosen_species(records: pd.DataFrame) -> pd.Series:
    """The species at the quartiles of the number of sites, of those with enough to split in three, and that number."""
    sites = records.drop_duplicates(["species", "x", "y"]).groupby("species").size()
    ranked = sites[sites >= FEWEST_SITES].sort_values(kind="stable")
    return ranked.iloc[sorted({int(quantile * len(ranked)) for quantile in QUANTILES})]


def run(results: Results, regions: list[Region]) -> None:
    scores, comparisons, effects = (
        pd.concat(each, ignore_index=True) for each in zip(*map(_measure, regions), strict=True)
    )
    auc = scores.pivot(index=["species", "sites"], columns="protocol", values="auc").reset_index()
    results.table("protocols_species", auc.assign(inflation=auc.species.map(inflation(effects))))
    means = scores.groupby("protocol", as_index=False)[["train_auc", "auc", "gain"]].mean()
    results.table("protocols_means", means)
    results.table("protocols_tests", tally(comparisons))
    results.table("protocols_comparisons", comparisons, show=False)
    results.table("protocols_effects", effects, show=False)
    results.plot("protocols", plot(comparisons))


def _measure(region: Region) -> list[pd.DataFrame]:
    sites = chosen_species(pd.read_csv(region.presences))
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "run")
        species = repeated("--species", sites.index)
        sdm("selection-bias", *region.input_options, *species, *OPTIONS, "--no-report", "--output", output)
        tables = [pd.read_csv(output / f"{name}.csv") for name in ("protocols", "comparisons", "bias")]
    return [table.assign(sites=table.species.map(sites)) for table in tables]


def inflation(effects: pd.DataFrame) -> pd.Series:
    """By species: the selected variables' effects on the records that chose them, over those on other records."""
    totals = (
        effects[["effect_reused", "effect_fresh"]].mul(effects.times_selected, axis=0).groupby(effects.species).sum()
    )
    return totals.effect_reused / totals.effect_fresh


def tally(comparisons: pd.DataFrame) -> pd.DataFrame:
    """For each pair of protocols: in how many species the second scored higher, and how often either won the test."""
    rows = []
    for (metric, first, second), tests in comparisons.groupby(["metric", "first", "second"]):
        higher, significant = tests.difference > 0, tests.p < LEVEL
        counts = len(tests), higher.sum(), (significant & higher).sum(), (significant & ~higher).sum()
        rows.append((metric, first, second, tests.difference.mean(), *counts))
    counted = ["species", "second_higher", "significantly_higher", "significantly_lower"]
    return pd.DataFrame(rows, columns=["metric", "first", "second", "difference", *counted])


def plot(comparisons: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(9, 3.1), layout="constrained")
    auc = comparisons[comparisons.metric == "auc"].groupby(["first", "second"])
    for axes, (first, second) in zip(figure.subplots(1, len(PAIRS), sharey=True), PAIRS, strict=True):
        tests = auc.get_group((first, second))
        axes.axhline(0, color=BLACK, linewidth=0.8)
        axes.scatter(tests.sites, tests.difference, s=20, color=np.where(tests.p < LEVEL, ORANGE, BLUE))
        axes.set(xscale="log", title=f"{second} − {first}")
        axes.xaxis.set_major_formatter("{x:,.0f}")
    figure.axes[0].set_ylabel("Difference in held-out AUC")
    figure.supxlabel(f"Sites of the species (a dot is a species, and is orange if p < {LEVEL})", fontsize="medium")
    return figure
