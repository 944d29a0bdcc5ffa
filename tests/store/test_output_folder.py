import json
import os
import shutil

import pandas as pd
import pytest

from maxent_sdm import atomic
from maxent_sdm.errors import InputError
from maxent_sdm.store import output_folder
from maxent_sdm.store.output_folder import OutputFolder
from maxent_sdm.store.run_folder import SpeciesFolder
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


@pytest.mark.parametrize("moved", range(3))
def test_the_next_command_finishes_a_replacement_that_was_cut_short(tmp_path, monkeypatch, moved):
    def cut_short(staged, names, folder):
        atomic.publish(staged, list(names)[:moved], folder)
        raise SystemExit

    write(tmp_path, EARLIER)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(output_folder, "publish", cut_short)
        write(tmp_path, LATER, overwrite=True)
    assert not (tmp_path / "summary.csv").exists()  # it would describe a mixture
    OutputFolder(tmp_path, "test", resume=True)
    found = {path.relative_to(tmp_path).as_posix(): text.decode() for path, text in contents(tmp_path).items()}
    assert json.loads(found.pop(".sdm-files.json"))["files"] == sorted(LATER) and found == LATER


@pytest.mark.parametrize("moved", range(3))
def test_ctrl_c_during_the_replacement_leaves_no_mixture(tmp_path, monkeypatch, moved):
    def interrupted(staged, names, folder):
        monkeypatch.undo()
        atomic.publish(staged, list(names)[:moved], folder)
        raise KeyboardInterrupt

    write(tmp_path, EARLIER)
    monkeypatch.setattr(output_folder, "publish", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path, LATER, overwrite=True)
    found = {path.relative_to(tmp_path).as_posix(): text.decode() for path, text in contents(tmp_path).items()}
    assert json.loads(found.pop(".sdm-files.json"))["files"] == sorted(LATER) and found == LATER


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
    before, save = contents(tmp_path), SpeciesFolder.save

    def interrupt(*given):
        save(*given)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(SpeciesFolder, "save", interrupt)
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
