"""Every kind of page in headless Chromium, at the width of a phone and of a desktop."""

import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest

from maxent_sdm.geo.grid import Grid
from maxent_sdm.reporting.drawing.chart import Chart, draw_chart
from maxent_sdm.reporting.drawing.maps import map_panel
from maxent_sdm.reporting.drawing.style import Classes
from maxent_sdm.reporting.index import write_index
from maxent_sdm.reporting.surface import Surface
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.run_folder import RunFolder
from maxent_sdm.store.run_record import RunRecord
from tests.support.analyses import result_with

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on PATH")
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --dump-dom"
)
MEASURE = """
<pre id="found"></pre><script>
onload = () => {
  const pages = [...document.querySelectorAll("iframe")].map(frame => {
    const page = frame.contentDocument, images = [...page.images];
    frame.contentWindow.dispatchEvent(new Event("beforeprint"));
    return {
      name: frame.title,
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      folded: page.querySelectorAll("details:not([open])").length,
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
USE_INDEX = """
<pre id="found"></pre><script>
onload = () => {
  const shown = () => [...document.querySelectorAll(".species tbody tr:not([hidden])")]
    .map(row => row.innerText.split(" ")[0]);
  const sorted = () => (document.querySelectorAll(".species th button")[2].click(), shown());
  const filtered = (name, value) => {
    filters.reset();
    filters.elements[name].value = value;
    filters.dispatchEvent(new Event("input"));
    return shown();
  };
  found.textContent = JSON.stringify([
    sorted(), sorted(), filtered("auc", 0.75), filtered("concern", "no-skill"), filtered("species", "OW"),
  ]);
};
</script>
"""


def corner_map():
    surface = Surface(np.array([[0.0, 1], [0, 0]]), Grid(0, 2, (1, 1), 2, 2))
    return draw_chart(Chart([map_panel("Map", surface, Classes(("no", "yes"), ("#00ff00", "#ff0000")))]))[0].address


def found_by(document, folder):
    """What the document's script leaves in its #found."""
    harness = folder / "harness.html"
    harness.write_text(document, "utf-8")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [CHROMIUM, *FLAGS.split(), *as_root, f"--user-data-dir={folder / 'profile'}", harness.as_uri()]
    shown = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=180, check=True).stdout
    return json.loads(re.search(r'<pre id="found">(.*?)</pre>', shown)[1])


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
    found = found_by(f'<!DOCTYPE html><meta charset="utf-8"><img src="{corner_map()}">{frames}{MEASURE}', tmp_path)

    assert len(found["pages"]) == 2 * len(pages)
    for page in found["pages"]:
        assert page["images"] and (page["overflow"], page["broken"], page["fetched"]) == (0, 0, 0), page
        assert page["folded"] == 0, page  # everything prints
        assert page["smallest"] > 0.6, page  # below this a figure's type cannot be read
    green, red = [0, 255, 0, 255], [255, 0, 0, 255]
    assert found["colours"] == [green, red, green, green]  # north is up in SVG too


def test_many_concerns_leave_the_verdict_and_the_map_on_a_phones_first_screen(species_folder, tmp_path):
    page = (species_folder / "report.html").read_text("utf-8")
    page = re.sub(r'(?s)(id="concerns">.*?</h2>)', r"\1" + f"<p>{'A long concern. ' * 20}</p>" * 5, page, count=1)
    script = """onload = () => found.textContent = JSON.stringify(["#concerns h2", "#map img", "#concerns p"].map(
      name => document.querySelector("iframe").contentDocument.querySelector(name).getBoundingClientRect().top))"""
    frame = f'<iframe width="375" srcdoc="{html.escape(page)}"></iframe>'
    verdict, picture, reasons = found_by(f'{frame}<pre id="found"></pre><script>{script}</script>', tmp_path)
    assert verdict < picture < min(reasons, 400)


def test_the_index_sorts_and_filters(tmp_path):
    settings, run = Settings(occurrences="records.csv", layers=["env"]), RunFolder(tmp_path)
    results = [result_with(name, auc=auc) for name, auc in {"ant": 0.8, "bee": None, "cow": 0.5, "owl": 0.9}.items()]
    record = RunRecord.start("sdm fit", settings, [], [], 1)
    write_index(run.report, results, settings, record, notices=[], pages={}, maps={})
    rising, falling, *filtered = found_by(run.report.read_text("utf-8") + USE_INDEX, tmp_path)
    assert (rising, falling) == (["cow", "ant", "owl", "bee"], ["owl", "ant", "cow", "bee"])
    assert filtered == [["owl", "ant"], ["cow"], ["owl", "cow"]]
