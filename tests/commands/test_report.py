"""`sdm report`, and the files that `sdm fit --resume` makes again through it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rasterio

import maxent_sdm
from tests.support.pages import Page

FORMATS = Path(__file__).parents[1] / "formats"
FOLDER = "Virtual_bird_1"
OPTIONS = ("--species", "Virtual bird 1", "--features", "l", "--folds", 2, "--background-size", 800, "--jobs", 1)
FIT = ("fit", "--layers", "env", "--occurrences", "records.csv", "--bias", "factor", "--dpi", 50, *OPTIONS)


@pytest.fixture(scope="module")
def fitted(sdm, sample_data, tmp_path_factory):
    """A folder with a run, and with its inputs."""
    home = tmp_path_factory.mktemp("maria-lopez")
    shutil.copytree(sample_data / "layers", home / "env")
    records = pd.read_csv(sample_data / "occurrences.csv")
    records.assign(basisOfRecord=np.where(records.index == 3, "FOSSIL_SPECIMEN", "")).to_csv(
        home / "records.csv", index=False
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        sdm(*FIT, "--output", "run")
    return home


@pytest.fixture
def run(fitted, tmp_path):
    return shutil.copytree(fitted / "run", tmp_path / "run")


def contents(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file() and path.name != "run.json")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def differing(folder, whole):
    now = contents(folder)
    return sorted(name for name in now.keys() | whole.keys() if now.get(name) != whole.get(name))


def test_everything_is_drawn_again_without_the_inputs_or_the_model(sdm, fitted, run):
    (run / FOLDER / "model.json").unlink()
    whole = contents(run)
    shutil.rmtree(run / FOLDER / "figures")
    for page in run.rglob("report.html"):
        page.unlink()
    hidden = fitted.rename(fitted.with_name("elsewhere"))
    try:
        sdm("report", run, "--jobs", 1)
    finally:
        hidden.rename(fitted)
    assert differing(run, whole) == []


def test_labels_and_formats_change_only_the_pages_and_figures(sdm, run, tmp_path):
    whole = contents(run)
    (tmp_path / "labels.csv").write_text("variable,label,unit\ntemperature,Warmth,°C\n", encoding="utf-8")
    assert maxent_sdm.report(run, labels=tmp_path / "labels.csv", figure_format="pdf") == run / "report.html"
    assert "Warmth (°C)" in Page(run / FOLDER / "report.html").check().labels("Response to Warmth")
    assert (run / FOLDER / "figures/responses.pdf").read_bytes().startswith(b"%PDF")
    assert all("/figures/" in name or "report" in name for name in differing(run, whole))
    assert f"{FOLDER}/figures/roc.pdf" in json.loads((run / ".sdm-files.json").read_text())["files"]


def test_a_run_that_stored_too_little_says_so(sdm, fitted, run, tmp_path):
    inputs = ("--layers", fitted / "env", "--occurrences", fitted / "records.csv")
    sdm("fit", *inputs, *OPTIONS, "--no-report", "--output", tmp_path / "lean")
    assert "with --no-report" in sdm("report", tmp_path / "lean", exits=2).stderr
    assert "earlier version" in sdm("report", FORMATS / "v2/mapped/run", exits=2).stderr
    assert "not a run" in sdm("report", fitted / "env", exits=2).stderr
    (run / FOLDER / "figure_data.bin").write_bytes(b"")
    assert "--resume" in sdm("report", run, exits=2).stderr


@pytest.mark.parametrize(
    ("names", "refits"),
    [
        (["figures/roc.png", "figures/omission.csv"], False),
        (["report.html"], False),
        (["figure_data.bin"], False),
        (["report_checksums.json"], False),
        (["suitability.tif"], False),
        (["folds.csv"], True),
        (["training_sites.csv"], True),
        (["result.json"], True),
    ],
)
def test_resume_mends_a_file_that_is_cut_short_or_gone(sdm, fitted, run, monkeypatch, names, refits):
    whole = contents(run)
    cut, *gone = (run / FOLDER / name for name in names)
    cut.write_bytes(cut.read_bytes()[:100])
    for path in gone:
        path.unlink()
    monkeypatch.chdir(fitted)
    assert f"{int(not refits)} of 1 species" in sdm(*FIT, "--resume", "--output", run).stderr
    assert differing(run, whole) == []


def test_a_resumed_species_stays_in_its_folder(sdm, fitted, run, monkeypatch):
    monkeypatch.setattr("maxent_sdm.study.study.folder_names", lambda names: {name: f"new {name}" for name in names})
    monkeypatch.chdir(fitted)
    whole = contents(run)
    assert "1 of 1 species" in sdm(*FIT, "--resume", "--output", run).stderr
    assert differing(run, whole) == []


def test_no_page_or_map_names_the_folders_above_the_inputs(sdm, fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(fitted)
    sdm("fit", "--config", "run/settings.toml", "--cv", "none", "--output", "again")
    records = pd.read_csv(fitted / "records.csv", dtype=str)
    records.iloc[:60, 1] = "12x4"  # for a warning that names the file
    records.to_csv(fitted / "untidy.csv", index=False)
    inputs = {"layers": fitted / "env", "occurrences": fitted / "untidy.csv", "species": "Virtual bird 1"}
    maxent_sdm.fit(maxent_sdm.Settings(**inputs, features="l", cv="none", dpi=50), fitted / "python")
    for path in (*fitted.rglob("*.html"), *fitted.glob("*/*/suitability.tif")):
        assert b"maria-lopez" not in path.read_bytes(), path
    assert "env/rainfall.tif" in Page(fitted / "again/report.html").text
    assert "untidy.csv: " in Page(fitted / "python/report.html").text


def test_each_record_has_the_suitability_of_its_cell_even_if_it_was_dropped(run):
    records = pd.read_csv(run / "records.csv").query("species == 'Virtual bird 1'")
    with rasterio.open(run / FOLDER / "suitability.tif") as source:
        mapped = np.ravel([*source.sample(zip(records.x, records.y, strict=True))])
    assert {"kept", "duplicate", "flagged"} <= set(records.status)
    np.testing.assert_allclose(records.suitability, mapped, atol=1e-6)
