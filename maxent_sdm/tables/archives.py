"""Which file of an archive is the table."""

import io
import re
import tarfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from maxent_sdm.errors import InputError
from maxent_sdm.tables.darwin_core import described_table
from maxent_sdm.tables.layout import find_layout
from maxent_sdm.tables.source import Source, unwrap
from maxent_sdm.tables.workbook import check_workbook_size, table_in_workbook

_TABLE = re.compile(r".*\.(csv|tsv|tab|txt|dat|xlsx|xls|ods|zip)(\.(gz|bz2|xz))?", re.IGNORECASE)
_DOWNLOADED = re.compile(r"occurrences?\.(txt|csv)|ebd_(?!.*sampling).*", re.IGNORECASE)
_MOST_CANDIDATES = 30


def table_in_zip(source: Source, depth: int) -> Source:
    with source.open() as stream, zipfile.ZipFile(stream) as archive:
        entries = {entry.filename: entry for entry in archive.infolist() if not entry.is_dir()}
        source.check_size(max((entry.file_size for entry in entries.values()), default=0))
        if any(entry.flag_bits & 1 for entry in entries.values()):
            raise InputError(f"{source.label} is protected by a password. Unpack it, and give the table itself.")
        if entries.keys() & {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}:
            check_workbook_size(source.label, archive)
            return table_in_workbook(source)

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


def table_in_tar(source: Source, depth: int) -> Source:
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


def table_in_folder(folder: Path) -> Source:
    """Browsers unpack a download into a folder."""
    files = {
        path.name: Source(str(path), partial(io.FileIO, path), path.stat().st_size)
        for path in sorted(folder.iterdir())
        if path.is_file()
    }
    if not any(name == "meta.xml" or _DOWNLOADED.fullmatch(name) for name in files):
        raise InputError(f"{folder} is a folder, but a table is needed here. Give the file inside it.")
    return _choose(str(folder), files, 0)


def _choose(label: str, members: Mapping[str, Source], depth: int) -> Source:
    paths = {PurePosixPath(name.replace("\\", "/")): member for name, member in members.items()}
    files = {path: each for path, each in paths.items() if "__MACOSX" not in path.parts and path.name[:1] != "."}
    descriptors = [path for path in files if path.name.lower() == "meta.xml"]
    if len(descriptors) == 1:
        return described_table(descriptors[0], files)
    tables = [path for path in files if _TABLE.fullmatch(path.name)] or list(files)
    chosen = [path for path in tables if _DOWNLOADED.fullmatch(path.name)]
    if len(tables) == 1 or len(chosen) == 1:
        return unwrap(files[(chosen or tables)[0]], depth)
    if len(tables) <= _MOST_CANDIDATES:
        kinds = {path: _kind(files[path], depth) for path in tables}
        best = [path for path in tables if kinds[path] == max(kinds.values()) > 0]
        if len(best) == 1:
            return unwrap(files[best[0]], depth)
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
        return find_layout(unwrap(member, depth)).promise
    except InputError:
        return 0
