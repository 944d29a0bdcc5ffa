"""`sdm simulate`."""

from pathlib import Path
from typing import Any

import click

from maxent_sdm.cli import console
from maxent_sdm.cli.options import Command, declared_options, path_option, typed
from maxent_sdm.settings.simulation import SimulateOptions


@click.command("simulate", cls=Command)
@path_option("--output", "DIR", "Folder for the simulated data.", required=True)
@declared_options(SimulateOptions.declared())
@console.reporting
def simulate(output: Path, **options: Any) -> None:
    """Make a virtual landscape, species with known distributions, biased records and an unbiased survey.

    The records crowd around towns and roads. truth/ holds each species' true probability of presence.

    \b
      sdm simulate --output sim/
      sdm fit --layers sim/layers --categorical soil --occurrences sim/occurrences.csv \\
              --group-column group --output run/
      sdm evaluate run/ --sites sim/survey.csv --layers sim/layers
    """
    from maxent_sdm.commands import simulate as command

    command.simulate(output, SimulateOptions(**typed(options)))
