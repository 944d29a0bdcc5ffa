"""How values become colours. Every scale is colour-blind safe, and the sequential ones also print in grey."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import LinearSegmentedColormap, to_rgba_array

from maxent_sdm.data.arrays import Floats
from maxent_sdm.report.drawing.canvas import Box, Pixels, Plot, Sheet
from maxent_sdm.report.drawing.style import round_ticks, tick_label

_LEVELS = 101
_DECADES = 4
# White means no data, so neither has it in the middle. Novelty jumps at zero, where extrapolation begins.
_OWN_COLOURS = {
    "diverging": [(0, "#7f1423"), (0.25, "#e0805f"), (0.5, "#e2e2e2"), (0.75, "#5ba2cb"), (1, "#10437c")],
    "novelty": [(0, "#67001f"), (0.495, "#f08a5d"), (0.496, "#dfe6ea"), (1, "#2166ac")],
}


@dataclass(frozen=True)
class Ramp:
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
        colours = LinearSegmentedColormap.from_list(self.colours, own, _LEVELS) if own else colormaps[self.colours]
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

    def draw(self, sheet: Sheet, left: float, bottom: float, width: float) -> None:
        """As a colour bar, 40 points high with its labels."""
        plot, ticks = Plot(sheet, Box(left, bottom + 32, width, 7)), self.ticks
        sheet.image(self.gradient[None], plot.box)
        plot.x_axis(dict(zip(self.position(np.array(list(ticks))), ticks.values(), strict=True)), self.label)


@dataclass(frozen=True)
class Classes:
    """A cell's value is a position among `names`."""

    names: Sequence[str]
    colours: Sequence[str]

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
    return Ramp(f"Suitability ({scale})", "viridis", 0, 100 if scale == "cumulative" else 1)


def change_ramp(label: str, *arrays: Floats, least: float = 0.0) -> Ramp:
    """Centred on zero. `least` keeps a trifling change from looking like a large one."""
    changes = any(np.nan_to_num(each).any() for each in arrays)
    reach = max(largest(*arrays) if changes else 0.0, least) or 1.0
    return Ramp(label, "diverging", -reach, reach)


def spread_ramp(label: str, *arrays: Floats) -> Ramp:
    return Ramp(label, "cividis", 0, largest(*arrays))
