"""When a layer is a variable under another name."""

import pytest

from maxent_sdm.errors import InputError
from maxent_sdm.layers.names import match_names
from maxent_sdm.settings.prediction import MapOptions

SPELLINGS = [
    "bio{}",
    "bio{:02}",
    "BIO_{}",
    "wc2.1_30s_bio_{}",
    "CHELSA_bio{}_1981-2010_V.2.1",
    "CHELSA_bio{}_2041-2070_gfdl-esm4_ssp585_V.2.1",
    "CHELSA_bio10_{:02}",
    "wc2_{}",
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
