"""What is fitted across species, before any one of them. commands/fit/shared.py says which species share it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from maxent_sdm.data.sites import TrainingData
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.fitting.maxent import estimate_effort, with_effort
from maxent_sdm.model.model import Model
from maxent_sdm.notices import warn


@dataclass(frozen=True, eq=False)
class Shared:
    """What a species' fit takes from the other species. None of it is a part of the species' model."""

    effort: Model | None = None
    """Estimated from the whole target group, or from bias variables. Each fold estimates its own."""
    effort_in_folds: Mapping[str, Callable[[TrainingData], Model]] = field(default_factory=dict)
    """With bias variables, how each species' folds do so."""

    def applied_to(self, data: TrainingData) -> TrainingData:
        return data if self.effort is None else with_effort(data, self.effort)


NOTHING_SHARED = Shared()


def fit_shared(data: TrainingData, recipe: Recipe) -> Shared:
    """For the species that have the background and the target group of `data`."""
    effort = estimate_effort(data, recipe)
    if effort.summary is None or not effort.summary.converged:
        warn(
            "An estimate of sampling effort stopped short of its optimum. Look at it before you trust the correction.",
            "effort-not-converged",
        )
    return Shared(replace(effort, species="sampling effort"))
