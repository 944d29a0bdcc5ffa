"""How long work is shown and shared out. No progress is drawn unless the command line installs a display."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import Any, TypeVar

Item = TypeVar("Item")
Display = Callable[[Iterable[Any], str, int], Iterator[Any]]

display: ContextVar[Display | None] = ContextVar("display", default=None)


def tracked(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    """Yield `items` under a progress bar. Work tracked inside the loop draws no second bar."""
    draw = display.get()
    if draw is None or total < 2:
        yield from items
        return
    display.set(None)
    try:
        yield from draw(items, label, total)
    finally:
        display.set(draw)


Spread = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""Like the built-in `map`, which is the default. The function and items can be pickled."""
