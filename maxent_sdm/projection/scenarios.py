"""All of one species' maps: those of the baseline and of each scenario, and what several scenarios say together."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from maxent_sdm.arrays import Floats, Mask
from maxent_sdm.layers.geotiff import MapFile
from maxent_sdm.model.model import Model
from maxent_sdm.model.thresholds import as_cloglog
from maxent_sdm.projection.areas import Range, RangeSums, StudyCells
from maxent_sdm.projection.engine import Block, Put, map_file
from maxent_sdm.projection.novelty import NoveltyMaps
from maxent_sdm.projection.plan import Plan
from maxent_sdm.projection.ranges import Edges, Limits, RangeLimiter, RangeMaps
from maxent_sdm.projection.results import GroupSummary, ScenarioSummary, SpeciesSummary
from maxent_sdm.projection.suitability import SuitabilityMaps
from maxent_sdm.settings.choices import BASELINE
from maxent_sdm.store.models import StoredModel
from maxent_sdm.store.run_folder import SpeciesFolder


@dataclass
class Totals:
    """What is summed over the windows, for one species under one scenario."""

    cells: int = 0
    expected_km2: float = 0.0
    novel_cells: Counter[str] = field(default_factory=Counter)
    """By their most novel variable."""
    ranges: defaultdict[str, RangeSums] = field(default_factory=lambda: defaultdict(RangeSums))
    """By threshold."""

    def add(self, other: "Totals") -> None:
        self.cells += other.cells
        self.expected_km2 += other.expected_km2
        self.novel_cells += other.novel_cells
        for threshold, sums in other.ranges.items():
            self.ranges[threshold].add(sums)


@dataclass(frozen=True, eq=False)
class Prediction:
    """One species under one scenario, over a flattened window."""

    mapped: Mask
    suitability: Floats
    """Empty unless there are scenarios to compare."""
    ranges: Mapping[str, Range]
    """By threshold."""
    totals: Totals

    @property
    def range(self) -> Range | None:
        """That of the last threshold, which the maps show."""
        return next(reversed(list(self.ranges.values())), None)


class SpeciesMaps:
    def __init__(self, stored: StoredModel, plan: Plan) -> None:
        self._model, self._folder, self._thresholds = stored.model, stored.folder, plan.thresholds
        self._scale = plan.scale
        self.variables = tuple(sorted(stored.model.names))
        self.limiter = RangeLimiter(stored, plan)
        checksum = hashlib.sha256(stored.path.read_bytes()).hexdigest()
        tags = {**plan.tags, "model": str(stored.path), "model_sha256": checksum}
        folder, futures = plan.output / stored.folder, [name for name in plan.scenarios if name != BASELINE]
        self._baseline = _ScenarioMaps(stored.model, BASELINE, folder, plan, tags)
        self._scenarios = [_ScenarioMaps(stored.model, name, folder / name, plan, tags) for name in futures]
        tags = self._baseline.tags
        self._groups = {
            name: _ConsensusMaps(members, folder / "groups" / name, "", plan, {**tags, "group": name})
            for name, members in (plan.groups or {}).items()
        }
        is_pooled = plan.groups is None and len(futures) > 1
        self._pooled = [_ConsensusMaps(futures, folder, "scenario_", plan, tags)] if is_pooled else []

    @property
    def files(self) -> list[MapFile]:
        """The baseline's suitability map is last, so that it gets its name only when the others have theirs."""
        files = [file for maps in (*self._pooled, *self._groups.values()) for file in maps.files]
        return files + [file for maps in (*reversed(self._scenarios), self._baseline) for file in maps.files]

    def paint(self, block: Block, study: StudyCells, edges: Edges, put: Put) -> dict[str, Prediction]:
        """Paint one window of every map. Returns the predictions by scenario."""
        limits = self.limiter.limits(study, edges) if self._thresholds or self._model.survey else None
        predictions = {BASELINE: self._baseline.paint(block, limits, None, put)}
        for maps in self._scenarios:
            predictions[maps.name] = maps.paint(block, limits, predictions[BASELINE], put)
        for consensus in (*self._pooled, *self._groups.values()):
            consensus.paint(predictions, study, put)
        return predictions

    def summary(self, totals: Mapping[str, Totals]) -> SpeciesSummary:
        scenarios = {maps.name: maps.summary(totals[maps.name]) for maps in (self._baseline, *self._scenarios)}
        return SpeciesSummary(
            species=self._model.species,
            folder=self._folder,
            variables=self.variables,
            scenarios=tuple(scenarios.values()),
            across_scenarios=_by_stem([file for maps in self._pooled for file in maps.files]),
            cutoffs={threshold: as_cloglog(self._model, threshold, self._scale) for threshold in self._thresholds},
            groups=tuple(
                GroupSummary(name, tuple(scenarios[each] for each in maps.scenarios), _by_stem(maps.files))
                for name, maps in self._groups.items()
            ),
        )


def _by_stem(files: Sequence[MapFile]) -> dict[str, Path]:
    return {file.path.stem: file.path for file in files}


class _ScenarioMaps:
    """One species' maps under one scenario, or under the baseline."""

    def __init__(self, model: Model, name: str, folder: Path, plan: Plan, tags: Mapping[str, str]) -> None:
        self.name, self._model, self._plan = name, model, plan
        tags = {**tags, "scenario": name}
        self._suitability = SuitabilityMaps(model, SpeciesFolder(folder).suitability, plan.scale, tags, plan.clamp)
        self.tags = self._suitability.tags
        self._change = map_file(folder, "change", f"{plan.scale}, scenario minus baseline", self.tags)
        self._novelty = NoveltyMaps(model, folder, self.tags) if plan.novelty else None
        self._ranges = RangeMaps(model, name, folder, plan, self.tags) if plan.thresholds else None

    @property
    def files(self) -> list[MapFile]:
        files = [] if self.name == BASELINE else [self._change]
        if self._novelty:
            files += self._novelty.files
        if self._ranges:
            files += self._ranges.files
        return files + self._suitability.files

    def paint(self, block: Block, limits: Limits | None, baseline: Prediction | None, put: Put) -> Prediction:
        """`limits` is None when no area is measured, and `baseline` when this is the baseline itself."""
        cells = block.cells(self._model.names, self._plan.scenarios[self.name])
        totals, ranges = Totals(cells.count), dict[str, Range]()
        exponent, values = self._suitability.paint(cells, put)
        suitability = cells.spread(values) if len(self._plan.scenarios) > 1 else np.empty(0)
        if baseline:
            both = cells.mask & baseline.mapped
            put(self._change, both, suitability[both] - baseline.suitability[both])
        if self._novelty and cells.count:
            totals.novel_cells = self._novelty.paint(cells, put)
        if self._ranges and limits:
            ranges, sums = self._ranges.paint(cells, exponent, limits, baseline.ranges if baseline else None, put)
            totals.ranges.update(sums)
        if self._model.survey and limits:
            probability = cells.spread(self._model.to_scale(exponent, "probability"))
            # The same ground in every scenario, with --dispersal too, or an unchanged climate would seem to add area.
            totals.expected_km2 = limits.study.expected_km2(probability, limits.near_records)
        return Prediction(cells.mask, suitability, ranges, totals)

    def summary(self, totals: Totals) -> ScenarioSummary:
        return ScenarioSummary(
            name=self.name,
            maps=_by_stem(self.files),
            cells=totals.cells,
            areas={name: totals.ranges[name].result(self._model, self._plan) for name in self._plan.thresholds},
            novel_share=totals.novel_cells.total() / totals.cells if self._novelty else None,
            limiting_shares={name: count / totals.cells for name, count in sorted(totals.novel_cells.items())},
            expected_km2=totals.expected_km2 if self._model.survey else None,
        )


class _ConsensusMaps:
    """The mean and spread of suitability over a set of scenarios, and the share of them that put a cell in range."""

    def __init__(
        self, scenarios: Sequence[str], folder: Path, prefix: str, plan: Plan, tags: Mapping[str, str]
    ) -> None:
        self.scenarios = scenarios
        tags = {**tags, "scenario": ", ".join(scenarios)}
        self._mean = map_file(folder, f"{prefix}mean", plan.scale, tags)
        self._sd = map_file(folder, f"{prefix}sd", plan.scale, tags)
        self._agreement = map_file(folder, f"{prefix}agreement", "share of scenarios in range", tags)
        self.files = [self._mean, *[self._sd] * (len(scenarios) > 1), *[self._agreement] * bool(plan.thresholds)]

    def paint(self, predictions: Mapping[str, Prediction], study: StudyCells, put: Put) -> None:
        members = [predictions[name] for name in self.scenarios]
        shared = np.logical_and.reduce([each.mapped for each in members])
        suitability = np.array([each.suitability[shared] for each in members])
        put(self._mean, shared, suitability.mean(axis=0))
        if len(members) > 1:
            put(self._sd, shared, suitability.std(axis=0, ddof=1))
        if ranges := [each.range for each in members if each.range]:
            known = shared & study.mask
            put(self._agreement, known, np.mean([each.present[known] for each in ranges], axis=0))
