import numpy as np
import pytest
from scipy.spatial import KDTree

from maxent_sdm.records.isolation import _without_neighbours, isolated, odd_values


@pytest.mark.parametrize("seed", range(10))
def test_the_grids_find_what_a_tree_finds(seed):
    random = np.random.default_rng(seed)
    points = random.standard_t(2, (50 + 50 * seed, 2 + seed % 2)) * 100
    expected = KDTree(points).query(points, k=2)[0][:, 1] > 120
    assert expected.any() and (_without_neighbours(points, 120) == expected).all()


def test_a_far_population_is_spared_and_a_repeated_error_is_not():
    main = np.random.default_rng(0).normal(0, 100, (200, 2))
    population, error = [[3000, 0], [3020, 30], [2990, 50]], [[0, -3000]] * 3
    assert np.flatnonzero(isolated(np.vstack([main, population, error]))).tolist() == [203, 204, 205]


def test_an_odd_value_is_found_at_either_end_and_ordinary_tails_are_spared():
    random = np.random.default_rng(0)
    values = random.normal(size=(3, 100))
    values[0, 7], values[2, 9], values[2, 11] = 7, -7, -7.1
    assert np.flatnonzero(odd_values(values)).tolist() == [7, 9, 11] and not odd_values(values[:, :9]).any()
    assert np.mean([odd_values(random.normal(size=(10, 100))).mean() for _ in range(50)]) < 0.002
    assert np.mean([odd_values(random.exponential(size=(1, 100))).mean() for _ in range(200)]) < 0.005
    assert not odd_values(np.array([[0.0] * 98 + [1, 2]])).any()
