"""The scikit-learn face: an estimator, and a spatial splitter to use as its `cv`."""

from maxent_sdm.estimator.classifier import MaxentEstimator
from maxent_sdm.estimator.spatial_folds import SpatialFolds

__all__ = ["MaxentEstimator", "SpatialFolds"]
