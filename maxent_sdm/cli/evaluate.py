"""sdm evaluate"""

from pathlib import Path
from typing import Any

import click

from maxent_sdm.cli import options
from maxent_sdm.cli.console import print_table, reporting
from maxent_sdm.cli.options import PATH


@click.command("evaluate")
@options.model
@click.option("--sites", type=PATH, metavar="FILE", required=True, help="The survey: presences and absences.")
@options.layers
@click.option("--background", type=PATH, metavar="FILE", help="Points that stand in for absences.")
@options.species
@click.option("--output", type=PATH, metavar="FILE.csv", help="Write the scores here instead of printing them.")
@click.option("--report", type=PATH, metavar="FILE.html", help="Also write ROC and calibration plots.")
@options.clamp
@options.rename
@options.table_reading
@click.option("--presence-column", metavar="NAME", help="Column of presences and absences.  [default: found by name]")
@options.raster_reading
@options.overwrite
@reporting
def command(model: Path, sites: Path, **given: Any) -> None:
    """Score models against an independent survey.

    The survey has a 0/1 column named after each species, or a species column and a presence column, or just a
    presence column when there is one model. The variables come from --layers, or else from the survey's own columns.

    \b
      sdm evaluate run/ --sites survey.csv --layers env/
      sdm evaluate run/ --sites new_records.csv --background points.csv --layers env/ --output scores.csv
    """
    from maxent_sdm.commands.evaluate import evaluate

    rows = evaluate(model, sites, **given)
    if given["output"] is None:
        print_table(rows)
