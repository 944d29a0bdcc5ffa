import shutil

import pandas as pd
import pytest

from tests.support.training import write_tables

LEAN = ("--no-report", "--jobs", 1)


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    return write_tables(tmp_path_factory.mktemp("tables"), ("alpha", "beta", "gamma"), background=600)


def summary(run):
    return pd.read_csv(run / "summary.csv", index_col="species")


def test_overwrite_replaces_only_our_own_files(sdm, tables, tmp_path):
    run, options = tmp_path / "run", (*tables, *LEAN)
    sdm("fit", *options, "--output", run)
    (run / "alpha/notes.txt").write_text("mine")
    assert "--overwrite" in sdm("fit", *options, "--output", run, exits=2).stderr
    sdm("fit", *options, "--exclude", "nothing", "--overwrite", "--output", run, exits=2)
    assert len(summary(run)) == 3
    sdm("fit", *options, "--species", "beta", "--cv", "none", "--overwrite", "--output", run)
    left = {path.relative_to(run).as_posix() for path in run.glob("*/*")}
    assert left == {"alpha/notes.txt", "beta/model.json", "beta/result.json", "beta/thresholds.csv"}
    (tmp_path / "summary.csv").write_text("mine")
    assert "summary.csv" in sdm("fit", *options, "--overwrite", "--output", tmp_path, exits=2).stderr
    assert (tmp_path / "summary.csv").read_text() == "mine"


def test_the_layers_folder_cannot_be_the_output(sdm, sample_data, tmp_path):
    layers = shutil.copytree(sample_data / "layers", tmp_path / "env")
    options = ("--layers", layers, "--occurrences", sample_data / "occurrences.csv", "--bias", "factor")
    assert "holds the layers" in sdm("fit", *options, "--output", layers, exits=2).stderr
