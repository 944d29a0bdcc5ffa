"""Simulated layers and records for the map benchmarks, made once and kept under benchmarks/work/."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pyogrio.raw
import rasterio
import rasterio.shutil
import shapely
from rasterio.transform import from_origin
from rasterio.windows import Window
from scipy import ndimage

from benchmarks.measure import WORK, emptied
from maxent_sdm import simulate

COARSE_HEIGHT, COARSE_WIDTH = 192, 186
CONTINUOUS = ("bio1", "bio5", "bio6", "bio7", "bio8", "bio12", "bio16", "bio17")
CATEGORICAL = "biome"
SPECIES = 20
_WARMED = ("bio1", "bio5", "bio6", "bio8")
_WARMING = {"A_ssp126": 10, "B_ssp126": 15, "A_ssp585": 30, "B_ssp585": 40}
_CORNERS = 100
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


def futures(source: Path) -> Path:
    """Two climate models under two pathways, as WorldClim names and packs them: one file with a band per variable."""
    folder = source.with_name(f"{source.name}_futures")
    done = folder.with_suffix(".done")
    if not done.exists():
        emptied(folder)
        for name, warming in _WARMING.items():
            _write_warmed(source, folder / f"wc2.1_30s_bioc_{name}_2041-2060.tif", warming)
        done.touch()
    return folder


def zones(count: int) -> Path:
    """Ragged reserves on land, half of them under 5 km in radius and a few over 100. Many overlap."""
    path = WORK / "maps" / f"zones_{count}.gpkg"
    if not path.exists():
        random = np.random.default_rng(0)
        relief = _field(random, 14)
        land = np.argwhere(relief > np.quantile(relief, 1 - _LAND_SHARE))
        middles = (random.choice(land, count) + random.random((count, 2)))[:, ::-1] * [0.5, -0.5] + [-125, 40]
        angles = np.linspace(0, 2 * np.pi, _CORNERS, endpoint=False)
        ragged = ndimage.gaussian_filter1d(random.normal(0, 0.6, (count, _CORNERS)), 2, mode="wrap")
        radii = 0.045 * np.exp(random.normal(0, 1.1, (count, 1)) + ragged)
        shapes = shapely.polygons(middles[:, None] + radii[..., None] * np.c_[np.cos(angles), np.sin(angles)])
        names = np.array([f"Reserve {number}" for number in range(count)], object)
        pyogrio.raw.write(path, shapely.to_wkb(shapes), [names], ["name"], geometry_type="Polygon", crs="EPSG:4326")
    return path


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


def _write_warmed(source: Path, path: Path, warming: float) -> None:
    with ExitStack() as files:
        today = [files.enter_context(rasterio.open(source / f"{name}.tif")) for name in _WARMED]
        profile = today[0].profile | {"count": len(today), "interleave": "band", "zlevel": 1}
        target = files.enter_context(rasterio.open(path, "w", **profile))
        target.descriptions = _WARMED
        for _, window in target.block_windows(1):
            values = np.array([layer.read(1, window=window) for layer in today])
            target.write(np.where(values == _NODATA, values, values + warming), window=window)


def _enlarged(coarse: np.ndarray, rows: np.ndarray, zoom: int) -> np.ndarray:
    """Some rows of the bilinear enlargement."""
    for cells in (rows, np.arange(COARSE_WIDTH * zoom)):
        position = ((cells + 0.5) / zoom - 0.5).clip(0, len(coarse) - 1.000001)
        before, share = position.astype(int), (position % 1)[:, None]
        coarse = (coarse[before] * (1 - share) + coarse[before + 1] * share).T
    return coarse
