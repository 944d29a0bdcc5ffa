"""Table 2 of Dudík et al.: the four methods on the NCEAS surveys, with the paper's features."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.reproduce.nceas import CLASS_VARIABLES, METHODS, Region, paired_tests, region_means, scores_by_method
from benchmarks.reproduce.results import BLACK, BLUE, GREEN, ORANGE, Results

PAPER_AUC = pd.DataFrame(
    [
        [0.69, 0.58, 0.71, 0.72, 0.78, 0.81],
        [0.67, 0.64, 0.65, 0.67, 0.68, 0.78],
        [0.71, 0.69, 0.72, 0.72, 0.78, 0.83],
        [0.72, 0.72, 0.73, 0.73, 0.78, 0.84],
    ],
    index=METHODS,
    columns=list(CLASS_VARIABLES),
)
PAPER_LOG_LOSS = pd.DataFrame(
    [
        [13.78, 12.89, 13.40, 13.77, 13.14, 12.81],
        [13.92, 13.10, 13.88, 14.31, 14.10, 13.59],
        [13.90, 13.13, 14.06, 14.20, 13.66, 13.46],
        [13.89, 13.40, 14.19, 14.07, 13.62, 13.41],
    ],
    index=METHODS,
    columns=list(CLASS_VARIABLES),
)
PAPER_UNIFORM_LOG_LOSS = 14.2
"""Given only as one figure for all regions, so only the mean gain can be compared."""


def run(results: Results, regions: list[Region]) -> None:
    # With no target group named, it is all of the region's records.
    model = ["--features", "threshold,indicator", "--keep-duplicates"]
    scores = scores_by_method(regions, {method: [*model, "--bias", method] for method in METHODS})
    auc, gain = region_means(scores, "auc"), region_means(scores, "test_gain")
    paper_gain = PAPER_UNIFORM_LOG_LOSS - PAPER_LOG_LOSS.mean(axis=1)
    results.table("table_2_species", scores, show=False)
    results.table("table_2_auc", auc.assign(paper_mean=auc.method.map(PAPER_AUC.mean(axis=1))))
    results.table("table_2_gain", gain.assign(paper_mean=gain.method.map(paper_gain)))
    results.table("table_2_tests", pd.concat(paired_tests(scores, "none", each) for each in ("auc", "test_gain")))
    results.plot("table_2", plot(auc))


def plot(auc: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    axes, places = figure.subplots(), np.arange(len(PAPER_AUC.columns))
    ours = auc.set_index("method")[PAPER_AUC.columns]
    for method, colour, shift in zip(METHODS, (BLACK, ORANGE, BLUE, GREEN), (-0.27, -0.09, 0.09, 0.27), strict=True):
        axes.vlines(places + shift, ours.loc[method], PAPER_AUC.loc[method], color=colour, linewidth=0.8)
        axes.plot(places + shift, PAPER_AUC.loc[method], "o", color=colour, markerfacecolor="white", markersize=9)
        axes.plot(places + shift, ours.loc[method], "o", color=colour, markersize=5, label=method)
    axes.set_xticks(places, PAPER_AUC.columns)
    axes.set(ylabel="Mean survey AUC", xlabel="Region", title="sdm (dots) and the paper's Table 2 (rings)")
    axes.legend(loc="lower right", ncols=4, frameon=False)
    return figure
