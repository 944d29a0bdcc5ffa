"""The maps of one `sdm predict`. Species are mapped in batches, each in one pass over the layers, on any machine."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from maxent_sdm.atomic import PARTIAL_SUFFIX
from maxent_sdm.errors import InputError
from maxent_sdm.layers.geotiff import MapFile
from maxent_sdm.maps.areas import StudyCells
from maxent_sdm.maps.engine import FILES_AT_ONCE, Block, Put, batches, write_maps
from maxent_sdm.maps.novelty import (
    LayerSample,
    LayerSampler,
    warn_of_extrapolated_ranges,
    warn_of_novelty,
    warn_of_unlike_layers,
)
from maxent_sdm.maps.plan import Plan
from maxent_sdm.maps.ranges import Edges, find_edges
from maxent_sdm.maps.reach import warn_if_under_a_cell, warn_of_distorted_distances
from maxent_sdm.maps.results import ScenarioSummary, SpeciesSummary
from maxent_sdm.maps.richness import Richness, add_maps, write_expected_richness
from maxent_sdm.maps.scenarios import SpeciesMaps, Totals
from maxent_sdm.notices import listed, warn
from maxent_sdm.settings.choices import BASELINE
from maxent_sdm.store.models import StoredModel

_NOTABLE_GAIN = 0.01  # of the baseline range


@dataclass(frozen=True, eq=False)
class Batch:
    """Species whose maps may all be open together."""

    species: Sequence[SpeciesMaps]
    richness: Mapping[str, MapFile]
    """Where to write this batch's count of species, by scenario."""
    samples_layers: bool


@dataclass(frozen=True, eq=False)
class BatchResult:
    richness: Mapping[str, MapFile]
    species: list[SpeciesSummary]
    sample: LayerSample
    zones_with_data: set[int]


class Projection:
    """Give each of its `batches` to `project_batch`, and their results to `finish`."""

    def __init__(self, plan: Plan, models: Sequence[StoredModel]) -> None:
        self.plan, self._models = plan, [stored.model for stored in models]
        self._species = [SpeciesMaps(stored, plan) for stored in models]
        has_richness = bool(plan.thresholds) and len(models) > 1
        self.richness = {name: self._richness_file(name) for name in plan.scenarios if has_richness}
        has_survey = any(model.survey for model in self._models)
        self.expected_richness = {name: self._path("expected_richness", name) for name in plan.scenarios if has_survey}

    @property
    def paths(self) -> list[Path]:
        """Every map that will be written."""
        files = [file for maps in self._species for file in maps.files]
        return [*(file.path for file in (*files, *self.richness.values())), *self.expected_richness.values()]

    def batches(self, workers: int) -> list[Batch]:
        """As few batches as keep the workers busy."""
        fair_share = math.ceil(len(self._species) / max(workers, 1)) * max(len(maps.files) for maps in self._species)
        most_files = min(FILES_AT_ONCE - len(self.richness), fair_share)
        parts = list(batches(self._species, lambda maps: len(maps.files), most_files))
        if len(parts) == 1:
            return [Batch(self._species, self.richness, samples_layers=True)]
        return [
            Batch(part, {name: self._subtotal_file(name, str(number)) for name in self.richness}, number == 0)
            for number, part in enumerate(parts)
        ]

    def finish(self, results: Sequence[BatchResult]) -> tuple[SpeciesSummary, ...]:
        """Add up the batches' richness and give the warnings. Returns the species, sorted by name."""
        if len(results) > 1:
            for scenario in self.richness:
                parts = [result.richness[scenario].path for result in results]
                add_maps(parts, self.richness[scenario], self.plan.stack.grid, self.plan.threads)
                for part in parts:
                    part.unlink()
        for result in results:
            warn_of_unlike_layers(self._models, result.sample)
        species = sorted((each for result in results for each in result.species), key=lambda each: each.species)
        if self.expected_richness:
            self._add_up_probabilities(species)
        warn_of_novelty(species)
        _warn_of_other_cells(species)
        if self.plan.thresholds or self.expected_richness:
            _warn_of_grid(self.plan)
        if self.plan.thresholds:
            warn_of_extrapolated_ranges(species, self.plan)
            _warn_of_empty_ranges(species, self.plan)
            _warn_of_gains_by_spreading(species, self.plan)
            _warn_of_empty_zones(self.plan, set().union(*(result.zones_with_data for result in results)))
        return tuple(species)

    def _path(self, stem: str, scenario: str) -> Path:
        return self.plan.output / (f"{stem}.tif" if scenario == BASELINE else f"{stem}_{scenario}.tif")

    def _richness_file(self, scenario: str) -> MapFile:
        tags = {**self.plan.tags, "scenario": scenario, "threshold": self.plan.thresholds[-1]}
        return MapFile(self._path("richness", scenario), "richness", "species", "int32", tags)

    def _subtotal_file(self, scenario: str, label: str) -> MapFile:
        """Named so that the output folder sweeps it away, even after a kill."""
        name = f".richness-{list(self.plan.scenarios).index(scenario)}-{label}{PARTIAL_SUFFIX}"
        return MapFile(self.plan.output / name, "richness", dtype="int32", overviews=False)

    def _add_up_probabilities(self, species: Sequence[SpeciesSummary]) -> None:
        plan = self.plan
        for at, (scenario, path) in enumerate(self.expected_richness.items()):
            maps = {each.species: each.scenarios[at].maps.get("probability") for each in species}
            write_expected_richness(path, maps, plan.stack.grid, plan.threads, {**plan.tags, "scenario": scenario})
        if unsurveyed := [model.species for model in self._models if model.survey is None]:
            warn(
                f"expected_richness.tif leaves out the {len(unsurveyed):,} of the {len(self._models):,} species that "
                f"were fitted without a survey: {listed(unsurveyed, 12)}.",
                "not-surveyed",
            )


def _warn_of_grid(plan: Plan) -> None:
    grid = plan.stack.grid
    if grid.crs is None:
        units = "degrees" if grid.geometry.geographic else "metres on an equal-area projection"
        warn(
            f"The layers do not state their coordinate system, so areas are computed as if they were in {units}.",
            "assumed-crs",
        )
    if plan.near_records_km is not None or len(plan.scenarios) > 1:
        warn_of_distorted_distances(grid)
    for option, km in (("--near-records", plan.near_records_km), ("--dispersal", plan.dispersal_km)):
        if km:
            warn_if_under_a_cell(option, km, grid)


def _warn_of_empty_ranges(species: Sequence[SpeciesSummary], plan: Plan) -> None:
    empty = [each.species for each in species if not any(area.area_km2 for area in each.scenarios[0].areas.values())]
    if empty and plan.near_records_km is not None:
        warn(
            f"No suitable cell lies within {plan.near_records_km:g} km of the records of {listed(empty, 6)}. If the "
            "layers are of another region than the records, leave out --near-records.",
            "empty-range",
        )


def _warn_of_gains_by_spreading(species: Sequence[SpeciesSummary], plan: Plan) -> None:
    """With --dispersal, --near-records limits the baseline alone, so even an unchanged climate gives a gain."""
    cases = [
        (each.species, part.name, threshold, area)
        for each in species
        for part in each.scenarios[1:]
        for threshold, area in part.areas.items()
        if area.already_suitable_km2 > _NOTABLE_GAIN * (area.kept_km2 + area.lost_km2)
    ]
    if not cases:
        return
    name, scenario, threshold, area = max(
        cases, key=lambda case: (case[2] == plan.thresholds[-1], case[3].already_suitable_km2)
    )
    count = len({case[0] for case in cases})
    warn(
        f"For {name} in scenario {scenario}, {area.already_suitable_km2 / area.gained_km2:.0%} of the area gained "
        f"(threshold {threshold}) is suitable at the baseline too, but lies over {plan.near_records_km:g} km from the "
        "records. That gain, and the shift that it causes, would show without any change of climate."
        + f" There are such gains for {count:,} species." * (count > 1)
        + " For the effect of the climate alone, leave out either --near-records or --dispersal.",
        "gain-by-spreading",
        name if count == 1 else "",
    )


def _warn_of_empty_zones(plan: Plan, with_data: set[int]) -> None:
    names = plan.zones.names if plan.zones else ()
    if empty := [name for position, name in enumerate(names) if position not in with_data]:
        warn(
            f"There is no cell with data{' in the study area' * bool(plan.area)} under {len(empty):,} of the "
            f"{len(names):,} zones ({listed(empty, 5)}). zones.csv gives them 0 km², although the species "
            "may live there.",
            "zones-without-data",
        )


def _warn_of_other_cells(species: Sequence[SpeciesSummary]) -> None:
    differing = {
        part.name: f"{part.name} ({part.cells:,} against {each.scenarios[0].cells:,})"
        for each in species
        for part in each.scenarios[1:]
        if not _covers_same_cells(each.scenarios[0], part)
    }
    if differing:
        warn(
            f"The cells with data are not those of --layers in {listed(differing.values(), 4)}. Change, the shift, and "
            "areas gained, lost and kept count only the cells that have data in both.",
            "scenario-coverage",
        )


def _covers_same_cells(before: ScenarioSummary, after: ScenarioSummary) -> bool:
    if before.area is None or after.area is None:
        return before.cells == after.cells
    balanced = math.isclose(after.area.area_km2 + after.area.lost_km2, before.area.area_km2 + after.area.gained_km2)
    return balanced and before.cells == after.cells


def project_batch(plan: Plan, batch: Batch) -> BatchResult:
    """Write one batch's maps."""
    return _BatchPass(plan, batch).run()


@dataclass(frozen=True, eq=False)
class _WindowResult:
    totals: list[dict[str, Totals]]
    """For each species, by scenario."""
    sample: LayerSample
    in_study_area: bool
    zones_with_data: list[int]


class _BatchPass:
    def __init__(self, plan: Plan, batch: Batch) -> None:
        self._plan, self._batch, self._sampler = plan, batch, LayerSampler(plan)
        self._totals: list[dict[str, Totals]] = [defaultdict(Totals) for _ in batch.species]
        self._in_study_area = False
        self._zones_with_data: set[int] = set()
        self._edges: list[Edges] = [{} for _ in batch.species]

    def run(self) -> BatchResult:
        plan, batch = self._plan, self._batch
        files = [*batch.richness.values(), *(file for maps in batch.species for file in maps.files)]
        shared = set.intersection(*(set(maps.variables) for maps in batch.species))
        if plan.dispersal_km is not None:
            self._edges = find_edges(plan, [maps.limiter for maps in batch.species], shared)
        needs = shared.difference(*plan.scenarios.values())
        write_maps(
            plan.stack,
            files,
            self._paint,
            needs=needs,
            jobs=plan.threads,
            gather=self._gather,
            check=self._check,
            scenarios=len(plan.scenarios),
        )
        summaries = [maps.summary(totals) for maps, totals in zip(batch.species, self._totals, strict=True)]
        return BatchResult(batch.richness, summaries, self._sampler.result(), self._zones_with_data)

    def _paint(self, block: Block, put: Put) -> _WindowResult:
        study = StudyCells(block, self._plan.area, self._plan.zones)
        sample = self._sampler.take(block) if self._batch.samples_layers else {}
        richness = {scenario: Richness(study) for scenario in self._batch.richness}
        totals = []
        for maps, edges in zip(self._batch.species, self._edges, strict=True):
            predictions = maps.paint(block, study, edges, put)
            totals.append({scenario: prediction.totals for scenario, prediction in predictions.items()})
            for scenario, counts in richness.items():
                if species_range := predictions[scenario].range:
                    counts.add(species_range)
        for scenario, counts in richness.items():
            counts.paint(self._batch.richness[scenario], put)
        zones = np.flatnonzero(np.bincount(study.cover.zones)).tolist() if study.cover else []
        return _WindowResult(totals, sample, self._plan.area is None or bool(study.mask.any()), zones)

    def _gather(self, window: _WindowResult) -> None:
        self._sampler.add(window.sample)
        self._in_study_area |= window.in_study_area
        self._zones_with_data.update(window.zones_with_data)
        for totals, in_window in zip(self._totals, window.totals, strict=True):
            for scenario in in_window:
                totals[scenario].add(in_window[scenario])

    def _check(self) -> None:
        if self._plan.area is not None and not self._in_study_area:
            raise self._plan.area.holds_no_data()
        if self._plan.zones is not None and not self._zones_with_data:
            where = " in the study area" if self._plan.area else ""
            raise InputError(
                f"No zone of {self._plan.zones.files[0]} covers a cell with data{where}. "
                "Check that the zones lie over the layers, and that their coordinate system is stated correctly."
            )
