"""`sdm fit`."""

from typing import Any

import click

from maxent_sdm.cli import console, fit_options, options
from maxent_sdm.cli.options import setting
from maxent_sdm.cli.settings_input import command_line, gather_settings
from maxent_sdm.errors import RunError
from maxent_sdm.notices import note
from maxent_sdm.settings import choices

_SHOWN = ("species", "status", "presences", "bias", "terms", "gain", "cv_auc", "cv_auc_sd", "cv_reference", "null_p")


@click.command("fit")
@fit_options.output
@options.fit_inputs
@fit_options.model
@setting(
    "select_protocol", "Which records select the variables, and which fit them.", type=click.Choice(choices.PROTOCOLS)
)
@setting("ensemble", "Average several kinds of maxent model, by one fixed recipe.")
@setting("cv", "How records are held out for validation.", type=click.Choice(choices.CV_METHODS))
@fit_options.folds
@setting("fold_column", "Column that gives each record's fold.", "NAME")
@setting("null_models", "Test the held-out AUC against this many models of random records.", "N", type=int)
@setting("jackknife", "Refit without, and with only, each variable.")
@setting("replicates", "Bootstrap refits, for a map of the standard deviation.", "N", type=int)
@options.scale
@setting("map", "Write each species' GeoTIFF.")
@setting("report", "Write the HTML reports, figures, importance.csv and responses.csv.")
@options.jobs
@options.scheduler
@options.overwrite
@click.option("--resume/--no-resume", help="Finish an interrupted run; finished species are not refitted.")
@console.reporting
def command(**given: Any) -> None:
    """Fit a model for each species; write maps, scores and reports.

    Needs --occurrences, --output, and --layers or --background.

    \b
      sdm fit --layers env/ --occurrences sloth.csv --categorical biome --output run/
      sdm fit --layers env/ --occurrences sloth.csv --target-group mammals.zip --output corrected/
      sdm fit --config run/settings.toml --output again/
    """
    from maxent_sdm.commands.fit.run import fit_run

    settings, execution, output = gather_settings(given)
    assert output is not None
    summary = fit_run(settings, output, execution, command_line())
    if console.is_chatty():
        console.print_table(summary.rows, [name for name in _SHOWN if any(name in row for row in summary.rows)])
    note(f"Results are in {output}" + (f"; start with {output / 'report.html'}" if settings.report else "."))
    if failed := summary.failed:
        raise RunError(
            f"{len(failed):,} of {len(summary.rows):,} species failed ({', '.join(failed[:5])}"
            f"{', …' if len(failed) > 5 else ''}). {output / 'summary.csv'} says why."
        )
