"""Writing files so that they appear whole or not at all, and never replace an input or a result by accident."""

import errno
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from maxent_sdm.errors import InputError, RunError
from maxent_sdm.notices import note

PARTIAL_SUFFIX = ".sdm-partial"
_RASTERS = (".tif", ".asc", ".bil", ".grd")
_SIDECARS = (".ovr", ".aux.xml", ".msk")


class HalfReplaced(RunError):
    """Only some files were moved into place. The message ends with a fix, and the command line adds how to go on."""


class Workspace(NamedTuple):
    """The hidden folder in which a command and its tasks write each file, before it gets its name.

    It goes when the command ends, and nothing makes it again. So a task that outlives it has nothing to rename.
    """

    path: Path
    is_cancelled: Callable[[], bool] | None = None
    """For a command that was killed, and could not remove the folder."""


workspace: ContextVar[Workspace | None] = ContextVar("workspace", default=None)


@contextmanager
def working_in(space: Workspace | None) -> Iterator[None]:
    token = workspace.set(space)
    try:
        yield
    finally:
        workspace.reset(token)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary name, renamed to `path` when the block ends well and removed otherwise."""
    space = workspace.get()
    if space is None:
        path.parent.mkdir(parents=True, exist_ok=True)
        space = Workspace(path.parent)
    partial = space.path / f".{path.name[:100]}.{os.urandom(8).hex()}{PARTIAL_SUFFIX}"
    try:
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file
        if space.is_cancelled and space.is_cancelled():
            raise RunError(f"{path} was not saved, because its command has ended.")
        _move_into_place(partial, path)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) or error.filename == str(partial):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A hidden folder inside `folder`, for files that belong together. What was not published is removed."""
    folder.mkdir(parents=True, exist_ok=True)
    staged, is_needed = Path(tempfile.mkdtemp(".sdm-staging", ".", folder)), False
    try:
        yield staged
    except HalfReplaced:
        is_needed = True  # the earlier files are gone
        raise
    finally:
        if not is_needed:
            shutil.rmtree(staged, ignore_errors=True)


def publish(staged: Path, names: Iterable[str], folder: Path) -> None:
    """Replace the files of these relative `names` in `folder` by those in `staged`, as `replace_together` does."""
    replace_together({folder / name: staged / name for name in names})


def replace_together(sources: Mapping[Path, Path]) -> None:
    """Replace each path, in order, by its source, which `replacing` wrote. A path whose source is missing is removed.

    An open file stops this before any change, and Ctrl-C does not stop it. The earlier files go before the first new
    one comes, so that not even a kill leaves a mixture.
    """
    refuse_open_files(sources)
    new = {path: source for path, source in sources.items() if source.exists()}

    def swap() -> None:
        waiting = [path for path, source in new.items() if source.exists()]
        for path in (*reversed(waiting[1:]), *(sources.keys() - new.keys())):
            path.unlink(missing_ok=True)
        for path in waiting:
            _move_into_place(new[path], path)

    try:
        despite_ctrl_c(swap)
    except (OSError, KeyboardInterrupt) as error:
        if left := [source for source in new.values() if source.exists()]:
            cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) else "Interrupted"
            raise HalfReplaced(
                f"{cause}. The results are half replaced, and the other new ones are in {os.path.commonpath(left)}. "
                "Close any program that has one of them open"
            ) from error
        raise


def despite_ctrl_c(step: Callable[[], None]) -> None:
    """Finish a `step` that can safely be repeated, and only then heed a Ctrl-C that came during it."""
    try:
        step()
    except KeyboardInterrupt:
        step()
        raise


def refuse_open_files(paths: Iterable[Path]) -> None:
    """Windows cannot rename a file that a program has open, even to its own name, which changes nothing."""
    for path in paths:
        if path.is_file():
            _rename(path, path)


def _move_into_place(whole: Path, path: Path) -> None:
    """Rename a finished file to `path`. Every result gets its name here."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # A GIS would show an earlier map's pyramids and statistics for the new one.
    if path.suffix in _RASTERS:
        for sidecar in (path.with_name(path.name + ending) for ending in _SIDECARS):
            if sidecar.is_file():
                sidecar.replace(f"{sidecar}.old")
                note(f"{sidecar} belonged to an earlier map, so it now ends in .old.")
    _rename(whole, path)


def _rename(source: Path, path: Path) -> None:
    try:
        source.replace(path)
    except PermissionError as error:
        if path.is_file() and os.access(path, os.W_OK) and os.access(path.parent, os.W_OK):
            raise OSError(errno.EBUSY, "Another program, such as a GIS or Excel, has it open", str(path)) from error
        raise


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
