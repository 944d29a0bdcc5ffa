"""The options that say how to fit, shared by `fit` and `selection-bias`."""

import click

from maxent_sdm.cli.options import PATH, setting, together
from maxent_sdm.settings import choices

output = click.option("--output", type=PATH, metavar="DIR", help="Folder for the results.  [required]")

model = together(
    setting(
        "features", "auto, or any of linear,quadratic,product,hinge,threshold,indicator, or initials (lqh).", "LIST"
    ),
    setting("regularization", "Multiplier on Maxent's penalties; higher is smoother.", "X", type=float),
    setting("penalty_constant", "One constant for all feature classes, instead of Maxent's tables.", "X", type=float),
    setting("tune", "Choose the features and the penalty by held-out gain."),
    setting("select", "Keep this many variables, by recursive elimination.", "K|auto"),
    setting("max_correlation", "Of two variables correlated above this, keep the stronger.", "R", type=float),
)

folds = together(
    setting("folds", "Number of folds.", "N", type=int),
    setting("block_size", "Side of the spatial blocks.  [default: from the records' extent]", "KM", type=float),
    setting(
        "cv_reference",
        "What held-out presences are scored against.  [default: the bias method's own]",
        type=click.Choice(choices.REFERENCES),
    ),
)
