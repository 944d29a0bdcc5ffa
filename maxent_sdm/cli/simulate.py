"""`sdm simulate`."""

from typing import Any

import click

from maxent_sdm.cli import options
from maxent_sdm.cli.console import reporting


def _size(name: str, help: str) -> options.Decorator:
    return click.option(name, type=int, metavar="N", help=help)


@click.command("simulate")
@click.option("--output", required=True, type=options.PATH, metavar="DIR", help="Folder for the simulated data.")
@options.setting(
    "layers", "Use this real landscape: a folder of rasters, or one file. Repeatable.", "PATH", type=options.PATH
)
@options.setting(
    "categorical", "A layer whose values are classes. Repeatable.", "NAME", callback=options.comma_separated
)
@options.raster_reading
@_size("--species-count", "Species, in two groups.  [default: 8]")
@_size("--records", "Presence records of each species.  [default: 250]")
@_size("--survey-sites", "Sites in the unbiased survey.  [default: 1500]")
@_size("--width", "Columns of the virtual landscape.  [default: 240]")
@_size("--height", "Rows of the virtual landscape.  [default: 180]")
@options.seed
@options.overwrite
@reporting
def command(**given: Any) -> None:
    """Make a virtual landscape, species with known distributions, biased records and an unbiased survey.

    The records crowd around towns and roads. truth/ holds each species' true probability of presence.

    \b
      sdm simulate --output sim/
      sdm fit --layers sim/layers --categorical soil --occurrences sim/occurrences.csv \\
              --group-column group --output run/
      sdm evaluate run/ --sites sim/survey.csv --layers sim/layers
    """
    from maxent_sdm.commands.simulate import simulate

    simulate(**{name: value for name, value in given.items() if value is not None})
