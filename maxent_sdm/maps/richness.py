"""How many species are in range in each cell. Each batch of species counts its own, and the counts are then added."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from maxent_sdm.atomic import PARTIAL_SUFFIX
from maxent_sdm.layers.geotiff import MapFile
from maxent_sdm.layers.stack import open_layers
from maxent_sdm.maps.engine import Block, Put, write_maps
from maxent_sdm.maps.plan import Plan
from maxent_sdm.maps.results import BASELINE

_ADDED_AT_ONCE = 32


def richness_file(plan: Plan, scenario: str) -> MapFile:
    name = "richness.tif" if scenario == BASELINE else f"richness_{scenario}.tif"
    tags = {**plan.tags, "scenario": scenario, "threshold": str(plan.threshold)}
    return MapFile(plan.output / name, "richness", "species", "int32", tags)


def partial_count(plan: Plan, scenario: str, label: str) -> MapFile:
    """Named so that the output folder sweeps it away, even after a kill."""
    name = f".richness-{list(plan.scenarios).index(scenario)}-{label}{PARTIAL_SUFFIX}"
    return MapFile(plan.output / name, "richness", dtype="int32", overviews=False)


def add_counts(plan: Plan, scenario: str, parts: Sequence[Path]) -> None:
    waiting = list(parts)
    while len(waiting) > _ADDED_AT_ONCE:
        subtotal = partial_count(plan, scenario, f"sum{len(waiting)}")
        _add(plan, waiting[:_ADDED_AT_ONCE], subtotal)
        waiting = [*waiting[_ADDED_AT_ONCE:], subtotal.path]
    _add(plan, waiting, richness_file(plan, scenario))


def _add(plan: Plan, parts: Sequence[Path], total: MapFile) -> None:
    def paint(block: Block, put: Put) -> None:
        known = np.logical_and.reduce([patch.valid.reshape(-1) for patch in block.patches.values()])
        put(total, known, np.sum([patch.at(known) for patch in block.patches.values()], axis=0))

    stack = replace(open_layers(parts), grid=plan.stack.grid)
    write_maps(stack, [total], paint, jobs=plan.threads, label="Adding up richness")
    for part in parts:
        part.unlink()
