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
from maxent_sdm.notices import listed, warn
from maxent_sdm.projection.areas import StudyCells
from maxent_sdm.projection.engine import FILES_AT_ONCE, Block, Put, batches, write_maps
from maxent_sdm.projection.layer_checks import LayerSampler, SampledValues, warn_of_unlike_layers
from maxent_sdm.projection.novelty import warn_of_extrapolated_ranges, warn_of_novelty
from maxent_sdm.projection.plan import Plan
from maxent_sdm.projection.range_warnings import (
    warn_of_empty_ranges,
    warn_of_empty_zones,
    warn_of_gains_by_spreading,
    warn_of_grid,
    warn_of_other_cells,
)
from maxent_sdm.projection.ranges import Edges, find_edges
from maxent_sdm.projection.results import SpeciesSummary
from maxent_sdm.projection.richness import Richness, add_maps, write_expected_richness
from maxent_sdm.projection.scenarios import SpeciesMaps, Totals
from maxent_sdm.settings.choices import BASELINE
from maxent_sdm.store.models import StoredModel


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
    sample: SampledValues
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
        warn_of_other_cells(species)
        if self.plan.thresholds or self.expected_richness:
            warn_of_grid(self.plan)
        if self.plan.thresholds:
            warn_of_extrapolated_ranges(species, self.plan)
            warn_of_empty_ranges(species, self.plan)
            warn_of_gains_by_spreading(species, self.plan)
            warn_of_empty_zones(self.plan, set().union(*(result.zones_with_data for result in results)))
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
                f"expected_richness.tif leaves out {len(unsurveyed):,} of the {len(self._models):,} species, for lack "
                f"of a survey: {listed(unsurveyed, 12)}.",
                "not-surveyed",
            )


def project_batch(plan: Plan, batch: Batch) -> BatchResult:
    """Write one batch's maps."""
    return _BatchPass(plan, batch).run()


@dataclass(frozen=True, eq=False)
class _WindowResult:
    totals: list[dict[str, Totals]]
    """For each species, by scenario."""
    sample: SampledValues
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
