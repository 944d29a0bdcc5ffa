"""Colour scales."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from maxent_sdm.report.drawing.style import Ramp, change_ramp, log_ramp


def test_novelty_changes_colour_exactly_at_zero():
    (novel, familiar, missing) = Ramp("", "novelty", -50, 50).pixels(np.array([-1e-3, 0, np.nan])).astype(int)
    assert novel[0] > novel[2] + 100 and familiar[2] >= familiar[0] and missing[3] == 0


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.floats(-1e30, 1e30) | st.just(np.nan), min_size=1, max_size=5))
def test_a_ramp_colours_any_values_and_has_ticks(numbers):
    values = np.array(numbers)
    for ramp in (log_ramp("", "viridis", values), change_ramp("", values)):
        assert np.array_equal(ramp.pixels(values)[:, 3] == 0, np.isnan(values))
        assert ramp.ticks
