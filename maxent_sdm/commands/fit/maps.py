"""A run's rasters: writing the maps, and reading them and the layers at the bounded sizes that reports draw."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from maxent_sdm.commands.workers import Workers
from maxent_sdm.data.arrays import Floats, X, Y
from maxent_sdm.data.grid import Grid, Window
from maxent_sdm.data.sites import Sites
from maxent_sdm.layers.cells import read_cells, read_preview
from maxent_sdm.layers.stack import LayerStack, open_single
from maxent_sdm.layers.study_area import open_study_area
from maxent_sdm.maps.suitability import write_suitability
from maxent_sdm.maps.training import TrainingLimits, write_fit_maps
from maxent_sdm.model.model import Model
from maxent_sdm.model.novelty import outside_training
from maxent_sdm.notices import collected
from maxent_sdm.progress import tracked
from maxent_sdm.report.surface import LARGE_SIDE, SMALL_SIDE, Surface, lattice, window_around
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.results import SpeciesResult
from maxent_sdm.store.run_folder import SpeciesFolder

_MOST_MODELS_HELD = 256
_CLOSE_UP_BELOW = 0.25  # of the cells with data
_MOST_VALUES = 4_000_000


@dataclass(frozen=True, eq=False)
class _MapJob:
    layers: LayerStack
    settings: Settings
    study_area: Path | None
    """Absolute, since a cluster's workers have another working directory."""
    threads: int
    tags: Mapping[str, str]


def write_maps(
    layers: LayerStack,
    folders: Sequence[SpeciesFolder],
    efforts: Sequence[tuple[Model, Path]],
    *,
    settings: Settings,
    workers: Workers,
    tags: Mapping[str, str],
) -> dict[str, SpeciesResult]:
    """Map the estimates of effort and the species in `folders`, many in each pass over the layers.

    Returns these species' results, which now hold what their maps show.
    """
    threads = 1 if workers.remote else workers.size
    if efforts:
        write_suitability(layers, efforts, scale="raw", jobs=threads, tags=tags)
    if not folders:
        return {}
    # On one machine, threads share each window of the layers, which processes could not.
    runner = workers if workers.remote else Workers()
    size = min(_MOST_MODELS_HELD, math.ceil(len(folders) / runner.size))
    batches = [tuple(folders[start : start + size]) for start in range(0, len(folders), size)]
    study_area = None if settings.study_area is None else Path(settings.study_area).absolute()
    mapped = runner.map(_map_batch, _MapJob(layers, settings, study_area, threads, tags), batches)
    return {each.summary.species: each for _, results in tracked(mapped, "Mapping", len(batches)) for each in results}


def _map_batch(job: _MapJob, folders: Sequence[SpeciesFolder]) -> list[SpeciesResult]:
    settings = job.settings
    with collected(silent=True):  # the study has already said what is odd about it
        area = None if job.study_area is None else open_study_area(job.study_area, job.layers.grid, settings.nodata)
    limits = TrainingLimits(area, settings.buffer)
    shares = write_fit_maps(job.layers, folders, limits, scale=settings.scale, jobs=job.threads, tags=job.tags)
    return [folder.add_to_result(novel_share=share).brief() for folder, share in shares]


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


def read_training_layers(stack: LayerStack, background: Sites, jobs: int = 1) -> LayerSample:
    return LayerSample.read(stack, _window_of(stack.grid, background), SMALL_SIDE, jobs)


def read_maps(folder: SpeciesFolder, grid: Grid, *training: Sites) -> dict[str, Surface]:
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
        sample = LayerSample.read(open_single(folder.suitability, "A preview"), window, LARGE_SIDE)
        maps["close_up"] = sample.surface(*sample.values.values())
    return maps
