"""Target groups, known effort and the user's folds."""

import numpy as np
import pandas as pd
import pytest

from maxent_sdm.errors import InputError
from tests.support.tables import COLUMNS, ROWS, prepared, save, save_layer, scattered, statuses


def test_a_target_group_is_made_only_when_it_is_used_and_is_shared(tmp_path, layers):
    sites = scattered(30, species=list("abc") * 10)
    path = save(tmp_path / "r.csv", pd.concat([sites, sites[:6].assign(species="d")]))
    assert prepared(path, layers=layers)[0].species[0].data.target_group is None
    first, second = (each.data for each in prepared(path, layers=layers, bias="approx-factor")[0].species[:2])
    assert first.target_group is second.target_group and first.background is second.background
    assert len(first.target_group) == 30
    assert len(prepared(path, layers=layers, bias="factor", keep_duplicates=True)[0].species[0].data.target_group) == 36


def test_a_species_does_not_depend_on_which_others_are_asked_for(tmp_path, layers):
    path = save(tmp_path / "r.csv", scattered(90, species=["a/b", "a:b", "c"] * 30))
    options = {"layers": layers, "bias": "approx-factor", "thin": 200, "buffer": 400, "background_size": 50}
    among, alone = (prepared(path, species=asked, **options)[0].species[0] for asked in ([], ["A/B"]))
    assert among.folder == alone.folder != "a_b"
    for part in ("presences", "background", "target_group"):
        assert np.array_equal(getattr(among.data, part).places, getattr(alone.data, part).places)
    with pytest.raises(InputError, match=r"no species 'z'.*a/b, a:b, c"):
        prepared(path, species=["z"])


def test_a_group_column_splits_the_target_group(tmp_path, layers):
    groups = ["Bird", "bird", "plant", "plant", "plant", None, "bird", "plant"]
    path = save(tmp_path / "r.csv", scattered(40, species=list("abcdefgg") * 5, guild=groups * 5))
    species = prepared(path, layers=layers, group_column="guild")[0].species
    assert [(each.group, len(each.data.target_group)) for each in species[1:3]] == [("Bird", 15), ("plant", 20)]
    assert [each.refusal for each in species[:5]] == [None] * 5
    assert "no value" in species[5].refusal and "several values (Bird, plant)" in species[6].refusal


@pytest.mark.parametrize(
    "own, refused, warned", [(50, False, False), (51, False, True), (90, False, True), (91, True, False)]
)
def test_a_species_that_dominates_its_target_group(tmp_path, layers, own, refused, warned):
    group = save(tmp_path / "g.csv", scattered(100, species=["Aus_bus"] * own + ["other"] * (100 - own)))
    study, told = prepared(save(tmp_path / "r.csv", scattered(9, species="Aus bus")), layers=layers, target_group=group)
    assert "--target-group" in study.species[0].refusal if refused else study.species[0].refusal is None
    assert (f"makes up {own}%" in told) == warned


def test_records_without_names_cannot_be_their_own_target_group(tmp_path, layers):
    path = save(tmp_path / "r.csv", scattered(20))
    assert "100%" in prepared(path, layers=layers, target_group=path)[0].species[0].refusal


def test_filters_apply_to_the_target_group(tmp_path, layers):
    path = save(tmp_path / "r.csv", scattered(9, year=2020))
    group = save(tmp_path / "g.csv", scattered(40, year=[1900, 2020] * 20, occurrenceStatus=["ABSENT"] * 2 + [""] * 38))
    study, told = prepared(path, layers=layers, target_group=group, years="2000-")
    assert len(study.species[0].data.target_group) == 19
    assert "19 target-group records dropped as outside-years" in told
    with pytest.raises(InputError, match="no usable target-group record"):
        prepared(path, layers=layers, target_group=group, years="2021-")
    told = prepared(path, layers=layers, target_group=save(group, scattered(40)), years="2000-")[1]
    assert "--years is not applied to the target group" in told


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
    assert (data.names, data.presences.effort.tolist(), data.background.effort.tolist()) == (
        ("across", "down"),
        [0, 2],
        [1, 0, 3],
    )
    with pytest.raises(InputError, match="line 3: '-1' in the column 'hours' is negative"):
        study([1, -1, 1], 1)
    with pytest.raises(InputError, match="zero or missing"):
        study(1, 0)


def test_folds_are_coded_alike_in_every_table(tmp_path, layers):
    path = save(tmp_path / "r.csv", scattered(3, block=[10, 2, 2]))
    background, group = (
        save(tmp_path / "b.csv", scattered(3, block=[2, None, 1])),
        save(tmp_path / "g.csv", scattered(2)),
    )
    data = prepared(path, background=background, target_group=group, fold_column="block")[0].species[0].data
    assert data.fold_names[1:] == ("2", "10")
    assert [part.fold.tolist() for part in (data.presences, data.background, data.target_group)] == [
        [2, 1, 1],
        [1, -1, 0],
        [-1, -1],
    ]
    assert set(prepared(path, layers=layers, fold_column="block")[0].species[0].data.background.fold) == {-1}
    with pytest.raises(InputError, match="line 3: the record has no value in the column 'block'"):
        prepared(background, layers=layers, fold_column="block")
