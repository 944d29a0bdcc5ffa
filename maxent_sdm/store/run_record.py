"""run.json: how a run was made, and whether another may carry on from it."""

import hashlib
import logging
import math
import os
import platform
import sys
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

import msgspec

from maxent_sdm.errors import InputError
from maxent_sdm.notices import Notice
from maxent_sdm.settings.combinations import checked
from maxent_sdm.settings.options import flag
from maxent_sdm.settings.settings import DEFAULTS, Settings
from maxent_sdm.store.migrations import upgraded_settings
from maxent_sdm.store.run_folder import RunFolder, read_json, write_json
from maxent_sdm.store.settings_file import as_stored
from maxent_sdm.version import __version__

_LIBRARIES = ("numpy", "scipy", "pandas", "rasterio", "matplotlib")
_KEPT_ON_RESUMING = ("clean", "keep", "continuous", "background_size", "bias", "added_share")
_FIX = "Resume with what the run had, or start again with --overwrite."


@dataclass(frozen=True)
class RunRecord:
    command: str
    started: str
    settings: dict[str, Any]
    inputs: dict[str, str]
    """The SHA-256 of each input file, by absolute path."""
    notices: Sequence[Notice]
    repeats: int | None = None
    """Of `sdm selection-bias`."""
    finished: str | None = None

    @classmethod
    def start(
        cls, command: str, settings: Settings, inputs: Iterable[Path], notices: Iterable[Notice], threads: int
    ) -> Self:
        """The record of a run that has read its `inputs`, and has given these `notices` so far."""
        return cls(command, _now(), as_stored(settings), _checksums(inputs, threads), tuple(notices))

    def finish(self, notices: Iterable[Notice]) -> Self:
        return replace(self, notices=tuple(notices), finished=_now())

    @property
    def warnings(self) -> list[Notice]:
        """The distinct warnings, in order."""
        return list({each.text: each for each in self.notices if each.level >= logging.WARNING}.values())

    def as_json(self) -> dict[str, Any]:
        """The entries of run.json. `versions` names the libraries that are loaded by now."""
        entries = {
            "command": self.command,
            "started": self.started,
            "versions": _versions(),
            "settings": self.settings,
            "inputs": self.inputs,
            "repeats": self.repeats,
            "warnings": [each.text for each in self.warnings],
            "finished": self.finished,
        }
        return {name: value for name, value in entries.items() if value is not None}

    def write(self, run: RunFolder) -> None:
        write_json(run.run_record, self.as_json(), indent=1)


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
    with ThreadPoolExecutor(threads) as pool:
        return dict(zip(map(str, files), pool.map(_checksum, files), strict=True))


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class _EarlierRun(msgspec.Struct):
    format_version: int
    settings: dict[str, Any]
    inputs: dict[str, str]


def _earlier_run(run: RunFolder) -> _EarlierRun | None:
    try:
        return msgspec.convert(read_json(run.run_record), _EarlierRun)
    except msgspec.ValidationError:
        if not run.model_files():
            return None
        raise InputError(
            f"{run.path} has models but no readable {run.run_record.name}, so it is unknown how they were fitted. "
            "Start again with --overwrite."
        ) from None


def settings_to_resume(run: RunFolder, settings: Settings) -> Settings:
    """The settings that carry on from the folder's run, which keeps the defaults that it was started with.

    Any other difference is refused, and named.
    """
    earlier = _earlier_run(run)
    if earlier is None:
        return settings
    asked, earlier_defaults = upgraded_settings(earlier.settings, earlier.format_version)
    started = checked(Settings(**earlier_defaults | asked), ())
    left_open = [name for name in _KEPT_ON_RESUMING if getattr(settings, name) == DEFAULTS[name]]
    settings = replace(settings, **{name: getattr(started, name) for name in left_open})
    if changes := _changed_settings(as_stored(started), as_stored(settings)):
        raise InputError(f"{run.path} cannot be resumed with other settings: {'; '.join(changes)}. {_FIX}")
    return settings


def check_resumable(run: RunFolder, inputs: Mapping[str, str]) -> bool:
    """Whether the folder holds a run to carry on from. One with other `inputs` is refused, naming them."""
    earlier = _earlier_run(run)
    if earlier is None:
        return False
    if changes := _changed_inputs(earlier.inputs, inputs):
        raise InputError(f"{run.path} cannot be resumed with other inputs: {'; '.join(changes)}. {_FIX}")
    return True


def _changed_settings(before: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    changes = []
    for name, value in now.items():
        if _as_saved(before[name]) != _as_saved(value):
            changes.append(f"{flag(name)} was {_shown(before[name])} and is now {_shown(value)}")
    return changes


def _as_saved(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return None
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
