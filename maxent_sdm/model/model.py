"""A fitted model: all that prediction needs."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from maxent_sdm.arrays import Finite, Floats, Mask, Values, X, Y
from maxent_sdm.data.sites import Sites, Variable
from maxent_sdm.errors import InputError
from maxent_sdm.model.covariation import Covariation
from maxent_sdm.model.exponent import Exponent, exponent_at
from maxent_sdm.model.geography import Geography
from maxent_sdm.model.scales import Calibration, probability
from maxent_sdm.model.survey import SurveyTerm
from maxent_sdm.model.training import FittedOn, TrainingSites
from maxent_sdm.notices import listed

AnyPart = Geography | SurveyTerm
_Kind = TypeVar("_Kind", bound=AnyPart)

_QUANTILES = 500


@dataclass(frozen=True, eq=False)
class Profile:
    """A variable over the sample space, kept for novelty and for checks on units."""

    low: Finite
    high: Finite
    sample: Floats
    """Sorted values that each stand for an equal share of the points: all of them, or evenly spaced quantiles."""
    classes: tuple[Finite, ...] = ()
    """The codes seen, for a categorical variable."""

    @classmethod
    def of(cls, values: Floats, categorical: bool) -> "Profile":
        ordered = np.sort(values)
        count = min(len(ordered), _QUANTILES)
        sample = ordered[((np.arange(count) + 0.5) * len(ordered) / count).astype(int)]
        classes = tuple(np.unique(ordered).tolist()) if categorical else ()
        return cls(float(ordered[0]), float(ordered[-1]), sample, classes)


@dataclass(frozen=True, eq=False)
class Member:
    """One maxent fit. A plain model has one, and an ensemble averages the exponents of several."""

    exponent: Exponent
    calibration: Calibration
    share: Finite = 1.0


@dataclass(frozen=True)
class FitSummary:
    """How a model was fitted. For an ensemble, `gain` is the members' mean and `violation` their worst."""

    presences: int
    background: int
    """Points in the sample space, added presences included."""
    bias: str
    features: str
    regularization: float
    gain: float
    unregularized_gain: float
    iterations: int
    violation: float
    converged: bool
    optimism: float = 0.0
    """For a model that borrows, how much lower the exponent at its lowest records would be if they were left out."""


@dataclass(frozen=True, eq=False)
class Alternative:
    """What follows the members in another model that has the same ones."""

    parts: tuple[AnyPart, ...]
    calibration: Calibration
    thresholds: Mapping[str, Finite]


@dataclass(frozen=True, eq=False)
class Model:
    """The mean of its members' exponents, passed through a chain of parts. Its fields are what model.json stores.

    One that was read from a .lambdas file has nothing from `summary` on, and no cumulative table.
    """

    species: str
    variables: tuple[Variable, ...]
    members: tuple[Member, ...]
    calibration: Calibration
    summary: FitSummary | None = None
    parts: tuple[AnyPart, ...] = ()
    thresholds: Mapping[str, Finite] = field(default_factory=dict)
    """By rule, as values of the exponent: a site is in range when its exponent is at least this."""
    environment_only: Alternative | None = None
    """For a model with geography, the one without it. Merely leaving that part out would miscalibrate the rest."""
    profiles: Mapping[str, Profile] = field(default_factory=dict)
    covariation: Covariation | None = None
    """For ExDet."""
    nodata: Finite | None = None
    """The --nodata of its fit."""
    fitted_on: FittedOn = FittedOn()  # noqa: RUF009  (frozen)
    training_sites: TrainingSites | None = None
    replicates: tuple["Model", ...] = ()
    """Bootstrap refits. Their variables are among `variables`."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)

    @property
    def inputs(self) -> tuple[str, ...]:
        """The keys that scoring needs among its values. X and Y must be in the coordinate system of the fit."""
        return tuple(dict.fromkeys([*self.names, *(name for part in self.parts for name in part.inputs)]))

    def part(self, kind: type[_Kind]) -> _Kind | None:
        return next((part for part in self.parts if isinstance(part, kind)), None)

    @property
    def geography(self) -> Geography | None:
        return self.part(Geography)

    @property
    def survey(self) -> SurveyTerm | None:
        return self.part(SurveyTerm)

    def followed_by(self, part: AnyPart) -> "Model":
        """The model with one more part. It must then be normalised again."""
        return replace(self, parts=(*self.parts, part))

    def without_geography(self) -> "Model":
        """The model of the environment alone, with its own scales and thresholds."""
        if self.environment_only is None:
            return self
        replicates = tuple(replicate.without_geography() for replicate in self.replicates)
        return replace(self, **vars(self.environment_only), environment_only=None, replicates=replicates)

    def with_environment_only(self, other: "Model") -> "Model":
        """The same model, whose `without_geography` is `other`."""
        return replace(
            self,
            environment_only=Alternative(other.parts, other.calibration, other.thresholds),
            replicates=tuple(map(Model.with_environment_only, self.replicates, other.replicates)),
        )

    def changed_by(self, change: Callable[["Model"], "Model"]) -> "Model":
        """Make a change to the model, and likewise to its form without geography."""
        if self.environment_only is None:
            return change(self)
        return change(self).with_environment_only(change(self.without_geography()))

    def without_survey(self) -> "Model":
        """The model of the records alone, for comparison. It has no thresholds, replicates or cumulative scale."""
        if (survey := self.survey) is None:
            return self
        parts = tuple(part for part in self.parts if part is not survey)
        return replace(
            self, parts=parts, calibration=survey.records, thresholds={}, environment_only=None, replicates=()
        )

    def in_single_precision(self) -> "Model":
        """The model with its smooth features in float32: quicker, and right to about six digits."""
        return replace(
            self,
            members=tuple(replace(each, exponent=each.exponent.in_single_precision()) for each in self.members),
            replicates=tuple(each.in_single_precision() for each in self.replicates),
        )

    @property
    def term_count(self) -> int:
        exponents = [member.exponent for member in self.members]
        count = sum(len(each.terms) + (len(each.waves.weights) if each.waves else 0) for each in exponents)
        return count + sum(name not in (X, Y) for part in self.parts for name in part.inputs)

    @property
    def used(self) -> set[str]:
        """The variables that have any weight."""
        names = {name for member in self.members for name in member.exponent.used}
        return names.union(name for part in self.parts for name in part.inputs) - {X, Y}

    def member_exponents(self, values: Values, clamp: bool = True) -> list[Floats]:
        return [member.exponent(values, clamp) for member in self.members]

    def members_at(self, background: Sites) -> list[Floats]:
        """The members' exponents, which are remembered for the latest sites."""
        return [exponent_at(member.exponent, background) for member in self.members]

    def combine(self, member_exponents: list[Floats], values: Values) -> Floats:
        """The whole exponent, from the members' exponents at the same `values`."""
        exponent = self._mean(member_exponents)
        for part in self.parts:
            exponent = part(exponent, values)
        return exponent

    def _mean(self, member_exponents: list[Floats]) -> Floats:
        if len(self.members) == 1:
            return member_exponents[0]
        total = np.zeros(len(member_exponents[0]))
        for member, own in zip(self.members, member_exponents, strict=True):
            total += member.share * own
        return total

    def exponent(self, values: Values, clamp: bool = True) -> Floats:
        """λ·f at sites without missing values. It ranks sites as every scale does, without their ties."""
        return self.combine(self.member_exponents(values, clamp), values)

    def exponent_for_thresholds(self, records: Sites, *, left_out: bool = False) -> Floats:
        """At the training records, as new records at their places would score. `left_out` takes off any optimism."""
        exponent = self._mean(self.member_exponents(records.values))
        if left_out and self.summary:
            exponent = exponent - self.summary.optimism
        for part in self.parts:
            exponent = part.at_training_records(exponent, records)
        return exponent

    def complete_sites(self, values: Values) -> tuple[Mask, Values]:
        """Which sites have all the model's inputs, and those inputs there."""
        complete = np.logical_and.reduce([np.isfinite(values[name]) for name in self.inputs])
        return complete, {name: values[name][complete] for name in self.inputs}

    def predict(self, values: Values, scale: str = "cloglog", clamp: bool = True) -> Floats:
        """The prediction at each site; NaN where any of the model's inputs is missing."""
        complete, values = self.complete_sites(values)
        result = np.full(len(complete), np.nan)
        result[complete] = self.to_scale(self.exponent(values, clamp), scale)
        return result

    def to_scale(self, exponent: Floats, scale: str) -> Floats:
        """The prediction where the model has this exponent."""
        if scale != "probability":
            return self.calibration.to_scale(exponent, scale)
        require_surveys([self])
        return probability(exponent)

    def disagreement(self, member_exponents: list[Floats], scale: str) -> Floats:
        """The standard deviation of the members' own predictions."""
        pairs = zip(self.members, member_exponents, strict=True)
        return np.std([member.calibration.to_scale(part, scale) for member, part in pairs], axis=0, ddof=1)

    def replicate_sd(self, values: Values, scale: str, clamp: bool = True) -> Floats:
        """The standard deviation of the bootstrap replicates' predictions, at sites without missing values."""
        predictions = [each.to_scale(each.exponent(values, clamp), scale) for each in self.replicates]
        return np.std(predictions, axis=0, ddof=1)


def require_surveys(models: Iterable[Model]) -> None:
    """Refuse the probability scale unless every model was fitted with a survey."""
    if lacking := [model.species for model in models if model.survey is None]:
        raise InputError(
            "--scale probability needs a model that was fitted with --survey, since presence records alone cannot say "
            f"how common a species is. No survey was fitted for {listed(lacking, 8)}. Refit with --survey, choose "
            "other species with --species, or use another scale."
        )
