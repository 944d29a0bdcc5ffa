from dataclasses import replace

import numpy as np
import pytest

from maxent_sdm.data.sites import Sites, TrainingData, Variable
from maxent_sdm.fitting.bias import sampling_for
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.fitting.maxent import estimate_effort, fit_model, with_effort
from maxent_sdm.fitting.regularization import default_constant
from tests.support.analyses import noise
from tests.support.training import draw, effort_of, suitability_of, training

SMOOTH = Recipe(features=("linear", "quadratic"))


@pytest.mark.parametrize(
    ("bias", "expected"),
    [
        ("none", [0.544, 0.256, 0.136, 0.064]),
        ("debias", [0.25, 0.25, 0.25, 0.25]),
        ("factor", [0.34, 0.16, 0.34, 0.16]),
        ("approx-factor", [0.34, 0.16, 0.34, 0.16]),
    ],
)
def test_table_1_of_dudik_et_al(bias, expected):
    values = {"f1": np.array([0.0, 0, 1, 1]), "f2": np.array([0.0, 1, 0, 1])}
    space = Sites(np.arange(4.0), np.zeros(4), values, effort=np.array([0.4, 0.4, 0.1, 0.1]))
    seen, group = (space.take(np.repeat(np.arange(4), counts)) for counts in ([64, 16, 4, 16], [4, 4, 1, 1]))
    data = TrainingData((Variable("f1"), Variable("f2")), seen, space, group)
    model = fit_model(data, Recipe(features=("linear",), regularization=1e-6, bias=bias))
    np.testing.assert_allclose(model.predict(values, "raw"), expected, atol=1e-5)


def divergence_from_truth(model, sites):
    truth, raw = suitability_of(sites.values), model.predict(sites.values, "raw")
    return np.sum(truth / truth.sum() * np.log(truth / truth.sum() * raw.sum() / raw))


@pytest.fixture(scope="module")
def large():
    """Records drawn from the background itself, as on a raster whose every cell is used."""
    data, random = training(background=6000), np.random.default_rng(1)
    sites = data.background
    seen = draw(sites, suitability_of(sites.values) * sites.effort, 3000, random)
    return replace(data, presences=seen, target_group=draw(sites, sites.effort, 20_000, random))


@pytest.mark.parametrize("estimated", [False, True])
@pytest.mark.parametrize("bias", ["debias", "factor", "approx-factor"])
def test_each_correction_recovers_the_truth_that_the_plain_fit_misses(large, bias, estimated):
    data = with_effort(large, estimate_effort(large, SMOOTH)) if estimated else large
    plain = divergence_from_truth(fit_model(data, SMOOTH), data.background)
    corrected = divergence_from_truth(fit_model(data, replace(SMOOTH, bias=bias)), data.background)
    assert plain > 0.1
    assert corrected < plain / 3


def test_estimated_effort_follows_the_true_effort(large):
    estimate = with_effort(large, estimate_effort(large, SMOOTH)).background.effort
    slope = np.polyfit(np.log(effort_of(large.background.values)), np.log(estimate), 1)[0]
    assert slope == pytest.approx(1, abs=0.15)


def scaled_effort(data, change):
    return replace(
        data,
        **{
            part: replace(getattr(data, part), effort=change(getattr(data, part)))
            for part in ("presences", "background")
        },
    )


@pytest.mark.parametrize("bias", ["debias", "factor"])
@pytest.mark.parametrize("unit", [1e-9, 128, 1e12])
def test_the_unit_of_effort_changes_nothing(bias, unit):
    data, recipe = training(), Recipe(bias=bias)
    rescaled = fit_model(scaled_effort(data, lambda sites: sites.effort * unit), recipe)
    np.testing.assert_allclose(
        rescaled.predict(data.background.values), fit_model(data, recipe).predict(data.background.values), atol=1e-4
    )


@pytest.mark.parametrize("bias", ["debias", "factor"])
def test_sites_without_effort_have_no_weight_but_are_predicted(bias):
    data = training()
    unsurveyed = np.arange(400) % 4 == 0
    unsurveyed[data.background.positions_of(data.presences)] = False
    zeroed = replace(data, background=replace(data.background, effort=data.background.effort * ~unsurveyed))
    recipe = Recipe(features=("threshold",), bias=bias)
    model = fit_model(zeroed, recipe)
    without = fit_model(replace(data, background=data.background.take(~unsurveyed)), recipe)
    assert model.summary.gain == pytest.approx(without.summary.gain, abs=1e-6)
    assert (model.predict(data.background.values)[unsurveyed] > 0).all()


@pytest.mark.parametrize("bias", ["debias", "factor"])
def test_a_presence_without_effort_gets_the_least_positive_effort(bias):
    data = training()
    data = replace(data, background=data.background.followed_by(data.presences))
    cut = np.quantile(data.presences.effort, 0.1)
    least = data.background.effort[data.background.effort > cut].min()
    is_presence = lambda sites: np.isin(sites.environments, data.presences.environments)  # noqa: E731
    zeroed = scaled_effort(data, lambda sites: sites.effort * (sites.effort > cut))
    raised = scaled_effort(data, lambda sites: np.where(sites.effort > cut, sites.effort, least * is_presence(sites)))
    gains = [fit_model(each, replace(SMOOTH, bias=bias)).summary.gain for each in (zeroed, raised)]
    assert gains[0] == pytest.approx(gains[1], abs=1e-9)


def test_area_weights_are_the_same_as_repeating_cells():
    data = training()
    data = replace(data, background=data.background.followed_by(data.presences))
    repeats = np.random.default_rng(0).integers(1, 4, len(data.background))
    weighted = fit_model(replace(data, background=replace(data.background, area=7.0 * repeats)), Recipe())
    repeated = fit_model(
        replace(data, background=data.background.take(np.repeat(np.arange(len(repeats)), repeats))), Recipe()
    )
    assert weighted.summary.gain == pytest.approx(repeated.summary.gain, abs=1e-7)
    np.testing.assert_allclose(
        weighted.predict(data.background.values), repeated.predict(data.background.values), atol=1e-3
    )


def test_approx_factor_is_clamped_and_capped_at_the_target_group():
    data = training()
    cool = lambda sites: sites.take(sites.values["heat"] < 17)  # noqa: E731
    data = replace(data, presences=cool(data.presences), target_group=cool(data.target_group))
    model = fit_model(data, Recipe(features=("linear",), bias="approx-factor"))
    space = data.target_group.followed_by(data.presences)
    top = model.exponent(space.values).max()
    assert model.exponent(data.background.values).max() == pytest.approx(top)
    assert model.exponent(data.background.values, clamp=False).max() > top + 1
    at = lambda heat: model.exponent({**space.values, "heat": np.full(len(space), heat)})  # noqa: E731
    np.testing.assert_allclose(at(40), at(space.values["heat"].max()))


@pytest.mark.parametrize("bias", ["none", "debias", "factor", "approx-factor"])
def test_raw_sums_to_one_on_the_uniform_background(bias):
    data = training()
    added = data.presences.take(data.background.positions_of(data.presences) < 0)
    model = fit_model(data, Recipe(bias=bias))
    raw = model.predict(data.background.followed_by(added).values, "raw")
    assert raw.sum() == pytest.approx(1)
    assert model.calibration.entropy == pytest.approx(-raw @ np.log(raw))


@pytest.mark.parametrize(
    ("feature_class", "classes", "presences", "expected"),
    [
        ("linear", ["linear"], 5, 1.0),
        ("linear", ["linear", "quadratic"], 17, 0.5),
        ("quadratic", ["quadratic", "product"], 65, 0.3),
        ("threshold", ["threshold"], 50, 1.5),
        ("indicator", [], 500, 0.25),
        ("hinge", ["hinge"], 3, 0.5),
    ],
)
def test_maxents_penalty_tables(feature_class, classes, presences, expected):
    assert default_constant(feature_class, classes, presences) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("presences", "initials"), [(9, "l"), (10, "lq"), (14, "lq"), (15, "lqh"), (79, "lqh"), (80, "lqph")]
)
def test_maxents_features_by_sample_size(presences, initials):
    assert "".join(name[0] for name in Recipe().classes(presences)) == initials


@pytest.mark.parametrize("bias", ["none", "debias", "factor", "approx-factor"])
def test_added_presences_weigh_no_more_than_the_added_share(bias):
    data = training(presences=300)
    full, loose, limited = (sampling_for(data, Recipe(bias=bias, most_added_share=share)) for share in (1, 0.999, 0.02))
    assert np.array_equal(full.prior, loose.prior)
    assert np.array_equal(full.prior[:400], limited.prior[:400])
    assert limited.prior[400:].sum() / limited.prior.sum() == pytest.approx(0.02)


@pytest.mark.parametrize("bias", ["none", "debias", "factor", "approx-factor"])
def test_the_share_that_the_default_limit_leaves_repeats_it(bias):
    data = training(presences=2000)
    usual = sampling_for(data, Recipe(bias=bias, most_added_share=None)).prior
    given = sampling_for(data, Recipe(bias=bias, most_added_share=usual[400:].sum() / usual.sum())).prior
    assert given == pytest.approx(usual, rel=1e-12) and usual.sum() < sampling_for(data, Recipe(bias=bias)).prior.sum()


def test_the_added_share_restores_the_slope_that_many_records_flatten():
    data = noise(0, signal=0.7, variables=1, presences=2000)
    data, recipe = replace(data, target_group=data.background), Recipe(bias="approx-factor", features=("linear",))
    models = (fit_model(data, replace(recipe, most_added_share=share)) for share in (1, 0.01))
    flat, restored = (np.diff(each.exponent({"v00": np.array([0.0, 1.0])}))[0] for each in models)
    assert flat < 0.2
    assert restored == pytest.approx(0.7, abs=0.1)


@pytest.mark.parametrize(
    ("bias", "sites", "weight"), [("approx-factor", 300, 100), ("none", 300, 100), ("none", 4000, 800)]
)
def test_many_added_presences_are_limited_and_a_few_are_not(bias, sites, weight):
    for records, expected in ((2000, weight), (40, 40)):
        sampling = sampling_for(training(presences=records, background=sites), Recipe(bias=bias, most_added_share=None))
        assert sampling.prior[sites:].sum() == pytest.approx(min(expected, sampling.space.added))
