"""One pass over the layers that writes many maps."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import TypeVar

import numpy as np

from maxent_sdm.data.arrays import Mask
from maxent_sdm.io.atomic import replacing
from maxent_sdm.io.rasters.geotiff import MapFile, MapWriter
from maxent_sdm.io.rasters.reader import StackReader, reading
from maxent_sdm.io.rasters.stack import LayerStack
from maxent_sdm.progress import tracked
from maxent_sdm.workflows.maps.block import Block

Item = TypeVar("Item")
Tally = TypeVar("Tally")

Put = Callable[[MapFile, Mask, np.ndarray], None]
"""Gives a map its values in this window, at the cells where the flat mask is true. The rest are no-data."""

FILES_AT_ONCE = 96


def write_maps(
    stack: LayerStack,
    files: Sequence[MapFile],
    paint: Callable[[Block, Put], Tally],
    *,
    jobs: int | None = None,
    gather: Callable[[Tally], None] = lambda tally: None,
    check: Callable[[], None] = lambda: None,
    label: str = "Mapping",
) -> None:
    """Call `paint` on threads, once for each window, and `gather` in this thread with its results in order.

    `check` may refuse the result. Only when all the files are whole do they get their final names, in their order.
    """
    with reading(stack, jobs) as reader, ExitStack() as outputs:
        partials = {file: outputs.enter_context(replacing(file.path)) for file in reversed(files)}
        writers = {}
        for file in files:
            writers[file] = MapWriter(file, partials[file], reader.tiling)
            outputs.callback(writers[file].close)
        outputs.callback(reader.stop)  # no thread may still be writing when the files close
        counts: Counter[frozenset[str]] = Counter()
        painted = reader.map(lambda number: _paint(reader, writers, paint, number), range(len(reader.tiling)))
        for window_counts, tally in tracked(painted, label, len(reader.tiling)):
            counts.update(window_counts)
            gather(tally)
        for names, count in counts.items():
            if not count:
                raise reader.no_complete_cell(names)
        check()
        for _ in reader.map(MapWriter.finish, writers.values()):
            pass


def _paint(
    reader: StackReader, writers: dict[MapFile, MapWriter], paint: Callable[[Block, Put], Tally], number: int
) -> tuple[dict[frozenset[str], int], Tally]:
    window, untouched = reader.tiling.window(number), dict(writers)

    def put(file: MapFile, mask: Mask, values: np.ndarray) -> None:
        untouched.pop(file).put(number, (mask, values.astype(file.dtype, copy=False)) if len(values) else None)

    block = Block(window, reader.read(window))
    tally = paint(block, put)
    for writer in untouched.values():
        writer.put(number, None)
    return block.counts, tally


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
