"""What every way of fitting a species has in common.

A fitter turns training data into a `Fit`. `Maxent` and `Ensemble` do so directly. A `Wrapper` does a step of its own
around another fitter, and is a fitter too, so validation repeats a whole chain of them without knowing its steps.
Fitters are frozen and hold no data, so one can be used on any fold and sent to any worker.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol, Self, TypeVar

from maxent_sdm.data.sites import TrainingData
from maxent_sdm.model.model import Model
from maxent_sdm.settings.choices import parse_features
from maxent_sdm.settings.settings import Settings

Choice = TypeVar("Choice")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """What a single maxent fit is told to do."""

    features: tuple[str, ...] | None = None
    """Feature classes; None is Maxent's choice for the number of presences."""
    regularization: float = 1.0
    penalty_constant: float | None = None
    class_constants: Mapping[str, float] = field(default_factory=dict, hash=False)
    """Replacements for Maxent's table value of a feature class, still multiplied by `regularization`."""
    bias: str = "none"
    add_presences: Literal["missing", "all"] = "missing"
    most_added_share: float | None = 1.0
    """The largest share of the default distribution that the added presences may hold together.

    1 is Java Maxent's way, and None sets the limit from the number of sites.
    """
    uniform_share: float = 0.0
    """The share of the assumed effort that is spread evenly, as a guard against trusting it too far."""

    @classmethod
    def from_settings(cls, settings: Settings) -> "Recipe":
        return cls(
            features=parse_features(settings.features),
            regularization=settings.regularization,
            penalty_constant=settings.penalty_constant,
            bias=settings.bias_method,
            most_added_share=settings.added_share,
        )

    def classes(self, presences: int) -> tuple[str, ...]:
        if self.features is not None:
            return self.features
        fewest = {"linear": 0, "quadratic": 10, "product": 80, "hinge": 15}
        return tuple(name for name, needed in fewest.items() if presences >= needed)


class Fitter(Protocol):
    @property
    def recipe(self) -> Recipe:
        """That of the innermost fitter."""

    def with_recipe(self, recipe: Recipe) -> Self:
        """The same steps with another recipe."""

    def fit(self, data: TrainingData) -> "Fit":
        """Every choice is made from `data` alone, so that held-out records cannot leak into it."""


@dataclass(frozen=True, eq=False)
class Fit:
    """A model, and what was chosen on the way to it."""

    model: Model
    data: TrainingData
    """The variables and records of the innermost fitter, which selection may have narrowed."""
    fixed: Fitter
    """Fits again without choosing again, on whichever variables and records it is given."""
    choices: tuple[object, ...] = ()
    """A record from each wrapper that chose something, such as a `Selection` or a `Tuning`."""

    def refit(self, data: TrainingData) -> Model:
        return self.fixed.fit(data).model

    def with_choice(self, choice: object) -> "Fit":
        return replace(self, choices=(choice, *self.choices))

    def choice(self, kind: type[Choice]) -> Choice | None:
        return next((each for each in self.choices if isinstance(each, kind)), None)


@dataclass(frozen=True)
class Wrapper(ABC):
    """A fitter that does a step before or after `inner`.

    One that chooses something returns the inner fit `with_choice`. One that changes the model must be part of every
    refit too, so it returns `replace(fit, model=changed, fixed=replace(self, inner=fit.fixed))`.
    """

    inner: Fitter

    @property
    def recipe(self) -> Recipe:
        return self.inner.recipe

    def with_recipe(self, recipe: Recipe) -> Self:
        return replace(self, inner=self.inner.with_recipe(recipe))

    @abstractmethod
    def fit(self, data: TrainingData) -> Fit: ...
