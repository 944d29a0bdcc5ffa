"""Which of a survey's sites are an independent test of a model, and which of its rows share a place."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Floats, Integers, Mask, X, Y
from maxent_sdm.data.hashing import Hashes, fingerprints
from maxent_sdm.errors import InputError
from maxent_sdm.model.model import Model
from maxent_sdm.records.frame import Frame, geometry_in, transformed
from maxent_sdm.records.points import read_points
from maxent_sdm.records.survey import Observed
from maxent_sdm.store.model_file import SITES_FILE
from maxent_sdm.store.models import StoredModel
from maxent_sdm.study.model_sites import ModelSites

_SAME_POINT = (1e-5, 1e-5)  # about a metre in degrees, which allows for rounding


class SurveyPlaces(NamedTuple):
    """Of every row of a survey."""

    x: Floats
    y: Floats
    crs: str | None

    @property
    def numbers(self) -> Integers:
        """Equal for the visits to one place. A row without coordinates is a place of its own."""
        numbers = np.unique(fingerprints((self.x, self.y)), return_inverse=True)[1]
        return np.where(np.isfinite(self.x + self.y), numbers, len(numbers) + np.arange(len(numbers)))


def without_fitted_sites(
    observed: Mapping[StoredModel, Observed], places: SurveyPlaces | None, label: str, *, whole_cells: bool
) -> Mapping[StoredModel, Observed]:
    """Leave out the sites at which a model's records or its own survey were, or with `whole_cells` in their cells."""
    unknown = [stored.species for stored in observed if stored.model.training_sites is None]
    if places is None or unknown:
        lack = f"{label} has no coordinates"
        fix = "Name them with --x-column and --y-column"
        if places is not None:
            lack = f"The model of {notices.listed(unknown, 12)} has no {SITES_FILE} beside it"
            fix = "Copy that file from the run"
        if whole_cells:
            raise InputError(f"{lack}, which --new-sites-only needs. {fix}, or leave the option out.")
        notices.note(f"{lack}, so sites that were fitted cannot be left out.", "independence-unchecked")
    if places is None:
        return observed

    systems = {stored.model.fitted_on.crs for stored in observed if stored.species not in unknown}
    if None in systems and places.crs is not None:
        notices.note(
            f"The training inputs stated no coordinate system, so sites of {label} that they share may be missed.",
            "independence-unchecked",
        )
    converted = {crs: _in_system(places, crs) for crs in systems}
    independent, counts = dict(observed), []
    for stored, rows in observed.items():
        if stored.species in unknown:
            continue
        sites = np.concatenate([rows.present, rows.absent])
        x, y = converted[stored.model.fitted_on.crs]
        if len(fitted := sites[_were_fitted(stored.model, x[sites], y[sites], whole_cells)]):
            independent[stored] = rows.without(fitted)
            counts.append(f"{stored.species} ({len(fitted):,} of {len(sites):,})")
    if counts and not any(len(rows.present) or len(rows.absent) for rows in independent.values()):
        raise InputError(
            f"The fit used every site of {label}, so none is an independent test. Give other sites, or add "
            "--all-sites for scores that will be too good."
        )
    if counts:
        notices.decide(
            f"The sites of {label} that the fit used were left out: {notices.listed(counts, 6)}.",
            "--all-sites scores them too.",
            "used-sites",
        )
    return independent


def places_of(survey: ModelSites, coordinates: tuple[int, int] | None) -> SurveyPlaces | None:
    """None for a table without coordinates."""
    if survey.placed is not None:
        return SurveyPlaces(survey.placed.x, survey.placed.y, survey.placed.environment.frame.assumed_crs)
    for frame, given in survey.coordinates.items():
        return SurveyPlaces(given[X], given[Y], frame.assumed_crs)
    if coordinates is not None:
        with suppress(InputError), notices.collected(silent=True):
            points = read_points(survey.cells, coordinates)
            # Coordinates that are not named as degrees are taken to be in the training system.
            crs = Frame.of_tables(points, None).assumed_crs if points.named_as_degrees or points.crs else None
            return SurveyPlaces(points.x, points.y, crs)
    return None


def _in_system(places: SurveyPlaces, crs: str | None) -> tuple[Floats, Floats]:
    if crs is None or places.crs is None or places.crs == crs:
        return places.x, places.y
    return transformed(places.x, places.y, places.crs, crs)


def _were_fitted(model: Model, x: Floats, y: Floats, whole_cells: bool) -> Mask:
    sites, cell_size, crs = model.training_sites, model.fitted_on.cell_size, model.fitted_on.crs
    assert sites is not None
    if sites.given is None or (whole_cells and cell_size):
        known, (width, height) = (sites.x, sites.y), cell_size or _SAME_POINT
    else:
        known, (width, height) = sites.given, _SAME_POINT
    origin_x, origin_y = known[0][0], known[1][0]
    in_degrees = crs is not None and geometry_in(crs).geographic

    def cells(x: Floats, y: Floats) -> Hashes:
        east = (x - origin_x + 180) % 360 - 180 if in_degrees else x - origin_x
        # As on the grid, a point on an edge belongs to the cell to its north and east.
        steps = (east / width, (y - origin_y) / height)
        return fingerprints(np.floor(each + 0.5 + 1e-6) for each in steps)

    return np.isin(cells(x, y), cells(*known))
