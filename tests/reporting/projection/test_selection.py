"""The groups and scenarios that a projection's page compares."""

import pytest

from maxent_sdm.projection.results import GroupArea, GroupSummary, RangeArea
from maxent_sdm.reporting.projection.selection import columns_for, spanning
from maxent_sdm.reporting.projection.text import compass


def groups(*names):
    return [GroupSummary(name, ()) for name in names]


def test_pathways_and_periods_are_written_as_in_a_paper():
    titles = [each.title for each in groups("ssp585_2081-2100", "rcp45_2070", "SSP1-2.6_2050s", "wet_2050")]
    assert titles == ["SSP5-8.5, 2081–2100", "RCP4.5, 2070", "SSP1-2.6, 2050s", "wet_2050"]


def test_maps_are_set_by_period_only_if_every_pathway_has_each():
    names = [f"ssp{pathway}_{year}" for pathway in (126, 370, 585) for year in (2050, 2090)]
    assert columns_for(groups(*names)) == 2 and columns_for(groups(*names[1:])) == 3


def test_a_selection_keeps_both_extremes_in_their_order():
    assert spanning("abcde", [0.1, 0.9, None, -0.5, 0.2], 3) == ["a", "b", "d"]


def test_shifts_are_averaged_as_arrows():
    outcome = GroupArea([RangeArea(shift_km=100, shift_bearing=bearing) for bearing in (300, 60)])
    assert outcome.shift[0] == pytest.approx(50) and compass(outcome.shift[1]) == "north"
