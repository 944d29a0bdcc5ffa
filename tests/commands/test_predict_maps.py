"""`sdm predict` on layers, against figures worked out here."""

import csv
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import rasterio
from numpy.testing import assert_allclose, assert_array_equal

from maxent_sdm import predict_maps
from maxent_sdm.model.covariation import Covariation
from maxent_sdm.projection import passes
from tests.support.maps import TRAINED, cloglog_of, exponent_of, landscape, model_of, save_run
from tests.support.rasters import box, placed, read_raster, write_geojson, write_raster

NOW = landscape()
EQUAL_AREA = {"crs": "EPSG:3035", "transform": placed(4e6, 3e6, 2000)}  # 4 km² a cell


@pytest.fixture
def save(tmp_path):
    def layers(name, values, **profile):
        for variable, cells in values.items():
            write_raster(tmp_path / name / f"{variable}.tif", cells, **(profile or EQUAL_AREA))
        return tmp_path / name

    return layers


@pytest.fixture
def predict(sdm, tmp_path, save):
    """Run on today's layers, by default with one species. The maps are in tmp_path/maps."""
    save("now", NOW)

    def run(*words, models=None, model=None, layers="now", exits=0):
        model = model or save_run(tmp_path / "run", *(models or [model_of()]))
        start = ["predict", model, "--layers", tmp_path / layers, "--output", tmp_path / "maps", "--no-report"]
        result = sdm(*start, *words, exits=exits)
        return result.stderr.replace(str(tmp_path), "")

    return run


@pytest.fixture
def result(tmp_path):
    return lambda name: read_raster(tmp_path / "maps" / f"{name}.tif")


def areas(tmp_path):
    with (tmp_path / "maps/areas.csv").open() as file:
        header, *rows = csv.reader(file)
    assert header[:6] == ["species", "scenario", "area_km2", "gained_km2", "lost_km2", "kept_km2"]
    return {row[1]: [float(cell) for cell in row[2:6]] for row in rows}


def as_range(layers, slope=3.0, least=1.0):
    exponent = exponent_of(layers, slope)
    return np.where(np.isnan(exponent), np.nan, exponent >= least)


def test_scenarios_changes_ranges_and_areas(predict, save, result, tmp_path):
    futures = {"warm": {"heat": NOW["heat"] + 3}, "mixed": {"heat": 20 - NOW["heat"]}, "dry": {"rain": NOW["rain"] - 9}}
    futures = {name: NOW | layers for name, layers in futures.items()}
    words = [word for name, layers in futures.items() for word in ("--scenario", f"{name}={save(name, layers)}")]
    told = predict(*words, "--threshold", "p10")
    assert told.count("Warning") == 1 and "in scenario warm, 20% of the range" in told
    before, table = as_range(NOW), areas(tmp_path)
    assert_array_equal(result("Sloth/range"), before)
    assert_allclose(table["baseline"], 4 * np.nansum(before) * np.array([1, 0, 0, 1]), rtol=1e-6)
    maps, ranges = ([function(NOW | layers) for layers in futures.values()] for function in (cloglog_of, as_range))
    for name, expected, after in zip(futures, maps, ranges, strict=True):
        assert_allclose(result(f"Sloth/{name}/suitability"), expected, atol=1e-7)
        assert_allclose(result(f"Sloth/{name}/change"), expected - cloglog_of(NOW), atol=1e-7)
        assert_array_equal(result(f"Sloth/{name}/range"), after)
        cells = [after == 1, after > before, after < before, after + before == 2]
        assert_allclose(table[name], 4 * np.sum(cells, axis=(1, 2)), rtol=1e-6)
    assert not list(tmp_path.glob("maps/Sloth/scenario_*")), "unlike scenarios are not averaged"
    assert_array_equal(result("Sloth/stable"), np.min([before, *ranges], axis=0))


@pytest.mark.parametrize("whole", [0, 15], ids=["one pass", "three passes"])
def test_ranges_are_compared_on_the_cells_that_every_scenario_has(predict, save, result, tmp_path, whole):
    heat = NOW["heat"].copy()
    heat[-5:] = np.nan
    words = [f"--scenario=same{number}={tmp_path / 'now/heat.tif'}" for number in range(whole)]
    told = predict(*words, "--scenario", f"gap={save('gap', {'heat': heat})}", "--threshold", "p10")
    assert 4 * 29 / np.isfinite(as_range(NOW)).sum() == pytest.approx(0.257, abs=5e-4)
    assert "left out 25.7% of the baseline's cells. gap has the fewest" in told
    km2 = 4 * np.nansum(as_range(NOW | {"heat": heat}))
    assert_allclose(list(areas(tmp_path).values()), [[km2, 0, 0, km2]] * (2 + whole), rtol=1e-6)
    assert_array_equal(result("Sloth/range"), as_range(NOW | {"heat": heat}))
    assert_allclose(result("Sloth/suitability"), cloglog_of(NOW), atol=1e-7)


def test_a_scenario_with_more_cells_than_the_baseline_gains_nothing_by_them(predict, save, tmp_path):
    told = predict(
        "--scenario", f"wide={save('wide', {'heat': np.nan_to_num(NOW['heat'], nan=19)})}", "--threshold", "p10"
    )
    assert areas(tmp_path)["wide"] == areas(tmp_path)["baseline"] and "cells that --layers lacks" in told
    assert "compared on" not in predict("--scenario", f"same={tmp_path / 'now'}", "--threshold", "p10", "--overwrite")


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


def test_a_number_is_on_the_cloglog_scale_whatever_the_map_is_on(predict, result):
    predict("--scale", "raw", "--threshold", "0.6")
    assert_allclose(result("Sloth/suitability"), np.exp(exponent_of(NOW) - 8), rtol=1e-6)
    assert_array_equal(result("Sloth/range") == 1, cloglog_of(NOW) >= 0.6)


def test_clamping_and_renaming(predict, save, result):
    hot = NOW | {"heat": NOW["heat"] + 8}
    save("hot", {"t2050": hot["heat"], "Rain": hot["rain"], "soil": hot["soil"]})
    for flag, clamp in (("--clamp", True), ("--no-clamp", False)):
        assert "heat = t2050, rain = Rain" in predict("--rename", "t2050=heat", flag, "--overwrite", layers="hot")
        assert_allclose(result("Sloth/suitability"), cloglog_of(hot, clamp=clamp), atol=1e-7)


def test_a_study_area_limits_ranges_and_areas(predict, save, result, tmp_path):
    save("degrees", NOW, transform=placed(10, 50, 0.5))
    predict(
        "--threshold", "p10", "--study-area", write_geojson(tmp_path / "a.json", [box(0, 0, 20, 44)]), layers="degrees"
    )
    expected = as_range(NOW)
    expected[:12] = expected[:, 20:] = np.nan
    assert_array_equal(result("Sloth/range"), expected)
    assert_allclose(result("Sloth/suitability"), cloglog_of(NOW), atol=1e-7)
    on_a_sphere = 6371.007**2 * np.radians(0.5) * -np.diff(np.sin(np.radians(50 - np.arange(21) / 2)))
    assert areas(tmp_path)["baseline"][0] == pytest.approx(np.nansum(expected, axis=1) @ on_a_sphere, rel=0.003)
    elsewhere = write_geojson(tmp_path / "b.json", [box(0, 0, 1, 1)])
    assert "holds no cell" in predict("--threshold", "p10", "--study-area", elsewhere, "--overwrite", exits=2)
    assert_array_equal(result("Sloth/range"), expected)


@pytest.mark.parametrize("files_at_once", [96, 7])
def test_richness_in_one_batch_or_many(predict, save, result, tmp_path, monkeypatch, files_at_once):
    monkeypatch.setattr(passes, "FILES_AT_ONCE", files_at_once)
    monkeypatch.setattr("maxent_sdm.projection.combining._FOLDED_AT_ONCE", 2)
    slopes, warm = (1.0, 2.0, 3.0, 4.0, 5.0), {"heat": NOW["heat"] + 4}
    models = [model_of(f"s{slope}", slope, ("heat", "soil") if slope > 2 else tuple(TRAINED)) for slope in slopes]
    predict("--threshold", "p10", "--scenario", f"warm={save('warm', warm)}", models=models)
    for name, layers in (("richness", NOW), ("richness_warm", NOW | warm)):
        assert_array_equal(result(name), sum(as_range(layers, slope) for slope in slopes))
    assert not list(tmp_path.rglob("*partial*"))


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


def test_mess_and_the_limiting_variable(predict, save, result, tmp_path):
    heat, rain, soil = np.array([[10, 300, 2], [5, 300, 2], [25, 300, 2], [-1, 20, 2], [10, 300, 3], [10, 300, 10]]).T
    save("row", {"heat": [heat], "rain": [rain], "soil": [soil]})
    message = predict("--novelty", layers="row")
    assert_allclose(result("Sloth/mess")[0], [200 * 51 / 101, 200 * 26 / 101, -25, -20, -100, -200], rtol=1e-6)
    assert result("Sloth/limiting")[0].tolist() == [3, 3, 0, 1, 2, 2]
    assert "66.7% of cells are novel" in message and "most often in soil" in message
    with rasterio.open(tmp_path / "maps/Sloth/limiting.tif") as limiting:
        assert limiting.tags()["code_1"] == "rain"


def test_an_unseen_class_has_no_effect_and_one_warning(predict, save, result):
    soil = NOW["soil"].copy()
    soil[15, 15] = 3
    message = predict("--scenario", f"new={save('new', {'soil': soil})}", models=[model_of(), model_of("Tapir")])
    assert message.count("Scenario new: soil has classes not seen in training (3)") == 1
    assert result("Sloth/new/suitability")[15, 15] == pytest.approx(cloglog_of(NOW | {"soil": soil * 0})[15, 15])


@pytest.mark.parametrize(
    ("factor", "offset", "fix"),
    [
        (10, 0, "0.1"),
        (0.1, 0, "10"),
        (1, 273.15, "1,-273.15"),
        (10, 2731.5, "0.1,-273.15"),
        (1.8, 32, "0.555556,-17.7778"),
    ],
)
def test_a_scenario_in_other_units_stops_with_the_option_that_mends_it(
    predict, save, result, tmp_path, factor, offset, fix
):
    odd = "--scenario", f"odd={save('odd', {'heat': (NOW['heat'] + 2) * factor + offset})}"
    message = predict(*odd, exits=2)
    assert "Scenario odd: heat seems to be in other units" in message and f"give --rescale heat={fix}." in message
    assert not (tmp_path / "maps").exists()
    assert "units" not in predict(*odd, "--rescale", f"heat={fix}")
    assert_allclose(result("Sloth/odd/suitability"), cloglog_of(NOW | {"heat": NOW["heat"] + 2}), atol=1e-5)
    assert_allclose(result("Sloth/suitability"), cloglog_of(NOW), atol=1e-7)
    assert "units" not in predict(*odd, "--rescale", "heat=1", "--overwrite")


def test_several_causes_are_given_together_and_each_once(predict, save):
    kelvin = save("kelvin", {"heat": NOW["heat"] + 275, "rain": NOW["rain"] + 9})
    words = [f"--scenario={name}={kelvin}" for name in "ab"] + [f"--scenario=c={save('c', {'heat': NOW['heat']})}"]
    message = predict(*words, "--threshold", "p10", "--dispersal", 1, exits=2)
    assert "3 things to settle" in message and "The same goes for b." in message and "c lacks rain" in message
    assert "Scenario c: --rescale would spoil heat" in predict(*words, "--rescale", "heat=1,-273.15", exits=2)


def test_a_much_warmer_climate_is_not_taken_for_other_units(predict, save):
    assert "units" not in predict("--scenario", f"hot={save('hot', {'heat': NOW['heat'] + 25})}")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--scenario", "../up=x"], "cannot name a folder"),
        (["--scenario", "range.tif=x"], "cannot name a folder"),
        (["--scenario", "Baseline=x"], "stands for --layers"),
        (["--scenario", "a=x", "--scenario", "A=y"], "given twice"),
        (["--scenario", "future/"], "NAME=PATH"),
        (["--threshold", "10"], "from 0 to 1"),
        (["--threshold", "p5"], "max-sss"),
        (["--study-area", "a.json"], "without --threshold"),
        (["--crs", "EPSG:4326"], "no effect on maps"),
        (["--sites", "a.csv", "--dispersal", "5"], "no effect with --sites"),
        (["--species", "Slot"], "Sloth"),
        (["--rescale", "heat=ten"], "VARIABLE=FACTOR"),
        (["--rescale", "haet=10"], "Choose from: heat"),
        (["--rescale", "soil=10"], "holds classes"),
        (["--dispersal", "5/month"], "0.5/yr"),
        (["--jobs", "0"], "1 or more"),
    ],
)
def test_a_bad_call_writes_nothing(predict, tmp_path, words, cause):
    assert cause in predict(*words, exits=2)
    assert not (tmp_path / "maps").exists()


def test_an_empty_layer_is_named_and_leaves_nothing(predict, save, tmp_path):
    message = predict("--scenario", f"void={save('void', {'rain': NOW['rain'] * np.nan})}", exits=2)
    assert "rain.tif) is empty" in message and not list(tmp_path.glob("maps/*"))


@pytest.mark.parametrize("words", [["--novelty"], ["--threshold", "p10"], ["--scale", "cumulative"]])
def test_what_a_lambdas_file_lacks_is_explained(predict, tmp_path, words):
    ending = "linearPredictorNormalizer, 3.0\ndensityNormalizer, 150.0\nnumBackgroundPoints, 1000\nentropy, 6.0\n"
    (tmp_path / "old.lambdas").write_text("heat, 3.0, 0.0, 20.0\n" + ending)
    message = predict(*words, model=tmp_path / "old.lambdas", exits=2)
    assert words[0] in message and "old.lambdas does not hold" in message


def test_overwrite_replaces_only_earlier_results(predict, tmp_path):
    predict("--novelty")
    (tmp_path / "maps/Sloth/mine.txt").write_text("notes")
    assert "--overwrite" in predict(exits=2)
    predict("--overwrite")
    assert sorted(path.name for path in (tmp_path / "maps/Sloth").iterdir()) == ["mine.txt", "suitability.tif"]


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


@pytest.mark.parametrize("between", [(), ("--species", "Other")], ids=["replaced", "removed and written again"])
def test_a_new_map_does_not_inherit_the_pyramids_of_the_old(predict, tmp_path, between):
    models, path = [model_of(), model_of("Other")], tmp_path / "maps/Sloth/suitability.tif"
    predict("--scale", "raw", models=models)
    with rasterio.Env(TIFF_USE_OVR=True), rasterio.open(path, "r+") as old:
        old.build_overviews([2])
    for words in (between, ()):
        predict("--overwrite", *words, models=models)
    with rasterio.open(path) as new:
        assert new.overviews(1) == []
    assert path.with_name("suitability.tif.ovr.old").is_file()


def test_an_interrupted_overwrite_keeps_the_earlier_maps_and_areas(predict, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    predict("--threshold", 0.2)
    before = {path: path.read_bytes() for path in tmp_path.glob("maps/**/*.*")}
    monkeypatch.setattr(passes.Projection, "finish", interrupt)
    with pytest.raises(KeyboardInterrupt):
        predict_maps(tmp_path / "run", tmp_path / "now", tmp_path / "maps", threshold=0.9, overwrite=True)
    assert {path: path.read_bytes() for path in tmp_path.glob("maps/**/*.*")} == before


def download(folder, source, model, pathway, layers):
    """Named, and packed, as WorldClim and CHELSA do."""
    if source == "WorldClim":
        stem, bands = f"wc2.1_10m_bioc_{model}_{pathway}_2041-2060", np.full((19, 20, 30), 7.0)
        bands[0], bands[11] = layers["heat"], layers["rain"]
        names = [f"{stem}_{number}" for number in range(1, 20)]
        write_raster(folder / f"{stem}.tif", bands, descriptions=names, **EQUAL_AREA)
    else:
        for variable, name in (("heat", "bio1"), ("rain", "bio12")):
            path = folder / pathway / f"CHELSA_{name}_2041-2060_{model}_{pathway}_V.2.1.tif"
            write_raster(path, layers[variable], **EQUAL_AREA)


@pytest.mark.parametrize("source", ["WorldClim", "CHELSA"])
def test_downloads_are_averaged_by_group_and_never_across_groups(predict, result, tmp_path, source):
    warming = {"ssp126": {"A-1": 0.5, "B": 1, "C": 2}, "ssp585": {"A-1": 4, "B": 7, "C": 5}}
    for pathway, models in warming.items():
        for model, degrees in models.items():
            download(tmp_path / "cmip6", source, model, pathway, NOW | {"heat": NOW["heat"] + degrees})
    file = save_run(tmp_path / "bio", model_of()) / "Sloth/model.json"
    file.write_text(file.read_text().replace('"heat"', '"bio1"').replace('"rain"', '"bio12"'))
    for old, new in (("heat", "bio1"), ("rain", "bio12")):
        (tmp_path / f"now/{old}.tif").rename(tmp_path / f"now/{new}.tif")
    told = predict("--scenarios", tmp_path / "cmip6", "--threshold", "mtp", "--threshold", "p10", model=file)
    assert "6 scenarios in 2 groups" in told and told.count("replaces bio1, bio12 and keeps soil") == 1
    assert told.count("Warning") == 1 and not list(tmp_path.glob("maps/Sloth/scenario_*"))
    table = pd.read_csv(tmp_path / "maps/area_groups.csv", index_col=["threshold", "group"])
    for pathway, models in warming.items():
        futures, group = [NOW | {"heat": NOW["heat"] + each} for each in models.values()], f"{pathway}_2041-2060"
        maps = list(map(cloglog_of, futures))
        assert_allclose(result(f"Sloth/groups/{group}/mean"), np.mean(maps, axis=0), atol=1e-7)
        assert_allclose(result(f"Sloth/groups/{group}/sd"), np.std(maps, axis=0, ddof=1), atol=1e-7)
        assert_allclose(result(f"Sloth/groups/{group}/agreement"), np.mean(list(map(as_range, futures)), 0), atol=1e-7)
        for threshold, least in (("mtp", 0.3), ("p10", 1.0)):
            km2 = [4 * np.nansum(as_range(each, least=least)) for each in futures]
            row = table.loc[(threshold, group), ["scenarios", "mean_km2", "min_km2", "max_km2"]].astype(float)
            assert_allclose(row, [3, np.mean(km2), min(km2), max(km2)], rtol=1e-6)


def test_a_scenario_that_lacks_a_variable_of_the_others_is_named(predict, save, tmp_path):
    save("cmip6/A_ssp126_2041-2060", {name: NOW[name] + 0.25 for name in ("heat", "rain")})
    save("cmip6/B_ssp126_2041-2060", {"heat": NOW["heat"] + 0.5})
    assert "B_ssp126_2041-2060 lacks rain" in predict("--scenarios", tmp_path / "cmip6", exits=2)


def test_a_scenario_need_not_have_a_layer_that_no_other_changes(predict, save):
    copy, part = save("copy", NOW | {"heat": NOW["heat"] + 1}), save("part", {"heat": NOW["heat"] + 2})
    assert "lacks" not in predict("--scenario", f"copy={copy}", "--scenario", f"part={part}")


def test_the_failed_species_of_a_run_are_named(predict, tmp_path):
    save_run(tmp_path / "run", model_of())
    (tmp_path / "run/summary.csv").write_text("species,status\nSloth,fitted\nTapir,failed\n")
    assert "Warning: The fit of Tapir failed" in predict()
    assert "fit of Tapir failed" in predict("--species", "tapir", "--overwrite", exits=2)
    assert "Tapir" not in predict("--species", "Sloth", "--overwrite")


def test_maps_are_not_written_among_the_downloads(predict, tmp_path):
    assert "taken for scenarios" in predict("--scenarios", tmp_path, exits=2)


def test_exdet_is_mapped_beside_mess(predict, result):
    trained = {"heat": TRAINED["heat"], "rain": 300 + 150 * np.sin(np.arange(101)) + 2 * (TRAINED["heat"] - 10)}
    predict("--novelty", models=[replace(model_of(), covariation=Covariation.of(model_of().variables[:2], trained))])
    points, cells = np.column_stack(list(trained.values())), np.dstack([NOW["heat"], NOW["rain"]])
    inverse = np.linalg.inv(np.cov(points.T))
    most, expected = (
        np.einsum("...i,ij,...j", x, inverse, x) for x in (points - points.mean(0), cells - points.mean(0))
    )
    assert_allclose(result("Sloth/exdet"), expected / most.max() + 0 * NOW["soil"], rtol=1e-5)


def test_a_model_without_what_exdet_needs_gets_mess_and_a_note(predict, tmp_path):
    assert "MESS but no ExDet for Sloth" in predict("--novelty")
    assert {path.stem for path in tmp_path.glob("maps/*/*.tif")} == {"suitability", "mess", "limiting"}


def test_a_plain_prediction_loads_no_fitter_or_table_reader(sdm, sample_data, tmp_path):
    layers = ["--layers", sample_data / "layers"]
    lean = ["--species", "Virtual bird 1", "--features", "l", "--cv", "none", "--no-map", "--no-report"]
    sdm("fit", *layers, "--occurrences", sample_data / "occurrences.csv", *lean, "--output", tmp_path / "run")
    command = [sys.executable, "-X", "importtime", "-m", "maxent_sdm", "predict", tmp_path / "run", *layers]
    done = subprocess.run([*command, "--output", tmp_path / "maps"], capture_output=True, text=True, check=True)
    loaded = set(done.stderr.split())
    assert "maxent_sdm.projection.engine" in loaded
    assert not {"maxent_sdm.solver", "maxent_sdm.tables.table", "matplotlib", "scipy", "pandas", "shapely"} & loaded
