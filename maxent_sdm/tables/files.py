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
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from maxent_sdm import notices
from maxent_sdm.data.file_kinds import SHAPES, TABLE, refuse_other_kind
from maxent_sdm.errors import InputError
from maxent_sdm.tables import gis, limits
from maxent_sdm.tables.layout import find_layout
from maxent_sdm.tables.numbers import cell_text
from maxent_sdm.tables.source import Declared, Opener, Source, is_encoding, require_path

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
_GIS_SUFFIXES = (".shp", ".gpkg", ".geojson")
_MOST_CANDIDATES = 30
_LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_ARCHIVE_FIX = "Download the archive again, or unpack it and give the table itself."


def find_source(path: Path, encoding: str | None = None) -> Source:
    if encoding is not None and not is_encoding(encoding):
        raise InputError(f"--encoding {encoding} is not known. Use a name such as utf-8, cp1250 or mac-roman.")
    if path.is_dir():
        return _table_in_folder(path, encoding)
    require_path(path)
    refuse_other_kind(path, "a table", TABLE, SHAPES)
    if path.suffix.lower() in gis.SIDECARS and (parts := shapefile_parts(path)).get(".shp"):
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
    suffixes = (".shp", *gis.SIDECARS) if path.suffix.lower() in (".shp", *gis.SIDECARS) else ()
    spellings = ((suffix, path.with_suffix(each)) for suffix in suffixes for each in (suffix.upper(), suffix))
    return {suffix: part for suffix, part in spellings if part.is_file()}


def _unwrap(source: Source, depth: int = 0) -> Source:
    """The content decides what a file is, since downloads are often misnamed."""
    if depth > limits.NESTED_ARCHIVES:
        raise InputError(f"{source.label} is packed more than {limits.NESTED_ARCHIVES} times, the limit. Unpack it.")
    start = source.start(512)
    for magic, unpack in _PACKED.items():
        if re.match(magic, start):
            return _unwrap(replace(source, open=_unpacking(unpack, source.open)), depth + 1)
    if start.startswith((b"PK\3\4", b"PK\5\6")) or start[257:262] == b"ustar":
        with source.explaining_damage():
            return (_table_in_zip if start.startswith((b"PK\3", b"PK\5")) else _table_in_tar)(source, depth + 1)
    if start.startswith(_OLD_EXCEL):
        return _table_in_workbook(source)
    if start.startswith((gis.SHAPEFILE, gis.GEOPACKAGE)):
        return gis.table_in_gis_file(source, ".shp" if start.startswith(gis.SHAPEFILE) else ".gpkg")
    if re.match(rb'(\xef\xbb\xbf)?\s*\{\s*"', start):
        return gis.table_in_geojson(source)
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
            _check_workbook_size(source.label, archive)
            return _table_in_workbook(source)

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
    files = {path: each for path, each in paths.items() if "__MACOSX" not in path.parts and path.name[:1] != "."}
    descriptors = [path for path in files if path.name.lower() == "meta.xml"]
    if len(descriptors) == 1:
        return _darwin_core_table(descriptors[0], files)
    tables = [path for path in files if _TABLE.fullmatch(path.name)]
    layers = [path for path in files if path.suffix.lower() in _GIS_SUFFIXES]
    for layer in layers:
        beside = (path for path in files if path.with_suffix("") == layer.with_suffix(""))
        files[layer].sidecars = {
            each.suffix.lower(): files[each] for each in beside if each.suffix.lower() in gis.SIDECARS
        }
    if layers and not any(_kind(files[path], depth) == 2 for path in tables[:_MOST_CANDIDATES]):
        tables += layers
    tables = tables or list(files)
    chosen = [path for path in tables if _DOWNLOADED.fullmatch(path.name)]
    if len(tables) == 1 or len(chosen) == 1:
        return _unwrap(files[(chosen or tables)[0]], depth)
    if len(tables) <= _MOST_CANDIDATES:
        kinds = {path: _kind(files[path], depth) for path in tables}
        best = [path for path in tables if kinds[path] == max(kinds.values()) > 0]
        if len(best) == 1:
            return _unwrap(files[best[0]], depth)
        tables = best or tables
    if not tables:
        raise InputError(f"{label} is an empty archive. Download it again.")
    listed = ", ".join(map(str, tables[:10])) + (", …" if len(tables) > 10 else "")
    raise InputError(
        f"{label} holds several files, and it is not clear which is the table: {listed}. Unpack it, and give that file."
    )


def _kind(member: Source, depth: int) -> int:
    """2 for a table with coordinates, 1 for another table of numbers, 0 for anything else."""
    try:
        with notices.collected(silent=True):
            source = _unwrap(replace(member), depth)
            return 2 if source.layer else find_layout(source).promise
    except InputError:
        return 0


def _darwin_core_table(descriptor: PurePosixPath, files: Mapping[PurePosixPath, Source]) -> Source:
    """The occurrences that meta.xml describes: the core, or the extension of a core of events or taxa."""
    label, text = files[descriptor].label, files[descriptor].start(limits.DESCRIPTOR_BYTES + 1)
    if len(text) > limits.DESCRIPTOR_BYTES or b"<!ENTITY" in text:
        raise InputError(
            f"{label} is past the limit of {limits.DESCRIPTOR_BYTES:,} bytes, or has entities. {_ARCHIVE_FIX}"
        )

    def source(element: ElementTree.Element) -> Source:
        locations = [(each.text or "").strip() for each in element.iterfind("{*}files/{*}location")]
        if len(locations) != 1:
            raise InputError(f"{label} names {len(locations)} files for its records, and one is needed. {_ARCHIVE_FIX}")
        if descriptor.parent / locations[0] not in files:
            raise InputError(f"{label} names the file '{locations[0]}', which is not in the archive. {_ARCHIVE_FIX}")
        file, stated = files[descriptor.parent / locations[0]], element.get("encoding", "utf-8")
        is_telling = is_encoding(stated) and not stated.lower().startswith("utf")  # UTF-8 is often stated by habit
        return replace(file, declared=_declared(element), encoding=file.encoding or (stated if is_telling else None))

    try:
        root = ElementTree.fromstring(text.lstrip())
        core = root.find("{*}core")
        extensions = [each for each in root.iterfind("{*}extension") if _holds_occurrences(each)]
        if core is None and extensions:  # iDigBio lists its corrected records, and then the raw ones
            return source(extensions[0])
        if core is None:
            raise InputError(f"{label} names no core file. {_ARCHIVE_FIX}")
        if _holds_occurrences(core) or not extensions:
            return source(core)
        return replace(source(extensions[0]), events=source(core))
    except InputError:
        raise
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{label} cannot be understood ({error}). {_ARCHIVE_FIX}") from error


def _holds_occurrences(element: ElementTree.Element) -> bool:
    return _term(element.get("rowType", "")).lower() == "occurrence"


def _term(address: str) -> str:
    return re.split("[/#:]", address)[-1]


def _declared(element: ElementTree.Element) -> Declared:
    fields = [(_term(each.get("term", "")), each) for each in element.iterfind("{*}field")]
    keys = [*element.iterfind("{*}id"), *element.iterfind("{*}coreid")]
    delimiter = element.get("fieldsTerminatedBy", ",").replace("\\t", "\t")
    names = {int(each.attrib["index"]): term for term, each in fields if "index" in each.attrib}
    # A provider's own term, such as iDigBio's eventDate, gives way to Darwin Core's of the same name.
    standard = {term for term, each in fields if "tdwg.org" in each.get("term", "")}
    for term, each in fields:
        if term in standard and "tdwg.org" not in each.get("term", "") and "index" in each.attrib:
            del names[int(each.attrib["index"])]
    if len(delimiter) != 1 or delimiter in '"\r\n' or not all(0 <= index < limits.COLUMNS for index in names):
        raise ValueError("its separator or a column number is not valid")
    return Declared(
        delimiter="\t" if delimiter == " " else delimiter,  # XML turns a literal tab in an attribute into a space
        quoted=element.get("fieldsEnclosedBy", '"') == '"',
        header_lines=int(element.get("ignoreHeaderLines") or 0),
        names=names,
        defaults={term: each.attrib["default"] for term, each in fields if each.get("default")},
        key=int(keys[0].attrib["index"]) if keys and "index" in keys[0].attrib else None,
    )


def _check_workbook_size(label: str, archive: zipfile.ZipFile) -> None:
    """A sheet is held in memory as a full rectangle, however few of its cells are filled."""
    cells = 0
    for name in archive.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            with archive.open(name) as sheet:
                if last := _LAST_CELL.search(sheet.read(4096)):
                    columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last[1])))
                    cells = max(cells, columns * int(last[2]))
    if cells > limits.WORKBOOK_CELLS or sum(each.file_size for each in archive.infolist()) > limits.WORKBOOK_BYTES:
        raise InputError(
            f"{label} is past the limit for a workbook, which is {limits.WORKBOOK_CELLS:,} cells a sheet and "
            f"{limits.WORKBOOK_BYTES // 10**9} GB unpacked. Save the table as CSV."
        )


def _table_in_workbook(source: Source) -> Source:
    """The first of the sheets that look most like a table of sites."""
    content = source.start(limits.WORKBOOK_BYTES)
    source.check_size(len(content))
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {
            sheet.name: _sheet(source, sheet.name, book.get_sheet_by_name(sheet.name).to_python(False))
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        }
    except CalamineError as error:
        raise InputError(
            f"{source.label} is not a workbook that can be read ({error}). Save the table as CSV or .xlsx."
        ) from error
    promise = {name: find_layout(sheet).promise for name, sheet in sheets.items() if any(map(any, sheet.rows or ()))}
    if not promise:
        raise InputError(f"{source.label} is empty. Check that it is the right file, and that it was saved.")
    first, *others = (name for name in promise if promise[name] == max(promise.values()))
    if others:
        notices.warn(
            f"{source.label}: only the sheet '{first}' is read, and not {', '.join(map(repr, others))}. "
            "To use another, move it to the front or save it as CSV."
        )
    return sheets[first]


def _sheet(workbook: Source, name: str, rows: list[list[Any]]) -> Source:
    cells = [[cell_text(value) for value in row] for row in rows]
    return replace(workbook.inside(f"sheet {name}", workbook.open), rows=cells)
