"""Sheets as PNG and PDF, painted straight onto matplotlib's renderers, whatever the user's matplotlibrc says."""

import io
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Transform
from numpy.typing import NDArray

from maxent_sdm.arrays import Floats
from maxent_sdm.reporting.drawing.fonts import allowing_missing_letters, font_file, other_fonts, outline
from maxent_sdm.reporting.drawing.marks import Cells, Fill, Label, Markers, Stroke, marker_style
from maxent_sdm.reporting.drawing.png import png_file
from maxent_sdm.reporting.drawing.sheet import Placed
from maxent_sdm.reporting.drawing.style import Pixels
from maxent_sdm.reporting.surface import evenly_spaced

_POINTS_PER_INCH = 72
_SHIFTS = {"left": 0, "center": -0.5, "right": -1}
_STAMPING = GraphicsContextBase()


def png(sheets: Sequence[Placed], width: int, height: int, dpi: int) -> bytes:
    renderer = RendererAgg(width * dpi // _POINTS_PER_INCH, height * dpi // _POINTS_PER_INCH, dpi)
    _pixels_of(renderer).fill(0xFFFFFFFF)
    _paint(renderer, sheets, height)
    return png_file(_pixels_of(renderer), dpi)


def pdf(sheets: Sequence[Placed], width: int, height: int) -> bytes:
    from matplotlib.backends.backend_pdf import PdfFile, RendererPdf

    stream, inches = io.BytesIO(), (width / _POINTS_PER_INCH, height / _POINTS_PER_INCH)
    with matplotlib.rc_context(), allowing_missing_letters():
        matplotlib.rcdefaults()
        matplotlib.rcParams["pdf.fonttype"] = 42  # journals refuse the default, Type 3
        file = PdfFile(stream, {"CreationDate": None})
        file.newPage(*inches)
        renderer = RendererPdf(file, _POINTS_PER_INCH, *inches[::-1])
        _paint(renderer, sheets, height)
        renderer.finalize()
        file.finalize()
        file.close()
    return stream.getvalue()


def _paint(renderer: RendererBase, sheets: Sequence[Placed], height: int) -> None:
    scale: Any = renderer.points_to_pixels(1)
    for sheet, left, top in sheets:
        to_page = Affine2D().translate(left, height - top - sheet.height).scale(scale)
        for mark in sheet.marks:
            match mark:
                case Label():
                    _label(renderer, mark, to_page)
                case Stroke():
                    _stroke(renderer, mark, to_page)
                case Markers():
                    _markers(renderer, mark, to_page)
                case Fill(polygons, colour):
                    _fill(renderer, Path.make_compound_path_from_polys(polygons), to_page, colour, snap=None)
                case Cells():
                    _cells(renderer, mark, to_page)


def _fill(renderer: RendererBase, shapes: Path, to_page: Transform, colour: str, snap: bool | None) -> None:
    context = renderer.new_gc()
    context.set_linewidth(0)
    context.set_snap(snap)
    renderer.draw_path(context, shapes, to_page, to_rgba(colour))


def _label(renderer: RendererBase, label: Label, to_page: Affine2D) -> None:
    """A PDF has it as text, unless it needs other fonts, since not all of them embed."""
    if isinstance(renderer, RendererAgg):
        (scale, _, left), (_, _, bottom), _ = to_page.get_matrix().tolist()
        stamp, x, y = _stamp(label._replace(x=0, y=0), scale)
        renderer.draw_image(_STAMPING, round(left + label.x * scale) + x, round(bottom + label.y * scale) + y, stamp)
        return
    shapes, to_sheet = _set(label)
    if other_fonts(label.text):
        _fill(renderer, shapes, to_sheet + to_page, label.color, snap=False)
        return
    context, font = renderer.new_gc(), FontProperties(fname=font_file(label.style, label.weight), size=label.size)
    context.set_foreground(label.color)
    x, y = (to_sheet + to_page).transform((0, 0))
    renderer.draw_text(context, x, y, label.text, font, label.rotation)


def _set(label: Label) -> tuple[Path, Affine2D]:
    """The shapes of its letters, and what puts them in place on its sheet."""
    shapes, width = outline(label.text, label.style, label.weight)
    aligned = Affine2D().translate(_SHIFTS[label.align] * width, 0)
    return shapes, aligned.scale(label.size).rotate_deg(label.rotation).translate(label.x, label.y)


@lru_cache(maxsize=500)
def _stamp(label: Label, scale: float) -> tuple[Pixels, int, int]:
    """A label's pixels from the bottom row up, and where they start. Most labels recur, and copying is quick."""
    shapes, to_sheet = _set(label)
    corners = to_sheet.scale(scale).transform(np.vstack([shapes.vertices, (0, 0)]))
    (left, bottom), (right, top) = np.floor(corners.min(axis=0)), np.floor(corners.max(axis=0)) + 1
    renderer = RendererAgg(right - left, top - bottom, _POINTS_PER_INCH)
    _fill(renderer, shapes, to_sheet.translate(-left, -bottom), label.color, snap=False)
    return np.asarray(renderer.buffer_rgba())[::-1].copy(), int(left), int(bottom)


def _stroke(renderer: RendererBase, stroke: Stroke, to_page: Affine2D) -> None:
    context = renderer.new_gc()
    context.set_foreground(to_rgba(stroke.colour, stroke.alpha), isRGBA=True)
    context.set_linewidth(stroke.width)
    context.set_capstyle(stroke.cap)
    if stroke.dashes:
        context.set_dashes(0, stroke.dashes)
    renderer.draw_path(context, _path(stroke.points), to_page)


def _markers(renderer: RendererBase, markers: Markers, to_page: Affine2D) -> None:
    context, style, size = renderer.new_gc(), marker_style(markers.shape), markers.size * to_page.get_matrix()[0, 0]
    context.set_foreground(markers.edge)
    context.set_linewidth(markers.edge_width)
    context.set_joinstyle(style.get_joinstyle())
    least_snapped = style.get_snap_threshold()
    context.set_snap(None if least_snapped is None else bool(size >= least_snapped))
    colour = None if markers.colour == "none" else to_rgba(markers.colour)
    sized = style.get_transform() + Affine2D().scale(size)
    renderer.draw_markers(context, style.get_path(), sized, _path(markers.points), to_page, colour)


def _path(points: Floats) -> Path:
    path = Path(points)
    path.should_simplify, path.simplify_threshold = len(points) >= 128, 1 / 9  # matplotlib's defaults
    return path


def _cells(renderer: RendererBase, cells: Cells, to_page: Affine2D) -> None:
    """As they are in a PDF, and by their nearest pixel in a PNG."""
    left, bottom = to_page.transform(cells.box[:2])
    width, height = np.multiply(cells.box[2:], to_page.get_matrix()[0, 0])
    if not isinstance(renderer, RendererAgg):
        stretch = Affine2D().scale(width, -height).translate(0, height)
        renderer.draw_image(renderer.new_gc(), left, bottom, cells.pixels, stretch)
        return
    under = _pixels_of(renderer)[::-1][round(bottom) :, round(left) :][: round(height), : round(width)][::-1]
    rows, columns = map(evenly_spaced, under.shape, cells.pixels.shape)
    colours = cells.pixels.view(np.uint32)[..., 0].take(columns, axis=1)[rows]
    np.copyto(under, colours, where=colours != 0)


def _pixels_of(renderer: RendererAgg) -> NDArray[np.uint32]:
    """Its own memory, with one number for each pixel's four channels."""
    return np.asarray(renderer.buffer_rgba()).view(np.uint32)[..., 0]
