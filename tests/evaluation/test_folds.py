from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maxent_sdm.data.sites import Sites
from maxent_sdm.errors import InputError
from maxent_sdm.evaluation.folds import FoldOptions, Folds, spatial_partition, temporal_partition
from maxent_sdm.geo.distance import Geometry
from tests.support.analyses import options_of, with_own_records_in_group
from tests.support.tables import prepared, save, save_layers, scattered
from tests.support.training import training


def test_a_folds_buffer_surrounds_its_training_records_only():
    data = training()
    fold = Folds.of(data, options_of(buffer=40).folds).fold(0)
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
    folds = Folds.of(data, options_of(**options).folds)
    assert (folds.numbers["target_group"][-60:] == folds.numbers["presences"]).all()
    assert set(folds.numbers["background"]) == set(range(len(folds.names)))


def test_a_reference_that_the_data_lacks_is_refused():
    data = replace(training(), target_group=None)
    with pytest.raises(InputError, match="--target-group"):
        Folds.of(data, FoldOptions(reference="target-group")).inner_fold(0)


@pytest.mark.parametrize("size", [10_000, 100])
def test_moving_held_out_records_leaves_a_folds_buffer_where_it_was(tmp_path, size):
    def training_cells(held_out):
        records = pd.concat([sites.query("across < 8")[:15].assign(part="west"), held_out.assign(part="east")])
        options = {"layers": [save_layers(tmp_path / "env")], "fold_column": "part", "cv": "random", "buffer": 250}
        options["background_size"] = size
        study = prepared(save(tmp_path / "r.csv", records), **options)[0]
        data = next(study.batches(study.species))[0].data
        folds = Folds.of(data, options_of(**options).folds)
        background = folds.fold(folds.names.index("east")).train.background
        return set(zip(background.x, background.y, strict=True))

    sites = scattered(200)
    east = sites.query("across > 16")
    near_few, near_many = training_cells(east[:2]), training_cells(east[:40])
    assert near_many and near_many <= near_few
    assert (near_many == near_few) == (size == 10_000)


def test_uneven_periods_each_get_a_fold_if_there_are_folds_enough():
    periods = np.repeat(np.arange(5), [2, 3, 10, 30, 55])
    assert len(temporal_partition(periods, 5).names) == 5
    assert len(temporal_partition(periods, 2).names) == 2
