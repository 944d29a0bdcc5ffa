"""From an exponent to Maxent's four output scales, and to a survey's probability."""

from dataclasses import dataclass, replace

import numpy as np

from maxent_sdm.arrays import Finite, Floats
from maxent_sdm.errors import InputError, consistent, unknown_name
from maxent_sdm.settings.choices import MAXENT_SCALES

_CUMULATIVE_MARKS = np.concatenate([np.geomspace(1e-9, 0.15, 40), np.linspace(0.2, 100, 500)])
_CERTAIN = 10.0  # an exponent whose probability rounds to 1


def log_weighted_sum(exponent: Floats, weights: Floats) -> float:
    """ln Σ weights·exp(exponent), without overflow."""
    counted = weights > 0
    if not counted.all():
        exponent, weights = exponent[counted], weights[counted]
    top = exponent.max()
    return float(top + np.log(weights @ np.exp(exponent - top)))


def probability(exponent: Floats) -> Floats:
    """Of presence, from the exponent of a model that was fitted with a survey."""
    return -np.expm1(-np.exp(np.minimum(exponent, _CERTAIN)))


@dataclass(frozen=True, eq=False)
class Calibration:
    """What the uniform background, with its added presences, says about an exponent."""

    log_normaliser: Finite
    entropy: Finite
    points: int
    cumulative: tuple[Floats, Floats] | None = None
    """Rising raw values and the cumulative value of each."""

    def __post_init__(self) -> None:
        table = self.cumulative
        consistent(table is None or len(table[0]) == len(table[1]), "the two cumulative lists differ in length")

    @classmethod
    def over(cls, exponent: Floats, weights: Floats) -> "Calibration":
        """From the exponent at the background points, whose `weights` have mean 1."""
        log_normaliser = log_weighted_sum(exponent, weights)
        log_raw = exponent - log_normaliser
        return cls(log_normaliser, float(-(weights * np.exp(log_raw)) @ log_raw), len(exponent))

    def with_cumulative(self, exponent: Floats, weights: Floats) -> "Calibration":
        raw, level = np.unique(np.exp(self.log_raw(exponent)), return_inverse=True)
        share = np.minimum(100 * np.cumsum(raw * np.bincount(level, weights)), 100)
        if len(raw) > 2 * len(_CUMULATIVE_MARKS):
            # Both ends of a step are kept, so that a large tie is not smoothed over.
            after = np.searchsorted(share, _CUMULATIVE_MARKS).clip(1, len(raw) - 1)
            before = (after - 1)[share[after] - share[after - 1] > 0.1]
            kept = np.zeros(len(raw), bool)
            kept[[0, -1]] = kept[before] = kept[after] = True
            raw, share = raw[kept], share[kept]
        return replace(self, cumulative=(raw, share.round(8)))

    def log_raw(self, exponent: Floats) -> Floats:
        return np.minimum(exponent - self.log_normaliser, 0.0)

    def to_scale(self, exponent: Floats, scale: str, prevalence: float = 0.5) -> Floats:
        if scale not in MAXENT_SCALES:
            raise unknown_name("scale", scale, MAXENT_SCALES)
        log_raw = self.log_raw(exponent)
        if scale == "raw":
            return np.exp(log_raw)
        if scale == "cumulative":
            if self.cumulative is None:
                raise InputError(
                    "The cumulative scale needs the training background, which a .lambdas file does not hold. "
                    "Use --scale cloglog, logistic or raw, or refit the model with sdm fit."
                )
            return np.interp(np.exp(log_raw), *self.cumulative, left=0.0)
        relative = np.exp(log_raw + self.entropy)
        if scale == "cloglog":
            return -np.expm1(-relative)
        return prevalence * relative / (1 - prevalence + prevalence * relative)
