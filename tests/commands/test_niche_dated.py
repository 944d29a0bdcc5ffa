"""`sdm niche` on a simulated landscape that warms by two standard deviations from the early years to the late."""

import numpy as np
import pandas as pd
import pytest

from tests.support.pages import Page
from tests.support.tables import save, save_layer

SIDE, CELL = 50, 0.05
HEAT, RAIN = np.random.default_rng(0).normal(size=(2, SIDE, SIDE))
WARMING = {2000: 0, 2001: 0.2, 2020: 2, 2021: 2.2}


@pytest.fixture(scope="module")
def layers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("warming")
    for name, values in {"rain": RAIN, **{f"{year}/heat": HEAT + rise for year, rise in WARMING.items()}}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        save_layer(folder / f"{name}.tif", values, size=CELL, west=-60, north=-10)
    return "--layers", folder / "{year}", "--layers", folder / "rain.tif"


def recorded(early, late, count=100, width=0.5, seed=1):
    """Records of a species that likes this heat in the early years, and that in the late."""
    random, tables = np.random.default_rng(seed), []
    for year, rise in WARMING.items():
        era, best = ("early", early) if year < 2010 else ("late", late)
        weights = np.exp(-(((HEAT + rise - best) / width) ** 2) / 2).ravel()
        row, column = np.divmod(random.choice(SIDE**2, count, p=weights / weights.sum()), SIDE)
        places = {"lon": -60 + (column + 0.4) * CELL, "lat": -10 - (row + 0.4) * CELL}
        tables.append(pd.DataFrame({"species": "Mus fictus", **places, "year": year, "era": era}))
    return pd.concat(tables)


@pytest.fixture(params=["whole", "buffer", "target group", "background points"])
def compare(sdm, layers, tmp_path, request):
    everywhere = recorded(0, 0, 1000, np.inf, seed=2).drop(columns="era").assign(species="Aus bus")
    options = {
        "whole": (),
        "buffer": ("--buffer", 30),
        "target group": ("--target-group", save(tmp_path / "g.csv", everywhere)),
        "background points": ("--background", save(tmp_path / "b.csv", everywhere.drop(columns="species"))),
    }[request.param]

    def run(records):
        words = "--occurrences", save(tmp_path / "r.csv", records), "--by", "era", "--output", tmp_path / "out"
        told = sdm("niche", *words, *layers, *options, "--permutations", 99, "--jobs", 1, "--figure-format", "svg")
        assert "Warning" not in told.stderr and " map" not in told.stderr
        return pd.read_csv(tmp_path / "out/overlap.csv").iloc[0]

    return run


def test_a_species_that_follows_its_climate_keeps_its_niche(compare, tmp_path):
    row = compare(recorded(1, 1))
    assert row.equivalency_p > 0.05 and row.schoener_d > 0.6
    assert "of its own date" in Page(tmp_path / "out/report.html").text


def test_a_species_that_stays_in_place_changes_its_niche(compare):
    row = compare(recorded(0.5, 2.5))
    assert row.equivalency_p == 0.01 and row.schoener_d < 0.25


def test_warmth_that_earlier_years_lacked_is_no_expansion(compare):
    row = compare(recorded(0, 0, 400, np.inf))
    assert row.schoener_d < 0.45 and row.equivalency_p > 0.05
    assert row.expansion < 0.12 and row.unfilling < 0.12  # a sample never quite reaches the edge of its background
