from dataclasses import dataclass, replace

import numpy as np
import pytest

from maxent_sdm.analysis.analysis import fitter_for
from maxent_sdm.evaluation.cross_validation import cross_validate
from maxent_sdm.evaluation.folds import FoldOptions, partition_for
from maxent_sdm.evaluation.tuning import Tuned
from maxent_sdm.fitting.fitter import Recipe, Wrapper
from maxent_sdm.fitting.maxent import Maxent
from maxent_sdm.notices import collected
from maxent_sdm.settings.choices import BIAS_METHODS
from tests.support.analyses import analysed, options_of, with_own_records_in_group
from tests.support.training import training


def validated(data, **options):
    options = options_of(**options)
    with collected(silent=True) as notices:
        return cross_validate(data, fitter_for(options, 0), options.folds), " ".join(notice.text for notice in notices)


@pytest.mark.parametrize("bias", BIAS_METHODS)
@pytest.mark.parametrize(
    "options",
    [
        {"cv": "random"},
        {"cv": "spatial", "select": 2, "tune": True, "features": "lq", "max_correlation": 0.9, "buffer": 150},
    ],
    ids=["plain", "selected and tuned"],
)
def test_held_out_records_cannot_change_their_folds_model(bias, options):
    data = training(presences=45, background=200)
    before, _ = validated(with_own_records_in_group(data), bias=bias, folds=3, **options)
    held_out = before.folds.numbers["presences"] == 0
    values = {name: np.where(held_out, column[::-1] * 3, column) for name, column in data.presences.values.items()}
    changed = data.with_presences(replace(data.presences, values=values))
    after, _ = validated(with_own_records_in_group(changed), bias=bias, folds=3, **options)
    models = [
        [(fold.model.names, fold.model.members[0].exponent.terms) for fold in each.results] for each in (before, after)
    ]
    assert models[0][0] == models[1][0]
    assert before.results[0].model.calibration.log_normaliser == after.results[0].model.calibration.log_normaliser
    assert models[0][1:] != models[1][1:]


@pytest.mark.parametrize("reference", ["uniform", "effort", "target-group"])
def test_fold_scores_use_the_held_out_reference(reference):
    data = training()
    validation, _ = validated(data, cv_reference=reference, bias="none", bias_column="effort", cv="random")
    numbers, fold = validation.folds.numbers, validation.results[2]
    pool, folds = (
        (data.target_group, numbers["target_group"])
        if reference == "target-group"
        else (data.background, numbers["background"])
    )
    others = pool.take(folds == 2)
    weights = others.effort if reference == "effort" else np.ones(len(others))
    test, train = (
        fold.model.predict(data.presences.take(mask).values, "raw")
        for mask in (numbers["presences"] == 2, numbers["presences"] != 2)
    )
    elsewhere = fold.model.predict(others.values, "raw")
    assert fold.scores.auc == pytest.approx(
        np.average((np.sign(test[:, None] - elsewhere) + 1).mean(axis=0) / 2, weights=weights)
    )
    assert fold.scores.gain == pytest.approx(np.log(test / np.average(elsewhere, weights=weights)).mean())
    assert fold.scores.log_loss == pytest.approx(np.log(len(others)) - fold.scores.gain)
    assert fold.scores.omission == np.mean(test < np.sort(train)[len(train) // 10])


def test_too_few_records_skip_validation_with_a_note():
    validation, text = validated(training(presences=4))
    assert validation is None
    assert "needs 5 presences" in text


def test_too_few_blocks_give_fewer_folds_or_none():
    validation, text = validated(training(), block_size=900)
    assert 2 <= len(validation.folds) < 5
    assert "--block-size" in text
    validation, text = validated(training(), block_size=1e6)
    assert validation is None
    assert "one block" in text


def test_a_variable_that_is_constant_in_one_fold_is_named():
    data = training()
    partition = partition_for(data, FoldOptions())

    def marked(sites):
        return replace(sites, values={**sites.values, "noise": sites.values["noise"] * (partition.fold_of(sites) == 1)})

    validation, text = validated(replace(data, presences=marked(data.presences), background=marked(data.background)))
    assert len(validation.scored) == 5
    assert "Fold 2: noise is constant" in text


def test_a_failed_fold_stays_in_the_table_and_is_announced():
    data = training()
    alone = data.background.take(partition_for(data, FoldOptions()).fold_of(data.background) == 3)
    analysis, text = analysed(replace(data, background=alone), cv="spatial")
    statuses = [fold.status for fold in analysis.result.validation.folds]
    assert statuses == [
        "scored",
        "scored",
        "scored",
        "failed",
        "scored",
    ]
    assert "Fold 4: It failed" in text
    assert "no reference sites of its own" in text


def test_a_wrapper_that_changes_the_model_is_repeated_in_every_fold_and_refit():
    @dataclass(frozen=True)
    class Reversed(Wrapper):
        def fit(self, data):
            fit = self.inner.fit(data)
            model = replace(fit.model, members=(replace(fit.model.members[0], share=-0.5),) * 2)
            return replace(fit, model=model, fixed=replace(self, inner=fit.fixed))

    data, folds = training(), FoldOptions(method="random", count=3)
    inner = Tuned(Maxent(Recipe(features=("linear",))), folds)
    with collected(silent=True):
        plain, wrapped = (cross_validate(data, fitter, folds) for fitter in (inner, Reversed(inner)))
    assert plain.mean.auc > 0.6
    assert wrapped.mean.auc == pytest.approx(1 - plain.mean.auc)
    assert [each.fixed for each in wrapped.scored] == [Reversed(each.fixed) for each in plain.scored]
