"""The JSON records of a run: run.json, and each species' result.json."""

import hashlib
import json
import math
import os
import platform
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from maxent_sdm.io.atomic import write_text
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
