"""The yardstick for maps: one thread that reads every layer and writes one band, with no model at all.

Usage: python read_and_write.py LAYERS OUTPUT.tif [ROWS]
Each layer is read whole, unless ROWS says how many rows to read at a time, which is quicker.
"""

import sys
from contextlib import ExitStack
from pathlib import Path

import rasterio
from rasterio.windows import Window


def whole(paths: list[Path], output: str) -> None:
    for path in paths:
        with rasterio.open(path) as source:
            band, profile = source.read(1), source.profile
    with rasterio.open(output, "w", **profile) as target:
        target.write(band, 1)


def streamed(paths: list[Path], output: str, rows: int) -> None:
    with rasterio.Env(GDAL_CACHEMAX=32 * 2**20), ExitStack() as files:
        sources = [files.enter_context(rasterio.open(path)) for path in paths]
        target = files.enter_context(rasterio.open(output, "w", **sources[-1].profile))
        for row in range(0, target.height, rows):
            window = Window(0, row, target.width, min(rows, target.height - row))
            for source in sources:
                band = source.read(1, window=window)
            target.write(band, 1, window=window)


if __name__ == "__main__":
    layers = sorted(Path(sys.argv[1]).glob("*.tif"), reverse=True)  # a continuous layer is last, and is written
    if len(sys.argv) > 3:
        streamed(layers, sys.argv[2], int(sys.argv[3]))
    else:
        whole(layers, sys.argv[2])
