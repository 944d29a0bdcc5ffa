"""Colour scales."""

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.ticker import MaxNLocator
from PIL import Image

from maxent_sdm.reporting.drawing import fonts
from maxent_sdm.reporting.drawing.chart import Chart, Panel, draw_chart
from maxent_sdm.reporting.drawing.sheet import Sheet
from maxent_sdm.reporting.drawing.style import Ramp, change_ramp, log_ramp, round_ticks
from maxent_sdm.reporting.figure_files import Formats


def test_novelty_changes_colour_exactly_at_zero():
    (novel, familiar, missing) = Ramp("", "novelty", -50, 50).pixels(np.array([-1e-3, 0, np.nan])).astype(int)
    assert novel[0] > novel[2] + 100 and familiar[2] >= familiar[0] and missing[3] == 0


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.floats(-1e30, 1e30) | st.just(np.nan), min_size=1, max_size=5))
def test_a_ramp_colours_any_values_and_has_ticks(numbers):
    values = np.array(numbers)
    for ramp in (log_ramp("", "viridis", values), change_ramp("", values)):
        assert np.array_equal(ramp.pixels(values)[:, 3] == 0, np.isnan(values))
        assert ramp.ticks


def test_round_ticks_are_those_that_matplotlib_would_choose():
    random = np.random.default_rng(0)
    for _ in range(500):
        low, high = np.sort(random.normal(size=2) + random.choice([0, 50])) * 10 ** random.uniform(-4, 6)
        most, whole = int(random.integers(1, 8)), bool(random.integers(2))
        ticks = MaxNLocator(most, steps=[1, 2, 2.5, 5, 10], integer=whole).tick_values(low, high)
        inside = ticks[(low <= ticks) & (ticks <= high)]
        assert list(round_ticks(low, high, most, whole=whole)) == pytest.approx(inside, abs=(high - low) * 1e-9)


def test_letters_that_our_font_lacks_come_from_an_installed_one(tmp_path, monkeypatch):
    """The font is made here, with a filled square for the one letter."""
    pen, builder = TTGlyphPen(None), FontBuilder(1000)
    pen.moveTo((0, 0))
    for corner in ((0, 900), (900, 900), (900, 0)):
        pen.lineTo(corner)
    pen.closePath()
    builder.setupGlyphOrder([".notdef", "tree"])
    builder.setupCharacterMap({ord("樹"): "tree"})
    builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "tree": pen.glyph()})
    builder.setupHorizontalMetrics({".notdef": (1000, 0), "tree": (1000, 0)})
    builder.setupHorizontalHeader(ascent=900, descent=-100)
    builder.setupNameTable({"familyName": "Squares", "styleName": "Regular"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(tmp_path / "squares.ttf")
    monkeypatch.setattr(fonts, "_installed_fonts", lambda: [str(tmp_path / "squares.ttf")])
    assert not fonts.other_fonts("Ñandú") and list(fonts.other_fonts("a 樹")) == ["Squares"]

    def draw():
        sheet = Sheet(100, 100)
        sheet.text(50, 10, "樹", size=80)
        return sheet

    draw_chart(Chart([Panel("", draw)]), tmp_path / "letter", Formats(("png", "pdf"), 72))
    assert (np.asarray(Image.open(tmp_path / "letter.png").convert("L"))[25:85, 15:75] == 0).all()


@pytest.mark.filterwarnings("error")
def test_a_letter_that_no_font_has_is_drawn_without_a_warning(tmp_path, monkeypatch):
    monkeypatch.setattr(fonts, "_installed_fonts", list)
    draw_chart(Chart([Panel("", lambda: Sheet(100, 30, "獺"))]), tmp_path / "letter", Formats(("png", "pdf")))
    assert np.asarray(Image.open(tmp_path / "letter.png").convert("L")).min() < 128
