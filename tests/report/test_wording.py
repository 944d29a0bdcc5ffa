"""Numbers as pages write them."""

from maxent_sdm.report.wording import percent, significant


def test_rounding_never_hides_that_something_is_there():
    assert [percent(share) for share in (0, 0.001, 0.5, 0.999, 1, None)] == ["0%", "<1%", "50%", ">99%", "100%", "–"]
    assert [significant(each, 3) for each in (999.7, 12345.6, -0.00012345)] == ["1,000", "12,346", "−0.000123"]
