"""The maps of `sdm predict`, however its layers are named and its work is divided."""

import subprocess
import sys

import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.support.maps import (
    NOW,
    cloglog_of,
    model_of,
    save_run,
)
from tests.support.rasters import read_raster


def test_the_number_of_passes_changes_nothing(predict, save, tmp_path, monkeypatch):
    for at, year in enumerate((-19000, 2030, 2050, -4000, 2070)):
        save(f"s{at}", {"heat": NOW["heat"] + (year > 0) * 4 - at})
    rows = [f"s{at},s{at},{'later' * (year > 0)},{year}" for at, year in enumerate((-19000, 2030, 2050, -4000, 2070))]
    (tmp_path / "list.csv").write_text("\n".join(["name,path,group,year", *rows]))
    words = "--scenarios", tmp_path / "list.csv", "--threshold", "p10", "--dispersal", 2, "--novelty"
    models = [model_of(), model_of("Tapir", 1.5)]
    predict(*words, models=models)
    at_once = (tmp_path / "maps").rename(tmp_path / "at once")
    for module in ("plan", "passes"):
        monkeypatch.setattr(f"maxent_sdm.projection.{module}.SCENARIOS_AT_ONCE", 2)
    predict(*words, models=models)
    assert len(list(at_once.glob("*.csv"))) == 4 and len(list(at_once.rglob("*.tif"))) == 82
    for path in at_once.glob("*.csv"):
        assert path.read_text() == (tmp_path / "maps" / path.name).read_text()
    for path in at_once.rglob("*.tif"):
        assert_array_equal(read_raster(tmp_path / "maps" / path.relative_to(at_once)), read_raster(path))


def test_clamping_and_renaming(predict, save, result):
    hot = NOW | {"heat": NOW["heat"] + 8}
    save("hot", {"t2050": hot["heat"], "Rain": hot["rain"], "soil": hot["soil"]})
    for flag, clamp in (("--clamp", True), ("--no-clamp", False)):
        assert "heat = t2050, rain = Rain" in predict("--rename", "t2050=heat", flag, "--overwrite", layers="hot")
        assert_allclose(result("Sloth/suitability"), cloglog_of(hot, clamp=clamp), atol=1e-7)


def test_a_cluster_gives_the_local_results(predict, tmp_path):
    distributed = pytest.importorskip("distributed")
    models = [model_of(f"s{slope}", slope) for slope in (1.0, 2.0, 3.0)]
    predict("--threshold", "p10", "--novelty", models=models)
    local = (tmp_path / "maps").rename(tmp_path / "local")
    options = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}, **options) as cluster:
        predict("--threshold", "p10", "--novelty", "--scheduler", cluster.scheduler_address, models=models)
    assert (local / "areas.csv").read_text() == (tmp_path / "maps/areas.csv").read_text()
    assert len(list(local.rglob("*.tif"))) == 13
    for path in local.rglob("*.tif"):
        assert_array_equal(read_raster(tmp_path / "maps" / path.relative_to(local)), read_raster(path))


def test_only_a_projection_gets_a_report_by_default(sdm, save, tmp_path):
    start = ["predict", save_run(tmp_path / "run", model_of()), "--layers", save("now", NOW), "--output"]
    sdm(*start, tmp_path / "plain")
    sdm(*start, tmp_path / "ranges", "--threshold", "mtp")
    assert [path.parent.name for path in tmp_path.rglob("report.html")] == ["ranges"]


def test_a_scenarios_rename_leaves_the_present_layer_beside_it_alone(predict, save, result, tmp_path):
    future = save("now", {"heat_2050": NOW["heat"] + 2}) / "heat_2050.tif"
    told = predict("--scenario", f"warm={future}", "--rename", "heat_2050=heat")
    now, warm = (result(f"Sloth/{name}") for name in ("suitability", "warm/suitability"))
    assert_allclose(now, cloglog_of(NOW), atol=1e-6)
    assert_allclose(warm, cloglog_of({**NOW, "heat": NOW["heat"] + 2}), atol=1e-6)
    assert "same file" not in told
    assert "reads heat from the same file" in predict("--scenario", f"same={tmp_path / 'now/heat.tif'}", "--overwrite")


def test_a_plain_prediction_loads_no_fitter_or_table_reader(sdm, sample_data, tmp_path):
    layers = ["--layers", sample_data / "layers"]
    lean = ["--species", "Virtual bird 1", "--features", "l", "--cv", "none", "--no-map", "--no-report"]
    sdm("fit", *layers, "--occurrences", sample_data / "occurrences.csv", *lean, "--output", tmp_path / "run")
    command = [sys.executable, "-X", "importtime", "-m", "maxent_sdm", "predict", tmp_path / "run", *layers]
    done = subprocess.run([*command, "--output", tmp_path / "maps"], capture_output=True, text=True, check=True)
    loaded = set(done.stderr.split())
    assert "maxent_sdm.projection.engine" in loaded
    assert not {"maxent_sdm.solver", "maxent_sdm.tables.table", "matplotlib", "scipy", "pandas", "shapely"} & loaded
