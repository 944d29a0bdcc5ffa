"""A figure made of panels: joined in its files, and separate on a page, so that they reflow on a phone."""

import io
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from pathlib import Path
from string import ascii_lowercase
from typing import Any, NamedTuple

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from PIL import Image

from maxent_sdm.arrays import Floats, Row
from maxent_sdm.atomic import replacing, write_text
from maxent_sdm.progress import Spread
from maxent_sdm.report.drawing.sheet import POINTS_PER_INCH, Sheet
from maxent_sdm.report.drawing.style import styled
from maxent_sdm.report.drawing.svg import Drawing
from maxent_sdm.report.figure_files import DEFAULT_FORMATS, Formats
from maxent_sdm.tables.writer import write_rows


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
    identity: Hashable = None
    """All that decides its look, if many species may have the same figure. It is then drawn only once."""
    key: Panel | None = None
    """One that all the panels share. It lies below them, and is the last of the pictures."""


@dataclass(frozen=True)
class Picture:
    """A drawn panel, ready for a page. Its size is in points."""

    description: str
    address: str
    width: float
    height: float


class _Place(NamedTuple):
    """Of a panel, in points from the figure's top left corner."""

    left: int
    top: int
    width: int
    height: int


_Drawn = tuple[list[Picture], dict[str, bytes]]
"""A chart's pictures, and its image files by kind."""
_last_drawn: dict[Hashable, _Drawn] = {}


def draw_charts(
    charts: Mapping[str, Chart], folder: Path | None, formats: Formats = DEFAULT_FORMATS, spread: Spread = map
) -> dict[str, list[Picture]]:
    """Draw each chart, and give its pictures by its name. With a folder, also save its files there."""
    names = sorted(charts, key=lambda name: -len(charts[name].panels))  # the slowest first
    return dict(zip(names, spread(partial(_draw_named, charts, folder, formats), names), strict=True))


def _draw_named(charts: Mapping[str, Chart], folder: Path | None, formats: Formats, name: str) -> list[Picture]:
    return draw_chart(charts[name], None if folder is None else folder / name, formats)


def draw_chart(chart: Chart, stem: Path | None = None, formats: Formats = DEFAULT_FORMATS) -> list[Picture]:
    """Draw a chart, and give a picture of each panel. With a `stem`, also save it in files of that name."""
    if not chart.panels:
        return []
    pictures, images = _drawn(chart, formats if stem else None)
    if stem is not None:
        for kind, contents in images.items():
            with replacing(stem.with_name(f"{stem.name}.{kind}")) as path:
                path.write_bytes(contents)
        _save_numbers(chart.numbers, stem.with_name(f"{stem.name}.csv"))
    return pictures


def _drawn(chart: Chart, formats: Formats | None) -> _Drawn:
    if chart.identity is None:
        return _draw(chart, formats)
    if (chart.identity, formats) not in _last_drawn:
        _last_drawn.clear()
        _last_drawn[chart.identity, formats] = _draw(chart, formats)
    return _last_drawn[chart.identity, formats]


def _draw(chart: Chart, formats: Formats | None) -> _Drawn:
    count, panels = len(chart.panels), [*chart.panels, *filter(None, [chart.key])]
    with styled():
        sheets = [panel.draw() for panel in panels]
        figure, places = _lay_out(sheets[:count], chart.columns, sheets[count:])
        if formats and 1 < count <= len(ascii_lowercase):
            _letter(figure, places[:count])
        ids = [str(sheet.get_gid()) for sheet in sheets]
        svg = Drawing(figure, ids)
        images = {kind: _image(figure, svg, kind, formats.dpi) for kind in formats.kinds} if formats else {}
    for sheet in sheets:
        sheet.remove()  # its marks would otherwise wait for the garbage collector
    pictures = [
        Picture(panel.description, svg.address_of(name, *place), place.width, place.height)
        for panel, place, name in zip(panels, places, ids, strict=True)
    ]
    return pictures, images


def _lay_out(sheets: Sequence[Sheet], columns: int, below: Sequence[Sheet]) -> tuple[Figure, list[_Place]]:
    """One figure with the sheets in rows and those `below` centred under them, and the place of each."""
    widths = [max(sheet.width for sheet in sheets[column::columns]) for column in range(min(columns, len(sheets)))]
    lefts, width, height = [0, *accumulate(widths)], sum(widths), 0
    places: list[_Place] = []
    for start in range(0, len(sheets), columns):
        row = sheets[start : start + columns]
        places += [_Place(left, height, sheet.width, sheet.height) for left, sheet in zip(lefts, row, strict=False)]
        height += max(sheet.height for sheet in row)
    for sheet in below:
        places.append(_Place((width - sheet.width) // 2, height, sheet.width, sheet.height))
        height += sheet.height
    figure = Figure((width / POINTS_PER_INCH, height / POINTS_PER_INCH))
    for number, (sheet, place) in enumerate(zip([*sheets, *below], places, strict=True)):
        sheet.set_gid(f"panel_{number}")
        sheet.place(figure, place.left, height - place.top - place.height)
    return figure, places


def _letter(figure: Figure, places: Sequence[_Place]) -> None:
    """For a paper's caption to refer to. The letters have a sheet of their own, which pages leave out."""
    sheet = Sheet(*figure.get_size_inches() * POINTS_PER_INCH)
    for letter, place in zip(ascii_lowercase, places, strict=False):
        sheet.text(place.left + 2, sheet.height - place.top - 13, letter, "left", size=10, weight="bold")
    sheet.place(figure, 0, 0)


def _image(figure: Figure, svg: Drawing, kind: str, dpi: int) -> bytes:
    """The contents of a file of this kind. `svg` was already drawn for the page."""
    if kind == "svg":
        return f"{svg.whole()}\n".encode()
    stream = io.BytesIO()
    if kind == "png":
        figure.set_dpi(dpi)
        _indexed(_opaque_image(figure)).save(stream, kind, compress_level=2, dpi=(dpi, dpi))
    else:
        figure.savefig(stream, format=kind, metadata={"CreationDate": None})
    return stream.getvalue()


def _opaque_image(figure: Figure) -> Image.Image:
    width, height = figure.canvas.get_width_height()
    renderer = RendererAgg(width, height, figure.dpi)
    figure.draw(renderer)
    return Image.frombytes("RGB", (width, height), renderer.buffer_rgba(), "raw", "RGBX")


def _indexed(image: Image.Image) -> Image.Image:
    """In its 256 commonest colours, which hold every ink and colour scale. That is five times as quick to save."""
    sample = image.resize((image.width // 3 + 1, image.height // 3 + 1), Image.Resampling.NEAREST)
    counted: Any = sample.getcolors(sample.width * sample.height)
    # Pillow matches a pixel by the top six bits of each channel, so each such class stands for its commonest colour.
    commonest: dict[bytes, bytes] = {}
    for _, (red, green, blue) in sorted(counted, reverse=True):
        commonest.setdefault(bytes((red & 252, green & 252, blue & 252)), bytes((red, green, blue)))
        if len(commonest) == 256:
            break
    classes = Image.new("P", (1, 1))
    classes.putpalette(b"".join(commonest))
    indexed = image.quantize(palette=classes, dither=Image.Dither.NONE)
    indexed.putpalette(b"".join(commonest.values()))
    return indexed


def _save_numbers(numbers: Sequence[Row] | Mapping[str, Floats], path: Path) -> None:
    if not isinstance(numbers, Mapping):
        write_rows(path, numbers)
        return
    # A map has many thousands of numbers and no text, so they are formatted in one step.
    table = np.column_stack(list(numbers.values()))
    lines = (",".join(["%.9g"] * len(numbers)) + "\n") * len(table) % tuple(table.ravel().tolist())
    write_text(path, ",".join(numbers) + "\n" + lines.replace("nan", ""))
