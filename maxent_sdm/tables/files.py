"""Find the table in what the user gave: a plain or packed file, an archive, a folder, a workbook or a GIS file."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from maxent_sdm import notices
from maxent_sdm.data.file_kinds import GEOPACKAGE, SHAPEFILE, SHAPES, SIDECARS, TABLE, refuse_other_kind
from maxent_sdm.errors import InputError
from maxent_sdm.tables import gis, limits
from maxent_sdm.tables.darwin_core import darwin_core_table
from maxent_sdm.tables.layout import Contents, find_layout
from maxent_sdm.tables.source import Opener, Source, require_path
from maxent_sdm.tables.workbooks import table_in_workbook, without_stray_cells

_PACKED: dict[bytes, Callable[..., Any]] = {rb"\x1f\x8b": gzip.open, rb"BZh\d1AY": bz2.open, rb"\xfd7zXZ": lzma.open}
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_NOT_TABLES = {
    (b"II*\0", b"MM\0*", b"II+\0"): "a TIFF raster",
    (b"%PDF-",): "a PDF document",
    (b"PAR1",): "a Parquet file",
    (b"RDX2\n", b"RDX3\n", b"X\n\0\0"): "an R data file",
    (b"7z\xbc\xaf", b"Rar!\x1a", b"\x28\xb5\x2f\xfd"): "an archive of a kind that is not read (7z, rar or zstd)",
    (b"<!doctype", b"<!DOCTYPE", b"<html", b"<?xml"): "a web page or XML, perhaps from a failed download",
    (b"[{", b"[\n"): "JSON",
}
_TABLE = re.compile(r".*\.(csv|tsv|tab|txt|dat|xlsx|xls|ods|zip)(\.(gz|bz2|xz))?", re.IGNORECASE)
_DOWNLOADED = re.compile(r"occurrences?\.(txt|csv)|ebd_(?!.*(sampling|unvetted|provisional)).*", re.IGNORECASE)
_GIS_SUFFIXES = (".shp", ".gpkg", ".geojson", ".kml")
_MOST_CANDIDATES = 30


def find_source(path: Path, encoding: str | None = None) -> Source:
    if path.is_dir():
        return _table_in_folder(path, encoding)
    require_path(path)
    refuse_other_kind(path, "a table", TABLE, SHAPES)
    if path.suffix.lower() in SIDECARS and (parts := shapefile_parts(path)).get(".shp"):
        path = parts[".shp"]
    source = _file(path, encoding)
    if path.suffix.lower() == ".shp":
        source.sidecars = {suffix: _file(part, encoding) for suffix, part in shapefile_parts(path).items()}
    if not path.is_file():  # a pipe can be read only once
        content = source.start(-1)
        source = Source(str(path), lambda: io.BytesIO(content), len(content), encoding)
    return _unwrap(source)


def _file(path: Path, encoding: str | None) -> Source:
    return Source(str(path), lambda: path.open("rb"), path.stat().st_size, encoding)


def shapefile_parts(path: Path) -> dict[str, Path]:
    """By suffix, the files of the shapefile that this one belongs to, if it does."""
    suffixes = (".shp", *SIDECARS) if path.suffix.lower() in (".shp", *SIDECARS) else ()
    spellings = ((suffix, path.with_suffix(spelling)) for suffix in suffixes for spelling in (suffix.upper(), suffix))
    return {suffix: part for suffix, part in spellings if part.is_file()}


def _unwrap(source: Source, depth: int = 0) -> Source:
    """The content decides what a file is, since downloads are often misnamed."""
    if depth > limits.NESTED_ARCHIVES:
        raise InputError(f"{source.label} is packed more than {limits.NESTED_ARCHIVES} times, the limit. Unpack it.")
    start = source.start(2048)
    for magic, unpack in _PACKED.items():
        if re.match(magic, start):
            return _unwrap(replace(source, open=_unpacking(unpack, source.open)), depth + 1)
    if start.startswith((b"PK\3\4", b"PK\5\6")) or start[257:262] == b"ustar":
        with source.explaining_damage():
            return (_table_in_zip if start.startswith((b"PK\3", b"PK\5")) else _table_in_tar)(source, depth + 1)
    if start.startswith(_OLD_EXCEL):
        return table_in_workbook(source)
    if start.startswith((SHAPEFILE, GEOPACKAGE)):
        return gis.table_in_gis_file(source, ".shp" if start.startswith(SHAPEFILE) else ".gpkg")
    if re.match(rb'(\xef\xbb\xbf)?\s*\{\s*"', start):
        return gis.table_in_geojson(source)
    if re.match(rb"(?s)(\xef\xbb\xbf)?\s*(<[?!].*?>\s*)?<(\w+:)?kml\b", start):
        return gis.table_in_kml(source)
    for magics, kind in _NOT_TABLES.items():
        if start.startswith(magics):
            raise InputError(f"{source.label} is {kind}, not a table. Save the table as CSV or .xlsx.")
    return source


def _unpacking(unpack: Callable[..., Any], opener: Opener) -> Opener:
    @contextmanager
    def unpacked() -> Iterator[IO[bytes]]:
        with opener() as packed, unpack(packed) as stream:
            yield stream

    return unpacked


def _table_in_zip(source: Source, depth: int) -> Source:
    with source.open() as stream, zipfile.ZipFile(stream) as archive:
        entries = {entry.filename: entry for entry in archive.infolist() if not entry.is_dir()}
        source.check_size(max((entry.file_size for entry in entries.values()), default=0))
        if any(entry.flag_bits & 1 for entry in entries.values()):
            raise InputError(f"{source.label} is protected by a password. Unpack it, and give the table itself.")
        if entries.keys() & {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}:
            return table_in_workbook(without_stray_cells(source, archive))

    @contextmanager
    def member(name: str) -> Iterator[IO[bytes]]:
        with source.open() as stream, zipfile.ZipFile(stream) as archive:
            try:
                opened = archive.open(name)
            except NotImplementedError:
                raise InputError(
                    f"{source.label} uses a kind of compression that is not read. Unpack it, and give the table itself."
                ) from None
            with opened:
                yield opened

    return _choose(source.label, {name: source.inside(name, partial(member, name)) for name in entries}, depth)


def _table_in_tar(source: Source, depth: int) -> Source:
    entries = {}
    with source.open() as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
        for entry in archive:
            source.check_size(entry.offset_data + entry.size)
            if entry.isfile():
                entries[entry.name] = entry

    @contextmanager
    def member(name: str) -> Iterator[IO[bytes]]:
        with source.open() as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
            opened = archive.extractfile(entries[name])
            assert opened is not None  # only regular files are listed
            yield opened

    return _choose(source.label, {name: source.inside(name, partial(member, name)) for name in entries}, depth)


def _table_in_folder(folder: Path, encoding: str | None) -> Source:
    """Browsers unpack a download into a folder."""
    files = {path.name: _file(path, encoding) for path in sorted(folder.iterdir()) if path.is_file()}
    is_shapefile = [
        Path(name).suffix.lower() for name in files if _TABLE.fullmatch(name) or name.lower().endswith(_GIS_SUFFIXES)
    ] == [".shp"]
    if not is_shapefile and not any(name == "meta.xml" or _DOWNLOADED.fullmatch(name) for name in files):
        refuse_other_kind(folder, "a table", TABLE, SHAPES)
        raise InputError(f"{folder} is a folder, but a table is needed here. Give the file inside it.")
    return _choose(str(folder), files, 0)


def _choose(label: str, members: Mapping[str, Source], depth: int) -> Source:
    """Which file of an archive is the table."""
    paths = {PurePosixPath(name.replace("\\", "/")): member for name, member in members.items()}
    files = {path: member for path, member in paths.items() if "__MACOSX" not in path.parts and path.name[:1] != "."}
    descriptors = [path for path in files if path.name.lower() == "meta.xml"]
    if len(descriptors) == 1:
        return darwin_core_table(descriptors[0], files)
    tables = [path for path in files if _TABLE.fullmatch(path.name)]
    layers = [path for path in files if path.suffix.lower() in _GIS_SUFFIXES]
    for layer in layers:
        beside = (path for path in files if path.with_suffix("") == layer.with_suffix(""))
        files[layer].sidecars = {part.suffix.lower(): files[part] for part in beside if part.suffix.lower() in SIDECARS}
    if layers and not any(_contents(files[path], depth) == Contents.COORDINATES for path in tables[:_MOST_CANDIDATES]):
        tables += layers
    tables = tables or list(files)
    chosen = [path for path in tables if _DOWNLOADED.fullmatch(path.name)]
    if len(tables) == 1 or len(chosen) == 1:
        return _unwrap(files[(chosen or tables)[0]], depth)
    if len(tables) <= _MOST_CANDIDATES:
        kinds = {path: _contents(files[path], depth) for path in tables}
        best = [path for path in tables if kinds[path] == max(kinds.values()) > Contents.OTHER]
        if len(best) == 1:
            return _unwrap(files[best[0]], depth)
        tables = best or tables
    if not tables:
        raise InputError(f"{label} is an empty archive. Download it again.")
    listed = notices.listed(tables, 10)
    raise InputError(
        f"{label} holds several files, and it is not clear which is the table: {listed}. Unpack it, and give that file."
    )


def _contents(member: Source, depth: int) -> Contents:
    try:
        with notices.collected(silent=True):
            source = _unwrap(replace(member), depth)
            return Contents.COORDINATES if source.layer else find_layout(source).contents
    except InputError:
        return Contents.OTHER
