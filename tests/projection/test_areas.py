"""Ranges, their areas and richness, on a row of cells of 4 km² each."""

import numpy as np
import pytest

from maxent_sdm.geo.grid import Grid
from maxent_sdm.layers.layer import Patch
from maxent_sdm.projection.areas import Range, StudyCells
from maxent_sdm.projection.engine import Block
from maxent_sdm.projection.richness import Richness

GRID = Grid(4e6, 3e6, (2000, 2000), 9, 1)


def range_of(cells):
    """From a 1 for present, a 0 for absent and a ? for no data."""
    return Range(np.array(list(cells)) == "1", np.array(list(cells)) == "0")


@pytest.fixture
def study():
    return StudyCells(Block(GRID, GRID.whole, {"heat": Patch(np.zeros((1, 9)), np.ones((1, 9), bool))}), None)


def test_a_cell_without_data_is_neither_gained_nor_lost(study):
    sums = study.measure(range_of("1110001?0"), range_of("100111?1?"), None)
    assert (sums.area, sums.gained, sums.lost, sums.kept) == (16, 8, 12, 4)


def test_richness_is_known_only_where_every_species_is(study):
    richness, painted = Richness(study), []
    for cells in ("110?11100", "1001?1110"):
        richness.add(range_of(cells))
    richness.paint(None, lambda file, mask, counts: painted.append((np.flatnonzero(~mask).tolist(), counts.tolist())))
    assert painted == [([3, 4], [2, 1, 0, 2, 2, 1, 0])]
