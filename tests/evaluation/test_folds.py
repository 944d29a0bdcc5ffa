from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maxent_sdm.data.distance import Geometry
from maxent_sdm.data.sites import Sites
from maxent_sdm.errors import InputError
from maxent_sdm.evaluation.cross_validation import cross_validate
from maxent_sdm.evaluation.folds import Splits, partition_for, spatial_partition
from maxent_sdm.evaluation.procedure import Procedure
from maxent_sdm.notices import collected
from maxent_sdm.settings.choices import BIAS_METHODS
from maxent_sdm.settings.settings import Settings
from tests.support.tables import prepared, save, save_layers, scattered
from tests.support.training import training


def procedure(**options):
    return Procedure(Settings(occurrences="records.csv", **options), seed=0)


def told(data, **options):
    with collected(silent=True) as notices:
        return cross_validate(data, procedure(**options)), " ".join(notice.text for notice in notices)


def with_own_records_in_group(data):
    return replace(data, target_group=data.target_group.followed_by(data.presences))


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
    before, _ = told(with_own_records_in_group(data), bias=bias, folds=3, **options)
    held_out = before.splits.of_presences == 0
    values = {name: np.where(held_out, column[::-1] * 3, column) for name, column in data.presences.values.items()}
    changed = data.with_presences(replace(data.presences, values=values))
    after, _ = told(with_own_records_in_group(changed), bias=bias, folds=3, **options)
    models = [
        [(fold.model.names, fold.model.members[0].exponent.terms) for fold in each.folds] for each in (before, after)
    ]
    assert models[0][0] == models[1][0]
    assert before.folds[0].model.calibration.log_normaliser == after.folds[0].model.calibration.log_normaliser
    assert models[0][1:] != models[1][1:]


def test_a_folds_buffer_surrounds_its_training_records_only():
    data, options = training(), Settings(occurrences="r", buffer=40)
    fold = Splits.of(data, partition_for(data, options)).fold(0, options)
    sites, records = (data.geometry.points(each.x, each.y) for each in (fold.train.background, fold.train.presences))
    assert np.linalg.norm(sites[:, None] - records, axis=2).min(axis=1).max() <= 40


@settings(derandomize=True, max_examples=40, deadline=None)
@given(seed=st.integers(0, 999), count=st.integers(15, 300), clusters=st.integers(1, 6), geographic=st.booleans())
def test_spatial_folds_are_balanced_and_depend_only_on_the_coordinates(seed, count, clusters, geographic):
    random = np.random.default_rng(seed)
    points = random.uniform(-60, 60, (clusters, 2))[random.integers(clusters, size=count)] + random.normal(
        0, 1, (count, 2)
    )
    points += (175, 0)
    presences, geometry = Sites(*points.T, {}), Geometry(None if geographic else 0.001)
    folds = spatial_partition(presences, geometry, 5, seed).fold_of(presences)
    assert np.bincount(folds, minlength=5).min() >= int(0.7 * count / 5)
    reordered = presences.take(random.permutation(count))
    assert (spatial_partition(reordered, geometry, 5, seed).fold_of(presences) == folds).all()


def test_few_records_still_get_large_blocks():
    pairs = np.random.default_rng(0).uniform(0, 2000, (2, 9)).repeat(2, axis=1) + np.tile([0, 5], 9)
    assert spatial_partition(Sites(*pairs, {}), Geometry(1.0), 5, 0).block_km > 100


def test_blocks_have_the_size_asked_for():
    line = Sites(np.arange(0, 100_000, 100.0), np.zeros(1000), {})
    folds = spatial_partition(line, Geometry(0.001), 20, 0, block_km=10).fold_of(line)
    assert set(np.diff(np.flatnonzero(np.diff(folds)))) == {100}


@pytest.mark.parametrize(
    "options", [{"cv": "spatial"}, {"cv": "random"}, {"fold_column": "f"}, {"fold_column": "f", "cv": "random"}]
)
def test_a_site_is_in_one_fold_whatever_its_role(options):
    data = with_own_records_in_group(training())
    if "fold_column" in options:
        labelled = replace(data.presences, fold=(data.presences.places % 3).astype(int))
        data = replace(data, presences=labelled, fold_names=("a", "b", "c"))
    splits = Splits.of(data, partition_for(data, Settings(occurrences="r", **options)))
    assert (splits.of_target_group[-60:] == splits.of_presences).all()
    assert set(splits.of_background) == set(range(len(splits.names)))


@pytest.mark.parametrize("reference", ["uniform", "effort", "target-group"])
def test_fold_scores_use_the_held_out_reference(reference):
    data = training()
    validation, _ = told(data, cv_reference=reference, bias="none", bias_column="effort", cv="random")
    splits, fold = validation.splits, validation.folds[2]
    pool, folds = (
        (data.target_group, splits.of_target_group)
        if reference == "target-group"
        else (data.background, splits.of_background)
    )
    others = pool.take(folds == 2)
    weights = others.effort if reference == "effort" else np.ones(len(others))
    test, train = (
        fold.model.predict(data.presences.take(mask).values, "raw")
        for mask in (splits.of_presences == 2, splits.of_presences != 2)
    )
    elsewhere = fold.model.predict(others.values, "raw")
    assert fold.row["auc"] == pytest.approx(
        np.average((np.sign(test[:, None] - elsewhere) + 1).mean(axis=0) / 2, weights=weights)
    )
    assert fold.row["gain"] == pytest.approx(np.log(test / np.average(elsewhere, weights=weights)).mean())
    assert fold.row["log_loss"] == pytest.approx(np.log(len(others)) - fold.row["gain"])
    assert fold.row["omission"] == np.mean(test < np.sort(train)[len(train) // 10])


def test_too_few_records_skip_validation_with_a_note():
    validation, text = told(training(presences=14))
    assert validation is None
    assert "needs 15 presences" in text


def test_too_few_blocks_give_fewer_folds_or_none():
    validation, text = told(training(), block_size=900)
    assert 2 <= len(validation.folds) < 5
    assert "--block-size" in text
    validation, text = told(training(), block_size=1e6)
    assert validation is None
    assert "one block" in text


def test_a_variable_that_is_constant_in_one_fold_is_named():
    data = training()
    partition = partition_for(data, Settings(occurrences="r"))

    def marked(sites):
        return replace(sites, values={**sites.values, "noise": sites.values["noise"] * (partition.fold_of(sites) == 1)})

    validation, text = told(replace(data, presences=marked(data.presences), background=marked(data.background)))
    assert len(validation.scored) == 5
    assert "Fold 2: noise is constant" in text


def test_a_failed_fold_stays_in_the_table_and_is_announced():
    data = training()
    alone = data.background.take(partition_for(data, Settings(occurrences="r")).fold_of(data.background) == 3)
    validation, text = told(replace(data, background=alone))
    assert [fold.row["status"] for fold in validation.folds] == ["scored", "scored", "scored", "failed", "scored"]
    assert "Fold 4: It failed" in text
    assert "no reference sites of its own" in text


def test_a_reference_that_the_data_lacks_is_refused():
    data = replace(training(), target_group=None)
    with pytest.raises(InputError, match="--target-group"):
        Splits.of(data, partition_for(data, Settings(occurrences="r"))).inner_fold(0, "target-group")


@pytest.mark.parametrize("size", [10_000, 100])
def test_moving_held_out_records_leaves_a_folds_buffer_where_it_was(tmp_path, size):
    def training_cells(held_out):
        records = pd.concat([sites.query("across < 8")[:15].assign(part="west"), held_out.assign(part="east")])
        options = {"layers": [save_layers(tmp_path / "env")], "fold_column": "part", "cv": "random", "buffer": 250}
        options["background_size"] = size
        data = prepared(save(tmp_path / "r.csv", records), **options)[0].species[0].data
        chosen = Settings(occurrences="r", **options)
        splits = Splits.of(data, partition_for(data, chosen))
        background = splits.fold(splits.names.index("east"), chosen).train.background
        return set(zip(background.x, background.y, strict=True))

    sites = scattered(200)
    east = sites.query("across > 16")
    near_few, near_many = training_cells(east[:2]), training_cells(east[:40])
    assert near_many and near_many <= near_few
    assert (near_many == near_few) == (size == 10_000)
