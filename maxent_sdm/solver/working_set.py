"""The few features that the solver holds as columns."""

import numpy as np

from maxent_sdm.data.arrays import Floats, Integers, Mask
from maxent_sdm.solver.problem import Features

_BLOCK = 2048  # points whose columns fit the processor's cache together


class WorkingSet:
    def __init__(self, features: Features, points: int) -> None:
        self._features = features
        self._store = np.empty((64, points))
        self.indices: Integers = np.empty(0, int)
        self.weights: Floats = np.empty(0)

    @property
    def columns(self) -> Floats:
        return self._store[: len(self.indices)]

    def add(self, indices: Integers, weights: Floats | None = None) -> None:
        held = len(self.indices)
        if held + len(indices) > len(self._store):
            larger = np.empty((2 * (held + len(indices)), self._store.shape[1]))
            larger[:held] = self.columns
            self._store = larger
        for row, index in enumerate(indices.tolist(), held):
            self._features.column(index, out=self._store[row])
        self.indices = np.concatenate([self.indices, indices])
        self.weights = np.concatenate([self.weights, np.zeros(len(indices)) if weights is None else weights])

    def keep(self, kept: Mask) -> None:
        """Drop the other features. The last columns fill the gaps, so that few are moved."""
        order = np.arange(np.count_nonzero(kept))
        gaps, last = np.flatnonzero(~kept[: len(order)]), len(order) + np.flatnonzero(kept[len(order) :])
        order[gaps] = last
        for gap, row in zip(gaps.tolist(), last.tolist(), strict=True):
            self._store[gap] = self._store[row]
        self.indices, self.weights = self.indices[order], self.weights[order]

    def covariance(self, q: Floats, means: Floats, rough: bool) -> Floats:
        """Of the features under q. A `rough` one is in float32, which is enough while the optimum is far."""
        root, gram = np.sqrt(q), -np.outer(means, means)
        dtype, damping = (np.float32, 3e-6) if rough else (np.float64, 1e-10)
        for start in range(0, len(q), _BLOCK):
            part = np.multiply(self.columns[:, start : start + _BLOCK], root[start : start + _BLOCK], dtype=dtype)
            gram += part @ part.T
        # Features can be exactly dependent, such as a linear feature and the two hinges at one knot.
        gram.flat[:: len(gram) + 1] += damping * (gram.diagonal() + means**2) + 1e-12
        return gram
