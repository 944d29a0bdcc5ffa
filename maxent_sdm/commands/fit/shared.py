"""The stage before any one species is fitted: which species share it, fitting it, and saving it for the user."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from maxent_sdm.analysis.shared import Shared, fit_shared
from maxent_sdm.commands.fit.batches import candidates
from maxent_sdm.commands.workers import Workers
from maxent_sdm.data.names import folder_names
from maxent_sdm.fitting.bias_variables import fit_bias_variables
from maxent_sdm.fitting.borrowing import Lender, fit_lender
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.notices import decide
from maxent_sdm.progress import tracked
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.run_folder import RunFolder
from maxent_sdm.study.study import FEWEST_RECORDS, SpeciesData, Study
from maxent_sdm.tables.writer import write_rows

BORROW_BELOW, BORROWED = 30, "borrowed"
_FEWEST_TO_LEND, _MOST_LENDERS = 15, 100


@dataclass(frozen=True, eq=False)
class SharingGroup:
    """Species that have the same background and target group, and what was fitted for them all."""

    species: Sequence[SpeciesData]
    shared: Shared
    folder: str
    """Where its effort is saved for the user to judge, inside the run folder."""

    def write_effort_table(self, path: Path) -> None:
        """The effort at each background point, in the order of their table, for a run that has no maps."""
        if self.shared.effort is not None:
            sites = self.species[0].data.background
            if sites.row is not None:
                sites = sites.take(sites.row.argsort())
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


def fit_lenders(study: Study) -> dict[str, tuple[Lender, ...]]:
    """For each species that borrows, the best-recorded others of its group. --buffer does not apply to them."""
    settings, recipe = study.settings, Recipe.from_settings(study.settings)
    species = [one for one in candidates(study, FEWEST_RECORDS) if settings.may_borrow and len(one.data.presences)]
    if not settings.borrow and (species := [one for one in species if len(one.data.presences) < BORROW_BELOW]):
        done = f"Species with under {BORROW_BELOW} records were fitted by borrowing, a method for few records."
        decide(done, "--no-borrow turns it off.", BORROWED)
    shared = _from_bias_variables(study) if species and settings.bias_variables else Shared()
    if settings.estimates_effort and not settings.bias_variables and recipe.bias != "none":
        recipe = replace(recipe, bias="approx-factor")  # the same correction, without an estimate for each buffer
    lenders = {}
    for (group, draw), data in {(one.group, one.draw): one.data for one in species}.items():
        able = [one for one in study.every_species() if one.group == group and len(one.presences) >= _FEWEST_TO_LEND]
        able = sorted(able, key=lambda one: (-len(one.presences), one.name))[:_MOST_LENDERS]
        whole = replace(data, background=study.backgrounds.of(draw))
        named = [(one.name, shared.applied_to(whole.with_presences(one.presences))) for one in able]
        lenders[group, draw] = [fit_lender(*one, recipe) for one in tracked(named, "Fitting lenders", len(named))]
    return {one.name: tuple(own for own in lenders[one.group, one.draw] if own.species != one.name) for one in species}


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
