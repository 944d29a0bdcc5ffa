"""Fitting one species and saving its folder."""

import logging
import math
import traceback
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from maxent_sdm.data.arrays import Row
from maxent_sdm.data.sites import Sites
from maxent_sdm.errors import InputError, RunError
from maxent_sdm.evaluation.analysis import AnalysisOptions, analyse
from maxent_sdm.model.model import Model, TrainingSites
from maxent_sdm.notices import Notice, collected, detail, tell
from maxent_sdm.progress import Spread
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.model_file import write_model
from maxent_sdm.store.models import MODEL_FILE
from maxent_sdm.store.run_folder import read_json, write_json
from maxent_sdm.study.study import SpeciesData
from maxent_sdm.tables.writer import write_rows

RESULT_FILE = "result.json"


@dataclass(frozen=True, eq=False)
class FitJob:
    """What every species' task shares."""

    settings: Settings
    output: Path
    species: Mapping[str, SpeciesData]
    efforts: Mapping[str, Model]
    """By species, where effort is estimated."""
    cell_size: tuple[float, float]
    crs: str | None


@dataclass(frozen=True)
class SpeciesResult:
    """A fitted species' result.json: what summary.csv, reports, --resume and `sdm compare` need of it."""

    summary: Row
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    tables: dict[str, list[Row]] = field(default_factory=dict)
    """As in the CSV files of these names, with None for an undefined figure. Empty in a task's answer."""
    validation: Row = field(default_factory=dict)


def unfitted(species: SpeciesData, status: str, reason: str) -> SpeciesResult:
    row = {"species": species.name, "folder": "", "status": status, "presences": len(species.data.presences)}
    return SpeciesResult({**row, "message": reason}, [reason])


def fit_species(job: FitJob, name: str, spread: Spread = map) -> SpeciesResult:
    """A fault of this species is its result. One that would hit every species, such as a full disk, is raised."""
    if not (job.output / "run.json").is_file():
        raise RunError(f"A worker cannot see {job.output}. Put --output on a file system that every worker shares.")
    species = job.species[name]
    try:
        with collected(silent=True) as notices:
            analysis = analyse(
                name,
                species.data,
                AnalysisOptions.from_settings(job.settings),
                effort=job.efforts.get(name),
                spread=spread,
            )
    except (OSError, RunError):
        raise
    except Exception as error:
        detail(traceback.format_exc())
        unexpected = f"Unexpected {type(error).__name__}: {error}. Run again with --verbose, and please report it."
        return unfitted(species, "failed", str(error) if isinstance(error, InputError) else unexpected)
    summary = {"species": name, "folder": species.folder, "status": "fitted", **analysis.summary}
    warnings, notes = (
        [each.text for each in notices if each.level == level] for level in (logging.WARNING, logging.INFO)
    )
    folder = job.output / species.folder
    for table, rows in analysis.tables.items():
        write_rows(folder / f"{table}.csv", rows)
    write_json(
        folder / RESULT_FILE, vars(SpeciesResult(summary, warnings, notes, analysis.tables, analysis.validation))
    )
    model = _with_origin(analysis.model, species.data.presences, job)
    write_model(folder / MODEL_FILE, model)  # last, so that it marks a finished species
    return SpeciesResult(summary, warnings, notes)


def _with_origin(model: Model, presences: Sites, job: FitJob) -> Model:
    nodata = job.settings.nodata
    return replace(
        model,
        training_sites=TrainingSites(presences.x, presences.y, job.cell_size, job.crs),
        nodata=nodata if nodata is not None and math.isfinite(nodata) else None,
    )


def read_result(folder: Path) -> SpeciesResult | None:
    """None unless the species is finished and all its files are there."""
    document = read_json(folder / RESULT_FILE) or {}
    try:
        result = SpeciesResult(*(document[key] for key in ("summary", "warnings", "notes", "tables", "validation")))
    except KeyError:
        return None
    files = [MODEL_FILE, *(f"{table}.csv" for table in result.tables)]
    return result if all((folder / name).is_file() for name in files) else None


def announce(result: SpeciesResult) -> None:
    name, status = result.summary["species"], result.summary["status"]
    prefix = f"{name}: " if status == "fitted" else f"{name} {'was skipped' if status == 'skipped' else 'failed'}: "
    for level, texts in ((logging.WARNING, result.warnings), (logging.INFO, result.notes)):
        for text in texts:
            tell(Notice(level, prefix + text))
