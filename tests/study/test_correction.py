"""The correction that the records themselves decide."""

import numpy as np
import pandas as pd
import pytest

from maxent_sdm.data.sites import Sites
from maxent_sdm.study.correction import explained_variance
from tests.support.tables import prepared, save


def study_of(tmp_path, counts, spread, **options):
    """Simulated species, whose optima lie `spread` niche widths apart."""
    random = np.random.default_rng(0)

    def sites(heat):
        places = random.uniform(1000, 900_000, (2, len(heat)))
        return pd.DataFrame({"x": places[0], "y": places[1], "heat": heat})

    optima = spread * np.linspace(-1, 1, len(counts))
    records = [
        sites(random.normal(best, 1, count)).assign(species=f"s{n}")
        for n, (best, count) in enumerate(zip(optima, counts, strict=True))
    ]
    background = save(tmp_path / "b.csv", sites(random.normal(0, 3, 500)))
    return prepared(save(tmp_path / "r.csv", pd.concat(records)), background=background, **options)


@pytest.mark.parametrize("options", [{}, {"species": ["s3"]}])
def test_many_unlike_species_are_their_own_target_group(tmp_path, options):
    study, told = study_of(tmp_path, [50] * 10, 2, **options)
    assert study.settings.bias == study.decided["bias"] == "approx-factor" and "--bias none" in told
    assert len(study.species[0].data.target_group) == 500


@pytest.mark.parametrize(
    ("counts", "spread", "reason"),
    [
        ([50] * 12, 0.3, "much the same conditions"),
        ([100] * 9, 2, "not corrected."),
        ([30] * 10, 2, "300 sites are too few"),
        ([900] + [20] * 12, 2, "of one species"),
        ([200] * 2 + [1] * 200, 2, "not corrected."),
    ],
)
def test_records_that_say_nothing_of_effort_are_left_alone(tmp_path, counts, spread, reason):
    study, told = study_of(tmp_path, counts, spread)
    assert study.settings.bias == "none" and study.species[0].data.target_group is None and reason in told


def test_an_option_leaves_nothing_to_decide(tmp_path):
    study, told = study_of(tmp_path, [50] * 10, 2, bias="none")
    assert study.decided == {} and "Sampling bias" not in told


def test_many_small_species_explain_nothing_by_chance():
    species = [Sites(pair, pair, {"a": pair}) for pair in np.random.default_rng(0).normal(size=(2000, 2))]
    assert explained_variance(species, "a") == pytest.approx(0, abs=0.07)
