"""Every kind of page in headless Chromium, at the width of a phone and of a desktop."""

import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest

from maxent_sdm.data.grid import Grid
from maxent_sdm.report.drawing.chart import Chart, draw_chart
from maxent_sdm.report.drawing.maps import map_panel
from maxent_sdm.report.drawing.style import Classes
from maxent_sdm.report.surface import Surface

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --dump-dom"
)
MEASURE = """
<pre id="found"></pre><script>
onload = () => {
  const pages = [...document.querySelectorAll("iframe")].map(frame => {
    const page = frame.contentDocument, images = [...page.images];
    return {
      name: frame.title,
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      images: images.length,
      broken: images.filter(image => !image.naturalWidth).length,
      smallest: Math.min(...images.map(image => image.width / image.naturalWidth)),
      fetched: frame.contentWindow.performance.getEntriesByType("resource").length,
    };
  });
  const map = document.querySelector("img"), pen = new OffscreenCanvas(100, 100).getContext("2d");
  pen.drawImage(map, 0, 0, 100, 100);
  const colours = [[35, 25], [75, 25], [35, 65], [75, 65]].map(at => [...pen.getImageData(...at, 1, 1).data]);
  found.textContent = JSON.stringify({pages, colours});
};
</script>
"""


def corner_map():
    surface = Surface(np.array([[0.0, 1], [0, 0]]), Grid(0, 2, (1, 1), 2, 2))
    return draw_chart(Chart([map_panel("Map", surface, Classes(("no", "yes"), ("#00ff00", "#ff0000")))]))[0].address


@pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on PATH")
def test_pages_fit_the_screen_and_show_every_picture(
    run, species_folder, projection, evaluation, selection_bias, tmp_path
):
    pages = [*(folder / "report.html" for folder in (run, species_folder, projection, selection_bias)), evaluation]
    frames = "".join(
        f'<iframe title="{page.parent.name} {width}" width="{width}" srcdoc="{html.escape(page.read_text("utf-8"))}">'
        "</iframe>"
        for page in pages
        for width in (375, 1280)
    )
    harness = tmp_path / "harness.html"
    harness.write_text(f'<!DOCTYPE html><meta charset="utf-8"><img src="{corner_map()}">{frames}{MEASURE}', "utf-8")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [CHROMIUM, *FLAGS.split(), *as_root, f"--user-data-dir={tmp_path / 'profile'}", harness.as_uri()]
    shown = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=180, check=True).stdout
    found = json.loads(re.search(r'<pre id="found">(.*?)</pre>', shown)[1])

    assert len(found["pages"]) == 2 * len(pages)
    for page in found["pages"]:
        assert page["images"] and (page["overflow"], page["broken"], page["fetched"]) == (0, 0, 0), page
        assert page["smallest"] > 0.6, page  # below this a figure's type cannot be read
    green, red = [0, 255, 0, 255], [255, 0, 0, 255]
    assert found["colours"] == [green, red, green, green]  # north is up in SVG too
