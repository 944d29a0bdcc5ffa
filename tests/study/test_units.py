"""Other units are told from another climate, on simulated values at the same places."""

import numpy as np
import pytest

from maxent_sdm.study.units import conversion

SCALES = {"°C": (1, 0), "tenths": (10, 0), "kelvin": (1, 273.15), "tenths of kelvin": (10, 2731.5), "°F": (1.8, 32)}


def climates(seed):
    """Today's temperature in some region, and that of a future or a glacial past."""
    random = np.random.default_rng(seed)
    today = random.normal(random.uniform(-10, 28), random.uniform(0.5, 8), 60)
    return today, today + random.uniform(-8, 7) + random.normal(0, 0.15 * today.std(), 60)


@pytest.mark.parametrize("first", SCALES)
@pytest.mark.parametrize("second", SCALES)
def test_the_conversion_between_any_two_scales_of_temperature_is_found(first, second):
    (factor, offset), (other_factor, other_offset) = SCALES[first], SCALES[second]
    for seed in range(40):
        today, later = climates(seed)
        given = later * other_factor + other_offset
        found = conversion("heat", today * factor + offset, given)
        if first == second:
            assert found is None
        else:
            np.testing.assert_allclose(found.of(given), later * factor + offset, atol=0.02)


def test_rain_may_double_or_fall_to_a_third_but_not_be_tenfold():
    for seed in range(200):
        random = np.random.default_rng(seed)
        today = random.lognormal(random.uniform(1, 7), random.uniform(0.05, 1), 60)
        later = today * random.uniform(0.33, 2.2) * random.lognormal(0, 0.02, 60)
        assert conversion("rain", today, later) is None
        assert conversion("rain", today, today * random.uniform(6, 15)) == (0.1, 0)


def test_too_few_places_or_an_unrelated_pattern_settle_nothing():
    today, later = climates(0)
    assert conversion("heat", today[:4], 10 * later[:4]) is None
    assert conversion("rain", np.full(9, 300.0), np.full(9, 270.0)) is None
    assert conversion("people", today**2, 10 * today[::-1] ** 2) is None


def test_a_rough_variable_at_a_few_places_is_not_taken_for_fahrenheit():
    random = np.random.default_rng(0)
    for _ in range(200):
        assert conversion("slope position", random.normal(18, 18, 8), random.normal(-5, 10, 8)) != (1.8, 32)


def test_an_ice_ages_rain_in_tenths_is_noticed_though_its_pattern_differs():
    random = np.random.default_rng(0)
    today = random.uniform(1200, 3000, 200)
    glacial = today * random.uniform(0.3, 1.3, 200)
    assert conversion("bio12", today, 10 * glacial) == (0.1, 0)
    assert conversion("bio12", today, glacial) is None and conversion("bio14", today, 10 * glacial) is None
