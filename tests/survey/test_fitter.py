from dataclasses import replace

import msgspec
import numpy as np
import pytest
from scipy.stats import spearmanr

from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.fitting.maxent import Maxent
from maxent_sdm.store.model_file import read_model, write_model
from maxent_sdm.study.surveys import with_survey
from maxent_sdm.survey.fitter import Surveyed
from tests.support.surveys import clustered, revisited, survey, surveyed, true_probability
from tests.support.training import training

FITTER = Surveyed(Maxent(Recipe(features=("linear", "quadratic", "indicator"))))
ELSEWHERE = survey(3000, seed=99)


def probabilities(data, sites=ELSEWHERE):
    return FITTER.fit(data).model.predict(sites.values, "probability")


def alone(data):
    return with_survey(data.with_presences(data.presences.take(np.arange(0))), data.survey, 2)


def error(predicted):
    return np.abs(predicted - true_probability(ELSEWHERE.values)).mean()


def test_the_probability_nears_the_truth_as_the_survey_grows():
    errors = [np.mean([error(probabilities(surveyed(count, seed))) for seed in range(3)]) for count in (40, 400, 4000)]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 0.05  # three cosines cannot follow the true bell curve exactly


def test_a_large_survey_undoes_the_records_bias():
    data, rain = surveyed(3000), ELSEWHERE.values["rain"]
    model = FITTER.fit(data).model
    assert np.corrcoef(model.without_survey().predict(ELSEWHERE.values), rain)[0, 1] > 0.3
    assert abs(np.corrcoef(model.predict(ELSEWHERE.values, "probability"), rain)[0, 1]) < 0.12


def test_records_improve_on_a_small_survey_alone():
    fitter = Surveyed(Maxent(replace(FITTER.recipe, bias="approx-factor")))
    cases = [surveyed(40, seed, presences=200) for seed in range(4)]
    both = [error(fitter.fit(data).model.predict(ELSEWHERE.values, "probability")) for data in cases]
    assert np.mean(both) < 0.8 * np.mean([error(probabilities(alone(data))) for data in cases])


def test_a_survey_alone_finds_the_truth():
    assert error(probabilities(alone(surveyed(4000)))) < 0.055


def test_the_probabilities_add_up_to_the_presences():
    data = surveyed(500)
    assert probabilities(data, data.survey).sum() == pytest.approx(data.survey.present.sum(), rel=0.02)


@pytest.mark.parametrize("found", [False, True])
@pytest.mark.parametrize("count", [1, 100])
def test_a_one_sided_survey_gives_finite_probabilities(found, count):
    data = replace(training(), survey=replace(survey(count), present=np.full(count, found)))
    for each in (data, alone(data)):
        predicted = probabilities(each)
        assert (predicted > 0).all() and (predicted <= 1).all()
        assert abs(predicted.mean() - found) < (0.03 if count == 100 else 0.5)


def test_the_order_of_the_sites_and_a_variables_units_do_not_matter():
    data = alone(surveyed())
    shuffled = replace(data, survey=data.survey.take(np.random.default_rng(0).permutation(300)))
    assert probabilities(shuffled) == pytest.approx(probabilities(data), abs=1e-8)

    def in_fahrenheit(sites):
        return replace(sites, values={**sites.values, "heat": 32 + 1.8 * sites.values["heat"]})

    converted = replace(data, **{name: in_fahrenheit(sites) for name, sites in data.site_sets.items()})
    assert probabilities(converted, in_fahrenheit(ELSEWHERE)) == pytest.approx(probabilities(data), abs=1e-8)


def test_an_effect_is_flat_beyond_the_survey_and_an_unvisited_class_adds_nothing():
    effects = {each.variable: each for each in FITTER.fit(surveyed()).model.survey.effects}
    assert effects["heat"](np.array([1e6])) == effects["heat"].amounts[-1]
    assert effects["soil"](np.array([-1, 2, 2.5, 9])).tolist() == [0, effects["soil"].amounts[2], 0, 0]


def test_repeat_visits_are_no_new_evidence():
    data = surveyed(101)
    again = replace(data, survey=revisited(data.survey, np.full(101, 10)))
    assert probabilities(again) == pytest.approx(probabilities(data), abs=0.01)
    favourites = replace(data, survey=revisited(data.survey, np.where(data.survey.present, 10, 1)))
    assert probabilities(favourites).mean() == pytest.approx(probabilities(data).mean(), abs=0.02)


def test_the_luck_of_a_few_clusters_is_not_taken_for_habitat():
    def mean_error(change):
        return np.mean([error(probabilities(replace(training(), survey=change(clustered(seed))))) for seed in range(5)])

    def spread_out(sites):
        return replace(sites, x=ELSEWHERE.x[: len(sites)], y=ELSEWHERE.y[: len(sites)])

    assert mean_error(lambda sites: sites) < 0.9 * mean_error(spread_out)


def test_far_from_the_surveyed_conditions_the_records_rank_the_sites():
    data = surveyed(2000)
    data = replace(data, survey=data.survey.take(data.survey.values["rain"] < 500))
    model, wet = FITTER.fit(data).model, ELSEWHERE.take(ELSEWHERE.values["rain"] > 1500).values
    assert spearmanr(model.exponent(wet), model.without_survey().exponent(wet)).statistic > 0.999
    assert FITTER.fit(alone(data)).model.survey.reach is None  # it has no records to fall back on


def test_records_that_soar_beyond_the_survey_keep_their_order_but_are_damped():
    data = surveyed()
    model, soaring = FITTER.fit(data).model, np.array([30.0, 60.0])
    far = {name: np.full(2, 1e9) for name in model.names}
    low, high = model.survey(soaring, far) - model.exponent(data.survey.values).max()
    assert 0 < low < high < 4


def test_the_term_has_its_full_strength_at_nearly_all_the_surveys_sites():
    data = surveyed(1000)
    term, records = FITTER.fit(data).model.survey, FITTER.inner.fit(data).model.exponent(data.survey.values)
    unfaded = msgspec.structs.replace(term, reach=None)
    assert np.isclose(term(records, data.survey.values), unfaded(records, data.survey.values)).mean() >= 0.99


def test_a_species_without_a_survey_is_fitted_as_before():
    model = FITTER.fit(training()).model
    assert model.survey is None
    assert (model.exponent(ELSEWHERE.values) == FITTER.inner.fit(training()).model.exponent(ELSEWHERE.values)).all()


def test_a_stored_model_gives_the_same_probabilities(tmp_path):
    model = replace(FITTER.fit(surveyed()).model, species="vole")
    write_model(tmp_path / "model.json", model)
    stored = read_model(tmp_path / "model.json")
    for scale in ("probability", "cloglog"):
        assert stored.predict(ELSEWHERE.values, scale) == pytest.approx(model.predict(ELSEWHERE.values, scale))
