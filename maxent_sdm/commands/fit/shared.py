"""The stage before any one species is fitted: which species share it, fitting it, and saving it for the user."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from maxent_sdm.analysis.shared import Shared, fit_shared
from maxent_sdm.commands.workers import Workers
from maxent_sdm.data.names import folder_names
from maxent_sdm.fitting.bias_variables import fit_bias_variables
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.run_folder import RunFolder
from maxent_sdm.study.study import SpeciesData, Study
from maxent_sdm.tables.writer import write_rows


@dataclass(frozen=True, eq=False)
class SharingGroup:
    """Species that have the same background and target group, and what was fitted for them all."""

    species: Sequence[SpeciesData]
    shared: Shared
    folder: str
    """Where its effort is saved for the user to judge, inside the run folder."""

    def write_effort_table(self, path: Path) -> None:
        """The effort at each background point, for a run that has no maps."""
        if self.shared.effort is not None:
            sites = self.species[0].data.background
            rows = zip(sites.x, sites.y, self.shared.effort.predict(sites.located, "raw"), strict=True)
            write_rows(path, [{"x": x, "y": y, "effort": effort} for x, y, effort in rows])


def fit_groups(species: Sequence[SpeciesData], study: Study, workers: Workers) -> list[SharingGroup]:
    settings = study.settings
    groups = sharing_species(species, settings)
    if settings.bias_variables:
        return [SharingGroup(group, _from_bias_variables(study), folder) for folder, group in groups.items()]
    fit = partial(fit_shared, recipe=Recipe.from_settings(settings))
    fitted = workers.spread(fit, [group[0].data for group in groups.values()], "Estimating effort")
    return [SharingGroup(group, shared, folder) for (folder, group), shared in zip(groups.items(), fitted, strict=True)]


def _from_bias_variables(study: Study) -> Shared:
    records = {one.name: one.presences for one in study.every_species()}
    background = study.backgrounds.of(study.backgrounds.draw_for(0, land_only=True))
    return Shared(*fit_bias_variables(records, study.variables, study.bias_variables, background))


def sharing_species(species: Sequence[SpeciesData], settings: Settings) -> dict[str, list[SpeciesData]]:
    """The species of each group, by its folder. There are none if the settings give them nothing to share."""
    if not settings.estimates_effort:
        return {}
    species = [one for one in species if not one.data.survey_alone]
    if settings.bias_variables:
        return {"": species} if species else {}
    if settings.buffer is not None:
        return {one.folder: [one] for one in species}
    groups: dict[str, list[SpeciesData]] = {}
    for one in species:
        groups.setdefault(one.group or "", []).append(one)
    if len(groups) == 1:
        return {"": list(species)}
    folders = folder_names(groups)
    return {RunFolder.group_folder(folders[name]): group for name, group in groups.items()}
