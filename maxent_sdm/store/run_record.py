"""run.json: how a run was made, and whether another may carry on from it."""

import hashlib
import logging
import math
import os
import platform
import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

import msgspec

from maxent_sdm.analysis.result import Unfitted
from maxent_sdm.errors import InputError
from maxent_sdm.notices import Notice, warnings_in
from maxent_sdm.settings.combinations import checked
from maxent_sdm.settings.options import as_list, flag
from maxent_sdm.settings.settings import DEFAULTS, PATH_OPTIONS, Settings
from maxent_sdm.store.migrations import FORMAT_VERSION, upgraded_settings, version_of
from maxent_sdm.store.run_folder import RunFolder, read_json, write_json
from maxent_sdm.store.settings_file import as_stored
from maxent_sdm.threads import ThreadPool
from maxent_sdm.version import __version__

_LIBRARIES = ("numpy", "scipy", "pandas", "rasterio", "matplotlib")
_LOADED_LATE = ("scipy", "pandas", "matplotlib")
_KEPT_ON_RESUMING = ("clean", "keep", "continuous", "background_size", "bias", "added_share", "borrow")
_FIX = "Resume with what the run had, or start again with --overwrite."


class RunRecord(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The entries of run.json. With the species' folders and settings.toml, it is all that the reports need."""

    format_version: int = FORMAT_VERSION
    command: str
    started: str
    versions: dict[str, str]
    settings: dict[str, Any]
    inputs: dict[str, str]
    """The SHA-256 of each input file, by absolute path."""
    notices: list[Notice] = []
    """What was told while the inputs were read."""
    warnings: list[str]
    """Once it is finished, all that it gave."""
    records: dict[str, int] = {}
    survey_rows: dict[str, int] = {}
    """Each counts the rows of a table by status."""
    labels: dict[str, tuple[str, str]] = {}
    """The label and the unit that --labels gave each variable."""
    folders: list[str] = []
    """Of the fitted species."""
    unfitted: list[Unfitted] = []
    repeats: int | None = None
    """Of `sdm selection-bias`."""
    finished: str | None = None

    @classmethod
    def start(
        cls,
        command: str,
        settings: Settings,
        inputs: Iterable[Path],
        notices: Iterable[Notice],
        threads: int,
        **more: Any,
    ) -> Self:
        """The record of a run that has read its `inputs`, and has given these `notices` so far."""
        told = list(dict.fromkeys(notice for notice in notices if notice.level >= logging.INFO))
        return cls(
            command=command,
            started=_now(),
            versions=_versions(),
            settings=as_stored(settings),
            inputs=_checksums(inputs, threads),
            notices=told,
            warnings=warnings_in(told),
            **more,
        )

    def finish(self, notices: Iterable[Notice], folders: list[str], unfitted: list[Unfitted]) -> Self:
        ending = {"warnings": warnings_in(notices), "versions": self.versions | _versions(), "finished": _now()}
        return msgspec.structs.replace(self, folders=folders, unfitted=unfitted, **ending)

    def write(self, run: RunFolder) -> None:
        write_json(run.run_record, self, indent=1)

    @property
    def input_paths(self) -> list[str]:
        """The files and folders that the options name."""
        return [path for name in PATH_OPTIONS for path in as_list(self.settings.get(name))]

    @property
    def provenance(self) -> dict[str, Any]:
        """What pages say of the run. They leave out the libraries that only some of its steps load."""
        inputs = {without_folders(path, self.input_paths): checksum for path, checksum in self.inputs.items()}
        if len(inputs) < len(self.inputs):  # files of one name, in different folders
            inputs = {
                f"{without_folders(path, self.input_paths)} ({number})": checksum
                for number, (path, checksum) in enumerate(self.inputs.items(), 1)
            }
        versions = {name: version for name, version in self.versions.items() if name not in _LOADED_LATE}
        versions |= {name: version for name, version in _versions().items() if name == "matplotlib"}  # which draws them
        return {"command": self.command, "started": self.started, "versions": versions, "inputs": inputs}


def without_folders(text: str, paths: Iterable[str | Path]) -> str:
    """The text without the folders above these inputs, which may give a person's name away when a page is shared."""
    folders = {Path(os.path.abspath(path)).parent for path in paths}
    for folder in sorted(folders, key=lambda folder: -len(folder.parts)):
        if folder.name:
            text = text.replace(f"{folder}{os.sep}", "")
    return text


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _versions() -> dict[str, str]:
    found = {"sdm": __version__, "python": platform.python_version()}
    found |= {name: sys.modules[name].__version__ for name in _LIBRARIES if name in sys.modules}
    if "rasterio" in sys.modules:
        found["gdal"] = sys.modules["rasterio"].__gdal_version__
    return found


def _checksums(paths: Iterable[Path], threads: int) -> dict[str, str]:
    """The SHA-256 of each file, by absolute path. A folder stands for its files."""
    listed = (path.rglob("*") if path.is_dir() else [path] for path in paths)
    files = sorted({Path(os.path.abspath(file)) for group in listed for file in group if file.is_file()})
    with ThreadPool(threads) as pool:
        return dict(zip(map(str, files), pool.map(_checksum, files), strict=True))


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_record(run: RunFolder) -> RunRecord | None:
    """Of any version up to this one. None if it is missing or damaged."""
    document = read_json(run.run_record)
    if isinstance(document, dict):
        version_of(document, run.run_record)
    try:
        return msgspec.convert(document, RunRecord, strict=False)
    except msgspec.ValidationError:
        return None


def _earlier_run(run: RunFolder) -> RunRecord | None:
    record = read_record(run)
    if record is None and run.model_files():
        raise InputError(
            f"{run.path} has models but no readable {run.run_record.name}, so it is unknown how they were fitted. "
            "Start again with --overwrite."
        )
    return record


def settings_to_resume(run: RunFolder, settings: Settings) -> Settings:
    """The settings that carry on from the folder's run, which keeps the defaults that it was started with.

    Any other difference is refused, and named.
    """
    earlier = _earlier_run(run)
    if earlier is None:
        return settings
    asked, earlier_defaults = upgraded_settings(earlier.settings, earlier.format_version)
    if asked.get("nodata") in ("nan", "inf", "-inf"):  # JSON has no such numbers
        asked["nodata"] = float(asked["nodata"])
    started = checked(Settings(**earlier_defaults | asked), ())
    left_open = [name for name in _KEPT_ON_RESUMING if getattr(settings, name) == DEFAULTS[name]]
    settings = replace(settings, **{name: getattr(started, name) for name in left_open})
    if changes := _changed_settings(as_stored(started), as_stored(settings)):
        raise InputError(f"{run.path} cannot be resumed with other settings: {'; '.join(changes)}. {_FIX}")
    return settings


def resumed_record(run: RunFolder, record: RunRecord) -> RunRecord | None:
    """The record that carries on from the folder's run, if it holds one. One with other inputs is refused."""
    earlier = _earlier_run(run)
    if earlier is None:
        return None
    if changes := _changed_inputs(earlier.inputs, record.inputs):
        raise InputError(f"{run.path} cannot be resumed with other inputs: {'; '.join(changes)}. {_FIX}")
    return msgspec.structs.replace(record, command=earlier.command, started=earlier.started)


def _changed_settings(before: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    changes = []
    for name, value in now.items():
        if _as_saved(before[name]) != _as_saved(value):
            changes.append(f"{flag(name)} was {_shown(before[name])} and is now {_shown(value)}")
    return changes


def _as_saved(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return None  # such values are missing whatever --nodata says
    return list(value) if isinstance(value, tuple) else value


def _shown(value: Any) -> str:
    if value is None or value == []:
        return "not given"
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _changed_inputs(before: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    changes = []
    for path in sorted(before.keys() | now.keys()):
        if path not in before:
            changes.append(f"{path} is new")
        elif path not in now:
            changes.append(f"{path} is gone")
        elif before[path] != now[path]:
            changes.append(f"{path} has changed")
    return changes
