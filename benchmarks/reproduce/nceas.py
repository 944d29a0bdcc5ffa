"""The six regions of the NCEAS benchmark: fitting one, and scoring it on its surveys."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from scipy.stats import ttest_rel

from benchmarks.reproduce.commands import repeated, sdm

METHODS = ("none", "debias", "factor", "approx-factor")
CLASS_VARIABLES = {
    "awt": (),
    "can": ("ontveg",),
    "nsw": ("vegsys",),
    "nz": ("age", "toxicats"),
    "sa": (),
    "swi": ("calc",),
}


@dataclass(frozen=True)
class Region:
    folder: Path
    categorical: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def presences(self) -> Path:
        return self.folder / "presences.csv"

    @property
    def background(self) -> Path:
        return self.folder / "background.csv"

    @property
    def surveys(self) -> list[Path]:
        return sorted(self.folder.glob("survey*.csv"))

    @property
    def missing_files(self) -> list[Path]:
        needed = [self.presences, self.background, *(self.surveys or [self.folder / "survey.csv"])]
        return [path for path in needed if not path.is_file()]

    @property
    def input_options(self) -> list[object]:
        tables = ["--occurrences", self.presences, "--background", self.background]
        return [*tables, *repeated("--categorical", self.categorical)]

    def surveyed_species(self) -> list[str]:
        columns = {column for survey in self.surveys for column in pd.read_csv(survey, nrows=0)}
        return sorted(columns.intersection(pd.read_csv(self.presences, usecols=["species"]).species))


def regions_in(data: Path) -> list[Region]:
    return [Region(data / "nceas" / name, categorical) for name, categorical in CLASS_VARIABLES.items()]


def survey_scores(region: Region, *options: object) -> pd.DataFrame:
    """Fit the region's surveyed species with these options of `sdm fit`, and give `sdm evaluate`'s row for each."""
    species = region.surveyed_species()
    with tempfile.TemporaryDirectory() as scratch:
        run, tables = Path(scratch, "run"), []
        fit = ["fit", *region.input_options, *repeated("--species", species), "--cv", "none", "--no-report"]
        sdm(*fit, *options, "--output", run)
        for survey in region.surveys:
            sdm("evaluate", run, "--sites", survey, "--all-sites", "--output", Path(scratch, survey.name))
            tables.append(pd.read_csv(Path(scratch, survey.name)))
        scores = pd.concat(tables).merge(pd.read_csv(run / "summary.csv", usecols=["species", "converged", "concerns"]))
    # A mean over fewer species would pass for the same figure.
    if unscored := sorted(set(species) - set(scores.dropna(subset="auc").species)):
        raise RuntimeError(f"{region.name}: no AUC for {', '.join(unscored)}.")
    return scores.assign(region=region.name)


def scores_by_method(regions: list[Region], options: dict[str, list[str]]) -> pd.DataFrame:
    """A row for each species under each method, where `options` are each method's."""
    tables = [survey_scores(each, *words).assign(method=name) for name, words in options.items() for each in regions]
    return pd.concat(tables, ignore_index=True)


def region_means(scores: pd.DataFrame, metric: str) -> pd.DataFrame:
    """A row per method and a column per region. In the last column every region counts equally."""
    means = scores.pivot_table(metric, index="method", columns="region", sort=False)
    return means.assign(mean=means.mean(axis=1)).reset_index()


def paired_tests(scores: pd.DataFrame, baseline: str, metric: str) -> pd.DataFrame:
    """In each region, a paired t-test over species of each method minus the baseline."""
    rows = []
    for region, table in scores.groupby("region"):
        paired = table.pivot(index="species", columns="method", values=metric)
        for method in paired.columns.drop(baseline):
            test = ttest_rel(paired[method], paired[baseline])
            difference = (paired[method] - paired[baseline]).mean()
            rows.append((metric, method, region, len(paired), difference, test.statistic, test.pvalue))
    columns = ["metric", "method", "region", "species", "difference", "t", "p"]
    return pd.DataFrame(rows, columns=columns).sort_values(["method", "region"])
