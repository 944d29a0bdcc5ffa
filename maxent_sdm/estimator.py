"""The scikit-learn face: an estimator, and a spatial splitter to use as its `cv`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from maxent_sdm.data.arrays import Floats, Integers, Values
from maxent_sdm.data.distance import Geometry
from maxent_sdm.data.sites import Sites, TrainingData, Variable
from maxent_sdm.errors import InputError, unknown_name
from maxent_sdm.evaluation import concerns, metrics
from maxent_sdm.evaluation.folds import spatial_partition
from maxent_sdm.evaluation.procedure import Procedure
from maxent_sdm.evaluation.scoring import describe
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.fitting.maxent import estimate_effort, with_effort
from maxent_sdm.notices import warn
from maxent_sdm.settings.combinations import changed_options, checked
from maxent_sdm.settings.settings import Settings


class MaxentEstimator(ClassifierMixin, BaseEstimator):
    """Maxent on a table whose rows are presences (y = 1) and background points (y = 0).

    The parameters are the options of `sdm fit`. `categorical` holds column names or positions; classes are numeric
    codes. `score` is the AUC. `predict_proba` gives cloglog suitability, which is not a calibrated probability, and
    `predict` applies the max-sss threshold.
    """

    def __init__(
        self,
        *,
        features: str = "auto",
        regularization: float = 1.0,
        penalty_constant: float | None = None,
        bias: str = "none",
        categorical: Sequence[str | int] = (),
        ensemble: bool = False,
        seed: int = 0,
    ) -> None:
        self.features = features
        self.regularization = regularization
        self.penalty_constant = penalty_constant
        self.bias = bias
        self.categorical = categorical
        self.ensemble = ensemble
        self.seed = seed

    def fit(self, X: Any, y: ArrayLike, effort: ArrayLike | None = None, target_group: Any = None) -> Self:
        """`effort` has a value per row of X. `target_group` has the columns of X, and a row per surveyed site."""
        table, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) != 2:
            found = "1 class" if len(self.classes_) == 1 else f"{len(self.classes_)} classes"
            raise InputError(
                f"Only binary classification is supported: y must mark presences and background, but has {found}."
            )
        variables = self._variables()
        settings = self._settings(variables, effort is not None, target_group is not None)
        sites, present = _sites(self._columns(table), _checked_effort(effort, len(table))), labels == self.classes_[1]
        group = None if target_group is None else _sites(self._values(target_group))
        data = TrainingData(variables, sites.take(present), sites.take(~present), group)
        if settings.estimates_effort:
            data = with_effort(data, estimate_effort(data, Recipe.from_settings(settings)))
        outcome = Procedure(settings, settings.seed).run(data)
        model = outcome.model
        assert model.summary is not None
        if not model.summary.converged:
            warn("The fit stopped short of the optimum. Raise regularization, or use fewer feature classes.")
        if settings.uses_effort:
            concerns.warn_of_unsurveyed_records(data.presences)
            if fault := concerns.unsurveyed_peak(model, data.background):
                warn(f"{fault} Leave those rows out, or use bias='approx-factor'.")
            if fault := concerns.heavy_records(data, outcome.recipe, located=False):
                warn(f"{fault} Use bias='factor', or a smoother effort.")
        self._model = describe(model, data, "", settings.reference).model
        self.gain_, self.converged_ = model.summary.gain, model.summary.converged
        return self

    def predict_suitability(self, X: Any, scale: str = "cloglog", *, clamp: bool = True) -> Floats:
        """On the cloglog, logistic, raw or cumulative scale."""
        check_is_fitted(self)
        return self._model.predict(self._values(X), scale, clamp)

    def predict_proba(self, X: Any) -> Floats:
        suitability = self.predict_suitability(X)
        return np.column_stack([1 - suitability, suitability])

    def decision_function(self, X: Any) -> Floats:
        """The exponent λ·f less its max-sss threshold, so that it is positive inside the range."""
        check_is_fitted(self)
        return self._model.exponent(self._values(X)) - self._model.thresholds["max-sss"]

    def predict(self, X: Any) -> np.ndarray:
        in_range = self.decision_function(X) > 0
        return self.classes_[in_range.astype(int)]

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The AUC. `sample_weight` weights the background rows, for example by effort."""
        scores, present = self.decision_function(X), np.asarray(y).ravel() == self.classes_[1]
        weights = None if sample_weight is None else np.asarray(sample_weight, float)[~present]
        return metrics.auc(scores[present], scores[~present], weights)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", [f"x{position}" for position in range(self.n_features_in_)]))

    def _columns(self, table: Floats) -> Values:
        return dict(zip(self._names(), np.array(table.T, order="C"), strict=True))

    def _values(self, X: Any) -> Values:
        if hasattr(X, "columns") and set(self._names()) <= set(X.columns) and hasattr(self, "feature_names_in_"):
            X = X[self._names()]  # variables are matched by name, never by position
        return self._columns(validate_data(self, X, reset=False, dtype=np.float64))

    def _variables(self) -> tuple[Variable, ...]:
        names = self._names()
        known: dict[Any, str] = {**dict(enumerate(names)), **{name: name for name in names}}
        wanted = [self.categorical] if isinstance(self.categorical, str | int) else list(self.categorical)
        for key in wanted:
            if key not in known:
                raise unknown_name("column", str(key), names, "X")
        return tuple(Variable(name, name in {known[key] for key in wanted}) for name in names)

    def _settings(self, variables: Sequence[Variable], has_effort: bool, has_group: bool) -> Settings:
        options = self.get_params() | {"categorical": [each.name for each in variables if each.categorical]}
        settings = Settings(occurrences="X", background="X", **options)
        settings = checked(settings, changed_options(settings))
        settings = replace(settings, bias_column="effort" if has_effort else None)
        if has_group != settings.uses_target_group or (has_effort and not settings.uses_effort):
            needs = {"none": "neither effort nor target_group", "approx-factor": "target_group, and no effort"}
            raise InputError(
                f"With bias={self.bias!r}, fit takes {needs.get(self.bias, 'either effort or target_group')}."
            )
        return settings


class SpatialFolds(BaseCrossValidator):
    """The spatial blocks of `sdm fit`, balanced by the presences (y = 1), as a scikit-learn `cv`.

    `coordinates` has a row of x and y for each row of X: longitude and latitude, or metres if not `geographic`.
    """

    def __init__(
        self,
        coordinates: ArrayLike,
        *,
        folds: int = 5,
        block_size: float | None = None,
        geographic: bool = True,
        seed: int = 0,
    ) -> None:
        self.coordinates = coordinates
        self.folds = folds
        self.block_size = block_size
        self.geographic = geographic
        self.seed = seed

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.folds

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Integers, Integers]]:
        settings = Settings(occurrences="X", folds=self.folds, block_size=self.block_size, seed=self.seed)
        points = np.asarray(self.coordinates, float)
        if points.shape != (len(X), 2) or not np.isfinite(points).all():
            raise InputError(
                f"coordinates must hold an x and a y for each of the {len(X)} rows, but has shape {points.shape}."
            )
        if self.geographic and (np.abs(points) > (360, 90)).any():
            raise InputError("coordinates are not longitudes and latitudes. For metres, pass geographic=False.")
        sites = Sites(points[:, 0], points[:, 1], {})
        presences = sites if y is None else sites.take(np.asarray(y).ravel() == np.unique(y)[-1])
        geometry = Geometry(None if self.geographic else 0.001)
        partition = spatial_partition(presences, geometry, settings.folds, settings.seed, settings.block_size)
        if len(partition.names) < self.folds:
            raise InputError(f"The presences fill only {len(partition.names)} blocks. Lower folds or block_size.")
        fold_of = partition.fold_of(sites)
        for number in range(self.folds):
            yield np.flatnonzero(fold_of != number), np.flatnonzero(fold_of == number)


def _sites(values: Values, effort: Floats | None = None) -> Sites:
    numbers = np.arange(len(next(iter(values.values()))), dtype=float)
    return Sites(numbers, numbers, values, effort=effort)


def _checked_effort(effort: ArrayLike | None, rows: int) -> Floats | None:
    if effort is None:
        return None
    values = np.asarray(effort, float)
    if values.shape != (rows,) or not np.isfinite(values).all() or (values < 0).any():
        raise InputError(f"effort must hold a number of 0 or more for each of the {rows} rows of X.")
    return values
