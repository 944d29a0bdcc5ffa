"""The style of every figure, and axes at fixed margins, which are far quicker than a layout pass."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

DPI = 200
WIDTH = 320.0
"""In points, as are all lengths here. A panel of this width is still legible on a phone."""
CHARACTER = 5.7
"""The width that a character of a label is allowed."""

# Okabe and Ito's colours, which readers with any kind of colour blindness can tell apart.
BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#f0e442",
)
COLOURS = (BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW, "#000000")
INK, GREY, PALE, LAND = "#222222", "#777777", "#b9d9ec", "#dedede"

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "text.parse_math": False,
    "text.hinting": "no_hinting",
    "svg.fonttype": "none",
    "svg.hashsalt": "sdm",
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titley": 1.0,
    "lines.linewidth": 1.6,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
}


@contextmanager
def styled() -> Iterator[None]:
    """Our style, whatever the user's matplotlibrc says."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


def new_figure(width: float, height: float) -> Figure:
    return Figure((round(width) / 72, round(height) / 72), dpi=DPI)


def axes_at(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    across, up = figure.get_size_inches() * 72
    axes = figure.add_axes((left / across, bottom / up, width / across, height / up))
    # Placed by hand, since matplotlib would measure every tick label to place them.
    axes.xaxis.set_label_coords(0.5, -21 / height)
    axes.yaxis.set_label_coords(-(left - 13) / width, 0.5)
    return axes


def panel(
    x_label: str = "",
    y_label: str = "",
    title: str = "",
    *,
    size: tuple[float, float] = (WIDTH, 240),
    left: float = 46,
    below: float = 0,
) -> tuple[Figure, Axes]:
    """One plot. `below` is extra room for a legend under it."""
    width, height = size
    figure, bottom = new_figure(width, height + below), below + (36 if x_label else 22)
    axes = axes_at(figure, left, bottom, width - left - 14, height + below - bottom - (22 if title else 8))
    axes.set_xlabel(x_label)
    axes.set_ylabel(y_label)
    if title:
        figure.text(0.5, 1 - 14 / (height + below), label(title, int(width / 6.4)), ha="center", size=10)
    return figure, axes


def legend_below(figure: Figure, columns: int, handles: Any = None, labels: Any = None) -> None:
    chosen = {} if handles is None else {"handles": handles, "labels": labels}
    figure.legend(loc="lower center", ncols=columns, borderaxespad=0, columnspacing=1.2, handletextpad=0.5, **chosen)


def label(text: str, longest: int = 24) -> str:
    """A user's text on one line, shortened in the middle, since names often differ only at the end."""
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[-(longest - longest // 2 - 1) :]}"


def round_ticks(low: float, high: float, most: int = 4, *, whole: bool = False) -> list[float]:
    ticks = MaxNLocator(most, steps=[1, 2, 2.5, 5, 10], integer=whole).tick_values(low, high)
    slack = (high - low) * 1e-9
    return [0.0 if abs(tick) < slack else float(tick) for tick in ticks if low - slack <= tick <= high + slack]


def tick_label(value: float) -> str:
    return f"{value:.8g}".replace("-", "−")


def set_x_range(axes: Axes, low: float, high: float, most: int = 4) -> None:
    if high - low <= 1e-9 * abs(low):
        low, high = low - (abs(low) / 10 or 1), high + (abs(low) / 10 or 1)
    ticks = round_ticks(low, high, most)
    axes.set_xlim(low, high)
    axes.set_xticks(ticks, [tick_label(tick) for tick in ticks])
