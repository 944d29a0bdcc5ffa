"""Sampling effort from a raster or a column."""

import numpy as np
import pytest

from maxent_sdm.errors import InputError
from tests.support.tables import COLUMNS, ROWS, prepared, save, save_layer, scattered, statuses


def test_a_bias_grid_is_read_on_its_own_grid(tmp_path, layers):
    effort = np.mgrid[: ROWS // 2, : COLUMNS // 2 - 2][1].astype(float)
    sites, grid = scattered(80), save_layer(tmp_path / "roads.tif", effort, size=2)
    study, told = prepared(save(tmp_path / "r.csv", sites), layers=layers, bias_grid=grid)
    data = study.species[0].data
    for part in (data.presences, data.background):
        assert np.array_equal(part.effort, part.values["across"] // 2)
    assert (study.layers.grid.width, len(data.background)) == (COLUMNS, 26 * ROWS)
    assert statuses(study) == ["kept" if across < 26 else "no-effort" for across in sites.across]
    assert "no value in roads.tif" in told and "60 background cells of 580 dropped: the bias grid" in told
    for values, message in ((effort - 1, "is negative"), (effort * 0, "zero or missing")):
        with pytest.raises(InputError, match=message):
            prepared(tmp_path / "r.csv", layers=layers, bias_grid=save_layer(grid, values, size=2))


def test_a_bias_grid_in_another_coordinate_system(tmp_path, layers):
    degree = 6378137 * np.pi / 180
    grid = save_layer(tmp_path / "b.tif", np.mgrid[:40, :COLUMNS][1], -70 * degree, 10 * degree, degree, "EPSG:3857")
    for source in ({"layers": layers}, {"background": save(tmp_path / "b.csv", scattered(99))}):
        data = prepared(save(tmp_path / "r.csv", scattered(9)), bias_grid=grid, **source)[0].species[0].data
        assert np.array_equal(data.background.effort, data.background.values["across"])


def test_a_bias_column(tmp_path):
    def study(records, background):
        paths = (
            save(tmp_path / "r.csv", scattered(3, hours=records)),
            save(tmp_path / "b.csv", scattered(3, hours=background)),
        )
        return prepared(paths[0], background=paths[1], bias_column="hours")[0]

    data = study([0, None, 2], [1, 0, 3]).species[0].data
    first, second, third = scattered(3).lon
    assert data.names == ("across", "down")
    assert dict(zip(data.presences.x, data.presences.effort, strict=True)) == {first: 0, third: 2}
    assert dict(zip(data.background.x, data.background.effort, strict=True)) == {first: 1, second: 0, third: 3}
    with pytest.raises(InputError, match="line 3: '-1' in the column 'hours' is negative"):
        study([1, -1, 1], 1)
    with pytest.raises(InputError, match="zero or missing"):
        study(1, 0)
