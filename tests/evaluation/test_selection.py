from dataclasses import replace

import numpy as np
import pytest

from maxent_sdm.analysis.analysis import fitter_for
from maxent_sdm.data.sites import TrainingData, Variable
from maxent_sdm.settings.choices import PROTOCOLS
from tests.support.analyses import noise, options_of, tabulated


def test_selection_from_noise_looks_good_in_training_only():
    rows = [tabulated(noise(seed), features="l", select=5, cv="random")[0].summary for seed in range(8)]
    assert np.mean([row["train_auc"] for row in rows]) > 0.65
    assert np.mean([row["cv_auc"] for row in rows]) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("select", [2, "auto"])
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_selection_finds_the_real_variables(protocol, select):
    analysis, _ = tabulated(noise(0, signal=1.2, presences=120), features="l", select=select, select_protocol=protocol)
    assert analysis.summary["variables"] == "v00;v01"
    assert sum(row["selected"] for row in analysis.tables["selection"]) == 2


def test_the_split_protocol_fits_on_half_of_the_records():
    fit = fitter_for(options_of(select=2, select_protocol="split"), 0).fit(noise(0))
    assert fit.model.summary.presences == 20


def test_of_two_correlated_variables_the_stronger_stays():
    data, random = noise(0, signal=1.5, variables=4, presences=150), np.random.default_rng(1)

    def with_echo(sites):
        return replace(sites, values={**sites.values, "echo": sites.values["v00"] + random.normal(0, 0.6, len(sites))})

    data = TrainingData((Variable("echo"), *data.variables), with_echo(data.presences), with_echo(data.background))
    analysis, _ = tabulated(data, max_correlation=0.7)
    assert analysis.summary["variables"] == "v00;v01;v02;v03"
    assert "correlated with v00" in analysis.tables["selection"][0]["reason"]
    assert [row["dropped_by"] for row in analysis.tables["selection"]] == ["correlation", "", "", "", ""]


def test_of_variables_that_add_up_exactly_the_least_useful_goes():
    def dependent(sites):
        values = sites.values
        sums = {"v03": (values["v00"] + values["v02"]).astype(np.float32), "v04": values["v01"] + values["v04"] / 9}
        return replace(sites, values=values | {name: each.astype(float) for name, each in sums.items()})

    data = noise(0, signal=1.5, variables=5)
    data = replace(data, presences=dependent(data.presences), background=dependent(data.background))
    analysis, _ = tabulated(data, max_vif=5, features="l", cv="random", folds=3)
    dropped = {row["variable"]: row["reason"] for row in analysis.tables["selection"] if row["dropped_by"] == "vif"}
    assert dropped.pop("v02") == "an exact combination of others"
    assert set(dropped) in ({"v01"}, {"v04"})
    assert all(fold["variables"].count(";") == 2 for fold in analysis.tables["folds"])
