"""Writing files so that they appear whole or not at all, and never replace an input or a result by accident."""

import errno
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from maxent_sdm.errors import InputError
from maxent_sdm.notices import note

PARTIAL_SUFFIX = ".sdm-partial"
_RASTERS = (".tif", ".asc", ".bil", ".grd")
_SIDECARS = (".ovr", ".aux.xml", ".msk")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary name beside `path`, renamed to it when the block ends well and removed otherwise."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name[:100]}.{os.urandom(4).hex()}{PARTIAL_SUFFIX}")
    try:
        yield partial
        move_into_place(partial, path)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) or error.filename == str(partial):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A hidden folder inside `folder`, for files that belong together. What `publish` has not moved out is removed."""
    with tempfile.TemporaryDirectory(".sdm-staging", ".", folder, ignore_cleanup_errors=True) as staged:
        yield Path(staged)


def publish(staged: Path, names: Iterable[str], folder: Path) -> None:
    """Move whole files from a `staging` folder into `folder`, in the order of their relative `names`."""
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        move_into_place(staged / name, folder / name)


def move_into_place(whole: Path, path: Path) -> None:
    """Rename a finished file to `path`. Every result gets its name here."""
    with whole.open("r+b") as file:
        os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file
    # A GIS would show an earlier map's pyramids and statistics for the new one.
    if path.suffix in _RASTERS:
        for sidecar in (path.with_name(path.name + ending) for ending in _SIDECARS):
            if sidecar.is_file():
                sidecar.replace(f"{sidecar}.old")
                note(f"{sidecar} belonged to an earlier map, so it now ends in .old.")
    whole.replace(path)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", errors="replace", newline="")


def check_output_file(
    path: Path,
    *,
    overwrite: bool,
    inputs: Iterable[Path] = (),
    advice: str = "Choose another name, or add --overwrite to replace it.",
) -> None:
    """Refuse, before any work, an output file that would replace an input or an earlier result.

    `advice` says what to do about an earlier result, for a command whose switch is not --overwrite.
    """
    if path.is_dir():
        raise InputError(f"{path} is a folder, but this output is one file. Give a file name inside it.")
    check_parents(path)
    if not path.exists():
        return
    if any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(
            f"{path} is an input, and sdm never writes to a file that is also an input. Choose another name."
        )
    if not overwrite:
        raise InputError(f"{path} already exists. {advice}")


def check_parents(path: Path) -> None:
    for parent in path.parents:
        if parent.exists() and not parent.is_dir():
            raise InputError(f"{path} cannot be made, because {parent} is a file. Choose another --output.")
