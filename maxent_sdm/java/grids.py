"""Maxent's directories of grids: which files count, Java's draw of the background, and predictions as grids."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Mask, Values
from maxent_sdm.data.sites import Sites, Variable
from maxent_sdm.errors import InputError
from maxent_sdm.geo.grid import Grid, Window
from maxent_sdm.java.draws import LARGEST_BOUND, JavaRandom
from maxent_sdm.java.flags import Flags
from maxent_sdm.java.predictions import THRESHOLDED, Request, TableTarget
from maxent_sdm.layers import maxent_grids
from maxent_sdm.layers.catalog import Catalog, find_layers
from maxent_sdm.layers.cells import read_cells
from maxent_sdm.layers.geotiff import MapFile, write_array
from maxent_sdm.layers.layer import Layer
from maxent_sdm.layers.names import match_names
from maxent_sdm.layers.reader import StackReader, reading
from maxent_sdm.layers.stack import AS_JAVA, LayerStack, open_single, stack_of
from maxent_sdm.layers.time_steps import check_time_steps, warn_of_dates_as_variables
from maxent_sdm.notices import collected, listed, note, warn
from maxent_sdm.progress import tracked
from maxent_sdm.projection.engine import Block, Put, batches, write_maps
from maxent_sdm.settings.execution import Execution
from maxent_sdm.threads import ThreadPool

_JAVA_SUFFIXES = (".mxe", ".asc", ".grd", ".bil")  # best first
_CELLS_SAMPLED = 50_000
_MOST_COPIERS = 4


class Directory:
    """Of several files with one name, Java's choice is taken."""

    def __init__(self, path: Path, time_step: int | None) -> None:
        self.path, self._catalog, self._time_step = path, find_layers(path, time_step), time_step
        self._layers = _preferred(self._catalog)
        self._in_java_formats = {name for name, layer in self._layers.items() if _is_javas(layer.path)}

    def training_names(self) -> list[str]:
        """Beside Java's own formats, other rasters are not variables: an old script keeps its old model."""
        java = self._in_java_formats
        if java and (others := sorted(self._layers.keys() - java)):
            warn(
                f"{self.path} holds grids in Java Maxent's formats, so its other rasters ({listed(others, 10)}) "
                "are left out, as Java Maxent leaves them out. To use them all, save them in one format."
            )
        damaged = {stem for stem, _ in self._catalog.faults if not java or self._has_java_file(stem)}
        return sorted({*(java or self._layers), *damaged})

    def _has_java_file(self, stem: str) -> bool:
        return any(path.stem == stem and _is_javas(path) for path in self.path.iterdir())

    def stack(self, variables: Sequence[Variable]) -> LayerStack:
        names = [variable.name for variable in variables]
        for stem, fault in self._catalog.faults:
            if stem in names and stem not in self._in_java_formats:
                raise fault
        pairs = match_names(names, self._layers, where=str(self.path))
        if missing := [name for name in names if name not in pairs]:
            raise InputError(
                f"{self.path} has no grid for {', '.join(missing)}, which the model needs. Found there: "
                f"{listed(sorted(self._layers))}. Give each grid the name of its variable."
            )
        if differing := [f"{name} = {layer}" for name, layer in sorted(pairs.items()) if name != layer]:
            note(f"Variables paired with the layers of {self.path}: {', '.join(differing)}.")
        layers = [
            replace(self._layers[pairs[each.name]], name=each.name, categorical=each.categorical) for each in variables
        ]
        check_time_steps(layers, self._time_step)
        warn_of_dates_as_variables(layers)
        return stack_of(layers, None, None, AS_JAVA)


def _is_javas(path: Path) -> bool:
    return path.suffix.lower() in _JAVA_SUFFIXES


def _preferred(catalog: Catalog) -> dict[str, Layer]:
    def rank(layer: Layer) -> int:
        suffix = layer.path.suffix.lower()
        return _JAVA_SUFFIXES.index(suffix) if suffix in _JAVA_SUFFIXES else len(_JAVA_SUFFIXES)

    chosen: dict[str, Layer] = {}
    for layer in sorted(catalog.layers, key=rank):
        if (best := chosen.setdefault(layer.name, layer)) is not layer and rank(best) == rank(layer):
            raise InputError(f"{best.path} and {layer.path} both hold a layer named {layer.name}. Move one of them.")
    return chosen


def with_bias_grid(stack: LayerStack, path: str, name: str) -> LayerStack:
    """As in Java, the bias grid is one more layer, so a cell without effort is not drawn."""
    (layer,) = open_single(path, "The bias file").layers
    if twin := next((each for each in stack.layers if each.path == layer.path), None):
        warn(f"The bias grid {path} is also a predictor. Move it out of the layers' directory, or add -N {twin.name}.")
    return stack_of([*stack.layers, replace(layer, name=name)], None, None, AS_JAVA)


def draw_background(stack: LayerStack, size: int, random: JavaRandom, jobs: int | None) -> Sites:
    """Java's reservoir sample of the cells that have data in every layer, in Java's order."""
    chosen, seen = np.empty(0, np.int64), 0
    with reading(stack, jobs) as reader:
        for cells in _complete_cells(reader):
            if seen + len(cells) > LARGEST_BOUND:
                raise InputError(f"The layers have over {LARGEST_BOUND:,} cells with data, which is the limit here.")
            filling = min(max(size - seen, 0), len(cells))
            chosen = np.concatenate([chosen, cells[:filling]]) if filling else chosen
            slots = random.integers(np.arange(seen + filling, seen + len(cells)) + 1)
            late = np.flatnonzero(slots < size)
            np.maximum.at(chosen, slots[late], cells[filling:][late])  # a later cell has a higher number
            seen += len(cells)
        if not seen and (fault := reader.no_complete_cell(stack.names)):
            raise fault
    rows, columns = np.divmod(chosen, stack.grid.width)
    return Sites(*stack.grid.centres(rows, columns), read_cells(stack, rows, columns, jobs=jobs))


def _complete_cells(reader: StackReader) -> Iterator[Integers]:
    """Their numbers, counted by rows from the top left, a few rows at a time."""

    def complete(window: Window) -> tuple[int, Mask]:
        return window.row, np.logical_and.reduce([patch.valid for patch in reader.read(window).values()])

    width = reader.stack.grid.width
    step = max(2**18 // width, 1)
    masks = tracked(reader.map(complete, reader.tiling), "Drawing the background", len(reader.tiling))
    for top, parts in groupby(masks, lambda part: part[0]):
        band = np.hstack([mask for _, mask in parts])
        for row in range(0, len(band), step):
            yield np.flatnonzero(band[row : row + step]) + (top + row) * width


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

    def write(self, requests: Sequence[Request], folder: Path, flags: Flags) -> Values:
        """Each map also stays in `folder` as <name>.tif, for the page."""
        # A decoded text grid stays open as long as its layer lives, and a run may have dozens of projections.
        # So each of those reads a copy of its layers, which goes when this returns. The warnings given stay shared.
        stack = copy.deepcopy(self.stack, {id(self.stack.warned): self.stack.warned}) if self.label else self.stack
        sample: Values = {}
        for batch in batches(requests, lambda request: len(request.endings)):
            files = {
                request.stem + ending: _map_file(folder, request, ending)
                for request in batch
                for ending in request.endings
            }
            sample = _paint_maps(stack, batch, files, flags.jobs)
            self._copy([file.path for file in files.values()], flags.jobs)
        return sample

    def _copy(self, maps: Sequence[Path], jobs: int | None) -> None:
        def copy_one(path: Path) -> None:
            maxent_grids.write_maxent_grid(path, path.with_suffix(self.suffix), self.stack.grid)

        pool = ThreadPool(min(Execution(jobs=jobs).cores, _MOST_COPIERS))
        try:
            for _ in tracked(pool.map(copy_one, maps), "Writing grids", len(maps)):
                pass
        finally:
            pool.shutdown(cancel_futures=True)


@dataclass(frozen=True, eq=False)
class RowTarget(TableTarget):
    """A table's predictions as a grid of one row, with a cell for each site, as density.Project writes them."""

    suffix: str

    def file_names(self, stem: str) -> list[str]:
        return maxent_grids.file_names(stem, self.suffix)

    def write(self, requests: Sequence[Request], folder: Path, flags: Flags) -> Values:
        grid = _row_of(len(self.sites))
        for request in requests:
            outputs = request.source.outputs(self.sites.values, request.endings)
            for ending in request.endings:
                file = _map_file(folder, request, ending)
                write_array(file, grid, outputs[ending][None])
                maxent_grids.write_maxent_grid(file.path, file.path.with_suffix(self.suffix), grid)
        return self.sites.values


def _row_of(cells: int) -> Grid:
    return Grid(0.0, 1.0, (1.0, 1.0), cells, 1)


def holds_one_row(path: Path) -> bool:
    """Whether a file is a grid such as `RowTarget` writes, and so is no map."""
    try:
        with collected(silent=True):
            grid = open_single(path, "The output").grid
    except InputError:
        return False
    return grid.height == 1 and grid.bounds == _row_of(grid.width).bounds


def _map_file(folder: Path, request: Request, ending: str) -> MapFile:
    dtype = "uint8" if ending == THRESHOLDED else "float32"
    return MapFile(folder / f"{request.stem}{ending}.tif", request.name, dtype=dtype, overviews=False)


def _paint_maps(stack: LayerStack, requests: Sequence[Request], files: dict[str, MapFile], jobs: int | None) -> Values:
    step = max(stack.grid.width * stack.grid.height // _CELLS_SAMPLED, 1)

    def paint(block: Block, put: Put) -> dict[str, Floats]:
        cells = block.cells(stack.names)
        for request in requests if cells.count else ():
            outputs = request.source.outputs(cells, request.endings)
            for ending in request.endings:
                put(files[request.stem + ending], cells.mask, outputs[ending])
        spaced = np.flatnonzero(cells.mask)[::step]
        return {name: patch.at(spaced) for name, patch in block.patches.items()}

    samples: list[dict[str, Floats]] = []
    write_maps(stack, list(files.values()), paint, needs=stack.names, jobs=jobs, gather=samples.append)
    return {name: np.concatenate([sample[name] for sample in samples]) for name in stack.names}
