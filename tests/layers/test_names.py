"""When a layer is a variable under another name."""

import unicodedata

import pytest

from maxent_sdm.errors import InputError
from maxent_sdm.layers.names import bioclim_number, match_names
from maxent_sdm.layers.stack import open_layers
from maxent_sdm.settings.prediction import MapOptions
from tests.support.rasters import terrain, write_raster

SPELLINGS = [
    "bio{}",
    "bio{:02}",
    "BIO_{}",
    "wc2.1_30s_bio_{}",
    "CHELSA_bio{}_1981-2010_V.2.1",
    "CHELSA_bio{}_2041-2070_gfdl-esm4_ssp585_V.2.1",
    "CHELSA_bio10_{:02}",
    "wc2_{}",
    "wc2.0_bio_2.5m_{:02}",
    "wc2.0_bio_10m_{:02}",
    "wc2.0_bio_30s_{:02}",
    "wc2.1_10m_bioc_ACCESS-CM2_ssp585_2041-2060_{}",
]


@pytest.mark.parametrize("present", SPELLINGS)
def test_bioclimatic_names_pair_by_number(present):
    for future in SPELLINGS:
        pairs = match_names([present.format(n) for n in (1, 10, 12)], [future.format(n) for n in range(19, 0, -1)])
        assert pairs == {present.format(n): future.format(n) for n in (1, 10, 12)}


def test_only_names_that_are_surely_the_same_pair():
    assert match_names(["Soil pH", "wc2.1_10m_elev"], ["soil_ph", "wc2.1_30s_elev"]).keys() == {
        "Soil pH",
        "wc2.1_10m_elev",
    }
    assert not match_names(
        ["bio1", "biome", "t1_2", "bio2_sd", "bio2_mean"], ["bio12", "symbio1", "biomes", "t12", "bio2"]
    )
    assert match_names(["bio1"], ["bio01", "bio1"]) == {"bio1": "bio1"}
    with pytest.raises(InputError, match="bio1_2050 and bio1_2070 could each be the variable bio1"):
        match_names(["bio1"], ["bio1_2050", "bio1_2070"])


def test_renaming_can_swap_and_override():
    assert match_names(["a", "b"], ["a", "b"], MapOptions(rename=["a=b", "b=a"]).rename) == {"a": "b", "b": "a"}
    assert match_names(["a"], ["a", "new"], {"new": "a"}) == {"a": "new"}
    with pytest.raises(InputError, match="LAYER=VARIABLE"):
        MapOptions(rename=["a"])


@pytest.mark.parametrize(
    "form", ["cc85bi50{}", "he26bi70{}", "mrlgmbi{}", "CHELSA_bio_mon_CCSM4_rcp45_r1i1p1_g025.nc_{}_2041-2060_V1.2"]
)
def test_older_scenarios_are_paired_by_their_bioclimatic_number(form):
    names = [form.format(number) for number in range(1, 20)]
    assert match_names(["bio1", "bio12"], names) == {"bio1": names[0], "bio12": names[11]}


def test_a_cell_size_is_not_a_bioclimatic_number():
    names = ["wc2.0_bio_2.5m_band1", "bio_2-5m", "bio_2_5m", "bio12_2.5m", "bio_1_10m"]
    assert list(map(bioclim_number, names)) == [None, None, 2, 12, 1]


@pytest.mark.parametrize(
    ("variables", "forms"),
    [
        (
            ["annualPET", "growingDegDays0", "growingDegDays5"],
            [
                "current_2-5arcmin_{}",
                "current_2.5arcmin_{}",
                "holo_miroc_esm_30arcsec_{}",
                "lgm_ccsm4_5arcmin_{}",
                "{}",
            ],
        ),
        (
            ["gdd5", "gdd10", "ngd5", "tas_01", "tas_10", "pet_penman_mean", "pet_penman_max"],
            [
                "CHELSA_{}_1981-2010_V.2.1",
                "CHELSA_{}_1981.2010_V.2.1",
                "CHELSA_{}_2041-2070_gfdl-esm4_ssp585_V.2.1",
                "CHELSA_ukesm1-0-ll_ssp370_{}_2071-2100_V.2.1",
                "CHELSA_gfdl-esm4_r1i1p1f1_w5e5_ssp126_{}_2011_2040_norm",
                "CHELSA_TraCE21k_{}_-200_V1.0",
            ],
        ),
    ],
)
def test_a_products_variables_pair_across_periods(variables, forms):
    for present in forms:
        for other in forms:
            pairs = match_names(list(map(present.format, variables)), map(other.format, reversed(variables)))
            assert pairs == {present.format(each): other.format(each) for each in variables}
            assert not match_names([present.format(variables[0])], map(other.format, variables[1:]))


def test_accents_match_whether_composed_or_not(tmp_path):
    typed = "végétation"
    stored = unicodedata.normalize("NFD", typed)
    assert match_names([typed], [stored, "vegetation"]) == {typed: stored}
    assert match_names([stored], [typed.upper()]) == {stored: typed.upper()}
    assert match_names(["cover"], [stored], {typed: "cover"}) == {"cover": stored}
    write_raster(tmp_path / f"{stored}.tif", terrain())
    (layer,) = open_layers(tmp_path, variables=[typed], categorical=[typed], align=typed).layers
    assert layer.categorical
