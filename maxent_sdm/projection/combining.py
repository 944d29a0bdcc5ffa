"""Maps that are made from maps already written: what a group of scenarios says together, and the stable range."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from maxent_sdm.arrays import Floats
from maxent_sdm.atomic import PARTIAL_SUFFIX
from maxent_sdm.geo.grid import Grid
from maxent_sdm.layers.geotiff import MapFile
from maxent_sdm.layers.missing import NodataRule
from maxent_sdm.layers.stack import open_single, stack_of
from maxent_sdm.projection.engine import Block, Put, map_file, write_maps
from maxent_sdm.projection.plan import Plan
from maxent_sdm.projection.results import SpeciesSummary

_FOLDED_AT_ONCE = 16

Combination = Callable[[Floats], np.ndarray]
"""From a row for each map and a column for each cell, to a value for each cell."""


def combine_maps(parts: Sequence[Path], results: Mapping[MapFile, Combination], grid: Grid, jobs: int) -> None:
    """A cell that one of the parts lacks has no data."""

    def paint(block: Block, put: Put) -> None:
        cells = block.cells(block.patches, required=False)
        values = np.array(list(cells.values()))
        for file, combination in results.items():
            put(file, cells.mask, combination(values))

    layers = [replace(open_single(part, "A map").layers[0], name=f"{at:04}") for at, part in enumerate(parts)]
    stack = replace(stack_of(layers, None, None), grid=grid, nodata=NodataRule.given(np.nan))
    write_maps(stack, list(results), paint, jobs=jobs, label="Combining maps", scenarios=len(parts))


def fold_maps(parts: Sequence[Path], result: MapFile, combination: Combination, grid: Grid, jobs: int) -> None:
    """Combine any number of maps, a few at a time, by a `combination` whose result can be a part again."""
    interim: list[Path] = []
    while len(parts) > _FOLDED_AT_ONCE:
        # Named so that the output folder sweeps it away, even after a kill.
        interim.append(result.path.with_name(f".{result.path.stem}-{len(parts)}{PARTIAL_SUFFIX}"))
        combine_maps(
            parts[:_FOLDED_AT_ONCE], {replace(result, path=interim[-1], overviews=False): combination}, grid, jobs
        )
        parts = [*parts[_FOLDED_AT_ONCE:], interim[-1]]
    combine_maps(parts, {result: combination}, grid, jobs)
    for path in interim:
        path.unlink()


class GroupMaps:
    """The mean and spread of suitability over a group's scenarios, and the share of them that put a cell in range."""

    def __init__(
        self, name: str, members: Mapping[str, Mapping[str, Path]], folder: Path, plan: Plan, tags: Mapping[str, str]
    ) -> None:
        """`members` has each scenario's maps, by their stems."""
        self.name, self.members, self._plan = name, members, plan
        folder, tags = folder / "groups" / name, {**tags, "group": name, "scenario": ", ".join(members)}
        mean = map_file(folder, "mean", plan.options.scale, tags)
        self._made_from: dict[str, dict[MapFile, Combination]] = {"suitability": {mean: _mean}}
        if len(members) > 1:
            self._made_from["suitability"][map_file(folder, "sd", plan.options.scale, tags)] = _deviation
        if plan.thresholds:
            self._made_from["range"] = {map_file(folder, "agreement", "share of scenarios in range", tags): _mean}
        self.files = [file for files in self._made_from.values() for file in files]

    def write(self) -> None:
        for stem, results in self._made_from.items():
            parts = [maps[stem] for maps in self.members.values()]
            combine_maps(parts, results, self._plan.stack.grid, self._plan.threads)


def _mean(maps: Floats) -> Floats:
    return maps.mean(axis=0)


def _deviation(maps: Floats) -> Floats:
    return maps.std(axis=0, ddof=1)


def stable_file(folder: Path, tags: Mapping[str, str]) -> MapFile:
    tags = {name: text for name, text in tags.items() if name != "scenario"}
    return map_file(
        folder, "stable", "1 in range at the baseline and in every period or group, 0 otherwise", tags, "uint8"
    )


def write_stable(species: SpeciesSummary, file: MapFile, plan: Plan) -> None:
    """The refugia. A group has a cell in range when most of its scenarios do."""
    parts = [group.maps.get("agreement") or group.files("range")[0] for group in (species.baseline, *species.compared)]
    fold_maps(parts, file, lambda maps: maps.min(axis=0) > 0.5, plan.stack.grid, plan.threads)
