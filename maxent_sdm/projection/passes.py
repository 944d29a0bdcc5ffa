"""Going over the layers. A batch of species takes one pass for every few scenarios, on any machine."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from maxent_sdm.arrays import Integers, Mask
from maxent_sdm.atomic import PARTIAL_SUFFIX
from maxent_sdm.errors import InputError
from maxent_sdm.geo.grid import Window
from maxent_sdm.layers.geotiff import MapFile
from maxent_sdm.notices import listed
from maxent_sdm.progress import tracked
from maxent_sdm.projection.areas import StudyCells, blank_cells
from maxent_sdm.projection.combining import write_stable
from maxent_sdm.projection.engine import FILES_AT_ONCE, Block, Put, batches, write_maps
from maxent_sdm.projection.plan import SCENARIOS_AT_ONCE, CellSet, Plan
from maxent_sdm.projection.reach import RangeEdge
from maxent_sdm.projection.results import ProjectionSummary, SpeciesSummary
from maxent_sdm.projection.richness import Richness, add_maps, write_expected_richness
from maxent_sdm.projection.scenarios import Scenario
from maxent_sdm.projection.species_maps import SpeciesMaps, Totals
from maxent_sdm.projection.training_area import TrainingAreas, TrainingLimits
from maxent_sdm.store.models import StoredModel


@dataclass(frozen=True, eq=False)
class Batch:
    """Species whose maps may all be open together."""

    species: Sequence[tuple[StoredModel, TrainingLimits]]
    richness: Mapping[str, MapFile] = field(default_factory=dict)
    """Where to write this batch's count of species, by scenario."""


class Projection:
    """Several species' maps. Give each of its `batches` to `map_batch`, and their results to `finish`."""

    def __init__(self, plan: Plan, models: Sequence[StoredModel]) -> None:
        self.plan, self._maps = plan, {stored: SpeciesMaps(stored, plan) for stored in models}
        self._richness: dict[str, MapFile] = {}
        self._expected_richness: dict[str, Path] = {}
        for scenario in plan.scenarios:
            ending = f"_{scenario.folder}.tif" if scenario.folder else ".tif"
            if plan.thresholds and len(models) > 1:
                tags = {**plan.tags, "scenario": scenario.name, "threshold": plan.thresholds[-1]}
                self._richness[scenario.name] = MapFile(
                    plan.output / f"richness{ending}", "richness", "species", "int32", tags
                )
            if any(stored.model.survey for stored in models):
                self._expected_richness[scenario.name] = plan.output / f"expected_richness{ending}"

    @property
    def paths(self) -> list[Path]:
        """Every map that will be written."""
        paths = [path for maps in self._maps.values() for path in maps.paths]
        return [*paths, *(file.path for file in self._richness.values()), *self._expected_richness.values()]

    def batches(self, workers: int) -> list[Batch]:
        """As few batches as keep the workers busy."""
        at_once = self.plan.scenarios[: SCENARIOS_AT_ONCE + 1]
        files = {stored: len(maps.files(at_once)) for stored, maps in self._maps.items()}
        fair_share = math.ceil(len(files) / max(workers, 1)) * max(files.values())
        parts = batches(files, files.__getitem__, min(FILES_AT_ONCE - len(at_once), fair_share))
        species = [[(stored, self._training_limits(stored)) for stored in part] for part in parts]
        if len(species) == 1:
            return [Batch(species[0], self._richness)]
        return [Batch(part, self._subtotal_files(number)) for number, part in enumerate(species)]

    def finish(self, results: Mapping[Batch, Sequence[SpeciesSummary]]) -> ProjectionSummary:
        """Make the maps that need those of the batches."""
        plan, by_name = self.plan, {one.species: one for species in results.values() for one in species}
        if len(results) > 1:
            for scenario, total in self._richness.items():
                parts = [batch.richness[scenario].path for batch in results]
                add_maps(parts, total, plan.stack.grid, plan.threads)
                for part in parts:
                    part.unlink()
        for stored, maps in self._maps.items():
            if maps.stable:
                write_stable(by_name[stored.species], maps.stable, plan)
        species = tuple(by_name[name] for name in sorted(by_name))
        for at, (scenario, path) in enumerate(self._expected_richness.items()):
            probabilities = {one.species: one.scenarios[at].maps.get("probability") for one in species}
            write_expected_richness(
                path, probabilities, plan.stack.grid, plan.threads, {**plan.tags, "scenario": scenario}
            )
        return ProjectionSummary(plan, species, {name: file.path for name, file in self._richness.items()})

    def _training_limits(self, stored: StoredModel) -> TrainingLimits:
        return TrainingLimits.remembered(stored) if self.plan.thresholds else TrainingLimits()

    def _subtotal_files(self, batch: int) -> dict[str, MapFile]:
        """Named so that the output folder sweeps them away, even after a kill."""
        return {
            scenario: replace(
                file, path=file.path.with_name(f".richness-{at}-{batch}{PARTIAL_SUFFIX}"), overviews=False
            )
            for at, (scenario, file) in enumerate(self._richness.items())
        }


def with_blank_cells(plan: Plan) -> Plan:
    """Ranges are compared on the cells that all scenarios have, which no single pass sees if there are several."""
    if len(plan.others) <= SCENARIOS_AT_ONCE:
        return plan
    blank = CellSet()
    for part in plan.passes({name for scenario in plan.others for name in scenario.layers}):

        def paint(block: Block, put: Put, part: Plan = part) -> tuple[Window, Mask]:
            return block.window, blank_cells(block, part)

        write_maps(
            part.stack,
            [],
            paint,
            jobs=plan.threads,
            gather=lambda found: blank.add(*found),
            label="Comparing the scenarios' cells",
        )
    return replace(plan, blank=blank)


def map_batch(plan: Plan, batch: Batch) -> list[SpeciesSummary]:
    """Write one batch's maps."""
    areas = TrainingAreas(plan.stack.grid)
    species = [SpeciesMaps(stored, plan, areas.of(stored.model, limits)) for stored, limits in batch.species]
    totals: list[dict[Scenario, Totals]] = [defaultdict(Totals) for _ in species]
    variables = {name for maps in species for name in maps.model.names}
    parts = plan.passes(variables)
    for number, part in enumerate(tracked(parts, "Mapping the scenarios", len(parts))):
        painted = part.others if number else part.scenarios
        pasts = tuple(scenario for scenario in part.others if scenario.is_past)
        if plan.options.dispersal is not None and (pasts or not number):
            _find_edges(plan.narrowed(pasts, variables), species)
        _Pass(part, painted, species, batch.richness, totals).run()
    for maps in species:
        for group in maps.groups:
            group.write()
    return [maps.summary(sums) for maps, sums in zip(species, totals, strict=True)]


def _needed_layers(plan: Plan, species: Sequence[SpeciesMaps]) -> set[str]:
    """Those without which no species has a prediction in any scenario."""
    return set.intersection(
        *({one.layer(name) for name in maps.model.names} for maps in species for one in plan.scenarios)
    )


def _in_study_area(block: Block, plan: Plan) -> Mask:
    return block.inside(plan.area) if plan.area else block.has_data


def _find_edges(plan: Plan, species: Sequence[SpeciesMaps]) -> None:
    """Dispersal needs the whole of each earlier range first, so this is a pass of its own, without maps."""
    windows: list[list[dict[tuple[str, str], Integers]]] = []

    def paint(block: Block, put: Put) -> list[dict[tuple[str, str], Integers]]:
        study = StudyCells(block, _in_study_area(block, plan))
        return [maps.find_edges(plan.scenarios, study) for maps in species]

    needs, label = _needed_layers(plan, species), "Finding the ranges to spread from"
    write_maps(plan.stack, [], paint, needs=needs, jobs=plan.threads, gather=windows.append, label=label, scenarios=2)
    for at, maps in enumerate(species):
        maps.edges = {
            key: RangeEdge(plan.stack.grid, [window[at][key] for window in windows]) for key in windows[0][at]
        }


class _Painted(NamedTuple):
    totals: list[dict[Scenario, Totals]]
    """For each species."""
    in_study_area: bool
    is_shared: bool
    in_zones: bool


@dataclass
class _Pass:
    """Paints some scenarios of a plan, and adds what it finds to `totals`."""

    plan: Plan
    scenarios: Sequence[Scenario]
    species: Sequence[SpeciesMaps]
    richness: Mapping[str, MapFile]
    totals: list[dict[Scenario, Totals]]
    in_study_area: bool = False
    is_shared: bool = False
    in_zones: bool = False

    def run(self) -> None:
        plan = self.plan
        files = [self.richness[scenario.name] for scenario in self.scenarios if self.richness]
        files += [file for maps in self.species for file in maps.files(self.scenarios)]
        write_maps(
            plan.stack,
            files,
            self._paint,
            needs=_needed_layers(plan, self.species),
            jobs=plan.threads,
            gather=self._gather,
            check=self._check,
            scenarios=len(plan.scenarios) + bool(plan.zones),  # whose cover takes as much memory as a scenario
        )

    def _paint(self, block: Block, put: Put) -> _Painted:
        in_study_area = _in_study_area(block, self.plan)
        counted = in_study_area & ~blank_cells(block, self.plan) if self.plan.others else in_study_area
        study = StudyCells(block, counted, self.plan.zones)
        richness = {scenario: Richness(len(counted)) for scenario in self.scenarios if self.richness}
        totals = [maps.paint(self.scenarios, study, richness, put) for maps in self.species]
        for scenario, counts in richness.items():
            counts.paint(self.richness[scenario.name], put)
        return _Painted(
            totals,
            bool(in_study_area.any()),
            bool(counted.any()),
            study.cover is not None and bool(np.any(study.cover.together)),
        )

    def _gather(self, window: _Painted) -> None:
        self.in_study_area |= window.in_study_area
        self.is_shared |= window.is_shared
        self.in_zones |= window.in_zones
        for totals, in_window in zip(self.totals, window.totals, strict=True):
            for scenario in in_window:
                totals[scenario].add(in_window[scenario])

    def _check(self) -> None:
        plan = self.plan
        if plan.area is not None and not self.in_study_area:
            raise plan.area.holds_no_data()
        if plan.others and plan.thresholds and not self.is_shared:
            raise InputError(
                "No cell has data in the baseline and in every scenario or period, so their ranges cannot be compared. "
                "Leave out those with the largest gaps, or map each in a command of its own."
            )
        if plan.zones is not None and not self.in_zones:
            where = " in the study area" if plan.area else ""
            raise InputError(
                f"No zone of {listed(plan.options.zones)} covers a cell with data{where}. "
                "Check that the zones lie over the layers, and that their coordinate system is stated correctly."
            )
