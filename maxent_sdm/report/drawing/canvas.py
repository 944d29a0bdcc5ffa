"""Plots at fixed margins, made of matplotlib's plain artists.

Its Axes, ticks and legends measure and lay out far more than these figures need, and would double a report's time.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike, NDArray

from maxent_sdm.data.arrays import Floats
from maxent_sdm.report.drawing import style

Pixels = NDArray[np.uint8]
"""RGBA, from the top row down."""
Pen = Mapping[str, Any]
"""Properties of a matplotlib line."""
Range = tuple[float, float]

RULE: Pen = {"color": style.BLACK, "lw": 0.6}
_TICK = 3.0
_KEY_ROW = 13.0


class Box(NamedTuple):
    left: float
    bottom: float
    width: float
    height: float


class Key:
    """A legend: a sample of each pen beside its name, in as many columns as fit."""

    def __init__(self, entries: Sequence[tuple[str, Pen]], width: float) -> None:
        self.entries = entries
        self.step = 28 + 5.1 * max((len(name) for name, _ in entries), default=0)
        self.rows = math.ceil(len(entries) / max(1, (width - 8) // self.step))
        self.height = _KEY_ROW * self.rows + 5 if entries else 0.0


def swatch(colour: str) -> Pen:
    return {"color": colour, "ls": "", "marker": "s", "ms": 7}


class Sheet:
    """One panel, measured in points from its lower left corner."""

    def __init__(self, width: float, height: float, title: str = "") -> None:
        self.width, self.height = round(width), round(height)
        self.figure = Figure((self.width / 72, self.height / 72), dpi=style.DPI)
        if title:
            self.text(self.width / 2, self.height - 13, style.label(title, int(width / 6.4)), size=10)

    def text(self, x: float, y: float, text: str, align: str = "center", **options: Any) -> None:
        """`y` is that of the baseline."""
        self.figure.text(x / self.width, y / self.height, text, ha=align, rotation_mode="anchor", zorder=3, **options)

    def line(self, x: ArrayLike, y: ArrayLike, pen: Pen) -> None:
        self.figure.add_artist(Line2D(np.divide(x, self.width), np.divide(y, self.height), **pen))

    def fill(self, x: Floats, y: Floats, colour: str) -> None:
        """A polygon for each row of `x` and `y`."""
        corners = np.stack([x / self.width, y / self.height], axis=-1)
        self.figure.add_artist(PathPatch(Path.make_compound_path_from_polys(corners), facecolor=colour, lw=0))

    def image(self, pixels: Pixels, box: Box) -> None:
        self.figure.add_artist(_Cells(pixels, box))

    def key(self, key: Key) -> None:
        """Along the bottom edge."""
        columns = math.ceil(len(key.entries) / (key.rows or 1))
        for position, (name, pen) in enumerate(key.entries):
            row, column = divmod(position, columns)
            x, y = (self.width - columns * key.step) / 2 + column * key.step + 6, key.height - _KEY_ROW * (row + 1)
            size = {"ms": max(pen.get("ms", 0), 4.5), "markevery": [1]}
            self.line([x, x + 8, x + 16], [y + 3] * 3, {**pen, **size})
            self.text(x + (15 if pen.get("ls") == "" else 20), y, name, "left", size=8.5)


@dataclass(frozen=True)
class Plot:
    """A box on a sheet, and the ranges of the data that it shows."""

    sheet: Sheet
    box: Box
    x_range: Range = (0.0, 1.0)
    y_range: Range = (0.0, 1.0)

    def across(self, x: ArrayLike) -> Any:
        return self.box.left + np.subtract(x, self.x_range[0]) / (self.x_range[1] - self.x_range[0]) * self.box.width

    def up(self, y: ArrayLike) -> Any:
        return self.box.bottom + np.subtract(y, self.y_range[0]) / (self.y_range[1] - self.y_range[0]) * self.box.height

    def line(self, x: ArrayLike, y: ArrayLike, pen: Pen) -> None:
        self.sheet.line(self.across(x), self.up(y), pen)

    def strokes(self, x: tuple[ArrayLike, ArrayLike], y: tuple[ArrayLike, ArrayLike], pen: Pen) -> None:
        """Straight strokes, each from its first `x` and `y` to its second."""
        self.line(*_with_gaps(x, y), {**pen, "solid_capstyle": "butt"})

    def bars(self, x: tuple[ArrayLike, ArrayLike], y: tuple[ArrayLike, ArrayLike], colour: str) -> None:
        left, right, low, high = np.broadcast_arrays(*map(self.across, x), *map(self.up, y))
        self.sheet.fill(np.column_stack([left, right, right, left]), np.column_stack([low, low, high, high]), colour)

    def band(self, x: Floats, low: Floats, high: Floats, colour: str) -> None:
        self.sheet.fill(self.across(np.append(x, x[::-1]))[None], self.up(np.append(low, high[::-1]))[None], colour)

    def frame(self, *, closed: bool = False) -> None:
        (left, right), (low, high), corners = self.x_range, self.y_range, 5 if closed else 3
        self.line([left, left, right, right, left][:corners], [high, low, low, high, high][:corners], RULE)

    def x_axis(self, ticks: Mapping[float, str], name: str = "") -> None:
        places, bottom = self.across(list(ticks)), self.box.bottom
        self.sheet.line(*_with_gaps((places, places), (bottom, bottom - _TICK)), RULE)
        for place, text in zip(places, ticks.values(), strict=True):
            margin = len(text) * style.CHARACTER / 2 + 1
            self.sheet.text(min(max(place, margin), self.sheet.width - margin), bottom - 13, text)
        if name:
            self.sheet.text(self.box.left + self.box.width / 2, bottom - 27, name)

    def y_axis(self, ticks: Mapping[float, str], name: str = "", size: float = 9) -> None:
        places, left = self.up(list(ticks)), self.box.left
        self.sheet.line(*_with_gaps((left, left - _TICK), (places, places)), RULE)
        for place, text in zip(places, ticks.values(), strict=True):
            self.sheet.text(left - 5, place - size / 3, text, "right", size=size)
        if name:
            beside = left - 12 - style.CHARACTER * max(map(len, ticks.values()), default=0)
            self.sheet.text(max(beside, 9), self.box.bottom + self.box.height / 2, name, rotation=90)


def _with_gaps(x: tuple[ArrayLike, ArrayLike], y: tuple[ArrayLike, ArrayLike]) -> tuple[Floats, Floats]:
    x0, x1, y0, y1, gap = np.broadcast_arrays(*x, *y, [np.nan])
    return np.column_stack([x0, x1, gap]).ravel(), np.column_stack([y0, y1, gap]).ravel()


class _Cells(Artist):
    """An image whose cells stay sharp: as they are in SVG, and by their nearest pixel in PNG."""

    def __init__(self, pixels: Pixels, box: Box) -> None:
        super().__init__()
        self._pixels, self._box = pixels, box

    def draw(self, renderer: RendererBase) -> None:
        left, bottom, width, height = np.array(self._box) * renderer.points_to_pixels(1.0)
        context = renderer.new_gc()
        if renderer.option_scale_image():
            stretch = Affine2D().scale(width, -height).translate(0, height)
            renderer.draw_image(context, left, bottom, self._pixels, stretch)
        else:
            rows, columns = (
                ((np.arange(round(length)) + 0.5) * count / round(length)).astype(int)
                for length, count in zip((height, width), self._pixels.shape, strict=False)
            )
            renderer.draw_image(context, round(left), round(bottom), self._pixels[rows[::-1]].take(columns, axis=1))
        context.restore()
