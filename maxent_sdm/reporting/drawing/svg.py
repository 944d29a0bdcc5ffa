"""Sheets as SVG with real text: together in a file, or each as a picture for a page."""

import base64
import io
import re
from collections.abc import Sequence
from functools import lru_cache
from html import escape

import numpy as np
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from PIL import Image

from maxent_sdm.arrays import Floats
from maxent_sdm.reporting.drawing.fonts import other_fonts
from maxent_sdm.reporting.drawing.marks import Cells, Fill, Label, Mark, Markers, Stroke, marker_style
from maxent_sdm.reporting.drawing.sheet import Placed
from maxent_sdm.reporting.drawing.style import Pixels

_FAMILIES = "'DejaVu Sans', Arial, sans-serif"
_ANCHORS = {"left": "start", "center": "middle", "right": "end"}
_CAPS = {"butt": "butt", "projecting": "square"}
_COMMANDS = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C"}
_GAPS = re.compile("(?:nan nan )+")


def group(placed: Placed) -> str:
    """A sheet's marks. Their y is negated, since SVG measures downward."""
    sheet, left, top = placed
    elements = "".join(_element(mark, f"m{left}_{top}_{number}") for number, mark in enumerate(sheet.marks))
    return f'<g transform="translate({left} {top + sheet.height})">{elements}</g>'


def file(groups: Sequence[str], width: int, height: int) -> bytes:
    return f"{_document(''.join(groups), 0, 0, width, height)}\n".encode(errors="replace")


def address(group: str, placed: Placed) -> str:
    """A data: address of one sheet. Unlike base64, escaping adds little to the images inside."""
    text = _document(group, placed.left, placed.top, placed.sheet.width, placed.sheet.height)
    text = text.encode(errors="replace").decode().encode("ascii", "xmlcharrefreplace").decode()
    for character in "%#\"'<>&\n":
        text = text.replace(character, f"%{ord(character):02X}")
    return f"data:image/svg+xml,{text}"


def _document(content: str, left: int, top: int, width: int, height: int) -> str:
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'width="{width}pt" height="{height}pt" viewBox="{left} {top} {width} {height}" xml:space="preserve" '
        f'font-family="{_FAMILIES}" stroke-linejoin="round">'
        f'<rect x="{left}" y="{top}" width="{width}" height="{height}" fill="white"/>{content}</svg>'
    )


def _element(mark: Mark, name: str) -> str:
    """`name` is unlike that of any other mark in the figure."""
    match mark:
        case Label():
            return _text(mark)
        case Stroke(points, colour, width, dashes, cap, alpha):
            look = f'fill="none" stroke="{colour}" stroke-width="{width:g}" stroke-linecap="{_CAPS[cap]}"'
            if dashes:
                look += f' stroke-dasharray="{dashes[0]:g} {dashes[1]:g}"'
            if alpha < 1:
                look += f' stroke-opacity="{alpha:g}"'
            return f'<path d="{_lines(points)}" {look}/>'
        case Markers(points, shape, size, colour, edge, edge_width):
            join = marker_style(shape).get_joinstyle()
            look = f'fill="{colour}" stroke="{edge}" stroke-width="{edge_width:g}" stroke-linejoin="{join}"'
            uses = _for_points(f'<use xlink:href="#{name}" x="%g" y="%g"/>', points)
            return f'<g><defs><path id="{name}" d="{_marker(shape, size)}" {look}/></defs>{uses}</g>'
        case Fill(polygons, colour):
            return f'<path d="{"".join(map(_lines, polygons))}" fill="{colour}"/>'
        case Cells(pixels, (left, bottom, width, height)):
            return (
                f'<image x="{left:g}" y="{-bottom - height:g}" width="{width:g}" height="{height:g}" '
                'preserveAspectRatio="none" style="image-rendering:crisp-edges;image-rendering:pixelated" '
                f'xlink:href="data:image/png;base64,{base64.b64encode(_png(pixels)).decode()}"/>'
            )


def _text(label: Label) -> str:
    """The viewer aligns it, so that it lies right in any font."""
    x, y = f"{label.x:.2f}", f"{-label.y:.2f}"
    look = f'font-size="{label.size:g}" text-anchor="{_ANCHORS[label.align]}"'
    if label.color != "black":
        look += f' fill="{label.color}"'
    if (label.style, label.weight) != ("normal", "normal"):
        look += f' font-style="{label.style}" font-weight="{label.weight}"'
    if label.rotation:
        look += f' transform="rotate({-label.rotation:g} {x} {y})"'
    if others := other_fonts(label.text):
        look += f' font-family="{_FAMILIES}, {escape(", ".join(map(repr, others)))}"'
    return f'<text x="{x}" y="{y}" {look}>{escape(label.text, quote=False)}</text>'


def _for_points(pattern: str, points: Floats) -> str:
    return pattern * len(points) % tuple((points * (1, -1)).round(2).ravel().tolist())


def _lines(points: Floats) -> str:
    return _GAPS.sub("M", "nan nan " + _for_points("%g %g ", points)).rstrip("M ")


@lru_cache(maxsize=200)
def _marker(shape: str | Path, size: float) -> str:
    style = marker_style(shape)
    steps = style.get_path().iter_segments(style.get_transform() + Affine2D().scale(size), simplify=False)
    return "".join(
        "z" if code == Path.CLOSEPOLY else _COMMANDS[code] + _for_points("%g %g ", points.reshape(-1, 2))
        for points, code in steps
    )


def _png(pixels: Pixels) -> bytes:
    """At one byte a cell or less, in place of four, if it has few enough colours."""
    image, stream = Image.fromarray(pixels), io.BytesIO()
    if counted := image.getcolors(256):
        colours = np.sort(np.array([colour for _, colour in counted], np.uint8).view(np.uint32).ravel())
        image = Image.fromarray(np.searchsorted(colours, pixels.view(np.uint32)[..., 0]).astype(np.uint8))
        image.putpalette(colours.tobytes(), "RGBA")
    image.save(stream, "png")
    return stream.getvalue()
