"""sdm check"""

from typing import Any

import click

from maxent_sdm.cli import options
from maxent_sdm.cli.console import print_table, reporting
from maxent_sdm.cli.options import PATH
from maxent_sdm.cli.settings_input import gather_settings

_PAIRS_SHOWN = 45
"""All the pairs of ten variables. Past that, only strong correlations are listed."""


@click.command("check")
@options.fit_inputs
@click.option("--output", type=PATH, metavar="FILE.csv", help="Write each record's fate here, as in records.csv.")
@options.overwrite
@reporting
def command(**given: Any) -> None:
    """Read the inputs as fit would, and show what was found.

    It lists the columns chosen, the records dropped and why, the variables and their correlations, and warns of
    likely faults. --layers and --background are optional.

    \b
      sdm check --occurrences gbif.zip
      sdm check --occurrences sloth.csv --layers env/ --output records.csv
    """
    from maxent_sdm.commands.check import STRONG_CORRELATION, check

    settings, _, output = gather_settings(given, for_command="check")
    found = check(settings, output, overwrite=given["overwrite"])
    pairs = [
        pair
        for rank, pair in enumerate(found.correlations)
        if rank < _PAIRS_SHOWN or abs(pair["r"]) >= STRONG_CORRELATION
    ]
    some = f" (the strongest {len(pairs)} of {len(found.correlations)} pairs)" if pairs != found.correlations else ""
    sections = {
        "Columns": found.columns,
        "Records": found.fates,
        "Species": found.species,
        "Grid": found.grid,
        "Variables over the background": found.variables,
        f"Correlations over the background{some}": pairs,
    }
    for index, (title, rows) in enumerate((title, rows) for title, rows in sections.items() if rows):
        click.secho(("\n" if index else "") + title, bold=True)
        print_table(rows)
