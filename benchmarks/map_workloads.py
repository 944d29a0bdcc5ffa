"""Simulated layers and records for the map benchmarks, made once and kept under benchmarks/work/."""

from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
import rasterio.shutil
from rasterio.transform import from_origin
from rasterio.windows import Window
from scipy import ndimage

from benchmarks.measure import WORK, emptied
from maxent_sdm import simulate

COARSE_HEIGHT, COARSE_WIDTH = 192, 186
CONTINUOUS = ("bio1", "bio5", "bio6", "bio7", "bio8", "bio12", "bio16", "bio17")
CATEGORICAL = "biome"
SPECIES = 20
_LAND_SHARE = 0.275
_NODATA = -9999
_TILE = 256


def layers(name: str, zoom: int) -> Path:
    """Nine tiled, compressed float32 layers: one landscape, with `zoom` cells each way for every coarse cell."""
    folder = WORK / "maps" / name
    if not (folder / ".done").exists():
        emptied(folder)
        random = np.random.default_rng(0)
        relief = _field(random, 14)
        relief -= np.quantile(relief, 1 - _LAND_SHARE)
        for variable in CONTINUOUS:
            _write(folder / f"{variable}.tif", 200 + 60 * _field(random, 6), relief, zoom, whole=False)
        _write(folder / f"{CATEGORICAL}.tif", (7 + 3 * _field(random, 6)).clip(1, 14), relief, zoom, whole=True)
        (folder / ".done").touch()
    return folder


def records(landscape: Path) -> Path:
    """Twenty species with 116 records each."""
    folder = WORK / "maps" / "species"
    if not (folder / "occurrences.csv").exists():
        simulate(emptied(folder), layers=landscape, categorical=[CATEGORICAL], species_count=SPECIES, records=116)
    return folder / "occurrences.csv"


def ascii_copy(source: Path) -> Path:
    """The same layers in a format that Java Maxent reads."""
    folder = source.with_name(f"{source.name}_ascii")
    if not (folder / ".done").exists():
        emptied(folder)
        for path in source.glob("*.tif"):
            rasterio.shutil.copy(path, folder / f"{path.stem}.asc", driver="AAIGrid", significant_digits=7)
        (folder / ".done").touch()
    return folder


def with_values(records: Path, source: Path) -> Path:
    """The records with their variables, since Java Maxent 3.4.3 fails when it must look them up in the grids."""
    table, target = pd.read_csv(records), records.with_stem(f"{records.stem}_with_values")
    for path in sorted(source.glob("*.tif")):
        with rasterio.open(path) as layer:
            table[path.stem] = [cell[0] for cell in layer.sample(zip(table.longitude, table.latitude, strict=True))]
    table.to_csv(target, index=False)
    return target


def _field(random: np.random.Generator, smoothness: float) -> np.ndarray:
    noise = random.standard_normal((COARSE_HEIGHT, COARSE_WIDTH))
    field = ndimage.gaussian_filter(noise, smoothness) + 0.1 * ndimage.gaussian_filter(noise, 1.5)
    return (field - field.mean()) / field.std()


def _write(path: Path, coarse: np.ndarray, relief: np.ndarray, zoom: int, whole: bool) -> None:
    height, width, size = COARSE_HEIGHT * zoom, COARSE_WIDTH * zoom, 0.5 / zoom
    profile = {"driver": "GTiff", "count": 1, "dtype": "float32", "nodata": _NODATA, "crs": "EPSG:4326"}
    profile |= {"transform": from_origin(-125, 40, size, size), "tiled": True, "compress": "deflate"}
    with rasterio.open(path, "w", height=height, width=width, **profile) as target:
        for row in range(0, height, _TILE):
            rows = np.arange(row, min(row + _TILE, height))
            values = _enlarged(coarse, rows, zoom)
            values = np.where(_enlarged(relief, rows, zoom) > 0, values.round() if whole else values, _NODATA)
            target.write(values.astype(np.float32), 1, window=Window(0, row, width, len(rows)))


def _enlarged(coarse: np.ndarray, rows: np.ndarray, zoom: int) -> np.ndarray:
    """Some rows of the bilinear enlargement."""
    for cells in (rows, np.arange(COARSE_WIDTH * zoom)):
        position = ((cells + 0.5) / zoom - 0.5).clip(0, len(coarse) - 1.000001)
        before, share = position.astype(int), (position % 1)[:, None]
        coarse = (coarse[before] * (1 - share) + coarse[before + 1] * share).T
    return coarse
