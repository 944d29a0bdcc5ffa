"""The features that a fitted model holds, with their weights: Maxent's terms, and the ensemble's smooth ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from maxent_sdm.arrays import Finite, Floats, Mask, Values
from maxent_sdm.errors import consistent

Kind = Literal["linear", "quadratic", "product", "hinge", "reverse_hinge", "threshold", "indicator"]

Shape = Literal["cosine", "bump"]

_NUMBERS_AT_ONCE = 262_144  # few enough for the processor's cache, and enough that threads rarely wait for each other
_ROWS_TOGETHER = 32  # BLAS rounds left-over rows differently, which would make a site's value depend on the others
_LEAST_LOG_BUMP = -20.0  # keeps denormal numbers, which are very slow, out of the sums
_TABLE_STEPS = 8192  # straight lines between them are as exact as single precision


@dataclass(frozen=True)
class Term:
    """One feature, which runs from 0 to 1 over the sample space.

    linear, quadratic, product: `low` and `high` are the range of x, x² or x·other.
    hinge: rises from the knot `low` to `high`. reverse_hinge: falls from `low` to the knot `high`.
    threshold: 1 from the knot `low` upward. indicator: 1 for the class `low`. In both, `high` equals `low`.
    """

    kind: Kind
    variable: str
    low: Finite
    high: Finite
    weight: Finite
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
    """A rising, piecewise linear map of a variable onto a common scale. It is flat beyond the training range."""

    variable: str
    breaks: Floats
    scores: Floats

    def __post_init__(self) -> None:
        consistent(len(self.breaks) == len(self.scores), "the breaks and scores differ in number")
        consistent((np.diff(self.breaks) > 0).all(), "the breaks do not rise")

    def __call__(self, x: Floats) -> Floats:
        if len(self.breaks) != 2:
            return np.interp(x, self.breaks, self.scores)
        (low, high), (first, last) = self.breaks, self.scores
        return (x.clip(low, high) - low) * ((last - first) / (high - low)) + first  # four times as quick


def warped(warps: Sequence[Warp], values: Values) -> Floats:
    """A row per site and a column per variable."""
    return np.array([warp(values[warp.variable]) for warp in warps]).T


@dataclass(frozen=True, eq=False)
class Waves:
    """Σ weight·f(z) of the warped variables z, where f is cos(vector·z + offset) or exp(−|z − vector|²/2)."""

    shape: Shape
    warp: tuple[Warp, ...]
    vectors: Floats
    """A row per feature and a column per variable."""
    offsets: Floats
    weights: Floats
    precision: ClassVar[type[np.floating]] = np.float64
    """Of the arguments and of the sum."""

    def __post_init__(self) -> None:
        fits = self.vectors.shape == (len(self.weights), len(self.warp)) and self.offsets.shape == self.weights.shape
        consistent(fits, "its smooth features do not fit together")

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(warp.variable for warp in self.warp)

    def in_single_precision(self) -> "Waves":
        return _MappedWaves(self.shape, self.warp, self.vectors, self.offsets, self.weights)

    def features(self, warped: Floats) -> Floats:
        """A row per site and a column per feature. In float32, whose cosine and exponential are many times faster."""
        return self._features(self._extended(warped))

    def __call__(self, values: Values) -> Floats:
        return self._sum(warped(self.warp, values))

    def _sum(self, warped: Floats) -> Floats:
        sites, weights = self._extended(warped, -len(warped) % _ROWS_TOGETHER), self.weights.astype(self.precision)
        total, step = np.empty(len(sites)), _ROWS_TOGETHER * (1 + _NUMBERS_AT_ONCE // _ROWS_TOGETHER // len(weights))
        for start in range(0, len(sites), step):
            total[start : start + step] = self._features(sites[start : start + step]) @ weights
        return total[: len(warped)]

    def _features(self, extended: Floats) -> Floats:
        inner = (extended @ self._coefficients).astype(np.float32, copy=False)
        if self.shape == "cosine":
            return np.cos(inner, out=inner)
        return np.exp(inner.clip(_LEAST_LOG_BUMP, np.inf, out=inner), out=inner)

    def _extended(self, warped: Floats, spare_rows: int = 0) -> Floats:
        """With a column of 1 and a column of a bump's |z|², so that one product gives every feature's argument."""
        extended = np.zeros((len(warped) + spare_rows, len(self.variables) + 2), self.precision, order="F")
        sites = extended[: len(warped)]
        sites[:, :-2], sites[:, -2] = warped, 1
        if self.shape == "bump":
            sites[:, -1] = np.einsum("sv,sv->s", warped, warped)
        return extended

    @cached_property
    def _coefficients(self) -> Floats:
        rows = np.vstack([self.vectors.T, self.offsets, np.full(len(self.offsets), -0.5)])
        return np.ascontiguousarray(rows, self.precision)


class _MappedWaves(Waves):
    """For maps: in single precision, with the waves of one variable tabulated."""

    precision = np.float32

    def __call__(self, values: Values) -> Floats:
        scores = warped(self.warp, values)
        if self._tabulated is None:
            return self._sum(scores)
        curves, others = self._tabulated
        return curves(scores) + others._sum(scores)

    @cached_property
    def _tabulated(self) -> "tuple[_Curves, Waves] | None":
        """The waves that follow one variable, and the others."""
        alone = np.count_nonzero(self.vectors, axis=1) == 1
        if self.shape != "cosine" or alone.all() or not alone.any():
            return None
        others = replace(self, vectors=self.vectors[~alone], offsets=self.offsets[~alone], weights=self.weights[~alone])
        return _Curves(self, alone), others


class _Curves:
    """For each variable, a table of the sum of the `chosen` cosine waves, which follow that variable alone."""

    def __init__(self, waves: Waves, chosen: Mask) -> None:
        scores, vectors = np.concatenate([warp.scores for warp in waves.warp]), waves.vectors[chosen]
        self._low, self._step = scores.min(), np.ptp(scores) / _TABLE_STEPS
        warped = self._low + self._step * np.arange(_TABLE_STEPS + 2)
        cosines = np.cos(np.outer(vectors.sum(axis=1), warped) + waves.offsets[chosen, None], dtype=np.float32)
        self._levels = ((vectors.T != 0) * waves.weights[chosen]) @ cosines
        self._rises = np.diff(self._levels)

    def __call__(self, warped: Floats) -> Floats:
        total = np.zeros(len(warped))
        for column, levels, rises in zip(warped.T, self._levels, self._rises, strict=True):
            position = (column - self._low) / self._step
            below = position.astype(np.intp)
            total += levels[below] + (position - below) * rises[below]
        return total
