"""Whether a survey's sites are independent of the training records, and of each other."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Floats, Integers, Mask, X, Y
from maxent_sdm.data.hashing import Hashes, fingerprints
from maxent_sdm.errors import InputError
from maxent_sdm.model.model import TrainingSites
from maxent_sdm.records.frame import Frame, geometry_in, transformed
from maxent_sdm.records.points import read_points
from maxent_sdm.records.survey import Observed
from maxent_sdm.store.models import StoredModel
from maxent_sdm.study.model_sites import ModelSites

_SAME_POINT = (1e-5, 1e-5)  # about a metre in degrees, which allows for rounding
_MANY_REPEATS = 0.1


class _Places(NamedTuple):
    x: Floats
    y: Floats
    crs: str | None


class _Used(NamedTuple):
    """The rows of a survey that one species' fit used."""

    as_survey: Integers
    as_records: Integers


def sites_to_score(
    observed: Mapping[StoredModel, Observed], survey: ModelSites, coordinates: tuple[int, int] | None, new_only: bool
) -> Mapping[StoredModel, Observed]:
    """Warn of the sites that are repeated, and of those that the fit used. With `new_only`, leave the latter out."""
    label, places = survey.cells.table.label, _places(survey, coordinates)
    if new_only:
        _require_places(observed, places, label)
    if places is None:
        notices.note(
            f"{label} has no coordinates, so it is not checked for sites that training used.", "independence-unchecked"
        )
        return observed
    located = np.isfinite(places.x) & np.isfinite(places.y)
    sites = {each: np.concatenate([rows.present, rows.absent]) for each, rows in observed.items()}
    sites = {each: rows[located[rows]] for each, rows in sites.items()}
    used = _used_in_fit(sites, places, label)
    if new_only:
        left_out = {each: np.concatenate(rows) for each, rows in used.items()}
        if counts := _counts(left_out, sites):
            notices.note(f"The sites of {label} that the fit used are left out: {counts}.", "used-sites")
        sites = {each: np.setdiff1d(rows, left_out[each]) for each, rows in sites.items()}
        observed = {each: rows.without(left_out[each]) for each, rows in observed.items()}
        if counts and not any(map(len, sites.values())):
            raise InputError(f"The fit used every site of {label}, so --new-sites-only leaves none. Give other sites.")
    else:
        _warn_of_use(used, sites, label)
    _warn_of_repeats(sites, places, label)
    return observed


def _require_places(models: Iterable[StoredModel], places: _Places | None, label: str) -> None:
    if places is None:
        raise InputError(
            f"--new-sites-only needs coordinates, and {label} has none. Name them with --x-column and --y-column."
        )
    if unplaced := [each.model.species for each in models if each.model.training_sites is None]:
        raise InputError(
            f"--new-sites-only needs the places that the fit used, and there are none in the model of "
            f"{notices.listed(unplaced, 12)}. Refit it with sdm fit on tables that have coordinates, or leave the "
            "option out."
        )


def _used_in_fit(sites: Mapping[StoredModel, Integers], places: _Places, label: str) -> dict[StoredModel, _Used]:
    systems = {each.model.training_sites.crs for each in sites if each.model.training_sites is not None}
    as_trained, used = {crs: _in_system(places, crs) for crs in systems}, {}
    if None in systems and places.crs is not None:
        notices.note(
            f"The training inputs stated no coordinate system, so sites of {label} that they share may be missed.",
            "independence-unchecked",
        )
    for each, rows in sites.items():
        if (training := each.model.training_sites) is not None:
            x, y = (axis[rows] for axis in as_trained[training.crs])
            in_survey = _among(training.surveyed, training, x, y) if training.surveyed else np.zeros(len(x), bool)
            used[each] = _Used(rows[in_survey], rows[_among((training.x, training.y), training, x, y) & ~in_survey])
    return used


def _counts(some: Mapping[StoredModel, Integers], sites: Mapping[StoredModel, Integers]) -> str:
    shares = (f"{each.species} ({len(rows):,} of {len(sites[each]):,})" for each, rows in some.items() if len(rows))
    return notices.listed(shares, 12)


def _warn_of_use(used: Mapping[StoredModel, _Used], sites: Mapping[StoredModel, Integers], label: str) -> None:
    fix = "Add --new-sites-only to leave those sites out."
    if counts := _counts({each: rows.as_survey for each, rows in used.items()}, sites):
        notices.warn(
            f"{label} has sites of the --survey that was used in training: {counts}. A site that was fitted is no "
            f"longer an independent test, so these scores are too good. {fix}",
            "fitted-survey",
        )
    if counts := _counts({each: rows.as_records for each, rows in used.items()}, sites):
        notices.warn(
            f"{label} shares sites with the presences used in training, so its scores are not "
            f"independent and may be too good: {counts}. {fix}",
            "shared-sites",
        )


def _warn_of_repeats(sites: Mapping[StoredModel, Integers], places: _Places, label: str) -> None:
    repeated = []
    for each, rows in sites.items():
        distinct = len(np.unique(fingerprints((places.x[rows], places.y[rows]))))
        if distinct < (1 - _MANY_REPEATS) * len(rows):
            repeated.append(f"{each.model.species} ({len(rows):,} rows at {notices.counted(distinct, 'place')})")
    if repeated:
        notices.warn(
            f"{label} has several rows for one place: {notices.listed(repeated, 12)}. Each counts as a site, so "
            "auc_se is too small. If they are repeat visits, merge them into one row for each place and species.",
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
