"""Marks must lie where matplotlib's own artists would put them."""

import io

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image

from maxent_sdm.reporting.drawing import painting, svg
from maxent_sdm.reporting.drawing.sheet import Placed, Sheet


def ours(sheet):
    return np.asarray(Image.open(io.BytesIO(painting.png([Placed(sheet, 0, 0)], 288, 288, 200))).convert("RGB"))


def theirs(figure):
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3]


def inked_box(pixels):
    rows, columns = np.nonzero(pixels[..., 0] < 128)
    return np.array([rows.min(), rows.max(), columns.min(), columns.max()])


@pytest.mark.parametrize("align", ["left", "center", "right"])
@pytest.mark.parametrize("options", [{}, {"rotation": 90}, {"size": 7}, {"weight": "bold", "style": "italic"}])
def test_a_label_lies_where_matplotlib_sets_it(align, options):
    text, sheet, figure = "Bradypus $x$ −0.5°", Sheet(288, 288), Figure((4, 4), dpi=200)
    sheet.text(144, 144, text, align, **options)
    with matplotlib.rc_context({"font.size": 9, "text.parse_math": False, "text.hinting": "no_hinting"}):
        figure.text(0.5, 0.5, text, ha=align, rotation_mode="anchor", **options)
        assert np.abs(inked_box(ours(sheet)) - inked_box(theirs(figure))).max() <= 2


@pytest.mark.parametrize(
    "pen",
    [
        {"ls": "--", "lw": 1.2},
        {"ls": ":", "marker": "^"},
        {"lw": 9, "alpha": 0.5, "solid_capstyle": "butt"},
        {"ls": "", "marker": "o", "ms": 10, "mfc": "none"},
        {"ls": "", "marker": "s", "mfc": "white", "mec": "#0072b2", "mew": 0.5},
    ],
)
def test_a_pen_draws_what_it_does_in_matplotlib(pen):
    x, y = np.array([[20, 100, np.nan, 150, 200, 260], [30, 200, 0, 50, 250, 40]])
    sheet, figure = Sheet(288, 288), Figure((4, 4), dpi=200)
    sheet.line(x, y, {"color": "#d55e00", **pen})
    figure.add_artist(Line2D(x / 288, y / 288, color="#d55e00", **pen))
    assert np.abs(ours(sheet).astype(int) - theirs(figure)).max() <= 16


def test_an_svg_line_breaks_at_missing_values():
    sheet = Sheet(100, 100)
    sheet.line([np.nan, 1, 2, 3, np.inf, 5, 6, 7], [0, 10, 20, np.nan, 0, 50, 60, np.nan], {})
    assert 'd="M1 -10 2 -20 M5 -50 6 -60"' in svg.group(Placed(sheet, 0, 0))


@pytest.mark.parametrize("text", [" ", "\u200b"])
def test_a_label_without_ink_leaves_the_paper_white(text):
    sheet = Sheet(288, 288)
    sheet.text(144, 144, text)
    assert (ours(sheet) == 255).all()
