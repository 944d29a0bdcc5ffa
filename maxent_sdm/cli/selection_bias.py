"""`sdm selection-bias`."""

from typing import Any

import click

from maxent_sdm.cli import console, fit_options, options
from maxent_sdm.cli.settings_input import command_line, gather_settings
from maxent_sdm.errors import InputError, RunError
from maxent_sdm.notices import note
from maxent_sdm.settings import choices

_SHOWN = ("species", "protocol", "name", "train_auc", "auc", "gain", "compared_with", "auc_difference", "auc_p")


@click.command("selection-bias")
@fit_options.output
@options.fit_inputs
@fit_options.model
@click.option(
    "--repeats", default=choices.SELECTION_BIAS_REPEATS, show_default=True, metavar="N", help="Splits of the records."
)
@click.option(
    "--cv", type=click.Choice(choices.CV_METHODS), help="spatial splits the records by blocks.  [default: at random]"
)
@fit_options.folds
@options.setting("report", "Write report.html.")
@click.option("--no-map", is_flag=True, hidden=True, expose_value=False)  # true anyway, so fit's options can be reused
@options.jobs
@options.scheduler
@options.overwrite
@console.reporting
def command(repeats: int, **given: Any) -> None:
    """Measure how much selecting variables inflates results (Singhi & Liu 2006).

    \b
      sdm selection-bias --layers env/ --occurrences sloth.csv --select 3 --output bias/
    """
    from maxent_sdm.commands.selection_bias import run_selection_bias

    settings, execution, output = gather_settings(given, "selection-bias")
    assert output is not None
    if "folds" in options.typed_options() and not (settings.tune or settings.select == "auto"):
        raise InputError("--folds has no effect here without --tune or --select auto: the records are split in three.")
    tables = run_selection_bias(settings, output, repeats, execution, command_line())
    if console.is_chatty():
        console.print_table(tables.protocols, _SHOWN)
    note(f"Results are in {output}.")
    if tables.failed:
        raise RunError(f"Not measured: {', '.join(tables.failed)}. The warnings above say why.")
