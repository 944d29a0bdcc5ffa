"""What every command prints, and how it ends."""

import errno
import functools
import logging
import math
import os
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from maxent_sdm import progress
from maxent_sdm.atomic import HalfReplaced
from maxent_sdm.errors import InputError, RunError, WorkerLost
from maxent_sdm.notices import LOGGER

_FIXES: dict[int | None, str] = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), "Free some space"),
    **dict.fromkeys((errno.EMFILE, errno.ENFILE), "Lower --jobs, or raise the limit (as with ulimit -n 4096)"),
    errno.EBUSY: "Close it",
}


def reporting(function: Callable[..., None]) -> Callable[..., None]:
    """Give a command --quiet and --verbose, messages on standard error, and the exit codes. Put it last."""

    @click.option("--quiet/--no-quiet", help="Print only warnings and errors.")
    @click.option("--verbose/--no-verbose", help="Add detail and tracebacks.")
    @functools.wraps(function)
    def command(quiet: bool, verbose: bool, **options: Any) -> None:
        before_command = click.get_current_context().find_root().params
        with messages(quiet or before_command.get("quiet", False), verbose or before_command.get("verbose", False)):
            function(**options)

    return command


@contextmanager
def messages(quiet: bool, verbose: bool) -> Iterator[None]:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    handler = _StandardError()
    LOGGER.addHandler(handler)
    LOGGER.setLevel(logging.DEBUG if verbose else logging.WARNING if quiet else logging.INFO)
    token = progress.display.set(_bar if sys.stderr.isatty() and not quiet else None)
    try:
        yield
        sys.stdout.flush()
    except (click.ClickException, click.exceptions.Exit):
        raise
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # the reader, such as head, has what it wanted
    except (Exception, KeyboardInterrupt) as error:
        if verbose:
            traceback.print_exc()
        LOGGER.error(_explain(error))
        raise SystemExit(2 if isinstance(error, InputError) else 1) from None
    finally:
        progress.display.reset(token)
        LOGGER.removeHandler(handler)


def _how_to_go_on(error: BaseException) -> str:
    """Only the output folder knows whether --resume would finish an --overwrite, and it says so in a note."""
    if advice := [text for text in getattr(error, "__notes__", ()) if "--resume" in text]:
        return advice[0]
    context = click.get_current_context()
    if context.command.name == "fit" and not context.params.get("overwrite"):
        return "run it again with --resume, which keeps the finished species."
    return "run it again."


def _explain(error: BaseException) -> str:
    again = _how_to_go_on(error)
    if isinstance(error, WorkerLost | HalfReplaced):
        return f"{error}, then {again}"
    if isinstance(error, InputError | RunError):
        return str(error)
    if isinstance(error, KeyboardInterrupt):
        return f"Interrupted. To finish the work, {again}"
    if isinstance(error, MemoryError):
        return f"Out of memory. Close other programs or lower --jobs, then {again}"
    if isinstance(error, OSError) and error.strerror:
        place = f"{error.filename}: " if error.filename else ""
        fix = _FIXES.get(error.errno, "Check the path and its permissions")
        return f"{place}{error.strerror}. {fix}, then {again}"
    return f"Unexpected {type(error).__name__}: {error}. Run again with --verbose, and please report it."


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        label = {logging.WARNING: "Warning: ", logging.ERROR: "Error: "}.get(record.levelno, "")
        over_the_bar = "\r\033[K" if sys.stderr.isatty() else ""
        label = click.style(label, fg="red" if record.levelno == logging.ERROR else "yellow") if label else ""
        click.echo(over_the_bar + label + _printable(record.getMessage()), err=True)


def _printable(text: str) -> str:
    """Users' text without the control characters that a terminal would obey."""
    return "".join(letter if letter >= " " or letter in "\n\t" else "\ufffd" for letter in text)


def _bar(items: Iterable[Any], label: str, total: int | None) -> Iterator[Any]:
    with click.progressbar(items, total, label, file=sys.stderr, show_pos=total is not None) as bar:
        yield from bar


def is_chatty() -> bool:
    """False under --quiet."""
    return LOGGER.isEnabledFor(logging.INFO)


def is_verbose() -> bool:
    return LOGGER.isEnabledFor(logging.DEBUG)


def print_table(rows: Sequence[dict[str, Any]], columns: Sequence[str] | None = None) -> None:
    """To standard output: aligned on a terminal, and CSV in a pipe."""
    from maxent_sdm.tables.writer import column_names, print_rows

    if sys.stdout.isatty():
        click.echo(aligned(rows, columns or column_names(rows)))
    else:
        print_rows(rows, sys.stdout, columns)


def aligned(rows: Sequence[dict[str, Any]], columns: Sequence[str]) -> str:
    padded = []
    for name in columns:
        cells = [_printable(name), *(_short(row.get(name)) for row in rows)]
        pad = str.ljust if any(isinstance(row.get(name), str) for row in rows) else str.rjust
        width = max(map(len, cells))
        padded.append([pad(cell, width) for cell in cells])
    return "\n".join("  ".join(line).rstrip() for line in zip(*padded, strict=True))


def _short(value: Any) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.3f}" if value == 0 or abs(value) >= 0.001 else f"{value:.1e}"
    return "" if value is None else _printable(str(value))
