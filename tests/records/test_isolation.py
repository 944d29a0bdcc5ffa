import numpy as np
import pytest
from scipy.spatial import KDTree

from maxent_sdm.records.isolation import _without_neighbours, isolated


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
