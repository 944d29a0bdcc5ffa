"""What the user is told about a projection: its warnings and its table of areas."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict

import numpy as np

from maxent_sdm.data.arrays import Floats, Row
from maxent_sdm.maps.engine import Block
from maxent_sdm.maps.plan import Plan
from maxent_sdm.maps.results import BASELINE, ScenarioSummary, SpeciesSummary
from maxent_sdm.model.model import Model
from maxent_sdm.model.novelty import units_warnings, unseen_class_warnings

Sample = dict[str, dict[str, Floats]]
"""By scenario and variable: evenly spaced values, or every class. A scenario has only the variables it replaces."""

_CELLS_SAMPLED = 50_000
_MOST_CLASSES = 10_000


class LayerSampler:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._step = max(plan.stack.grid.width * plan.stack.grid.height // _CELLS_SAMPLED, 1)
        self._categorical = {layer.name for layer in plan.stack.layers if layer.categorical}
        self._pieces: defaultdict[tuple[str, str], list[Floats]] = defaultdict(list)

    def take(self, block: Block) -> dict[tuple[str, str], Floats]:
        """In any thread."""
        taken = {}
        for scenario, replaced in self._plan.scenarios.items():
            cells = block.cells(self._plan.variables, replaced, required=False)
            spaced = np.flatnonzero(cells.mask)[:: self._step]
            for name in (self._plan.variables if scenario == BASELINE else replaced) if cells.count else ():
                if name in self._categorical:
                    codes = cells[name]
                    taken[scenario, name] = np.unique(np.append(codes[1:][codes[1:] != codes[:-1]], codes[0]))
                else:
                    taken[scenario, name] = block.patches[replaced.get(name, name)].at(spaced)
        return taken

    def add(self, taken: dict[tuple[str, str], Floats]) -> None:
        for key, values in taken.items():
            self._pieces[key].append(values)
            if key[1] in self._categorical:
                self._pieces[key] = [np.unique(np.concatenate(self._pieces[key]))[:_MOST_CLASSES]]

    def result(self) -> Sample:
        sample: Sample = {}
        for (scenario, name), pieces in self._pieces.items():
            sample.setdefault(scenario, {})[name] = np.concatenate(pieces)
        return sample


def layer_warnings(models: Sequence[Model], sample: Sample) -> Iterator[str]:
    for scenario, values in sample.items():
        for text in (*units_warnings(models, values), *unseen_class_warnings(models, values)):
            yield text if scenario == BASELINE else f"Scenario {scenario}: {text}"


def result_warnings(species: Sequence[SpeciesSummary]) -> Iterator[str]:
    """At most one of each kind for a scenario, however many species there are."""
    for position, first in enumerate(species[0].scenarios):
        where = "In --layers" if first.name == BASELINE else f"In scenario {first.name}"
        results = {each.species: each.scenarios[position] for each in species}
        if any(result.novel_share for result in results.values()):
            yield f"{where}, {_novelty(results)}"
        if uneven := [each for each in species if not _covers_same_cells(each.scenarios[0], each.scenarios[position])]:
            before, after = uneven[0].scenarios[0], uneven[0].scenarios[position]
            yield (
                f"{where}, the cells with data are not those of --layers ({after.cells:,} against {before.cells:,}). "
                "Change, and areas gained, lost and kept, count only the cells that have data in both."
            )


def _novelty(results: dict[str, ScenarioSummary]) -> str:
    name, worst = max(results.items(), key=lambda item: item[1].novel_share or 0)
    variable = max(worst.limiting_shares, key=lambda each: worst.limiting_shares[each])
    share = f"{worst.novel_share:.1%}" if (worst.novel_share or 0) >= 0.001 else "under 0.1%"
    affected = sum(bool(result.novel_share) for result in results.values())
    whose = f" for {name} (the most; {affected:,} of {len(results):,} species have some)" if len(results) > 1 else ""
    return (
        f"{share} of cells are novel{whose}: they lie outside the training conditions, most often in {variable}. "
        "Predictions there are extrapolations; mess.tif shows where."
    )


def _covers_same_cells(before: ScenarioSummary, after: ScenarioSummary) -> bool:
    if before.area is None or after.area is None:
        return before.cells == after.cells
    balanced = math.isclose(after.area.area_km2 + after.area.lost_km2, before.area.area_km2 + after.area.gained_km2)
    return balanced and before.cells == after.cells


def area_rows(species: Sequence[SpeciesSummary]) -> list[Row]:
    return [
        {"species": each.species, "scenario": result.name, **asdict(result.area)}
        for each in species
        for result in each.scenarios
        if result.area is not None
    ]
