"""All of one species' maps: the baseline, each scenario, and what the scenarios say together."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from maxent_sdm.data.arrays import Floats, Mask
from maxent_sdm.layers.geotiff import NODATA, MapFile
from maxent_sdm.maps.engine import Block, CompleteCells, Put
from maxent_sdm.maps.plan import Plan
from maxent_sdm.maps.ranges import Ground, as_cloglog, in_range
from maxent_sdm.maps.results import BASELINE, RangeArea, ScenarioSummary, SpeciesSummary
from maxent_sdm.maps.suitability import SuitabilityMaps
from maxent_sdm.model.novelty import mess
from maxent_sdm.store.models import StoredModel

Totals = defaultdict[tuple[str, ...], float]
"""Sums over cells, by scenario and quantity."""


@dataclass(frozen=True, eq=False)
class Painted:
    """One scenario over a flattened window."""

    mapped: Mask
    prediction: Floats | None
    """Only when there are scenarios to compare."""
    present: Mask | None
    """Only with a threshold. False outside the study area."""


class SpeciesMaps:
    def __init__(self, stored: StoredModel, plan: Plan) -> None:
        self._model, self._folder, self._plan = stored.model, stored.folder, plan
        self.names = tuple(sorted(stored.model.names))
        self._cloglog = None if plan.threshold is None else as_cloglog(stored.model, plan.threshold)
        checksum = hashlib.sha256(stored.path.read_bytes()).hexdigest()
        tags = {**plan.tags, "model": str(stored.path), "model_sha256": checksum}
        self._suitability: dict[str, SuitabilityMaps] = {}
        self._others: dict[str, dict[str, MapFile]] = {}
        for name in plan.scenarios:
            folder = plan.output / stored.folder / ("" if name == BASELINE else name)
            maps = SuitabilityMaps(
                stored.model, folder / "suitability.tif", plan.scale, {**tags, "scenario": name}, plan.clamp
            )
            self._suitability[name], self._others[name] = maps, self._scenario_files(name, folder, maps.tags)
        self._across = self._across_files(plan.output / stored.folder)

    @property
    def files(self) -> list[MapFile]:
        return [*self._across.values(), *(file for name in reversed(self._others) for file in self._files_of(name))]

    def _files_of(self, scenario: str) -> list[MapFile]:
        return [*self._others[scenario].values(), *self._suitability[scenario].files]

    def _scenario_files(self, name: str, folder: Path, tags: Mapping[str, str]) -> dict[str, MapFile]:
        files = []
        if name != BASELINE:
            files.append(_file(folder, "change", f"{self._plan.scale}, scenario minus baseline", tags))
        if self._plan.novelty:
            legend = {f"code_{code}": text for code, text in enumerate((*self.names, "nothing is novel"))}
            files.append(_file(folder, "mess", "percent", tags))
            files.append(_file(folder, "limiting", "variable code", {**tags, **legend}, "int16"))
        if self._plan.threshold is not None:
            rule = {"threshold": str(self._plan.threshold), "threshold_cloglog": f"{self._cloglog:.10g}"}
            files.append(_file(folder, "range", "1 in range, 0 outside", {**tags, **rule}, "uint8"))
        return {file.band: file for file in files}

    def _across_files(self, folder: Path) -> dict[str, MapFile]:
        names = list(self._plan.scenarios)[1:]
        if len(names) < 2:
            return {}
        units = {"scenario_mean": self._plan.scale, "scenario_sd": self._plan.scale}
        if self._plan.threshold is not None:
            units["scenario_agreement"] = "share of scenarios in range"
        tags = {**self._suitability[BASELINE].tags, "scenario": ", ".join(names)}
        return {stem: _file(folder, stem, unit, tags) for stem, unit in units.items()}

    def paint(self, block: Block, ground: Ground, put: Put, totals: Totals) -> dict[str, Painted]:
        painted = {
            name: self._paint_scenario(name, block.cells(self.names, replaced), ground, put, totals)
            for name, replaced in self._plan.scenarios.items()
        }
        for name in painted:
            self._compare(name, painted[BASELINE], painted[name], ground, put, totals)
        if self._across:
            self._paint_across(list(painted.values())[1:], ground, put)
        return painted

    def _paint_scenario(self, name: str, cells: CompleteCells, ground: Ground, put: Put, totals: Totals) -> Painted:
        exponent, prediction = self._suitability[name].paint(cells, put) if cells.count else (np.empty(0), np.empty(0))
        totals[name, "cells"] += cells.count
        if self._plan.novelty and cells.count:
            self._paint_novelty(name, cells, put, totals)
        present = None
        if self._plan.threshold is not None:
            present = _spread(cells.mask, in_range(self._model, exponent, self._plan.threshold)) & ground.counted
            shown = cells.mask & ground.counted
            put(self._others[name]["range"], shown, present[shown])
        return Painted(cells.mask, _spread(cells.mask, prediction) if len(self._others) > 1 else None, present)

    def _paint_novelty(self, name: str, cells: CompleteCells, put: Put, totals: Totals) -> None:
        similarity, limiting = mess(self._model, cells)
        stored = similarity.clip(min=-1e30).astype(np.float32)
        stored[stored == NODATA["float32"]] -= 0.01
        put(self._others[name]["mess"], cells.mask, stored)
        put(self._others[name]["limiting"], cells.mask, limiting)
        for variable, count in zip(self.names, np.bincount(limiting), strict=False):
            totals[name, "limiting", variable] += int(count)

    def _compare(self, name: str, before: Painted, after: Painted, ground: Ground, put: Put, totals: Totals) -> None:
        if name != BASELINE and after.prediction is not None and before.prediction is not None:
            both = before.mapped & after.mapped
            put(self._others[name]["change"], both, after.prediction[both] - before.prediction[both])
        if after.present is not None and before.present is not None:
            totals[name, "area"] += ground.km2(after.present)
            totals[name, "gained"] += ground.km2(after.present & before.mapped & ~before.present)
            totals[name, "lost"] += ground.km2(before.present & after.mapped & ~after.present)
            totals[name, "kept"] += ground.km2(before.present & after.present)

    def _paint_across(self, scenarios: list[Painted], ground: Ground, put: Put) -> None:
        shared = np.logical_and.reduce([each.mapped for each in scenarios])
        predictions = np.array([each.prediction[shared] for each in scenarios if each.prediction is not None])
        put(self._across["scenario_mean"], shared, predictions.mean(axis=0))
        put(self._across["scenario_sd"], shared, predictions.std(axis=0, ddof=1))
        if self._plan.threshold is not None:
            shown = shared & ground.counted
            votes = [each.present[shown] for each in scenarios if each.present is not None]
            put(self._across["scenario_agreement"], shown, np.mean(votes, axis=0))

    def summary(self, totals: Totals) -> SpeciesSummary:
        scenarios = tuple(self._scenario_summary(name, totals) for name in self._plan.scenarios)
        across = {stem: file.path for stem, file in self._across.items()}
        return SpeciesSummary(self._model.species, self._folder, self.names, scenarios, across, self._cloglog)

    def _scenario_summary(self, name: str, totals: Totals) -> ScenarioSummary:
        cells = int(totals[name, "cells"])
        novel = {each: totals[name, "limiting", each] for each in self.names if totals[name, "limiting", each]}
        area = RangeArea(*(totals[name, part] for part in ("area", "gained", "lost", "kept")))
        return ScenarioSummary(
            name,
            {file.path.stem: file.path for file in self._files_of(name)},
            cells,
            None if self._plan.threshold is None else area,
            sum(novel.values()) / cells if self._plan.novelty else None,
            {variable: count / cells for variable, count in novel.items()},
        )


def _file(folder: Path, stem: str, units: str, tags: Mapping[str, str], dtype: str = "float32") -> MapFile:
    return MapFile(folder / f"{stem}.tif", stem, units, dtype, tags)


def _spread(mask: Mask, values: np.ndarray) -> np.ndarray:
    """Over the whole window, with zero at the other cells."""
    whole = np.zeros(len(mask), values.dtype)
    whole[mask] = values
    return whole
