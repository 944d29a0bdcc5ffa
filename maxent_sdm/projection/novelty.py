"""Maps of where the layers differ from the training conditions."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from maxent_sdm.arrays import Floats
from maxent_sdm.layers.geotiff import NODATA
from maxent_sdm.model.model import Model
from maxent_sdm.model.novelty import exdet, least_similar, similarity
from maxent_sdm.projection.engine import CompleteCells, Put, map_file


class NoveltyMaps:
    """One species' mess.tif, limiting.tif and exdet.tif under one scenario."""

    def __init__(self, model: Model, folder: Path, tags: Mapping[str, str], *, is_baseline: bool) -> None:
        self._is_baseline = is_baseline
        self._model, self._variables = model, sorted(model.names)
        legend = {f"code_{code}": text for code, text in enumerate((*self._variables, "nothing is novel"))}
        self._mess = map_file(folder, "mess", "percent", tags)
        self._limiting = map_file(folder, "limiting", "variable code", {**tags, **legend}, "int16")
        self._exdet = map_file(folder, "exdet", "below 0: outside the ranges; over 1: new combination", tags)
        self.files = [self._mess, self._limiting]
        if model.covariation is not None:
            self.files.append(self._exdet)

    def paint(self, cells: CompleteCells, shared: dict[str, Floats], put: Put) -> Counter[str]:
        """Returns the number of novel cells, by their most novel variable.

        `shared` keeps the similarity of each of the baseline's layers in this window, for the next scenario.
        """

        def similarity_of(name: str) -> Floats:
            if not (self._is_baseline or cells.is_shared(name)):
                return similarity(self._model.profiles[name], cells[name])
            if name not in shared:
                shared[name] = similarity(self._model.profiles[name], cells[name])
            return shared[name]

        lowest, limiting = least_similar([similarity_of(name) for name in self._variables])
        put(self._mess, cells.mask, _storable(lowest))
        put(self._limiting, cells.mask, limiting)
        if self._exdet in self.files:
            put(self._exdet, cells.mask, _storable(exdet(self._model, cells, lowest < 0)))
        return Counter(dict(zip(self._variables, np.bincount(limiting).tolist(), strict=False)))


def _storable(values: Floats) -> np.ndarray:
    stored = values.clip(-1e30, 1e30).astype(np.float32)
    stored[stored == NODATA["float32"]] -= 0.01
    return stored
