"""Maxent's output grids: sdm's streamed maps, copied into the format that was asked for."""

import copy
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from maxent_sdm.data.arrays import Floats, Values
from maxent_sdm.errors import InputError
from maxent_sdm.java.flags import Flags
from maxent_sdm.java.prediction import THRESHOLDED
from maxent_sdm.java.targets import Order
from maxent_sdm.layers import maxent_grids
from maxent_sdm.layers.geotiff import MapFile
from maxent_sdm.layers.stack import LayerStack
from maxent_sdm.maps.engine import Block, Put, batches, write_maps
from maxent_sdm.progress import tracked
from maxent_sdm.settings.execution import Execution

_CELLS_SAMPLED = 50_000
_MOST_COPIERS = 4


@dataclass(frozen=True, eq=False)
class GridTarget:
    path: Path
    label: str
    stack: LayerStack
    suffix: str

    def __post_init__(self) -> None:
        if self.suffix == ".mxe" and not maxent_grids.has_square_cells(self.stack.grid):
            raise InputError(f"The cells of {self.path} are not square, as .mxe grids need. Use outputfiletype=bil.")

    @property
    def files(self) -> tuple[Path, ...]:
        return self.stack.files

    def file_names(self, stem: str) -> list[str]:
        return maxent_grids.file_names(stem, self.suffix)

    def write(self, orders: Sequence[Order], folder: Path, flags: Flags) -> Values:
        """Each map also stays in `folder` as <name>.tif, for the page."""
        # A decoded text grid stays open as long as its layer lives, and a run may have dozens of projections.
        stack = copy.deepcopy(self.stack, {id(self.stack.warned): self.stack.warned}) if self.label else self.stack
        sample: Values = {}
        for batch in batches(orders, lambda order: len(order.endings)):
            files = {
                order.stem + ending: _map_file(folder, order, ending) for order in batch for ending in order.endings
            }
            sample = _paint_maps(stack, batch, files, flags.jobs)
            self._copy([file.path for file in files.values()], flags.jobs)
        return sample

    def _copy(self, maps: Sequence[Path], jobs: int | None) -> None:
        def copy_one(path: Path) -> None:
            maxent_grids.write_maxent_grid(path, path.with_suffix(self.suffix), self.stack.grid)

        pool = ThreadPoolExecutor(min(Execution(jobs=jobs).cores, _MOST_COPIERS))
        try:
            for _ in tracked(pool.map(copy_one, maps), "Writing grids", len(maps)):
                pass
        finally:
            pool.shutdown(cancel_futures=True)


def _map_file(folder: Path, order: Order, ending: str) -> MapFile:
    dtype = "uint8" if ending == THRESHOLDED else "float32"
    return MapFile(folder / f"{order.stem}{ending}.tif", order.name, dtype=dtype, overviews=False)


def _paint_maps(stack: LayerStack, orders: Sequence[Order], files: dict[str, MapFile], jobs: int | None) -> Values:
    step = max(stack.grid.width * stack.grid.height // _CELLS_SAMPLED, 1)

    def paint(block: Block, put: Put) -> dict[str, Floats]:
        cells = block.cells(stack.names)
        for order in orders if cells.count else ():
            outputs = order.source.outputs(cells, order.endings)
            for ending in order.endings:
                put(files[order.stem + ending], cells.mask, outputs[ending])
        spaced = np.flatnonzero(cells.mask)[::step]
        return {name: patch.at(spaced) for name, patch in block.patches.items()}

    samples: list[dict[str, Floats]] = []
    write_maps(stack, list(files.values()), paint, needs=stack.names, jobs=jobs, gather=samples.append)
    return {name: np.concatenate([sample[name] for sample in samples]) for name in stack.names}
