"""The names of a species' figures, which the output folder claims before anything is drawn."""

FIGURES_FOLDER = "figures"
FIGURES = (
    "suitability",
    "uncertainty",
    "effort",
    "correction",
    "folds",
    "null_models",
    "responses",
    "classes",
    "importance",
    "jackknife",
    "roc",
    "omission",
    "tuning",
    "correlations",
)
FIGURE_FILES = tuple(f"{FIGURES_FOLDER}/{name}.{kind}" for name in FIGURES for kind in ("svg", "png", "csv"))
"""Every file that a species' report may write under its folder, besides the page."""
