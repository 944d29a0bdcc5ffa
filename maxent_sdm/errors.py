"""The failures that users are told about without a traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_CHOICES_LISTED = 25


class InputError(ValueError):
    """A bad call or bad input (exit 2). The message names the file, the place, the cause and the fix."""


class RunError(RuntimeError):
    """Work that could not be finished although the input was sound (exit 1)."""


class WorkerLost(RunError):
    """A worker died. The message ends with a fix, and the command line adds how to go on after it."""


_causes: ContextVar[list[str] | None] = ContextVar("causes", default=None)


def stop(cause: str) -> None:
    """Refuse an input that can still be read. Inside `stops_together` the work goes on, to find any other causes."""
    causes = _causes.get()
    if causes is None:
        raise InputError(cause)
    causes.append(cause)


@contextmanager
def stops_together() -> Iterator[None]:
    """End the block with one error that gives every cause found in it, so that the user mends them all at once."""
    causes: list[str] = []
    token = _causes.set(causes)
    try:
        yield
    except InputError as error:
        if not causes:
            raise
        causes.append(str(error))
    finally:
        _causes.reset(token)
    causes = list(dict.fromkeys(causes))
    if len(causes) > 1:
        numbered = (f"{number}. {cause}" for number, cause in enumerate(causes, 1))
        raise InputError("\n  ".join([f"There are {len(causes)} things to settle.", *numbered]))
    if causes:
        raise InputError(causes[0])


def consistent(holds: object, fault: str) -> None:
    """For the `__post_init__` of a type that is stored, so that a damaged file is noticed as it is read."""
    if not holds:
        raise ValueError(fault)


def unknown_name(kind: str, name: str, choices: Iterable[str], where: str = "") -> InputError:
    """The error for a name that is not among `choices`, which lists them, or the nearest of many."""
    known = sorted(choices)
    if len(known) > _CHOICES_LISTED:
        from difflib import get_close_matches

        listed = f"The nearest of the {len(known)} are: {', '.join(get_close_matches(name, known, 8, 0))}"
    else:
        listed = f"Choose from: {', '.join(known)}"
    return InputError(f"There is no {kind} '{name}'{f' in {where}' if where else ''}. {listed}.")
