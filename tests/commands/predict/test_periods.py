"""`sdm predict` and `sdm evaluate` on dated layers, against figures worked out here."""

import io
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from maxent_sdm.projection import layer_checks
from tests.support.maps import cloglog_of, model_of, save_run
from tests.support.pages import Page
from tests.support.rasters import placed, read_raster, write_raster

WHERE = {"crs": "EPSG:3035", "transform": placed(4e6, 3e6, 2000)}  # 4 km² a cell
ACROSS = np.arange(30.0) + np.zeros((10, 1))
HEAT = {year: 9.25 - ACROSS / 2 + (year - 2000) for year in (*range(2000, 2007), 2009)}
"""The range is the six western columns at first, and takes in two more each year."""
FIXED = {"rain": 300 + 0 * ACROSS, "soil": 1 + 0 * ACROSS}


@pytest.fixture
def start(tmp_path):
    for name, values in FIXED.items():
        write_raster(tmp_path / f"fixed/{name}.tif", values, **WHERE)
    for year, heat in HEAT.items():
        write_raster(tmp_path / f"bio/{year}/heat.tif", heat, **WHERE)
    return save_run(tmp_path / "run", model_of()), "--layers", tmp_path / "fixed", "--layers", tmp_path / "bio/{year}"


def test_each_period_is_mapped_and_compared_with_the_first(sdm, start, tmp_path):
    told = sdm("predict", *start, "--threshold", "p10", "--dispersal", "2.01/yr", "--output", tmp_path / "maps").stderr
    areas, years = pd.read_csv(tmp_path / "maps/areas.csv"), np.array(list(HEAT)) - 2000
    assert areas.scenario.tolist() == list(HEAT) and len(told.splitlines()) == 1
    assert_allclose(areas[["area_km2", "reachable_km2"]].T / 40, [6 + 2 * years, 6 + years], rtol=1e-6)
    for year, heat in HEAT.items():
        mapped = read_raster(tmp_path / f"maps/Sloth/{year}/suitability.tif")
        assert_allclose(mapped, cloglog_of(FIXED | {"heat": heat}), atol=1e-7)
    assert_array_equal(read_raster(tmp_path / "maps/Sloth/stable.tif"), ACROSS < 6)
    centre = pd.read_csv(tmp_path / "maps/figures/centre.csv")
    assert_allclose([centre.east_km, centre.north_km], [2 * years, 0 * years], atol=1e-4)
    page = Page(tmp_path / "maps/report.html").check()
    assert "By 2009 the range has grown by 150%" in page.text
    assert {"2000", "2010"} <= set(page.labels("Chart: area of the range at threshold p10"))


def test_seasons_may_differ_tenfold_but_years_may_not(sdm, start, tmp_path):
    for month in range(1, 13):
        write_raster(tmp_path / f"months/{month}/rain.tif", (1 + ACROSS) * month, **WHERE)
    layers = [tmp_path / name for name in ("fixed/soil.tif", "bio/2000", "months/{month}")]
    seasons = "predict", start[0], *(word for path in layers for word in ("--layers", path)), "--no-report"
    assert "units" not in sdm(*seasons, "--output", tmp_path / "seasons").stderr
    assert len(list(tmp_path.glob("seasons/Sloth/[01][0-9]/suitability.tif"))) == 12
    write_raster(tmp_path / "bio/2003/heat.tif", HEAT[2003] * 10, **WHERE)
    assert (
        "heat seems to change its units between 2002 and 2003"
        in sdm("predict", *start, "--output", tmp_path / "m", exits=2).stderr
    )


def test_a_period_with_mixed_up_bioclimatic_layers_is_named(sdm, tmp_path):
    file = save_run(tmp_path / "run", model_of(names=("heat", "rain", "soil"))) / "Sloth/model.json"
    file.write_text(file.read_text().replace('"heat"', '"bio14"').replace('"rain"', '"bio13"'))

    def predict(mixed_up, exits):
        for year in (2000, 2001, 2002):
            driest, wettest = 5 + ACROSS / 3 + year % 3, 120 + ACROSS + year % 3
            for name, values in zip(
                ("bio14", "bio13"), (driest, wettest)[:: -1 if year == mixed_up else 1], strict=True
            ):
                write_raster(tmp_path / f"bio/{year}/{name}.tif", values, **WHERE)
        layers = (
            "--layers",
            write_raster(tmp_path / "soil.tif", FIXED["soil"], **WHERE),
            "--layers",
            tmp_path / "bio/{year}",
        )
        return sdm("predict", file, *layers, "--no-report", "--output", tmp_path / "maps", exits=exits).stderr

    assert "2002: bio14 is above bio13 at 100% of the places" in predict(2002, exits=2)
    assert not (tmp_path / "maps").exists()
    assert "is above" not in predict(None, exits=0)


def test_the_checks_read_each_period_once(sdm, start, tmp_path, monkeypatch):
    reads, read_cells = Counter(), layer_checks.read_cells

    def counting(stack, *cells, **options):
        reads.update(layer.name for layer in stack.layers)
        return read_cells(stack, *cells, **options)

    monkeypatch.setattr(layer_checks, "read_cells", counting)
    sdm("predict", *start, "--no-report", "--output", tmp_path / "maps")
    assert len(reads) == len(HEAT) + len(FIXED)
    assert reads.total() == len(reads) + 1  # one layer is read first, to find cells with data


def test_scenarios_need_one_period_for_their_baseline(sdm, start, tmp_path):
    words = (
        "--scenario",
        f"in_2010={tmp_path / 'bio/2009'}",
        "--threshold",
        "p10",
        "--no-report",
        "--output",
        tmp_path / "m",
    )
    assert "--periods 2009" in sdm("predict", *start, *words, exits=2).stderr
    areas = pd.read_csv(io.StringIO(sdm("predict", *start, *words, "--periods", 2002, "--dispersal", "0.5/yr").stdout))
    assert_allclose(areas.reachable_km2 / 40, [10, 12], rtol=1e-6)


def test_a_site_meets_the_layers_of_its_own_date(sdm, start, tmp_path):
    sites = pd.DataFrame({"x": 4_009_000, "y": 2_995_000, "date": ["2000-05-01", "2009-01-31", "2008-01-01", ""]})
    sites.to_csv(tmp_path / "dated.csv", index=False)
    sites[["x", "y"]].to_csv(tmp_path / "undated.csv", index=False)
    words = "predict", *start, "--crs", "EPSG:3035", "--overwrite", "--output", tmp_path / "p.csv", "--sites"
    expected = [cloglog_of(FIXED | {"heat": HEAT[year]})[2, 4] for year in (2000, 2009)]
    sdm(*words, tmp_path / "dated.csv")
    assert_allclose(pd.read_csv(tmp_path / "p.csv").Sloth, [*expected, np.nan, np.nan], atol=1e-7)
    assert "no column of dates" in sdm(*words, tmp_path / "undated.csv", exits=2).stderr
    sdm(*words, tmp_path / "undated.csv", "--periods", 2009)
    assert_allclose(pd.read_csv(tmp_path / "p.csv").Sloth, expected[1], atol=1e-7)
