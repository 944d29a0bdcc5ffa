import threading

import pytest

from tests.support.training import write_tables

LEAN = ("--no-report", "--jobs", 1)


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    return write_tables(tmp_path_factory.mktemp("tables"), ("alpha", "beta", "gamma"), background=600)


def test_numbers_do_not_depend_on_jobs_or_companions(sdm, tables, tmp_path):
    options = (
        *tables,
        "--no-report",
        "--bias",
        "factor",
        "--select",
        3,
        "--select-protocol",
        "bootstrap",
        "--replicates",
        2,
    )
    sdm("fit", *options, "--jobs", 1, "--output", tmp_path / "serial")
    sdm("fit", *options, "--jobs", 2, "--output", tmp_path / "parallel")
    sdm("fit", *options, "--jobs", 2, "--species", "gamma", "--output", tmp_path / "alone")
    for name in ("gamma/model.json", "gamma/folds.csv", "effort.csv"):
        assert len({(tmp_path / run / name).read_bytes() for run in ("serial", "parallel", "alone")}) == 1


def test_a_lone_species_that_is_fitted_beside_the_loading_gives_the_same(sdm, tables, tmp_path):
    for jobs in (1, 2):
        sdm("fit", *tables, "--bias", "none", "--species", "beta", "--jobs", jobs, "--output", tmp_path / str(jobs))
    for name in ("summary.csv", "records.csv", "beta/model.json", "beta/figures/roc.png"):
        assert (tmp_path / "1" / name).read_bytes() == (tmp_path / "2" / name).read_bytes()


@pytest.mark.parametrize("options", [(), ("--species", "Virtual bird 1", "--replicates", 2)], ids=["species", "folds"])
def test_spawned_workers_as_on_macos_and_windows_give_the_same(sdm, sample_data, tmp_path, monkeypatch, options):
    inputs = ("--layers", sample_data / "layers", "--occurrences", sample_data / "occurrences.csv", "--features", "l")
    inputs += options or ("--species", "Virtual bird 1", "--species", "Virtual bird 2")
    sdm("fit", *inputs, "--jobs", 1, "--bias", "factor", "--output", tmp_path / "serial")
    monkeypatch.setattr(threading, "active_count", lambda: 2)  # which rules out forking
    sdm("fit", *inputs, "--jobs", 2, "--bias", "factor", "--output", tmp_path / "spawned")
    assert (tmp_path / "spawned/summary.csv").read_bytes() == (tmp_path / "serial/summary.csv").read_bytes()
    assert (tmp_path / "spawned/Virtual_bird_1/report.html").is_file()
