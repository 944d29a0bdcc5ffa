"""Labels filled from outlines must lie where matplotlib would set them."""

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from maxent_sdm.report.drawing.sheet import Sheet
from maxent_sdm.report.drawing.style import styled


def inked_box(figure):
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    rows, columns = np.nonzero(np.asarray(canvas.buffer_rgba())[..., 0] < 128)
    return np.array([rows.min(), rows.max(), columns.min(), columns.max()])


@pytest.mark.parametrize("align", ["left", "center", "right"])
@pytest.mark.parametrize("options", [{}, {"rotation": 90}, {"size": 7}, {"weight": "bold", "style": "italic"}])
def test_a_label_lies_where_matplotlib_sets_it(align, options):
    text = "Bradypus $x$ −0.5°"
    with styled():
        ours, theirs = (Figure((4, 4), dpi=200) for _ in range(2))
        sheet = Sheet(288, 288)
        sheet.text(144, 144, text, align, **options)
        sheet.place(ours, 0, 0)
        theirs.text(0.5, 0.5, text, ha=align, rotation_mode="anchor", **options)
        assert np.abs(inked_box(ours) - inked_box(theirs)).max() <= 2
