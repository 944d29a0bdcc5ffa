"""Fitting a run's models: the estimates of sampling effort, then each species, which is saved as it finishes."""

import logging
import math
import traceback
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from maxent_sdm.analysis.analysis import AnalysisOptions, analyse
from maxent_sdm.arrays import Row
from maxent_sdm.commands.fit.announcing import announce
from maxent_sdm.commands.fit.batches import unfitted
from maxent_sdm.commands.workers import Workers
from maxent_sdm.data.names import folder_names
from maxent_sdm.errors import InputError, RunError
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.fitting.maxent import estimate_effort
from maxent_sdm.model.model import Model
from maxent_sdm.notices import collected, detail, warn
from maxent_sdm.progress import Spread, tracked
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.results import SpeciesResult, SummaryRow
from maxent_sdm.store.run_folder import RunFolder, SpeciesFolder
from maxent_sdm.study.study import SpeciesData, Study

_LARGE_BACKGROUND = 50_000


def check_selection(settings: Settings, study: Study) -> None:
    if isinstance(settings.select, int) and settings.select >= len(study.variables):
        raise InputError(f"--select {settings.select} keeps all {len(study.variables)} variables. Give a lower number.")


@dataclass(frozen=True, eq=False)
class Effort:
    """The estimate of sampling effort for the species that share a background and a target group."""

    model: Model
    species: Sequence[SpeciesData]
    folder: str
    """Where it is saved for the user to judge, inside the run folder."""

    def at_background(self) -> list[Row]:
        sites = self.species[0].data.background
        columns = zip(
            sites.x.tolist(), sites.y.tolist(), self.model.predict(sites.located, "raw").tolist(), strict=True
        )
        return [{"x": x, "y": y, "effort": value} for x, y, value in columns]


def estimate_efforts(species: Sequence[SpeciesData], settings: Settings, workers: Workers) -> list[Effort]:
    """Estimate effort once for each target group, if the settings need it."""
    groups = sharing_effort(species, settings)
    estimate = partial(estimate_effort, recipe=Recipe.from_settings(settings))
    models: list[Model] = workers.spread(estimate, [group[0].data for group in groups.values()], "Estimating effort")
    if not all(model.summary and model.summary.converged for model in models):
        warn(
            "An estimate of sampling effort stopped short of its optimum. Look at it before you trust the correction.",
            "effort-not-converged",
        )
    return [
        Effort(replace(model, species="sampling effort"), group, folder)
        for (folder, group), model in zip(groups.items(), models, strict=True)
    ]


def sharing_effort(species: Sequence[SpeciesData], settings: Settings) -> dict[str, list[SpeciesData]]:
    """The species that share each estimate, by the folder that it goes to."""
    if not settings.estimates_effort:
        return {}
    species = [each for each in species if not each.data.survey_alone]
    if settings.buffer is not None:
        return {each.folder: [each] for each in species}
    groups: dict[str, list[SpeciesData]] = {}
    for each in species:
        groups.setdefault(each.group or "", []).append(each)
    if len(groups) == 1:
        return {"": list(species)}
    folders = folder_names(groups)
    return {RunFolder.group_folder(folders[name]): group for name, group in groups.items()}


@dataclass(frozen=True, eq=False)
class FitJob:
    """What every species' task shares. It is sent to each worker once."""

    settings: Settings
    run: RunFolder
    species: Mapping[str, SpeciesData]
    efforts: Mapping[str, Model]
    """By species, where effort is estimated."""
    cell_size: tuple[float, float]
    crs: str | None

    @classmethod
    def of(
        cls, settings: Settings, run: RunFolder, study: Study, species: Sequence[SpeciesData], efforts: Iterable[Effort]
    ) -> Self:
        return cls(
            settings,
            run,
            species={each.name: each for each in species},
            efforts={each.name: effort.model for effort in efforts for each in effort.species},
            cell_size=study.layers.grid.cell_size if study.layers else (0.0, 0.0),
            crs=study.crs,
        )

    @property
    def nodata(self) -> float | None:
        """The --nodata that a model remembers."""
        value = self.settings.nodata
        return value if value is not None and math.isfinite(value) else None

    def folder_of(self, name: str) -> SpeciesFolder:
        return self.run.species(self.species[name].folder)


def fit_all(job: FitJob, names: Sequence[str], workers: Workers) -> dict[str, SpeciesResult]:
    """Fit and save these species, and announce at once any that fails."""
    for name in names:
        job.folder_of(name).discard_earlier_attempt()
    finished: Iterable[tuple[str, SpeciesResult]]
    if len(names) < max(2, min(workers.size, 4)) and not workers.remote and _is_slow(job):
        # With cores to spare, each species' folds and refits are what runs in parallel.
        finished = ((name, _fit_species(job, name, workers.spread)) for name in names)
    else:
        # The largest go first, so that no core is left with a long one at the end.
        largest_first = sorted(names, key=lambda name: -len(job.species[name].data.presences))
        finished = workers.map(_fit_species, job, largest_first)
    results = {}
    for name, result in tracked(finished, "Fitting", len(names)):
        if not result.fitted:
            announce([result])
        results[name] = result
    return results


def _is_slow(job: FitJob) -> bool:
    """Whether one species' folds and refits take long enough to repay starting processes for them."""
    settings = job.settings
    chooses = settings.tune or settings.select
    refits = settings.ensemble or settings.null_models or settings.jackknife or settings.replicates
    large = any(len(each.data.background) > _LARGE_BACKGROUND for each in job.species.values())
    return bool(chooses or refits or large)


def _fit_species(job: FitJob, name: str, spread: Spread = map) -> SpeciesResult:
    """Fit one species and save its folder.

    A fault of this species is its result. One that would hit every species, such as a full disk, is raised.
    """
    if not job.run.run_record.is_file():
        raise RunError(f"A worker cannot see {job.run.path}. Put --output on a file system that every worker shares.")
    species, options = job.species[name], AnalysisOptions.from_settings(job.settings)
    try:
        with collected(silent=True) as notices:
            analysis = analyse(
                name, species.data, options, effort=job.efforts.get(name), flagged=species.flagged, spread=spread
            )
    except (OSError, RunError):
        raise
    except Exception as error:
        detail(traceback.format_exc())
        unexpected = f"Unexpected {type(error).__name__}: {error}. Run again with --verbose, and please report it."
        return unfitted(species, "failed", str(error) if isinstance(error, InputError) else unexpected)
    summary = SummaryRow(species=name, folder=species.folder, status="fitted", **analysis.summary)
    own_notices = [each._replace(species=name) for each in notices if each.level >= logging.INFO]
    own_notices.sort(key=lambda each: -each.level)
    result = SpeciesResult(summary, own_notices, analysis.tables, analysis.validation)
    model = replace(analysis.model, nodata=job.nodata, fitted_on=species.fitted_on, training_sites=species.sites)
    job.folder_of(name).save(result, model, analysis.uncorrected)
    return result.brief()
