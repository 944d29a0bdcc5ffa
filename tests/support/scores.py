"""Random scores at presences and other sites, for property tests."""

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

quick = settings(derandomize=True, max_examples=25, deadline=None)


@st.composite
def scored_sites(draw):
    random, decimals = np.random.default_rng(draw(st.integers(0, 10**6))), draw(st.sampled_from([1, 8]))
    return random.normal(1, 1, 30).round(decimals), random.normal(0, 1, 80).round(decimals), random.uniform(0.1, 3, 80)
