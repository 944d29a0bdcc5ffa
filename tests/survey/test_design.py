from dataclasses import replace

import numpy as np
import pytest

from maxent_sdm.analysis.analysis import AnalysisOptions, analyse
from maxent_sdm.analysis.concerns import finished
from maxent_sdm.evaluation.folds import FoldOptions
from maxent_sdm.geo.distance import Geometry
from maxent_sdm.survey.design import resampled, site_worth, unsurveyed_share
from tests.support.surveys import clustered, revisited, survey, surveyed


def without_coordinates(sites):
    return replace(sites, x=sites.x * np.nan, y=sites.y * np.nan)


def test_a_cluster_is_worth_what_the_design_effect_says_and_scattered_sites_nearly_one_each():
    assert site_worth(clustered(0, clusters=1), Geometry()).sum() == pytest.approx(200 / (1 + 0.03 * 199))
    assert site_worth(survey(100), Geometry()).mean() > 0.95
    assert (site_worth(without_coordinates(survey(100)), Geometry()) == 1).all()


def test_worth_does_not_depend_on_the_units_or_on_the_dateline():
    sites = survey(2000)
    flat = site_worth(sites, Geometry(1.0))
    assert site_worth(replace(sites, x=sites.x * 1000 + 5e5, y=sites.y * 1000), Geometry(0.001)) == pytest.approx(flat)
    across = replace(sites, x=(sites.x + 345) % 360 - 180)
    assert site_worth(across, Geometry()).sum() == pytest.approx(site_worth(sites, Geometry()).sum(), rel=0.1)


def test_repeat_visits_do_not_narrow_a_bootstrap():
    once = survey(100)
    first, second = (resampled(sites, np.random.default_rng(0)) for sites in (once, revisited(once, np.full(100, 5))))
    assert sorted(np.repeat(first.x, 5)) == sorted(second.x)
    assert len(first) == 100 and 50 < len(np.unique(first.x)) < 75


@pytest.mark.parametrize("count", [20, 100, 2000])
def test_a_survey_that_is_spread_over_its_region_covers_it(count):
    assert max(unsurveyed_share(surveyed(count, seed)) for seed in range(5)) < 0.2


def test_a_survey_of_some_places_or_of_some_conditions_is_partial():
    def is_partial(data):
        options = AnalysisOptions(survey=True, folds=FoldOptions(method="none"))
        return "partial-survey" in [
            concern.code for concern in finished(analyse("vole", data, options).result).concerns
        ]

    data = surveyed(1000)
    assert not is_partial(data)
    assert is_partial(replace(data, survey=data.survey.take(data.survey.y < 44)))
    dry = data.survey.take(data.survey.values["rain"] < 400)
    assert is_partial(replace(data, survey=dry))
    assert is_partial(replace(data, survey=without_coordinates(dry)))
