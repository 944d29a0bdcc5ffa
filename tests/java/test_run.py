"""Whole runs, as scripts make them."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from maxent_sdm.java import run
from tests.support.faults import ctrl_c_at, held_open, moves_of, visible
from tests.support.java_maxent import FROG, read_asc, results


def test_one_species_failing_leaves_the_others(maxent):
    folder = maxent("-s", "both.csv", "-N", "soil", "nolinear", "l2lqthreshold=30", "-x", exits=1)
    assert list(results(folder)) == [FROG] and "newt cannot be fitted" in maxent.told


def test_a_rerun_that_fails_keeps_the_rows_of_the_species_that_it_did_not_reach(maxent, monkeypatch):
    def full_for_the_newt(batch, *others):
        if "newt" in batch:
            raise OSError(28, "No space left on device")
        return write_batch(batch, *others)

    write_batch, folder = run._write_batch, maxent("-s", "both.csv")
    before = results(folder)
    monkeypatch.setattr(run, "_MODELS_AT_ONCE", 1)
    monkeypatch.setattr(run, "_write_batch", full_for_the_newt)
    after = results(maxent("-s", "both.csv", "-r", "betamultiplier=3", into=folder, exits=1))
    assert [after[name]["Entropy"] == before[name]["Entropy"] for name in (FROG, "newt")] == [False, True]
    assert list(results(maxent("-r", into=folder))) == [FROG]


def test_threads_change_no_file(maxent):
    one, two = (maxent("-s", "both.csv", "replicates=2", f"threads={count}") for count in (1, 2))
    names = [path.name for path in one.iterdir() if path.suffix in (".csv", ".asc", ".lambdas")]
    assert len(names) > 30
    assert all((one / name).read_bytes() == (two / name).read_bytes() for name in names)


KUENM = """
for beta in 0.5 2; do
  mkdir "M_$beta"
  {java} environmentallayers="{data}/layers" samplesfile="{data}/occurrences.csv" outputdirectory="M_$beta" \
    betamultiplier=$beta autofeature=false linear=true quadratic=true product=false threshold=false hinge=false \
    extrapolate=false doclamp=false replicates=1 replicatetype=Crossvalidate responsecurves=false jackknife=false \
    plots=false pictures=false outputformat=raw warnings=false visible=false redoifexists autorun {extra}
done
mkdir final
{java} environmentallayers="{data}/layers" samplesfile="{data}/occurrences.csv" outputdirectory=final \
  projectionlayers="{data}/layers" betamultiplier=2 autofeature=false linear=true quadratic=true product=false \
  threshold=false hinge=false extrapolate=true doclamp=true replicates=2 replicatetype=Bootstrap responsecurves=true \
  jackknife=true outputformat=logistic writeclampgrid=false writemess=false warnings=false visible=false \
  redoifexists autorun {extra}
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_a_kuenm_script_runs_on_geotiffs_with_only_the_command_changed(sample_data, tmp_path):
    extra = "togglelayertype=soil biasfile=\"$BIAS\" biastype=3 -E '' -E Virtual_bird_1"
    script = KUENM.format(java='"$PYTHON" -m maxent_sdm maxent', data=sample_data, extra=extra)
    variables = {**os.environ, "PYTHON": sys.executable, "BIAS": str(sample_data / "effort.tif")}
    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert done.returncode == 0 and "could not be made" not in done.stderr, done.stderr
    counts = []
    for folder in (tmp_path / "M_0.5", tmp_path / "M_2"):
        (grid,), (lambdas,) = folder.glob("*.asc"), folder.glob("*.lambdas")
        assert np.nanmax(read_asc(grid)) < 0.01
        counts.append(sum(line.split(", ")[1] != "0.0" for line in lambdas.read_text().splitlines()[:-4]))
    assert counts[0] >= counts[1] > 0
    medians = [read_asc(path) for path in (tmp_path / "final").glob("*_median.asc")]
    np.testing.assert_array_equal(*medians)
    name, last = list(results(tmp_path / "final").items())[-1]
    assert name == "Virtual_bird_1 (average)" and "Training gain with only soil" in last
    assert sum(value for key, value in last.items() if key.endswith("contribution")) == pytest.approx(100, abs=0.01)
    assert "<img" in (tmp_path / "final" / "Virtual_bird_1.html").read_text(encoding="utf-8")


def test_a_calibration_run_on_tables_loads_no_slow_library(layers):
    words = ["maxent", "-s", "both_swd.csv", "-e", "background.csv", "-o", "warm", "noplots", "nopictures", "threads=1"]
    command = [sys.executable, "-X", "importtime", "-m", "maxent_sdm", *words]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "numpy" in loaded and not loaded & {"matplotlib", "pandas", "scipy", "rasterio"}


def test_ctrl_c_at_any_move_leaves_one_runs_files(maxent):
    def results_in(folder):
        return {name: text for name, text in visible(folder).items() if not name.endswith((".log", ".html"))}

    earlier, again = maxent(), ("-r", "betamultiplier=3")
    later = shutil.copytree(earlier, earlier.with_name("later"))
    for move in moves_of(lambda: maxent(*again, into=later)):
        folder = shutil.copytree(earlier, earlier.with_name(f"stopped{move}"))
        with ctrl_c_at(move):
            maxent(*again, into=folder, exits=1)
        assert results_in(folder) in (results_in(earlier), results_in(later))
    assert results_in(folder) == results_in(later) != results_in(earlier)


@pytest.mark.parametrize("name", ["maxentResults.csv", f"{FROG}.asc"])
def test_an_open_file_is_named_and_nothing_is_replaced(maxent, name):
    folder = maxent()
    before = visible(folder)
    with held_open(folder / name):
        maxent("-r", "betamultiplier=3", into=folder, exits=1)
    assert f"{name}: Another program" in maxent.told
    assert visible(folder) | {"maxent.log": b""} == before | {"maxent.log": b""}
