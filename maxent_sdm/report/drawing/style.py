"""The colours, type and tick labels of every figure."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.ticker import MaxNLocator

DPI = 200
WIDTH = 320.0
"""In points, as are all lengths here. A panel of this width is still legible on a phone."""
CHARACTER = 5.7
"""The width that a character of a label is allowed."""

# Okabe and Ito's colours, which readers with any kind of colour blindness can tell apart.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#000000")
BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW, BLACK = COLOURS
GREY, PALE, LAND = "#777777", "#b9d9ec", "#dedede"

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "text.parse_math": False,
    "text.hinting": "no_hinting",
    "svg.fonttype": "none",
    "svg.hashsalt": "sdm",
}


@contextmanager
def styled() -> Iterator[None]:
    """Our style, whatever the user's matplotlibrc says."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


def label(text: str, longest: int = 24) -> str:
    """A user's text on one line, shortened in the middle, since names often differ only at the end."""
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[-(longest - longest // 2 - 1) :]}"


def round_ticks(low: float, high: float, most: int = 4, *, whole: bool = False) -> dict[float, str]:
    """Round values between the two, with their labels."""
    ticks = MaxNLocator(most, steps=[1, 2, 2.5, 5, 10], integer=whole).tick_values(low, high)
    slack = (high - low) * 1e-9
    inside = (0.0 if abs(tick) < slack else float(tick) for tick in ticks if low - slack <= tick <= high + slack)
    return {tick: tick_label(tick) for tick in inside}


def tick_label(value: float) -> str:
    return f"{value:.8g}".replace("-", "−")
