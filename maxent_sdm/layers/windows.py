"""How a grid is cut into windows, so that each stored block is decoded about once."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from maxent_sdm.data.grid import Grid, Window
from maxent_sdm.layers.layer import Layer
from maxent_sdm.layers.resample import LARGEST_SQUARE
from maxent_sdm.layers.stack import LayerStack

_MOST_CELLS = 2**18
_MOST_VALUES = 2**22  # cells times layers
_TILE = 256


@dataclass(frozen=True)
class Tiling:
    """It depends on the files alone, never on the number of threads."""

    grid: Grid
    height: int
    width: int

    def __len__(self) -> int:
        return self.across * math.ceil(self.grid.height / self.height)

    def __iter__(self) -> Iterator[Window]:
        return map(self.window, range(len(self)))

    @property
    def across(self) -> int:
        return math.ceil(self.grid.width / self.width)

    @property
    def tile(self) -> tuple[int, int]:
        """The rows and columns of an output tile. Windows hold whole tiles, so each is compressed once."""
        return min(self.height, _TILE), _TILE if self.grid.width > _TILE else _TILE // 2

    def window(self, number: int) -> Window:
        row, column = number // self.across * self.height, number % self.across * self.width
        return Window(row, column, min(self.height, self.grid.height - row), min(self.width, self.grid.width - column))


def kept_cached(layer: Layer) -> bool:
    """Whether a block spans so many windows, as a whole image in one strip does, that it must be kept decoded."""
    return math.prod(layer.source.block) > 4 * _MOST_CELLS


def tiling_of(stack: LayerStack) -> Tiling:
    """Squarish windows suit tiled files, and full-width bands suit striped ones. The cheaper is taken."""
    grid, cells = stack.grid, min(_MOST_CELLS, _MOST_VALUES // len(stack.layers))
    blocks = [
        layer.source.block if stack.shifts[layer.name] else (LARGEST_SQUARE, LARGEST_SQUARE)
        for layer in stack.layers
        if not stack.shifts[layer.name] or (layer.source.decoder == "gdal" and not kept_cached(layer))
    ]
    shapes = [(rows, max(cells // rows // rows, 1) * rows) for rows in (_TILE, 2 * _TILE)]
    shapes += [(rows, grid.width) for rows in (256, 128, 64, 32) if rows * grid.width <= 4 * cells]
    shapes += [(16, grid.width), (4 * _TILE, 4 * _TILE)]

    def cost(shape: tuple[int, int]) -> float:
        rows, columns = min(shape[0], grid.height), min(shape[1], grid.width)
        decodings = [
            max(min(high, grid.height) / rows, 1) * max(min(wide, grid.width) / columns, 1) for high, wide in blocks
        ]
        memory = max(rows * columns / cells, 1)
        return sum(decodings) / max(len(blocks), 1) + 0.05 * memory + 8 / shape[0] * (shape[0] < _TILE)

    return Tiling(grid, *min(shapes, key=cost))
