import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score, cross_validate
from sklearn.utils.estimator_checks import parametrize_with_checks

import maxent_sdm
from maxent_sdm import InputError, MaxentEstimator, Settings, SpatialFolds
from maxent_sdm.data.sites import Sites
from maxent_sdm.notices import collected
from tests.support.training import frame, training, write_tables


@pytest.fixture(scope="module")
def sites():
    data = training(presences=80)
    both = data.presences.followed_by(data.background)
    return frame(both, seen=(np.arange(len(both)) < 80).astype(int), effort=both.effort), frame(data.target_group)


VARIABLES = ["heat", "noise", "rain", "soil"]


@parametrize_with_checks(
    [MaxentEstimator(features="lq")],
    expected_failed_checks=lambda _: {
        "check_classifiers_train": "predict cuts at max-sss, not at a cloglog of 0.5",
        "check_classifiers_classes": "the labels one and two do not say which is the presence",
    },
)
def test_scikit_learns_conventions(estimator, check):
    check(estimator)


def test_cross_val_score_and_grid_search_with_spatial_folds(sites):
    table, _ = sites
    folds, estimator = SpatialFolds(table[["lon", "lat"]], folds=4), MaxentEstimator(categorical=["soil"])
    scores = cross_val_score(estimator, table[VARIABLES], table.seen, cv=folds)
    np.testing.assert_allclose(
        scores, cross_val_score(estimator, table[VARIABLES], table.seen, cv=folds, scoring="roc_auc")
    )
    assert scores.mean() > 0.7
    search = GridSearchCV(estimator, {"regularization": [1, 500]}, cv=folds).fit(table[VARIABLES], table.seen)
    assert search.best_params_ == {"regularization": 1}
    held_out = np.concatenate([test for _, test in folds.split(table, table.seen)])
    assert sorted(held_out) == list(range(len(table)))


def in_the_commands_order(table):
    """In another order the sums round otherwise, and two fits agree only to the solver's tolerance."""
    return table.iloc[Sites(table.lon.to_numpy(), table.lat.to_numpy(), {}).canonical_order]


@pytest.mark.parametrize("bias", ["none", "approx-factor", "factor"])
def test_the_estimator_gives_the_commands_model(tmp_path, bias):
    write_tables(tmp_path)
    records, background, group = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("records", "background", "group"))
    settings = Settings(
        occurrences=tmp_path / "records.csv",
        background=tmp_path / "background.csv",
        target_group=None if bias == "none" else tmp_path / "group.csv",
        bias=bias,
        categorical=["soil"],
        keep_duplicates=True,
        cv="none",
        report=False,
    )
    summary = maxent_sdm.fit(settings, tmp_path / "run")
    table = pd.concat([in_the_commands_order(records), in_the_commands_order(background)])
    visited = None if bias == "none" else in_the_commands_order(group)
    estimator = MaxentEstimator(bias=bias, categorical=[3])
    estimator.fit(table[VARIABLES], table.species.notna(), target_group=visited)
    assert estimator.gain_ == pytest.approx(summary.gain[0], abs=1e-8)
    predicted = maxent_sdm.predict_sites(tmp_path / "run", tmp_path / "group.csv", tmp_path / "p.csv")
    np.testing.assert_allclose(estimator.predict_suitability(group[VARIABLES[::-1]]), predicted.alpha, atol=1e-5)


def test_known_effort_is_split_with_the_rows(sites):
    table, _ = sites
    estimator = MaxentEstimator(bias="factor")
    assert len(cross_val_score(estimator, table[VARIABLES], table.seen, params={"effort": table.effort})) == 5
    estimator.fit(table[VARIABLES], table.seen, effort=table.effort)
    weights = np.where(table.seen, 1, table.effort)
    expected = roc_auc_score(table.seen, estimator.decision_function(table[VARIABLES]), sample_weight=weights)
    assert estimator.score(table[VARIABLES], table.seen, table.effort) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("parameters", "given", "named"),
    [
        ({"bias": "factor"}, {}, "either effort or target_group"),
        ({}, {"effort": np.ones(480)}, "neither"),
        ({"bias": "debias"}, {"effort": -np.ones(480)}, "0 or more"),
        ({"categorical": ["sol"]}, {}, "soil"),
        ({"regularization": 0}, {}, "above 0"),
        ({"bias": "approx-factor"}, {}, "target_group, and no effort"),
        ({"ensemble": True, "features": "lq"}, {}, "no effect with ensemble"),
        ({"penalty_constant": 1, "regularization": 2}, {}, "no effect with penalty_constant"),
        ({"features": "indicator"}, {}, "only to classes"),
    ],
)
def test_bad_calls_are_explained(sites, parameters, given, named):
    with pytest.raises(InputError, match=named):
        MaxentEstimator(**parameters).fit(sites[0][VARIABLES], sites[0].seen, **given)


def test_doubtful_effort_is_warned_of_as_in_sdm_fit(sites):
    def told(effort):
        with collected(silent=True) as notices:
            MaxentEstimator(features="lq", bias="debias").fit(table[VARIABLES], table.seen, effort=effort)
        return " ".join(notice.text for notice in notices)

    table = sites[0]
    assert told(np.ones(len(table))) == ""
    text = told(np.concatenate([[0, 0], np.ones(len(table) - 3), [1e-9]]))
    assert "effort is zero at 2 records" in text and "worth only 2.0" in text


@pytest.mark.parametrize(
    ("yes", "no"),
    [
        ("present", "pseudo-absence"),
        ("presence", "absence"),
        ("Bufo bufo", "background"),
        ("found", "other"),
        ("1", "0"),
    ],
)
def test_text_labels_give_the_model_and_scores_of_ones_and_zeros(sites, yes, no):
    table, seen = sites[0][VARIABLES], sites[0].seen
    labels, estimator = seen.map({1: yes, 0: no}), MaxentEstimator(features="lq")
    folds = SpatialFolds(sites[0][["lon", "lat"]], folds=3)
    expected = cross_val_score(estimator, table, seen, cv=folds)
    for scoring in (None, "roc_auc"):
        np.testing.assert_allclose(cross_val_score(estimator, table, labels, cv=folds, scoring=scoring), expected)
    named, numbered = (MaxentEstimator(features="lq").fit(table, y) for y in (labels, seen))
    column = named.predict_proba(table)[:, list(named.classes_).index(yes)]
    np.testing.assert_array_equal(column, numbered.predict_suitability(table))
    np.testing.assert_array_equal(named.predict(table), np.where(numbered.predict(table), yes, no))


@pytest.mark.parametrize(("first", "second"), [("site", "random"), ("seen", "present"), ("absent", "background")])
def test_unclear_labels_are_refused(sites, first, second):
    with pytest.raises(InputError, match="which label in y marks the presences"):
        MaxentEstimator().fit(sites[0][VARIABLES], np.where(sites[0].seen, first, second))


@pytest.mark.parametrize("kind", [list, np.array, pd.Series])
def test_categorical_may_be_a_mask(sites, kind):
    def gain(categorical):
        return MaxentEstimator(features="l", categorical=categorical).fit(sites[0][VARIABLES], sites[0].seen).gain_

    assert gain(kind([False, False, False, True])) == gain("soil") != gain(kind([False] * 4)) == gain(())
    with pytest.raises(InputError, match="each of the 4 columns"):
        gain(kind([False, True]))


def test_spatial_folds_find_their_rows_in_nested_cross_validation(sites):
    table = sites[0]
    shuffled = table.sample(frac=1, random_state=0)

    def search(coordinates):
        return GridSearchCV(
            MaxentEstimator(features="l"), {"regularization": [1]}, cv=SpatialFolds(coordinates, folds=2)
        )

    def inner_scores(rows, X, coordinates, **options):
        outer = SpatialFolds(coordinates, folds=2)
        found = cross_validate(search(coordinates), X, rows.seen, cv=outer, return_estimator=True, **options)
        return [each.best_score_ for each in found["estimator"]]

    for rows in (table, shuffled):
        X, places = rows[VARIABLES], rows[["lon", "lat"]]
        trained = [train for train, _ in SpatialFolds(places, folds=2).split(X, rows.seen)]
        expected = [search(places.iloc[at]).fit(X.iloc[at], rows.seen.iloc[at]).best_score_ for at in trained]
        assert inner_scores(rows, X, places) == expected
        assert inner_scores(rows, X.to_numpy(), places, params={"groups": places}) == pytest.approx(expected)
        if rows is table:
            assert inner_scores(rows, X, places.to_numpy()) == expected
    for unknown in (X, X.to_numpy()):
        with pytest.raises(InputError, match="groups"):
            inner_scores(shuffled, unknown, places.to_numpy(), error_score="raise")
