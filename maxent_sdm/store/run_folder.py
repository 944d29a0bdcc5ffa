"""A run folder: the names of its files, its JSON records, and whether it can be resumed."""

import hashlib
import json
import math
import os
import platform
import sys
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from maxent_sdm.atomic import write_text
from maxent_sdm.errors import InputError
from maxent_sdm.settings.settings import DEFAULTS, Settings, flag
from maxent_sdm.store.models import MODEL_FILE
from maxent_sdm.store.settings_file import resolved
from maxent_sdm.version import __version__

FORMAT_VERSION = 1
_LIBRARIES = ("numpy", "scipy", "pandas", "rasterio", "matplotlib")


def write_json(path: Path, document: dict[str, Any], indent: int | None = None) -> None:
    """An undefined number is written as null."""
    text = json.dumps(_defined({"format_version": FORMAT_VERSION, **document}), ensure_ascii=False, indent=indent)
    write_text(path, text + "\n")


def read_json(path: Path) -> dict[str, Any] | None:
    """None if the file is missing or damaged."""
    try:
        document = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None
    return document if isinstance(document, dict) else None


def _defined(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _defined(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_defined(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def versions() -> dict[str, str]:
    """Of sdm, Python and the libraries that this run has used."""
    found = {"sdm": __version__, "python": platform.python_version()}
    found |= {name: sys.modules[name].__version__ for name in _LIBRARIES if name in sys.modules}
    if "rasterio" in sys.modules:
        found["gdal"] = sys.modules["rasterio"].__gdal_version__
    return found


def checksums(paths: Iterable[Path], threads: int) -> dict[str, str]:
    """The SHA-256 of each file, by absolute path. A folder stands for its files."""
    listed = (path.rglob("*") if path.is_dir() else [path] for path in paths)
    files = sorted({Path(os.path.abspath(file)) for group in listed for file in group if file.is_file()})
    with ThreadPoolExecutor(threads) as pool:
        return dict(zip(map(str, files), pool.map(_checksum, files), strict=True))


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


_FIX = "Resume with what the run had, or start again with --overwrite."


def earlier_run(output: Path, settings: Settings) -> dict[str, Any] | None:
    """The folder's run.json, if it has one. Other settings than its own are refused by name."""
    record = read_json(output / "run.json")
    if record is None or not {"settings", "inputs"} <= record.keys():
        if any(output.glob(f"*/{MODEL_FILE}")):
            raise InputError(
                f"{output} has models but no readable run.json, so it is unknown how they were fitted. "
                "Start again with --overwrite."
            )
        return None
    before = {name: list(value) if isinstance(value, tuple) else value for name, value in DEFAULTS.items()}
    before |= record["settings"]
    changes = [
        f"{flag(name)} was {_shown(before.get(name))} and is now {_shown(value)}"
        for name, value in resolved(settings).items()
        if before.get(name) != (None if isinstance(value, float) and not math.isfinite(value) else value)
    ]
    if changes:
        raise InputError(f"{output} cannot be resumed with other settings: {'; '.join(changes)}. {_FIX}")
    return record


def check_inputs(output: Path, before: Mapping[str, str], now: Mapping[str, str]) -> None:
    changes = [
        f"{path} {'is new' if path not in before else 'is gone' if path not in now else 'has changed'}"
        for path in sorted(before.keys() | now.keys())
        if before.get(path) != now.get(path)
    ]
    if changes:
        raise InputError(f"{output} cannot be resumed with other inputs: {'; '.join(changes)}. {_FIX}")


def _shown(value: Any) -> str:
    if value is None or value == []:
        return "not given"
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
