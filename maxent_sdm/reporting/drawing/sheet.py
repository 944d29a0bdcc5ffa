"""Sheets to draw one panel on, with plots at fixed margins.

matplotlib's Figure, Axes and Artists measure and lay out far more than these figures need, and take several times as
long. So a sheet only collects marks, which `svg` writes and `painting` paints.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from maxent_sdm.arrays import Floats
from maxent_sdm.reporting.drawing import style
from maxent_sdm.reporting.drawing.fonts import text_width
from maxent_sdm.reporting.drawing.marks import Align, Box, Cap, Cells, Fill, Label, Mark, Markers, Stroke
from maxent_sdm.reporting.drawing.style import Pixels, Ramp

Pen = Mapping[str, Any]
"""Any of the properties in `_PLAIN`, and the markers' colours `mfc` and `mec`. They mean what they do in matplotlib."""
Range = tuple[float, float]

RULE: Pen = {"color": style.BLACK, "lw": 0.6}
_PLAIN: Pen = {"color": style.BLACK, "lw": 1.5, "ls": "-", "solid_capstyle": "projecting", "alpha": 1}
_PLAIN = {**_PLAIN, "marker": "", "ms": 6, "mew": 1}
_DASHES = {"-": (), "--": (3.7, 1.6), ":": (1, 1.65)}
_LAYERS = {Cells: 0, Fill: 1, Stroke: 2, Markers: 2, Label: 3}
_TICK = 3.0
_LEGEND_ROW, _LEGEND_SIZE = 13.0, 8.5
LINE_HEIGHT = 10.0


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


class Sheet:
    """One panel, measured in points from its lower left corner. It is laid out once, and drawn in any format."""

    def __init__(self, width: float, height: float, title: str = "") -> None:
        self.width, self.height = round(width), round(height)
        self._marks: list[Mark] = []
        if title:
            self.heading([(title, False)], self.width / 2)

    @property
    def marks(self) -> list[Mark]:
        """Images lie lowest, then fills, lines and text."""
        return sorted(self._marks, key=lambda mark: _LAYERS[type(mark)])

    def text(self, x: float, y: float, text: str, align: Align = "center", **options: Any) -> None:
        """Write a text, with the `options` of a `Label`. `y` is that of the first line's baseline."""
        for position, line in enumerate(text.split("\n")):
            if line:
                self._marks.append(Label(float(x), float(y) - position * LINE_HEIGHT, line, align, **options))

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
        """Draw a line, its markers or both. It has a gap at a missing value."""
        points, pen = np.array([x, y], float).T, {**_PLAIN, **pen}
        known, colour = np.isfinite(points).all(axis=1), pen["color"]
        points[~known] = np.nan
        if pen["ls"] and known.any():
            dashes = [length * pen["lw"] for length in _DASHES[pen["ls"]]]
            cap: Cap = "butt" if dashes else pen["solid_capstyle"]
            self._marks.append(Stroke(points, colour, pen["lw"], dashes, cap, pen["alpha"]))
        if pen["marker"] and known.any():
            inside, edge = pen.get("mfc", colour), pen.get("mec", colour)
            self._marks.append(Markers(points[known], pen["marker"], pen["ms"], inside, edge, pen["mew"]))

    def veil(self, box: Box) -> None:
        """Nearly hide the lines and colours in a box, so that text on it can be read."""
        pen = {"color": "white", "lw": box.height, "alpha": 0.85, "solid_capstyle": "butt"}
        self.line([box.left, box.left + box.width], [box.bottom + box.height / 2] * 2, pen)

    def fill(self, x: Floats, y: Floats, colour: str) -> None:
        """A polygon for each row of `x` and `y`."""
        self._marks.append(Fill(np.stack([x, y], axis=-1), colour))

    def image(self, pixels: Pixels, box: Box) -> None:
        self._marks.append(Cells(pixels, box))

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
                self.line([x, x + sample], [y + 3] * 2, {**pen, "marker": ""})
                self.line([x + sample / 2], [y + 3], {**pen, "ls": "", "ms": min(max(pen.get("ms", 0), 4.5), 8)})
                self.text(x + sample + 4, y, name, "left", size=_LEGEND_SIZE)
                x += width


class Placed(NamedTuple):
    """A sheet, so many points from its figure's top left corner."""

    sheet: Sheet
    left: int
    top: int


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
    ends = np.full((2, np.broadcast(*x, *y).size, 3), np.nan)
    (ends[0, :, 0], ends[0, :, 1]), (ends[1, :, 0], ends[1, :, 1]) = x, y
    return ends[0].ravel(), ends[1].ravel()
