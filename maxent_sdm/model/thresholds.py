"""Cutting a model's prediction into in range and out.

A threshold is a rule's name, or a number as text. The number is a cloglog value, or a probability if that is the
prediction's `scale`.
"""

import numpy as np

from maxent_sdm.arrays import Floats, Mask
from maxent_sdm.model.model import Model
from maxent_sdm.settings.choices import THRESHOLD_RULES


def scale_of_numbers(scale: str) -> str:
    return scale if scale == "probability" else "cloglog"


def in_range(model: Model, exponent: Floats, threshold: str, scale: str) -> Mask:
    if threshold in THRESHOLD_RULES:
        return exponent >= model.thresholds[threshold]
    # Rounded as the suitability map is, so that thresholding that map gives the same cells.
    return model.to_scale(exponent, scale_of_numbers(scale)).astype(np.float32) >= np.float64(threshold)


def in_replicates_range(model: Model, replicate: Model, exponent: Floats, threshold: str, scale: str) -> Mask:
    """The replicate, whose `exponent` this is, is cut at the cloglog value or probability at which its model is."""
    if threshold not in THRESHOLD_RULES:
        return in_range(replicate, exponent, threshold, scale)
    if scale == "probability":
        return exponent >= model.thresholds[threshold]
    # Compared before the last step of the scale, which rounds high values to 1.
    cut = model.calibration.log_raw(np.array(model.thresholds[threshold])) + model.calibration.entropy
    return replicate.calibration.log_raw(exponent) + replicate.calibration.entropy >= cut


def as_cloglog(model: Model, threshold: str, scale: str) -> float:
    if threshold in THRESHOLD_RULES:
        exponent = model.thresholds[threshold]
    elif scale == "probability":
        with np.errstate(divide="ignore"):
            exponent = np.log(-np.log1p(-float(threshold)))
    else:
        return float(threshold)
    return float(model.calibration.to_scale(np.array([exponent]), "cloglog")[0])
