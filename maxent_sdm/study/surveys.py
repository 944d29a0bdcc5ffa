"""Each species' sites in the survey of a fit."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Floats, Integers
from maxent_sdm.data.hashing import fingerprints
from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.errors import InputError
from maxent_sdm.records.records import Records
from maxent_sdm.records.screening import require_usable
from maxent_sdm.records.survey import Observed
from maxent_sdm.survey.design import visit_shares

_MANY_REPEATS = 0.1


def survey_sites(survey: Records, observed: Mapping[str, Observed], folds: Integers | None) -> dict[str, Sites]:
    """By species, for those that have a usable site. Species with the same sites share their values in memory."""
    require_usable(survey)
    kept, shared, by_species = survey.kept, dict[bytes, Sites](), {}
    for species, rows in observed.items():
        is_surveyed, is_present = np.zeros((2, len(survey)), bool)
        is_surveyed[rows.absent] = is_surveyed[rows.present] = is_present[rows.present] = True
        if len(usable := np.flatnonzero(is_surveyed & kept)):
            key = usable.tobytes()
            if key not in shared:
                shared[key] = _with_visits(
                    survey.sites(usable, folds, numbered=True), survey.x[usable], survey.y[usable]
                )
            by_species[species] = replace(shared[key], present=is_present[usable])
    if any(visit_shares(sites).mean() < 1 - _MANY_REPEATS for sites in shared.values()):
        notices.decide(
            "The survey's visits to one place counted as one site, so the probability is that of a find in one visit.",
            "For that over all visits, merge them into one row.",
            "repeated-sites",
        )
    return by_species


def _with_visits(sites: Sites, x: Floats, y: Floats) -> Sites:
    """Places are known by their given coordinates, so that two plots in one cell stay two."""
    if not sites.has_coordinates:
        return sites
    _, place, visits = np.unique(fingerprints((x, y)) ^ sites.environments, return_inverse=True, return_counts=True)
    return replace(sites, visits=visits[place])


def with_survey(data: TrainingData, survey: Sites | None, fewest_records: int) -> TrainingData:
    """With too few records, the survey is fitted alone."""
    if survey is None or len(data.presences) >= fewest_records:
        return replace(data, survey=survey)
    return replace(data, presences=survey.take(np.empty(0, int)), target_group=None, survey=survey)


def tell_of_coverage(label: str, species: Mapping[str, TrainingData], has_records: bool, scale: str) -> None:
    """Say which species are fitted without the survey, or without their records."""
    if unsurveyed := [name for name, data in species.items() if data.survey is None]:
        problem = (
            f"{label} has no usable site for {len(unsurveyed):,} of the {len(species):,} species "
            f"({notices.listed(unsurveyed, 12)})."
        )
        if scale == "probability" and has_records:
            raise InputError(
                f"{problem} --scale probability needs --survey to cover every species. Leave --scale out: a surveyed "
                "species gets probability.tif anyway."
            )
        notices.warn(
            f"{problem} Such a species gets no probability, and is left out of the expected richness. If the survey "
            "does have it, spell its name alike in both tables.",
            "not-surveyed",
        )
    if has_records and (alone := [name for name, data in species.items() if data.survey_alone]):
        notices.note(
            f"The survey is fitted alone for {notices.listed(alone, 12)}, because too few records are usable. The "
            "options that concern records, such as --bias and --buffer, do not apply there.",
            "survey-alone",
        )


def records_in_survey(survey: Records, observed: Mapping[str, Observed], records: Records) -> Integers:
    """The rows of the records that lie exactly where the survey found their species, and so would count twice."""
    repeated = [np.empty(0, int)]
    for species, rows in zip(records.table.species.names, records.rows_by_species(), strict=True):
        if species in observed:
            found = observed[species].present[survey.kept[observed[species].present]]
            places = records.x[rows] + 1j * records.y[rows]
            repeated.append(rows[np.isin(places, survey.x[found] + 1j * survey.y[found])])
    return np.concatenate(repeated)
