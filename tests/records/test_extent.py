"""Which records the extents are measured on."""

import numpy as np
import pandas as pd
import pytest

from maxent_sdm.geo.extent import Footprint
from maxent_sdm.records.extent import look_swapped
from maxent_sdm.records.frame import transformed
from tests.support.tables import prepared, save, scattered, statuses

CORE = pd.DataFrame(np.random.default_rng(0).uniform((-62, -12), (-57, -7), (30, 2)).round(4), columns=["lon", "lat"])


def extent_of(table):
    return Footprint(table.lon.to_numpy(), table.lat.to_numpy()).extent


def measured(tmp_path, table, **options):
    study, told = prepared(save(tmp_path / "r.csv", table), **options)
    return study.species[0].overview.extent, study, told


def with_others(**columns):
    return pd.concat([CORE, pd.DataFrame(columns)], ignore_index=True)


def test_every_accepted_record_counts_and_no_other(tmp_path, layers):
    sites = CORE.assign(year=2000)
    sites.loc[0, "lon"], sites.loc[1, ["lon", "year"]], sites.loc[2, "lon"] = -75, [-76, 1900], 0
    assert measured(tmp_path, sites, layers=layers, thin=200, years="1950-")[0] == extent_of(sites.drop([1, 2]))


def test_a_projection_that_inflates_areas_does_not_inflate_the_extent(tmp_path):
    sites = CORE.add([80, 65])
    x, y = transformed(sites.lon.to_numpy(), sites.lat.to_numpy(), "EPSG:4326", "EPSG:3857")
    assert measured(tmp_path, pd.DataFrame({"x": x, "y": y}), crs=3857)[0] == pytest.approx(extent_of(sites))


def test_a_guessed_unit_gives_no_extent(tmp_path):
    assert measured(tmp_path, pd.DataFrame({"x": 5000 * CORE.lon, "y": 9000 * CORE.lat}))[0] is None


@pytest.mark.parametrize(
    "column, left_out, counted",
    [
        ("establishmentMeans", "vagrant|introduced|non-native", "native|nativeReintroduced|native: re-introduced"),
        ("establishmentMeans", "Naturalised", "introducedAssistedColonisation|not introduced|uncertain"),
        ("degreeOfEstablishment", "invasive|established", "native"),
        ("EXOTIC CODE", "N|P", ""),
        ("coordinateUncertaintyInMeters", "150000|120 km", "90000|unknown"),
        ("coordinates_obscured", "", "true"),
    ],
)
def test_what_leaves_the_extents_but_is_fitted(tmp_path, column, left_out, counted):
    for cell in filter(None, f"{left_out}|{counted}".split("|")):
        table = with_others(lon=[-54.5], lat=[-6.5], **{column: cell})
        extent, study, told = measured(tmp_path, table)
        is_left_out = cell in left_out.split("|")
        assert extent == extent_of(CORE if is_left_out else table) and set(statuses(study)) == {"kept"}, cell
        assert ("extents left out 1 record" in told) == is_left_out
    assert measured(tmp_path, table, clean=False)[0] == extent_of(table)


def test_a_species_that_is_introduced_everywhere_has_an_extent(tmp_path):
    extent, _, told = measured(tmp_path, CORE.assign(establishmentMeans="introduced"))
    assert extent == extent_of(CORE) and "extents" not in told


def test_clusters_that_are_swapped_or_at_sea_do_not_count(tmp_path, layers):
    swapped = with_others(lon=CORE.lat[:5], lat=CORE.lon[:5])
    at_sea = with_others(lon=np.linspace(-25.5, -25, 5), lat=-20.1)
    for table in (swapped, at_sea):
        assert measured(tmp_path, table, layers=layers)[0] == extent_of(CORE)
        assert measured(tmp_path, table, layers=layers, clean=False)[0] == extent_of(table)
    assert measured(tmp_path, swapped)[0] == extent_of(CORE)


def test_a_marine_species_counts_beyond_the_layers(tmp_path, layers):
    table = scattered(580).query("lon > -45 and lat > 1")[["lon", "lat"]]
    table.loc[-1] = -35.25, 4.75
    assert measured(tmp_path, table, layers=layers)[0] == extent_of(table)


@pytest.mark.parametrize("corners", [(-10, 35, 60, 70), (30, 36, 44, 42), (5, 5, 15, 15), (-10, 10, 45, 60)])
def test_a_range_across_the_diagonal_does_not_look_swapped(corners):
    lon, lat = np.random.default_rng(0).uniform(corners[:2], corners[2:], (300, 2)).T
    assert not look_swapped(lon, lat, np.zeros(300, bool)).any()


def test_the_red_lists_birds_on_passage_leave_the_extents_and_wintering_ones_do_not(tmp_path):
    table = with_others(lon=[-54.5, -63.5], lat=[-6.5, -13.5], seasonal=[3, 4]).assign(presence=1, origin=1)
    extent, study, _ = measured(tmp_path, table)
    assert extent == extent_of(table[:-1]) and set(statuses(study)) == {"kept"}
