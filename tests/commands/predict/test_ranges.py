"""The ranges, areas and richness of `sdm predict`, against figures worked out here."""

import csv

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from maxent_sdm.projection import passes
from tests.support.maps import (
    EQUAL_AREA,
    NOW,
    TRAINED,
    as_range,
    cloglog_of,
    exponent_of,
    model_of,
    save_run,
)
from tests.support.rasters import box, placed, write_geojson, write_raster


def areas(tmp_path):
    with (tmp_path / "maps/areas.csv").open() as file:
        header, *rows = csv.reader(file)
    assert header[:6] == ["species", "scenario", "area_km2", "gained_km2", "lost_km2", "kept_km2"]
    return {row[1]: [float(cell) for cell in row[2:6]] for row in rows}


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


def test_a_number_is_on_the_cloglog_scale_whatever_the_map_is_on(predict, result):
    predict("--scale", "raw", "--threshold", "0.6")
    assert_allclose(result("Sloth/suitability"), np.exp(exponent_of(NOW) - 8), rtol=1e-6)
    assert_array_equal(result("Sloth/range") == 1, cloglog_of(NOW) >= 0.6)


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
