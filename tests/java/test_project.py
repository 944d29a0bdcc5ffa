"""density.Project."""

import numpy as np
import pytest

from tests.support.java_maxent import FROG, read_asc


@pytest.mark.parametrize("scale", ["cloglog", "cumulative"])
def test_density_project_repeats_the_runs_projection(sdm, maxent, scale):
    folder = maxent("-j", "warm", scale)
    call = ("maxent", "density.Project", folder / f"{FROG}.lambdas", "warm")
    sdm(*call, "again.asc", scale)
    for ending in ("", "_clamping"):
        np.testing.assert_allclose(
            read_asc(f"again{ending}.asc"), read_asc(folder / f"{FROG}_warm{ending}.asc"), atol=2e-3
        )
    assert "redoifexists" in sdm(*call, "again.asc", exits=2).stderr
    assert "again.asc" in sdm(*call, "again.csv", exits=2).stderr
    assert "Skipping" in sdm(*call, "again.asc", "skipifexists").stderr
    sdm(*call, "rcp8.5", scale)
    np.testing.assert_array_equal(read_asc("rcp8.5.asc"), read_asc("again.asc"))
