"""The maps of one `sdm predict`. Species are mapped in batches, each in one pass over the layers, on any machine."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from maxent_sdm.atomic import PARTIAL_SUFFIX
from maxent_sdm.layers.geotiff import MapFile
from maxent_sdm.maps.engine import FILES_AT_ONCE, Block, Put, batches, write_maps
from maxent_sdm.maps.novelty import LayerSample, LayerSampler, warn_of_novelty, warn_of_unlike_layers
from maxent_sdm.maps.plan import Plan
from maxent_sdm.maps.ranges import Richness, StudyCells, add_richness
from maxent_sdm.maps.results import ScenarioSummary, SpeciesSummary
from maxent_sdm.maps.scenarios import SpeciesMaps, Totals
from maxent_sdm.notices import warn
from maxent_sdm.settings.choices import BASELINE
from maxent_sdm.store.models import StoredModel

_ADDED_AT_ONCE = 32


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


class Projection:
    """Give each of its `batches` to `project_batch`, and their results to `finish`."""

    def __init__(self, plan: Plan, models: Sequence[StoredModel]) -> None:
        self.plan, self._models = plan, [stored.model for stored in models]
        self._species = [SpeciesMaps(stored, plan) for stored in models]
        has_richness = plan.threshold is not None and len(models) > 1
        self.richness = {name: self._richness_file(name) for name in plan.scenarios if has_richness}

    @property
    def paths(self) -> list[Path]:
        """Every map that will be written."""
        files = [file for maps in self._species for file in maps.files]
        return [file.path for file in (*files, *self.richness.values())]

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
                self._add_up(scenario, [result.richness[scenario].path for result in results])
        for result in results:
            warn_of_unlike_layers(self._models, result.sample)
        species = sorted((each for result in results for each in result.species), key=lambda each: each.species)
        for position, scenario in enumerate(self.plan.scenarios):
            where = "In --layers" if scenario == BASELINE else f"In scenario {scenario}"
            warn_of_novelty(where, {each.species: each.scenarios[position] for each in species})
            _warn_of_other_cells(where, [(each.scenarios[0], each.scenarios[position]) for each in species])
        grid = self.plan.stack.grid
        if self.plan.threshold is not None and grid.crs is None:
            units = "degrees" if grid.geometry.geographic else "metres on an equal-area projection"
            warn(
                f"The layers do not state their coordinate system, so areas are computed as if they were in {units}.",
                "assumed-crs",
            )
        return tuple(species)

    def _richness_file(self, scenario: str) -> MapFile:
        name = "richness.tif" if scenario == BASELINE else f"richness_{scenario}.tif"
        tags = {**self.plan.tags, "scenario": scenario, "threshold": str(self.plan.threshold)}
        return MapFile(self.plan.output / name, "richness", "species", "int32", tags)

    def _subtotal_file(self, scenario: str, label: str) -> MapFile:
        """Named so that the output folder sweeps it away, even after a kill."""
        name = f".richness-{list(self.plan.scenarios).index(scenario)}-{label}{PARTIAL_SUFFIX}"
        return MapFile(self.plan.output / name, "richness", dtype="int32", overviews=False)

    def _add_up(self, scenario: str, parts: list[Path]) -> None:
        grid, threads = self.plan.stack.grid, self.plan.threads
        while len(parts) > _ADDED_AT_ONCE:
            subtotal = self._subtotal_file(scenario, f"sum{len(parts)}")
            add_richness(parts[:_ADDED_AT_ONCE], subtotal, grid, threads)
            parts = [*parts[_ADDED_AT_ONCE:], subtotal.path]
        add_richness(parts, self.richness[scenario], grid, threads)


def _warn_of_other_cells(where: str, pairs: Sequence[tuple[ScenarioSummary, ScenarioSummary]]) -> None:
    """`pairs` holds each species' baseline and scenario."""
    for before, after in pairs:
        if not _covers_same_cells(before, after):
            warn(
                f"{where}, the cells with data are not those of --layers ({after.cells:,} against {before.cells:,}). "
                "Change, and areas gained, lost and kept, count only the cells that have data in both.",
                "scenario-coverage",
            )
            return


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


class _BatchPass:
    def __init__(self, plan: Plan, batch: Batch) -> None:
        self._plan, self._batch, self._sampler = plan, batch, LayerSampler(plan)
        self._totals: list[dict[str, Totals]] = [defaultdict(Totals) for _ in batch.species]
        self._in_study_area = False

    def run(self) -> BatchResult:
        plan, batch = self._plan, self._batch
        files = [*batch.richness.values(), *(file for maps in batch.species for file in maps.files)]
        shared = set.intersection(*(set(maps.variables) for maps in batch.species))
        needs = shared.difference(*plan.scenarios.values())
        write_maps(
            plan.stack, files, self._paint, needs=needs, jobs=plan.threads, gather=self._gather, check=self._check
        )
        summaries = [maps.summary(totals) for maps, totals in zip(batch.species, self._totals, strict=True)]
        return BatchResult(batch.richness, summaries, self._sampler.result())

    def _paint(self, block: Block, put: Put) -> _WindowResult:
        study = StudyCells(block, self._plan.area)
        sample = self._sampler.take(block) if self._batch.samples_layers else {}
        richness = {scenario: Richness(study) for scenario in self._batch.richness}
        totals = []
        for maps in self._batch.species:
            predictions = maps.paint(block, study, put)
            totals.append({scenario: prediction.totals for scenario, prediction in predictions.items()})
            for scenario, counts in richness.items():
                if species_range := predictions[scenario].range:
                    counts.add(species_range)
        for scenario, counts in richness.items():
            counts.paint(self._batch.richness[scenario], put)
        return _WindowResult(totals, sample, self._plan.area is None or bool(study.mask.any()))

    def _gather(self, window: _WindowResult) -> None:
        self._sampler.add(window.sample)
        self._in_study_area |= window.in_study_area
        for totals, in_window in zip(self._totals, window.totals, strict=True):
            for scenario in in_window:
                totals[scenario].add(in_window[scenario])

    def _check(self) -> None:
        if self._plan.area is not None and not self._in_study_area:
            raise self._plan.area.holds_no_data()
