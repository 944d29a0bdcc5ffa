"""A figure made of panels: separate on a page, so that they reflow on a phone, and joined in its files."""

import base64
import io
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from PIL import Image

from maxent_sdm.atomic import replacing, write_text
from maxent_sdm.data.arrays import Floats, Row
from maxent_sdm.progress import Spread
from maxent_sdm.report.drawing.canvas import Sheet
from maxent_sdm.report.drawing.style import DPI, styled
from maxent_sdm.report.page import svg_address
from maxent_sdm.tables.writer import write_rows

_SVG_START = (
    '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
    'width="{0:g}pt" height="{1:g}pt" viewBox="0 0 {0:g} {1:g}">'
)


@dataclass(frozen=True, eq=False)
class Panel:
    description: str
    """For readers who cannot see it."""
    draw: Callable[[], Sheet]


@dataclass(frozen=True, eq=False)
class Chart:
    panels: Sequence[Panel]
    numbers: Sequence[Row] | Mapping[str, Floats] = ()
    """What its CSV file holds: rows, or numeric columns."""
    columns: int = 2


@dataclass(frozen=True)
class Picture:
    """A drawn panel."""

    description: str
    body: str
    width: float
    height: float

    @property
    def address(self) -> str:
        return svg_address(_document(self.body, self.width, self.height))


def draw_charts(charts: Mapping[str, Chart], folder: Path | None, spread: Spread = map) -> dict[str, list[Picture]]:
    """Each chart's pictures. With a folder, also its SVG, PNG and CSV file."""
    names = sorted(charts, key=lambda name: -len(charts[name].panels))  # the slowest first
    return dict(zip(names, spread(partial(_draw_named, charts, folder), names), strict=True))


def _draw_named(charts: Mapping[str, Chart], folder: Path | None, name: str) -> list[Picture]:
    return draw_chart(charts[name], None if folder is None else folder / name)


def draw_chart(chart: Chart, stem: Path | None = None) -> list[Picture]:
    pictures, images = [], []
    with styled():
        for each in chart.panels:
            figure = each.draw().figure
            pictures.append(_picture(figure, each.description))
            if stem is not None:
                images.append(_image(figure))
    if stem is not None:
        _write_joined(stem, pictures, images, chart.columns)
        _write_numbers(stem.with_suffix(".csv"), chart.numbers)
    return pictures


def _document(body: str, width: float, height: float) -> str:
    return f"{_SVG_START.format(width, height)}{body}</svg>"


def _picture(figure: Figure, description: str) -> Picture:
    stream = io.StringIO()
    FigureCanvasSVG(figure).print_svg(stream, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    svg = stream.getvalue()
    body = svg[svg.index(">", svg.index("<svg")) + 1 : svg.rindex("</svg>")]
    body = re.sub(r'<g id="[^"]*"', "<g", body)  # they would repeat among joined panels
    body = re.sub(r'(?<=data:image/png;base64,)[^"]+', _with_palette, body)
    body = re.sub(r' d="[^"]*"', lambda path: re.sub(r"(\.\d\d)\d+", r"\1", path[0]), body)
    width, height = (figure.get_size_inches() * 72).round().tolist()
    return Picture(description, re.sub(r"\s*\n\s*", " ", body).replace("> <", "><"), width, height)


def _with_palette(encoded: re.Match[str]) -> str:
    """The same PNG image at one byte a cell or less, in place of four."""
    pixels = np.array(Image.open(io.BytesIO(base64.b64decode(encoded[0]))).convert("RGBA")).view(np.uint32)[..., 0]
    colours = np.unique(pixels)
    if len(colours) > 256:
        return encoded[0]
    image, stream = Image.fromarray(np.searchsorted(colours, pixels).astype(np.uint8)), io.BytesIO()
    image.putpalette(colours.tobytes(), "RGBA")
    image.save(stream, "png")
    return base64.b64encode(stream.getvalue()).decode()


def _image(figure: Figure) -> Image.Image:
    figure.dpi = DPI  # the SVG backend leaves it at 72
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba()))


def _write_joined(stem: Path, pictures: Sequence[Picture], images: Iterable[Image.Image], columns: int) -> None:
    step, places, height = max(each.width for each in pictures), [], 0.0
    for start in range(0, len(pictures), columns):
        row = pictures[start : start + columns]
        places += [(column * step, height) for column in range(len(row))]
        height += max(each.height for each in row)
    width, zoom = step * min(columns, len(pictures)), DPI / 72
    placed = zip(places, pictures, strict=True)
    body = "\n".join(f'<g transform="translate({x:g} {y:g})">{each.body}</g>' for (x, y), each in placed)
    write_text(stem.with_suffix(".svg"), _document(body, width, height) + "\n")
    joined = Image.new("RGB", (math.ceil(width * zoom), math.ceil(height * zoom)), "white")
    for (x, y), image in zip(places, images, strict=True):
        joined.paste(image, (round(x * zoom), round(y * zoom)))
    with replacing(stem.with_suffix(".png")) as path:
        joined.save(path, "png", compress_level=3, dpi=(DPI, DPI))


def _write_numbers(path: Path, numbers: Sequence[Row] | Mapping[str, Floats]) -> None:
    if not isinstance(numbers, Mapping):
        write_rows(path, numbers)
        return
    # A map has many thousands of numbers and no text, so they are formatted in one step.
    table = np.column_stack(list(numbers.values()))
    lines = (",".join(["%.9g"] * len(numbers)) + "\n") * len(table) % tuple(table.ravel().tolist())
    write_text(path, ",".join(numbers) + "\n" + lines.replace("nan", ""))
