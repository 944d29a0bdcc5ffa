"""Sheets to draw one panel on, with plots at fixed margins, made of matplotlib's plain artists.

Its Axes, ticks and legends measure and lay out far more than these figures need, and would double a report's time.
"""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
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

from maxent_sdm.arrays import Floats
from maxent_sdm.report.drawing import style
from maxent_sdm.report.drawing.style import Pixels, Ramp
from maxent_sdm.report.surface import evenly_spaced

Pen = Mapping[str, Any]
"""Properties of a matplotlib line."""
Range = tuple[float, float]
_Align = Literal["left", "center", "right"]

POINTS_PER_INCH = 72
RULE: Pen = {"color": style.BLACK, "lw": 0.6}
_TICK = 3.0
_LEGEND_ROW, _LEGEND_SIZE = 13.0, 8.5
LINE_HEIGHT = 10.0


class Box(NamedTuple):
    left: float
    bottom: float
    width: float
    height: float


class _Entry(NamedTuple):
    name: str
    pen: Pen
    sample_width: float
    width: float


class Legend:
    """A sample of each pen beside its name, in as few rows as fit."""

    def __init__(self, entries: Sequence[tuple[str, Pen]], width: float) -> None:
        self.rows: list[list[_Entry]] = []
        for name, pen in entries:
            sample = 8 if pen.get("ls") == "" else 16
            entry = _Entry(name, pen, sample, sample + text_width(name, _LEGEND_SIZE) + 15)
            if not self.rows or sum(each.width for each in self.rows[-1]) + entry.width > width:
                self.rows.append([])
            self.rows[-1].append(entry)
        self.height = _LEGEND_ROW * len(self.rows) + 5 if entries else 0.0


def swatch(colour: str, *, outlined: bool = False) -> Pen:
    return {"color": colour, "ls": "", "marker": "s", "ms": 7, "mec": style.GREY if outlined else colour, "mew": 0.5}


def text_width(text: str, size: float = 9) -> float:
    """Of its longest line, in points."""
    return max(sum(map(_advance, line)) for line in text.split("\n")) * size


@cache
def _advance(character: str) -> float:
    font = FontProperties(family="DejaVu Sans", size=1)
    wide = unicodedata.east_asian_width(character) == "W"  # a page shows it in another font
    return 1.0 if wide else _width(f"|{character}|", font) - _width("||", font)


def _width(text: str, font: FontProperties) -> float:
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]


class Sheet(Artist):
    """One panel, measured in points from its lower left corner. It is laid out once, and drawn in any format."""

    def __init__(self, width: float, height: float, title: str = "") -> None:
        super().__init__()
        self.width, self.height = round(width), round(height)
        self._marks: list[Artist] = []
        if title:
            self.heading([(title, False)], self.width / 2)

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
        """Write a text. `y` is that of the first line's baseline."""
        options = {"horizontalalignment": align, "rotation_mode": "anchor", **options}
        for position, line in enumerate(text.split("\n")):
            if line:
                families = ["sans-serif", *style.other_fonts(line)]
                self._marks.append(_Label(x, y - position * LINE_HEIGHT, line, family=families, **options))

    def heading(self, parts: Sequence[tuple[str, bool]], centre: float) -> None:
        """Write a heading along the top edge. Each part is a text, and whether it is in italics."""
        parts = [(style.shortened(text, int(self.width / 6)), italic) for text, italic in parts if text]
        whole = text_width("".join(text for text, _ in parts), 10)
        size = 10 * min(1, (self.width - 4) / (whole or 1))
        half, y = whole * size / 20, self.height - 13
        x = min(max(centre, half), self.width - half) - half
        for position, (text, italic) in enumerate(parts):
            font: Pen = {"size": size, "style": "italic" if italic else "normal"}
            end = x + text_width(text, size)
            # The first two parts are set from where they meet, so that they still meet in another font.
            if len(parts) == 1:
                self.text(x + half, y, text, **font)
            elif position == 0:
                self.text(x + text_width(text.rstrip(), size), y, text.rstrip(), "right", **font)
            else:
                self.text(end - text_width(text.lstrip(), size), y, text.strip(), "left", **font)
            x = end

    def line(self, x: ArrayLike, y: ArrayLike, pen: Pen) -> None:
        self._marks.append(Line2D(x, y, **pen))

    def veil(self, box: Box) -> None:
        """Nearly hide the lines and colours in a box, so that text on it can be read."""
        pen = {"color": "white", "lw": box.height, "alpha": 0.85, "solid_capstyle": "butt"}
        self.line([box.left, box.left + box.width], [box.bottom + box.height / 2] * 2, pen)

    def fill(self, x: Floats, y: Floats, colour: str) -> None:
        """A polygon for each row of `x` and `y`."""
        polygons = Path.make_compound_path_from_polys(np.stack([x, y], axis=-1))
        self._marks.append(PathPatch(polygons, facecolor=colour, lw=0))

    def image(self, pixels: Pixels, box: Box) -> None:
        self._marks.append(_Cells(pixels, box))

    def colour_bar(self, ramp: Ramp, left: float, bottom: float, width: float) -> None:
        """Draw the key of a colour scale, 40 points high with its labels."""
        plot, ticks = Plot(self, Box(left, bottom + 32, width, 7)), ramp.ticks
        self.image(ramp.gradient[None], plot.box)
        places = ramp.position(np.array(list(ticks)))
        plot.x_axis(dict(zip(places, ticks.values(), strict=True)), ramp.label)

    def legend(self, legend: Legend) -> None:
        """Draw the legend along the bottom edge."""
        for position, row in enumerate(legend.rows, 1):
            x, y = (self.width - sum(each.width for each in row) + 11) / 2, legend.height - _LEGEND_ROW * position
            for name, pen, sample, width in row:
                size = {"ms": min(max(pen.get("ms", 0), 4.5), 8), "markevery": [1]}
                self.line([x, x + sample / 2, x + sample], [y + 3] * 3, {**pen, **size})
                self.text(x + sample + 4, y, name, "left", size=_LEGEND_SIZE)
                x += width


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
            margin = text_width(text) / 2 + 1
            self.sheet.text(min(max(place, margin), self.sheet.width - margin), bottom - 13, text)
        if name:
            half = text_width(name) / 2
            self.sheet.text(min(self.box.left + self.box.width / 2, self.sheet.width - half - 1), bottom - 27, name)

    def y_axis(self, ticks: Mapping[float, str], name: str = "", size: float = 9) -> None:
        places, left = self.up(list(ticks)), self.box.left
        self.sheet.line(*_with_gaps((left, left - _TICK), (places, places)), RULE)
        for place, text in zip(places, ticks.values(), strict=True):
            self.sheet.text(left - 5, place - size / 3 + text.count("\n") * LINE_HEIGHT / 2, text, "right", size=size)
        if name:
            beside = left - 12 - max(map(text_width, ticks.values()), default=0)
            self.sheet.text(max(beside, 9), self.box.bottom + self.box.height / 2, name, rotation=90)


def _with_gaps(x: tuple[ArrayLike, ArrayLike], y: tuple[ArrayLike, ArrayLike]) -> tuple[Floats, Floats]:
    x0, x1, y0, y1, gap = np.broadcast_arrays(*x, *y, [np.nan])
    return np.column_stack([x0, x1, gap]).ravel(), np.column_stack([y0, y1, gap]).ravel()


class _Label(Text):
    """One line of text, set without matplotlib's layout, which would take a quarter of a report's time.

    An SVG viewer aligns the text itself. A PNG image fills it from remembered outlines, since most labels recur.
    """

    def draw(self, renderer: RendererBase) -> None:
        is_pdf = not renderer.flipy()
        if isinstance(renderer, RendererAgg) or (is_pdf and len(self.get_fontfamily()) > 1):  # not all fonts embed
            self._fill(renderer)
        elif not is_pdf:
            x, y = self.get_transform().transform(self.get_position())
            context, font = renderer.new_gc(), self.get_fontproperties()
            context.set_foreground(self.get_color())
            top = renderer.get_canvas_width_height()[1]
            renderer.draw_text(context, x, top - y, self.get_text(), font, self.get_rotation(), mtext=self)
        else:
            super().draw(renderer)

    def _fill(self, renderer: RendererBase) -> None:
        outline, width = _outline(self.get_text(), self.get_fontproperties())
        shift = {"left": 0, "center": -width / 2, "right": -width}[self.get_horizontalalignment()]
        to_sheet = Affine2D().translate(shift, 0).rotate_deg(self.get_rotation()).translate(*self.get_position())
        context = renderer.new_gc()
        context.set_linewidth(0)
        context.set_snap(False)
        to_display = Affine2D(self.get_transform().get_matrix() @ to_sheet.get_matrix())
        renderer.draw_path(context, outline, to_display, to_rgba(self.get_color()))
        context.restore()


@lru_cache(maxsize=2000)
def _outline(text: str, font: FontProperties) -> tuple[Path, float]:
    """The letters' shapes, and their width in points."""
    return TextPath((0, 0), text, prop=font), _width(text, font)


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
            rows, columns = map(evenly_spaced, (round(height), round(width)), self._pixels.shape)
            renderer.draw_image(context, round(left), round(bottom), self._pixels[rows[::-1]].take(columns, axis=1))
        context.restore()
