"""The quick look-up of similarity that large windows get."""

import numpy as np
import pytest

from maxent_sdm.model.model import Profile
from maxent_sdm.model.novelty import similarity


@pytest.mark.parametrize("kind", ["smooth", "tied", "classes", "constant"])
def test_many_cells_at_once_score_exactly_as_a_few_at_a_time(kind):
    random = np.random.default_rng(0)
    trained = {"smooth": random.lognormal(size=3000), "constant": np.full(9, 2.0)}.get(
        kind, 2.0 * random.poisson(3, 3000)
    )
    profile = Profile.of(trained, categorical=kind == "classes")
    beside = [np.nextafter(trained, end) for end in (-np.inf, np.inf)]
    x = np.concatenate([trained, *beside, np.arange(-3.0, 40), random.uniform(-5, 60, 20_000)])
    expected = np.concatenate([similarity(profile, part) for part in np.array_split(x, 30)])
    np.testing.assert_array_equal(similarity(profile, x), expected)
