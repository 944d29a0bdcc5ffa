"""An --output folder: one writer at a time, and only our own files are ever replaced."""

import errno
import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from maxent_sdm.atomic import PARTIAL_SUFFIX, check_parents, write_text
from maxent_sdm.errors import InputError

_MANIFEST = ".sdm-files.json"
_LOCK = ".sdm-lock"


class OutputFolder:
    """Make one before reading any input, so that a refusal comes at once. Write inside `writing`."""

    def __init__(self, path: Path, command: str, *, overwrite: bool = False, resume: bool = False) -> None:
        self.path, self._command, self._overwrite, self._resume = path, command, overwrite, resume
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file, but --output must be a folder here. Choose another --output.")
        check_parents(path)
        self._earlier_files()

    def refuse_layer_folders(self, layers: Iterable[Path]) -> None:
        for folder in layers:
            if folder.is_dir() and self.path.exists() and folder.samefile(self.path):
                raise InputError(
                    f"{self.path} holds the layers, and a map written there would later be taken for one of them. "
                    "Choose another --output."
                )

    @contextmanager
    def writing(
        self,
        names: Iterable[str],
        inputs: Iterable[Path] = (),
        *,
        clear_first: bool = False,
        summaries: Iterable[str] = (),
    ) -> Iterator[Path]:
        """Hold the folder while the block writes any of `names` (relative, with forward slashes) under the path given.

        Under `overwrite`, earlier results that are not among `names` go when the block ends well, so a failure loses
        nothing. With `clear_first` they all go at the start, so that a resumed run cannot take them for its own.
        So do `summaries`, which an interruption would otherwise leave beside results that they do not describe.
        """
        claimed = set(names)
        with self._existing(), self._locked():
            earlier = self._earlier_files()
            self._refuse_others_files(claimed - earlier, earlier, inputs)
            self._remove_partials(claimed | earlier)
            if self._overwrite:
                self._remove(earlier if clear_first else earlier.intersection(summaries))
            self._record(claimed | earlier)
            try:
                yield self.path
                if self._overwrite:
                    self._remove(earlier - claimed)
            finally:
                with suppress(OSError):  # on a full disk the longer list stays, which is safe
                    self._remove_partials(claimed)
                    self._record({name for name in claimed | earlier if (self.path / name).exists()})
                    self._remove_empty_folders(claimed)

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
        for name in sorted(new):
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
                for entry in os.listdir(self.path / folder):
                    if PARTIAL_SUFFIX in entry:
                        (self.path / folder / entry).unlink(missing_ok=True)

    def _remove_empty_folders(self, names: set[str]) -> None:
        folders = {
            parent for folder in {name.rpartition("/")[0] for name in names} for parent in Path(folder, "x").parents
        }
        for folder in sorted(folders - {Path()}, reverse=True):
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
                with suppress(OSError):  # Windows cannot remove an open file
                    path.unlink()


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
