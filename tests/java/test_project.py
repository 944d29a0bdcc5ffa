"""density.Project."""

from pathlib import Path

import numpy as np
import pytest

from tests.support.java_maxent import FROG, column, read_asc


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


def test_a_table_is_projected_to_a_grid_of_one_row_that_is_replaced_unasked(sdm, maxent):
    call = ("maxent", "density.Project", maxent("-x") / f"{FROG}.lambdas")
    for table, rows in (("background", 700), ("test_swd", 20)):
        sdm(*call, f"{table}.csv", "row.asc")
        sdm(*call, f"{table}.csv", f"at_{table}.csv")
        header = Path("row.asc").read_text().split()[1:12:2]
        assert header == [str(rows), "1", "0.0", "0.0", "1.0", "-9999"]
        expected = column(f"at_{table}.csv", f"{FROG} cloglog values")
        np.testing.assert_allclose(read_asc("row.asc"), expected, rtol=1e-5)


def test_a_tables_projection_does_not_replace_a_map_unasked(sdm, maxent):
    before = Path("bias.asc").read_bytes()
    told = sdm("maxent", "density.Project", maxent("-x") / f"{FROG}.lambdas", "test_swd.csv", "bias.asc", exits=2)
    assert "redoifexists" in told.stderr and Path("bias.asc").read_bytes() == before
