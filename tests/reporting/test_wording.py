"""Numbers as pages write them."""

import pytest

from maxent_sdm.reporting.wording import name_parts, percent, significant


def test_rounding_never_hides_that_something_is_there():
    assert [percent(share) for share in (0, 0.001, 0.5, 0.999, 1, None)] == ["0%", "<1%", "50%", ">99%", "100%", "–"]
    assert [significant(each, 3) for each in (999.7, 12345.6, -0.00012345)] == ["1,000", "12,346", "−0.000123"]


@pytest.mark.parametrize(
    ("name", "italic"),
    [
        ("Bradypus variegatus", ["Bradypus variegatus"]),
        ("Solanum acaule Bitter subsp. aemulans", ["Solanum acaule", "aemulans"]),
        ("Solanum sp.", []),
        ("Virtual bird 1", []),
        ("sa01", []),
    ],
)
def test_only_the_latin_part_of_a_name_is_in_italics(name, italic):
    parts = name_parts(name)
    assert "".join(text for text, _ in parts) == name and [text for text, slanted in parts if slanted] == italic
