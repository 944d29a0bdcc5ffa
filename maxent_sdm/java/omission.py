"""Area, omission and cumulative value at every possible threshold, and the thresholds that Maxent's rules choose."""

import math
from dataclasses import replace

import numpy as np

from maxent_sdm.data.arrays import Floats, Integers, Mask, Row
from maxent_sdm.evaluation.metrics import Shares
from maxent_sdm.evaluation.scoring import tenth_percentile
from maxent_sdm.java.flags import RULES, TEST_RULES, Flags
from maxent_sdm.java.statistics import binomial_probability
from maxent_sdm.model.scales import Calibration

_MARKS = np.array(
    [
        *(step * 10.0**power for power in range(-9, -5) for step in (1, 2.5)),
        *(step * 10.0**power for power in range(-5, -1) for step in (1, 2.5, 5)),
        *sorted([*(tenth / 10 for tenth in range(1, 16)), 0.75, 1.75]),
        *(quarter / 4 for quarter in range(8, 401)),
    ]
)


class Omission:
    """From exponents, which rank sites as the raw values do. `test` may be empty."""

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
            *(_first(self.cumulative >= value) for value in (1, 5, 10)),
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

    def columns(self, flags: Flags) -> Row:
        """Of maxentResults.csv."""
        row: Row = {}
        for rule, at in self.chosen().items():
            figures = self._figures(at or 0, flags)
            if rule.startswith("Fixed"):
                figures["cumulative threshold"] = float(rule.split()[-1])
            row |= {f"{rule} {name}": math.nan if at is None else value for name, value in figures.items()}
        return row

    def _figures(self, at: int, flags: Flags) -> dict[str, float]:
        probability = self._calibration.to_scale(self.cuts[at : at + 1], flags.probability, flags.defaultprevalence)
        figures = {
            "cumulative threshold": self.cumulative.item(at),
            f"{flags.probability.title()} threshold": probability.item(),
            "area": self.area.item(at),
            "training omission": self.training.item(at),
        }
        if self._tests:
            hits = round((1 - self.test.item(at)) * self._tests)
            figures["test omission"] = self.test.item(at)
            figures["binomial probability"] = binomial_probability(hits, self._tests, self.area.item(at))
        return figures


def _first(meets: Mask) -> int | None:
    return int(meets.argmax()) if meets.any() else None


def _lowest(cost: Floats) -> int:
    return int(cost.round(12).argmin())
