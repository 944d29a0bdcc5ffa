"""Estimating sampling effort once for each target group, and saving it for the user to judge."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from maxent_sdm.commands.workers import Workers
from maxent_sdm.data.names import folder_names
from maxent_sdm.data.sites import TrainingData
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.fitting.maxent import estimate_effort
from maxent_sdm.model.model import Model
from maxent_sdm.notices import warn
from maxent_sdm.settings.settings import Settings
from maxent_sdm.study.study import SpeciesData
from maxent_sdm.tables.writer import write_rows


@dataclass(frozen=True, eq=False)
class EffortGroup:
    """Species that share a background and a target group."""

    species: tuple[SpeciesData, ...]
    stem: str
    """Where the estimate goes in the run folder, without .tif or .csv."""

    @property
    def data(self) -> TrainingData:
        return self.species[0].data


def effort_groups(species: Sequence[SpeciesData], settings: Settings) -> list[EffortGroup]:
    if not settings.estimates_effort:
        return []
    if settings.buffer is not None:
        return [EffortGroup((each,), f"{each.folder}/effort") for each in species]
    members: dict[str, list[SpeciesData]] = {}
    for each in species:
        members.setdefault(each.group or "", []).append(each)
    folders = folder_names(members)
    return [
        EffortGroup(tuple(group), "effort" if len(members) == 1 else f"effort/{folders[name]}/effort")
        for name, group in members.items()
    ]


def estimate_efforts(groups: Sequence[EffortGroup], settings: Settings, workers: Workers) -> dict[str, Model]:
    """Each species' estimate of effort, by the species' name."""
    estimate = partial(estimate_effort, recipe=Recipe.from_settings(settings))
    models: list[Model] = workers.spread(estimate, [group.data for group in groups], "Estimating effort")
    if not all(model.summary and model.summary.converged for model in models):
        warn("An estimate of sampling effort stopped short of its optimum. Look at it before you trust the correction.")
    named = (replace(model, species="sampling effort") for model in models)
    return {each.name: model for group, model in zip(groups, named, strict=True) for each in group.species}


def write_effort_table(path: Path, group: EffortGroup, effort: Model) -> None:
    """The estimate at the background points, for runs that draw no map."""
    sites = group.data.background
    columns = zip(sites.x.tolist(), sites.y.tolist(), effort.predict(sites.values, "raw").tolist(), strict=True)
    write_rows(path, [{"x": x, "y": y, "effort": value} for x, y, value in columns])
