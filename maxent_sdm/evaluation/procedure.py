"""The whole of how a species is fitted: selection, then tuning, then the model. Validation repeats all of it."""

from dataclasses import dataclass

import numpy as np

from maxent_sdm.data.arrays import Row
from maxent_sdm.data.hashing import generator, scramble
from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.evaluation.folds import inner_folds
from maxent_sdm.evaluation.selection import select_variables
from maxent_sdm.evaluation.tuning import Tuning, tune
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.fitting.maxent import fit_model
from maxent_sdm.model.model import Model
from maxent_sdm.notices import warn
from maxent_sdm.settings.settings import Settings

_FEWEST_TO_SPLIT = 4


@dataclass(frozen=True, eq=False)
class Outcome:
    model: Model
    recipe: Recipe
    data: TrainingData
    """The variables and records of the last step, which selection may have narrowed."""
    selection: list[Row]
    tuning: Tuning | None


@dataclass(frozen=True)
class Procedure:
    settings: Settings
    seed: int

    def run(self, data: TrainingData) -> Outcome:
        recipe, selected, tuning = Recipe.from_settings(self.settings), [], None
        if self.settings.selects:
            for_selecting, for_fitting = self._records_by_protocol(data.presences)
            selection = select_variables(data.with_presences(for_selecting), recipe, self.settings)
            data, selected = data.using(selection.names).with_presences(for_fitting), selection.rows
        if self.settings.tune:
            if folds := inner_folds(data, self.settings):
                tuning = tune(recipe, folds)
                recipe = tuning.recipe
            else:
                warn("There are too few separate records for --tune, so the default features and penalty were used.")
        return Outcome(self.fit(data, recipe), recipe, data, selected, tuning)

    def fit(self, data: TrainingData, recipe: Recipe) -> Model:
        """The last step alone, with the variables and settings already chosen."""
        if self.settings.ensemble:
            from maxent_sdm.fitting.ensemble import fit_ensemble

            return fit_ensemble(data, recipe, self.seed)
        return fit_model(data, recipe)

    def _records_by_protocol(self, presences: Sites) -> tuple[Sites, Sites]:
        protocol = self.settings.select_protocol
        if protocol == "bootstrap":
            random = generator(self.seed, "selection")
            return bootstrap(presences, random), bootstrap(presences, random)
        if protocol == "split":
            places, place_of = np.unique(scramble(presences.places, self.seed), return_inverse=True)
            if len(places) >= _FEWEST_TO_SPLIT:
                first_half = place_of < len(places) // 2
                return presences.take(first_half), presences.take(~first_half)
            warn("There are too few separate records to split, so the same ones selected and fitted the variables.")
        return presences, presences


def bootstrap(sites: Sites, random: "np.random.Generator") -> Sites:
    """A sample with replacement, which does not depend on the order of the records."""
    return sites.take(sites.canonical_order[np.sort(random.integers(len(sites), size=len(sites)))])
