"""All of one species' maps, under the baseline and each scenario, and what is added up as they are painted."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Mask
from maxent_sdm.layers.geotiff import MapFile
from maxent_sdm.model.thresholds import as_cloglog
from maxent_sdm.projection.areas import RangeSums, StudyCells
from maxent_sdm.projection.combining import GroupMaps, stable_file
from maxent_sdm.projection.engine import CompleteCells, Put, map_file
from maxent_sdm.projection.novelty import NoveltyMaps
from maxent_sdm.projection.plan import Plan
from maxent_sdm.projection.ranges import Edges, Limits, RangeMaps, Ranges
from maxent_sdm.projection.reach import around_records, edge_cells
from maxent_sdm.projection.results import GroupSummary, ScenarioSummary, SpeciesSummary
from maxent_sdm.projection.richness import Richness
from maxent_sdm.projection.scenarios import Scenario, by_group
from maxent_sdm.projection.suitability import SuitabilityMaps
from maxent_sdm.projection.training_area import TrainingArea
from maxent_sdm.store.models import StoredModel
from maxent_sdm.store.run_folder import SpeciesFolder

_MOST_CLASSES = 10_000


@dataclass
class Totals:
    """What is added up over the windows, for one species under one scenario."""

    cells: int = 0
    uncounted_cells: int = 0
    expected_km2: float = 0.0
    zones: Floats | float = 0.0
    """For each zone, the km² that have data, and in a second row those times their suitability."""
    novel_cells: Counter[str] = field(default_factory=Counter)
    """By their most novel variable."""
    classes: dict[str, Floats] = field(default_factory=dict)
    ranges: defaultdict[str, RangeSums] = field(default_factory=lambda: defaultdict(RangeSums))
    """By threshold."""

    def add(self, other: "Totals") -> None:
        self.cells += other.cells
        self.uncounted_cells += other.uncounted_cells
        self.expected_km2 += other.expected_km2
        self.zones = self.zones + other.zones
        self.novel_cells += other.novel_cells
        for name, codes in other.classes.items():
            self.classes[name] = np.union1d(codes, self.classes.get(name, codes))[:_MOST_CLASSES]
        for threshold, sums in other.ranges.items():
            self.ranges[threshold].add(sums)


@dataclass(frozen=True, eq=False)
class Prediction:
    """One species under one scenario, in one window."""

    cells: CompleteCells
    exponent: Floats
    suitability: Floats
    """Like `exponent`, at `cells`."""
    known: Mask
    """The cells that count in ranges and areas."""
    ranges: Ranges
    similarities: dict[str, Floats] = field(default_factory=dict)
    """Of the baseline: kept for the MESS of the scenarios that share its layers."""


class SpeciesMaps:
    def __init__(self, stored: StoredModel, plan: Plan, training_area: TrainingArea | None = None) -> None:
        self.model, self._folder, self._plan, self._training_area = stored.model, stored.folder, plan, training_area
        km, tags = plan.options.near_records, dict(plan.tags)
        self._records = None if km is None else around_records(stored, plan.stack.grid, km)
        if not plan.is_fit:
            tags |= {"model": str(stored.path), "model_sha256": stored.checksum}
        folder = plan.output / stored.folder
        self._maps = {one: _ScenarioMaps(stored, one, folder / one.folder, plan, tags) for one in plan.scenarios}
        self._baseline = self._maps[plan.baseline]
        self.groups = [
            GroupMaps(
                name, {one.name: _by_stem(self._maps[one].files) for one in members}, folder, plan, self._baseline.tags
            )
            for name, members in by_group(plan.others).items()
        ]
        self.stable = stable_file(folder, self._baseline.tags) if plan.thresholds and plan.others else None
        self.edges: Edges = {}

    def files(self, scenarios: Sequence[Scenario]) -> list[MapFile]:
        return [file for scenario in scenarios for file in self._maps[scenario].files]

    @property
    def paths(self) -> list[Path]:
        """Of every map."""
        files = [*self.files(self._plan.scenarios), *(file for group in self.groups for file in group.files)]
        return [file.path for file in (*files, self.stable) if file]

    def paint(
        self, scenarios: Sequence[Scenario], study: StudyCells, richness: Mapping[Scenario, Richness], put: Put
    ) -> dict[Scenario, Totals]:
        """Paint one window of these scenarios' maps. The baseline is predicted in any case, to compare them with."""
        limits, totals = Limits(study, self._records, self._training_area, self.edges), {}
        baseline = self._baseline.predict(limits, None, put if self._plan.baseline in scenarios else None)
        for scenario in scenarios:
            maps = self._maps[scenario]
            prediction = baseline if maps is self._baseline else maps.predict(limits, baseline, put)
            totals[scenario] = maps.paint(prediction, baseline, limits, richness.get(scenario), put)
        return totals

    def find_edges(self, sources: Sequence[Scenario], study: StudyCells) -> dict[tuple[str, str], Integers]:
        """One window's part of the `edges` of these scenarios' ranges."""
        limits, found = Limits(study, self._records, None, {}), {}
        baseline = self._baseline.predict(limits, None, None)
        for scenario in sources:
            maps = self._maps[scenario]
            prediction = baseline if maps is self._baseline else maps.predict(limits, baseline, None)
            for threshold, this in prediction.ranges.items():
                found[scenario.name, threshold] = edge_cells(this.present, study.window, study.block.grid)
        return found

    def summary(self, totals: Mapping[Scenario, Totals]) -> SpeciesSummary:
        plan, scenarios = self._plan, {}
        for scenario, maps in self._maps.items():
            further = [self.stable] if self.stable and maps is self._baseline else []
            scenarios[scenario.name] = maps.summary(totals[scenario], further, self._training_area is not None)
        return SpeciesSummary(
            species=self.model.species,
            folder=self._folder,
            variables=tuple(sorted(self.model.names)),
            scenarios=tuple(scenarios.values()),
            cutoffs={threshold: as_cloglog(self.model, threshold, plan.options.scale) for threshold in plan.thresholds},
            groups=tuple(
                GroupSummary(group.name, [scenarios[name] for name in group.members], _by_stem(group.files))
                for group in self.groups
            ),
        )


def _by_stem(files: Sequence[MapFile]) -> dict[str, Path]:
    return {file.path.stem: file.path for file in files}


class _ScenarioMaps:
    """One species' maps under one scenario, or under the baseline."""

    def __init__(
        self, stored: StoredModel, scenario: Scenario, folder: Path, plan: Plan, tags: Mapping[str, str]
    ) -> None:
        model, options = stored.model, plan.options
        self._model, self._scenario, self._plan = model, scenario, plan
        is_baseline = scenario is plan.baseline
        tags = tags if plan.is_fit else {**tags, "scenario": scenario.name}
        self._suitability = SuitabilityMaps(
            model, SpeciesFolder(folder).suitability, options.scale, tags, options.clamp
        )
        self.tags = self._suitability.tags
        self._novelty = NoveltyMaps(model, folder, self.tags, is_baseline=is_baseline) if options.novelty else None
        self._ranges = RangeMaps(model, scenario, folder, plan, self.tags) if plan.thresholds else None
        self._change = self._training_area = None
        if not is_baseline:
            order = "baseline minus scenario" if scenario.is_past else "scenario minus baseline"
            self._change = map_file(folder, "change", f"{options.scale}, {order}", self.tags)
        if plan.maps_training_area:
            stem = SpeciesFolder(folder).training_area.stem
            self._training_area = map_file(folder, stem, "1 where the background was drawn", self.tags, "uint8")
        own = model.names if is_baseline else scenario.layers
        self._classes = [one.name for one in model.variables if one.categorical and one.name in own and not plan.is_fit]

    @property
    def files(self) -> list[MapFile]:
        """The suitability map is last, so that it gets its name only when the others have theirs."""
        files = [file for file in (self._training_area, self._change) if file]
        for maps in (self._novelty, self._ranges, self._suitability):
            files += maps.files if maps else []
        return files

    def predict(self, limits: Limits, baseline: Prediction | None, put: Put | None) -> Prediction:
        """With `put`, the model's own maps are painted on the way."""
        scenario, study = self._scenario, limits.study
        land = scenario.land if self._model.fitted_on.land_only else None
        cells = study.block.cells(self._model.names, scenario.layers, within=land)
        exponent, suitability = self._suitability.paint(cells, put)
        known = cells.mask & study.mask
        if baseline is not None and scenario.has_shelf and (known & ~baseline.known).any():
            known &= baseline.known | study.at_sea
        elif baseline is not None:
            known &= baseline.known
        compared = baseline.ranges if baseline else {}
        ranges = self._ranges.find(cells, exponent, known, limits, compared) if self._ranges else {}
        return Prediction(cells, exponent, suitability, known, ranges)

    def paint(
        self, this: Prediction, baseline: Prediction, limits: Limits, richness: Richness | None, put: Put
    ) -> Totals:
        cells, study = this.cells, limits.study
        totals = Totals(cells.count)
        if not cells.count and not baseline.cells.count and not richness:
            return totals
        if self._plan.others:
            in_area = cells.mask & study.block.inside(self._plan.area) if self._plan.area else cells.mask
            totals.uncounted_cells = int(np.count_nonzero(in_area & ~this.known))
        if self._change:
            both = cells.mask & baseline.cells.mask
            change = this.suitability[both[cells.mask]] - baseline.suitability[both[baseline.cells.mask]]
            put(self._change, both, -change if self._scenario.is_past else change)
        if self._training_area and limits.in_training_area is not None:
            inside = cells.mask & limits.in_training_area
            put(self._training_area, inside, inside[inside])
        if cells.count:
            totals.classes = {name: _classes_in(cells[name]) for name in self._classes}
        if self._novelty and cells.count:
            totals.novel_cells = self._novelty.paint(cells, baseline.similarities, put)
        if self._ranges:
            sums, occupied = self._ranges.paint(cells, this.ranges, limits, baseline.ranges, put)
            totals.ranges.update(sums)
            if richness:
                richness.add(occupied, this.known)
        if study.cover is not None:
            km2 = study.cell_km2 * this.known
            totals.zones = np.array(
                [study.cover.by_zone(km2), study.cover.by_zone(km2 * cells.spread(this.suitability))]
            )
        if self._model.survey:
            # The same ground in every scenario, with --dispersal too, or an unchanged climate would seem to add area.
            counted = this.known & limits.near_records
            probability = self._model.to_scale(this.exponent[counted[cells.mask]], "probability")
            totals.expected_km2 = float(np.sum(study.cell_km2[counted] * probability))
        return totals

    def summary(self, totals: Totals, further: Sequence[MapFile], has_training_area: bool) -> ScenarioSummary:
        plan = self._plan
        km2, weighted = np.zeros((2, len(plan.zones.names) if plan.zones else 0)) + totals.zones
        areas = {
            name: totals.ranges[name].result(
                self._model, plan, has_training_area=has_training_area, zone_has_data=km2 > 0
            )
            for name in plan.thresholds
        }
        return ScenarioSummary(
            name=self._scenario.name,
            maps=_by_stem([*further, *self.files]),
            cells=totals.cells,
            areas=areas,
            novel_share=totals.novel_cells.total() / totals.cells if self._novelty else None,
            limiting_shares={name: count / totals.cells for name, count in sorted(totals.novel_cells.items())},
            expected_km2=totals.expected_km2 if self._model.survey else None,
            zone_suitability=weighted / np.where(km2 > 0, km2, np.nan) if plan.zones else None,
            uncounted_cells=totals.uncounted_cells,
            classes=totals.classes,
            is_past=self._scenario.is_past,
            period=self._scenario.period,
        )


def _classes_in(codes: Floats) -> Floats:
    """Neighbouring cells mostly share their class, so only the changes are sorted."""
    changes = codes[1:][codes[1:] != codes[:-1]]
    return np.unique(np.append(changes, codes[0]))
