"""Redraw the pictures of the README and the tutorial, by running the tutorial: python -m benchmarks.pictures

It needs `chromium` on the path.
"""

import io
import os
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.measure import ROOT, SDM
from maxent_sdm.layers.cells import read_preview
from maxent_sdm.reporting.drawing.chart import Chart, draw_chart
from maxent_sdm.reporting.drawing.maps import map_panel
from maxent_sdm.reporting.drawing.overlays import Points
from maxent_sdm.reporting.drawing.style import Ramp, suitability_ramp
from maxent_sdm.reporting.surface import SMALL_SIDE, Surface

SAMPLE = ROOT / "sample_data"
IMAGES = ROOT / "docs" / "images"
SPECIES, FOLDER = "Virtual bird 1", "Virtual_bird_1"
_PANEL_WIDTH = 270
_FIGURE_WIDTH = 720
_FIRST_SCREEN = "1100,720"


def main() -> None:
    commands = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text("utf-8"), re.DOTALL)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "sample_data").symlink_to(SAMPLE)
        path = f"{Path(SDM).parent}{os.pathsep}{os.environ['PATH']}"
        subprocess.run(["sh", "-ec", "".join(commands)], cwd=scratch, env=os.environ | {"PATH": path}, check=True)
        runs = scratch / "tutorial"
        _save(_screenshot(runs / "corrected" / FOLDER / "report.html"), "report")
        _save(_correction(runs), "sample_correction")
        _save(runs / "future" / "figures" / "summary.png", "tutorial_future", _FIGURE_WIDTH)
        _save(runs / "surveyed" / FOLDER / "figures" / "probability.png", "tutorial_probability", _FIGURE_WIDTH)


def _screenshot(page: Path) -> Path:
    picture = page.with_suffix(".png")
    flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--hide-scrollbars"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []  # Chromium does not start as root without it
    flags += [f"--window-size={_FIRST_SCREEN}", f"--screenshot={picture}"]
    subprocess.run(["chromium", *flags, page.as_uri()], check=True, capture_output=True)
    return picture


def _correction(runs: Path) -> Path:
    """The truth beside the maps without and with correction."""
    records = pd.read_csv(SAMPLE / "occurrences.csv").query("species == @SPECIES")
    truth = Surface(*read_preview(SAMPLE / "truth" / f"{FOLDER}.tif", SMALL_SIDE))
    key = Ramp("Probability of presence", "viridis", 0, float(np.nanmax(truth.values)))
    points = [Points("Records", records.longitude.to_numpy(), records.latitude.to_numpy())]
    panels = [map_panel("Simulated truth, biased records", truth, key, points=points, width=_PANEL_WIDTH)]
    for title, run in (("Uncorrected", runs / "plain"), ("Corrected", runs / "corrected")):
        surface = Surface(*read_preview(run / FOLDER / "suitability.tif", SMALL_SIDE))
        scored = f"{title}: survey AUC {_survey_auc(run):.2f}"
        panels.append(map_panel(scored, surface, suitability_ramp("cloglog"), width=_PANEL_WIDTH))
    draw_chart(Chart(panels, columns=3), runs / "correction")
    return runs / "correction.png"


def _survey_auc(run: Path) -> float:
    survey = ["--sites", SAMPLE / "survey.csv", "--layers", SAMPLE / "layers"]
    scores = subprocess.run([SDM, "evaluate", run, *survey], check=True, capture_output=True).stdout
    return float(pd.read_csv(io.BytesIO(scores)).auc[0])


def _save(source: Path, name: str, most_width: int = 1800) -> None:
    """In 256 colours, which keeps the repository small."""
    target = IMAGES / f"{name}.png"
    with Image.open(source) as opened:
        image = opened.convert("RGB")
    image.thumbnail((most_width, image.height))
    image.quantize(256, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE).save(target, optimize=True)
    print(f"{target}: {target.stat().st_size / 1000:.0f} kB")


if __name__ == "__main__":
    main()
