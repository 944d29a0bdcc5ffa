"""Small rasters, written and read with rasterio alone, so that tests do not lean on the reader under test."""

import gzip
import json
import struct

import numpy as np
import rasterio
from rasterio.transform import Affine

from maxent_sdm.layers.cells import read_cells


def placed(west=10.0, north=50.0, size=0.5):
    return Affine(size, 0, west, 0, -size, north)


def terrain(height=12, width=16, seed=0):
    """Whole numbers on both sides of zero and past one byte, with a missing corner."""
    values = np.random.default_rng(seed).integers(-300, 3000, (height, width)).astype(float)
    values[:2, :3] = np.nan
    return values


def write_raster(path, values, *, fill=None, descriptions=None, packing=None, **changes):
    """NaN is stored as `fill`, or as the declared no-data value."""
    bands = np.asarray(values, float).reshape(-1, *np.shape(values)[-2:])
    profile = {"driver": "GTiff", "dtype": "float32", "nodata": -9999, "crs": "EPSG:4326", "transform": placed()}
    profile |= changes
    fill = next(each for each in (fill, profile["nodata"], np.nan) if each is not None)
    path.parent.mkdir(parents=True, exist_ok=True)
    with rasterio.open(path, "w", count=len(bands), height=bands.shape[1], width=bands.shape[2], **profile) as out:
        out.write(np.where(np.isnan(bands), fill, bands).astype(profile["dtype"]))
        if descriptions:
            out.descriptions = descriptions
        if packing:
            out.scales, out.offsets = packing[:1], packing[1:]
    return path


def read_raster(path):
    with rasterio.open(path) as source:
        return source.read(1, masked=True).astype(float).filled(np.nan)


def whole(stack, name=None):
    """One layer, as the product reads it."""
    rows, columns = np.indices((stack.grid.height, stack.grid.width))
    return read_cells(stack, rows.ravel(), columns.ravel())[name or stack.names[0]].reshape(rows.shape)


def ascii_text(values, missing="-9999", header=None):
    height, width = values.shape
    corner = f"xllcorner 10\nyllcorner {50 - height / 2}\ncellsize 0.5\nNODATA_value {missing}\n"
    rows = (" ".join(missing if np.isnan(cell) else f"{cell:.10g}" for cell in row) for row in values)
    return f"ncols {width}\nnrows {height}\n{header or corner}" + "\n".join(rows) + "\n"


def write_mxe(path, values, kind=1):
    dtype = (">i2", ">f4", "i1", ">i4", ">f8", "u1")[kind]
    payload = struct.pack(">3d4i", 10, 50 - len(values) / 2, 0.5, *values.shape, -9999, kind)
    payload += np.nan_to_num(values, nan=-9999).astype(int if kind in (2, 5) else float).astype(dtype).tobytes()
    blocks = [payload[start : start + 1024] for start in range(0, len(payload), 1024)]
    marks = [
        b"\x77" + bytes([len(each)]) if len(each) < 256 else b"\x7a" + struct.pack(">i", len(each)) for each in blocks
    ]
    path.write_bytes(gzip.compress(b"\xac\xed\x00\x05" + b"".join(map(bytes.__add__, marks, blocks))))
    return path


def box(west, south, east, north):
    return [[west, south], [east, south], [east, north], [west, north], [west, south]]


def write_geojson(path, *polygons):
    """Each polygon is a list of rings."""
    features = [
        {"type": "Feature", "properties": {}, "geometry": {"type": "Polygon", "coordinates": rings}}
        for rings in polygons
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path
