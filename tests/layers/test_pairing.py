"""Layers for a fitted model and its scenarios."""

from contextlib import nullcontext

import pytest
from numpy.testing import assert_array_equal

from maxent_sdm.data.sites import Variable
from maxent_sdm.errors import InputError
from maxent_sdm.layers.pairing import open_for_model, open_with_scenarios
from maxent_sdm.notices import collected
from tests.support.rasters import placed, terrain, whole, write_raster

VALUES = terrain()


def test_a_cropped_scenario_file_pairs_by_band_name_not_position(tmp_path, told):
    path = tmp_path / "wc2.1_10m_bioc_MIROC6_ssp585_2041-2060.tif"
    write_raster(path, [VALUES + 12, VALUES + 5, VALUES + 1], descriptions=("wc2_12", "wc2_5", "wc2_1"))
    write_raster(tmp_path / "unrelated.tif", VALUES, transform=placed(size=3))
    stack = open_for_model(tmp_path, [Variable("bio1"), Variable("bio12")])
    assert stack.names == ("bio1", "bio12") and "bio1 = wc2_1, bio12 = wc2_12" in told()
    assert_array_equal(whole(stack, "bio1"), VALUES + 1)
    assert_array_equal(whole(stack, "bio12"), VALUES + 12)
    write_raster(path, VALUES + 5, descriptions=("bio05",))
    assert_array_equal(whole(open_for_model(path, [Variable("bio5")])), VALUES + 5)


def test_many_long_pairs_are_told_by_example(tmp_path):
    for number in range(1, 20):
        write_raster(tmp_path / f"CHELSA_bio{number}_2071-2100_gfdl-esm4_ssp370_V.2.1.tif", VALUES)
    with collected(silent=True) as notices:
        open_for_model(tmp_path, [Variable(f"bio{number}") for number in range(1, 20)])
    (text,) = (each.text for each in notices if each.code == "paired-layers")
    assert "bio1 = CHELSA_bio1_" in text and "17 more" in text and len(text) < 250


def test_bands_without_names_are_never_paired_by_position(tmp_path):
    for name in ("bio.tif", "wc2.1_10m_bioc_MIROC6_ssp585_2041-2060.tif"):
        with pytest.raises(InputError, match="needs bio1"):
            open_for_model(write_raster(tmp_path / name, [VALUES, VALUES]), [Variable("bio1")])


@pytest.mark.parametrize(("kind", "bands", "variable"), [("bioc", 19, "bio_12"), ("tmin", 12, "wc2.1_10m_tmin_12")])
def test_a_whole_worldclim_future_pairs_without_descriptions(tmp_path, kind, bands, variable):
    path = tmp_path / f"wc2.1_10m_{kind}_MIROC6_ssp585_2041-2060.tif"
    write_raster(path, [VALUES + band for band in range(1, bands + 1)])
    for name in (variable, f"{path.stem}_band12"):
        assert_array_equal(whole(open_for_model(path, [Variable(name)])), VALUES + 12)


@pytest.mark.parametrize(
    ("later", "goes_on"),
    [
        ({"bio1": None, "bio12": None, "bio5": None}, True),
        ({"bio1": None, "bio12": None, "wind": None}, True),  # the baseline has it too
        ({"all": ("bio1", "bio12", "snow")}, True),
        ({"all": ("tmean", "bio12")}, False),
        ({"tmean": None, "bio12": None}, False),
    ],
)
def test_a_scenario_may_keep_the_soil_and_hold_more_than_the_model_uses(tmp_path, later, goes_on):
    for name in ("bio1", "bio12", "soil", "wind"):
        write_raster(tmp_path / f"now/{name}.tif", VALUES)
    for name, bands in later.items():
        write_raster(tmp_path / f"later/{name}.tif", [VALUES] * len(bands or "1"), descriptions=bands)
    variables = [Variable(name) for name in ("bio1", "bio12", "soil")]
    with nullcontext() if goes_on else pytest.raises(InputError, match="--rename tmean=bio1"):
        replaced = open_with_scenarios(tmp_path / "now", {"a": tmp_path / "later"}, variables)[1]
        assert replaced["a"].keys() == {"bio1", "bio12"}


def test_a_download_may_hold_other_variables_while_its_elevation_is_kept(tmp_path):
    for name in ("bio_1", "elev"):
        write_raster(tmp_path / f"now/wc2.1_10m_{name}.tif", VALUES)
    for kind, bands in (("bioc", 19), ("prec", 12)):
        write_raster(tmp_path / f"later/wc2.1_10m_{kind}_MIROC6_ssp585_2041-2060.tif", [VALUES] * bands)
    variables = [Variable("wc2.1_10m_bio_1"), Variable("wc2.1_10m_elev")]
    assert list(open_with_scenarios(tmp_path / "now", {"a": tmp_path / "later"}, variables)[1]["a"]) == [
        variables[0].name
    ]


@pytest.mark.parametrize(
    ("later", "goes_on"),
    [("wc2.1_10m_bio_1", False), ("CHELSA_LGM_CCSM4_bio1", True), ("LIG_v1_2_5m/bio_1", True), ("bio1", True)],
)
def test_a_scenario_must_share_the_source_of_its_baseline(tmp_path, later, goes_on):
    now = write_raster(tmp_path / "CHELSA_bio1_1981-2010_V.2.1.tif", VALUES)
    scenarios = {"a": write_raster(tmp_path / f"{later}.tif", VALUES)}
    with nullcontext() if goes_on else pytest.raises(InputError, match=r"from WorldClim, but .* from CHELSA"):
        assert open_with_scenarios(now, scenarios, [Variable("bio1")])[1] == {"a": {"bio1": "a/bio1"}}


def test_a_missing_variable_lists_what_is_missing_and_found(tmp_path):
    write_raster(tmp_path / "rain.tif", VALUES)
    with pytest.raises(InputError, match=r"needs heat, soil, .*Found there: rain\. .*--rename"):
        open_for_model(tmp_path, [Variable("heat"), Variable("soil")])
    with pytest.raises(InputError, match=r"no layer or column 'rian'.*rain"):
        open_for_model(tmp_path, [Variable("heat")], rename={"rian": "heat"})
    with pytest.raises(InputError, match="classes of rain by name"):
        open_for_model(tmp_path, [Variable("rain", True, ("dry", "wet"))])


def test_a_scenario_never_falls_back_on_the_baseline_unnoticed(tmp_path):
    variables = [Variable("heat"), Variable("rain")]
    for name in ("now/heat", "now/rain", "later/rainfall"):
        write_raster(tmp_path / f"{name}.tif", VALUES)
    arguments = tmp_path / "now", {"later": tmp_path / "later"}, variables
    with pytest.raises(InputError, match="No layer of scenario later"):
        open_with_scenarios(*arguments)
    write_raster(tmp_path / "later/heat.tif", VALUES)
    with pytest.raises(InputError, match=r"match no variable \(rainfall\), while rain .*--rename rainfall=rain"):
        open_with_scenarios(*arguments)
    (tmp_path / "later/rain.tif").write_text("cut short")
    with pytest.raises(InputError, match=r"rain\.tif cannot be read"):
        open_with_scenarios(*arguments)


def test_a_folder_of_several_stacks_is_not_one_scenario(tmp_path):
    for name in ("now", "futures/mild", "futures/severe"):
        write_raster(tmp_path / f"{name}.tif", [terrain(), terrain()], descriptions=("heat", "rain"))
    with pytest.raises(InputError, match=r"has heat twice, in .*mild.tif and .*severe.tif.*--scenarios"):
        open_with_scenarios(tmp_path / "now.tif", {"later": tmp_path / "futures"}, [Variable("heat")])


def test_a_month_of_worldclim_is_not_taken_for_a_bioclimatic_variable(tmp_path):
    for kind in ("tmin", "bioc"):
        path = tmp_path / f"wc2.1_10m_{kind}_MIROC6_ssp585_2041-2060.tif"
        write_raster(path, [terrain(), terrain()], descriptions=["wc2_1", "wc2_2"])
        if kind == "tmin":
            with pytest.raises(InputError, match="needs bio1"):
                open_for_model([path], [Variable("bio1", False)])
    assert open_for_model([path], [Variable("bio1", False)]).names == ("bio1",)
