"""Score models against a survey."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Floats, Integers, Row
from maxent_sdm.atomic import check_output_file, replace_together, staging
from maxent_sdm.errors import InputError
from maxent_sdm.model.model import Model
from maxent_sdm.progress import tracked
from maxent_sdm.records.coordinates import find_coordinates
from maxent_sdm.records.survey import Observed, Renaming, read_survey
from maxent_sdm.records.taxa import Synonyms, renamed
from maxent_sdm.settings.prediction import EvaluateOptions, SiteOptions
from maxent_sdm.store.models import StoredModel, load_models
from maxent_sdm.store.run_folder import RunFolder
from maxent_sdm.store.settings_file import read_settings
from maxent_sdm.study.independence import places_of, without_fitted_sites
from maxent_sdm.study.model_sites import ModelSites, SiteReader, open_sites
from maxent_sdm.survey.scores import SurveyResult, survey_scores
from maxent_sdm.tables.table import Table
from maxent_sdm.tables.writer import write_rows


def evaluate(model_path: Path, sites: Path, options: EvaluateOptions) -> list[Row]:
    """A row of scores for each species that the survey covers."""
    background, output, report, overwrite = options.background, options.output, options.report, options.overwrite
    outputs = [Path(path) for path in (output, report) if path is not None]
    inputs = [Path(path) for path in (sites, background) if path is not None]
    _check_outputs(outputs, inputs, overwrite)
    with notices.collected() as told:
        stored = load_models(model_path, options.species, options.geography)
        models = [each.model for each in stored]
        table = open_sites(sites, models, options)
        rename = _renaming_of_fit(stored[0])
        with notices.collected(silent=True) as from_survey:
            observed = read_survey(
                table, stored, options.species_column, options.presence_column, background is not None, rename
            )
        _tell_coverage(table, stored, observed, asked=bool(options.species))
        reader = SiteReader([each.model for each in observed], options, stored[0].settings)
        _check_outputs(outputs, [*inputs, *reader.files, *(each.path for each in stored)], overwrite)
        coordinates = _coordinate_columns(table, options)
        survey = reader.read(table, coordinates or (), "left out")
        for notice in from_survey:
            if notice not in told:  # the table was read twice
                notices.tell(notice)
        others = (
            None
            if background is None
            else reader.read(open_sites(background, models, options), (), "left out", main=False)
        )
        places = places_of(survey, coordinates)
        scored: Mapping[StoredModel, Observed] = observed
        if not options.all_sites:
            scored = without_fitted_sites(observed, places, table.label, whole_cells=options.new_sites_only)
        place_of_row = np.arange(len(survey.cells)) if places is None else places.numbers
        results = [
            _score(each.model, survey, rows, place_of_row, others, options.clamp)
            for each, rows in tracked(scored.items(), "Scoring", len(scored))
        ]
        _require_sites(results, table.label)
        _warn_of_gaps(results, observed.values(), table.label)
    rows = [{"species": result.model.species, **result.scores.columns()} for result in results]
    with ExitStack() as stack:
        staged = {path: stack.enter_context(staging(path.parent)) / path.name for path in outputs}
        if report is not None:
            from maxent_sdm.reporting.survey import write_survey_report

            write_survey_report(staged[Path(report)], results, notices.warnings_in(told))
        if output is not None:
            write_rows(staged[Path(output)], rows)
        replace_together(staged)
    return rows


def _check_outputs(outputs: list[Path], inputs: list[Path], overwrite: bool) -> None:
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise InputError(f"--output and --report both name {outputs[0]}. Give two files.")
    for path in outputs:
        check_output_file(path, overwrite=overwrite, inputs=inputs)


def _renaming_of_fit(stored: StoredModel) -> Renaming:
    """A model has its name from after --merge-names and --synonyms, so a survey's names must change likewise."""
    run = RunFolder(stored.path.absolute().parent.parent)
    if not (run.settings.is_file() and run.run_record.is_file()):
        return lambda names: renamed(names, None, False)
    settings = read_settings(run.settings)
    path = settings.synonyms
    if path is not None and not Path(path).is_file():
        notices.note(f"The fit's --synonyms, {path}, is not there, so the survey must use the accepted names.")
        path = None
    synonyms = None if path is None else Synonyms(path, settings.encoding)
    return lambda names: renamed(names, synonyms, settings.merges_names)


def _tell_coverage(
    table: Table, stored: Sequence[StoredModel], observed: Mapping[StoredModel, Observed], asked: bool
) -> None:
    if missing := [each.model.species for each in stored if each not in observed]:
        tell = notices.warn if asked else notices.note
        names = notices.listed(missing, 12)
        tell(f"{table.label} does not cover {len(missing):,} of the {len(stored):,} species: {names}.")


def _coordinate_columns(table: Table, options: SiteOptions) -> tuple[int, int] | None:
    """Without layers, coordinates serve only to notice sites that training used, and a table may have none."""
    try:
        return find_coordinates(table, options.x_column, options.y_column)
    except InputError:
        if options.x_column or options.y_column:
            raise
        return None


def _score(
    model: Model, survey: ModelSites, rows: Observed, place_of_row: Integers, background: ModelSites | None, clamp: bool
) -> SurveyResult:
    present, found_in = _exponents(model, survey, rows.present, clamp)
    if background is None:
        absent, missed_in = _exponents(model, survey, rows.absent, clamp)
        places = place_of_row[np.concatenate([found_in, missed_in])]
    else:
        absent, points = _exponents(model, background, np.arange(len(background.cells)), clamp)
        places = np.concatenate([place_of_row[found_in], -1 - points])
    scores = survey_scores(model, present, absent, places, absences_are_background=background is not None)
    return SurveyResult(model, present, absent, scores, background is not None, places)


def _exponents(model: Model, sites: ModelSites, rows: Integers, clamp: bool) -> tuple[Floats, Integers]:
    """At those of the rows that have all the model's variables, and those rows."""
    complete, values = model.complete_sites({name: column[rows] for name, column in sites.values_for(model).items()})
    return model.exponent(values, clamp) if complete.any() else np.empty(0), rows[complete]


def _require_sites(results: Sequence[SurveyResult], label: str) -> None:
    if not any(
        len(result.present) or (len(result.absent) and not result.absences_are_background) for result in results
    ):
        raise InputError(f"{label} has no site with both a presence or absence and all of the model's variables.")


def _warn_of_gaps(results: Sequence[SurveyResult], observed: Iterable[Observed], label: str) -> None:
    if results[0].absences_are_background and any(len(rows.absent) for rows in observed):
        notices.warn(f"The absences of {label} are not used, because --background stands in for them.")
    gaps: dict[tuple[str, str], list[str]] = {}
    for result in results:
        empty = [name for name, value in result.scores.columns().items() if math.isnan(value)]
        if empty:
            gaps.setdefault((", ".join(empty), _why_undefined(result, empty)), []).append(result.model.species)
    for (figures, why), species in gaps.items():
        notices.warn(f"Undefined and left empty for {notices.listed(species, 12)}: {figures}. {why}")


def _why_undefined(result: SurveyResult, empty: list[str]) -> str:
    if not len(result.present):
        return "There are no presences."
    if not len(result.absent):
        return "There are no absences; for presence-only data, add --background."
    causes = {
        "tss": "The model has no max-sss threshold.",
        "brier": "The Brier score needs real absences.",
        "site_gain": "The site gain needs real absences.",
        "bernoulli_log_loss": "So do the scores of the probability.",
        "calibration_slope": not result.absences_are_background
        and "A calibration slope needs presences and absences whose probabilities overlap.",
        "boyce": "The Boyce index needs predictions that differ.",
        "auc_se": "A standard error needs two presences and two absences.",
    }
    return " ".join(str(causes[name]) for name in empty if causes.get(name))
