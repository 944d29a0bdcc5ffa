"""A figure made of panels: joined in its files, and separate on a page, so that they reflow on a phone."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from pathlib import Path
from string import ascii_lowercase

import numpy as np

from maxent_sdm.arrays import Floats, Row
from maxent_sdm.atomic import replacing, write_text
from maxent_sdm.progress import Spread
from maxent_sdm.reporting.drawing import painting, svg
from maxent_sdm.reporting.drawing.sheet import Placed, Sheet
from maxent_sdm.reporting.figure_files import DEFAULT_FORMATS, Formats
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
    sheets = [panel.draw() for panel in panels]
    placed, width, height = _lay_out(sheets[:count], chart.columns, sheets[count:])
    groups = list(map(svg.group, placed))
    pictures = [
        Picture(panel.description, svg.address(group, place), place.sheet.width, place.sheet.height)
        for panel, place, group in zip(panels, placed, groups, strict=True)
    ]
    if formats is None:
        return pictures, {}
    if 1 < count <= len(ascii_lowercase):
        placed.append(_letters(placed[:count], width, height))
        groups.append(svg.group(placed[-1]))
    makers: dict[str, Callable[[], bytes]] = {
        "svg": partial(svg.file, groups, width, height),
        "png": partial(painting.png, placed, width, height, formats.dpi),
        "pdf": partial(painting.pdf, placed, width, height),
    }
    return pictures, {kind: makers[kind]() for kind in formats.kinds}


def _lay_out(sheets: Sequence[Sheet], columns: int, below: Sequence[Sheet]) -> tuple[list[Placed], int, int]:
    """The sheets in rows and those `below` centred under them, and the width and height of the whole."""
    widths = [max(sheet.width for sheet in sheets[column::columns]) for column in range(min(columns, len(sheets)))]
    lefts, width, height = [0, *accumulate(widths)], sum(widths), 0
    placed: list[Placed] = []
    for start in range(0, len(sheets), columns):
        row = sheets[start : start + columns]
        placed += [Placed(sheet, left, height) for left, sheet in zip(lefts, row, strict=False)]
        height += max(sheet.height for sheet in row)
    for sheet in below:
        placed.append(Placed(sheet, (width - sheet.width) // 2, height))
        height += sheet.height
    return placed, width, height


def _letters(panels: Sequence[Placed], width: int, height: int) -> Placed:
    """For a paper's caption to refer to. The letters have a sheet of their own, which pages leave out."""
    sheet = Sheet(width, height)
    for letter, panel in zip(ascii_lowercase, panels, strict=False):
        sheet.text(panel.left + 2, height - panel.top - 13, letter, "left", size=10, weight="bold")
    return Placed(sheet, 0, 0)


def _save_numbers(numbers: Sequence[Row] | Mapping[str, Floats], path: Path) -> None:
    if not isinstance(numbers, Mapping):
        write_rows(path, numbers)
        return
    # A map has many thousands of numbers and no text, so they are formatted in one step.
    table = np.column_stack(list(numbers.values()))
    lines = (",".join(["%.9g"] * len(numbers)) + "\n") * len(table) % tuple(table.ravel().tolist())
    write_text(path, ",".join(numbers) + "\n" + lines.replace("nan", ""))
