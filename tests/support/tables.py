"""Small tables and rasters with known contents."""

import io
import zipfile

import numpy as np
import pandas as pd
import rasterio
from rasterio.transform import Affine

from maxent_sdm import notices
from maxent_sdm.settings.settings import Settings
from maxent_sdm.study.study import prepare

WEST, NORTH, COLUMNS, ROWS = -70, 5, 30, 20
"""The layers' grid, in cells of one degree."""


def save(path, content):
    """Write text, bytes or a data frame."""
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False, lineterminator="\n")
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def prepared(occurrences, **options):
    """The study, and all that the user was told as one text."""
    with notices.collected(silent=True) as told:
        study = prepare(Settings(occurrences=occurrences, **options))
    return study, "\n".join(notice.text for notice in told)


def statuses(study):
    return [study.records.statuses[code] for code in study.records.status]


def kept_records(study):
    account = study.records
    rows = np.flatnonzero(account.kept)
    return [(account.species.names[account.species.codes[row]], account.x[row], account.y[row]) for row in rows]


def save_layer(path, values, west=WEST, north=NORTH, size=1.0, crs="EPSG:4326"):
    path.parent.mkdir(exist_ok=True)
    shape = {"height": values.shape[0], "width": values.shape[1], "transform": Affine(size, 0, west, 0, -size, north)}
    with rasterio.open(path, "w", driver="GTiff", count=1, dtype="float64", nodata=np.nan, crs=crs, **shape) as layer:
        layer.write(values.astype(float), 1)
    return path


def save_layers(folder, **grid):
    """`across` is a cell's column and `down` its row. `down` has no data in the last column."""
    down, across = np.mgrid[:ROWS, :COLUMNS].astype(float)
    save_layer(folder / "across.tif", across, **grid)
    save_layer(folder / "down.tif", np.where(across == COLUMNS - 1, np.nan, down), **grid)
    return folder


def scattered(count, seed=0, /, **columns):
    """Sites on the layers' grid, each in a cell of its own, with the layers' values."""
    down, across = np.divmod(np.random.default_rng(seed).permutation(ROWS * (COLUMNS - 1))[:count], COLUMNS - 1)
    return pd.DataFrame(
        {"lon": WEST + across + 0.25, "lat": NORTH - down - 0.25, "across": across, "down": down}
    ).assign(**columns)


def presences_by_row(study):
    presences = study.species[0].data.presences
    return presences.take(np.argsort(presences.row))


def cells(study):
    values = presences_by_row(study).values
    return list(zip(values["across"], values["down"], strict=True))


def true_cells(sites):
    return list(zip(sites.across, sites.down, strict=True))


def great_circle_km(a, b):
    (lon1, lat1), (lon2, lat2) = np.radians(a.T)[:, :, None], np.radians(b.T)[:, None, :]
    half = np.sin((lat1 - lat2) / 2) ** 2 + np.cos(lat1) * np.cos(lat2) * np.sin((lon1 - lon2) / 2) ** 2
    return 2 * 6371.007 * np.arcsin(np.sqrt(half))
