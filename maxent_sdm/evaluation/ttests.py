"""Tests of paired differences."""

import math

from maxent_sdm.data.arrays import Floats, Row


def paired_t_test(differences: Floats, test_to_train: float = 0.0) -> Row:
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
    return {"difference": mean, "t": t, "p": float(2 * stdtr(count - 1, -abs(t)))}
