"""Warnings and notes for the user, sent to the `maxent_sdm` logger and collected for run records.

Collection follows the calling thread, so helper threads return what they found and their caller reports it.
"""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from maxent_sdm.errors import RunError

LOGGER = logging.getLogger("maxent_sdm")
REPORT_FAILED = "report-failed"


class Notice(NamedTuple):
    level: int
    text: str
    code: str = ""
    """The kind of notice, such as "no-skill". Code that sorts or groups notices goes by this, never by the text."""
    species: str = ""
    """Whom it is about; empty when it is about the whole run."""
    done: str = ""
    """For a decision that a default made: the sentence that a paper's methods would give it."""


_collectors: ContextVar[tuple[tuple[list[Notice], bool], ...]] = ContextVar("collectors", default=())


def warn(text: str, code: str = "", species: str = "") -> None:
    """A doubt about a result that only a person can settle. Shown even with --quiet."""
    tell(Notice(logging.WARNING, text, code, species))


def note(text: str, code: str = "", species: str = "") -> None:
    """Something worth knowing, or a step finished."""
    tell(Notice(logging.INFO, text, code, species))


def decide(done: str, undo: str, code: str, species: str = "") -> None:
    """A decision that a default made. It is a note, and the report and its methods text repeat what was `done`.

    `done` is a short sentence in the past tense that names no option, and `undo` one that names the way out.
    """
    tell(Notice(logging.INFO, f"{done} {undo}", code, species, done))


def detail(text: str) -> None:
    """Shown with --verbose."""
    tell(Notice(logging.DEBUG, text))


def tell(notice: Notice) -> None:
    for notices, silent in reversed(_collectors.get()):
        notices.append(notice)
        if silent:
            return
    LOGGER.log(notice.level, notice.text)


@contextmanager
def collected(*, silent: bool = False) -> Iterator[list[Notice]]:
    """Gather the notices given inside the block. With `silent` they go no further."""
    notices: list[Notice] = []
    token = _collectors.set((*_collectors.get(), (notices, silent)))
    try:
        yield notices
    finally:
        _collectors.reset(token)


@contextmanager
def failing_if_a_report_fails() -> Iterator[None]:
    """A failed report is only a warning while the work goes on, and this makes it an error at the end."""
    with collected() as notices:
        yield
    if failures := sum(notice.code == REPORT_FAILED for notice in notices):
        raise RunError(
            f"{counted(failures, 'report')} could not be written. Mend what the warnings above name and run the "
            "command again, or switch the reports off."
        )


def warnings_in(notices: Iterable[Notice]) -> list[str]:
    """The distinct warnings, in order."""
    return list(dict.fromkeys(notice.text for notice in notices if notice.level >= logging.WARNING))


def counted(number: int, noun: str, plural: str = "") -> str:
    """`counted(1, "record")` is "1 record", and `counted(1200, "record")` is "1,200 records"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], most: int = 40) -> str:
    """As in "a, b and c", or "a, b and 7 more"."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))
