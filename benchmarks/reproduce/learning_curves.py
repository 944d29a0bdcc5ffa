"""Figure 1 of Dudík et al.: how near each method comes to a simulated truth, as the biased records grow in number."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, product
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.special import log_softmax

import maxent_sdm
from benchmarks.reproduce.results import BLACK, BLUE, GREEN, ORANGE, PINK, Results

POINTS = 10_000
SIZES = (10, 32, 100, 316, 1000)
TRAINING_SETS = 5
CONSTANTS = tuple(np.geomspace(0.05, 4.64, 7))
EFFORT_WEIGHTS = (-1, -2)
"""The paper's text gives -1, but the relative entropy in its caption, 0.8, is that of -2. Both are run."""


class Method(NamedTuple):
    bias: str
    visits: int = 0
    """The number of sites drawn from the effort, if the effort itself is unknown."""


METHODS = {
    "none": Method("none"),
    "debias": Method("debias"),
    "factor": Method("factor"),
    "approx-factor, 1,000 sites": Method("approx-factor", 1_000),
    "approx-factor, 10,000 sites": Method("approx-factor", 10_000),
}


@dataclass(frozen=True, eq=False)
class World:
    """Distributions over the points are held as logarithms."""

    seen: np.ndarray
    """The variables given to the fit: six of the ten that matter, and four that do not."""
    targets: list[np.ndarray]
    effort_shape: np.ndarray

    @classmethod
    def draw(cls, points: int, random: np.random.Generator) -> "World":
        variables = random.random((points, 10))
        seen = np.hstack([variables[:, :6], random.random((points, 4))])
        behind_effort = np.hstack([random.random((points, 2)), variables[:, 4:8]])
        return cls(seen, [_target(variables, random) for _ in range(3)], (behind_effort**2).sum(axis=1))

    def effort(self, weight: float) -> np.ndarray:
        return log_softmax(weight * self.effort_shape)


def _target(variables: np.ndarray, random: np.random.Generator) -> np.ndarray:
    count = variables.shape[1]
    square = random.choice([-1, 0, 1], count) * random.uniform(1, 5, count)
    alone = random.choice([-1, 1], count) * random.uniform(2, 10, count)
    linear = np.where(square != 0, square * random.uniform(-3, 1, count), alone)
    pairs = np.triu(random.choice([-0.5, 0, 0.5], (count, count), p=[0.05, 0.9, 0.05]), 1)
    return log_softmax(variables @ linear + (variables @ (pairs + np.diag(square)) * variables).sum(axis=1))


def relative_entropy(log_truth: np.ndarray, exponent: np.ndarray | None = None) -> float:
    """In nats, from the truth to the distribution proportional to exp(exponent), or to the uniform one."""
    return float(
        np.exp(log_truth) @ (log_truth - log_softmax(np.zeros_like(log_truth) if exponent is None else exponent))
    )


def _sample(exponent: np.ndarray, size: int, random: np.random.Generator) -> np.ndarray:
    return random.choice(len(exponent), size, p=np.exp(log_softmax(exponent)))


@contextmanager
def _without_warnings() -> Iterator[None]:
    """The design has tiny samples and extreme effort on purpose."""
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


def errors(
    seen: np.ndarray,
    target: np.ndarray,
    effort: np.ndarray,
    size: int,
    random: np.random.Generator,
    constants: Sequence[float] = CONSTANTS,
) -> list[dict[str, object]]:
    """The relative entropy to the target of every method at every penalty constant, from one set of records."""
    fitted_rows = np.concatenate([_sample(target + effort, size, random), np.arange(len(seen))])
    values, present = seen[fitted_rows], np.repeat([1, 0], [size, len(seen)])
    counts = dict.fromkeys(method.visits for method in METHODS.values() if method.visits)
    groups = {count: seen[_sample(effort, count, random)] for count in counts}
    rows = []
    for label, (bias, visits) in METHODS.items():
        if visits:
            known = {"target_group": groups[visits]}
        else:
            known = {} if bias == "none" else {"effort": np.exp(effort[fitted_rows])}
        for constant in constants:
            model = maxent_sdm.MaxentEstimator(features="linear,quadratic", penalty_constant=constant, bias=bias)
            with _without_warnings():
                error = relative_entropy(target, model.fit(values, present, **known).decision_function(seen))
            rows.append({"method": label, "records": size, "constant": constant, "relative_entropy": error})
    return rows


def at_best_constant(fits: pd.DataFrame) -> pd.DataFrame:
    """As in the paper, the training sets are averaged first, and each average then takes its own best constant."""
    point = ["effort_weight", "target", "method", "records"]
    means = fits.groupby([*point, "constant"], sort=False, as_index=False).relative_entropy.mean()
    return means.loc[means.groupby(point, sort=False).relative_entropy.idxmin()]


def _fits_of(world: World, case: tuple[int, int, int, int]) -> list[dict[str, object]]:
    weight, number, size, repeat = case
    random = np.random.default_rng([number, size, repeat])
    found = errors(world.seen, world.targets[number - 1], world.effort(weight), size, random)
    return [{"effort_weight": weight, "target": number, "training_set": repeat, **row} for row in found]


def run(results: Results) -> None:
    world = World.draw(POINTS, np.random.default_rng(0))
    cases = product(EFFORT_WEIGHTS, range(1, len(world.targets) + 1), SIZES, range(TRAINING_SETS))
    with ProcessPoolExecutor() as pool:
        rows = list(chain.from_iterable(pool.map(partial(_fits_of, world), cases)))
    named = {f"target {number}": target for number, target in enumerate(world.targets, 1)}
    named |= {f"effort, weight {weight}": world.effort(weight) for weight in EFFORT_WEIGHTS}
    spreads = pd.DataFrame({"distribution": list(named), "from_uniform": map(relative_entropy, named.values())})
    fits = pd.DataFrame(rows)
    curves = at_best_constant(fits)
    wide = curves.pivot_table("relative_entropy", ["effort_weight", "target", "method"], "records", sort=False)
    results.table("figure_1_fits", fits, show=False)
    results.table("figure_1_distributions", spreads)
    results.table("figure_1", wide.reset_index())
    results.plot("learning_curves", plot(curves))


def plot(curves: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(9, 6.4), layout="constrained")
    panels = figure.subplots(len(EFFORT_WEIGHTS), curves.target.nunique(), sharex=True)
    styles = zip((BLACK, ORANGE, BLUE, GREEN, PINK), ("o-", "s-", "D-", "v:", "^--"), strict=True)
    style_of = dict(zip(METHODS, styles, strict=True))
    groups = curves.groupby(["effort_weight", "target"], sort=False)
    for axes, ((weight, target), panel) in zip(panels.flat, groups, strict=True):
        for method, curve in panel.groupby("method", sort=False):
            colour, line = style_of[method]
            axes.semilogx(curve.records, curve.relative_entropy, line, color=colour, markersize=4, label=method)
        axes.set_title(f"Target {target}, effort weight {weight}", fontsize="medium")
        axes.xaxis.set_major_formatter("{x:,.0f}")
    figure.supxlabel("Simulated records", fontsize="medium")
    figure.supylabel("Relative entropy to the truth (lower is better)", fontsize="medium")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    return figure
