"""Which columns and layers become variables."""

import numpy as np
import pytest

from maxent_sdm.data.sites import Variable
from maxent_sdm.errors import InputError
from maxent_sdm.geo.distance import Geometry
from tests.support.tables import COLUMNS, ROWS, prepared, presences_by_row, save, save_layer, scattered, statuses

SITES = scattered(60)[["lon", "lat"]]
FOUND = np.arange(60) < 45  # sorted, so the first rows show no absence


def names(study):
    return [variable.name for variable in study.variables]


@pytest.fixture
def from_tables(tmp_path):
    def make(records, background, **options):
        return prepared(save(tmp_path / "r.csv", records), background=save(tmp_path / "b.csv", background), **options)

    return make


def test_one_table_may_be_both_records_and_background(tmp_path):
    table = save(tmp_path / "r.csv", scattered(60, pa=1 * FOUND))
    study, _ = prepared(table, background=table)
    assert [each.name for each in study.variables] == ["across", "down"]
    assert len(study.species[0].data.presences) == 45


@pytest.mark.parametrize(("top", "doubted"), [(255, True), (9999, True), (101, False)])
def test_a_high_value_far_from_the_others_is_missing(tmp_path, top, doubted):
    cover = np.random.default_rng(0).integers(0, 101, (ROWS, COLUMNS))
    cover[0] = top
    layers, records = [save_layer(tmp_path / "cover.tif", cover)], save(tmp_path / "r.csv", SITES)
    assert (prepared(records, layers=layers)[0].background.values["cover"].max() == 100) == doubted


def test_only_measurements_are_variables(from_tables):
    count = np.arange(50)
    others = {"species": "bg", "siteid": count, "FID": count, "x": count, "notes": "a", "flat": 1, "blank": None}
    used = {"effort": count, "fold": count % 3, "guild": count % 2}
    background = scattered(50, **others, **used, Alt=count**2).to_csv()
    records = scattered(10, species=["a", "b"] * 5, effort=1, fold=1, guild=1, ALT=count[:10])
    study, told = from_tables(
        records,
        background,
        bias_column="effort",
        fold_column="fold",
        group_column="guild",
        bias="approx-factor",
        cv_reference="effort",
    )
    assert names(study) == ["Alt", "across", "down"]
    assert presences_by_row(study).values["Alt"].tolist() == [0, 2, 4, 6, 8]
    assert all(
        words in told for words in ("siteid, FID, x", "as text: notes", "flat is constant", "blank has no values")
    )


def test_variables_and_exclude(from_tables):
    sites = scattered(50, id=np.arange(50), notes=["a", "b"] * 25)
    assert names(from_tables(sites, sites, variables=["id", "lat", "down"], exclude=["down"])[0]) == ["id", "lat"]
    with pytest.raises(InputError, match=r"no column 'rain'.*--exclude.*across"):
        from_tables(sites, sites, exclude=["rain"])
    with pytest.raises(InputError, match="--categorical 'notes'"):
        from_tables(sites, sites, variables=["notes"])
    with pytest.raises(InputError, match=r"r\.csv lacks down"):
        from_tables(sites.drop(columns="down"), sites)
    with pytest.raises(InputError, match="no column that can be a variable"):
        from_tables(sites, sites[["lon", "lat"]])


@pytest.mark.parametrize("cells", [["1", "2", "about 3"], ["1 mm", "2 mm", "3 mm"], ["1%", "2%", "3%"]])
def test_a_column_of_spoilt_numbers_is_an_error_and_not_left_out(from_tables, cells):
    with pytest.raises(InputError, match="in the column 'rain' is not a number"):
        from_tables(scattered(3, rain=1), scattered(3, rain=cells))


def test_missing_values(from_tables):
    records = scattered(5, rain=[1, -9999, None, -1, -3.4e38])
    study, told = from_tables(records, scattered(50, rain=[-9999.0, *range(49)]), nodata=-1)
    assert statuses(study) == ["kept", *["no-data"] * 4]
    assert len(study.background) == 49 and "1 background point dropped, because there is no value in rain" in told
    study, told = from_tables(
        records, scattered(50, rain=[-999, *range(49)], snow=[-32768, *range(49)]), exclude=["snow"]
    )
    assert len(study.background) == 49 and "--nodata nan" in told


def test_class_names_are_coded_alike_in_every_table(from_tables):
    records, background = (
        scattered(3, soil=["sand", "Peat ", "-9999"]),
        scattered(4, soil=["clay", "peat", "NA", "None"]),
    )
    study, _ = from_tables(records, background, categorical=["soil"])
    assert study.variables[2] == Variable("soil", True, ("clay", "None", "Peat", "sand"))
    assert presences_by_row(study).values["soil"].tolist() == [3, 2]
    assert sorted(study.background.values["soil"]) == [0, 1, 2]
    with pytest.raises(InputError, match="Use the same codes in both"):
        from_tables(scattered(2, soil=[1, 2]), background, categorical=["soil"])


@pytest.mark.parametrize("prefix", ["", "class "])
def test_too_many_classes_are_refused(from_tables, prefix):
    background = "x,y,soil\n" + "".join(f"1,1,{prefix}{code}\n" for code in range(1001))
    with pytest.raises(InputError, match="1,001 classes"):
        from_tables(background, background, categorical=["soil"])


def test_geometry_without_rasters(from_tables):
    degrees = scattered(20)
    metres = degrees.assign(x=degrees.across * 1e3, y=degrees.down * 1e3).drop(columns=["lon", "lat"])
    for sites, crs, expected in ((degrees, None, None), (metres, None, 0.001), (metres, "EPSG:2227", 0.0003048)):
        geometry = from_tables(sites, sites, crs=crs)[0].species[0].data.geometry
        assert geometry == Geometry(expected and pytest.approx(expected, rel=1e-5))
    with pytest.raises(InputError, match="Give that system with --crs"):
        from_tables(degrees, metres)


def test_a_made_up_landscape_may_have_a_site_at_its_origin(from_tables):
    sites = "x,y,v\n0,0,1\n0,1,2\n1,0,3\n"
    study, _ = from_tables(sites, sites)
    assert (statuses(study), len(study.background)) == (["kept"] * 3, 3)


def test_identical_layers_and_likely_classes_are_pointed_out(tmp_path):
    for name in ("one", "two"):
        save_layer(tmp_path / f"env/{name}.tif", np.arange(ROWS * COLUMNS).reshape(ROWS, COLUMNS) % 4)
    path = save(tmp_path / "r.csv", scattered(30))
    told = prepared(path, layers=tmp_path / "env", categorical=["two"])[1]
    assert "one and two are identical" in told
    sites = save(tmp_path / "b.csv", scattered(60, one=np.arange(60) % 4, two=np.arange(60) % 5))
    told = prepared(sites, background=sites, categorical=["two"])[1]
    assert "--categorical one" in told and "--categorical two" not in told


@pytest.mark.parametrize(
    "values",
    [np.arange(60) + 1001, np.random.default_rng(0).permutation(60), [*range(1, 21), *range(1, 41)]],
    ids=["in order", "shuffled", "starting again"],
)
def test_a_row_counter_is_left_out_unless_it_is_named(from_tables, values):
    tables = scattered(5, serial=1), scattered(60, serial=values)
    study, told = from_tables(*tables)
    assert [each.name for each in study.variables] == ["across", "down"] and "only numbers the rows" in told
    assert [each.name for each in from_tables(*tables, variables=["serial"])[0].variables] == ["serial"]


def test_a_copy_of_a_coordinate_is_left_out(from_tables):
    background = scattered(60)
    study, _ = from_tables(scattered(5), background.assign(**{"lon.1": background.lon}))
    assert [each.name for each in study.variables] == ["across", "down"]


def test_bookkeeping_columns_are_no_variables_unless_they_are_named(from_tables):
    rows = np.arange(300)
    sites = scattered(300, frost_days=rows % 9, Fold=rows % 5, survey_year=2000 + rows % 7, ref=rows**2)
    study, told = from_tables(sites, sites)
    assert names(study) == ["across", "down", "frost_days"] and "left out: Fold, ref and survey_year" in told
    assert names(from_tables(sites, sites, variables=["Fold", "down"])[0]) == ["Fold", "down"]


@pytest.mark.parametrize("name", [".part2", "random", "año", "count", "effort_hours", "cell_lat"])
def test_more_columns_that_are_no_environment_are_left_out(tmp_path, name):
    path = save(tmp_path / "r.csv", scattered(30, presence=1).assign(**{name: [3, 1, 2] * 10}))
    assert names(prepared(path, background=path)[0]) == ["across", "down"]


def test_a_presence_column_that_passed_for_a_variable_is_named(tmp_path):
    path = save(tmp_path / "r.csv", scattered(30, Angaus=[1, 0, 0] * 10))
    with pytest.raises(InputError, match="'Angaus': name it with --presence-column"):
        prepared(path, background=path)
    study, told = prepared(path, background=path, presence_column="Angaus")
    assert "Angaus" not in [each.name for each in study.variables] and "whatever" not in told


@pytest.mark.parametrize("role", ["occurrences", "survey"])
@pytest.mark.parametrize("name", ["all.csv", "copy.csv"])
def test_a_table_is_its_own_background_under_any_path(tmp_path, monkeypatch, role, name):
    monkeypatch.chdir(tmp_path)
    path = save(tmp_path / "all.csv", scattered(60, pa=np.arange(60) % 2))
    save(tmp_path / name, path.read_bytes())
    study, _ = prepared(**{"occurrences": None, role: name}, background=path)
    assert [variable.name for variable in study.variables] == ["across", "down"]
