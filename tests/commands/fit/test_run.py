import json
import shutil
import threading
import tomllib

import pandas as pd
import pytest

from maxent_sdm.evaluation import analysis
from maxent_sdm.layers.reader import StackReader
from tests.support.training import write_tables

LEAN = ("--no-report", "--jobs", 1)
SPECIES = ("alpha", "beta", "gamma")


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    return write_tables(tmp_path_factory.mktemp("tables"), SPECIES, background=600)


def summary(run):
    return pd.read_csv(run / "summary.csv", index_col="species")


def test_the_run_folder_has_the_documented_files_and_columns(sdm, tables, tmp_path):
    extras = (
        "--select",
        2,
        "--tune",
        "--features",
        "lq",
        "--jackknife",
        "--null-models",
        2,
        "--replicates",
        2,
        "--folds",
        3,
    )
    sdm("fit", *tables, *LEAN, "--species", "beta", *extras, "--output", tmp_path)
    assert {path.name for path in tmp_path.glob("[!.]*")} == {
        "summary.csv",
        "records.csv",
        "settings.toml",
        "run.json",
        "beta",
    }
    names = "thresholds folds fold_members selection tuning jackknife null_models replicates"
    assert {path.stem for path in tmp_path.glob("beta/*.csv")} == set(names.split())
    assert (
        (tmp_path / "summary.csv")
        .read_text()
        .startswith(
            "species,folder,status,presences,background,bias,features,regularization,terms,gain,converged,train_auc,"
            "train_log_loss,cv_reference,cv_auc,cv_auc_sd,cv_gain,cv_log_loss,cv_boyce,cv_omission,null_p,variables,"
        )
    )
    folds, row = pd.read_csv(tmp_path / "beta/folds.csv"), summary(tmp_path).loc["beta"]
    assert (row.cv_auc, row.cv_auc_sd) == pytest.approx((folds.auc.mean(), folds.auc.std()))
    members = pd.read_csv(tmp_path / "beta/fold_members.csv")
    assert members.fold.value_counts().sort_index().tolist() == folds.test_presences.tolist()
    assert set(pd.read_csv(tmp_path / "records.csv", index_col="row").species[members.row]) == {"beta"}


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


@pytest.mark.parametrize("options", [(), ("--species", "Virtual bird 1", "--replicates", 2)], ids=["species", "folds"])
def test_spawned_workers_as_on_macos_and_windows_give_the_same(sdm, sample_data, tmp_path, monkeypatch, options):
    inputs = ("--layers", sample_data / "layers", "--occurrences", sample_data / "occurrences.csv", "--features", "l")
    inputs += options or ("--species", "Virtual bird 1", "--species", "Virtual bird 2")
    sdm("fit", *inputs, *LEAN, "--bias", "factor", "--output", tmp_path / "serial")
    monkeypatch.setattr(threading, "active_count", lambda: 2)  # which rules out forking
    sdm("fit", *inputs, "--jobs", 2, "--bias", "factor", "--output", tmp_path / "spawned")
    assert (tmp_path / "spawned/summary.csv").read_bytes() == (tmp_path / "serial/summary.csv").read_bytes()
    assert (tmp_path / "spawned/Virtual_bird_1/report.html").is_file()


def test_settings_toml_repeats_the_run_from_anywhere(sdm, tables, tmp_path, monkeypatch):
    monkeypatch.chdir(tables[1].parent)
    relative = ("--occurrences", "records.csv", "--background", "background.csv", "--target-group", "group.csv")
    sdm("fit", *relative, *LEAN, "--cv", "random", "--seed", 4, "--exclude", "noise", "--output", tmp_path / "first")
    monkeypatch.chdir(tmp_path)
    sdm("fit", "--config", "first/settings.toml", "--output", "again")
    assert (tmp_path / "again/summary.csv").read_bytes() == (tmp_path / "first/summary.csv").read_bytes()
    told = sdm("fit", "--config", "first/settings.toml", "--exclude", "rain", "--bias", "none", "--output", "changed")
    assert "add --cv-reference target-group" in told.stderr
    changed = tomllib.loads((tmp_path / "changed/settings.toml").read_text())
    assert (changed["exclude"], changed["seed"], changed["cv_reference"]) == (["rain"], 4, "uniform")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("regularisation = 2", "regularization"),
        ('regularization = "high"', "a number above 0"),
        ("features = lq", "not valid TOML"),
        ('overwrite = "false"', "without quotes"),
        ("format_version = 99", "Upgrade"),
        ('cv = "none"\nnull-models = 9', "--null-models has no effect"),
    ],
)
def test_a_faulty_config_is_explained(sdm, tables, tmp_path, text, named):
    (tmp_path / "c.toml").write_text(text)
    assert named in sdm("fit", *tables, "--config", tmp_path / "c.toml", "--output", tmp_path / "run", exits=2).stderr


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--bias none --group-column g", "--group-column has no effect"),
        ("--bias approx-factor --bias-column e", "--bias-column has no effect"),
        ("--cv none --folds 5", "--folds has no effect"),
        ("--cv random --block-size 5", "--block-size has no effect"),
        ("--select-protocol same", "--select-protocol has no effect"),
        ("--background-size 10000", "--background-size has no effect"),
        ("--scale raw", "--scale has no effect"),
        ("--tune --regularization 2", "--regularization has no effect"),
        ("--ensemble --features lq", "--features has no effect"),
        ("--regularization nan", "above 0"),
        ("--features lqz", "--features"),
        ("--select 0", "--select"),
        ("--folds 1", "--folds"),
        ("--jobs 0", "--jobs"),
        ("--overwrite --resume", "only one"),
    ],
)
def test_a_bad_call_exits_2_and_writes_nothing(sdm, tables, tmp_path, options, named):
    assert named in sdm("fit", *tables, *options.split(), "--output", tmp_path / "run", exits=2).stderr
    assert not (tmp_path / "run").exists()


def test_one_failing_species_does_not_stop_the_rest(sdm, tables, tmp_path, monkeypatch):
    describe = analysis.describe
    monkeypatch.setattr(analysis, "describe", lambda *given: 1 / 0 if given[2] == "beta" else describe(*given))
    message = sdm("fit", *tables, *LEAN, "--output", tmp_path, exits=1).stderr
    assert "beta failed" in message
    assert summary(tmp_path).status.tolist() == ["fitted", "failed", "fitted"]
    monkeypatch.undo()
    sdm("fit", *tables, *LEAN, "--output", tmp_path, "--resume")
    assert set(summary(tmp_path).status) == {"fitted"}


def test_rare_species_are_skipped_or_warned_of(sdm, tables, tmp_path):
    records = pd.read_csv(tables[1])
    pd.concat([records[:1], records[60:65]]).to_csv(tmp_path / "few.csv", index=False)
    options = ("--occurrences", tmp_path / "few.csv", *tables[2:], *LEAN)
    sdm("fit", *options, "--output", tmp_path / "run")
    assert summary(tmp_path / "run").status.to_dict() == {"alpha": "skipped", "beta": "fitted"}
    assert any("only 5" in text for text in json.loads((tmp_path / "run/run.json").read_text())["warnings"])
    sdm("fit", *options, "--species", "alpha", "--output", tmp_path / "none", exits=2)
    assert not (tmp_path / "none").exists()


def test_a_species_that_is_its_own_target_group_is_refused(sdm, tmp_path):
    options = write_tables(tmp_path)
    assert (
        "--target-group"
        in sdm("fit", *options, "--bias", "approx-factor", "--output", tmp_path / "run", exits=2).stderr
    )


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


def test_a_buffer_that_leaves_mostly_the_species_own_sites_is_named(sdm, tables, tmp_path):
    options = (*tables, *LEAN, "--species", "alpha", "--bias", "approx-factor", "--cv", "none")
    assert "of the target-group sites within" in sdm("fit", *options, "--buffer", 30, "--output", tmp_path).stderr


def test_jobs_also_limits_the_threads_that_read_rasters(sdm, sample_data, tmp_path, monkeypatch):
    threads, start = set(), StackReader.__init__
    monkeypatch.setattr(
        StackReader, "__init__", lambda self, stack, count: threads.add(count) or start(self, stack, count)
    )
    inputs = ("--layers", sample_data / "layers", "--occurrences", sample_data / "occurrences.csv")
    sdm("fit", *inputs, *LEAN, "--features", "l", "--cv", "none", "--output", tmp_path)
    assert threads == {1}


def test_quiet_leaves_only_warnings(sdm, tables, tmp_path):
    done = sdm("fit", *tables, *LEAN, "--cv", "none", "--quiet", "--output", tmp_path)
    assert done.stdout == ""
    assert all(line.startswith("Warning: ") for line in done.stderr.splitlines())


def test_corrections_beat_the_plain_fit_on_the_sample_survey(sdm, sample_data, tmp_path):
    layers = ("--layers", sample_data / "layers")
    options = (
        *layers,
        "--occurrences",
        sample_data / "occurrences.csv",
        "--categorical",
        "soil",
        "--cv",
        "none",
        *LEAN,
    )
    methods = {"none": (), "approx-factor": (), "factor": ("--group-column", "group")}
    scores = {}
    for method, more in methods.items():
        sdm("fit", *options, "--bias", method, *more, "--output", tmp_path / method)
        sdm(
            "evaluate",
            tmp_path / method,
            *layers,
            "--sites",
            sample_data / "survey.csv",
            "--output",
            tmp_path / f"{method}.csv",
        )
        scores[method] = pd.read_csv(tmp_path / f"{method}.csv").auc.mean()
    assert min(scores["approx-factor"], scores["factor"]) > scores["none"] + 0.02
    assert len(list((tmp_path / "factor").glob("effort/*/effort.tif"))) == 2


@pytest.mark.parametrize("nodata", ["nan", "inf", "-inf"])
def test_a_run_with_a_nodata_that_json_cannot_hold_is_resumed(sdm, tables, tmp_path, nodata):
    fit = ("fit", *tables, *LEAN, "--cv", "none", "--features", "l", f"--nodata={nodata}", "--output", tmp_path)
    sdm(*fit)
    assert "3 of 3" in sdm(*fit, "--resume").stderr
