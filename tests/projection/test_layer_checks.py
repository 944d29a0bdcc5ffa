import numpy as np

from maxent_sdm.notices import collected
from maxent_sdm.projection.layer_checks import warn_of_unlike_layers
from tests.support.maps import TRAINED, model_of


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
