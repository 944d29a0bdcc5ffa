"""Smooth functions of the continuous variables together: random waves, or bumps around chosen sites."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from maxent_sdm.data.arrays import Floats, Values

Shape = Literal["cosine", "bump"]

_SITES_AT_ONCE = 512  # to stay in the processor's cache
_LEAST_LOG_BUMP = -20.0  # keeps denormal numbers, which are very slow, out of the sums


@dataclass(frozen=True, eq=False)
class Warp:
    """A rising, piecewise linear map of each variable onto a common scale. It is flat beyond the training range."""

    variables: tuple[str, ...]
    breaks: tuple[Floats, ...]
    scores: tuple[Floats, ...]

    def __call__(self, values: Values) -> Floats:
        """A row per site and a column per variable."""
        maps = zip(self.variables, self.breaks, self.scores, strict=True)
        return np.column_stack([np.interp(values[name], breaks, scores) for name, breaks, scores in maps])


@dataclass(frozen=True, eq=False)
class Waves:
    """Σ weight·f(z) of the warped variables z, where f is cos(vector·z + offset) or exp(−|z − vector|²/2)."""

    shape: Shape
    warp: Warp
    vectors: Floats
    """A row per feature and a column per variable."""
    offsets: Floats
    weights: Floats

    @property
    def variables(self) -> tuple[str, ...]:
        return self.warp.variables

    def features(self, warped: Floats) -> Floats:
        """A row per site and a column per feature. In float32, whose cosine and exponential are many times faster."""
        inner = warped @ self.vectors.T
        inner += self.offsets
        if self.shape == "cosine":
            return np.cos(inner, dtype=np.float32)
        inner -= (warped**2).sum(axis=1, keepdims=True) / 2
        return np.exp(np.maximum(inner, _LEAST_LOG_BUMP, dtype=np.float32))

    def __call__(self, values: Values) -> Floats:
        warped = self.warp(values)
        total = np.empty(len(warped))
        for start in range(0, len(warped), _SITES_AT_ONCE):
            total[start : start + _SITES_AT_ONCE] = self.features(warped[start : start + _SITES_AT_ONCE]) @ self.weights
        return total
