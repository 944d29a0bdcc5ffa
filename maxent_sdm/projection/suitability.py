"""A model's suitability map, and the maps of its uncertainty."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from maxent_sdm.arrays import Floats, Values
from maxent_sdm.layers.geotiff import MapFile
from maxent_sdm.layers.stack import LayerStack
from maxent_sdm.model.model import Model
from maxent_sdm.projection.engine import Block, CompleteCells, Put, batches, write_maps
from maxent_sdm.store.run_folder import SpeciesFolder

_CLOSE = 1e-3  # far more than single precision loses


class SuitabilityMaps:
    """The maps that a model gives by itself."""

    def __init__(self, model: Model, path: Path, scale: str, tags: Mapping[str, str], clamp: bool = True) -> None:
        self.model, self._scale, self._clamp = model, scale, clamp
        # The cumulative scale steps at the background's own exponents, so there rounding could cross a step.
        self._quick = model if scale == "cumulative" else model.in_single_precision()
        self.tags = {**tags, "species": model.species, "scale": scale, "clamp": str(clamp).lower()}
        self.tags["variables"] = ", ".join(model.names)
        if model.summary is not None:
            self.tags["bias"] = model.summary.bias
        self._main, beside = self._file(path, scale), SpeciesFolder(path.parent)
        self._sd = self._file(beside.suitability_sd, scale) if model.replicates else None
        # An ensemble's members know only the records, so they give no probability.
        members_scale = "cloglog" if scale == "probability" else scale
        self._disagreement = self._file(beside.disagreement, members_scale) if len(model.members) > 1 else None
        self._probability = self._file(beside.probability, "probability") if model.survey else None

    @property
    def files(self) -> list[MapFile]:
        """The main map is last, since a resumed run takes it as the sign that the others are there."""
        return [file for file in (self._sd, self._disagreement, self._probability, self._main) if file is not None]

    def paint(self, cells: CompleteCells, put: Put | None) -> tuple[Floats, Floats]:
        """Returns the exponent and the prediction at one window's `cells`. Without `put`, no map is painted."""
        if not cells.count:
            return np.empty(0), np.empty(0)
        values = cells.inputs_of(self.model)
        members = self._quick.member_exponents(values, self._clamp)
        exponent = self.model.combine(members, values)
        if len(members) > 1:
            self._settle_close_calls(exponent, values)
        prediction = self.model.to_scale(exponent, self._scale)
        if put is None:
            return exponent, prediction
        put(self._main, cells.mask, prediction)
        if self._sd is not None:
            put(self._sd, cells.mask, self._quick.replicate_sd(values, self._scale, self._clamp))
        if self._disagreement is not None:
            put(self._disagreement, cells.mask, self.model.disagreement(members, self._disagreement.units))
        if self._probability is not None:
            put(self._probability, cells.mask, self.model.to_scale(exponent, "probability"))
        return exponent, prediction

    def _settle_close_calls(self, exponent: Floats, values: Values) -> None:
        """A threshold is a training site's own exponent, so rounding must not decide the cells beside it."""
        close = np.flatnonzero(np.any([abs(exponent - cut) < _CLOSE for cut in self.model.thresholds.values()], axis=0))
        exponent[close] = self.model.exponent({name: values[name][close] for name in self.model.inputs}, self._clamp)

    def _file(self, path: Path, scale: str) -> MapFile:
        return MapFile(path, path.stem, scale, tags={**self.tags, "scale": scale})


def write_suitability(
    stack: LayerStack,
    targets: Sequence[tuple[Model, Path]],
    *,
    scale: str,
    jobs: int | None,
    tags: Mapping[str, str],
) -> None:
    """Write each model's map at its path, masked by its own variables. It is for models of effort, not of species."""
    every = [SuitabilityMaps(model, path, scale, tags) for model, path in targets]
    for batch in batches(every, lambda maps: len(maps.files)):
        _write_batch(stack, batch, jobs)


def _write_batch(stack: LayerStack, batch: Sequence[SuitabilityMaps], jobs: int | None) -> None:
    def paint(block: Block, put: Put) -> None:
        for maps in batch:
            maps.paint(block.cells(maps.model.names), put)

    names, files = [set(maps.model.names) for maps in batch], [file for maps in batch for file in maps.files]
    write_maps(stack.using(set.union(*names)), files, paint, needs=set.intersection(*names), jobs=jobs)
