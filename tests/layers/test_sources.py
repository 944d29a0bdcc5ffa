"""What the public sources' names say."""

from pathlib import Path

import pytest

from maxent_sdm.layers.names import match_names
from maxent_sdm.layers.sources import period_of, source_of

DOWNLOADS = [
    # A file, its source, group, climate model and year, and a name of today's layer.
    ("cclgmbi1", "WorldClim", "lgm", "cc", -19_000, "bio_1"),
    ("mrmidtn7", "WorldClim", "mid-holocene", "mr", -4_000, "tmin7"),
    ("lig_30s_bio_12", "WorldClim", "lig", "", -128_000, "wc2.1_30s_bio_12"),
    ("cc85pr5011", "WorldClim", "rcp85_2050", "cc", 2050, "wc2.1_10m_prec_11"),
    ("CHELSA_LGM_CCSM4_bio1", "CHELSA", "lgm", "CCSM4", -19_000, "CHELSA_bio1_1981-2010_V.2.1"),
    ("CHELSA_PMIP_MIROC-ESM_BIO_01", "CHELSA", "lgm", "MIROC-ESM", -19_000, "CHELSA_bio10_01"),
    ("CHELSA_PMIP_CCSM4_prec_07_1", "CHELSA", "lgm", "CCSM4", -19_000, "CHELSA_prec_07_V1.2_land"),
    ("CHELSA_TraCE21k_bio10_-200_V1.0", "CHELSA", "20000BCE", "TraCE21k", -20_000, "bio10"),
    (
        "CHELSA_gfdl-esm4_r1i1p1f1_w5e5_ssp370_tas_07_2041_2070_norm",
        *("CHELSA", "ssp370_2041-2070", "gfdl-esm4", 2055.5, "CHELSA_tas_07_1981-2010_V.2.1"),
    ),
    (
        "CHELSA_tasmax_mon_CCSM4_rcp45_r1i1p1_g025.nc_7_2061-2080_V1.2",
        *("CHELSA", "rcp45_2061-2080", "CCSM4", 2070.5, "CHELSA_tmax10_07_1979-2013_V1.2_land"),
    ),
    ("chelsa_LGM_v1_2B_r2_5m/2_5min/bio_1", "PaleoClim", "lgm", "", -19_000, "bio1"),
    ("MH_v1_10m/bio_12", "PaleoClim", "mid-holocene", "", -4_000, "bio12"),
    (
        "holo_miroc_esm_2-5arcmin_annualPET",
        "ENVIREM",
        "mid-holocene",
        "miroc_esm",
        -4_000,
        "current_30arcsec_annualPET",
    ),
]


@pytest.mark.parametrize(("file", "source", "group", "model", "year", "today"), DOWNLOADS)
def test_a_download_is_placed_in_time_and_pairs_with_today(file, source, group, model, year, today):
    path = Path(f"{file}.tif")
    assert source_of(path).name == source and period_of(path) == (group, model, year, year < 0)
    assert match_names([today, "tmin8", "bio2"], [path.stem]) == {today: path.stem}


@pytest.mark.parametrize(
    "file", ["wc2.1_10m_bio_1", "CHELSA_bio1_1981-2010_V.2.1", "lignin/bio1", "light", "mid_slope"]
)
def test_present_layers_have_no_period(file):
    assert period_of(Path(f"{file}.tif")) is None


def test_worldclims_countries_and_tiles_are_worldclim():
    names = ["BRA_wc2.1_30s_bio", "tile_28_wc2.1_30s_prec"]
    assert {source_of(Path(f"{name}.tif")).name for name in names} == {"WorldClim"}
    assert source_of(Path("soil_awc2_mean.tif")) is None
