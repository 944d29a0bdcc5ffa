"""From a path to the bytes of one table, through any archives around it."""

import errno
import io
import re
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from maxent_sdm.errors import InputError
from maxent_sdm.tables import limits

Opener = Callable[[], AbstractContextManager[IO[bytes]]]

_PACKED = {rb"\x1f\x8b": "gzip", rb"BZh\d1AY": "bz2", rb"\xfd7zXZ": "lzma"}
_LARGE_BYTES = 2**24
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_NOT_TABLES = {
    (b"II*\0", b"MM\0*", b"II+\0"): "a TIFF raster",
    (b"%PDF-",): "a PDF document",
    (b"PAR1",): "a Parquet file",
    (b"SQLite format",): "a GeoPackage or SQLite database",
    (b"\0\0\x27\x0a",): "a shapefile",
    (b"RDX2\n", b"RDX3\n", b"X\n\0\0"): "an R data file",
    (b"7z\xbc\xaf", b"Rar!\x1a", b"\x28\xb5\x2f\xfd"): "an archive of a kind that is not read (7z, rar or zstd)",
    (b"<!doctype", b"<!DOCTYPE", b"<html", b"<?xml"): "a web page or XML, perhaps from a failed download",
    (b'{"', b"{\n", b"{\r", b"[{", b"[\n"): "JSON",
}


@dataclass(frozen=True)
class Declared:
    """What a Darwin Core archive says about one of its files."""

    delimiter: bytes
    quoted: bool
    header_lines: int
    encoding: str
    names: dict[int, str]
    defaults: dict[str, str]
    key: int | None
    """The column that joins events and their occurrences."""


@dataclass(frozen=True)
class Source:
    label: str
    """How messages name it."""
    open: Opener
    packed_bytes: int
    declared: Declared | None = None
    events: "Source | None" = None
    """The table whose rows hold the place and date of this one's records."""
    from_workbook: bool = False

    def inside(self, name: str, opener: Opener) -> "Source":
        return Source(f"{self.label} ({name})", opener, self.packed_bytes)

    def start(self, size: int) -> bytes:
        with self.reading() as stream:
            return stream.read(size)

    def pieces(self, size: int) -> Iterator[bytes]:
        total = 0
        with self.reading() as stream, closing(_read_ahead(stream, size)) as pieces:
            for piece in pieces:
                total += len(piece)
                self.check_size(total)
                yield piece

    def check_size(self, unpacked: int) -> None:
        if unpacked > min(
            limits.UNPACKED_BYTES, max(limits.RATIO_FROM_BYTES, limits.PACKING_RATIO * self.packed_bytes)
        ):
            raise InputError(
                f"{self.label} unpacks to more than the limit, which is {limits.UNPACKED_BYTES // 10**9} GB and "
                f"{limits.PACKING_RATIO} times the packed size. If it is a real table, unpack it or split it."
            )

    @contextmanager
    def reading(self) -> Iterator[IO[bytes]]:
        with self.explaining_damage(), self.open() as stream:
            yield stream

    @contextmanager
    def explaining_damage(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
                raise InputError(f"{self.label} cannot be read: {error.strerror}. Check the path.") from error
            unpacking = type(error).__module__ in ("zipfile", "tarfile", "_lzma")
            if not (unpacking or isinstance(error, OSError | EOFError | zlib.error)):
                raise
            raise InputError(f"{self.label} is damaged or incomplete ({error}). Download or copy it again.") from error


def _read_ahead(stream: IO[bytes], size: int) -> Generator[bytes, None, None]:
    """In a large file, the next piece is unpacked on another core while this one is split."""
    total = 0
    while total < _LARGE_BYTES:
        if not (piece := stream.read(size)):
            return
        total += len(piece)
        yield piece
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(stream.read, size)
        while piece := coming.result():
            coming = pool.submit(stream.read, size)
            yield piece


def require_path(path: Path) -> None:
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")


def find_source(path: Path) -> Source:
    if path.is_dir():
        from maxent_sdm.tables.archives import table_in_folder

        return table_in_folder(path)
    require_path(path)
    source = Source(str(path), lambda: path.open("rb"), path.stat().st_size)
    if not path.is_file():  # a pipe can be read only once
        content = source.start(-1)
        source = Source(str(path), lambda: io.BytesIO(content), len(content))
    return unwrap(source)


def unwrap(source: Source, depth: int = 0) -> Source:
    """The content decides what a file is, since downloads are often misnamed."""
    if depth > limits.NESTED_ARCHIVES:
        raise InputError(f"{source.label} is packed more than {limits.NESTED_ARCHIVES} times, the limit. Unpack it.")
    start = source.start(512)
    for magic, module in _PACKED.items():
        if re.match(magic, start):
            return unwrap(replace(source, open=_unpacking(module, source.open)), depth + 1)
    if start.startswith((b"PK\3\4", b"PK\5\6")) or start[257:262] == b"ustar":
        from maxent_sdm.tables.archives import table_in_tar, table_in_zip

        with source.explaining_damage():
            return (table_in_zip if start.startswith((b"PK\3", b"PK\5")) else table_in_tar)(source, depth + 1)
    if start.startswith(_OLD_EXCEL):
        from maxent_sdm.tables.workbook import table_in_workbook

        return table_in_workbook(source)
    for magics, kind in _NOT_TABLES.items():
        if start.startswith(magics):
            raise InputError(f"{source.label} is {kind}, not a table. Save the table as CSV or .xlsx.")
    return source


def _unpacking(module: str, opener: Opener) -> Opener:
    @contextmanager
    def unpacked() -> Iterator[IO[bytes]]:
        from importlib import import_module

        with opener() as packed, import_module(module).open(packed) as stream:
            yield stream

    return unpacked
