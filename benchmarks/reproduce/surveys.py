"""What a survey adds: fit some sites of one half of each NCEAS survey, and score the other half."""

import resource
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.reproduce.commands import repeated, sdm
from benchmarks.reproduce.nceas import Region
from benchmarks.reproduce.results import Results

TRAINING_SITES = (50, 500)
_LEAN = ("--cv", "none", "--no-report")


def run(results: Results, regions: list[Region]) -> None:
    scores = pd.concat(half_scores(each, count) for count in TRAINING_SITES for each in regions)
    results.table("surveys_species", scores, show=False)
    measures = ["auc", "bernoulli_log_loss", "prevalence_log_loss"]
    by_species = scores.groupby(["sites", "sources", "region", "species"])[measures].mean()
    by_region = by_species.groupby(["sites", "sources", "region"]).mean()
    results.table("surveys_regions", by_region.reset_index(), show=False)
    results.table("surveys", by_region.groupby(["sites", "sources"]).mean().reset_index())
    results.table("surveys_time", pd.DataFrame([time_ratio(each, *_LEAN) for each in regions]))
    results.table("surveys_time_default", pd.DataFrame([time_ratio(regions[0])]))


def run_partial(results: Results, regions: list[Region]) -> None:
    """A survey of the north or the south alone, scored in the other half beside the records alone."""
    scores = pd.concat(map(partial_scores, regions))
    results.table("partial_surveys_species", scores, show=False)
    measures = ["records_auc", "auc", "prevalence_log_loss", "bernoulli_log_loss"]
    by_region = scores.groupby(["region", "species"])[measures].mean().groupby("region").mean()
    by_region.loc["mean"] = by_region.mean()
    results.table("partial_surveys", by_region.reset_index())
    prevalences = {"predicted_prevalence": "expected_richness", "observed_prevalence": "observed_richness"}
    richness = scores.groupby(["region", "fitted"])[list(prevalences)].sum().rename(columns=prevalences)
    results.table("partial_surveys_richness", richness.reset_index())


def partial_scores(region: Region) -> pd.DataFrame:
    """A row for each species and half, if the scored half has presences and absences."""
    species, survey, tables = region.surveyed_species(), pd.concat(map(pd.read_csv, region.surveys)), []
    fit = ["fit", *region.input_options, "--group-column", "group", *repeated("--species", species), *_LEAN]
    is_north = (survey.y > survey.y.median()).to_numpy()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sdm(*fit, "--output", folder / "records")
        for half, is_fitted in (("north", is_north), ("south", ~is_north)):
            training, test = survey[is_fitted], survey[~is_fitted]
            training.to_csv(folder / "training.csv", index=False)
            test.to_csv(folder / "test.csv", index=False)
            sdm(*fit, "--survey", folder / "training.csv", "--output", folder / half)
            scores, alone = (_evaluated(folder / run, folder / "test.csv") for run in (half, "records"))
            flat = prevalence_log_loss(training[species], test[species])
            scores = scores.assign(fitted=half, records_auc=alone.auc, prevalence_log_loss=flat)
            tables.append(scores.dropna(subset=["auc", "bernoulli_log_loss"]).reset_index())
    return pd.concat(tables).assign(region=region.name)


def _evaluated(run: Path, sites: Path) -> pd.DataFrame:
    """By species. No site is left out, so that all runs are scored on the same ones."""
    table = run.with_suffix(".csv")
    sdm("evaluate", run, "--sites", sites, "--all-sites", "--output", table, "--overwrite")
    return pd.read_csv(table, index_col="species")


def halves(survey: pd.DataFrame, side: int, count: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`count` sites from one colour of a 4 × 4 checkerboard of quantiles, and all those of the other colour."""
    column, row = (pd.qcut(survey[axis].rank(method="first"), 4, labels=False) for axis in ("x", "y"))
    on_side = ((column + row) % 2 == side).to_numpy()
    return survey.iloc[np.random.default_rng(side).permutation(np.flatnonzero(on_side))[:count]], survey[~on_side]


def half_scores(region: Region, count: int) -> pd.DataFrame:
    """A row for each species, half and choice of sources, if the scored half has presences and absences."""
    species, surveys, tables = region.surveyed_species(), [pd.read_csv(path) for path in region.surveys], []
    variables = ["--background", region.background, *repeated("--categorical", region.categorical)]
    sources = {"survey": [], "both": ["--occurrences", region.presences, "--group-column", "group"]}
    for side in (0, 1):
        training, test = map(pd.concat, zip(*(halves(each, side, count) for each in surveys), strict=True))
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            training.to_csv(folder / "training.csv", index=False)
            test.to_csv(folder / "test.csv", index=False)
            fit = ["fit", *variables, *repeated("--species", species), "--survey", folder / "training.csv", *_LEAN]
            for source, records in sources.items():
                sdm(*fit, *records, "--output", folder / source)
                scores = _evaluated(folder / source, folder / "test.csv").dropna(subset="auc").reset_index()
                flat = scores.species.map(prevalence_log_loss(training[species], test[species]))
                tables.append(scores.assign(sources=source, side=side, prevalence_log_loss=flat))
    return pd.concat(tables).assign(region=region.name, sites=count)


def prevalence_log_loss(training: pd.DataFrame, test: pd.DataFrame) -> pd.Series:
    """By species, of predicting the training sites' prevalence everywhere."""
    predicted, found = (training.sum() + 0.5) / (training.count() + 1), test.mean()
    return -(found * np.log(predicted) + (1 - found) * np.log1p(-predicted))


def time_ratio(region: Region, *options: str) -> dict[str, object]:
    """CPU seconds of a fit without a survey, with 500 of its sites, and with all of them."""
    survey = pd.concat(map(pd.read_csv, region.surveys))
    fit = ["fit", *region.input_options, *repeated("--species", region.surveyed_species()), "--jobs", 1, *options]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        survey.sample(min(500, len(survey)), random_state=0).to_csv(folder / "some.csv", index=False)
        survey.to_csv(folder / "all.csv", index=False)
        plain = _cpu_seconds(*fit, "--output", folder / "plain")
        some, whole = (
            _cpu_seconds(*fit, "--survey", folder / f"{each}.csv", "--output", folder / each)
            for each in ("some", "all")
        )
    return {
        "region": region.name,
        "seconds": plain,
        "ratio_500_sites": some / plain,
        "all_sites": len(survey),
        "ratio_all_sites": whole / plain,
    }


def _cpu_seconds(*words: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    sdm(*words)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
