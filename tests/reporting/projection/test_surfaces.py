"""The classes of a projection's maps."""

import numpy as np

from maxent_sdm.projection.results import GroupSummary, ScenarioSummary, SpeciesSummary
from maxent_sdm.reporting.projection.canvas import Canvas
from maxent_sdm.reporting.projection.surfaces import RANGE_CHANGE, ProjectionSurfaces, agreement_classes, range_change
from maxent_sdm.study.labels import Labels
from tests.support.projections import maps_of

NAN = np.nan


def names(codes):
    return [None if np.isnan(code) else RANGE_CHANGE.names[int(code)] for code in codes]


def test_a_cell_is_lost_or_gained_only_where_both_maps_have_data():
    codes = range_change(np.array([0, 1, 0, 1, 1, NAN, NAN]), np.array([0, 0, 1, 1, NAN, 1, 0]))
    assert names(codes) == ["Not in range", "Lost", "Gained", "Kept", None, None, None]


def test_a_group_follows_its_majority_and_shows_ties_and_reach():
    before, share = np.array([1.0, 1, 1, 0, 0]), np.array([1 / 3, 2 / 3, 0.5, 2 / 3, 2 / 3])
    codes = range_change(before, share, share * [1, 1, 1, 1, 0])
    assert names(codes) == ["Lost", "Kept", "Models split evenly", "Gained", "Gained, out of reach"]


def test_agreement_tells_none_half_and_all_apart():
    assert np.array_equal(agreement_classes(np.array([0, 0.1, 0.5, 0.9, 1, NAN])), [0, 1, 2, 3, 4, NAN], equal_nan=True)


def surfaces_of(folder, members, *, has_study_area=False):
    """One row of cells. Each member gives some of its maps, and the first is the baseline."""
    width = len(next(iter(members[0].values())))
    maps = [
        maps_of(folder / str(at), np.ones((1, width)), **{stem: np.array([row], float) for stem, row in own.items()})
        for at, own in enumerate(members)
    ]
    parts = [
        ScenarioSummary(str(at), own, width, limiting_shares={"wet": 0.2, "hot": 0.1}) for at, own in enumerate(maps)
    ]
    species = SpeciesSummary("alpha", "alpha", ("hot", "wet"), tuple(parts))
    canvas = Canvas.around([maps[0]["suitability"]])
    return ProjectionSurfaces(species, canvas, has_study_area=has_study_area), GroupSummary(
        "all", parts[1:], is_alone=True
    )


def test_a_group_is_novel_where_at_least_half_of_it_is(tmp_path):
    mess = [[5, -9, -9, 5], [5, 5, -2, 5], [5, 5, 5, 5], [5, 5, 5, 5]]
    limiting = [[2, 1, 1, 2], [2, 2, 0, 2], [2, 2, 2, 2], [2, 2, 2, 2]]
    exdet = [[0.5, -1, -1, 2], [0.5, 0.5, -1, 2], [0.5] * 4, [0.5] * 4]
    members = [
        dict(zip(("mess", "limiting", "exdet"), rows, strict=True)) for rows in zip(mess, limiting, exdet, strict=True)
    ]
    surfaces, group = surfaces_of(tmp_path, [members[-1], *members])
    assert (surfaces.hatching(group).area.values[0] > 0).tolist() == [False, False, True, False]
    key = surfaces.variable_key(Labels())
    found = [key.names[int(code)] for code in surfaces.novel_variable(group).values[0]]
    assert found == ["Nothing novel", "Nothing novel", "hot", "New combination (ExDet)"]


def test_land_outside_the_study_area_is_not_shown_as_missing(tmp_path):
    members = [{"range": [1, NAN, NAN]}, {"range": [0, NAN, NAN], "suitability": [1, 1, NAN]}]
    surfaces, outlook = surfaces_of(tmp_path, members, has_study_area=True)
    assert names(surfaces.range_change(outlook).values[0]) == ["Lost", "Outside the study area", None]
