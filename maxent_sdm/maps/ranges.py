"""Range maps, and the ground that they cover."""

from functools import cached_property

import numpy as np

from maxent_sdm.data.arrays import Floats, Mask
from maxent_sdm.layers.crs import cell_areas_km2
from maxent_sdm.maps.engine import Block
from maxent_sdm.maps.plan import Plan, Threshold
from maxent_sdm.model.model import Model


class Ground:
    """A window's cells, flattened: which count towards a range, and how large they are."""

    def __init__(self, plan: Plan, block: Block) -> None:
        self._grid, self._area, self._block = plan.stack.grid, plan.area, block

    @cached_property
    def counted(self) -> Mask:
        counted = np.logical_or.reduce([patch.valid.reshape(-1) for patch in self._block.patches.values()])
        if self._area is not None:
            cells = self._block.window.cells(np.flatnonzero(counted))
            counted[counted] = self._area.contains(*self._grid.centres(*cells))
        return counted

    @cached_property
    def _km2(self) -> Floats:
        km2 = np.zeros(len(self.counted))
        km2[self.counted] = cell_areas_km2(self._grid, *self._block.window.cells(np.flatnonzero(self.counted)))
        return km2

    def km2(self, cells: Mask) -> float:
        return float(self._km2[cells].sum())


def in_range(model: Model, exponent: Floats, threshold: Threshold) -> Mask:
    if isinstance(threshold, str):
        return exponent >= model.thresholds[threshold]
    # Rounded as the suitability map is, so that thresholding that map gives the same cells.
    return model.calibration.to_scale(exponent, "cloglog").astype(np.float32) >= np.float64(threshold)


def as_cloglog(model: Model, threshold: Threshold) -> float:
    if isinstance(threshold, str):
        return float(model.calibration.to_scale(np.array([model.thresholds[threshold]]), "cloglog")[0])
    return threshold
