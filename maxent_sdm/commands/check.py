"""Read the inputs as a fit would, and describe them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Row
from maxent_sdm.atomic import check_output_file
from maxent_sdm.commands.fit.batches import candidates
from maxent_sdm.data.sites import Variable
from maxent_sdm.evaluation.collinearity import (
    STRONG_CORRELATION,
    CorrelatedPair,
    correlated_pairs,
    correlations,
    strongest_first,
)
from maxent_sdm.evaluation.cross_validation import FEWEST_FOR_FOLDS, FEWEST_TO_VALIDATE
from maxent_sdm.records.flags import OUTLIERS
from maxent_sdm.records.rules import FLAGS, STATUSES
from maxent_sdm.settings.options import PathLike, as_list
from maxent_sdm.settings.settings import Settings
from maxent_sdm.study.study import FEWEST_RECORDS, SpeciesData, Study, prepare

_NAMES_LISTED = 5
_NOTES_TO_ACT_ON = (OUTLIERS, "possible-classes")


def check(settings: Settings, output: PathLike | None = None, *, overwrite: bool = False) -> Study:
    """Read the inputs. `output` gets the table of records.csv."""
    if output is not None:
        check_output_file(Path(output), overwrite=overwrite, inputs=map(Path, as_list(settings.occurrences)))
    study = prepare(replace(settings, report=False))
    if output is not None:
        check_output_file(Path(output), overwrite=overwrite, inputs=study.input_files)
        study.records.write(Path(output))
    return study


def describe(study: Study, told: Sequence[notices.Notice], *, all_pairs: bool = False) -> dict[str, list[Row]]:
    """The tables that `sdm check` prints, by title. None of them is empty. `told` is what reading the study said."""
    names = [variable.name for variable in study.variables if not variable.categorical]
    pairs = strongest_first(correlated_pairs(names, correlations(study.background.values, names)))
    strong = [pair for pair in pairs if pair.is_strong]
    shown = pairs if all_pairs else strong
    some = f" (the strong ones; --verbose shows all {len(pairs)})" if len(shown) < len(pairs) else ""
    notes = [notice.text for notice in told if notice.code in _NOTES_TO_ACT_ON]
    attention = [*notices.warnings_in(told), *notes, *_doubts(study, strong)] or ["Nothing."]
    tables: dict[str, list[Row]] = {
        "Columns": [
            {"table": table.label, "use": purpose, "column": name}
            for table in study.tables
            for purpose, name in table.columns.items()
        ],
        "Records": [
            {"table": table.label, "status": status, "rows": count, "meaning": STATUSES[status]}
            for table in study.tables
            for status, count in table.counts.items()
        ],
        "Species": species_rows(study),
        "Periods": _period_rows(study),
        "Grid": _grid_rows(study),
        "Variables over the background": [_variable_row(each, study) for each in study.variables],
        f"Correlations over the background{some}": [
            {"variable": pair.first, "with": pair.second, "r": pair.r} for pair in shown
        ],
        "Flags": [
            {"table": table.label, "flag": flag, "rows": rows, "kept": kept, "meaning": FLAGS[flag]}
            for table in study.tables
            for flag, (rows, kept) in table.flags.items()
        ],
        "Needs attention": [{"finding": text} for text in attention],
    }
    return {title: rows for title, rows in tables.items() if rows}


def _doubts(study: Study, strong: list[CorrelatedPair]) -> Iterator[str]:
    """What gets no warning until a fit, or none at all."""
    for least, most, fate in ((0, FEWEST_RECORDS, "fit"), (FEWEST_RECORDS, FEWEST_TO_VALIDATE, "test a model")):
        if names := [each.name for each in study.species if least <= len(each.data.found) < most]:
            yield f"Too few records to {fate} (under {most}): {notices.listed(names, _NAMES_LISTED)}."
    if strong:
        yield (
            f"Some variables are strongly correlated ({notices.counted(len(strong), 'pair')}, most of all "
            f"{strong[0].first} and {strong[0].second}), so a model cannot tell their effects apart. Choose among them "
            f"with --variables, or fit with --max-correlation {STRONG_CORRELATION}."
        )


def species_rows(study: Study) -> list[Row]:
    """For each species, its numbers of sites and whether it can be fitted. One that is refused gets a warning."""
    rows = {each.name: _species_row(each) for each in study.species}
    refusals = {each.name: each.refusal for each in study.species}
    for batch in study.batches(candidates(study, FEWEST_RECORDS)):
        rows |= {each.name: _species_row(each) for each in batch}
        refusals |= {each.name: each.refusal for each in batch}
    for name, refusal in refusals.items():
        if refusal:
            notices.warn(f"{name} cannot be fitted: {refusal}", "refused", name)
    return list(rows.values())


def _species_row(species: SpeciesData) -> Row:
    data = species.data
    row: Row = {"species": species.name, "presences": len(data.found), "dropped": sum(species.dropped.values())}
    if len(data.background):
        row["background"] = len(data.background)
    if data.target_group is not None:
        row["target_group"] = len(data.target_group)
    if data.survey is not None and data.survey.present is not None:
        row |= {"survey_sites": len(data.survey), "survey_presences": int(data.survey.present.sum())}
    if data.survey_alone:
        return row | {"outlook": "survey alone"}
    if len(data.presences) < FEWEST_RECORDS:
        return row | {"outlook": "too few records to fit"}
    if species.refusal:
        return row | {"outlook": "refused; see the warning"}
    return row | {"outlook": "few records" if len(data.presences) < FEWEST_FOR_FOLDS else "ready"}


def _period_rows(study: Study) -> list[Row]:
    if study.records.periods is None:
        return []
    (names, codes), kept = study.records.periods, study.records.kept
    found, used = (np.bincount(own, minlength=len(names)).tolist() for own in (codes[codes >= 0], codes[kept]))
    return [{"period": name, "rows": rows, "kept": used} for name, rows, used in zip(names, found, used, strict=True)]


def _grid_rows(study: Study) -> list[Row]:
    if study.layers is None:
        return []
    from maxent_sdm.layers.crs import crs_name

    grid = study.layers.grid
    return [
        {
            "crs": crs_name(grid.crs),
            "columns": grid.width,
            "rows": grid.height,
            "cell": "{:.8g} x {:.8g}".format(*grid.cell_size),
            **dict(zip(("west", "south", "east", "north"), map(float, grid.bounds), strict=True)),
        }
    ]


def _variable_row(variable: Variable, study: Study) -> Row:
    values = study.background.values[variable.name]
    row: Row = {"variable": variable.name, "kind": "continuous", "low": None, "median": None, "high": None}
    if variable.categorical:
        row["kind"] = notices.counted(len(np.unique(values)), "class", "classes")
    if not variable.labels:
        row |= {"low": float(values.min()), "high": float(values.max())}
    if not variable.categorical:
        row["median"] = float(np.median(values))
    if study.layers is not None:
        row["file"] = str(study.layers.layers[study.layers.names.index(variable.name)].path)
    return row
