"""The classes of a projection's maps."""

import numpy as np

from maxent_sdm.report.projection_maps import RANGE_CHANGE, agreement_classes, range_change

NAN = np.nan


def names(codes):
    return [None if np.isnan(code) else RANGE_CHANGE.names[int(code)] for code in codes]


def test_a_cell_is_lost_or_gained_only_where_both_maps_have_data():
    codes = range_change(np.array([0, 1, 0, 1, 1, NAN, NAN]), np.array([0, 0, 1, 1, NAN, 1, 0]))
    assert names(codes) == ["Not in range", "Lost", "Gained", "Kept", None, "In range, no baseline", "Not in range"]


def test_a_group_follows_its_majority_and_shows_ties_and_reach():
    before, share = np.array([1.0, 1, 1, 0, 0]), np.array([1 / 3, 2 / 3, 0.5, 2 / 3, 2 / 3])
    codes = range_change(before, share, share * [1, 1, 1, 1, 0])
    assert names(codes) == ["Lost", "Kept", "Models split evenly", "Gained", "Gained, out of reach"]


def test_agreement_tells_none_half_and_all_apart():
    assert np.array_equal(agreement_classes(np.array([0, 0.1, 0.5, 0.9, 1, NAN])), [0, 1, 2, 3, 4, NAN], equal_nan=True)
