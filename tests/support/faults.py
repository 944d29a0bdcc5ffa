"""Faults injected where files get or lose their names."""

import errno
import os
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest


@contextmanager
def before_each_move(fault):
    """Call `fault` with the paths of each renaming or removal of a file, before it happens."""

    def watched(move):
        def call(*paths, **options):
            fault(*map(Path, paths))
            return move(*paths, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("replace", "rename", "unlink"):
            patch.setattr(os, name, watched(getattr(os, name)))
        yield


def moves_of(work):
    moves = []
    with before_each_move(lambda *paths: moves.append(paths)):
        work()
    return range(len(moves))


def ctrl_c_at(move):
    numbers = count()

    def interrupt(*_):
        if next(numbers) == move:
            raise KeyboardInterrupt

    return before_each_move(interrupt)


def held_open(path, spared=0):
    """As on Windows while a GIS has the file open, from after the first `spared` attempts on it."""
    attempts = count()

    def refuse(*paths):
        if path in paths and next(attempts) >= spared:
            raise PermissionError(errno.EACCES, "Access is denied", str(paths[0]))

    return before_each_move(refuse)


def visible(folder):
    """The contents of the files that a user sees, by relative name."""
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    shown = (name for name in names if not any(part.startswith(".") for part in name.parts))
    return {name.as_posix(): (folder / name).read_bytes() for name in shown}
