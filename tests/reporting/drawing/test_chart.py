"""A chart's pictures and files."""

import gc
import re
import weakref
from urllib.parse import unquote

import matplotlib
import numpy as np
from PIL import Image

from maxent_sdm.reporting.drawing.chart import Chart, Panel, draw_chart
from maxent_sdm.reporting.drawing.sheet import Sheet
from maxent_sdm.reporting.figure_files import Formats
from tests.support.pages import svg_labels


def panel(title, height=72):
    def draw():
        sheet = Sheet(144, height, title)
        sheet.line([20, 40], [20, 20], {"marker": "o"})
        return sheet

    return Panel(title, draw)


CHART = Chart([panel("one"), panel("two", 108), panel("three")], [{"n": 1}])


def test_each_picture_has_its_own_panel_and_the_markers_that_it_uses(tmp_path):
    pictures = draw_chart(CHART, tmp_path / "chart")
    documents = [unquote(each.address.partition(",")[2]) for each in pictures]
    assert list(map(svg_labels, documents)) == [["one"], ["two"], ["three"]]
    windows = [re.search(r'viewBox="(.*?)"', svg)[1] for svg in documents]
    assert windows == ["0 0 144 72", "144 0 144 108", "0 108 144 72"]
    for svg in documents:
        (marker,) = set(re.findall(r'href="#(\w+)"', svg))
        assert f'id="{marker}"' in svg
    assert svg_labels((tmp_path / "chart.svg").read_text(encoding="utf-8")) == ["one", "two", "three", "a", "b", "c"]


def test_the_formats_decide_the_files_and_their_resolution(tmp_path):
    draw_chart(CHART, tmp_path / "chart", Formats(("png", "pdf"), dpi=100))
    assert {path.name for path in tmp_path.iterdir()} == {"chart.png", "chart.pdf", "chart.csv"}
    assert (tmp_path / "chart.pdf").read_bytes().startswith(b"%PDF")
    with Image.open(tmp_path / "chart.png") as image:
        assert image.size == (400, 250) and np.allclose(image.info["dpi"], 100, atol=0.1)
        assert image.convert("RGBA").getpixel((399, 249)) == (255, 255, 255, 255)


def test_the_files_are_the_same_each_time_whatever_the_users_matplotlib_settings(tmp_path):
    formats, theirs = Formats(("png", "svg", "pdf")), {"text.usetex": True, "pdf.use14corefonts": True, "font.size": 20}
    draw_chart(CHART, tmp_path / "first", formats)
    with matplotlib.rc_context(theirs):
        draw_chart(CHART, tmp_path / "second", formats)
    for kind in formats.kinds:
        assert (tmp_path / f"first.{kind}").read_bytes() == (tmp_path / f"second.{kind}").read_bytes()


def test_drawing_is_freed_without_the_garbage_collector(tmp_path):
    drawn = []

    def draw():
        sheet = Sheet(144, 72, "Title")
        drawn.append(weakref.ref(sheet))
        return sheet

    gc.disable()
    try:
        draw_chart(Chart([Panel("", draw)]), tmp_path / "chart")
        assert drawn[0]() is None
    finally:
        gc.enable()


def test_a_figure_that_species_share_is_drawn_once_and_saved_for_each(tmp_path):
    drawn = []

    def chart(title):
        return Chart([Panel("", lambda: drawn.append(title) or Sheet(144, 72, title))], identity=(tmp_path, title))

    for name, title in (("first", "same"), ("second", "same"), ("third", "other")):
        draw_chart(chart(title), tmp_path / name)
        assert svg_labels((tmp_path / f"{name}.svg").read_text(encoding="utf-8")) == [title]
    assert drawn == ["same", "other"]
