"""What --scenarios makes of a folder of downloads, or of a table."""

import pytest

from maxent_sdm.errors import InputError
from maxent_sdm.notices import collected
from maxent_sdm.projection.scenarios import find_scenarios
from maxent_sdm.settings.prediction import MapOptions

WORLDCLIM = "wc2.1_10m_bioc_{}_2081-2100.tif".format


def found_in(folder, *files, table=None, **options):
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    if table is not None:
        (folder / "list.csv").write_text(table)
    options = options or {"scenarios": folder / "list.csv" if table else folder}
    with collected(silent=True) as notices:
        scenarios = find_scenarios(MapOptions(layers=["env"], **options))
    return [(each.name, each.group, len(each.paths)) for each in scenarios], {each.code: each.text for each in notices}


@pytest.mark.parametrize(
    ("file", "model", "group"),
    [
        ("wc2.1_10m_bioc_MIROC6_ssp585_2081-2100.tif", "MIROC6", "ssp585_2081-2100"),
        ("cmip6/2.5m/wc2.1_2.5m_bioc_EC-Earth3-Veg_ssp126_2021-2040.tif", "EC-Earth3-Veg", "ssp126_2021-2040"),
        ("wc2.1_30s_tmin_UKESM1-0-LL_ssp370_2041-2060_tile-28.tif", "UKESM1-0-LL", "ssp370_2041-2060"),
        ("CHELSA_bio12_2041-2070_gfdl-esm4_ssp126_V.2.1.tif", "gfdl-esm4", "ssp126_2041-2070"),
        ("CHELSA_ukesm1-0-ll_ssp585_bio01_2071-2100_V.2.1.tif", "ukesm1-0-ll", "ssp585_2071-2100"),
        ("CHELSA_bio_mon_ACCESS1-0_rcp45_r1i1p1_g025.nc_1_2041-2060_V1.2.tif", "ACCESS1-0", "rcp45_2041-2060"),
        ("he85bi7012.tif", "he", "rcp85_2070"),
        ("MIROC6_ssp245_2061-2080/bio1.asc", "MIROC6", "ssp245_2061-2080"),
    ],
)
def test_downloads_are_known_by_name(tmp_path, file, model, group):
    scenarios, told = found_in(tmp_path, file, f"{file}.aux.xml", ".DS_Store")
    assert scenarios == [(f"{model}_{group}", group, 1)]
    assert list(told) == ["scenarios-found"] and f"{group}: {model}" in told["scenarios-found"]


def test_strange_files_and_uneven_groups_are_named(tmp_path):
    strange = ["wc2.1_10m_bio_1.tif", WORLDCLIM("B_ssp126") + ".part"]
    scenarios, told = found_in(tmp_path, *map(WORLDCLIM, ["A_ssp126", "A_ssp585", "B_ssp585"]), *strange)
    assert len(scenarios) == 3 and all(name in told["files-not-understood"] for name in strange)
    assert "ssp126_2081-2100 lacks B" in told["uneven-groups"]


def test_a_table_has_paths_from_its_own_folder(tmp_path):
    table = "Name;Path;Group\nA_low;a.tif;low\nB_low;in\\b.tif;LOW\nA_high;in;high\nother;a.tif;\n"
    scenarios, told = found_in(tmp_path, "a.tif", "in/b.tif", table=table)
    assert [each[:2] for each in scenarios] == [("A_low", "low"), ("B_low", "low"), ("A_high", "high"), ("other", "")]
    assert "high lacks B" in told["uneven-groups"] and "in no group" in told["scenarios-found"]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (None, "Found: a.tif"),
        ("name,file\nx,a.tif\n", "path"),
        ("name,path\nx,b.tif\n", "line 2: .*b.tif does not exist"),
        ("name,path\n,a.tif\n", "has no name"),
        ("name,path\nx,a.tif\nX,a.tif\n", "given twice"),
        ("name,path\n../x,a.tif\n", "cannot name a folder"),
        ("name,path,group\nx,a.tif,../up\n", "cannot name a folder"),
        ("name,path,group\n", "no rows|no scenario|only a header"),
    ],
)
def test_bad_scenarios_are_refused(tmp_path, table, cause):
    with pytest.raises(InputError, match=cause):
        found_in(tmp_path, "a.tif", table=table)


@pytest.mark.parametrize(
    "files",
    [
        [WORLDCLIM("A_ssp126"), WORLDCLIM("A_ssp585")],
        [f"{pathway}/CHELSA_bio1_2041-2070_gfdl-esm4_{pathway}_V.2.1.tif" for pathway in ("ssp126", "ssp585")],
        ["low/bio1.tif", "high/bio1.tif"],
    ],
)
def test_several_scenarios_given_as_one_point_to_the_other_option(tmp_path, files):
    with pytest.raises(InputError, match=r"holds (2 scenarios|several folders).*--scenarios"):
        found_in(tmp_path, *files, scenario={"future": tmp_path})


def timed(folder, **options):
    with collected(silent=True):
        return {one.name: (one.year, one.is_past) for one in find_scenarios(MapOptions(layers=["env"], **options))}


def test_past_periods_come_oldest_first_unless_the_folder_holds_futures(tmp_path):
    scenarios, _ = found_in(tmp_path, "ccmidbi1.tif", "cclgmbi1.tif", "mrlgmbi1.tif", "lig_30s_bio_1.tif")
    assert [each[0] for each in scenarios] == ["lig", "cc_lgm", "mr_lgm", "cc_mid-holocene"]
    assert all(is_past for _, is_past in timed(tmp_path, scenarios=tmp_path).values())
    _, told = found_in(tmp_path, WORLDCLIM("A_ssp126"))
    assert timed(tmp_path, scenarios=tmp_path) == {"A_ssp126_2081-2100": (2090.5, False)}
    assert "lig, lgm and mid-holocene" in told["past-left-out"]


def test_a_tables_years_mark_the_past(tmp_path):
    found_in(
        tmp_path, "a.tif", table='name,path,year\ncold,a.tif,"-19,000"\nold,a.tif,1900\nx,a.tif,2041-2060\ny,a.tif,\n'
    )
    expected = {"cold": (-19000, True), "old": (1900, True), "x": (2050.5, False), "y": (None, False)}
    assert timed(tmp_path, scenarios=tmp_path / "list.csv") == expected
    assert timed(tmp_path, scenarios=tmp_path / "list.csv", baseline_year=1850)["old"] == (1900, False)
    assert timed(tmp_path, scenario={"run_1234": tmp_path / "a.tif"}) == {"run_1234": (None, False)}
    for table, cause in (("x,a.tif,,21000", "is -19000"), ("x,a.tif,g,1900\ny,a.tif,g,2050", "before and after")):
        with pytest.raises(InputError, match=cause):
            found_in(tmp_path, table=f"name,path,group,year\n{table}\n")


def test_a_name_is_the_same_however_its_accents_are_stored(tmp_path):
    assert found_in(tmp_path, "a.tif", table="name,path,group\ne\u0301te\u0301,a.tif,cafe\u0301\n")[0] == [
        ("été", "café", 1)
    ]
    assert list(timed(tmp_path, scenario={"e\u0301te\u0301": tmp_path / "a.tif"})) == ["été"]


def test_the_number_of_scenarios_is_limited(tmp_path):
    with pytest.raises(InputError, match="at most 1,000"):
        found_in(tmp_path, "a.tif", table="name,path\n" + "".join(f"s{at},a.tif\n" for at in range(1001)))
