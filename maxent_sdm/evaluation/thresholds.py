"""Thresholds that turn suitability into a range."""

import numpy as np

from maxent_sdm.data.arrays import Floats
from maxent_sdm.evaluation.metrics import Shares


def tenth_percentile(present: Floats) -> float:
    return float(np.sort(present)[len(present) // 10])


def find_thresholds(present: Floats, others: Floats, weights: Floats | None) -> dict[str, float]:
    """Each rule's threshold, by Maxent's definitions: a site is in range from it upward, and ties go to the lowest."""
    cuts = np.sort(np.concatenate([present, others]))
    omission, area = Shares(present).below(cuts), 1 - Shares(others, weights).below(cuts)
    return {
        "mtp": float(present.min()),
        "p10": tenth_percentile(present),
        "max-sss": float(cuts[np.argmin((omission + area).round(12))]),
        "equal-ss": float(cuts[np.argmin(np.abs(omission - area).round(12))]),
    }
