import errno
import json
import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest
import rasterio

from tests.support.processes import SDM, wait_for
from tests.support.training import write_tables

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")
SPECIES = [f"s{number:02}" for number in range(40)]


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    return [*write_tables(tmp_path_factory.mktemp("tables"), SPECIES, background=1500), "--no-report", "--quiet"]


@pytest.fixture(scope="module")
def whole(sdm, options, tmp_path_factory):
    run = tmp_path_factory.mktemp("whole")
    sdm("fit", *options, "--jobs", 1, "--output", run)
    return run


def started(options, run):
    """A run in its own process group, once it has saved a few species."""
    words = [*SDM, "fit", *map(str, options), "--jobs", "2", "--output", str(run)]
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs ignore it
    process = subprocess.Popen(words, start_new_session=True, stderr=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c)
    wait_for(lambda: len(list(run.glob("*/result.json"))) >= 3)
    return process


def contents(run):
    return {
        path.relative_to(run): path.read_bytes()
        for path in run.rglob("*")
        if path.is_file() and path.name != "run.json"
    }


@pytest.mark.parametrize("how", ["kill", "kill the parent", "ctrl-c"])
def test_resume_finishes_an_interrupted_run_without_refitting(sdm, options, whole, tmp_path, how):
    process = started(options, tmp_path)
    (os.kill if how == "kill the parent" else os.killpg)(
        process.pid, signal.SIGINT if how == "ctrl-c" else signal.SIGKILL
    )
    message = process.communicate(timeout=60)[1]  # returns only when the workers have ended too
    if how == "ctrl-c":
        assert process.returncode == 1
        assert "--resume" in message
        assert "Traceback" not in message
    models = [result.with_name("model.json") for result in tmp_path.glob("*/result.json")]
    saved = {path: path.stat().st_mtime_ns for path in models}
    assert len(saved) < len(SPECIES)
    assert all(json.loads(path.read_text())["members"] for path in saved)
    sdm("fit", *options, "--jobs", 1, "--resume", "--output", tmp_path)
    assert contents(tmp_path) == contents(whole)
    assert all(path.stat().st_mtime_ns == stamp for path, stamp in saved.items())


def test_a_second_run_on_the_same_folder_is_refused(sdm, options, whole, tmp_path):
    process = started(options, tmp_path)
    os.killpg(process.pid, signal.SIGSTOP)
    time.sleep(0.1)
    try:
        for switch in ("--overwrite", "--resume"):
            assert "Another sdm" in sdm("fit", *options, switch, "--output", tmp_path, exits=2).stderr
    finally:
        os.killpg(process.pid, signal.SIGCONT)
    process.communicate(timeout=120)
    assert contents(tmp_path) == contents(whole)


def test_a_full_disk_leaves_no_partial_file_and_can_be_resumed(sdm, options, whole, tmp_path, monkeypatch):
    write_text = Path.write_text

    def filling(path, text, **details):
        if '"s05"' not in text or "model" not in path.name:
            return write_text(path, text, **details)
        write_text(path, text[:100], **details)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Path, "write_text", filling)
    message = sdm("fit", *options, "--jobs", 1, "--output", tmp_path, exits=1).stderr
    assert "s05/model.json: No space left" in message
    assert not list(tmp_path.glob("s05/*model*"))
    monkeypatch.undo()
    sdm("fit", *options, "--jobs", 1, "--resume", "--output", tmp_path)
    assert contents(tmp_path) == contents(whole)


@pytest.mark.parametrize("name", ["suitability.tif", "suitability_sd.tif"])
def test_resume_redraws_only_missing_maps(sdm, sample_data, tmp_path, name):
    options = ["--layers", sample_data / "layers", "--occurrences", sample_data / "occurrences.csv", "--features", "l"]
    options += ["--cv", "none", "--replicates", 2, "--no-report", "--jobs", 1, "--output", tmp_path]
    sdm("fit", *options)
    lost, *others = sorted(tmp_path.glob(f"*/{name}"))
    stamps = [path.stat().st_mtime_ns for path in others]
    lost.unlink()
    sdm("fit", *options, "--resume")
    assert lost.is_file()
    assert [path.stat().st_mtime_ns for path in others] == stamps


def test_resume_makes_damaged_files_again(sdm, sample_data, tmp_path):
    inputs = ("--layers", sample_data / "layers", "--occurrences", sample_data / "occurrences.csv")
    options = (*inputs, "--species", "Virtual bird 1", "--features", "l", "--cv", "none", "--no-report")
    options += ("--output", tmp_path)
    sdm("fit", *options)
    folder = tmp_path / "Virtual_bird_1"
    model, tiff = (folder / "model.json").read_bytes(), (folder / "suitability.tif").read_bytes()
    with rasterio.open(folder / "suitability.tif") as source:
        expected = source.read()
    hole = tiff[:5000] + bytes(500) + tiff[5500:]
    for name, damaged in (("model.json", model[:-9]), ("suitability.tif", tiff[:-900]), ("suitability.tif", hole)):
        (folder / name).write_bytes(damaged)
        sdm("fit", *options, "--resume")
        with rasterio.open(folder / "suitability.tif") as source:
            assert (source.read() == expected).all() and (folder / "model.json").read_bytes() == model


def test_a_report_that_fails_gives_exit_1_and_costs_no_result(sdm, tmp_path_factory, tmp_path, monkeypatch):
    tables = write_tables(tmp_path_factory.mktemp("one"), ["beta"])
    options = (*tables, "--cv", "none", "--jobs", 1, "--output", tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr("maxent_sdm.commands.report.write_species_report", lambda *_, **__: 1 / 0)
        assert "1 report could not be written" in sdm("fit", *options, exits=1).stderr
    assert (tmp_path / "summary.csv").is_file()
    assert "1 of 1 species" in sdm("fit", *options, "--resume").stderr
    assert (tmp_path / "beta/report.html").is_file()
