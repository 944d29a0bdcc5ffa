"""How independent pieces of one species' work are run."""

from collections.abc import Callable, Iterable
from typing import Any

Spread = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""Like the built-in `map`, which is the default. The function and items can be pickled."""
