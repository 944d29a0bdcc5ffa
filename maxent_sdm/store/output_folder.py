"""An --output folder: one writer at a time, only our own files are replaced, and only by results that are whole.

Results that replace earlier ones are written to a hidden folder inside it, and moved out when they are complete.
"""

import errno
import json
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from maxent_sdm.atomic import PARTIAL_SUFFIX, check_parents, publish, write_text
from maxent_sdm.errors import InputError
from maxent_sdm.notices import failing_if_a_report_fails, note

_MANIFEST = ".sdm-files.json"
_LOCK = ".sdm-lock"
_BEING_WRITTEN, _BEING_MOVED = ".sdm-new", ".sdm-whole"


class OutputFolder:
    """Make one before reading any input, so that a refusal comes at once. Write inside `writing`."""

    def __init__(self, path: Path, command: str, *, overwrite: bool = False, resume: bool = False) -> None:
        self.path, self._command, self._overwrite, self._resume = path, command, overwrite, resume
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file, but --output must be a folder here. Choose another --output.")
        check_parents(path)
        if (path / _BEING_MOVED).is_dir():
            with self._locked():
                self._move_out()
        has_earlier = bool(self._earlier_files())
        self._replaces = (path / _BEING_WRITTEN).is_dir() if resume else has_earlier

    @property
    def destination(self) -> Path:
        """The folder to write to."""
        return self.path / _BEING_WRITTEN if self._replaces else self.path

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
        with self._existing(), self._locked():
            earlier = self._earlier_files()
            self._refuse_others_files(claimed - earlier, earlier, inputs)
            if not self._resume:
                shutil.rmtree(self.path / _BEING_WRITTEN, ignore_errors=True)
            self.destination.mkdir(exist_ok=True)
            self._remove_partials(claimed | earlier)
            try:
                self._record(claimed | earlier)
                with failing_if_a_report_fails():
                    yield self.destination
            except BaseException:
                if self._replaces:
                    self._abandon(resumable)
                raise
            else:
                if self._replaces:
                    self._replace(earlier)
            finally:
                with suppress(OSError):  # on a full disk the longer list stays, which is safe
                    self._remove_partials(claimed)
                    folders = {self.path, self.destination, self.path / _BEING_MOVED}
                    self._record({name for name in claimed | earlier if any((at / name).exists() for at in folders)})
                    self._remove_empty_folders(claimed)

    def _abandon(self, resumable: Callable[[Path], object] | None) -> None:
        kept = resumable is not None and resumable(self.destination)
        if not kept:
            shutil.rmtree(self.destination, ignore_errors=True)
        carry_on = " To finish the new ones, give --resume in place of --overwrite." if kept else ""
        note(f"The earlier results in {self.path} are unchanged.{carry_on}")

    def _replace(self, earlier: set[str]) -> None:
        """One Ctrl-C does not stop this half-way, which would leave a mixture of both results."""
        stale = {name for name in earlier if not (self.destination / name).exists()}
        try:
            self._swap(stale)
        except KeyboardInterrupt:
            self._swap(stale)
            note(f"The new results were complete, and have replaced the earlier ones in {self.path}.")
            raise

    def _swap(self, stale: set[str]) -> None:
        """From the renaming on, the next command finishes the job if this one is killed."""
        if self.destination.is_dir():
            self._remove(stale)
            self.destination.rename(self.path / _BEING_MOVED)
        if (self.path / _BEING_MOVED).is_dir():
            self._move_out()

    def _move_out(self) -> None:
        whole = self.path / _BEING_MOVED
        files = [file.relative_to(whole) for file in whole.rglob("[!.]*") if file.is_file()]
        files.sort(key=lambda file: -len(file.parts))
        # The tables and pages at the top describe the rest, so they go first and come last.
        self._remove({file.name for file in files if len(file.parts) == 1 and file.suffix in (".csv", ".html")})
        publish(whole, (file.as_posix() for file in files), self.path)
        shutil.rmtree(whole)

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
        try:
            manifest = json.loads((self.path / _MANIFEST).read_text(encoding="utf-8"))
            command, names = manifest["command"], {name for name in manifest["files"] if _stays_inside(name)}
        except (OSError, ValueError, KeyError, TypeError):
            return set()
        if not any((self.path / name).exists() for name in names):
            return set()
        if command != self._command:
            raise InputError(
                f"{self.path} holds the results of sdm {command}, which sdm {self._command} does not replace, "
                "even with --overwrite. Choose another --output."
            )
        if not (self._overwrite or self._resume):
            resume = ", or --resume to finish them" if command == "fit" else ""
            raise InputError(
                f"{self.path} already holds results. Choose another --output, "
                f"or add --overwrite to replace them{resume}."
            )
        return names

    def _refuse_others_files(self, new: set[str], earlier: set[str], inputs: Iterable[Path]) -> None:
        not_folders = {folder.as_posix() for folder in _folders_of(new) if not (self.path / folder).is_dir()}
        for name in sorted(new | (not_folders - earlier)):
            if os.path.lexists(self.path / name):
                raise InputError(
                    f"{self.path / name} is in the way. sdm has no record of writing it, and even --overwrite replaces "
                    "only sdm's own files. Move it, or choose another --output."
                )
        root = self.path.resolve()
        for source in inputs:
            resolved = source.resolve()
            if resolved.is_relative_to(root) and resolved.relative_to(root).as_posix() in earlier:
                raise InputError(f"{source} is an input, and this run would replace it. Choose another --output.")

    def _record(self, names: set[str]) -> None:
        if names:
            write_text(self.path / _MANIFEST, json.dumps({"command": self._command, "files": sorted(names)}))
        else:
            (self.path / _MANIFEST).unlink(missing_ok=True)

    def _remove(self, names: set[str]) -> None:
        for name in names:
            (self.path / name).unlink(missing_ok=True)
        self._remove_empty_folders(names)

    def _remove_partials(self, names: set[str]) -> None:
        for folder in {"", *(name.rpartition("/")[0] for name in names)}:
            with suppress(FileNotFoundError, NotADirectoryError):
                for entry in os.listdir(self.destination / folder):
                    if PARTIAL_SUFFIX in entry:
                        (self.destination / folder / entry).unlink(missing_ok=True)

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
