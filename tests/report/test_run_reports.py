"""The pages of `sdm fit`, against the run's own files."""

import errno
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import rasterio
from PIL import Image

from maxent_sdm.commands.fit import reports
from maxent_sdm.report.figure_files import figure_files
from tests.support.pages import Page, svg_labels
from tests.support.rasters import placed, write_raster
from tests.support.training import write_tables

QUICK = ("--cv", "none", "--features", "l", "--jobs", 1)


def values_at(raster, table):
    with rasterio.open(raster) as source:
        return source.read(1)[rasterio.transform.rowcol(source.transform, table.x.to_numpy(), table.y.to_numpy())]


def test_held_out_scores_lead_and_name_their_reference(run, species_folder):
    text, row = Page(species_folder / "report.html").check().text, pd.read_csv(run / "summary.csv").iloc[0]
    order = [
        "Warnings",
        "scored against the background weighted by sampling effort",
        f"AUC {row.cv_auc:.3f} ± {row.cv_auc_sd:.3f}",
        f"AUC {row.train_auc:.3f} against the uniform background",
        "not a probability of presence",
        "What the correction changed",
        "These effects are likely to be inflated",
        "Response curves",
        "We modelled",
        "ODMAP",
    ]
    assert [text.index(each) for each in order] == sorted(text.index(each) for each in order)


def test_page_has_the_checksums_and_the_dropped_records(run, species_folder):
    page, records = Page(species_folder / "report.html"), pd.read_csv(run / "records.csv")
    assert all(checksum in page.text for checksum in json.loads((run / "run.json").read_text())["inputs"].values())
    assert page.row("duplicate")[1] == str((records.status == "duplicate").sum())
    assert "matplotlib" in page.text and "sdm fit --config settings.toml" in page.text


def test_every_claimed_figure_is_written_in_three_forms(species_folder):
    written = {path.relative_to(species_folder).as_posix() for path in (species_folder / "figures").iterdir()}
    assert written == set(figure_files())
    for svg in (species_folder / "figures").glob("*.svg"):
        assert svg_labels(svg.read_text(encoding="utf-8"))
        assert np.ptp(np.asarray(Image.open(svg.with_suffix(".png")))) == 255
        assert len(pd.read_csv(svg.with_suffix(".csv"))) > 1


def test_numbers_of_the_maps_are_those_of_the_rasters(run, species_folder):
    drawn = pd.read_csv(species_folder / "figures/suitability.csv")
    assert np.allclose(drawn.suitability, values_at(species_folder / "suitability.tif", drawn))
    effort = pd.read_csv(species_folder / "figures/effort.csv")
    ratio = effort.relative_effort / values_at(run / "effort.tif", effort)
    assert np.allclose(ratio, ratio[0], rtol=1e-4)


def test_correction_is_compared_with_a_real_uncorrected_run(sdm, run, species_folder, sample_data, tmp_path):
    row = pd.read_csv(run / "summary.csv").iloc[0]
    sdm(
        *("fit", "--layers", sample_data / "layers", "--occurrences", sample_data / "occurrences.csv"),
        *("--species", row.species, "--variables", row.variables.replace(";", ","), "--background-size", 1500),
        *(("--categorical", "soil") if "soil" in row.variables else ()),
        *(
            "--features",
            "lq",
            "--regularization",
            row.regularization,
            "--cv",
            "none",
            "--no-report",
            "--output",
            tmp_path,
        ),
    )
    drawn = pd.read_csv(species_folder / "figures/correction.csv")
    assert np.allclose(drawn.uncorrected, values_at(tmp_path / row.folder / "suitability.tif", drawn), atol=1e-3)
    assert np.allclose(drawn.corrected, values_at(species_folder / "suitability.tif", drawn), atol=1e-4)
    assert drawn.change.abs().max() > 0.2


@pytest.fixture
def three_species(tmp_path):
    """The options of a run with two species that can be fitted, and one with a single record."""
    options = write_tables(tmp_path, ("<i>alpha</i> #1", "beta"), presences=12, background=100)
    records = pd.read_csv(tmp_path / "records.csv")
    pd.concat([records, records[:1].assign(species="lonely")]).to_csv(tmp_path / "records.csv", index=False)
    return ("fit", *options, *QUICK, "--variables", "heat,soil", "--output", tmp_path / "run")


def test_index_links_every_page_and_a_failed_one_costs_nothing_else(sdm, three_species, tmp_path, monkeypatch):
    def fail_for_beta(report, *others):
        if report.model.species == "beta":
            raise ValueError("no ink")
        write(report, *others)

    write, run = reports.write_species_report, tmp_path / "run"
    monkeypatch.setattr(reports, "write_species_report", fail_for_beta)
    assert "The report of beta could not be made (ValueError: no ink)" in sdm(*three_species).stderr
    index = Page(run / "report.html").check()
    assert (run / "beta/model.json").is_file() and "no ink" in (run / "run.json").read_text()
    assert "Its report could not be made" in index.text and "i" not in index.tags
    assert index.row("lonely")[:3] == ["lonely", "skipped", "1"] and "needs 2" in index.row("lonely")[3]
    (first,) = {run / link for link in index.links if not link.startswith("#")}
    written = first.stat().st_mtime_ns

    monkeypatch.undo()
    sdm(*three_species, "--resume")
    assert first.stat().st_mtime_ns == written
    assert "beta/report.html" in Page(run / "report.html").links and (run / "beta/report.html").is_file()


def test_a_full_disk_stops_the_run(sdm, three_species, monkeypatch):
    def fill_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device", "report.html")

    monkeypatch.setattr(reports, "write_species_report", fill_disk)
    assert "No space left" in sdm(*three_species, exits=1).stderr


def test_a_species_astride_the_antimeridian_gets_a_close_up_of_a_global_map(sdm, tmp_path):
    random = np.random.default_rng(0)
    write_raster(tmp_path / "layers/heat.tif", random.random((180, 360)), transform=placed(-180, 90, 1))
    longitudes = (random.uniform(175, 185, 30) + 180) % 360 - 180
    pd.DataFrame({"lon": longitudes, "lat": random.uniform(-20, -14, 30)}).to_csv(tmp_path / "dove.csv", index=False)
    inputs = ("--layers", tmp_path / "layers", "--occurrences", tmp_path / "dove.csv", "--buffer", 400)
    sdm("fit", *inputs, *QUICK, "--regularization", 0.01, "--output", tmp_path / "run")
    folder = tmp_path / "run/dove"
    assert {"175°E", "180°", "175°W"} <= set(Page(folder / "report.html").labels("Map: Where the model was fitted"))
    drawn = pd.read_csv(folder / "figures/suitability.csv")
    assert np.ptp(drawn.x) < 25
    assert np.allclose(
        drawn.suitability, values_at(folder / "suitability.tif", drawn.assign(x=(drawn.x + 180) % 360 - 180))
    )


def test_naming_the_figures_imports_no_drawing_library():
    code = "import sys, maxent_sdm.commands.fit.run; print(sorted({'matplotlib', 'jinja2'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "[]"
