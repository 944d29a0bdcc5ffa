"""The figure files that a run claims."""

import subprocess
import sys

import numpy as np
import pandas as pd
from PIL import Image

from maxent_sdm.reporting.figure_files import DEFAULT_FORMATS, figure_files
from tests.support.pages import svg_labels


def test_every_claimed_figure_is_written_in_three_forms(species_folder):
    written = {path.relative_to(species_folder).as_posix() for path in (species_folder / "figures").iterdir()}
    optional = DEFAULT_FORMATS.files(["records", "probability", "survey_calibration"])  # need flags, or a survey
    assert written == set(figure_files()) - set(optional)
    for svg in (species_folder / "figures").glob("*.svg"):
        assert svg_labels(svg.read_text(encoding="utf-8"))
        assert np.ptp(np.asarray(Image.open(svg.with_suffix(".png")).convert("RGB"))) == 255
        assert len(pd.read_csv(svg.with_suffix(".csv"))) > 1


def test_naming_the_figures_imports_no_drawing_library():
    code = "import sys, maxent_sdm.commands.fit.run; print(sorted({'matplotlib', 'jinja2'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "[]"
