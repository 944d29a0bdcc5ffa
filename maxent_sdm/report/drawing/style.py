"""The look of every figure: its type, tick labels, colours and colour scales.

Every colour scale is colour-blind safe, and the sequential ones also print in grey.
"""

import math
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.colors import LinearSegmentedColormap, to_rgba_array
from matplotlib.ft2font import FT2Font
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from maxent_sdm.arrays import Floats

Pixels = NDArray[np.uint8]
"""RGBA, from the top row down."""

WIDTH = 320.0
"""In points, as are all lengths here. A panel of this width is still legible on a phone."""

# Okabe and Ito's colours, which readers with any kind of colour blindness can tell apart.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#000000")
BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW, BLACK = COLOURS
GREY, PALE, LAND, SEA = "#777777", "#b9d9ec", "#dedede", "#d5e6f2"
MARKERS = "os^Dv"
HATCHED = Path(
    [(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1), (1, 1), (-1, 0), (0, 1), (0, -1), (1, 0)],
    [Path.MOVETO, *[Path.LINETO] * 5, *[Path.MOVETO, Path.LINETO] * 2],
)
"""The marker that stands for hatching in a legend."""

_LEVELS = 101
_DECADES = 4
# White means no data, so neither has it in the middle. Novelty jumps at zero, where extrapolation begins.
_OWN_COLOURS = {
    "diverging": [(0, "#7f1423"), (0.25, "#e0805f"), (0.5, "#e2e2e2"), (0.75, "#5ba2cb"), (1, "#10437c")],
    "novelty": [(0, "#67001f"), (0.495, "#f08a5d"), (0.496, "#dfe6ea"), (1, "#2166ac")],
}

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "text.parse_math": False,
    "text.hinting": "no_hinting",
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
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


@lru_cache(maxsize=2000)
def other_fonts(text: str) -> tuple[str, ...]:
    """The families of installed fonts that have those of the text's letters that ours lacks, such as Chinese ones."""
    if text.isascii():
        return ()
    missing, families = set(map(ord, text)) - _letters_in(font_manager.findfont("DejaVu Sans")), []
    for path in _installed_fonts() if missing else ():
        if found := missing & _letters_in(path):
            font_manager.fontManager.addfont(path)  # matplotlib does not notice a font that is installed after it
            families.append(font_manager.get_font(path).family_name)
            missing -= found
        if not missing:
            break
    return tuple(families)


@cache
def _installed_fonts() -> list[str]:
    """Plain ones without serifs first."""
    return sorted(font_manager.findSystemFonts(), key=lambda path: ("Sans" not in path, "Regular" not in path, path))


@cache
def _letters_in(path: str) -> frozenset[int]:
    try:
        font = FT2Font(path)
    except (OSError, RuntimeError):  # a font that FreeType cannot read
        return frozenset()
    return frozenset(font.get_charmap() if font.scalable else ())


def shortened(text: str, longest: int = 24) -> str:
    """A user's text on one line, shortened in the middle, since names often differ only at the end."""
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[-(longest - longest // 2 - 1) :]}"


def wrapped(text: str, longest: int) -> str:
    """A user's text on one line or two, each of at most this many characters."""
    first, *others = textwrap.wrap(shortened(text, 2 * longest), longest) or [""]
    return f"{first}\n{shortened(' '.join(others), longest)}" if others else first


def degrees(value: float, sides: str) -> str:
    """`sides` are the letters for below and above zero."""
    size = round(abs(value), 6)
    return f"{size:.8g}°{'' if size in (0, 180) else sides[value > 0]}"


def round_ticks(low: float, high: float, most: int = 4, *, whole: bool = False) -> dict[float, str]:
    """Round values between the two, with their labels."""
    ticks = MaxNLocator(most, steps=[1, 2, 2.5, 5, 10], integer=whole).tick_values(low, high)
    slack = (high - low) * 1e-9
    inside = (0.0 if abs(tick) < slack else float(tick) for tick in ticks if low - slack <= tick <= high + slack)
    return {tick: tick_label(tick) for tick in inside}


def tick_label(value: float) -> str:
    return f"{value:.8g}".replace("-", "−")


@dataclass(frozen=True)
class Ramp:
    """A continuous colour scale from `low` to `high`."""

    label: str
    colours: str
    low: float
    high: float
    logarithmic: bool = False
    whole: bool = False
    """The values are counts."""

    def pixels(self, values: Floats) -> Pixels:
        """RGBA, clear where a value is missing."""
        known = np.isfinite(values)
        levels = (self.position(np.where(known, values, self.low)) * (_LEVELS - 1)).astype(int)
        return np.vstack([self.gradient, np.zeros(4, np.uint8)])[np.where(known, levels, _LEVELS)]

    @property
    def gradient(self) -> Pixels:
        own = _OWN_COLOURS.get(self.colours)
        colours = (
            LinearSegmentedColormap.from_list(self.colours, own, _LEVELS) if own else matplotlib.colormaps[self.colours]
        )
        return colours(np.linspace(0, 1, _LEVELS), bytes=True)

    def position(self, values: Floats) -> Floats:
        """From 0 to 1 along the ramp."""
        values = np.asarray(values, np.float64).clip(self.low, self.high)
        if self.logarithmic:
            return np.log(values / self.low) / math.log(self.high / self.low)
        return (values - self.low) / (self.high - self.low)

    @property
    def ticks(self) -> dict[float, str]:
        if not self.logarithmic:
            return round_ticks(self.low, self.high, 5, whole=self.whole)
        powers = range(math.ceil(math.log10(self.low) - 1e-9), math.floor(math.log10(self.high) + 1e-9) + 1)
        steps = (1, 3) if self.high < 200 * self.low else (1,)
        ticks = [step * 10.0**power for power in (powers.start - 1, *powers) for step in steps]
        ticks = [tick for tick in ticks if self.low * 0.999 <= tick <= self.high * 1.001]
        ticks = ticks if len(ticks) > 1 else [self.low, math.sqrt(self.low * self.high), self.high]
        return {tick: tick_label(float(f"{tick:.2g}")) for tick in ticks}


@dataclass(frozen=True)
class Classes:
    """A cell's value is a position among `names`."""

    names: Sequence[str]
    colours: Sequence[str]

    def named_if_in(self, *arrays: Floats) -> "Classes":
        """The classes that no cell has lose their names, and so their places in a legend."""
        names = [name if any((cells == at).any() for cells in arrays) else "" for at, name in enumerate(self.names)]
        return Classes(names, self.colours)

    def pixels(self, values: Floats) -> Pixels:
        table = np.vstack([to_rgba_array(list(self.colours)) * 255, np.zeros(4)]).round().astype(np.uint8)
        return table[np.where(np.isfinite(values), values, len(self.colours)).astype(int)]


def largest(*arrays: Floats) -> float:
    """The largest size of any value, or 1 if there is none above zero."""
    return max(float(np.abs(each[np.isfinite(each)]).max(initial=0)) for each in arrays) or 1.0


def log_ramp(label: str, colours: str, *arrays: Floats) -> Ramp:
    """Over the positive values, and at most a few powers of ten below the largest."""
    high = largest(*arrays)
    low = min(float(each[each > 0].min(initial=high)) for each in arrays)
    return Ramp(label, colours, min(max(low, high / 10**_DECADES), high / 2), high, logarithmic=True)


def count_ramp(label: str, counts: Floats) -> Ramp:
    return Ramp(label, "plasma", 1, max(largest(counts), 10), logarithmic=True)


def suitability_ramp(scale: str, *arrays: Floats) -> Ramp:
    if scale == "raw":
        return log_ramp("Suitability (raw, on a log scale)", "viridis", *arrays)
    if scale == "probability":
        return Ramp("Probability of presence", "viridis", 0, 1)
    return Ramp(f"Suitability ({scale})", "viridis", 0, 100 if scale == "cumulative" else 1)


def change_ramp(label: str, *arrays: Floats, least: float = 0.0) -> Ramp:
    """Centred on zero. `least` keeps a trifling change from looking like a large one."""
    changes = any(np.nan_to_num(each).any() for each in arrays)
    reach = max(largest(*arrays) if changes else 0.0, least) or 1.0
    return Ramp(label, "diverging", -reach, reach)


def spread_ramp(label: str, *arrays: Floats) -> Ramp:
    return Ramp(label, "cividis", 0, largest(*arrays))
