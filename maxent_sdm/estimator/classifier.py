"""Maxent as a scikit-learn classifier."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from maxent_sdm.analysis.analysis import AnalysisOptions, fitter_for
from maxent_sdm.analysis.concerns import concerns_of
from maxent_sdm.analysis.summaries import bare_result
from maxent_sdm.arrays import Floats, Values
from maxent_sdm.data.sites import Sites, TrainingData, Variable
from maxent_sdm.errors import InputError, unknown_name
from maxent_sdm.estimator.arguments import checked_option, presence_label
from maxent_sdm.evaluation import metrics
from maxent_sdm.evaluation.scoring import describe
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.fitting.maxent import estimate_effort, with_effort
from maxent_sdm.notices import warn
from maxent_sdm.settings.choices import OWN_REFERENCE, parse_features

# The concerns that apply to a bare table, with advice in terms of the estimator's parameters.
_ADVICE = {
    "not-converged": "Raise regularization, or use fewer feature classes.",
    "zero-effort": "Check that the effort covers every row where the species was recorded.",
    "unsurveyed-peak": "Leave those rows out, or use bias='approx-factor'.",
    "heavy-records": "Use bias='factor', or a smoother effort.",
}


class MaxentEstimator(ClassifierMixin, BaseEstimator):
    """Fit Maxent to a table whose rows are presences (y = 1) and background points (y = 0).

    It gives the model that `sdm fit` gives for the same rows. `score` is the AUC. `predict_proba` gives cloglog
    suitability, which is not a calibrated probability, and `predict` applies the max-sss threshold.

    Parameters
    ----------
    features
        The feature classes, as names ("linear,hinge") or initials ("lqh"). "auto" chooses them by the number of
        presences, as Java Maxent does.
    regularization
        A multiplier on Maxent's penalties. Higher values give smoother models.
    penalty_constant
        One constant that replaces Maxent's penalties for all the feature classes.
    bias
        The correction for where people looked: "none", "debias", "factor" or "approx-factor". "debias" and "factor"
        need `effort` or `target_group` in `fit`, and "approx-factor" needs `target_group`.
    added_share
        The most that presences added to the background or target group may weigh together, as a share of it. By
        default it is limited as in `sdm fit`, and 1 lifts the limit.
    categorical
        The names or positions of the columns that hold classes, as numeric codes, or a boolean for each column.
    ensemble
        Average several unlike models. This is a fixed recipe, so it takes no `features` or `penalty_constant`.
    seed
        Decides the ensemble's random features.

    Attributes
    ----------
    presence_label_
        Which of `classes_` marks the presences.
    gain_
        The regularised training gain.
    converged_
        Whether the fit reached its optimum.

    Examples
    --------
    A simulated species that lives at about 20 °C, in a region of 0 to 30 °C:

    >>> import numpy as np
    >>> from maxent_sdm import MaxentEstimator
    >>> temperature = np.concatenate([np.linspace(18, 22, 40), np.linspace(0, 30, 500)])
    >>> present = np.arange(540) < 40
    >>> estimator = MaxentEstimator(features="lq").fit(temperature[:, None], present)
    >>> estimator.predict([[5.0], [20.0]])
    array([False,  True])
    >>> round(estimator.score(temperature[:, None], present), 1)
    0.9
    """

    def __init__(
        self,
        *,
        features: str = "auto",
        regularization: float = 1.0,
        penalty_constant: float | None = None,
        bias: str = "none",
        added_share: float | None = None,
        categorical: Sequence[str | int] = (),
        ensemble: bool = False,
        seed: int = 0,
    ) -> None:
        self.features = features
        self.regularization = regularization
        self.penalty_constant = penalty_constant
        self.bias = bias
        self.added_share = added_share
        self.categorical = categorical
        self.ensemble = ensemble
        self.seed = seed

    def fit(self, X: Any, y: ArrayLike, effort: ArrayLike | None = None, target_group: Any = None) -> Self:
        """Fit the model, and return the estimator.

        Parameters
        ----------
        X
            A data frame or array with a column per variable, and no missing values.
        y
            1 for a presence and 0 for a background point, or words such as "present" and "background".
        effort
            The sampling effort at each row of X, in any unit.
        target_group
            A table with the columns of X, and a row for each site where similar species were recorded.
        """
        table, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) != 2:
            found = "1 class" if len(self.classes_) == 1 else f"{len(self.classes_)} classes"
            raise InputError(
                f"Only binary classification is supported: y must mark presences and background, but has {found}."
            )
        self.presence_label_ = presence_label(self.classes_)
        variables = self._variables()
        options = self._options(variables)
        _require_inputs_of(options.recipe.bias, effort is not None, target_group is not None)
        reference = OWN_REFERENCE[options.recipe.bias]
        sites = _sites(self._columns(table), _checked_effort(effort, len(table)))
        present = labels == self.presence_label_
        group = None if target_group is None else _sites(self._values(target_group))
        data = TrainingData(variables, sites.take(present), sites.take(~present), group)
        if reference == "effort" and effort is None:
            data = with_effort(data, estimate_effort(data, options.recipe))
        fit = fitter_for(options, options.seed).fit(data)
        for concern in concerns_of(bare_result(fit.model, _placeless(data), options.recipe), _ADVICE):
            warn(concern.text, concern.code)
        self._model = describe(fit.model, data, "", reference).model
        assert fit.model.summary is not None
        self.gain_, self.converged_ = fit.model.summary.gain, fit.model.summary.converged
        return self

    def predict_suitability(self, X: Any, scale: str = "cloglog", *, clamp: bool = True) -> Floats:
        """Predict each row's suitability.

        Parameters
        ----------
        X
            The variables. A data frame's columns are matched by name.
        scale
            "cloglog", "logistic", "raw" or "cumulative".
        clamp
            Treat values beyond the training range as if they were at its ends.
        """
        check_is_fitted(self)
        return self._model.predict(self._values(X), scale, clamp)

    def predict_proba(self, X: Any) -> Floats:
        """A column for each of `classes_`: the cloglog suitability for the presences, and 1 minus it for the other."""
        suitability = self.predict_suitability(X)
        return np.column_stack(
            [suitability if each == self.presence_label_ else 1 - suitability for each in self.classes_]
        )

    def decision_function(self, X: Any) -> Floats:
        """The exponent λ·f less its max-sss threshold, so that it is positive inside the range.

        scikit-learn takes a positive value for the last of `classes_`, so if that is the background, the sign flips.
        """
        margin = self._margin(X)
        return margin if self.presence_label_ == self.classes_[1] else -margin

    def predict(self, X: Any) -> np.ndarray:
        """The presences' label for rows above the max-sss threshold, and the background's for the others."""
        in_range = self._margin(X) > 0
        return self.classes_[(in_range == (self.presence_label_ == self.classes_[1])).astype(int)]

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The AUC. `sample_weight` weights the background rows, for example by effort."""
        scores, present = self._margin(X), np.asarray(y).ravel() == self.presence_label_
        weights = None if sample_weight is None else np.asarray(sample_weight, float)[~present]
        return metrics.auc(scores[present], scores[~present], weights)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _margin(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self._model.exponent(self._values(X)) - self._model.thresholds["max-sss"]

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
        wanted: list[Any] = [self.categorical] if np.isscalar(self.categorical) else list(self.categorical)
        if any(isinstance(key, bool | np.bool_) for key in wanted):  # True and False would pass for 1 and 0
            if len(wanted) != len(names) or not all(isinstance(key, bool | np.bool_) for key in wanted):
                raise InputError(
                    f"As a mask, categorical needs True or False for each of the {len(names)} columns of X."
                )
            wanted = np.flatnonzero(wanted).tolist()
        for key in wanted:
            if key not in known:
                raise unknown_name("column", str(key), names, "X")
        return tuple(Variable(name, name in {known[key] for key in wanted}) for name in names)

    def _options(self, variables: Sequence[Variable]) -> AnalysisOptions:
        """The parameters, checked as the options of `sdm fit` are."""
        given = {
            name: checked_option(name, value) for name, value in self.get_params().items() if name != "categorical"
        }
        recipe = Recipe(
            features=parse_features(given["features"]),
            regularization=given["regularization"],
            penalty_constant=given["penalty_constant"],
            bias=given["bias"] or "none",
            most_added_share=given["added_share"],
        )
        if recipe.features == ("indicator",) and not any(variable.categorical for variable in variables):
            raise InputError("features='indicator' applies only to classes. Name them in categorical, or add features.")
        if given["ensemble"] and (recipe.features is not None or recipe.penalty_constant is not None):
            raise InputError("features or penalty_constant has no effect with ensemble=True, which is a fixed recipe.")
        if recipe.penalty_constant is not None and recipe.regularization != 1:
            raise InputError("regularization has no effect with penalty_constant, which replaces Maxent's penalties.")
        return AnalysisOptions(recipe=recipe, ensemble=given["ensemble"], seed=given["seed"])


def _require_inputs_of(bias: str, has_effort: bool, has_group: bool) -> None:
    """The bias method must get what it needs, and nothing that it would ignore."""
    fits, wanted = {
        "uniform": (not has_effort and not has_group, "neither effort nor target_group"),
        "effort": (has_effort != has_group, "either effort or target_group"),
        "target-group": (has_group and not has_effort, "target_group, and no effort"),
    }[OWN_REFERENCE[bias]]
    if not fits:
        raise InputError(f"With bias={bias!r}, fit takes {wanted}.")


def _sites(values: Values, effort: Floats | None = None) -> Sites:
    numbers = np.arange(len(next(iter(values.values()))), dtype=float)
    return Sites(numbers, numbers, values, effort=effort)


def _placeless(data: TrainingData) -> TrainingData:
    """The rows' numbers stand in for coordinates, and a message must not give them as a place."""
    return data.with_presences(replace(data.presences, x=np.full(len(data.presences), np.nan)))


def _checked_effort(effort: ArrayLike | None, rows: int) -> Floats | None:
    if effort is None:
        return None
    values = np.asarray(effort, float)
    if values.shape != (rows,) or not np.isfinite(values).all() or (values < 0).any():
        raise InputError(f"effort must hold a number of 0 or more for each of the {rows} rows of X.")
    return values
