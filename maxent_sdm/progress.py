"""How long work is shown and shared out. No progress is drawn unless the command line installs a display."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import Any, TypeVar

Item = TypeVar("Item")
Display = Callable[[Iterable[Any], str, int | None], Iterator[Any]]
_NOTICEABLE_SECONDS = 0.5

display: ContextVar[Display | None] = ContextVar("display", default=None)


def tracked(items: Iterable[Item], label: str, total: int | None) -> Iterator[Item]:
    """Yield `items` under a progress bar. Work tracked inside the loop draws no second bar."""
    draw = display.get()
    if draw is None or (total is not None and total < 2):
        yield from items
        return
    display.set(None)
    try:
        yield from draw(items, label, total)
    finally:
        display.set(draw)


def tracked_if_slow(items: Iterable[Item], label: str) -> Iterator[Item]:
    """For quick steps that are only many or long on a large input. The bar appears once they have taken a while."""
    remaining, deadline = iter(items), time.monotonic() + _NOTICEABLE_SECONDS
    for item in remaining:
        yield item
        if time.monotonic() > deadline:
            break
    else:
        return
    yield from tracked(remaining, label, None)


Spread = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""Like the built-in `map`, which is the default. The function and items can be pickled."""
