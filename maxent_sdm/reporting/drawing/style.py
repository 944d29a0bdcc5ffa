"""The look of every figure: its tick labels, colours and colour scales.

Every colour scale is colour-blind safe, and the sequential ones also print in grey.
"""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import matplotlib
import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_rgba_array
from matplotlib.path import Path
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
    """Round values between the two, with their labels: at `most` so many steps, unless that leaves under two."""
    rough = (high - low) / most or abs(low) or 1.0
    power = 10.0 ** math.floor(math.log10(rough))
    steps = [step * power for step in (10, 5, 2.5, 2, 1, 0.5, 0.25, 0.2, 0.1)]
    if whole:
        least = 1 if math.floor(high) > math.ceil(low) else 0
        steps = [max(step, least) for step in steps if step < 1 or step % 1 == 0]
    for step in steps[sum(step >= rough * (1 - 1e-9) for step in steps) - 1 :]:
        multiples = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
        if len(multiples) > 1:
            break
    return {multiple * step: tick_label(multiple * step) for multiple in multiples}


def tick_label(value: float) -> str:
    return f"{value:.8g}".replace("-", "−")


@cache
def _gradient(name: str) -> Pixels:
    own = _OWN_COLOURS.get(name)
    colours = LinearSegmentedColormap.from_list(name, own, _LEVELS) if own else matplotlib.colormaps[name]
    return colours(np.linspace(0, 1, _LEVELS), bytes=True)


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
        return np.vstack([self.gradient, np.zeros(4, np.uint8)]).take(np.where(known, levels, _LEVELS), axis=0)

    @property
    def gradient(self) -> Pixels:
        return _gradient(self.colours)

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
        return table.take(np.where(np.isfinite(values), values, len(self.colours)).astype(int), axis=0)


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
