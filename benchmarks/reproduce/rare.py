"""Species with few records: what borrowing gains, and how often the leave-one-out test praises a random species."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.reproduce.accuracy import options_of
from benchmarks.reproduce.nceas import Region, region_means, survey_scores
from benchmarks.reproduce.results import Results
from maxent_sdm.arrays import Floats
from maxent_sdm.data.sites import Sites, TrainingData, Variable
from maxent_sdm.evaluation import metrics
from maxent_sdm.evaluation.cross_validation import cross_validate
from maxent_sdm.evaluation.folds import FoldOptions
from maxent_sdm.evaluation.scoring import tenth_percentile
from maxent_sdm.fitting.borrowing import Borrowing, fit_lender
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.fitting.maxent import Maxent
from maxent_sdm.model.model import Model
from maxent_sdm.simulation import CATEGORICAL, Effort, make_landscape

ON_NCEAS = {"approx-factor": (5, 8, 20, 29), "none": (8, 29)}
CLIMATE, TERRAIN = ("temperature", "rainfall"), ("seasonality", "ruggedness")
# The variables of a niche, and its breadth in their standard deviations. Every lender has the first kind.
NICHES = {
    "like the lenders'": (CLIMATE, 0.7),
    "unlike": (TERRAIN, 0.7),
    "narrow and like": (CLIMATE, 0.25),
    "narrow and unlike": (TERRAIN, 0.25),
}
RECORDS, LENDERS, ISLANDS, SPECIES_PER_ISLAND = (5, 8, 14, 19, 29), 15, 6, 5
NULL_SPECIES = 400


def run_nceas(results: Results, regions: list[Region]) -> None:
    tables = []
    for bias, counts in ON_NCEAS.items():
        for records, region in product(counts, regions):
            with tempfile.TemporaryDirectory() as scratch:
                thinned = _thinned(region, records, Path(scratch))
                for option in ("--no-borrow", "--borrow"):
                    scores = survey_scores(thinned, *options_of(bias), option)
                    tables.append(scores.assign(method=f"{bias}, {records} records, {option}"))
    for metric in ("auc", "site_gain"):
        results.table(f"rare_{metric}", region_means(pd.concat(tables, ignore_index=True), metric))


def _thinned(region: Region, records: int, scratch: Path) -> Region:
    """A copy in which each surveyed species has at most so many places. The other species keep theirs."""
    copy = replace(region, folder=shutil.copytree(region.folder, scratch / region.name, copy_function=shutil.copyfile))
    table = pd.read_csv(region.presences).drop_duplicates(["species", "x", "y"])
    lot = pd.Series(np.random.default_rng(0).random(len(table)), table.index).groupby(table.species).rank()
    table[(lot <= records) | ~table.species.isin(region.surveyed_species())].to_csv(copy.presences, index=False)
    return copy


class Island:
    """A simulated landscape, on which people record unevenly."""

    def __init__(self, seed: int, size: int = 100) -> None:
        landscape, self.random = make_landscape(size, size, seed), np.random.default_rng(seed)
        land = np.isfinite(landscape.layers[CATEGORICAL])
        x, y = landscape.grid.centres(*np.nonzero(land))
        self.cells = Sites(x, y, {name: layer[land] for name, layer in landscape.layers.items()})
        self.effort = Effort(landscape.grid.geometry, x, y, self.cells.values["temperature"], seed)(x, y)
        self.visited = self.draw(self.effort, 600)

    def niche(self, names: Sequence[str], breadth: float) -> Floats:
        """The probability of presence in each cell, which peaks in the conditions of a random one."""
        best, columns = self.random.integers(len(self.cells)), [self.cells.values[name] for name in names]
        distances = [(column - column[best]) / (breadth * column.std()) for column in columns]
        return 0.9 * np.exp(-np.square(distances).sum(axis=0) / 2)

    def draw(self, weights: Floats, count: int) -> Sites:
        return self.cells.take(self.random.choice(len(weights), count, replace=False, p=weights / weights.sum()))

    def data(self, presences: Sites) -> TrainingData:
        variables = tuple(Variable(name, name == CATEGORICAL) for name in sorted(self.cells.values))
        return TrainingData(variables, presences, self.cells, self.visited)


def run_simulated(results: Results) -> None:
    scores = pd.DataFrame([row for seed in range(ISLANDS) for row in _simulated_species(Island(seed))])
    for name, keys in (("niches", ["niche", "records"]), ("sampling", ["sampling", "records"])):
        means = scores.groupby([*keys, "borrow"], sort=False).mean(numeric_only=True)
        results.table(f"rare_simulated_{name}", means.reset_index())
    results.table("rare_loo_level", pd.DataFrame(_levels()))


def _simulated_species(island: Island) -> Iterator[dict[str, object]]:
    samplings = {"even": (1.0, "none"), "biased": (island.effort, "none")}
    samplings["biased and corrected"] = (island.effort, "approx-factor")
    for sampling, (effort, bias) in samplings.items():
        recipe, common = Recipe(bias=bias), [island.niche(CLIMATE, 0.7) for _ in range(LENDERS)]
        lenders = tuple(fit_lender("", island.data(island.draw(truth * effort, 60)), recipe) for truth in common)
        for niche, records, _ in product(NICHES, RECORDS, range(SPECIES_PER_ISLAND)):
            truth = island.niche(*NICHES[niche])
            data = island.data(island.draw(truth * effort + 1e-12, records))
            for borrow, fitter in ((False, Maxent(recipe)), (True, Borrowing(recipe, lenders))):
                case = {"sampling": sampling, "niche": niche, "records": records, "borrow": borrow}
                yield case | _against_truth(fitter.fit(data).model, data, truth)


def _against_truth(model: Model, data: TrainingData, truth: Floats) -> dict[str, float]:
    """The scores that a survey of every cell would be expected to give, and the p10 range."""
    exponent = model.exponent(data.background.values)
    in_range = (
        exponent >= tenth_percentile(model.exponent_for_thresholds(data.presences, left_out=True)) - metrics.ROUNDING
    )
    return {
        "auc": np.average(metrics.Shares(exponent, 1 - truth).beaten_by(exponent, metrics.ROUNDING), weights=truth),
        "site_gain": np.average(exponent, weights=truth) - np.log(np.exp(exponent).mean()),
        "range_share": in_range.mean(),
        "omission": np.average(~in_range, weights=truth),
    }


def _levels() -> Iterator[dict[str, object]]:
    """The share of species without preferences whose loo_p is at most 0.05."""
    islands = [Island(seed, size=60) for seed in range(20)]
    for pattern, records in (("scattered", 5), ("scattered", 10), ("scattered", 14), ("clustered", 12), ("biased", 10)):
        p_values = [_null_p(islands[number % len(islands)], pattern, records) for number in range(NULL_SPECIES)]
        tested = np.array([p for p in p_values if not np.isnan(p)])
        yield {"pattern": pattern, "records": records, "tested": len(tested), "rejected": np.mean(tested <= 0.05)}


def _null_p(island: Island, pattern: str, records: int) -> float:
    cells, weights, recipe, options = island.cells, np.ones(len(island.cells)), Recipe(), FoldOptions()
    if pattern == "biased":
        weights, recipe, options = island.effort, Recipe(bias="approx-factor"), FoldOptions(reference="target-group")
    elif pattern == "clustered":
        centres = island.draw(weights, records // 3)
        degrees = np.hypot(cells.x[:, None] - centres.x, cells.y[:, None] - centres.y)
        weights = np.exp(-((degrees / 0.3) ** 2) / 2).sum(axis=1)
    validation = cross_validate(island.data(island.draw(weights, records)), Borrowing(recipe), options)
    return validation.leave_one_out[1] if validation and validation.leave_one_out else np.nan
