"""The warnings about conditions that a model was not trained on."""

import numpy as np
import pytest

from maxent_sdm.maps.novelty import warn_of_novelty, warn_of_unlike_layers
from maxent_sdm.maps.results import ScenarioSummary
from maxent_sdm.notices import collected
from tests.support.maps import TRAINED, model_of


@pytest.mark.parametrize(("shares", "named"), [((0, 0), []), ((0, 0.2), ["b"]), ((0.1, 0.2), [""])])
def test_novelty_is_one_warning_that_has_a_species_when_only_one_is_affected(shares, named):
    results = {
        name: ScenarioSummary("warm", {}, 100, novel_share=share, limiting_shares={"heat": share})
        for name, share in zip("ab", shares, strict=True)
    }
    with collected(silent=True) as notices:
        warn_of_novelty("In scenario warm", results)
    assert [(each.code, each.species) for each in notices] == [("novel-conditions", name) for name in named]


def test_other_units_and_new_classes_have_their_own_codes():
    sample = {"baseline": TRAINED, "warm": {"heat": TRAINED["heat"] + 273.15, "soil": np.array([1.0, 9.0])}}
    with collected(silent=True) as notices:
        warn_of_unlike_layers([model_of()], sample)
    assert [each.code for each in notices] == ["other-units", "unseen-classes"]
    assert all(each.text.startswith("Scenario warm: ") for each in notices)
