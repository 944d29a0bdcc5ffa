"""The failures that users are told about without a traceback."""

from collections.abc import Iterable

_CHOICES_LISTED = 25


class InputError(ValueError):
    """A bad call or bad input (exit 2). The message names the file, the place, the cause and the fix."""


class RunError(RuntimeError):
    """Work that could not be finished although the input was sound (exit 1)."""


class WorkerLost(RunError):
    """A worker died. The message ends with a fix, and the command line adds how to go on after it."""


def unknown_name(kind: str, name: str, choices: Iterable[str], where: str = "") -> InputError:
    """The error for a name that is not among `choices`, which lists them, or the nearest of many."""
    known = sorted(choices)
    if len(known) > _CHOICES_LISTED:
        from difflib import get_close_matches

        listed = f"The nearest of the {len(known)} are: {', '.join(get_close_matches(name, known, 8, 0))}"
    else:
        listed = f"Choose from: {', '.join(known)}"
    return InputError(f"There is no {kind} '{name}'{f' in {where}' if where else ''}. {listed}.")
