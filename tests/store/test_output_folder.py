import contextvars
import errno
import json
import os
import shutil
from contextlib import contextmanager, nullcontext

import pandas as pd
import pytest

from maxent_sdm import atomic
from maxent_sdm.analysis import analysis
from maxent_sdm.errors import InputError, RunError
from maxent_sdm.notices import REPORT_FAILED, warn
from maxent_sdm.store.output_folder import OutputFolder, refuse_half_replaced
from tests.support.faults import before_each_move, ctrl_c_at, held_open, moves_of, visible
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
    assert left == {
        "alpha/notes.txt",
        "beta/model.json",
        "beta/result.json",
        "beta/thresholds.csv",
        "beta/training_sites.csv",
    }
    (tmp_path / "summary.csv").write_text("mine")
    assert "summary.csv" in sdm("fit", *options, "--overwrite", "--output", tmp_path, exits=2).stderr
    assert (tmp_path / "summary.csv").read_text() == "mine"


def test_the_layers_folder_cannot_be_the_output(sdm, sample_data, tmp_path):
    layers = shutil.copytree(sample_data / "layers", tmp_path / "env")
    options = ("--layers", layers, "--occurrences", sample_data / "occurrences.csv", "--bias", "factor")
    assert "holds the layers" in sdm("fit", *options, "--output", layers, exits=2).stderr


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write(path, texts, fail=False, **options):
    with OutputFolder(path, "test", **options).writing(texts) as destination:
        for name, text in texts.items():
            atomic.write_text(destination / name, text)
        if fail:
            raise KeyboardInterrupt


EARLIER = {"summary.csv": "old", "a/map": "old", "gone/map": "old"}
LATER = {"summary.csv": "new", "a/map": "new", "b/map": "new"}


def test_a_failed_overwrite_changes_nothing(tmp_path):
    write(tmp_path, EARLIER)
    before = contents(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path, LATER, fail=True, overwrite=True)
    assert contents(tmp_path) == before


def texts(folder):
    return {name: text.decode() for name, text in visible(folder).items()}


def assert_holds_only(folder, expected):
    assert texts(folder) == expected
    assert [path.name for path in folder.rglob(".*")] == [".sdm-files.json"]
    assert json.loads((folder / ".sdm-files.json").read_text())["files"] == sorted(expected)


def test_a_first_run_that_fails_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path / "out", LATER, fail=True)
    assert not (tmp_path / "out").exists()


def test_a_failed_report_does_not_cost_a_first_run_its_results(tmp_path):
    with pytest.raises(RunError, match="1 report"), OutputFolder(tmp_path, "test").writing(["map"]) as destination:
        atomic.write_text(destination / "map", "new")
        warn("The report failed.", REPORT_FAILED)
    assert_holds_only(tmp_path, {"map": "new"})


def test_a_kill_at_any_move_leaves_a_whole_run_or_one_that_the_next_command_makes_whole(tmp_path):
    run, copies = tmp_path / "run", []
    write(run, EARLIER)
    with before_each_move(lambda *_: copies.append(shutil.copytree(run, tmp_path / str(len(copies))))):
        write(run, LATER, overwrite=True)
    refused = 0
    for left in copies:
        if texts(left) not in (EARLIER, LATER):
            refused += 1
            assert len(set(texts(left).values())) == 1
            for path in (left, left / "a", left / "a/map"):
                with pytest.raises(InputError, match="half replaced"):
                    refuse_half_replaced(path)
            OutputFolder(left, "test", overwrite=True)
            assert_holds_only(left, LATER)
            refuse_half_replaced(left)
        write(left, {"c/map": "third"}, overwrite=True)
        assert_holds_only(left, {"c/map": "third"})
    assert refused >= 3


def test_ctrl_c_at_any_move_leaves_a_whole_run(tmp_path):
    write(tmp_path / "counted", EARLIER)
    outcomes = []
    for move in moves_of(lambda: write(tmp_path / "counted", LATER, overwrite=True)):
        run = tmp_path / str(move)
        write(run, EARLIER)
        with ctrl_c_at(move), pytest.raises(KeyboardInterrupt):
            write(run, LATER, overwrite=True)
        outcomes.append(texts(run))
        refuse_half_replaced(run)
        write(run, {"c/map": "third"}, overwrite=True)
        assert_holds_only(run, {"c/map": "third"})
    assert outcomes == [EARLIER] * outcomes.count(EARLIER) + [LATER] * outcomes.count(LATER)
    assert outcomes[0] == EARLIER and outcomes[-1] == LATER


def test_a_replacement_that_the_released_version_began_is_finished(tmp_path):
    write(tmp_path, {"a/map": "new", "b/map": "old", "summary.csv": "old"})
    for name in ("b/map", "summary.csv"):
        atomic.write_text(tmp_path / ".sdm-whole" / name, "new")
    OutputFolder(tmp_path, "test", overwrite=True)
    assert_holds_only(tmp_path, LATER)


def test_an_open_file_stops_a_command_that_cannot_resume_before_its_work(tmp_path):
    write(tmp_path, EARLIER)
    with held_open(tmp_path / "gone/map"), pytest.raises(OSError, match=r"has it open.*gone.map"):
        write(tmp_path, LATER, fail=True, overwrite=True)
    assert_holds_only(tmp_path, EARLIER)


@pytest.mark.parametrize("next_run_is_writing", [False, True])
def test_a_task_that_outlives_its_command_changes_nothing(tmp_path, next_run_is_writing):
    with pytest.raises(KeyboardInterrupt), OutputFolder(tmp_path, "fit").writing(LATER):
        task = contextvars.copy_context()
        begun = atomic.replacing(tmp_path / "a/map")
        begun.__enter__().write_text("cancelled")
        raise KeyboardInterrupt
    with OutputFolder(tmp_path, "fit").writing(LATER) if next_run_is_writing else nullcontext():
        with pytest.raises(FileNotFoundError):
            begun.__exit__(None, None, None)
        with pytest.raises(FileNotFoundError):
            task.run(atomic.write_text, tmp_path / "b/map", "cancelled")
    assert not list(tmp_path.iterdir())


def test_amending_replaces_only_what_it_names(tmp_path):
    write(tmp_path, EARLIER)
    names = ["a/map", "b/map", "gone/map", "never/map"]
    with pytest.raises(KeyboardInterrupt), OutputFolder(tmp_path, "test", overwrite=True).amending(names) as staged:
        atomic.write_text(staged / "a/map", "new")
        raise KeyboardInterrupt
    assert_holds_only(tmp_path, EARLIER)
    with OutputFolder(tmp_path, "test", overwrite=True).amending(names) as staged:
        for name in ("a/map", "b/map", "unnamed"):
            atomic.write_text(staged / name, "new")
    assert_holds_only(tmp_path, LATER | {"summary.csv": "old"})


def test_a_users_file_where_a_folder_must_go_is_refused_before_any_change(tmp_path):
    write(tmp_path, EARLIER)
    (tmp_path / "b").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="b is in the way"):
        write(tmp_path, LATER, overwrite=True)
    assert contents(tmp_path) == before


def test_a_file_is_on_the_disk_before_it_gets_its_name(tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda file: synced.append((os.fstat(file).st_size, (tmp_path / "a").exists())))
    atomic.write_text(tmp_path / "a", "four")
    assert synced == [(4, False)]


def test_an_interrupted_overwrite_of_a_fit_can_be_resumed(sdm, tables, tmp_path, monkeypatch):
    options = (*tables, *LEAN, "--cv", "none", "--output", tmp_path)
    sdm("fit", *options)
    before = contents(tmp_path)

    def interrupt(*_):
        if list(tmp_path.glob(".sdm-new/*/result.json")):
            monkeypatch.undo()
            raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    assert "--resume" in sdm("fit", *options, "--features", "l", "--overwrite", exits=1).stderr
    assert before.items() <= contents(tmp_path).items()
    assert "1 of 3 species are already" in sdm("fit", *options, "--features", "l", "--resume").stderr
    assert set(summary(tmp_path).features) == {"linear,indicator"} and contents(tmp_path).keys() == before.keys()


def test_an_overwrite_that_fits_no_species_keeps_the_earlier_ones(sdm, tables, tmp_path, monkeypatch):
    sdm("fit", *tables, *LEAN, "--cv", "none", "--output", tmp_path)
    before = contents(tmp_path)
    monkeypatch.setattr("maxent_sdm.analysis.analysis.describe", lambda *_: 1 / 0)
    sdm("fit", *tables, *LEAN, "--overwrite", "--output", tmp_path, exits=1)
    assert contents(tmp_path) == before


@pytest.fixture
def fit(sdm, tables, tmp_path):
    """Fit again in a folder that holds a run with other features."""

    def run(*words, exits=0):
        options = (*tables, *LEAN, "--cv", "none", "--features", "l", "--output", tmp_path / "run")
        return sdm("fit", *options, *words, exits=exits).stderr

    sdm("fit", *tables, *LEAN, "--cv", "none", "--output", tmp_path / "run")
    return run


@contextmanager
def failing(species, error=MemoryError):
    def describe(*given):
        if given[2] == species:
            raise error
        return original(*given)

    original = analysis.describe
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(analysis, "describe", describe)
        yield


def test_a_species_that_fails_keeps_the_earlier_run_until_resume_fits_it(fit, tmp_path):
    before = visible(tmp_path / "run")
    with failing("beta"):
        assert "beta failed, and the earlier run was kept" in fit("--overwrite", exits=1)
    assert visible(tmp_path / "run") == before
    assert "2 of 3 species are already" in fit("--resume")
    assert summary(tmp_path / "run").features.tolist() == ["linear,indicator"] * 3


def test_a_species_that_always_fails_holds_the_run_back_until_its_model_is_moved_away(fit, tmp_path):
    before = visible(tmp_path / "run")
    with failing("beta"):
        fit("--overwrite", exits=1)
        assert f"move {tmp_path / 'run/beta'} out" in fit("--resume", exits=1)
        assert visible(tmp_path / "run") == before
        (tmp_path / "run/beta").rename(tmp_path / "beta")
        fit("--resume", exits=1)
    assert summary(tmp_path / "run").status.tolist() == ["fitted", "failed", "fitted"]
    assert not (tmp_path / "run/.sdm-new").exists()


@pytest.mark.parametrize("spared", [0, 2], ids=["before the move", "during it"])
def test_an_open_file_is_named_and_resume_finishes_when_it_is_closed(sdm, fit, tables, tmp_path, spared):
    run = tmp_path / "run"
    before, predict = visible(run), ("predict", run, "--sites", tables[3], "--output", tmp_path / "p.csv")
    with held_open(run / "beta/thresholds.csv", spared):
        told = fit("--overwrite", exits=1)
    assert str(run / "beta/thresholds.csv") in told and "Close" in told and "--resume in place of" in told
    if spared:
        assert "half replaced" in sdm(*predict, exits=2).stderr
    else:
        assert visible(run) == before
    assert "3 of 3 species are already" in fit("--resume")
    assert summary(run).features.tolist() == ["linear,indicator"] * 3
    sdm(*predict)


def test_resume_is_not_advised_when_an_overwrite_saved_nothing(fit):
    with failing("alpha", KeyboardInterrupt):
        assert "--resume" not in fit("--species", "alpha", "--overwrite", exits=1)


def test_a_copy_without_its_manifest_is_resumed_but_not_overwritten(sdm, fit, tables, tmp_path):
    manifest = tmp_path / "run/.sdm-files.json"
    listed = manifest.read_text()
    manifest.unlink()
    assert "copy .sdm-files.json too" in fit("--overwrite", exits=2)
    sdm("fit", *tables, *LEAN, "--cv", "none", "--resume", "--output", tmp_path / "run")
    assert manifest.read_text() == listed


def test_too_many_open_files_are_not_blamed_on_permissions(fit):
    with failing("alpha", OSError(errno.EMFILE, "Too many open files")):
        assert "Too many open files. Lower --jobs" in fit("--overwrite", exits=1)
