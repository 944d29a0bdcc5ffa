"""What Maxent writes for a set of sites: a model under the clamping flags, and the summaries of replicates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from maxent_sdm.data.arrays import Floats, Values
from maxent_sdm.java.flags import Flags
from maxent_sdm.model.model import Model
from maxent_sdm.model.novelty import mess

CLAMPING, NOVEL, LIMITING, THRESHOLDED = "_clamping", "_novel", "_novel_limiting", "_thresholded"

_FEWEST_FOR_INTERVAL = 20
_MOST_VALUES_HELD = 2**22


@dataclass(frozen=True, eq=False)
class Predictor:
    model: Model
    flags: Flags
    threshold: float = np.inf
    """The chosen rule's, on the output's scale."""
    novelty: Model | None = None
    """The model with the profiles that MESS compares against."""

    def __call__(self, values: Values) -> Floats:
        return self.outputs(values, ())[""]

    def outputs(self, values: Values, endings: Sequence[str]) -> dict[str, np.ndarray]:
        """By the ending of their files' names. The prediction has none."""
        flags = self.flags
        prediction = free = self.scaled(self.model.exponent(values, flags.doclamp))
        if flags.doclamp and (flags.fadebyclamping or flags.minclamping or CLAMPING in endings):
            free = self.scaled(self.model.exponent(values, clamp=False))
        result: dict[str, np.ndarray] = {CLAMPING: np.abs(prediction - free)}
        if flags.minclamping:
            prediction = np.minimum(prediction, free)
        if flags.fadebyclamping:
            prediction = np.maximum(prediction - result[CLAMPING], 0)
        if not flags.extrapolate:
            prediction = np.where(self._outside_training(values), 0.0, prediction)
        if NOVEL in endings and self.novelty is not None:
            result[NOVEL], result[LIMITING] = mess(self.novelty, values)
        return result | {"": prediction, THRESHOLDED: prediction >= self.threshold}

    def scaled(self, exponent: Floats) -> Floats:
        return self.model.calibration.to_scale(exponent, self.flags.outputformat, self.flags.defaultprevalence)

    def _outside_training(self, values: Values) -> np.ndarray:
        """Compared in 32 bits, as Java holds grids, so that a copy of the training layers is not outside them."""
        outside = np.zeros(len(values[self.model.names[0]]), bool)
        for name, ends in self.model.members[0].exponent.ranges.items():
            x, (low, high) = values[name].astype(np.float32), np.array(ends, np.float32)
            outside |= (x < low) | (x > high)
        return outside


class Source(Protocol):
    def outputs(self, values: Values, endings: Sequence[str]) -> dict[str, np.ndarray]: ...


def summary_endings(replicates: int) -> tuple[str, ...]:
    return ("_avg", "_stddev", "_min", "_max", "_median", *["_lowerci"][: replicates >= _FEWEST_FOR_INTERVAL])


@dataclass(frozen=True, eq=False)
class Replicates:
    predictors: Sequence[Predictor]

    def outputs(self, values: Values, endings: Sequence[str]) -> dict[str, np.ndarray]:
        names, count = self.predictors[0].model.names, len(self.predictors)
        step, parts = max(_MOST_VALUES_HELD // count, 1), []
        for start in range(0, len(values[names[0]]), step):
            some = {name: values[name][start : start + step] for name in names}
            ranked = np.sort([predict(some) for predict in self.predictors], axis=0)
            picked = ranked[[0, -1, count // 2, count // _FEWEST_FOR_INTERVAL]]
            parts.append(np.vstack([ranked.mean(axis=0), ranked.std(axis=0), picked]))
        return dict(zip(summary_endings(count), np.hstack(parts), strict=False))
