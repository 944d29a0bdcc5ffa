"""Saving and reading a species' result, and telling which of its files are still as they were written."""

import json
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
from msgspec.structs import replace

from maxent_sdm.analysis.concerns import finished
from maxent_sdm.analysis.result import Concern, Result
from maxent_sdm.analysis.tables import TABLES
from maxent_sdm.atomic import replacing, write_text
from maxent_sdm.errors import InputError
from maxent_sdm.model.map_summary import MapSummary
from maxent_sdm.model.model import Model
from maxent_sdm.store.migrations import upgraded_result, version_of
from maxent_sdm.store.model_file import write_model
from maxent_sdm.store.run_folder import SpeciesFolder, read_json, write_json
from maxent_sdm.tables.writer import write_rows

_Packed = TypeVar("_Packed")
_READ_AT_ONCE = 2**20


def save_fit(folder: SpeciesFolder, model: Model, result: Result, *, will_be_mapped: bool) -> Result:
    """Write a species' model and tables, and last its result, which is finished unless it must wait for its map."""
    tables = {folder.table(name): rows for name, rows_of in TABLES.items() if (rows := rows_of(result))}
    for path, rows in tables.items():
        write_rows(path, rows)
    write_model(folder.model, model)
    result = replace(result, checksums=checksums(folder.path, [*folder.model_files, *tables]))
    if not will_be_mapped:
        result = finished(result)
    write_json(folder.unfinished if will_be_mapped else folder.result, result)
    return result


def save_finished(folder: SpeciesFolder, mapped: MapSummary) -> Result:
    """Finish the saved result of a species whose maps are now written."""
    result = read_saved(folder)
    if result is None:
        raise InputError(f"{folder.unfinished} was removed or changed while sdm ran. Run it again with --resume.")
    result = replace(finished(result, mapped), checksums=result.checksums | checksums(folder.path, folder.maps))
    write_json(folder.result, result)
    folder.unfinished.unlink(missing_ok=True)
    return result


def read_result(folder: SpeciesFolder) -> Result | None:
    """The finished result, of any version up to this one. None if it is missing or damaged."""
    result = _read(folder.result)
    return finished(result, result.map) if result and result.concerns is None else result


def read_saved(folder: SpeciesFolder) -> Result | None:
    """The result, finished or not."""
    return _read(folder.unfinished) or read_result(folder)


def _read(path: Path) -> Result | None:
    document = read_json(path)
    if not isinstance(document, dict):
        return None
    version = version_of(document, path)
    try:
        return msgspec.convert(upgraded_result(document, version), Result, strict=False)
    except (msgspec.ValidationError, LookupError, TypeError, AttributeError):
        return None


def stored_concerns(folder: SpeciesFolder, species: str) -> list[Concern]:
    """Those of the fit of a model in this folder. A model that was shared by itself has none."""
    result = read_result(folder)
    return result.concerns or [] if result and result.species == species else []


def checksums(folder: Path, files: Iterable[Path]) -> dict[str, int]:
    """Of those of the files that exist, by their names inside the folder."""
    return {file.relative_to(folder).as_posix(): _checksum(file) for file in files if file.is_file()}


def damaged_files(folder: SpeciesFolder, written: Mapping[str, int]) -> set[Path]:
    """The files that are gone, or no longer have the checksums that they were `written` with."""
    now = checksums(folder.path, (folder.path / name for name in written))
    return {folder.path / name for name, checksum in written.items() if now.get(name) != checksum}


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while part := file.read(_READ_AT_ONCE):
            checksum = zlib.crc32(part, checksum)
    return checksum


def save_report_checksums(folder: SpeciesFolder, written: Mapping[str, int]) -> None:
    write_text(folder.report_checksums, json.dumps(written))


def has_whole_report(folder: SpeciesFolder) -> bool:
    written = read_json(folder.report_checksums)
    return isinstance(written, dict) and not damaged_files(folder, written)


def write_packed(path: Path, value: object) -> None:
    """Store a struct that holds arrays, as compressed MessagePack."""
    packed = msgspec.msgpack.encode(value, enc_hook=_packed_array)
    with replacing(path) as partial:
        partial.write_bytes(zlib.compress(packed, 1))


def read_packed(path: Path, kind: type[_Packed]) -> _Packed | None:
    """None if it is missing or damaged."""
    try:
        return msgspec.msgpack.decode(zlib.decompress(path.read_bytes()), type=kind, dec_hook=_unpacked_array)
    except (OSError, ValueError, zlib.error, msgspec.DecodeError):
        return None


def _packed_array(value: Any) -> Any:
    return (value.dtype.str, value.shape, value.tobytes()) if value.ndim else value.item()


def _unpacked_array(kind: type, packed: Any) -> np.ndarray:
    dtype, shape, contents = packed
    return np.frombuffer(contents, dtype).reshape(shape)
