"""Sheets to draw one panel on, with plots at fixed margins, made of matplotlib's plain artists.

Its Axes, ticks and legends measure and lay out far more than these figures need, and would double a report's time.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import TextPath, text_to_path
from matplotlib.transforms import Affine2D, Bbox
from numpy.typing import ArrayLike

from maxent_sdm.data.arrays import Floats
from maxent_sdm.report.drawing import style
from maxent_sdm.report.drawing.style import Pixels, Ramp

Pen = Mapping[str, Any]
"""Properties of a matplotlib line."""
Range = tuple[float, float]
_Align = Literal["left", "center", "right"]

POINTS_PER_INCH = 72
RULE: Pen = {"color": style.BLACK, "lw": 0.6}
_TICK = 3.0
_LEGEND_ROW = 13.0


class Box(NamedTuple):
    left: float
    bottom: float
    width: float
    height: float


class Legend:
    """A sample of each pen beside its name, in as many columns as fit."""

    def __init__(self, entries: Sequence[tuple[str, Pen]], width: float) -> None:
        self.entries = entries
        self.step = 28 + 5.1 * max((len(name) for name, _ in entries), default=0)
        self.rows = math.ceil(len(entries) / max(1, (width - 8) // self.step))
        self.height = _LEGEND_ROW * self.rows + 5 if entries else 0.0


def swatch(colour: str) -> Pen:
    return {"color": colour, "ls": "", "marker": "s", "ms": 7}


class Sheet(Artist):
    """One panel, measured in points from its lower left corner. It is laid out once, and drawn in any format."""

    def __init__(self, width: float, height: float, title: str = "") -> None:
        super().__init__()
        self.width, self.height = round(width), round(height)
        self._marks: list[Artist] = []
        if title:
            self.text(self.width / 2, self.height - 13, style.shortened(title, int(width / 6.4)), size=10)

    def place(self, figure: Figure, left: float, bottom: float) -> None:
        """Put the sheet on a figure, this many points from its lower left corner."""
        to_display = Affine2D().translate(left, bottom).scale(1 / POINTS_PER_INCH) + figure.dpi_scale_trans
        for mark in self._marks:
            mark.set_figure(figure)
            mark.set_transform(to_display)
        figure.add_artist(self)

    def draw(self, renderer: RendererBase) -> None:
        """Images lie lowest, then fills, lines and text."""
        renderer.open_group("sheet", self.get_gid())
        for mark in sorted(self._marks, key=Artist.get_zorder):
            mark.draw(renderer)
        renderer.close_group("sheet")

    def text(self, x: float, y: float, text: str, align: _Align = "center", **options: Any) -> None:
        """`y` is that of the baseline."""
        self._marks.append(_Label(x, y, text, horizontalalignment=align, rotation_mode="anchor", **options))

    def line(self, x: ArrayLike, y: ArrayLike, pen: Pen) -> None:
        self._marks.append(Line2D(x, y, **pen))

    def fill(self, x: Floats, y: Floats, colour: str) -> None:
        """A polygon for each row of `x` and `y`."""
        polygons = Path.make_compound_path_from_polys(np.stack([x, y], axis=-1))
        self._marks.append(PathPatch(polygons, facecolor=colour, lw=0))

    def image(self, pixels: Pixels, box: Box) -> None:
        self._marks.append(_Cells(pixels, box))

    def colour_bar(self, ramp: Ramp, left: float, bottom: float, width: float) -> None:
        """It is 40 points high with its labels."""
        plot, ticks = Plot(self, Box(left, bottom + 32, width, 7)), ramp.ticks
        self.image(ramp.gradient[None], plot.box)
        places = ramp.position(np.array(list(ticks)))
        plot.x_axis(dict(zip(places, ticks.values(), strict=True)), ramp.label)

    def legend(self, legend: Legend) -> None:
        """Along the bottom edge."""
        columns = math.ceil(len(legend.entries) / (legend.rows or 1))
        for position, (name, pen) in enumerate(legend.entries):
            row, column = divmod(position, columns)
            x, y = (
                (self.width - columns * legend.step) / 2 + column * legend.step + 6,
                legend.height - _LEGEND_ROW * (row + 1),
            )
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


class _Label(Text):
    """Text that is filled from remembered outlines in a PNG image. In other formats it stays text.

    Most labels recur in every panel and species, and setting each afresh would take a quarter of a report's time.
    """

    def draw(self, renderer: RendererBase) -> None:
        if not isinstance(renderer, RendererAgg) or self.get_bbox_patch() is not None:
            super().draw(renderer)
            return
        outline, width = _outline(self.get_text(), self.get_fontproperties())
        shift = {"left": 0, "center": -width / 2, "right": -width}[self.get_horizontalalignment()]
        to_sheet = Affine2D().translate(shift, 0).rotate_deg(self.get_rotation()).translate(*self.get_position())
        context = renderer.new_gc()
        context.set_linewidth(0)
        context.set_snap(False)
        renderer.draw_path(context, outline, to_sheet + self.get_transform(), to_rgba(self.get_color()))
        context.restore()


@lru_cache(maxsize=2000)
def _outline(text: str, font: FontProperties) -> tuple[Path, float]:
    """The letters' shapes, and their width in points."""
    return TextPath((0, 0), text, prop=font), text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]


class _Cells(Artist):
    """An image whose cells stay sharp: as they are in SVG, and by their nearest pixel in PNG."""

    def __init__(self, pixels: Pixels, box: Box) -> None:
        super().__init__()
        self._pixels, self._box = pixels, box

    def draw(self, renderer: RendererBase) -> None:
        left, bottom, width, height = Bbox.from_bounds(*self._box).transformed(self.get_transform()).bounds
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
