import pytest

from maxent_sdm.errors import InputError, stop, stops_together


def test_several_causes_make_one_error():
    with pytest.raises(InputError, match=r"3 things to settle.\n  1. a\n  2. b\n  3. c"), stops_together():
        stop("a")
        stop("b")
        stop("a")
        raise InputError("c")


def test_one_cause_is_given_as_it_is():
    with pytest.raises(InputError, match=r"^a$"), stops_together():
        stop("a")
    with pytest.raises(InputError, match=r"^b$"):
        stop("b")
