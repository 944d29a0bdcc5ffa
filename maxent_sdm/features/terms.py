"""The features that a fitted model holds, with their weights: Maxent's terms, and the ensemble's smooth ones."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from maxent_sdm.data.arrays import Floats, Values

Kind = Literal["linear", "quadratic", "product", "hinge", "reverse_hinge", "threshold", "indicator"]

Shape = Literal["cosine", "bump"]

_NUMBERS_AT_ONCE = 65_536  # to stay in the processor's cache
_ROWS_TOGETHER = 32  # BLAS rounds left-over rows differently, which would make a site's value depend on the others
_LEAST_LOG_BUMP = -20.0  # keeps denormal numbers, which are very slow, out of the sums


@dataclass(frozen=True)
class Term:
    """One feature, which runs from 0 to 1 over the sample space.

    linear, quadratic, product: `low` and `high` are the range of x, x² or x·other.
    hinge: rises from the knot `low` to `high`. reverse_hinge: falls from `low` to the knot `high`.
    threshold: 1 from the knot `low` upward. indicator: 1 for the class `low`. In both, `high` equals `low`.
    """

    kind: Kind
    variable: str
    low: float
    high: float
    weight: float = 0.0
    other: str | None = None

    @property
    def variables(self) -> tuple[str, ...]:
        return (self.variable,) if self.other is None else (self.variable, self.other)

    def feature(self, values: Values, out: Floats | None = None) -> Floats:
        """The feature's value, without its weight and without clamping."""
        x = values[self.variable]
        out = np.empty(len(x)) if out is None else out
        if self.kind in ("threshold", "indicator"):
            out[:] = x >= self.low if self.kind == "threshold" else x == self.low
            return out
        if self.kind == "reverse_hinge":
            np.subtract(self.high, x, out=out)
        elif self.kind in ("quadratic", "product"):
            np.multiply(x, values[self.other or self.variable], out=out)
            out -= self.low
        else:
            np.subtract(x, self.low, out=out)
        if self.kind in ("hinge", "reverse_hinge"):
            out.clip(0.0, np.inf, out=out)  # quicker than np.maximum
        out *= 1 / (self.high - self.low)
        return out


@dataclass(frozen=True, eq=False)
class Warp:
    """A rising, piecewise linear map of each variable onto a common scale. It is flat beyond the training range."""

    variables: tuple[str, ...]
    breaks: tuple[Floats, ...]
    scores: tuple[Floats, ...]

    def __call__(self, values: Values) -> Floats:
        """A row per site and a column per variable."""
        maps = zip(self.variables, self.breaks, self.scores, strict=True)
        return np.array([np.interp(values[name], breaks, scores) for name, breaks, scores in maps]).T


@dataclass(frozen=True, eq=False)
class Waves:
    """Σ weight·f(z) of the warped variables z, where f is cos(vector·z + offset) or exp(−|z − vector|²/2)."""

    shape: Shape
    warp: Warp
    vectors: Floats
    """A row per feature and a column per variable."""
    offsets: Floats
    weights: Floats
    precision: type[np.floating] = np.float64
    """Of the arguments and of the sum."""

    @property
    def variables(self) -> tuple[str, ...]:
        return self.warp.variables

    def features(self, warped: Floats) -> Floats:
        """A row per site and a column per feature. In float32, whose cosine and exponential are many times faster."""
        return self._features(self._extended(warped))

    def __call__(self, values: Values) -> Floats:
        warped, weights = self.warp(values), self.weights.astype(self.precision)
        sites = self._extended(np.pad(warped, ((0, -len(warped) % _ROWS_TOGETHER), (0, 0))))
        total, step = np.empty(len(sites)), _ROWS_TOGETHER * (1 + _NUMBERS_AT_ONCE // _ROWS_TOGETHER // len(weights))
        for start in range(0, len(sites), step):
            total[start : start + step] = self._features(sites[start : start + step]) @ weights
        return total[: len(warped)]

    def _features(self, extended: Floats) -> Floats:
        inner = (extended @ self._coefficients).astype(np.float32, copy=False)
        if self.shape == "cosine":
            return np.cos(inner, out=inner)
        return np.exp(inner.clip(_LEAST_LOG_BUMP, np.inf, out=inner), out=inner)

    def _extended(self, warped: Floats) -> Floats:
        """With a column of 1 and a column of a bump's |z|², so that one product gives every feature's argument."""
        squares = np.einsum("sv,sv->s", warped, warped) if self.shape == "bump" else np.zeros(len(warped))
        return np.vstack([warped.T, np.ones(len(warped)), squares], dtype=self.precision).T

    @cached_property
    def _coefficients(self) -> Floats:
        rows = np.vstack([self.vectors.T, self.offsets, np.full(len(self.offsets), -0.5)])
        return np.ascontiguousarray(rows, self.precision)
