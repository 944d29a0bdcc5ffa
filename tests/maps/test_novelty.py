"""The warnings about conditions that a model was not trained on."""

import numpy as np
import pytest

from maxent_sdm.maps.novelty import warn_of_novelty, warn_of_unlike_layers
from maxent_sdm.maps.results import ScenarioSummary, SpeciesSummary
from maxent_sdm.notices import collected
from tests.support.maps import TRAINED, model_of


@pytest.mark.parametrize(("shares", "named"), [((0, 0), []), ((0, 0.2), ["b"]), ((0.1, 0.2), [""])])
def test_novelty_is_one_warning_that_has_a_species_when_only_one_is_affected(shares, named):
    species = []
    for name, share in zip("ab", shares, strict=True):
        parts = [ScenarioSummary(each, {}, 100, {}, share, {"heat": share}) for each in ("baseline", "warm", "hot")]
        species.append(SpeciesSummary(name, name, ("heat",), tuple(parts)))
    with collected(silent=True) as notices:
        warn_of_novelty(species)
    assert [(each.code, each.species) for each in notices] == [("novel-conditions", name) for name in named]


def test_other_units_and_new_classes_have_their_own_codes():
    sample = {"baseline": TRAINED, "warm": {"heat": TRAINED["heat"] + 273.15, "soil": np.array([1.0, 9.0])}}
    sample["hot"] = sample["warm"] | {"rain": TRAINED["rain"] * 10}
    with collected(silent=True) as notices:
        warn_of_unlike_layers([model_of()], sample)
    assert [each.code for each in notices] == ["other-units", "unseen-classes"]
    assert all(each.text.startswith("Scenario warm: ") for each in notices)
    assert notices[0].text.endswith("The same goes for heat in hot; rain in hot.")


def test_impossible_layers_are_one_warning():
    swapped = {"bio5": TRAINED["heat"], "bio6": TRAINED["heat"] + 9}
    with collected(silent=True) as notices:
        warn_of_unlike_layers([], {"baseline": {"bio5": TRAINED["heat"]}, "warm": swapped, "hot": swapped})
    [only] = notices
    assert only.text.startswith("Scenario warm: bio6 is above bio5") and only.text.endswith("in hot too.")
