"""Whether a survey's sites are independent of the training records, and of each other."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from maxent_sdm import notices
from maxent_sdm.data.arrays import Floats, Mask, X, Y
from maxent_sdm.data.hashing import Hashes, fingerprints
from maxent_sdm.errors import InputError
from maxent_sdm.model.model import TrainingSites
from maxent_sdm.records.coordinates import read_points
from maxent_sdm.records.frame import Frame, geometry_in, transformed
from maxent_sdm.records.survey import Observed, listed
from maxent_sdm.store.models import StoredModel
from maxent_sdm.study.model_sites import ModelSites

_SAME_POINT = (1e-5, 1e-5)  # about a metre in degrees, which allows for rounding
_MANY_REPEATS = 0.1


class _Places(NamedTuple):
    x: Floats
    y: Floats
    crs: str | None


def warn_of_dependent_sites(
    observed: Mapping[StoredModel, Observed], survey: ModelSites, coordinates: tuple[int, int] | None
) -> None:
    label, places = survey.cells.table.label, _places(survey, coordinates)
    if places is None:
        notices.note(
            f"{label} has no coordinates, so it is not checked for sites that training used.", "independence-unchecked"
        )
        return
    fitted, shared, repeated = list[str](), list[str](), list[str]()
    systems = {each.model.training_sites.crs for each in observed if each.model.training_sites is not None}
    as_trained = {crs: _in_system(places, crs) for crs in systems}
    if None in systems and places.crs is not None:
        notices.note(
            f"The training inputs stated no coordinate system, so sites of {label} that they share may be missed.",
            "independence-unchecked",
        )
    for each, rows in observed.items():
        surveyed, training = np.concatenate([rows.present, rows.absent]), each.model.training_sites
        surveyed = surveyed[np.isfinite(places.x[surveyed]) & np.isfinite(places.y[surveyed])]
        distinct = len(np.unique(fingerprints((places.x[surveyed], places.y[surveyed]))))
        if distinct < (1 - _MANY_REPEATS) * len(surveyed):
            repeated.append(f"{each.model.species} ({len(surveyed):,} rows at {notices.counted(distinct, 'place')})")
        if training is not None:
            x, y = (axis[surveyed] for axis in as_trained[training.crs])
            in_fit = _among(training.surveyed, training, x, y) if training.surveyed else np.zeros(len(x), bool)
            at_records = _among((training.x, training.y), training, x, y) & ~in_fit
            for found, species in ((in_fit, fitted), (at_records, shared)):
                if found.any():
                    species.append(f"{each.model.species} ({found.sum():,} of {len(found):,})")
    if fitted:
        notices.warn(
            f"{label} has sites of the --survey that was fitted: {listed(fitted)}. A site used for fitting is no "
            "longer a test, so these scores are too good. Give other sites, or quote the fit's held-out scores.",
            "fitted-survey",
        )
    if shared:
        notices.warn(
            f"{label} shares sites with the presences used in training, so its scores are not "
            f"independent and may be too good: {listed(shared)}.",
            "shared-sites",
        )
    if repeated:
        notices.warn(
            f"{label} has several rows for one place: {listed(repeated)}. Each counts as a site, so auc_se is too "
            "small. If they are repeat visits, merge them into one row for each place and species.",
            "repeated-sites",
        )


def _places(survey: ModelSites, coordinates: tuple[int, int] | None) -> _Places | None:
    if survey.placed is not None:
        return _Places(survey.placed.x, survey.placed.y, survey.placed.environment.frame.assumed_crs)
    for frame, given in survey.coordinates.items():
        return _Places(given[X], given[Y], frame.assumed_crs)
    if coordinates is not None:
        with suppress(InputError), notices.collected(silent=True):
            points = read_points(survey.cells, coordinates)
            # Coordinates that are not named as degrees are taken to be in the training system.
            crs = Frame.of_tables(points, None).assumed_crs if points.named_as_degrees or points.crs else None
            return _Places(points.x, points.y, crs)
    return None


def _in_system(places: _Places, crs: str | None) -> tuple[Floats, Floats]:
    if crs is None or places.crs is None or places.crs == crs:
        return places.x, places.y
    return transformed(places.x, places.y, places.crs, crs)


def _among(known: tuple[Floats, Floats], training: TrainingSites, x: Floats, y: Floats) -> Mask:
    """Which of the places are `known` ones, or in their cells."""
    if not len(known[0]):
        return np.zeros(len(x), bool)
    origin_x, origin_y = known[0][0], known[1][0]
    width, height = training.cell_size if training.on_cells else _SAME_POINT
    in_degrees = training.crs is not None and geometry_in(training.crs).geographic

    def cells(x: Floats, y: Floats) -> Hashes:
        east = (x - origin_x + 180) % 360 - 180 if in_degrees else x - origin_x
        # As on the grid, a point on an edge belongs to the cell to its north and east.
        steps = (east / width, (y - origin_y) / height)
        return fingerprints(np.floor(each + 0.5 + 1e-6) for each in steps)

    return np.isin(cells(x, y), cells(*known))
