import numpy as np
import pytest

from maxent_sdm.analysis.selection_bias import measure_selection_bias
from maxent_sdm.data.sites import Sites, TrainingData, Variable
from tests.support.analyses import noise, options_of


def test_reusing_the_records_inflates_the_effects_of_noise_but_hardly_real_ones():
    options = options_of(features="l", select=4, cv="random")
    result = measure_selection_bias(noise(0, signal=1.0, presences=120), options, repeats=6, seed=0)
    real = [row for row in result.variables if row["variable"] < "v02"]
    spurious = [row for row in result.variables if row["variable"] >= "v02" and row["times_selected"]]
    assert all(row["selected_share"] == 1 and row["inflation"] < 1.25 for row in real)
    assert sum(row["effect_reused"] for row in spurious) > 1.8 * sum(row["effect_fresh"] for row in spurious)
    protocols = {row["protocol"]: row for row in result.protocols}
    assert protocols["M1"]["train_auc"] > protocols["M2"]["train_auc"]
    assert protocols["M1"]["gain_difference"] == pytest.approx(protocols["M1"]["gain"] - protocols["M2"]["gain"])


@pytest.mark.parametrize("bias", ["none", "approx-factor"])
def test_a_spatial_third_does_not_take_the_other_blocks_for_empty(bias):
    """The species is everywhere alike, so the true gain is 0, although two variables can tell the blocks apart."""
    random = np.random.default_rng(0)

    def sites(count):
        x, y = random.uniform(0, 20, (2, count))
        return Sites(x, y, {"east": x, "north": y, "noise": random.normal(size=count)})

    data = TrainingData(tuple(map(Variable, ("east", "noise", "north"))), sites(600), sites(6000), sites(6000))
    options = options_of(features="lqp", select=2, cv="spatial", bias=bias)
    for row in measure_selection_bias(data, options, repeats=3, seed=0).protocols:
        assert row["gain"] == pytest.approx(0, abs=0.05)
