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


def shortfalls(gains: Floats) -> tuple[Floats, Floats]:
    """How far each column of `gains` (a row per fold) falls short of the best, and the standard error of that.

    The differences are paired by fold, since folds differ far more than models do.
    """
    paired = gains[:, [gains.mean(axis=0).argmax()]] - gains
    return paired.mean(axis=0), standard_errors(paired)


def simplest_good_enough(gains: Floats, complexity: Sequence[float] | Floats) -> int:
    """The least complex column whose shortfall is at most its standard error."""
    means, (short, errors) = gains.mean(axis=0), shortfalls(gains)
    good = np.flatnonzero(short <= errors + 1e-9)
    return int(min(good.tolist(), key=lambda column: (complexity[column], -round(means[column], 9))))
