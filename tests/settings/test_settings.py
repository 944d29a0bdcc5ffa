"""The values that options take."""

import pytest

from maxent_sdm.errors import InputError
from maxent_sdm.settings.choices import DOUBT_FLAGS, ERROR_FLAGS
from maxent_sdm.settings.prediction import MapOptions
from maxent_sdm.settings.settings import Settings


@pytest.mark.parametrize("options", [Settings, MapOptions])
@pytest.mark.parametrize("encoding", ["klingon", "hex", ""])
def test_an_unknown_encoding_is_refused(options, encoding):
    with pytest.raises(InputError, match=r"--encoding .* is not a known encoding"):
        options(encoding=encoding)


def test_flags_are_dropped_in_their_usual_order_and_outliers_only_by_name():
    assert Settings(drop=["outlier, Fossil,", "fossil"], clean=False).dropped_flags == ("fossil", "outlier")
    assert Settings().dropped_flags == ERROR_FLAGS
    assert Settings(clean=True, drop="outlier").dropped_flags == (*ERROR_FLAGS, *DOUBT_FLAGS, "outlier")
    assert Settings(keep="fossil").dropped_flags == ERROR_FLAGS[1:]
    assert Settings(clean=False, drop="fossil").dropped_flags == ("fossil",)
