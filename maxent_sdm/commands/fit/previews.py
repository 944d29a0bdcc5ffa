"""A run's maps and layers, read at the bounded sizes that its reports draw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from maxent_sdm.arrays import Floats, X, Y
from maxent_sdm.commands.fit.models import FitJob
from maxent_sdm.data.sites import Sites
from maxent_sdm.geo.grid import Grid, Window
from maxent_sdm.layers.cells import read_cells, read_preview
from maxent_sdm.layers.stack import LayerStack, open_single
from maxent_sdm.model.model import Model
from maxent_sdm.model.novelty import outside_training
from maxent_sdm.report.species.content import SpeciesReport
from maxent_sdm.report.surface import LARGE_SIDE, SMALL_SIDE, Surface, lattice, window_around
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.results import SummaryRow
from maxent_sdm.store.run_folder import SpeciesFolder

_CLOSE_UP_BELOW = 0.25  # of the cells with data
_MOST_VALUES = 4_000_000
_NOTABLE_NOVEL_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class LayerSample:
    """The layers at evenly spaced cells of a window."""

    values: dict[str, Floats]
    grid: Grid

    @classmethod
    def read(cls, stack: LayerStack, window: Window, side: int, jobs: int = 1) -> "LayerSample":
        side = min(side, int((_MOST_VALUES / len(stack.layers)) ** 0.5))
        rows, columns, grid = lattice(stack.grid.part(window), side)
        rows, columns = rows + window.row, (columns + window.column) % stack.grid.width
        return cls(read_cells(stack, np.repeat(rows, grid.width), np.tile(columns, grid.height), jobs=jobs), grid)

    def surface(self, values: Floats) -> Surface:
        return Surface(values.reshape(self.grid.height, self.grid.width), self.grid)

    def predicted(self, model: Model, scale: str = "cloglog") -> Surface:
        x, y = self.grid.centres(*self.grid.whole.cells(np.arange(self.grid.height * self.grid.width)))
        return self.surface(model.predict({**self.values, X: x, Y: y}, scale))

    def novel(self, model: Model) -> Surface:
        """1 outside the model's training conditions, 0 inside them, and NaN where it has no prediction."""
        mapped = np.all([np.isfinite(self.values[name]) for name in model.names], axis=0)
        return self.surface(np.where(mapped, outside_training(model, self.values), np.nan))


@dataclass(frozen=True, eq=False)
class Previews:
    """Gives each species' report its maps. What the species share of the layers is read once."""

    job: FitJob
    layers: LayerStack
    under_background: LayerSample | None
    """Only when all species share their background, and a correction or an effort is to be drawn."""
    whole_extent: LayerSample | None
    """Only when some map may need hatching."""

    @classmethod
    def read(cls, job: FitJob, layers: LayerStack, summaries: Sequence[SummaryRow], threads: int) -> Self:
        settings, under_background, whole_extent = job.settings, None, None
        if settings.buffer is None and (settings.bias_method != "none" or job.efforts):
            under_background = _under_background(layers, next(iter(job.species.values())).data.background, threads)
        if any(_may_extrapolate(settings, each) for each in summaries):
            whole_extent = LayerSample.read(layers, layers.grid.whole, LARGE_SIDE, threads)
        return cls(job, layers, under_background, whole_extent)

    def added_to(self, report: SpeciesReport, name: str) -> SpeciesReport:
        data, correction = report.data, report.correction
        folder, effort = self.job.folder_of(name), self.job.efforts.get(name)
        training = [sites for sites in (data.background, data.presences, data.survey) if sites is not None]
        maps = _saved_maps(folder, self.layers.grid, *training)
        if report.model.survey is not None:
            # The page has one map of it, so as for suitability, a doubtful range far away must not be cut off.
            is_close = "close_up" in maps and not any(each.code == "extrapolates" for each in report.concerns)
            maps["probability"] = (
                _close_up(folder.probability, _window_of(self.layers.grid, *training))
                if is_close
                else Surface(*read_preview(folder.probability, LARGE_SIDE))
            )
        if self.whole_extent is not None and _may_extrapolate(self.job.settings, report.summary):
            maps["novel"] = self.whole_extent.novel(report.model)
        if correction is not None or effort is not None:
            sample = self.under_background or _under_background(self.layers, data.background)
            if effort is not None:
                maps["effort"] = sample.predicted(effort, "raw")
            if correction is not None:
                both = sample.predicted(correction.uncorrected), sample.predicted(report.model)
                correction = replace(correction, maps=both)
        return replace(report, maps=maps, correction=correction)


def _may_extrapolate(settings: Settings, summary: SummaryRow) -> bool:
    """A background drawn from the whole map misses only a few stray cells, which are not worth reading it again for."""
    limited = settings.buffer or settings.study_area or settings.background or settings.bias_method == "approx-factor"
    return bool(limited or (summary.novel_share or 0) >= _NOTABLE_NOVEL_SHARE)


def _window_of(grid: Grid, *sites: Sites) -> Window:
    """The cells around the sites. On a grid that circles the globe it may run past the last column."""
    rows, columns, inside = grid.cells_of(*(np.concatenate([getattr(each, axis) for each in sites]) for axis in "xy"))
    if not inside.any():
        return grid.whole
    rows, columns, limits = rows[inside], columns[inside], grid.whole
    wrapped = np.where(columns < grid.width // 2, columns + grid.width, columns)
    if grid.circles_globe and np.ptp(wrapped) < np.ptp(columns) / 2:
        columns, limits = wrapped, Window(0, 0, grid.height, 2 * grid.width)
    return window_around(rows, columns).overlap(limits) or grid.whole


def _under_background(stack: LayerStack, background: Sites, jobs: int = 1) -> LayerSample:
    return LayerSample.read(stack, _window_of(stack.grid, background), SMALL_SIDE, jobs)


def _saved_maps(folder: SpeciesFolder, grid: Grid, *training: Sites) -> dict[str, Surface]:
    """The species' maps, and a close-up when the training sites fill only a small part of them."""
    whole = Surface(*read_preview(folder.suitability, LARGE_SIDE))
    maps = {"suitability": whole}
    for name, path in (("suitability_sd", folder.suitability_sd), ("disagreement", folder.disagreement)):
        if path.is_file():
            maps[name] = Surface(*read_preview(path, SMALL_SIDE))
    if folder.training_area.is_file():
        maps["training_area"] = Surface(*read_preview(folder.training_area, LARGE_SIDE))
    window = _window_of(grid, *training)
    share_with_data = np.prod(whole.data_window.shape) / whole.values.size
    training_share = window.height * window.width / (grid.height * grid.width)
    lost_detail = whole.grid.width < grid.width and share_with_data < _CLOSE_UP_BELOW
    if training_share < _CLOSE_UP_BELOW * share_with_data or lost_detail:
        maps["close_up"] = _close_up(folder.suitability, window)
    return maps


def _close_up(path: Path, window: Window) -> Surface:
    sample = LayerSample.read(open_single(path, "A preview"), window, LARGE_SIDE)
    return sample.surface(*sample.values.values())
