"""An --output folder: one writer at a time, only our own files are replaced, and only by results that are whole.

Results are written to a hidden folder inside it, and moved out when they are complete. Only a fit that replaces
nothing saves each species in its place. Either way each file passes through the command's own `atomic.Workspace`.
"""

import errno
import json
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from maxent_sdm import atomic
from maxent_sdm.errors import InputError, RunError
from maxent_sdm.notices import failing_if_a_report_fails, listed, note

_MANIFEST = ".sdm-files.json"
_LOCK = ".sdm-lock"
_WORKSPACE = ".sdm-work-"
_BEING_WRITTEN, _BEING_MOVED = ".sdm-new", ".sdm-whole"


def refuse_half_replaced(path: Path) -> None:
    """Call it before reading results: an output folder, a species' folder, or a file in either."""
    path = path.resolve()
    for folder in (path, *path.parents[:2]):
        if (folder / _BEING_MOVED).is_dir():
            raise InputError(
                f"{folder} is half replaced by newer results. Close any program that has one of its files open, then "
                "repeat the command that wrote it. For sdm fit, give --resume in place of --overwrite."
            )


class OutputFolder:
    """Make one before reading any input, so that a refusal comes at once. Write inside `writing`."""

    def __init__(self, path: Path, command: str, *, overwrite: bool = False, resume: bool = False) -> None:
        self.path, self._command, self._overwrite, self._resume = path, command, overwrite, resume
        self._can_resume = command == "fit"
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file, but --output must be a folder here. Choose another --output.")
        atomic.check_parents(path)
        if (path / _BEING_MOVED).is_dir():
            with self._locked():
                self._move_out()
        self._replaces = self._would_replace(self._earlier_files())

    @property
    def destination(self) -> Path:
        """The folder to write to."""
        return self.path if self._can_resume and not self._replaces else self.path / _BEING_WRITTEN

    def refuse_layer_folders(self, layers: Iterable[Path]) -> None:
        for folder in layers:
            if folder.is_dir() and self.path.exists() and folder.samefile(self.path):
                raise InputError(
                    f"{self.path} holds the layers, and a map written there would later be taken for one of them. "
                    "Choose another --output."
                )

    @contextmanager
    def writing(
        self, names: Iterable[str], inputs: Iterable[Path] = (), *, resumable: Callable[[Path], object] | None = None
    ) -> Iterator[Path]:
        """Hold the folder while the block writes any of `names` (relative, with forward slashes) to `destination`.

        If the block fails, earlier results stay as they were. What it wrote in their place is then discarded, unless
        `resumable` finds work there that --resume can build on.
        """
        claimed = set(names)
        with self._existing(), self._locked(), failing_if_a_report_fails():
            self._move_out()
            earlier = self._earlier_files()
            self._replaces = self._would_replace(earlier)  # again, since another sdm may have written meanwhile
            if self._resume and not self._replaces and resumable and resumable(self.path):
                earlier |= claimed  # the same run is being carried on, so a copy needs no manifest
            self._refuse_others_files(claimed - earlier, earlier, inputs)
            if not self._can_resume:  # or all its work would be lost at the end
                atomic.refuse_open_files(self.path / name for name in earlier)
            try:
                with self._workspace() as workspace:
                    if not self._resume and (self.path / _BEING_WRITTEN).exists():
                        (self.path / _BEING_WRITTEN).rename(workspace / _BEING_WRITTEN)  # all goes, or none
                        shutil.rmtree(workspace / _BEING_WRITTEN, ignore_errors=True)
                    self.destination.mkdir(exist_ok=True)
                    self._record(self.path, claimed | earlier)
                    with failing_if_a_report_fails() if self._replaces else nullcontext():
                        yield self.destination
                if self.destination != self.path:
                    self._publish(earlier)
            except BaseException as error:
                if self.destination != self.path:
                    self._abandon(error, resumable)
                raise
            finally:
                with suppress(OSError):  # on a full disk the longer list stays, which is safe
                    self._tidy(claimed | earlier)

    @contextmanager
    def amending(self, names: Iterable[str]) -> Iterator[Path]:
        """Like `writing`, but only `names` are replaced, or removed if the block does not write them."""
        claimed = set(names)
        with self._locked(), self._workspace() as workspace:
            self._move_out()
            if earlier := self._earlier_files():  # a copy may have no manifest
                self._refuse_others_files(claimed - earlier, earlier, ())
            with failing_if_a_report_fails():
                yield workspace
            if earlier:
                self._record(self.path, earlier | {name for name in claimed if (workspace / name).exists()})
            atomic.publish(workspace, _deepest_first(claimed), self.path)
            if earlier:
                self._tidy(earlier | claimed)

    def refuse_losing(self, failed: Mapping[str, str]) -> None:
        """Call it last inside `writing`, with the relative name of the model of each species that failed."""
        lost = {species: self.path / name for species, name in failed.items() if (self.path / name).is_file()}
        if self._replaces and lost:
            folders = listed((model.parent for model in lost.values()), 5)
            raise RunError(
                f"{listed(lost, 5)} failed, and the earlier run was kept so that no good model is lost. To try again, "
                f"give --resume in place of --overwrite. To go on without what failed, first move {folders} out of "
                f"{self.path}."
            )

    def _would_replace(self, earlier: set[str]) -> bool:
        return (self.path / _BEING_WRITTEN).is_dir() if self._resume else bool(earlier)

    @contextmanager
    def _workspace(self) -> Iterator[Path]:
        self._remove_workspaces()  # of commands that were killed
        path = self.path.absolute() / f"{_WORKSPACE}{os.urandom(8).hex()}"
        try:
            path.mkdir()
            with atomic.working_in(atomic.Workspace(path)):
                yield path
        finally:
            atomic.despite_ctrl_c(self._remove_workspaces)

    def _remove_workspaces(self) -> None:
        for path in list(self.path.glob(f"{_WORKSPACE}*")):
            with suppress(OSError):
                path = path.rename(f"{path}-")  # first, so that no task can add to it
            shutil.rmtree(path, ignore_errors=True)

    def _abandon(self, error: BaseException, resumable: Callable[[Path], object] | None) -> None:
        """If --resume can finish the new results, the error gets a note that says so."""
        if self.destination.is_dir():
            if not (resumable and resumable(self.destination)):
                shutil.rmtree(self.destination, ignore_errors=True)
            if self._replaces:
                note(f"The earlier results in {self.path} are unchanged.")
        if self._can_resume and (self.destination.is_dir() or (self.path / _BEING_MOVED).is_dir()):
            error.add_note("run it again with --resume in place of --overwrite, which keeps the finished species.")

    def _publish(self, earlier: set[str]) -> None:
        """From the renaming on, readers refuse the folder, and the next writer finishes what a kill cut short."""
        self._record(self.destination, _files_in(self.destination))
        atomic.refuse_open_files(self.path / name for name in earlier)

        def finish() -> None:
            if self.destination.is_dir():
                self.destination.rename(self.path / _BEING_MOVED)
            self._move_out()

        try:
            atomic.despite_ctrl_c(finish)
        except KeyboardInterrupt:
            note(f"The new results were complete, and are in {self.path}.")
            raise

    def _move_out(self) -> None:
        whole = self.path / _BEING_MOVED
        if not whole.is_dir():
            return
        _, new = _read_manifest(whole)
        stale = _read_manifest(self.path)[1] - new if new else set()
        atomic.publish(whole, _deepest_first(_files_in(whole) | stale), self.path)
        self._remove_empty_folders(stale)
        if new:
            (whole / _MANIFEST).replace(self.path / _MANIFEST)
        shutil.rmtree(whole)

    def _tidy(self, names: set[str]) -> None:
        """Remove temporary files and empty folders, and leave in the manifest only the `names` that were written."""
        for folder in (Path(), *_folders_of(names)):
            for partial in (self.path / folder).glob(f"*{atomic.PARTIAL_SUFFIX}*"):
                partial.unlink(missing_ok=True)
        folders = {self.path, self.destination, self.path / _BEING_MOVED}
        self._record(self.path, {name for name in names if any((at / name).exists() for at in folders)})
        self._remove_empty_folders(names)

    @contextmanager
    def _existing(self) -> Iterator[None]:
        """A folder that was made for nothing is removed again."""
        made = not self.path.exists()
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            yield
        finally:
            if made:
                with suppress(OSError):
                    self.path.rmdir()

    def _earlier_files(self) -> set[str]:
        command, names = _read_manifest(self.path)
        if not any((self.path / name).exists() for name in names):
            return set()
        if command != self._command:
            raise InputError(
                f"{self.path} holds the results of sdm {command}, which sdm {self._command} does not replace, "
                "even with --overwrite. Choose another --output."
            )
        if not (self._overwrite or self._resume):
            resume = ", or --resume to finish them" if self._can_resume else ""
            raise InputError(
                f"{self.path} already holds results. Choose another --output, "
                f"or add --overwrite to replace them{resume}."
            )
        return names

    def _refuse_others_files(self, new: set[str], earlier: set[str], inputs: Iterable[Path]) -> None:
        not_folders = {folder.as_posix() for folder in _folders_of(new) if not (self.path / folder).is_dir()}
        for name in sorted(new | (not_folders - earlier)):
            if os.path.lexists(self.path / name):
                fix = (
                    "Move it" if earlier else f"If this is a copy of earlier results, copy {_MANIFEST} too. Or move it"
                )
                raise InputError(
                    f"{self.path / name} is in the way. Even --overwrite replaces only sdm's own files, which it lists "
                    f"in the hidden file {_MANIFEST}. {fix}, or choose another --output."
                )
        root = self.path.resolve()
        for source in inputs:
            resolved = source.resolve()
            if resolved.is_relative_to(root) and resolved.relative_to(root).as_posix() in earlier:
                raise InputError(f"{source} is an input, and this run would replace it. Choose another --output.")

    def _record(self, folder: Path, names: set[str]) -> None:
        if not names:
            (folder / _MANIFEST).unlink(missing_ok=True)
        elif (self._command, names) != _read_manifest(folder):
            atomic.write_text(folder / _MANIFEST, json.dumps({"command": self._command, "files": sorted(names)}))

    def _remove_empty_folders(self, names: set[str]) -> None:
        for folder in sorted(_folders_of(names), reverse=True):
            with suppress(OSError):
                (self.path / folder).rmdir()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """The system releases the lock when its holder dies, so a killed run never blocks the next."""
        path = self.path / _LOCK
        with path.open("a") as file:
            if not _try_lock(file.fileno()) or not _is_same_file(file.fileno(), path):
                raise InputError(f"Another sdm is writing to {self.path}. Wait for it, or choose another --output.")
            try:
                yield
            finally:
                # Elsewhere it goes while still locked, so that no one takes a lock that is about to vanish.
                if sys.platform == "win32":
                    file.close()  # Windows cannot remove an open file
                with suppress(OSError):
                    path.unlink()


def _read_manifest(folder: Path) -> tuple[str, set[str]]:
    """The command that wrote to the folder, and the names of its files."""
    try:
        manifest = json.loads((folder / _MANIFEST).read_text(encoding="utf-8"))
        return manifest["command"], {name for name in manifest["files"] if _stays_inside(name)}
    except (OSError, ValueError, KeyError, TypeError):
        return "", set()


def _files_in(folder: Path) -> set[str]:
    return {file.relative_to(folder).as_posix() for file in folder.rglob("[!.]*") if file.is_file()}


def _deepest_first(names: set[str]) -> list[str]:
    """The order of publishing, since the tables and pages at the top describe the rest."""
    return sorted(names, key=lambda name: (-name.count("/"), name))


def _folders_of(names: set[str]) -> set[Path]:
    """Every folder on the way to these relative names."""
    innermost = {name.rpartition("/")[0] for name in names}
    return {parent for folder in innermost for parent in Path(folder, "x").parents} - {Path()}


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)  # unlike flock, not inherited by workers
    except OSError as error:
        # Some cluster file systems have no locks at all, and a run there must still work.
        return error.errno in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)
    return True


def _is_same_file(descriptor: int, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except FileNotFoundError:
        return False


def _stays_inside(name: str) -> bool:
    return not Path(name).anchor and ".." not in Path(name).parts
