"""The ground that a model's background was drawn from, when --study-area or --buffer confined it."""

from dataclasses import dataclass
from pathlib import Path

from maxent_sdm.arrays import Mask
from maxent_sdm.errors import InputError
from maxent_sdm.geo.grid import Grid
from maxent_sdm.layers.study_area import StudyArea, open_study_area
from maxent_sdm.model.model import Model
from maxent_sdm.model.training import RECORD
from maxent_sdm.notices import collected, note
from maxent_sdm.projection.engine import Block
from maxent_sdm.projection.reach import Surroundings, around
from maxent_sdm.settings.options import as_list
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.models import StoredModel
from maxent_sdm.store.run_folder import SpeciesFolder


@dataclass(frozen=True)
class TrainingLimits:
    """What confined the background. It is small, and is opened where the maps are made."""

    study_area: tuple[Path, ...] = ()
    """Absolute, since a cluster's workers have another working directory."""
    buffer_km: float | None = None
    nodata: float | None = None

    @classmethod
    def of(cls, settings: Settings) -> "TrainingLimits":
        return cls(
            tuple(Path(path).absolute() for path in as_list(settings.study_area)), settings.buffer, settings.nodata
        )

    @classmethod
    def remembered(cls, stored: StoredModel) -> "TrainingLimits":
        """From the fit's own map of the area, or for a run without maps from its settings."""
        if (mapped := SpeciesFolder(stored.path.parent).training_area).is_file():
            return cls((mapped.absolute(),))
        return cls.of(stored.settings) if stored.settings else cls(buffer_km=stored.model.fitted_on.buffer_km)


@dataclass(frozen=True, eq=False)
class TrainingArea:
    study_area: StudyArea | None
    buffer: Surroundings | None

    def among(self, cells: Mask, block: Block) -> Mask:
        """Which of a flattened window's `cells` lie in it."""
        if self.study_area is not None:
            cells = cells & block.inside(self.study_area)
        return cells if self.buffer is None else self.buffer.among(cells, block.window)


class TrainingAreas:
    """Opens each species' training area on one grid. A study area that they share is read once."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._opened: dict[tuple[Path, ...], StudyArea] = {}

    def of(self, model: Model, limits: TrainingLimits) -> TrainingArea | None:
        """None if nothing confined the background, or it cannot be placed on this grid."""
        area, buffer, sites = None, None, model.training_sites
        if limits.buffer_km is not None and (sites is None or RECORD in sites.role):
            buffer = around(model, *sites.of(RECORD), self._grid, limits.buffer_km) if sites else None
            if buffer is None:
                return None
        if limits.study_area and (area := self._study_area(limits)) is None:
            return None
        return TrainingArea(area, buffer) if limits.study_area or limits.buffer_km is not None else None

    def _study_area(self, limits: TrainingLimits) -> StudyArea | None:
        if limits.study_area not in self._opened:
            try:
                with collected(silent=True):  # the fit has said what is odd about it
                    self._opened[limits.study_area] = open_study_area(limits.study_area, self._grid, limits.nodata)
            except InputError as error:
                note(
                    f"in_training_area_km2 is left empty, since the fit's study area cannot be used: {error}",
                    "no-training-area",
                )
        return self._opened.get(limits.study_area)
