from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import rasterio

from maxent_sdm.evaluation.metrics import auc
from maxent_sdm.features.terms import Warp, Waves, warped
from maxent_sdm.fitting.ensemble import fit_ensemble
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.settings.choices import BIAS_METHODS
from tests.support.training import draw, suitability_of, training


@pytest.fixture(scope="module")
def data():
    return training(presences=120, background=1200)


@pytest.fixture(scope="module")
def models(data):
    return {bias: fit_ensemble(data, Recipe(bias=bias), seed=0) for bias in BIAS_METHODS}


@pytest.mark.parametrize("bias", BIAS_METHODS[1:])
def test_every_correction_improves_the_ensemble_on_an_unbiased_survey(models, bias):
    sites = training(seed=5, background=3000).background
    found = draw(sites, suitability_of(sites.values), 3000, np.random.default_rng(0))
    plain, corrected = (
        auc(models[name].exponent(found.values), models[name].exponent(sites.values)) for name in ("none", bias)
    )
    assert models[bias].summary.converged
    assert corrected > plain + 0.01


def test_it_is_the_normalised_geometric_mean_of_its_members(data, models):
    model = models["approx-factor"]
    sites = data.background.followed_by(data.presences.take(data.background.positions_of(data.presences) < 0))
    mean = np.exp(np.mean([member.exponent(sites.values) for member in model.members], axis=0))
    np.testing.assert_allclose(model.predict(sites.values, "raw"), mean / mean.sum())


def test_a_variables_unit_changes_nothing(data, models):
    def in_metres(sites):
        return replace(sites, values={**sites.values, "rain": sites.values["rain"] / 1000})

    converted = replace(data, presences=in_metres(data.presences), background=in_metres(data.background))
    prediction = fit_ensemble(converted, Recipe(), seed=0).predict(converted.background.values)
    np.testing.assert_allclose(prediction, models["none"].predict(data.background.values), atol=2e-3)


@pytest.mark.parametrize(("names", "presences"), [(["soil"], 30), (["heat"], 2)])
def test_one_variable_or_two_records_will_do(names, presences):
    data = training(presences=presences).using(names)
    model = fit_ensemble(data, Recipe(bias="approx-factor"), seed=0)
    assert model.summary.converged
    assert np.ptp(model.predict(data.background.values)) > 0


def test_it_is_saved_mapped_validated_and_reported_like_any_model(sdm, sample_data, tmp_path):
    layers, run = ("--layers", sample_data / "layers"), tmp_path / "run"
    options = (
        "--species",
        "Virtual bird 1",
        "--group-column",
        "group",
        "--background-size",
        1500,
        "--folds",
        2,
        "--jobs",
        1,
    )
    sdm("fit", *layers, "--occurrences", sample_data / "occurrences.csv", "--ensemble", *options, "--output", run)
    assert pd.read_csv(run / "summary.csv").cv_auc[0] > 0.6
    sdm("predict", run, *layers, "--sites", sample_data / "survey.csv", "--output", tmp_path / "p.csv")
    sites = pd.read_csv(tmp_path / "p.csv")
    with rasterio.open(run / "Virtual_bird_1/suitability.tif") as source:
        mapped = source.read(1)[rasterio.transform.rowcol(source.transform, sites.longitude, sites.latitude)]
    np.testing.assert_allclose(mapped, sites["Virtual bird 1"], atol=1e-6)
    with rasterio.open(run / "Virtual_bird_1/disagreement.tif") as source:
        assert 0.01 < source.read(1, masked=True).mean() < 0.3
    assert "ensemble" in (run / "Virtual_bird_1/report.html").read_text(encoding="utf-8")
    assert "ensemble" in sdm("export", run, "--drop-cap", "--output", tmp_path / "java", exits=2).stderr


def test_single_precision_is_close_and_a_site_never_depends_on_the_others(data, models):
    model, sites = models["none"], data.background
    quick = model.in_single_precision()
    whole = quick.exponent(sites.values)
    assert 0 < abs(whole - model.exponent(sites.values)).max() < 1e-5
    for part in (np.arange(1, 1200), np.array([7]), np.arange(13, 700, 3)):
        np.testing.assert_array_equal(quick.exponent(sites.take(part).values), whole[part])


@pytest.mark.parametrize("variables", [1, 2, 6])
def test_tabulated_waves_are_the_sum_of_their_cosines_within_and_beyond_the_training_range(variables):
    random, names = np.random.default_rng(variables), tuple("abcdef"[:variables])
    breaks, scores = (tuple(np.sort(random.uniform(-7, 7, (variables, 21)))) for _ in range(2))
    follows = random.random((400, variables)).argsort(axis=1) < random.integers(1, 3, (400, 1))
    vectors, offsets, weights = random.normal(size=follows.shape) * follows, *random.normal(0, 0.05, (2, 400))
    waves = Waves("cosine", tuple(map(Warp, names, breaks, scores)), vectors, offsets, weights).in_single_precision()
    values = {name: random.uniform(-9, 9, 500) for name in names}
    np.testing.assert_allclose(
        waves(values), np.cos(warped(waves.warp, values) @ vectors.T + offsets) @ weights, atol=1e-5
    )


@pytest.mark.parametrize(("shape", "truth"), [("cosine", np.cos), ("bump", lambda z: np.exp(-(z**2) / 2))])
def test_a_maps_polynomial_follows_its_function_near_and_far(shape, truth):
    reach = 15.0 if shape == "cosine" else 1e4
    warp, z = Warp("z", *np.tile([-reach, reach], (2, 1))), np.append(np.linspace(-15, 15, 100_001), reach)
    waves = Waves(shape, (warp,), np.array([[float(shape == "cosine")]]), np.zeros(1), np.ones(1))
    np.testing.assert_allclose(waves.in_single_precision()({"z": z}), truth(z), atol=1e-5, rtol=0)
