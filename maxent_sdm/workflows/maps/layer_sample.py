"""What the layers hold, gathered while they are mapped, for the warnings about units and classes."""

from collections import defaultdict

import numpy as np

from maxent_sdm.data.arrays import Floats
from maxent_sdm.data.projection_summary import BASELINE
from maxent_sdm.workflows.maps.block import Block
from maxent_sdm.workflows.maps.plan import Plan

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
