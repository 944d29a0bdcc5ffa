"""The scikit-learn face: an estimator, and a spatial splitter to use as its `cv`."""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ImportError(
        "MaxentEstimator and SpatialFolds need scikit-learn, which the rest of sdm does without. "
        "Install it with: pip install scikit-learn"
    )

from maxent_sdm.estimator.classifier import MaxentEstimator
from maxent_sdm.estimator.spatial_folds import SpatialFolds

__all__ = ["MaxentEstimator", "SpatialFolds"]
