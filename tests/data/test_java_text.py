"""Numbers as Java prints them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maxent_sdm.data.java_text import java_double, scientific, scientific_bytes


@pytest.mark.parametrize("text", ["0.0", "1.5E-4", "0.001", "9.99E-4", "-12.5", "9999999.0", "1.0E7", "-1.2345E21"])
def test_numbers_are_written_as_java_writes_them(text):
    assert java_double(float(text)) == text
    assert java_double(-0.0) == "0.0"


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False, width=32).map(lambda x: x + 0.0), min_size=1))
def test_grid_numbers_have_six_digits(numbers):
    numbers += [0.0, 9.0, 100.0, 0.99999994, 0.00419838]
    values = np.array(numbers, np.float32)
    texts = [row.tobytes().replace(b"\0", b"").decode() for row in scientific_bytes(values)]
    assert texts[-5:] == ["0E0", "9E0", "1E2", "1E0", "4.19838E-3"]
    assert texts == [scientific(value) for value in values.tolist()]
