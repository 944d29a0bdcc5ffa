"""Angles as people write them."""

import math

import pytest

from maxent_sdm.records.notation import read_angle


@pytest.mark.parametrize(
    "text, degrees",
    [
        ("-0°30'", -0.5),
        ("0°30'S", -0.5),
        ("S 10 30.6", -10.51),
        ("10°30'36''N", 10.51),
        ("10°30'36,0\" W", -10.51),
        ("10d30m36s", 10.51),
        ("10d30m36sS", -10.51),
        ("10-30-36S", -10.51),
        ("-10.5 S", -10.5),
        ("10.5 Oeste", -10.5),
        ("-10.5 N", math.nan),
        ("10°75'", math.nan),
        ("10.5°30'", math.nan),
        ("10-03-12", math.nan),
        ("N 10 S", math.nan),
    ],
)
def test_angles(text, degrees):
    assert read_angle(text)[0] == pytest.approx(degrees, nan_ok=True)
