"""The figures that Maxent gives for a model: gain, AUC, and the omission at each rule's threshold."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Mask
from maxent_sdm.data.sites import Sites
from maxent_sdm.evaluation.metrics import Shares, auc
from maxent_sdm.evaluation.scoring import tenth_percentile
from maxent_sdm.java.draws import Split
from maxent_sdm.java.flags import FIXED_RULES, RULES, TEST_RULES, Flags
from maxent_sdm.model.model import Model
from maxent_sdm.model.scales import Calibration

_MARKS = np.array(
    [
        *(step * 10.0**power for power in range(-9, -5) for step in (1, 2.5)),
        *(step * 10.0**power for power in range(-5, -1) for step in (1, 2.5, 5)),
        *sorted([*(tenth / 10 for tenth in range(1, 16)), 0.75, 1.75]),
        *(quarter / 4 for quarter in range(8, 401)),
    ]
)
_EXACT_UP_TO = 25


@dataclass(frozen=True)
class HeldOut:
    """A model's figures on its test records."""

    samples: float
    gain: float
    auc: float
    auc_deviation: float


@dataclass(frozen=True)
class Refit:
    """The figures of one of the jackknife's models."""

    gain: float
    test_gain: float | None = None
    test_auc: float | None = None


@dataclass(frozen=True)
class Threshold:
    """One rule's threshold on two scales, and its effect. All NaN if no threshold meets the rule."""

    cumulative: float
    probability: float
    area: float
    training_omission: float
    test_omission: float | None = None
    binomial_probability: float | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Result:
    """A row of maxentResults.csv: one model's figures, or the average of a species' replicates."""

    name: str
    training_samples: float
    background_points: float
    gain: float
    unregularized_gain: float
    iterations: float
    auc: float
    test: HeldOut | None
    entropy: float
    prevalence: float
    contributions: Mapping[str, float]
    importance: Mapping[str, float]
    """Percentages by variable, like the contributions."""
    auc_drops: Mapping[str, float]
    thresholds: Mapping[str, Threshold]
    without: Mapping[str, Refit] = field(default_factory=dict)
    only: Mapping[str, Refit] = field(default_factory=dict)
    """With `without`, the jackknife."""


def average_result(species: str, results: Sequence[Result]) -> Result:
    """Each figure is averaged over the replicates that have it."""
    average: Result = _average(results)
    return replace(average, name=f"{species} (average)")


def _average(parts: Sequence[Any]) -> Any:
    known = [part for part in parts if part is not None]
    if not known or isinstance(known[0], str):
        return None
    if isinstance(known[0], Mapping):
        return {key: _average([part.get(key) for part in known]) for key in max(known, key=len)}
    if isinstance(known[0], Result | HeldOut | Refit | Threshold):
        means = {each.name: _average([getattr(part, each.name) for part in known]) for each in fields(known[0])}
        return replace(known[0], **means)
    numbers = [number for number in known if not math.isnan(number)]
    return math.fsum(numbers) / len(numbers) if numbers else math.nan


class Scored:
    """A model's exponents at the sample space, the training records and the test records."""

    def __init__(self, model: Model, space: Sites, split: Split, flags: Flags) -> None:
        self.space = model.exponent(space.values, flags.doclamp)
        self.train = model.exponent(split.train.values, flags.doclamp)
        self.test = np.empty(0) if split.test is None else model.exponent(split.test.values, flags.doclamp)
        self.omission = Omission(model.calibration, self.space, self.train, self.test)
        self.model = replace(model, calibration=self.omission.calibration())

    def held_out(self) -> HeldOut | None:
        if not len(self.test):
            return None
        gain = float(self.model.calibration.log_raw(self.test).mean()) + math.log(len(self.space))
        return HeldOut(len(self.test), gain, auc(self.test, self.space), auc_deviation(self.test, self.space))

    def refit(self) -> Refit:
        assert self.model.summary is not None
        gain, test = self.model.summary.gain, self.held_out()
        return Refit(gain) if test is None else Refit(gain, test.gain, test.auc)


class Omission:
    """Area, omission and cumulative value at every possible threshold ("cut").

    It works on exponents, which rank sites as the raw values do. `test` may be empty.
    """

    def __init__(self, calibration: Calibration, background: Floats, train: Floats, test: Floats) -> None:
        self._calibration, self._train, self._tests = calibration, train, len(test)
        self.cuts = np.unique(np.concatenate([background, train, test]))
        self._ranked = np.sort(background)
        self._ranked_raw = calibration.to_scale(self._ranked, "raw")
        running = np.cumsum(self._ranked_raw)
        self._running = 100 * (running / running[-1])
        self.raw = calibration.to_scale(self.cuts, "raw")
        self.area = 1 - Shares(background).below(self.cuts)
        self.training = Shares(train).below(self.cuts)
        self.test = Shares(test).below(self.cuts) if len(test) else np.zeros(len(self.cuts))
        self.cumulative = self._cumulative_at_cuts()

    def _cumulative_at_cuts(self) -> Floats:
        """As in Java: at a tie, up to the first of the tied points, and straight between points."""
        above = np.searchsorted(self._ranked, self.cuts)
        high, low = above.clip(max=len(self._ranked) - 1), (above - 1).clip(min=0)
        span = self._ranked_raw[high] - self._ranked_raw[low]
        share = np.divide(self.raw - self._ranked_raw[low], span, out=np.ones(len(span)), where=span > 0)
        between = self._running[low] + share * (self._running[high] - self._running[low])
        return np.where(self.cuts < self._ranked[0], 0.0, between)

    def background_cumulative(self, exponent: Floats) -> Floats:
        """For background points: up to and including all that tie with them."""
        return self._running[np.searchsorted(self._ranked, exponent, "right") - 1]

    @property
    def listed(self) -> Integers:
        """The cuts that _omission.csv lists: the first to reach each mark."""
        reached = np.unique(np.searchsorted(np.maximum.accumulate(self.cumulative), _MARKS))
        return reached[reached < len(self.cuts)] if reached[0] < len(self.cuts) else reached[:1] - 1

    def calibration(self) -> Calibration:
        """With the cumulative scale of the grids, which Java interpolates in _omission.csv."""
        table = np.append(0.0, self.raw[self.listed]), np.append(0.0, self.cumulative[self.listed])
        return replace(self._calibration, cumulative=table)

    def chosen(self) -> dict[str, int | None]:
        """Each rule's position among the cuts; None if no cut meets it."""
        scattered = math.exp(self._calibration.entropy) / len(self._ranked)
        positions = (
            *(_first(self.cumulative >= value) for value in FIXED_RULES.values()),
            _first(self.cuts >= self._train.min()),
            _first(self.cuts >= tenth_percentile(self._train)),
            _lowest(np.abs(self.training - self.area)),
            _lowest(self.training + self.area),
            _lowest(np.abs(self.test - self.area)),
            _lowest(self.test + self.area),
            _lowest(6 * self.training + 0.04 * self.cumulative + 1.6 * self.area),
            _first(self.area < scattered - 1e-12),
        )
        return {rule: at for rule, at in zip(RULES, positions, strict=True) if self._tests or rule not in TEST_RULES}

    def thresholds(self, flags: Flags) -> dict[str, Threshold]:
        """By rule."""
        return {rule: self._threshold(rule, at, flags) for rule, at in self.chosen().items()}

    def _threshold(self, rule: str, at: int | None, flags: Flags) -> Threshold:
        if at is None:
            untested = math.nan if self._tests else None
            return Threshold(math.nan, math.nan, math.nan, math.nan, untested, untested)
        probability = self._calibration.to_scale(self.cuts[at : at + 1], flags.probability, flags.defaultprevalence)
        cumulative, area = FIXED_RULES.get(rule, self.cumulative.item(at)), self.area.item(at)
        threshold = Threshold(cumulative, probability.item(), area, self.training.item(at))
        if not self._tests:
            return threshold
        omitted = self.test.item(at)
        chance = binomial_probability(round((1 - omitted) * self._tests), self._tests, area)
        return replace(threshold, test_omission=omitted, binomial_probability=chance)


def _first(meets: Mask) -> int | None:
    return int(meets.argmax()) if meets.any() else None


def _lowest(cost: Floats) -> int:
    return int(cost.round(12).argmin())


def auc_deviation(test: Floats, background: Floats) -> float:
    """Maxent's form of DeLong's estimate; -1 where it is undefined."""
    n, points = len(test), len(background)
    if min(n, points) < 2:
        return -1.0
    wins, squares = _sums(test, background)
    losses, _ = _sums(-background, -test)
    square = (wins.sum() / (n * points)) ** 2
    same_pair = squares / (n * points) - square
    same_presence = (wins @ wins - squares) / (n * points * (points - 1)) - square
    same_point = (losses @ losses - squares) / (n * points * (n - 1)) - square
    return math.sqrt(max((points - 1) * same_presence + (n - 1) * same_point + same_pair, 0) / (n * points))


def _sums(scores: Floats, others: Floats) -> tuple[Floats, float]:
    """How many of the others each score beats, ties counting half, and the total of those counts' squared terms."""
    shares = Shares(others)
    below = shares.below(scores) * len(others)
    ties = shares.up_to(scores) * len(others) - below
    return below + ties / 2, float(np.sum(below + ties / 4))


def binomial_probability(hits: int, trials: int, chance: float) -> float:
    """Of at least so many hits. Past a few trials, by the normal approximation."""
    if trials <= _EXACT_UP_TO:
        return sum(math.comb(trials, k) * chance**k * (1 - chance) ** (trials - k) for k in range(hits, trials + 1))
    if chance in (0, 1):
        return float(hits <= trials * chance)
    return math.erfc((hits - trials * chance) / math.sqrt(2 * trials * chance * (1 - chance))) / 2
