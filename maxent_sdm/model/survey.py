"""What a presence-absence survey makes of the records' exponent. docs/surveys.md gives the formula."""

from dataclasses import dataclass

import numpy as np

from maxent_sdm.arrays import Finite, Floats, Values
from maxent_sdm.errors import consistent
from maxent_sdm.model.covariation import Covariation
from maxent_sdm.model.part import Part
from maxent_sdm.model.scales import Calibration


@dataclass(frozen=True, eq=False)
class Effect:
    """What one variable adds: a line through the knots that is flat beyond them, or an amount for each class."""

    variable: str
    categorical: bool
    knots: Floats
    """Rising values of the variable, or its classes. A class that the survey did not visit adds nothing."""
    amounts: Floats

    def __post_init__(self) -> None:
        consistent(len(self.knots) == len(self.amounts), "the knots and amounts differ in number")
        consistent((np.diff(self.knots) > 0).all(), "the knots do not rise")

    def __call__(self, x: Floats) -> Floats:
        if not self.categorical:
            return np.interp(x, self.knots, self.amounts)
        position = np.searchsorted(self.knots[:-1], x)
        return self.amounts[position] * (self.knots[position] == x)


@dataclass(frozen=True, eq=False)
class Reach:
    """The conditions that a survey sampled, and the plain rescaling of the records' exponent that holds beyond them."""

    conditions: Covariation
    intercept: Finite
    slope: Finite
    ceiling: Finite
    """The highest exponent at a survey site. No evidence supports a higher one, so any excess is damped."""

    def faded(self, surveyed: Floats, records: Floats, values: Values) -> Floats:
        """The `surveyed` exponent within the conditions, and ever nearer that of the `records` outside them."""
        plain = self.slope * records + self.intercept
        total = plain + (surveyed - plain) / np.maximum(self.conditions.distance(values), 1)
        return np.minimum(total, self.ceiling) + np.log1p(np.maximum(total - self.ceiling, 0))


class SurveyTerm(Part, frozen=True, tag="survey"):
    """Gives the whole model's exponent, which is the complementary log-log of the probability of presence."""

    option = "--survey"

    intercept: Finite
    slope: Finite
    """On the exponent of the records."""
    effects: tuple[Effect, ...]
    records: Calibration
    """That of the records' model alone, so that the two can be compared."""
    reach: Reach | None = None
    """None where the term holds everywhere, as it must for a survey alone."""

    def __call__(self, exponent: Floats, values: Values) -> Floats:
        total = self.slope * exponent + self.intercept
        for effect in self.effects:
            total += effect(values[effect.variable])
        return total if self.reach is None else self.reach.faded(total, exponent, values)

    @property
    def inputs(self) -> tuple[str, ...]:
        conditions = self.reach.conditions.variables if self.reach else ()
        return tuple(dict.fromkeys([*(effect.variable for effect in self.effects), *conditions]))
