"""The geography term, against its formula summed over every pair of sites, and against known ranges."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from maxent_sdm.analysis.analysis import fitter_for
from maxent_sdm.data.sites import Sites, TrainingData, Variable
from maxent_sdm.errors import InputError
from maxent_sdm.evaluation import metrics
from maxent_sdm.evaluation.cross_validation import cross_validate
from maxent_sdm.fitting.bias import SampleSpace
from maxent_sdm.geo.distance import Geometry
from tests.support.analyses import analysed, options_of
from tests.support.training import draw, landscape, suitability_of

BARRIER = 15  # the landscape runs from 10° to 20° east


def simulated(seed=0, barrier=True, records=80):
    """Training data, and a survey. The environment does not vary with place, so it cannot explain the barrier."""
    random = np.random.default_rng(seed)
    everywhere = landscape(random, 6000)
    truth = suitability_of(everywhere.values) * ((everywhere.x < BARRIER) | (not barrier))
    variables = tuple(Variable(name, name == "soil") for name in sorted(everywhere.values))
    data = TrainingData(variables, draw(everywhere, truth, records, random), everywhere.take(np.arange(600)))
    return data, replace(everywhere, present=random.random(len(truth)) < 0.8 * truth / truth.max())


def fitted(data, **options):
    return fitter_for(options_of(**{"geography": True, "features": "lq", **options}), 0).fit(data).model


def moved(data, move, geometry):
    sets = {
        name: replace(each, **dict(zip("xy", move(each.x, each.y), strict=True)))
        for name, each in data.site_sets.items()
    }
    return replace(data, geometry=geometry, **sets)


def auc(model, survey):
    exponent = model.exponent(survey.located)
    return metrics.auc(exponent[survey.present], exponent[~survey.present])


def term_by_pairs(model, data, at):
    space = SampleSpace.of(data.background, data.presences).sites
    expected = np.exp(model.without_geography().exponent(space.values))
    expected *= len(data.presences) / expected.sum()
    here, records, others, background = (
        data.geometry.points(each.x, each.y) for each in (at, data.presences, space, data.background)
    )
    radius, ratios = np.sqrt(background.var(axis=0).sum()), []
    for share in (0.02, 0.06, 0.2):
        near_records, near_others = (
            np.exp(-np.linalg.norm(here[:, None] - each, axis=2) / (share * radius)) for each in (records, others)
        )
        ratios.append(np.log((near_records.sum(axis=1) + 0.3) / (near_others @ expected + 0.3)))
    return model.geography.weight * np.mean(ratios, axis=0)


@pytest.mark.parametrize(
    ("move", "geometry"),
    [
        (lambda x, y: (x, y), Geometry()),
        (lambda x, y: ((x + 347) % 360 - 180, y), Geometry()),
        (lambda x, y: (x + 167, -y), Geometry()),
        (lambda x, y: ((x - 15) * 36, y + 39.9), Geometry()),
        (lambda x, y: (x * 1e4, y * 1e5), Geometry(0.001)),
    ],
    ids=["degrees", "antimeridian", "longitudes to 360", "around the pole", "metres"],
)
def test_the_term_follows_its_formula(move, geometry):
    data = moved(simulated()[0], move, geometry)
    model, at = fitted(data), moved(simulated(seed=1)[0], move, geometry).background
    exact, term = term_by_pairs(model, data, at), model.geography.at(at.x, at.y)
    assert exact.std() > 0.3
    assert abs(term - exact).mean() < 0.02 and abs(term - exact).max() < 0.2  # the lattice blunts the peaks


def test_it_helps_with_a_barrier_and_costs_little_without():
    def gain(seed, barrier):
        data, survey = simulated(seed, barrier)
        model = fitted(data)
        return auc(model, survey) - auc(model.without_geography(), survey)

    assert min(gain(seed, True) for seed in range(3)) > 0.08
    assert np.mean([gain(seed, False) for seed in range(6)]) > -0.003


def test_it_fades_to_nothing_far_from_the_training_data():
    term = fitted(simulated()[0]).geography.at
    eastward = abs(term(np.array([19.0, 22, 25, 40, -165]), np.full(5, 45.0)))
    assert eastward[0] > eastward[1] > eastward[2]
    assert_array_equal(eastward[3:], 0)


def test_repeated_records_of_one_place_do_not_vouch_for_each_other():
    data, _ = simulated(barrier=False, records=40)
    thrice = data.with_presences(data.presences.take(np.tile(np.arange(40), 3)))
    assert fitted(thrice).geography.weight < 0.4 < 0.8 < fitted(simulated()[0]).geography.weight


@pytest.mark.parametrize("bias", ["approx-factor", "factor", "debias"])
def test_where_people_looked_is_not_taken_for_a_barrier(bias):
    data, survey = simulated()  # here the east lacks records because nobody went there
    data = replace(data, target_group=survey.take(np.flatnonzero(survey.x < BARRIER)[:600]))
    east = data.background.take(data.background.x > BARRIER + 1)
    assert fitted(data).geography.at(east.x, east.y).mean() < -0.7
    assert abs(fitted(data, bias=bias).geography.at(east.x, east.y).mean()) < 0.05


@pytest.mark.parametrize("options", [{}, {"ensemble": True, "features": None}, {"tune": True, "features": None}])
def test_without_the_term_it_is_the_model_that_it_wraps(options):
    data, options = simulated(records=30)[0], {"features": "lq", **options}
    options = {name: value for name, value in options.items() if value}
    plain, wrapped = (analysed(data, geography=each, **options)[0].model for each in (False, True))
    alone = wrapped.without_geography()
    assert alone.thresholds == plain.thresholds != wrapped.thresholds
    for scale in ("cloglog", "cumulative"):
        assert_allclose(*(each.predict(data.background.values, scale) for each in (alone, plain)), rtol=1e-12)


def test_each_fold_fits_the_term_without_its_held_out_records():
    data, options = simulated()[0], options_of(geography=True, features="lq", cv="random", folds=2)
    validation, x, y = cross_validate(data, fitter_for(options, 0), options.folds, map), *np.array([[12.0], [45.0]])
    terms = [result.model.geography.at(x, y) for result in validation.scored]
    assert terms == [fitted(validation.folds.fold(number).train).geography.at(x, y) for number in range(2)]
    assert terms[0] != terms[1]


def test_a_threshold_leaves_out_its_share_of_new_records():
    omitted = []
    for seed in range(3):
        data, survey = simulated(seed)
        model = analysed(data, geography=True, features="lq")[0].model
        omitted.append(np.mean(model.exponent(survey.take(survey.present).located) < model.thresholds["p10"]))
    assert np.mean(omitted) == pytest.approx(0.1, abs=0.05)


def test_a_background_at_one_place_is_refused():
    data, _ = simulated()
    with pytest.raises(InputError, match="all have the same coordinates"):
        fitted(replace(data, background=Sites(np.ones(600), np.ones(600), data.background.values)))
