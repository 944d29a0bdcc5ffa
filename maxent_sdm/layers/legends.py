"""The names of a raster's classes, and classes paired by name between files that number them differently."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path
from xml.etree import ElementTree

import rasterio.shutil
from rasterio.io import DatasetReader, MemoryFile

from maxent_sdm.errors import stop
from maxent_sdm.layers.gdal import address_of
from maxent_sdm.layers.layer import Layer, Legend
from maxent_sdm.notices import listed, warn

_TEXT_TYPE, _NAME_USAGE, _VALUE_USAGE, _MINIMUM_USAGE = "2", "2", "5", "3"  # GDAL's codes for a table's columns


def legends_in(dataset: DatasetReader, files: tuple[Path, ...]) -> dict[int, Legend]:
    """By band, from an attribute table or category names."""
    names = [file.name.lower() for file in files]
    if table := next((file for file in files if file.name.lower().endswith(".vat.dbf")), None):
        return {1: _of_arcgis(table)}
    if dataset.driver in ("GTiff", "AAIGrid", "EHdr") and not any(name.endswith(".aux.xml") for name in names):
        return {}
    with MemoryFile(ext="vrt") as description:  # rasterio shows these only as GDAL writes them out
        rasterio.shutil.copy(dataset, description.name, driver="VRT")
        bands = ElementTree.fromstring(description.read().decode(errors="replace")).findall("VRTRasterBand")
    return {band: _named(_rows(element)) for band, element in enumerate(bands, 1)}


def _rows(band: ElementTree.Element) -> Iterator[tuple[object, str | None]]:
    fields = band.findall("GDALRasterAttributeTable/FieldDefn")
    usages = [field.findtext("Usage") for field in fields]
    texts = [at for at, field in enumerate(fields) if field.findtext("Type") == _TEXT_TYPE]
    if not texts or _MINIMUM_USAGE in usages:  # a table of ranges colours a quantity
        yield from enumerate(category.text for category in band.findall("CategoryNames/Category"))
        return
    label = next((at for at in texts if usages[at] == _NAME_USAGE), texts[0])
    headings = [field.findtext("Name", "").lower() for field in fields]
    codes = [at for at in range(len(fields)) if usages[at] == _VALUE_USAGE or headings[at] in ("value", "id")]
    for number, row in enumerate(band.findall("GDALRasterAttributeTable/Row")):
        yield row[codes[0]].text if codes else number, row[label].text


def _of_arcgis(table: Path) -> Legend:
    import pyogrio
    from pyogrio.errors import DataLayerError, DataSourceError

    try:
        meta, _, _, columns = pyogrio.raw.read(address_of(table), read_geometry=False)
    except (DataSourceError, DataLayerError, UnicodeError):
        return ()
    codes = [column for name, column in zip(meta["fields"], columns, strict=True) if name.lower() == "value"]
    texts = [column for column in columns if column.dtype == object]
    return _named(zip(codes[0], texts[0], strict=True)) if codes and texts else ()


def _named(rows: Iterator[tuple[object, str | None]]) -> Legend:
    whole = ((str(code).removesuffix(".0"), (name or "").strip()) for code, name in rows)
    return tuple((int(code), name) for code, name in whole if name and code.removeprefix("-").isdecimal())


def recoded(layer: Layer, legend: Legend) -> Layer:
    """The layer, read in the codes of `legend`. Where either has no names, classes pair by code."""
    if not (layer.categorical and layer.legend and legend):
        return layer
    codes = {name.casefold(): code for code, name in reversed(legend)}
    new = [name for _, name in layer.legend if name.casefold() not in codes]
    own = {name.casefold() for _, name in layer.legend}
    gone = [name for _, name in legend if name.casefold() not in own]
    if len(new) == len(layer.legend):
        stop(
            f"The classes of {layer.label} ({listed(new, 4)}) have none of the names that they should pair with "
            f"({listed(gone, 4)}). Name them alike, or remove the file's table of names to pair them by their codes."
        )
    elif new and gone:
        warn(
            f"{layer.label} has the new classes {listed(new, 4)}, and lacks {listed(gone, 4)}. If a class was only "
            "renamed, give it its old name, since a new class has no effect on the score.",
            "renamed-classes",
        )
    unused = count(max(code for code, _ in (*legend, *layer.legend)) + 1)
    for name in new:
        codes[name.casefold()] = next(unused)
    moves = [(code, codes[name.casefold()]) for code, name in layer.legend if (code, name) not in legend]
    return replace(layer, recode=tuple(sorted(moves)), legend=legend)
