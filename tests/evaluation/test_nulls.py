from dataclasses import replace

import numpy as np
import pytest

from maxent_sdm.data.sites import Sites, TrainingData, Variable
from maxent_sdm.evaluation.folds import FoldOptions, Folds
from maxent_sdm.evaluation.nulls import NullSpecies
from tests.support.analyses import analysed, noise, with_own_records_in_group
from tests.support.training import draw, training


def test_null_models_tell_a_real_species_from_survey_effort():
    options = {
        "null_models": 19,
        "cv": "random",
        "folds": 3,
        "features": "lq",
        "bias": "none",
        "cv_reference": "target-group",
    }
    analysis, _ = analysed(training(), **options)
    assert analysis.result.nulls.p == 1 / 20
    values = []
    for seed in range(20):
        data = training(seed)
        follower = data.with_presences(draw(data.target_group, np.ones(400), 40, np.random.default_rng(seed)))
        values.append(analysed(follower, **options)[0].result.nulls.p)
    assert np.mean(values) > 0.35


@pytest.mark.parametrize("reference", ["uniform", "effort", "target-group"])
def test_a_null_species_is_like_the_real_one_in_all_but_place(reference):
    data = training()
    data = replace(data, target_group=training(seed=1).background)
    name = "target_group" if reference == "target-group" else "background"
    sites = data.site_sets[name]
    data = data.with_presences(data.presences.followed_by(sites.take(np.array([0, 0, 0, 5]))))
    null = NullSpecies(data, FoldOptions(reference=reference)).draw(np.random.default_rng(0))

    assert len(null.presences) == len(data.presences) and null.site_sets[name] is sites
    assert set(null.presences.places) <= set(sites.places)
    assert len(set(null.presences.places) & set(data.presences.places)) < 25


def test_a_null_species_is_as_clustered_as_the_real_one_and_lands_all_over_a_coast():
    random = np.random.default_rng(0)
    x, y = random.uniform(0, 10, (2, 6000))
    x, y = x[y < x], y[y < x]
    land = Sites(x, y, {"a": x})
    clump = land.take(np.argsort(np.hypot(x - 7, y - 3))[:40:2])
    species = NullSpecies(TrainingData((Variable("a"),), clump, land), FoldOptions())
    nulls = [species.draw(random).presences for _ in range(300)]

    def spread(sites):
        return np.median(np.hypot(sites.x - np.median(sites.x), sites.y - np.median(sites.y)))

    assert np.median(list(map(spread, nulls))) == pytest.approx(spread(clump), rel=0.3)
    assert np.mean([null.x.mean() for null in nulls]) == pytest.approx(x.mean(), abs=0.4)


def test_null_records_follow_the_effort_as_closely_as_records_of_effort_alone():
    data, random = training(background=3000), np.random.default_rng(0)
    effort = data.background.effort.clip(max=50)
    data = replace(data, background=replace(data.background, effort=effort))
    followers = data.with_presences(draw(data.background, effort, 300, random))
    species = NullSpecies(followers, FoldOptions(reference="effort"))
    nulls = [np.log(species.draw(random).presences.effort).mean() for _ in range(50)]
    assert np.log(followers.presences.effort).mean() == pytest.approx(np.mean(nulls), abs=3 * np.std(nulls))
    assert np.mean(nulls) - np.log(effort).mean() > 10 * np.std(nulls)


def test_a_null_species_keeps_the_users_folds():
    data = with_own_records_in_group(training())
    data = replace(data, presences=replace(data.presences, fold=(data.presences.x > 15) + 1), fold_names=tuple("zwe"))
    null = NullSpecies(data, FoldOptions()).draw(np.random.default_rng(0))
    assert Folds.of(null, FoldOptions()).names == ("w", "e")
    assert np.mean(null.presences.fold == (null.presences.x > 15) + 1) > 0.85


def test_null_p_does_not_depend_on_the_order_of_rows():
    data = noise(0, variables=2)
    backwards = replace(data, **{name: each.take(np.arange(len(each))[::-1]) for name, each in data.site_sets.items()})
    first, second = (analysed(each, cv="spatial", features="l", null_models=3)[0] for each in (data, backwards))
    assert first.result.nulls.auc == pytest.approx(second.result.nulls.auc, abs=1e-4)
    assert first.result.nulls.gain == pytest.approx(second.result.nulls.gain, abs=1e-4)


def test_null_scores_vary_as_much_as_those_of_species_without_preferences():
    options = {"cv": "random", "folds": 3, "features": "l"}
    real = [analysed(noise(seed, variables=3), **options)[0].result.validation.auc.mean for seed in range(80)]
    nulls = analysed(noise(0, variables=3), null_models=80, **options)[0].result.nulls.auc
    assert np.std(nulls) == pytest.approx(np.std(real), rel=0.2)


@pytest.mark.parametrize("option", ["--null-models", "--replicates"])
def test_an_absurd_count_is_refused_before_any_input_is_read(sdm, tmp_path, option):
    unread = ("--occurrences", tmp_path / "none.csv", "--background", tmp_path / "none.csv")
    told = sdm("fit", *unread, option, 10**9, "--output", tmp_path / "run", exits=2).stderr
    assert f"{option} must be from 0 to 10,000" in told
