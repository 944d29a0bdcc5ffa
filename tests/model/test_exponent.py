"""The exponent, as maps compute it."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from maxent_sdm.features.terms import Term
from maxent_sdm.model.exponent import Exponent


@settings(derandomize=True, max_examples=40, database=None, deadline=None)
@given(st.integers(0, 10**6), st.booleans())
def test_the_folded_exponent_is_the_sum_of_its_terms(seed, clamp):
    random = np.random.default_rng(seed)
    ranges = {name: tuple(np.sort(random.uniform(-50, 300, 2))) for name in "ab"}
    terms = [Term("indicator", "c", code, code, random.normal()) for code in (0.0, 2.0)]
    terms.append(Term("product", "a", -500, 20_000, random.normal(), "b"))
    for name, (low, high) in ranges.items():
        knot, squares = random.uniform(low, high), sorted([low**2, high**2])
        ends = {"linear": (low, high), "hinge": (knot, high), "reverse_hinge": (low, knot), "threshold": (knot, knot)}
        terms += [Term(kind, name, *pair, random.normal()) for kind, pair in {**ends, "quadratic": squares}.items()]
    values = {
        "a": random.uniform(-90, 400, 99),
        "b": random.uniform(-90, 400, 99),
        "c": random.integers(-1, 4, 99) * 1.0,
    }
    held = {name: x.clip(*ranges[name]) if clamp and name in ranges else x for name, x in values.items()}
    expected = sum(term.weight * (term.feature(held).clip(0, 1) if clamp else term.feature(held)) for term in terms)
    exponent = Exponent(tuple(terms), ranges)
    assert_allclose(exponent(values, clamp), expected, atol=1e-9, rtol=1e-9)
    # A presence that sets a threshold must get the very same value on the map.
    assert exponent({name: x[7:8] for name, x in values.items()}, clamp)[0] == exponent(values, clamp)[7]
