"""Checking, on a sample taken while they are mapped, that the layers have the units and classes of training."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from maxent_sdm.arrays import Floats
from maxent_sdm.model.input_checks import units_warnings, unseen_class_warnings
from maxent_sdm.model.model import Model
from maxent_sdm.notices import Notice, collected, listed, tell, warn
from maxent_sdm.projection.engine import Block
from maxent_sdm.projection.plan import Plan
from maxent_sdm.settings.choices import BASELINE
from maxent_sdm.study.bioclim import warn_of_impossible_bioclim

SampledValues = dict[str, dict[str, Floats]]
"""By scenario and variable: evenly spaced values, or every class. A scenario has only the variables it replaces."""

_CELLS_SAMPLED = 50_000
_MOST_CLASSES = 10_000


class LayerSampler:
    """Collects a sample of the layers while they are mapped, so that checking their units takes no second pass."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._step = max(plan.stack.grid.width * plan.stack.grid.height // _CELLS_SAMPLED, 1)
        self._categorical = {layer.name for layer in plan.stack.layers if layer.categorical}
        self._pieces: defaultdict[tuple[str, str], list[Floats]] = defaultdict(list)

    def take(self, block: Block) -> SampledValues:
        """Sample one window. Any thread may call it."""
        sample: SampledValues = {}
        for scenario, replaced in self._plan.scenarios.items():
            cells = block.cells(self._plan.variables, replaced, required=False)
            if not cells.count:
                continue
            spaced = np.flatnonzero(cells.mask)[:: self._step]
            values = sample[scenario] = {}
            for name in self._plan.variables if scenario == BASELINE else replaced:
                if name in self._categorical:
                    values[name] = _classes_in(cells[name])
                else:
                    values[name] = block.patches[replaced.get(name, name)].at(spaced)
        return sample

    def add(self, sample: SampledValues) -> None:
        for scenario, values in sample.items():
            for name in values:
                pieces = self._pieces[scenario, name]
                pieces.append(values[name])
                if name in self._categorical:
                    pieces[:] = [np.unique(np.concatenate(pieces))[:_MOST_CLASSES]]

    def result(self) -> SampledValues:
        sample: SampledValues = {}
        for (scenario, name), pieces in self._pieces.items():
            sample.setdefault(scenario, {})[name] = np.concatenate(pieces)
        return sample


def _classes_in(codes: Floats) -> Floats:
    """Neighbouring cells mostly share their class, so only the changes are sorted."""
    changes = codes[1:][codes[1:] != codes[:-1]]
    return np.unique(np.append(changes, codes[0]))


def warn_of_unlike_layers(models: Sequence[Model], sample: SampledValues) -> None:
    """Warn of layers that seem to be in other units than in training, or that hold new classes."""
    _warn_of_impossible_layers(sample)
    for code, check in (("other-units", units_warnings), ("unseen-classes", unseen_class_warnings)):
        found = [
            (scenario, name, text)
            for scenario, values in sample.items()
            for name in values
            for text in check(models, {name: values[name]})
        ]
        if not found:
            continue
        (scenario, _, text), *others = found
        places = defaultdict(list)
        for other, name, _ in others:
            places[name].append("--layers" if other == BASELINE else other)
        likewise = "; ".join(f"{name} in {listed(places[name], 4)}" for name in places)
        start = "" if scenario == BASELINE else f"Scenario {scenario}: "
        warn(start + text + f" The same goes for {likewise}." * bool(others), code)


def _warn_of_impossible_layers(sample: SampledValues) -> None:
    found: dict[str, list[Notice]] = {}
    for scenario, values in sample.items():
        with collected(silent=True) as found[scenario]:
            warn_of_impossible_bioclim(values, "" if scenario == BASELINE else f"Scenario {scenario}: ")
    if faulty := [scenario for scenario in found if found[scenario]]:
        first, others = found[faulty[0]][0], listed(faulty[1:], 4)
        tell(first._replace(text=first.text + f" There are such values in {others} too." * bool(others)))
