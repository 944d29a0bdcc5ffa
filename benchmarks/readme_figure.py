"""Redraw the README's figure from the sample data: python -m benchmarks.readme_figure"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.measure import ROOT, SDM
from maxent_sdm.layers.cells import read_preview
from maxent_sdm.report.drawing.chart import Chart, draw_chart
from maxent_sdm.report.drawing.maps import map_panel
from maxent_sdm.report.drawing.overlays import Points
from maxent_sdm.report.drawing.style import Ramp, suitability_ramp
from maxent_sdm.report.surface import SMALL_SIDE, Surface

SAMPLE = ROOT / "sample_data"
FIGURE = ROOT / "docs" / "images" / "sample_correction.png"
SPECIES, FOLDER = "Virtual bird 1", "Virtual_bird_1"
_WIDTH = 270


def main() -> None:
    records = pd.read_csv(SAMPLE / "occurrences.csv").query("species == @SPECIES")
    truth = Surface(*read_preview(SAMPLE / "truth" / f"{FOLDER}.tif", SMALL_SIDE))
    key = Ramp("Probability of presence", "viridis", 0, float(np.nanmax(truth.values)))
    points = [Points("Records", records.longitude.to_numpy(), records.latitude.to_numpy())]
    panels = [map_panel("Simulated truth, biased records", truth, key, points=points, width=_WIDTH)]
    with tempfile.TemporaryDirectory() as scratch:
        for title, options in (("Uncorrected", ()), ("Corrected", ("--group-column", "group"))):
            surface, auc = _fitted(Path(scratch, title), options)
            panels.append(
                map_panel(f"{title}: survey AUC {auc:.2f}", surface, suitability_ramp("cloglog"), width=_WIDTH)
            )
        draw_chart(Chart(panels, columns=3), Path(scratch, "figure"))
        with Image.open(Path(scratch, "figure.png")) as image:
            image.quantize(256, dither=Image.Dither.NONE).save(FIGURE, optimize=True)
    print(f"{FIGURE}: {FIGURE.stat().st_size / 1000:.0f} kB")


def _fitted(run: Path, options: tuple[str, ...]) -> tuple[Surface, float]:
    """The map, and its AUC on the unbiased survey."""
    common = ["--layers", SAMPLE / "layers", "--species", SPECIES, "--quiet"]
    fit = ["--occurrences", SAMPLE / "occurrences.csv", "--categorical", "soil", "--cv", "none", "--no-report"]
    scores = run.with_suffix(".csv")
    subprocess.run([SDM, "fit", *common, *fit, *options, "--output", run], check=True)
    subprocess.run([SDM, "evaluate", run, *common, "--sites", SAMPLE / "survey.csv", "--output", scores], check=True)
    return Surface(*read_preview(run / FOLDER / "suitability.tif", SMALL_SIDE)), pd.read_csv(scores).auc[0]


if __name__ == "__main__":
    main()
