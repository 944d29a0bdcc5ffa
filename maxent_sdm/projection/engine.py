"""One pass over the layers, window by window, that writes many maps."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Mask, Values
from maxent_sdm.atomic import replacing
from maxent_sdm.geo.grid import Grid, Window
from maxent_sdm.layers.geotiff import MapFile, MapWriter, Piece
from maxent_sdm.layers.layer import Patch
from maxent_sdm.layers.reader import StackReader, reading
from maxent_sdm.layers.stack import LayerStack
from maxent_sdm.layers.study_area import StudyArea
from maxent_sdm.model.model import Model
from maxent_sdm.progress import tracked


class CompleteCells(Mapping[str, Floats]):
    """The cells of a window that have all of some variables. Values are converted on first use, and are shared."""

    def __init__(self, patches: Mapping[str, Patch], grid: Grid, window: Window, within: Mask | None = None) -> None:
        self._patches, self._grid, self._window = patches, grid, window
        self._values: dict[str, Floats] = {}
        self._centres: dict[Hashable, Values] = {}
        self._baseline: CompleteCells | None = None
        first, *others = (patch.valid.reshape(-1) for patch in patches.values())
        self.mask: Mask = first.copy() if within is None else first & within
        """Over the flattened window."""
        for valid in others:
            self.mask &= valid
        self.count = int(np.count_nonzero(self.mask))

    def share_with(self, baseline: "CompleteCells") -> None:
        """If these are the baseline's cells, the layers that a scenario leaves as they are need no second look."""
        if np.array_equal(self.mask, baseline.mask):
            self._baseline = baseline

    def is_shared(self, name: str) -> bool:
        return self._baseline is not None and self._patches[name] is self._baseline._patches[name]

    def __getitem__(self, name: str) -> Floats:
        if self._baseline is not None and self.is_shared(name):
            return self._baseline[name]
        if name not in self._values:
            self._values[name] = self._patches[name].at(self.mask)
        return self._values[name]

    def at(self, positions: Integers) -> Values:
        """The values at these positions in the flattened window."""
        return {name: patch.at(positions) for name, patch in self._patches.items()}

    def __iter__(self) -> Iterator[str]:
        return iter(self._patches)

    def __len__(self) -> int:
        return len(self._patches)

    def inputs_of(self, model: Model) -> Values:
        """The values, and for a model with geography the cells' centres too."""
        if model.geography is None:
            return self
        from maxent_sdm.records.frame import Frame  # loads the table readers, which other maps do not need
        from maxent_sdm.study.fit_coordinates import as_fitted, frame_of_fit

        if (fitted := frame_of_fit(model)) not in self._centres:
            x, y = self._grid.centres(*self._window.cells(np.flatnonzero(self.mask)))
            self._centres[fitted] = as_fitted(x, y, Frame.of_grid(self._grid), fitted)
        return {**self, **self._centres[fitted]}

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Values at these cells, laid out over the flattened window with zero at the other cells."""
        whole = np.zeros(len(self.mask), values.dtype)
        whole[self.mask] = values
        return whole


class Block:
    """The layers over one window of the grid."""

    def __init__(self, grid: Grid, window: Window, patches: Mapping[str, Patch]) -> None:
        self.grid, self.window, self.patches = grid, window, patches
        self.counts: dict[frozenset[str], int] = {}
        """For each set of layers asked for, how many cells have them all."""
        self._latest: dict[Hashable, CompleteCells] = {}
        self._variables: list[str] = []
        self._inside: dict[StudyArea, Mask] = {}

    def cells(
        self,
        variables: Iterable[str],
        replaced: Mapping[str, str] | None = None,
        *,
        within: StudyArea | None = None,
        required: bool = True,
    ) -> CompleteCells:
        """The cells that have all these variables.

        `replaced` names the layer that stands in for a variable, as in a scenario.
        If `required`, a pass that finds no such cell in any window is an error.
        """
        variables = sorted(variables)
        if variables != self._variables:  # species with other variables would each add a copy of the window
            self._variables, self._latest = variables, {}
        layers = tuple((name, (replaced or {}).get(name, name)) for name in variables)
        if (layers, within) not in self._latest:
            if len(self._latest) > 1:  # the first is the baseline; each scenario would add a copy too
                self._latest.popitem()
            patches = {name: self.patches[layer] for name, layer in layers}
            cells = CompleteCells(patches, self.grid, self.window, self.inside(within) if within else None)
            if self._latest:
                cells.share_with(next(iter(self._latest.values())))
            self._latest[layers, within] = cells
        if required:
            self.counts[frozenset(layer for _, layer in layers)] = self._latest[layers, within].count
        return self._latest[layers, within]

    @property
    def has_data(self) -> Mask:
        """The cells of the flattened window that any layer has."""
        return np.logical_or.reduce([patch.valid.reshape(-1) for patch in self.patches.values()])

    def inside(self, area: StudyArea) -> Mask:
        """Those of the cells with data whose centres lie in the area."""
        if area not in self._inside:
            mask = self.has_data
            mask[mask] = area.may_touch(self.grid.part(self.window)) and area.contains(*self.centres(mask))
            self._inside[area] = mask
        return self._inside[area]

    def centres(self, mask: Mask) -> tuple[Floats, Floats]:
        """The x and y of the cells where the flat mask is true."""
        return self.grid.centres(*self.window.cells(np.flatnonzero(mask)))


Item = TypeVar("Item")
Result = TypeVar("Result")

Put = Callable[[MapFile, Mask, np.ndarray], None]
"""Gives a map its values in this window, at the cells where the flat mask is true. The rest are no-data."""

FILES_AT_ONCE = 96
_MOST_SHRINKING = 4  # a window is then one tile


def map_file(folder: Path, stem: str, units: str, tags: Mapping[str, str], dtype: str = "float32") -> MapFile:
    """A map whose band is named as its file is."""
    return MapFile(folder / f"{stem}.tif", stem, units, dtype, tags)


def write_maps(
    stack: LayerStack,
    files: Sequence[MapFile],
    paint: Callable[[Block, Put], Result],
    *,
    needs: Collection[str] = (),
    jobs: int | None = None,
    gather: Callable[[Result], None] = lambda result: None,
    check: Callable[[], None] = lambda: None,
    label: str = "Mapping",
    scenarios: int = 1,
) -> None:
    """Call `paint` on threads, once for each window, and `gather` in this thread with its results in order.

    `needs` names layers without which every map is no-data; blocks may then be cropped, or skipped.
    With several `scenarios` the windows are smaller, since the maps of all of them are in memory together.
    `check` may refuse the result. Only when all the files are whole do they get their final names, in their order.
    """
    with reading(stack, jobs, min(scenarios, _MOST_SHRINKING)) as reader, ExitStack() as outputs:
        partials = {file: outputs.enter_context(replacing(file.path)) for file in reversed(files)}
        writers = {}
        for file in files:
            writers[file] = MapWriter(file, partials[file], reader.tiling)
            outputs.callback(writers[file].close)
        outputs.callback(reader.stop)  # no thread may still be writing when the files close
        counts: Counter[frozenset[str]] = Counter()
        numbers = range(len(reader.tiling))
        painted = reader.map(lambda at: _paint(_read_block(reader, at, needs), at, writers, paint), numbers)
        for window_counts, result in filter(None, tracked(painted, label, len(numbers))):
            counts.update(window_counts)
            gather(result)
        for names, count in (counts or {frozenset(needs): 0}).items():
            if names and not count and (fault := reader.no_complete_cell(names)):
                raise fault
        check()
        for _ in reader.map(MapWriter.finish, writers.values()):
            pass


def _read_block(reader: StackReader, number: int, needs: Collection[str]) -> Block | None:
    window = reader.tiling.window(number)
    found = reader.read_around(min(needs), window) if needs else (window, reader.read(window))
    return None if found is None else Block(reader.stack.grid, *found)


def _paint(
    block: Block | None, number: int, writers: dict[MapFile, MapWriter], paint: Callable[[Block, Put], Result]
) -> tuple[dict[frozenset[str], int], Result] | None:
    untouched = dict(writers)

    def put(file: MapFile, mask: Mask, values: np.ndarray) -> None:
        if block is not None and len(values):
            untouched.pop(file).put(number, Piece(block.window, mask, values.astype(file.dtype, copy=False)))

    result = None if block is None else (block.counts, paint(block, put))
    for writer in untouched.values():
        writer.put(number, None)
    return result


def batches(items: Iterable[Item], files_of: Callable[[Item], int], most: int = FILES_AT_ONCE) -> Iterator[list[Item]]:
    """Runs of items whose files may all be open together."""
    batch: list[Item] = []
    count = 0
    for item in items:
        if batch and count + files_of(item) > most:
            yield batch
            batch, count = [], 0
        batch.append(item)
        count += files_of(item)
    if batch:
        yield batch
