import numpy as np
import pandas as pd
import pytest
import shapely
from pyogrio.raw import read

import maxent_sdm
from tests.support.pages import Page

RADIUS = 6371.007


@pytest.fixture
def extent(sdm, tmp_path):
    """Runs the command on a table's columns, and gives extent.csv, or for a refusal the message."""

    def run(*options, exits=0, **columns):
        pd.DataFrame({"species": "Mus fictus", **columns}).to_csv(tmp_path / "records.csv", index=False)
        words = ("--occurrences", tmp_path / "records.csv", "--output", tmp_path / "out", "--overwrite")
        told = sdm("extent", *words, *options, exits=exits).stderr
        return told if exits else pd.read_csv(tmp_path / "out/extent.csv")

    return run


def layer(folder, name):
    meta, _, shapes, columns = read(str(folder / "out/extent.gpkg"), layer=name)
    return pd.DataFrame(dict(zip(meta["fields"], columns, strict=True))).assign(shape=shapely.from_wkb(shapes))


def km2(shape):
    """On a sphere, by a cylindrical equal-area projection."""

    def project(points):
        return RADIUS * np.column_stack([np.radians(points[:, 0]), np.sin(np.radians(points[:, 1]))])

    return shapely.transform(shapely.segmentize(shape, 0.01), project).area


@pytest.mark.parametrize(
    "lon", [[20.5, 21.5, 21.5, 20.5], [179.5, -179.5, -179.5, 179.5], [179.5, 180.5, 180.5, 179.5]]
)
def test_a_square_degree_has_its_area_in_the_table_and_the_layers_wherever_it_lies(extent, tmp_path, lon):
    row = extent(lon=lon, lat=[-17.5, -17.5, -16.5, -16.5]).iloc[0]
    assert row.eoo_km2 == pytest.approx(11_785, rel=0.002) and row.aoo_km2 == 16
    hulls, cells, records = (layer(tmp_path, name)["shape"] for name in ("eoo", "aoo", "records"))
    assert km2(hulls[0]) == pytest.approx(row.eoo_km2, rel=0.01)
    assert list(map(km2, cells)) == pytest.approx([4] * 4, rel=0.01)
    assert shapely.is_valid(hulls[0]) and shapely.box(-180, -90, 180, 90).covers([*hulls, *cells, *records]).all()
    assert all(shapely.dwithin(point, [*cells], 1e-4).any() and hulls[0].dwithin(point, 1e-4) for point in records)


def test_a_cell_on_the_antimeridian_is_one_row(extent, tmp_path):
    assert extent(lon=[179.999, -179.999], lat=[-16.8, -16.8]).iloc[0][["eoo_km2", "aoo_km2"]].tolist() == [4, 4]
    (cell,) = layer(tmp_path, "aoo")["shape"]
    assert len(cell.geoms) == 2 and km2(cell) == pytest.approx(4, rel=0.01)
    assert "the EOO is set equal to the AOO" in Page(tmp_path / "out/report.html").text


def test_a_hull_around_the_pole_holds_it(extent, tmp_path):
    row = extent(lon=np.arange(-175, 180, 30), lat=[70] * 12).iloc[0]
    (hull,) = layer(tmp_path, "eoo")["shape"]
    assert km2(hull) == pytest.approx(row.eoo_km2, rel=0.015) and hull.covers(shapely.Point(0, 89))


def test_years_span_the_counted_records_and_the_undated_are_counted(extent):
    places = {"lon": [20.1, 20.2, 20.3, 20.4], "lat": [5.5, 5.7, 5.2, 5.1]}
    dates = ["1950-05-01", "2001/2003", "", "1800"]
    row = extent("--drop-rows", 4, "--year-column", "when", **places, when=dates).iloc[0]
    assert row[["records", "first_year", "last_year", "undated"]].tolist() == [3, 1950, 2003, 1]
    assert extent("--years", "2000-2020", **places, eventDate=dates).records[0] == 1


def test_the_page_names_the_site_that_adds_most_though_it_has_two_records(extent, tmp_path):
    lon, lat = np.random.default_rng(0).uniform((20, 5), (20.3, 5.3), (30, 2)).T
    places = {"lon": [*lon, 21.0, 21.001], "lat": [*lat, 5.1, 5.101]}
    whole = extent(**places).eoo_km2[0]
    page = Page(tmp_path / "out/report.html")
    page.check()
    without = extent("--drop-rows", "31,32", **places).eoo_km2[0]
    assert page.row("31 and 32")[-2:] == [f"{without:,.0f}", f"−{100 - 100 * without / whole:.1f}%"]
    assert page.row("Mus fictus")[2:4] == [f"{whole:,.0f}", "under 5,000"]


def test_many_species_get_the_extents_of_a_fit(sample_data, tmp_path):
    settings = maxent_sdm.Settings(
        occurrences=sample_data / "occurrences.csv", layers=sample_data / "layers",
        features="l", cv="none", map=False, report=False,
    )  # fmt: skip
    columns = ["species", "eoo_km2", "aoo_km2"]
    table = maxent_sdm.extent(settings, tmp_path / "a!b;c")
    pd.testing.assert_frame_equal(table[columns], maxent_sdm.fit(settings, tmp_path / "run")[columns])
    (tmp_path / "a!b;c").rename(tmp_path / "out")
    assert (4 * layer(tmp_path, "aoo").groupby("species").size()).tolist() == table.aoo_km2.tolist()
    assert layer(tmp_path, "records").groupby("species").size().tolist() == table.records.tolist()


def test_a_species_without_usable_records_keeps_its_row(extent, tmp_path):
    table = extent(species=["Mus fictus", "Mus vagus"], lon=[20.1, None], lat=[5.5, None])
    assert table.records.tolist() == [1, 0] and table.eoo_km2.isna().tolist() == [False, True]
    assert layer(tmp_path, "eoo").species.tolist() == ["Mus fictus"]


def test_projected_coordinates_need_their_system(extent):
    places = {"x": [400_000, 500_000, 500_000], "y": [5_000_000, 5_000_000, 5_100_000]}
    assert "--crs" in extent(exits=2, **places)
    assert extent("--crs", "EPSG:32633", **places).eoo_km2[0] == pytest.approx(5004, rel=0.002)


def test_a_far_record_in_its_stated_country_counts_though_it_would_fit_if_swapped(extent):
    lon, lat = np.random.default_rng(0).uniform((-4, 37.5), (-1, 40), (30, 2)).T
    places = {"lon": [*lon, 38.0], "lat": [*lat, -2.0]}
    assert extent(**places, country=["Spain"] * 30 + ["Kenya"]).records[0] == 31
    assert extent(**places).records[0] == 30
