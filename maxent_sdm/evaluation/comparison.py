"""Whether scores differ by more than chance."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from maxent_sdm.arrays import Floats


class TTest(NamedTuple):
    difference: float
    t: float
    p: float


def paired_t_test(differences: Floats, test_to_train: float = 0.0) -> TTest:
    """The mean difference, t and two-sided p.

    When the differences come from overlapping training sets, `test_to_train` (n_test/n_train) widens the variance:
    the corrected resampled t-test of Nadeau & Bengio (2003).
    """
    from scipy.special import stdtr

    count = len(differences)
    mean = float(differences.mean()) if count else math.nan
    variance = float(differences.var(ddof=1)) if count > 1 else math.nan
    if variance <= 1e-28:
        # Equal results are no evidence of a difference, and a constant difference has no spread to judge it by.
        t = 0.0 if abs(mean) < 1e-14 else math.nan
    else:
        t = mean / math.sqrt((1 / count + test_to_train) * variance) if count else math.nan
    return TTest(mean, t, float(2 * stdtr(count - 1, -abs(t))))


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
