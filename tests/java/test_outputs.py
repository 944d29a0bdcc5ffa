"""Grids, projections, pages, and what may be overwritten."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from maxent_sdm.java.flags import RULES
from maxent_sdm.layers.cells import read_cells
from maxent_sdm.layers.stack import open_layers
from tests.support.java_maxent import column, read_asc, read_rows, results, write_asc
from tests.support.pages import Page

FROG = "Tree_frog"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_clamping_modes(maxent, layers):
    def warm(*words, ending=""):
        return read_asc(maxent("-j", "warm", *words) / f"{FROG}_warm{ending}.asc")

    clamped, free = warm(), warm("nodoclamp")
    change = np.abs(clamped - free)
    assert np.nanmax(change) > 0.05
    outside = layers["heat"] + 40 > layers["heat"][np.isfinite(clamped)].max()
    for actual, expected in (
        (warm(ending="_clamping"), change),
        (warm("fadebyclamping"), np.maximum(clamped - change, 0)),
        (warm("minclamping"), np.minimum(clamped, free)),
        (warm("noextrapolate"), clamped * ~outside),
        (warm("writemess", ending="_novel") < 0, outside & np.isfinite(clamped)),
        (warm("writemess", ending="_novel_limiting"), 4 * ~outside + 0 * clamped),
    ):
        np.testing.assert_allclose(actual, expected, atol=3e-6)


def test_output_formats(maxent):
    folder = maxent("raw")
    raw = read_asc(folder / f"{FROG}.asc")
    relative = raw * np.exp(results(folder)[FROG]["Entropy"])
    cumulative = [100 * raw[raw <= value].sum() + 0 * value for value in raw.ravel()]
    assert np.nansum(raw) == pytest.approx(1, abs=1e-5)
    for words, expected, within in (
        (["cloglog"], 1 - np.exp(-relative), 1e-4),
        (["logistic", "defaultprevalence=0.2"], 0.2 * relative / (0.8 + 0.2 * relative), 1e-4),
        (["cumulative"], np.reshape(cumulative, raw.shape), 0.3),
    ):
        np.testing.assert_allclose(read_asc(maxent(*words) / f"{FROG}.asc"), expected, atol=within)


@pytest.mark.parametrize(("rule", "scale"), list(zip(RULES, ["cloglog", "raw", "cumulative"] * 4, strict=False)))
def test_a_range_map_has_its_rules_area(maxent, rule, scale):
    folder = maxent(f"applythresholdrule={rule.lower()}", scale, "-X", 30)
    in_range = read_asc(folder / f"{FROG}_thresholded.asc", nodata=2)
    assert np.nanmean(in_range) == pytest.approx(results(folder)[FROG][f"{rule} area"], abs=1e-4)


@pytest.mark.parametrize("suffix", ["bil", "grd", "mxe"])
def test_every_file_type_holds_the_same_grid(maxent, suffix):
    rule = "applythresholdrule=Minimum training presence"
    text, other = maxent(rule), maxent(rule, f"outputfiletype={suffix}")
    for stem, nodata in ((FROG, -9999), (f"{FROG}_thresholded", 2)):
        stack = open_layers(other / f"{stem}.{suffix}")
        (values,) = read_cells(stack, *np.divmod(np.arange(1200), 40)).values()
        assert stack.grid.bounds == (10, -20, 20, -12.5)
        np.testing.assert_allclose(values, read_asc(text / f"{stem}.asc", nodata).ravel(), rtol=1e-5)


def test_replicate_summaries(maxent):
    folder = maxent("replicates=20", "bootstrap", "-j", "background.csv", "nowriteclampgrid")
    ranked = np.sort([read_asc(folder / f"{FROG}_{k}.asc") for k in range(20)], axis=0)
    expected = {"avg": ranked.mean(0), "stddev": ranked.std(0), "min": ranked[0], "max": ranked[19]}
    for name, values in (expected | {"median": ranked[10], "lowerci": ranked[1]}).items():
        np.testing.assert_allclose(read_asc(folder / f"{FROG}_{name}.asc"), values, atol=2e-6)
    each = [column(folder / f"{FROG}_{k}_background.csv", f"{FROG}_{k} cloglog values") for k in range(20)]
    assert column(folder / f"{FROG}_background.csv_avg.csv", f"{FROG} avg") == pytest.approx(np.mean(each, 0), 1e-6)
    assert f'href="./{FROG}_19.html"' in (folder / f"{FROG}.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("scale", ["cloglog", "cumulative"])
def test_density_project_repeats_the_runs_projection(sdm, maxent, scale):
    folder = maxent("-j", "warm", scale)
    call = ("maxent", "density.Project", folder / f"{FROG}.lambdas", "warm")
    sdm(*call, "again.asc", scale)
    for ending in ("", "_clamping"):
        np.testing.assert_allclose(
            read_asc(f"again{ending}.asc"), read_asc(folder / f"{FROG}_warm{ending}.asc"), atol=2e-3
        )
    assert "redoifexists" in sdm(*call, "again.asc", exits=2).stderr
    assert "again.asc" in sdm(*call, "again.csv", exits=2).stderr
    assert "Skipping" in sdm(*call, "again.asc", "skipifexists").stderr
    sdm(*call, "rcp8.5", scale)
    np.testing.assert_array_equal(read_asc("rcp8.5.asc"), read_asc("again.asc"))


def test_the_page_is_the_report_with_maxents_tables(maxent):
    folder = maxent("plots", "pictures", "-J", "-P", "writeplotdata", "-X", 20, "-N", "rain")
    page = (folder / f"{FROG}.html").read_text(encoding="utf-8")
    assert "could not be made" not in maxent.told and "figures/" not in page
    assert all(text in page for text in ("<img", "Response curves", "Percent contribution is not Java Maxent's figure"))
    pictures = {path.name for path in (folder / "plots").glob("*.png")}
    assert pictures == {f"{FROG}{ending}.png" for ending in ("", "_roc", "_omission", "_jacknife")}
    x, y = (column(folder / "plots" / f"{FROG}_heat_only.dat", axis) for axis in "xy")
    assert x[y.argmax()] == pytest.approx(220, abs=25)


def test_earlier_results_are_replaced_only_when_asked(maxent):
    folder = maxent()
    before = contents(folder)
    maxent("-b", 3, into=folder, exits=2)
    assert "redoifexists" in maxent.told and contents(folder) == before
    maxent("-b", 3, "-s", "both.csv", "skipifexists", into=folder)
    assert (folder / f"{FROG}.asc").read_bytes() == before[folder / f"{FROG}.asc"]
    assert list(results(folder)) == [FROG, "newt"]
    maxent("-b", 3, "redoifexists", into=folder)
    assert (folder / f"{FROG}.asc").read_bytes() != before[folder / f"{FROG}.asc"]
    assert list(results(folder)) == [FROG]


def test_another_species_results_table_is_kept(maxent):
    newt = ("-s", "both.csv", "-E", "Tree", "-x")
    folder = maxent(*newt, into=maxent("-x"))
    assert list(results(folder)) == ["newt"]
    assert read_rows(folder / "maxentResults.csv.1")[0]["Species"] == FROG
    assert list(results(maxent(*newt, "appendtoresultsfile", into=maxent("-x")))) == [FROG, "newt"]
    assert (maxent(*newt, "perspeciesresults") / "newtResults.csv").is_file()


def test_an_input_is_never_replaced(maxent):
    Path("both_swd.csv").rename("newt.csv")
    maxent("-s", "newt.csv", "-e", "background.csv", "redoifexists", into=Path(), exits=2)
    assert "newt.csv is an input" in maxent.told


def test_results_that_would_share_a_name_are_refused(maxent):
    Path("later").mkdir()
    Path("layers").rename("later/warm")
    maxent("-e", "warm", "-j", "warm,later/warm", exits=2)
    assert f"{FROG}_warm.asc" in maxent.told


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: os.truncate(path, 2000)])
def test_a_bad_projection_leaves_nothing_behind(maxent, damage):
    damage(Path("warm/heat.asc"))
    assert not list(maxent("-j", "warm", exits=2).iterdir())
    assert "heat" in maxent.told


def test_a_projection_in_other_units_is_warned_of(maxent, layers):
    write_asc(Path("warm/heat.asc"), layers["heat"] / 10)
    assert "heat may be in other units" in (maxent("-j", "warm") / "maxent.log").read_text(encoding="utf-8")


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


def test_a_replicates_methods_name_the_species_and_count_the_sample_space(maxent):
    folder = maxent("replicates=2", "bootstrap", "maximumbackground=50", "plots")
    page, row = Page(folder / "Tree_frog_1.html").check(), read_rows(folder / "maxentResults.csv")[1]
    assert page.row("Focal taxon")[1] == "Tree_frog" and "distribution of Tree_frog by" in page.methods
    assert "one of 2 bootstrap replicates, so its records were drawn with replacement" in page.methods
    assert f"had 50 points. Adding presence sites to it made {row['#Background points']}." in page.methods


def test_a_flat_model_is_warned_of(maxent):
    maxent()
    assert "flat" not in maxent.told
    folder = maxent("betamultiplier=1000")
    assert "the model is flat" in maxent.told and "the model is flat" in Page(folder / "Tree_frog.html").text


def test_fewer_folds_than_asked_for_are_warned_of(maxent):
    Path("few.csv").write_text("".join(Path("frog.csv").read_text().splitlines(keepends=True)[:4]))
    folder = maxent("-s", "few.csv", "replicates=5", "noremoveduplicates")
    assert len(list(folder.glob("*.lambdas"))) == 3 and "as many folds, not 5" in maxent.told


@pytest.mark.parametrize("option", ["-jar", "-cp"])
def test_what_is_left_of_javas_own_command_is_explained(maxent, option):
    maxent(option, "maxent.jar", exits=2)
    assert f"Leave out {option} and its file" in maxent.told
