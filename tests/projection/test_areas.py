"""Ranges, their areas and richness, on a row of cells of 4 km² each."""

import numpy as np

from maxent_sdm.geo.grid import Grid, Window
from maxent_sdm.projection.areas import Range, StudyCells
from maxent_sdm.projection.engine import Block
from maxent_sdm.projection.plan import CellSet
from maxent_sdm.projection.richness import Richness

GRID = Grid(4e6, 3e6, (2000, 2000), 9, 1)


def range_of(cells):
    """From a 1 for present, a 0 for absent and a ? for no data."""
    present, known = np.array(list(cells)) == "1", np.array(list(cells)) != "?"
    return Range(present, known, known, present)


def test_change_runs_from_the_earlier_range_to_the_later():
    study = StudyCells(Block(GRID, GRID.whole, {}), np.ones(9, bool))
    earlier, later = range_of("100111000"), range_of("111000000")
    for this, area in ((later, 12), (earlier, 16)):
        sums = study.measure(this, earlier, later, this.present)
        assert (sums.area, sums.gained, sums.lost, sums.kept) == (area, 8, 12, 4)


def test_richness_is_known_only_where_every_species_is():
    richness, painted = Richness(9), []
    for cells in ("110?11100", "1001?1110"):
        richness.add(*range_of(cells)[:2])
    richness.paint(None, lambda file, mask, counts: painted.append((np.flatnonzero(~mask).tolist(), counts.tolist())))
    assert painted == [([3, 4], [2, 1, 0, 2, 2, 1, 0])]


def test_a_set_of_cells_is_read_back_through_any_window():
    random, cells, whole = np.random.default_rng(0), CellSet(), np.zeros((40, 50), bool)
    windows = [Window(*random.integers(0, 20, 2).tolist(), *random.integers(1, 20, 2).tolist()) for _ in range(12)]
    for window in windows * 2:
        some = random.random(window.shape) < 0.1
        cells.add(window, some.ravel())
        whole[window.within(Window(0, 0, 40, 50))] |= some
    for window in (Window(0, 0, 40, 50), Window(7, 3, 11, 29)):
        assert np.array_equal(cells.over(window), whole[window.within(Window(0, 0, 40, 50))].ravel())
