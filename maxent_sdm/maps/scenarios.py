"""All of one species' maps: those of the baseline and of each scenario, and what several scenarios say together."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from maxent_sdm.data.arrays import Floats, Mask
from maxent_sdm.layers.geotiff import MapFile
from maxent_sdm.maps.engine import Block, Put, map_file
from maxent_sdm.maps.novelty import NoveltyMaps
from maxent_sdm.maps.plan import Plan
from maxent_sdm.maps.ranges import Range, RangeMap, StudyCells
from maxent_sdm.maps.results import RangeArea, ScenarioSummary, SpeciesSummary
from maxent_sdm.maps.suitability import SuitabilityMaps
from maxent_sdm.model.model import Model
from maxent_sdm.settings.choices import BASELINE
from maxent_sdm.store.models import StoredModel
from maxent_sdm.store.run_folder import SpeciesFolder


@dataclass
class Totals:
    """What is summed over the windows, for one species under one scenario."""

    cells: int = 0
    novel_cells: Counter[str] = field(default_factory=Counter)
    """By their most novel variable."""
    area: RangeArea = field(default_factory=RangeArea)

    def add(self, other: "Totals") -> None:
        self.cells += other.cells
        self.novel_cells += other.novel_cells
        self.area += other.area


@dataclass(frozen=True, eq=False)
class Prediction:
    """One species under one scenario, over a flattened window."""

    mapped: Mask
    suitability: Floats
    """Empty unless there are scenarios to compare."""
    range: Range | None
    """Only with a threshold."""
    totals: Totals


class SpeciesMaps:
    def __init__(self, stored: StoredModel, plan: Plan) -> None:
        self._model, self._folder = stored.model, stored.folder
        self.variables = tuple(sorted(stored.model.names))
        checksum = hashlib.sha256(stored.path.read_bytes()).hexdigest()
        tags = {**plan.tags, "model": str(stored.path), "model_sha256": checksum}
        folder, futures = plan.output / stored.folder, [name for name in plan.scenarios if name != BASELINE]
        self._baseline = _ScenarioMaps(stored.model, BASELINE, folder, plan, tags)
        self._scenarios = [_ScenarioMaps(stored.model, name, folder / name, plan, tags) for name in futures]
        self._consensus = [_ConsensusMaps(futures, folder, plan, self._baseline.tags)] if len(futures) > 1 else []

    @property
    def files(self) -> list[MapFile]:
        """The baseline's suitability map is last, so that it gets its name only when the others have theirs."""
        parts: list[_ConsensusMaps | _ScenarioMaps] = [*self._consensus, *reversed(self._scenarios), self._baseline]
        return [file for maps in parts for file in maps.files]

    def paint(self, block: Block, study: StudyCells, put: Put) -> dict[str, Prediction]:
        """Paint one window of every map. Returns the predictions by scenario."""
        predictions = {BASELINE: self._baseline.paint(block, study, None, put)}
        for maps in self._scenarios:
            predictions[maps.name] = maps.paint(block, study, predictions[BASELINE], put)
        for consensus in self._consensus:
            consensus.paint(predictions, study, put)
        return predictions

    def summary(self, totals: Mapping[str, Totals]) -> SpeciesSummary:
        return SpeciesSummary(
            species=self._model.species,
            folder=self._folder,
            variables=self.variables,
            scenarios=tuple(maps.summary(totals[maps.name]) for maps in (self._baseline, *self._scenarios)),
            across_scenarios={file.path.stem: file.path for maps in self._consensus for file in maps.files},
            threshold_cloglog=self._baseline.range.cloglog if self._baseline.range else None,
        )


class _ScenarioMaps:
    """One species' maps under one scenario, or under the baseline."""

    def __init__(self, model: Model, name: str, folder: Path, plan: Plan, tags: Mapping[str, str]) -> None:
        self.name, self._variables, self._replaced = name, sorted(model.names), plan.scenarios[name]
        self._is_compared = len(plan.scenarios) > 1
        tags = {**tags, "scenario": name}
        self._suitability = SuitabilityMaps(model, SpeciesFolder(folder).suitability, plan.scale, tags, plan.clamp)
        self.tags = self._suitability.tags
        self._change = map_file(folder, "change", f"{plan.scale}, scenario minus baseline", self.tags)
        self._novelty = NoveltyMaps(model, folder, self.tags) if plan.novelty else None
        self.range = None if plan.threshold is None else RangeMap(model, plan.threshold, folder, self.tags)

    @property
    def files(self) -> list[MapFile]:
        files = [] if self.name == BASELINE else [self._change]
        if self._novelty:
            files += self._novelty.files
        if self.range:
            files.append(self.range.file)
        return files + self._suitability.files

    def paint(self, block: Block, study: StudyCells, baseline: Prediction | None, put: Put) -> Prediction:
        """`baseline` is None when this is the baseline itself."""
        cells = block.cells(self._variables, self._replaced)
        totals = Totals(cells.count)
        exponent, values = self._suitability.paint(cells, put)
        suitability = cells.spread(values) if self._is_compared else np.empty(0)
        if baseline:
            both = cells.mask & baseline.mapped
            put(self._change, both, suitability[both] - baseline.suitability[both])
        if self._novelty and cells.count:
            totals.novel_cells = self._novelty.paint(cells, put)
        species_range = None
        if self.range:
            species_range = self.range.paint(cells, exponent, study, put)
            totals.area = species_range.area(baseline.range if baseline and baseline.range else species_range, study)
        return Prediction(cells.mask, suitability, species_range, totals)

    def summary(self, totals: Totals) -> ScenarioSummary:
        return ScenarioSummary(
            name=self.name,
            maps={file.path.stem: file.path for file in self.files},
            cells=totals.cells,
            area=totals.area if self.range else None,
            novel_share=totals.novel_cells.total() / totals.cells if self._novelty else None,
            limiting_shares={name: count / totals.cells for name, count in sorted(totals.novel_cells.items())},
        )


class _ConsensusMaps:
    """The mean and spread of suitability over a set of scenarios, and the share of them that put a cell in range."""

    def __init__(self, scenarios: Sequence[str], folder: Path, plan: Plan, tags: Mapping[str, str]) -> None:
        self._scenarios = scenarios
        tags = {**tags, "scenario": ", ".join(scenarios)}
        self._mean = map_file(folder, "scenario_mean", plan.scale, tags)
        self._sd = map_file(folder, "scenario_sd", plan.scale, tags)
        self._agreement = map_file(folder, "scenario_agreement", "share of scenarios in range", tags)
        self.files = [self._mean, self._sd] if plan.threshold is None else [self._mean, self._sd, self._agreement]

    def paint(self, predictions: Mapping[str, Prediction], study: StudyCells, put: Put) -> None:
        members = [predictions[name] for name in self._scenarios]
        shared = np.logical_and.reduce([each.mapped for each in members])
        suitability = np.array([each.suitability[shared] for each in members])
        put(self._mean, shared, suitability.mean(axis=0))
        put(self._sd, shared, suitability.std(axis=0, ddof=1))
        if ranges := [each.range for each in members if each.range]:
            known = shared & study.mask
            put(self._agreement, known, np.mean([each.present[known] for each in ranges], axis=0))
