"""Figures 1 to 7 of Singhi & Liu: the settings of each experiment, and its plot."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.stats import gaussian_kde, norm

from benchmarks.reproduce.naive_bayes import Continuous, Discrete, averaged, selection_bias, simulate
from benchmarks.reproduce.results import BLACK, BLUE, ORANGE, Results

REPEATS = 500
BOUNDARY_REPEATS = 100
SWEEP_REPEATS = 50
INSTANCES = (100, 200, 500, 1000, 2000, 5000)
DEVIATIONS = tuple(tenths / 10 for tenths in range(1, 30, 2))
BOUNDARY_CASES = {
    "Figure 5: equal spread": Continuous((-0.5, 0.5), (0.5, 0.5)),
    "Figure 6: unequal spread": Continuous((-0.75, 0.25), (1.0, 0.5)),
}
_COLD = "P(cold | −)"


def run(results: Results) -> None:
    _distributions(results)
    _growth(results)
    _boundaries(results)


def _distributions(results: Results) -> None:
    discrete, continuous = (
        simulate(Discrete(), repeats=REPEATS, seed=1),
        simulate(Continuous(), repeats=REPEATS, seed=2),
    )
    resampled = simulate(Discrete(), repeats=REPEATS, seed=1, bootstrap=True)
    panels = [
        ("1", discrete, "mean_negative", _COLD),
        ("2a", continuous, "sd_negative", "Standard deviation of class −"),
        ("2b", continuous, "mean_negative", "Mean of class −"),
        ("2c", continuous, "mean_positive", "Mean of class +"),
    ]
    rows = [
        {"figure": number, "statistic": statistic, **selection_bias(estimates, statistic)}
        for number, estimates, statistic, _ in [*panels, ("7", resampled, "mean_negative", _COLD)]
    ]
    results.table("naive_bayes_estimates", pd.DataFrame(rows))
    figure = Figure(figsize=(9, 2.9), layout="constrained")
    row = figure.subplots(1, len(panels))
    for axes, (number, estimates, statistic, label) in zip(row, panels, strict=True):
        _density(axes, estimates[statistic], BLACK, "-", "All attributes")
        _density(axes, estimates[statistic][estimates.selected], ORANGE, "--", "Selected")
        axes.set(xlabel=label, yticks=[], title="Figures 1 and 7" if estimates is discrete else f"Figure {number}")
    _density(row[0], resampled.mean_negative[resampled.selected], BLUE, ":", "Selected, with the bootstrap")
    row[0].set_ylabel("Density")
    _legend(figure)
    results.plot("selection_estimates", figure)


def _density(axes: Axes, values: pd.Series, colour: str, line: str, label: str) -> None:
    places = values.mean() + values.std() * np.linspace(-3.5, 3.5, 100)
    axes.plot(places, gaussian_kde(values, 0.25)(places), line, color=colour, label=label)
    axes.axvline(values.mean(), color=colour, linestyle=line, linewidth=0.8)


def _growth(results: Results) -> None:
    settings = [("3a", Discrete(), count, np.nan) for count in INSTANCES]
    settings += [("3b", Continuous(), count, 1.0) for count in INSTANCES]
    settings += [("4", Continuous(deviations=(spread, spread)), 1000, spread) for spread in DEVIATIONS]
    rows = []
    for seed, (number, population, instances, deviation) in enumerate(settings, 100):
        estimates = simulate(population, repeats=SWEEP_REPEATS, seed=seed, instances=instances)
        setting = {"figure": number, "instances": instances, "deviation": deviation}
        rows += [
            {**setting, "statistic": statistic, **selection_bias(estimates, statistic)}
            for statistic in ("mean_negative", "mean_positive")[: 2 if number == "4" else 1]
        ]
    table = pd.DataFrame(rows)
    results.table("naive_bayes_growth", table)
    results.plot("selection_growth", _growth_plot(table))


def _growth_plot(table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(9, 2.9), layout="constrained")
    panels = {
        "3a": ("instances", "Instances", _COLD),
        "3b": ("instances", "Instances", "Mean of class −"),
        "4": ("deviation", "Standard deviation", "Means of classes − and +"),
    }
    for axes, (number, (across, x_label, y_label)) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        for _, curve in table[table.figure == number].groupby("statistic"):
            axes.plot(curve[across], curve.before, "-", color=BLACK, label="All attributes")
            axes.plot(curve[across], curve.after, "o--", color=ORANGE, markersize=3, label="Selected")
        axes.set(title=f"Figure {number}", xlabel=x_label, ylabel=y_label)
    _legend(figure)
    return figure


def _boundaries(results: Results) -> None:
    figure, rows = Figure(figsize=(9, 2.9), layout="constrained"), []
    for seed, (axes, (case, truth)) in enumerate(zip(figure.subplots(1, 2), BOUNDARY_CASES.items(), strict=True), 5):
        estimates = simulate(truth, repeats=BOUNDARY_REPEATS, seed=seed, instances=200, attributes=200, keep=5)
        kinds = (("All attributes", estimates, BLACK, "-"), ("Selected", estimates[estimates.selected], ORANGE, "--"))
        for label, part, colour, line in kinds:
            classifier, places = averaged(part), np.linspace(-3, 2, 200)
            boundary, (negative, positive) = classifier.boundary(), classifier.means
            rows.append((case, label, negative, positive, boundary, truth.error_rate(boundary)))
            densities = norm.pdf(places[:, None], classifier.means, classifier.deviations)
            axes.plot(places, densities, line, color=colour, label=label)
            axes.axvline(boundary, color=colour, linestyle=line, linewidth=0.8)
        axes.set(title=case, xlabel="Attribute value (the vertical lines are the boundaries)", ylabel="Density")
    columns = ["figure", "attributes", "mean_negative", "mean_positive", "boundary", "error_rate"]
    results.table("naive_bayes_boundaries", pd.DataFrame(rows, columns=columns))
    _legend(figure)
    results.plot("selection_boundaries", figure)


def _legend(figure: Figure) -> None:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    distinct = dict(zip(labels, handles, strict=True))
    figure.legend(distinct.values(), distinct.keys(), loc="outside upper center", ncols=len(distinct), frameon=False)
