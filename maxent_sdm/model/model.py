"""A fitted model: all that prediction needs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from maxent_sdm.arrays import Floats, Mask, Values, X, Y
from maxent_sdm.data.sites import Sites, Variable
from maxent_sdm.errors import InputError
from maxent_sdm.model.covariation import Covariation
from maxent_sdm.model.exponent import Exponent
from maxent_sdm.model.geography import Geography
from maxent_sdm.model.scales import Calibration, probability
from maxent_sdm.model.survey import SurveyTerm
from maxent_sdm.notices import listed

_QUANTILES = 500


@dataclass(frozen=True, eq=False)
class Profile:
    """A variable over the sample space, kept for novelty and for checks on units."""

    low: float
    high: float
    sample: Floats
    """Sorted values that each stand for an equal share of the points: all of them, or evenly spaced quantiles."""
    classes: tuple[float, ...] = ()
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
    share: float = 1.0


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


@dataclass(frozen=True, eq=False)
class TrainingSites:
    """Where the presences were, so that evaluation can notice a test site that is not independent."""

    x: Floats
    y: Floats
    cell_size: tuple[float, float] = (0.0, 0.0)
    """Width and height of the cells whose centres these are; zero when the sites came from a table."""
    crs: str | None = None
    """None when the inputs stated no coordinate system, and were not in degrees."""
    surveyed: tuple[Floats, Floats] | None = None
    """The x and y of all the sites of a survey that was fitted."""

    @property
    def on_cells(self) -> bool:
        return all(self.cell_size)


@dataclass(frozen=True, eq=False)
class Model:
    """A model read from a .lambdas file has nothing from `summary` on, and no cumulative table."""

    species: str
    variables: tuple[Variable, ...]
    members: tuple[Member, ...]
    calibration: Calibration
    summary: FitSummary | None = None
    thresholds: Mapping[str, float] = field(default_factory=dict)
    """By rule, as values of the exponent: a site is in range when its exponent is at least this."""
    profiles: Mapping[str, Profile] = field(default_factory=dict)
    training_sites: TrainingSites | None = None
    replicates: tuple["Model", ...] = ()
    """Bootstrap refits. Their variables are among `variables`."""
    nodata: float | None = None
    """The --nodata of its fit."""
    geography: Geography | None = None
    survey: SurveyTerm | None = None
    covariation: Covariation | None = None
    """For ExDet. A version 1 file lacks it."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)

    @property
    def inputs(self) -> tuple[str, ...]:
        """The keys that scoring needs among its values. X and Y must be in the coordinate system of the fit."""
        return self.names if self.geography is None else (*self.names, X, Y)

    def without_geography(self) -> "Model":
        """The model of the environment alone, with its own scales and thresholds."""
        if self.geography is None:
            return self
        return replace(
            self,
            geography=None,
            survey=self.survey and self.survey.without_geography,
            calibration=self.geography.calibration,
            thresholds=self.geography.thresholds,
            replicates=tuple(each.without_geography() for each in self.replicates),
        )

    def without_survey(self) -> "Model":
        """The model of the records alone, for comparison. It has no thresholds, replicates or cumulative scale."""
        if self.survey is None:
            return self
        return replace(self, survey=None, calibration=self.survey.records, thresholds={}, replicates=())

    def in_single_precision(self) -> "Model":
        """The model with its smooth features in float32: quicker, and right to about six digits."""
        return replace(
            self,
            members=tuple(replace(each, exponent=each.exponent.in_single_precision()) for each in self.members),
            replicates=tuple(each.in_single_precision() for each in self.replicates),
        )

    def with_environment(self, alone: "Model") -> "Model":
        """The same model, whose `without_geography` has the scales and thresholds of `alone`."""
        assert self.geography is not None
        return replace(
            self,
            geography=replace(self.geography, calibration=alone.calibration, thresholds=alone.thresholds),
            replicates=tuple(map(Model.with_environment, self.replicates, alone.replicates)),
        )

    @property
    def term_count(self) -> int:
        exponents = [member.exponent for member in self.members]
        count = sum(len(each.terms) + (len(each.waves.weights) if each.waves else 0) for each in exponents)
        return count + (len(self.survey.effects) if self.survey else 0)

    @property
    def used(self) -> set[str]:
        """The variables that have any weight."""
        names = {name for member in self.members for name in member.exponent.used}
        return names.union(effect.variable for effect in self.survey.effects) if self.survey else names

    def member_exponents(self, values: Values, clamp: bool = True) -> list[Floats]:
        return [member.exponent(values, clamp) for member in self.members]

    def combine(self, member_exponents: list[Floats], values: Values) -> Floats:
        """The whole exponent, from the members' exponents at the same `values`."""
        pairs = zip(self.members, member_exponents, strict=True)
        mean = member_exponents[0] if len(self.members) == 1 else np.sum([m.share * part for m, part in pairs], axis=0)
        records = mean if self.geography is None else mean + self.geography(values[X], values[Y])
        return records if self.survey is None else self.survey(records, values)

    def exponent(self, values: Values, clamp: bool = True) -> Floats:
        """λ·f at sites without missing values. It ranks sites as every scale does, without their ties."""
        return self.combine(self.member_exponents(values, clamp), values)

    def exponent_for_thresholds(self, records: Sites) -> Floats:
        """At the training records, without what each adds to the geography term at its own place.

        A new record gets no such lift, so a threshold that counted it would make the range too small.
        """
        exponent = self.exponent(records.located)
        if self.geography is None:
            return exponent
        own = np.array([self.geography.own_parts.get(place, 0.0) for place in records.places.tolist()])
        return exponent - np.maximum(own * (self.survey.slope if self.survey else 1), 0)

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
