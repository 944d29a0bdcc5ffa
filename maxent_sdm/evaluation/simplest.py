"""Choosing among models that were scored on the same folds."""

from collections.abc import Sequence

import numpy as np

from maxent_sdm.data.arrays import Floats


def standard_errors(by_fold: Floats) -> Floats:
    """Of the mean of each column."""
    return by_fold.std(axis=0, ddof=1) / len(by_fold) ** 0.5


def beats_flat_model(gains: Floats) -> bool:
    """From the held-out gains of the best of several models, which luck alone often puts one standard error above 0."""
    return bool(gains.mean() > 2 * standard_errors(gains))


def simplest_good_enough(gains: Floats, complexity: Sequence[float] | Floats) -> int:
    """The least complex column of `gains` (a row per fold) that is within one standard error of the best.

    The error is that of the paired differences, since folds differ far more than models do.
    """
    means = gains.mean(axis=0)
    shortfalls = gains[:, [means.argmax()]] - gains
    good = np.flatnonzero(shortfalls.mean(axis=0) <= standard_errors(shortfalls) + 1e-9)
    return int(min(good.tolist(), key=lambda column: (complexity[column], -round(means[column], 9))))
