"""The simulations of Singhi & Liu (2006): what selecting attributes does to a naive Bayes classifier's estimates."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.stats import norm
from sklearn.feature_selection import RFE
from sklearn.preprocessing import minmax_scale
from sklearn.svm import LinearSVC

Classes = tuple[np.ndarray, np.ndarray]
"""The negative and the positive instances, each with a column per attribute."""
Selector = Callable[[Classes, int], np.ndarray]


@dataclass(frozen=True)
class Discrete:
    """Attributes are 1 for cold and 0 for hot, so a class's mean is its estimate of P(cold | class)."""

    means: tuple[float, float] = (0.75, 0.25)

    def draw(self, shape: tuple[int, int], random: np.random.Generator) -> Classes:
        negative, positive = ((random.random(shape) < cold).astype(float) for cold in self.means)
        return negative, positive


@dataclass(frozen=True)
class Continuous:
    means: tuple[float, float] = (-0.1, 0.1)
    deviations: tuple[float, float] = (1.0, 1.0)

    def draw(self, shape: tuple[int, int], random: np.random.Generator) -> Classes:
        negative, positive = (random.normal(*each, shape) for each in zip(self.means, self.deviations, strict=True))
        return negative, positive

    def boundary(self) -> float:
        """The value between the means at which both classes are equally likely."""
        return brentq(lambda x: np.subtract(*norm.logpdf(x, self.means, self.deviations)), *self.means)

    def error_rate(self, boundary: float) -> float:
        """Of calling positive whatever lies above the boundary, on one attribute."""
        negative_below, positive_below = norm.cdf(boundary, self.means, self.deviations)
        return float(1 - negative_below + positive_below) / 2


def svm_elimination(classes: Classes, keep: int) -> np.ndarray:
    """The columns left by recursive elimination, which drops a tenth of the original attributes at each step."""
    labels = np.repeat([0, 1], [len(each) for each in classes])
    # Centring keeps the solver quick, and its penalty off the intercept.
    attributes = minmax_scale(np.vstack(classes), feature_range=(-0.5, 0.5))
    elimination = RFE(LinearSVC(dual=False), n_features_to_select=keep, step=0.1)
    return elimination.fit(attributes, labels).get_support(indices=True)


def simulate(
    population: Discrete | Continuous,
    *,
    repeats: int,
    seed: int,
    instances: int = 1000,
    attributes: int = 100,
    keep: int = 10,
    bootstrap: bool = False,
    select: Selector = svm_elimination,
) -> pd.DataFrame:
    """Naive Bayes estimates, a row for each attribute of each data set, and whether it was selected.

    With `bootstrap`, one resample of the data set selects and another estimates.
    """
    frames = []
    for repeat in range(repeats):
        random = np.random.default_rng([seed, repeat])
        selecting = estimating = population.draw((instances // 2, attributes), random)
        if bootstrap:
            selecting, estimating = _resampled(selecting, random), _resampled(estimating, random)
        columns = {"repeat": repeat, "selected": np.isin(np.arange(attributes), select(selecting, keep))}
        for name, values in zip(("negative", "positive"), estimating, strict=True):
            columns |= {f"mean_{name}": values.mean(axis=0), f"sd_{name}": values.std(axis=0)}
        frames.append(pd.DataFrame(columns))
    return pd.concat(frames, ignore_index=True)


def _resampled(classes: Classes, random: np.random.Generator) -> Classes:
    negative, positive = (random.choice(each, len(each)) for each in classes)
    return negative, positive


def selection_bias(estimates: pd.DataFrame, statistic: str) -> dict[str, float]:
    """The statistic's mean over all attributes and over the selected ones, their difference and its standard error."""
    selected = estimates[estimates.selected]
    before, after = (each.groupby("repeat")[statistic].mean() for each in (estimates, selected))
    return {
        "before": before.mean(),
        "after": after.mean(),
        "bias": (after - before).mean(),
        "bias_se": (after - before).sem(),
        "sd_after": selected[statistic].std(),
    }


def averaged(estimates: pd.DataFrame) -> Continuous:
    """The classifier whose parameters are the averages of these estimates."""
    means = estimates.mean()
    return Continuous((means.mean_negative, means.mean_positive), (means.sd_negative, means.sd_positive))
