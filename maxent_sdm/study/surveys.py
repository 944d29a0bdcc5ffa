"""Each species' sites in the survey of a fit."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Integers
from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.errors import InputError
from maxent_sdm.records.records import Records
from maxent_sdm.records.screening import require_usable
from maxent_sdm.records.survey import Observed

_MANY_REPEATS = 0.1
_NEARLY_ALL, _FEWEST_TO_TELL = 0.9, 5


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
                shared[key] = survey.sites(usable, folds, numbered=True)
            by_species[species] = replace(shared[key], present=is_present[usable])
    _warn_of_repeat_visits(survey, [sites.row - 1 for sites in shared.values() if sites.row is not None])
    return by_species


def _warn_of_repeat_visits(survey: Records, site_sets: Collection[Integers]) -> None:
    for rows in site_sets if survey.table.points.are_places else ():
        places = len(np.unique(survey.x[rows] + 1j * survey.y[rows]))
        if places < (1 - _MANY_REPEATS) * len(rows):
            notices.warn(
                f"{survey.table.label} has {len(rows):,} rows for a species at {notices.counted(places, 'place')}. "
                "Each row counts as a site, so the probability is that of finding the species in one visit. For the "
                "probability over all visits, merge them into one row for each place and species.",
                "repeated-sites",
            )
            return


def with_survey(data: TrainingData, survey: Sites | None, fewest_records: int) -> TrainingData:
    """With too few records, the survey is fitted alone."""
    if survey is None or len(data.presences) >= fewest_records:
        return replace(data, survey=survey)
    return replace(data, presences=survey.take(np.empty(0, int)), target_group=None, survey=survey)


def tell_of_coverage(label: str, species: Mapping[str, TrainingData], has_records: bool, scale: str) -> None:
    """Say which species are fitted without the survey, or without their records, and which count some twice."""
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
        notices.warn(
            f"The survey is fitted alone for {notices.listed(alone, 12)}, because too few records are usable. The "
            "options that concern records, such as --bias and --buffer, do not apply there.",
            "survey-alone",
        )
    if twice := [name for name, data in species.items() if _records_hold_survey(data)]:
        notices.warn(
            f"Nearly all the presences in {label} are among the records too, for {notices.listed(twice, 12)}. If they "
            "are the same observations they count twice, and make the probabilities too sure. Remove them from the "
            "records.",
            "survey-in-records",
        )


def _records_hold_survey(data: TrainingData) -> bool:
    """Where cells are so large that most absences share one with a record too, it shows nothing."""
    survey = data.survey
    if survey is None or survey.present is None or data.survey_alone:
        return False
    at_record = np.isin(survey.places, data.presences.places)
    found, missed = at_record[survey.present], at_record[~survey.present]
    return len(found) >= _FEWEST_TO_TELL and found.mean() >= _NEARLY_ALL and missed.sum() <= len(missed) / 2
