"""Where the layers differ from the training conditions: maps of it, and the warnings that they call for."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from maxent_sdm.data.arrays import Floats
from maxent_sdm.layers.geotiff import NODATA
from maxent_sdm.maps.engine import Block, CompleteCells, Put, map_file
from maxent_sdm.maps.plan import Plan
from maxent_sdm.maps.results import ScenarioSummary
from maxent_sdm.model.model import Model
from maxent_sdm.model.novelty import mess, units_warnings, unseen_class_warnings
from maxent_sdm.notices import warn
from maxent_sdm.settings.choices import BASELINE

LayerSample = dict[str, dict[str, Floats]]
"""By scenario and variable: evenly spaced values, or every class. A scenario has only the variables it replaces."""

_CELLS_SAMPLED = 50_000
_MOST_CLASSES = 10_000


class NoveltyMaps:
    """One species' mess.tif and limiting.tif under one scenario."""

    def __init__(self, model: Model, folder: Path, tags: Mapping[str, str]) -> None:
        self._model, self._variables = model, sorted(model.names)
        legend = {f"code_{code}": text for code, text in enumerate((*self._variables, "nothing is novel"))}
        self._mess = map_file(folder, "mess", "percent", tags)
        self._limiting = map_file(folder, "limiting", "variable code", {**tags, **legend}, "int16")
        self.files = [self._mess, self._limiting]

    def paint(self, cells: CompleteCells, put: Put) -> Counter[str]:
        """Returns the number of novel cells, by their most novel variable."""
        similarity, limiting = mess(self._model, cells)
        stored = similarity.clip(min=-1e30).astype(np.float32)
        stored[stored == NODATA["float32"]] -= 0.01
        put(self._mess, cells.mask, stored)
        put(self._limiting, cells.mask, limiting)
        return Counter(dict(zip(self._variables, np.bincount(limiting).tolist(), strict=False)))


def warn_of_novelty(where: str, results: Mapping[str, ScenarioSummary]) -> None:
    """Give one warning for a scenario, however many species there are. `results` is by species."""
    shares = {species: result.novel_share for species, result in results.items() if result.novel_share}
    if not shares:
        return
    worst = max(shares, key=shares.__getitem__)
    limiting = results[worst].limiting_shares
    variable = max(limiting, key=limiting.__getitem__)
    share = f"{shares[worst]:.1%}" if shares[worst] >= 0.001 else "under 0.1%"
    whose = (
        f" for {worst} (the most; {len(shares):,} of {len(results):,} species have some)" if len(results) > 1 else ""
    )
    warn(
        f"{where}, {share} of cells are novel{whose}: they lie outside the training conditions, most often in "
        f"{variable}. Predictions there are extrapolations; mess.tif shows where.",
        "novel-conditions",
        worst if len(shares) == 1 else "",
    )


class LayerSampler:
    """Collects a sample of the layers while they are mapped, so that checking their units takes no second pass."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._step = max(plan.stack.grid.width * plan.stack.grid.height // _CELLS_SAMPLED, 1)
        self._categorical = {layer.name for layer in plan.stack.layers if layer.categorical}
        self._pieces: defaultdict[tuple[str, str], list[Floats]] = defaultdict(list)

    def take(self, block: Block) -> LayerSample:
        """Sample one window. Any thread may call it."""
        sample: LayerSample = {}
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

    def add(self, sample: LayerSample) -> None:
        for scenario, values in sample.items():
            for name in values:
                pieces = self._pieces[scenario, name]
                pieces.append(values[name])
                if name in self._categorical:
                    pieces[:] = [np.unique(np.concatenate(pieces))[:_MOST_CLASSES]]

    def result(self) -> LayerSample:
        sample: LayerSample = {}
        for (scenario, name), pieces in self._pieces.items():
            sample.setdefault(scenario, {})[name] = np.concatenate(pieces)
        return sample


def _classes_in(codes: Floats) -> Floats:
    """Neighbouring cells mostly share their class, so only the changes are sorted."""
    changes = codes[1:][codes[1:] != codes[:-1]]
    return np.unique(np.append(changes, codes[0]))


def warn_of_unlike_layers(models: Sequence[Model], sample: LayerSample) -> None:
    """Warn of layers that seem to be in other units than in training, or that hold new classes."""
    for scenario, values in sample.items():
        where = "" if scenario == BASELINE else f"Scenario {scenario}: "
        for text in units_warnings(models, values):
            warn(where + text, "other-units")
        for text in unseen_class_warnings(models, values):
            warn(where + text, "unseen-classes")
