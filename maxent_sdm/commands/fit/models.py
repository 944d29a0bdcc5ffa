"""Fitting a run's species, each of which is saved as it finishes."""

import math
import traceback
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from typing import NamedTuple, Self

import msgspec
import numpy as np

from maxent_sdm.analysis.analysis import AnalysisOptions, analyse
from maxent_sdm.analysis.result import Outcome, Unfitted
from maxent_sdm.analysis.shared import NOTHING_SHARED, Shared
from maxent_sdm.arrays import Floats
from maxent_sdm.commands.fit.announcing import announce
from maxent_sdm.commands.fit.batches import unfitted, with_cleaning
from maxent_sdm.commands.fit.record_scores import ScorableRecords
from maxent_sdm.commands.fit.shared import BORROWED, SharingGroup
from maxent_sdm.commands.workers import Workers
from maxent_sdm.errors import InputError, RunError
from maxent_sdm.fitting.borrowing import Lender
from maxent_sdm.model.model import Model
from maxent_sdm.notices import detail
from maxent_sdm.progress import Spread, tracked
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.results import save_fit
from maxent_sdm.store.run_folder import RunFolder, SpeciesFolder, draws_maps
from maxent_sdm.store.run_record import RunRecord
from maxent_sdm.study.study import SpeciesData, Study

_MANY_SITES = 20_000


def check_selection(settings: Settings, study: Study) -> None:
    if isinstance(settings.select, int) and settings.select >= len(study.variables):
        raise InputError(f"--select {settings.select} keeps all {len(study.variables)} variables. Give a lower number.")


@dataclass(frozen=True, eq=False)
class FitJob:
    """What every species' task needs. It is sent to each worker once."""

    settings: Settings
    run: RunFolder
    record: RunRecord
    scorable: ScorableRecords
    species: Mapping[str, SpeciesData]
    shared: Mapping[str, Shared]
    lenders: Mapping[str, tuple[Lender, ...]]

    @classmethod
    def of(
        cls,
        settings: Settings,
        run: RunFolder,
        record: RunRecord,
        scorable: ScorableRecords,
        species: Sequence[SpeciesData],
        groups: Iterable[SharingGroup],
        lenders: Mapping[str, tuple[Lender, ...]],
    ) -> Self:
        shared = {one.name: NOTHING_SHARED for one in species}
        shared |= {one.name: group.shared for group in groups for one in group.species}
        return cls(settings, run, record, scorable, {one.name: one for one in species}, shared, lenders)

    def options_of(self, name: str) -> AnalysisOptions:
        return replace(AnalysisOptions.from_settings(self.settings), lenders=self.lenders.get(name))

    @property
    def nodata(self) -> float | None:
        """The --nodata that a model remembers."""
        value = self.settings.nodata
        return value if value is not None and math.isfinite(value) else None

    def scores(self, model: Model) -> Floats:
        return self.scorable.scored_by(model, self.settings.scale)

    def folder_of(self, name: str) -> SpeciesFolder:
        return self.run.species(self.species[name].folder)


class Fitted(NamedTuple):
    outcome: Outcome
    at_records: Floats
    """Its suitability at its `ScorableRecords`."""


def fit_all(job: FitJob, earlier: Mapping[str, Outcome], workers: Workers) -> list[Fitted]:
    """Fit and save the job's species that have no `earlier` outcome, and announce at once any that fails."""
    names = [name for name in job.species if name not in earlier]
    for name in names:
        job.folder_of(name).discard_earlier_attempt()
    finished: Iterable[tuple[str, Fitted]]
    if len(names) < max(2, min(workers.size, 4)) and not workers.remote and _is_slow(job):
        # With cores to spare, each species' folds and refits are what runs in parallel.
        finished = ((name, _fit_species(job, name, partial(workers.spread, label="Refitting"))) for name in names)
    else:
        if job.settings.report:  # loading what draws it takes about as long as one fit
            workers = workers.preloading(partial(_load_drawing, with_maps=draws_maps(job.settings)))
        # The largest go first, so that no core is left with a long one at the end.
        largest_first = sorted(names, key=lambda name: -len(job.species[name].data.presences))
        finished = workers.map(_fit_species, job, largest_first)
    done = [
        Fitted(earlier[name], job.scores(job.folder_of(name).read_model())) for name in job.species if name in earlier
    ]
    for _, fitted in tracked(finished, "Fitting", len(names)):
        if isinstance(fitted.outcome, Unfitted):
            announce([fitted.outcome])
        done.append(fitted)
    return done


def _load_drawing(with_maps: bool) -> None:
    import_module("maxent_sdm.commands.report").load_drawing(with_maps)


def _is_slow(job: FitJob) -> bool:
    """Whether one species' folds and refits take long enough to repay starting processes for them."""
    settings = job.settings
    chooses = settings.tune or settings.select
    refits = settings.ensemble or settings.null_models or settings.jackknife or settings.replicates
    large = any(len(sites) > _MANY_SITES for each in job.species.values() for sites in each.data.site_sets.values())
    return bool(chooses or refits or large)


def _fit_species(job: FitJob, name: str, spread: Spread = map) -> Fitted:
    """Fit one species and save its folder.

    A fault of this species is its result. One that would hit every species, such as a full disk, is raised.
    """
    if not job.run.run_record.is_file():
        raise RunError(f"A worker cannot see {job.run.path}. Put --output on a file system that every worker shares.")
    species, options = job.species[name], job.options_of(name)
    try:
        model, result = analyse(name, species.data, options, job.shared[name], spread)
    except (OSError, RunError):
        raise
    except Exception as error:
        detail(traceback.format_exc())
        unexpected = f"Unexpected {type(error).__name__}: {error}. Run again with --verbose, and please report it."
        return Fitted(
            unfitted(species, "failed", str(error) if isinstance(error, InputError) else unexpected), np.empty(0)
        )
    model = replace(model, nodata=job.nodata, fitted_on=species.fitted_on, training_sites=species.sites)
    decisions = [notice for notice in job.record.notices if notice.done and notice.species in ("", name)]
    decisions = [notice for notice in decisions if notice.code != BORROWED or name in job.lenders]
    result = msgspec.structs.replace(result, decisions=decisions, land_only=species.fitted_on.land_only)
    result = with_cleaning(result, species)
    result = save_fit(job.folder_of(name), model, result, will_be_mapped=draws_maps(job.settings))
    return Fitted(result.brief(), job.scores(model))
