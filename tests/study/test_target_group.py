"""Which records make up each species' target group."""

from contextlib import nullcontext

import pandas as pd
import pytest

from maxent_sdm.errors import InputError
from tests.support.tables import prepared, save, scattered


def test_a_target_group_is_made_only_when_it_is_used_and_is_shared(tmp_path, layers):
    sites = scattered(30, species=list("abc") * 10)
    path = save(tmp_path / "r.csv", pd.concat([sites, sites[:6].assign(species="d")]))
    assert prepared(path, layers=layers)[0].species[0].data.target_group is None
    first, second = (each.data for each in prepared(path, layers=layers, bias="approx-factor")[0].species[:2])
    assert first.target_group is second.target_group and first.background is second.background
    assert len(first.target_group) == 30
    assert len(prepared(path, layers=layers, bias="factor", keep_duplicates=True)[0].species[0].data.target_group) == 36


def test_a_group_column_splits_the_target_group(tmp_path, layers):
    groups = ["Bird", "bird", "plant", "plant", "plant", None, "bird", "plant"]
    path = save(tmp_path / "r.csv", scattered(40, species=list("abcdefgg") * 5, guild=groups * 5))
    species = prepared(path, layers=layers, group_column="guild", bias="approx-factor")[0].species
    assert [(each.group, len(each.data.target_group)) for each in species[1:3]] == [("Bird", 15), ("plant", 20)]
    assert [each.refusal for each in species[:5]] == [None] * 5
    assert "no value" in species[5].refusal and "several values (Bird, plant)" in species[6].refusal


@pytest.mark.parametrize(
    "own, refused, warned", [(50, False, False), (51, False, True), (90, False, True), (91, True, False)]
)
def test_a_species_that_dominates_its_target_group(tmp_path, layers, own, refused, warned):
    group = save(tmp_path / "g.csv", scattered(100, species=["Aus_bus"] * own + ["other"] * (100 - own)))
    study, told = prepared(
        save(tmp_path / "r.csv", scattered(9, species="Aus bus")),
        layers=layers,
        target_group=group,
        bias="approx-factor",
    )
    assert "--target-group" in study.species[0].refusal if refused else study.species[0].refusal is None
    assert (f"makes up {own}%" in told) == warned


def test_records_without_names_cannot_be_their_own_target_group(tmp_path, layers):
    path = save(tmp_path / "r.csv", scattered(20))
    assert "100%" in prepared(path, layers=layers, target_group=path)[0].species[0].refusal


def test_filters_apply_to_the_target_group(tmp_path, layers):
    path = save(tmp_path / "r.csv", scattered(9, year=2020))
    group = save(tmp_path / "g.csv", scattered(40, year=[1900, 2020] * 20, occurrenceStatus=["ABSENT"] * 2 + [""] * 38))
    study, told = prepared(path, layers=layers, target_group=group, years="2000-", bias="factor")
    assert len(study.species[0].data.target_group) == 19
    assert "19 target-group records dropped, because the date is not within --years" in told
    with pytest.raises(InputError, match="no usable target-group record"):
        prepared(path, layers=layers, target_group=group, years="2021-")
    with pytest.raises(InputError, match="--years"):
        prepared(path, layers=layers, target_group=save(group, scattered(40)), years="2000-", bias="factor")


@pytest.mark.parametrize(
    ("sites", "options", "stops"), [(40, {}, True), (40, {"bias": "factor"}, False), (150, {}, False)]
)
def test_a_tiny_target_group_stops_unless_the_method_is_named(tmp_path, layers, sites, options, stops):
    path, group = save(tmp_path / "r.csv", scattered(9, species="a")), save(tmp_path / "g.csv", scattered(sites, 1))
    with pytest.raises(InputError, match=r"only 40 sites.*--bias") if stops else nullcontext():
        assert len(prepared(path, layers=layers, target_group=group, **options)[0].species[0].data.target_group) > 39
