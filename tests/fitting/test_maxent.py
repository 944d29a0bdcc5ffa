from dataclasses import replace

import numpy as np
import pytest

from maxent_sdm.errors import InputError
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.fitting.maxent import fit_model
from tests.support.training import training


def with_values(data, name, change):
    parts = {part: getattr(data, part) for part in ("presences", "background")}
    return replace(
        data,
        **{
            part: replace(sites, values={**sites.values, name: change(sites.values[name])})
            for part, sites in parts.items()
        },
    )


def test_a_variable_that_decays_to_almost_zero_is_fitted():
    data = training()
    decaying = fit_model(with_values(data, "noise", lambda x: np.exp(-350 * (x + 1))), Recipe())
    assert decaying.summary.converged
    assert decaying.summary.gain >= fit_model(data.using(["heat", "rain", "soil"]), Recipe()).summary.gain - 1e-7


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_numbers_too_large_to_square_are_refused():
    with pytest.raises(InputError, match="too extreme"):
        fit_model(with_values(training(), "rain", lambda x: x * 1e200), Recipe())
