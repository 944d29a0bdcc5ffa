"""The commands that start from records: `sdm check`, `sdm fit` and `sdm selection-bias`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from maxent_sdm.cli import console
from maxent_sdm.cli.options import PATH, Command, command_line, declared_options, path_option, typed
from maxent_sdm.errors import InputError, RunError
from maxent_sdm.notices import collected, listed, note
from maxent_sdm.settings.choices import MOST_REFITS, SELECTION_BIAS_REPEATS
from maxent_sdm.settings.execution import Execution
from maxent_sdm.settings.options import MODEL, OUTPUT, RUNNING, VALIDATION, Option, whole
from maxent_sdm.settings.settings import Settings

_SUMMARY_SHOWN = (
    "species", "status", "presences", "bias", "terms", "gain", "cv_auc", "cv_auc_sd", "cv_reference", "null_p",
    "cv_survey_auc", "cv_survey_log_loss", "cv_prevalence_log_loss", "concerns",
)  # fmt: skip
_PROTOCOLS_SHOWN = (
    "species", "protocol", "name", "train_auc", "auc", "gain", "compared_with", "auc_difference", "auc_p"
)  # fmt: skip

_SETTINGS, _EXECUTION = Settings.declared(), Execution.declared()
_INPUTS = {name: option for name, option in _SETTINGS.items() if option.group not in (MODEL, VALIDATION, OUTPUT)}
_AS_THE_RUN: dict[str, dict[str, Any]] = {
    "labels": {},
    "figure_format": {"help": "Save figures as any of png, svg and pdf.  [default: as the run did]"},
    "dpi": {"default": None, "help": "Resolution of the PNG figures, in dots per inch.  [default: the run's]"},
}
_output_folder = path_option("--output", "DIR", "Folder for the results.  [required]")
_config = path_option("--config", "FILE", "Read options from TOML, such as a run's settings.toml.", group=RUNNING)


@click.command("check", cls=Command)
@declared_options(_INPUTS)
@path_option("--output", "FILE.csv", "Write what became of each record here, as in records.csv.")
@_config
@declared_options(_EXECUTION, "overwrite")
@console.reporting
def check(**options: Any) -> None:
    """Read the inputs as fit would, and show what was found.

    It lists the columns chosen, the records that are dropped or flagged, the variables and their strong
    correlations, and ends with what needs attention. --layers and --background are optional.

    \b
      sdm check --occurrences gbif.zip
      sdm check --occurrences sloth.csv --layers env/ --output records.csv
    """
    from maxent_sdm.commands import check as command

    settings, _, _ = _configured(options, needs_sites=False)  # a --config file's output is the fit's folder
    with collected() as told:
        study = command.check(settings, options["output"], overwrite=options["overwrite"])
    for index, (title, rows) in enumerate(command.describe(study, told, all_pairs=console.is_verbose()).items()):
        click.secho(("\n" if index else "") + title, bold=True)
        console.print_table(rows)


@click.command("fit", cls=Command)
@declared_options(_SETTINGS)
@_output_folder
@_config
@declared_options(_EXECUTION)
@console.reporting
def fit(**options: Any) -> None:
    """Fit a model for each species; write maps, scores and reports.

    The first example is all that most studies need. The defaults clean the records, recognise class layers and
    correct for sampling bias where the data allow it, and each says what it did and how to undo it.

    \b
      sdm fit --layers env/ --occurrences gbif.zip --output run/
      sdm fit --layers env/ --occurrences gbif.zip --target-group mammals.zip --output run/
      sdm fit --config run/settings.toml --output again/
    """
    from maxent_sdm.commands.fit.run import fit_run
    from maxent_sdm.store.run_folder import RunFolder

    settings, execution, output = _configured(options)
    output = _required(output)
    summary = fit_run(settings, output, execution, command_line())
    if console.is_chatty():
        console.print_table(summary.rows, [name for name in _SUMMARY_SHOWN if any(name in row for row in summary.rows)])
    run = RunFolder(output)
    note(f"Results are in {output}" + (f"; start with {run.report}" if settings.report else "."))
    if failed := summary.failed:
        raise RunError(
            f"{len(failed):,} of {len(summary.rows):,} species failed ({listed(failed, 6)}). {run.summary} says why."
        )


@click.command("report", cls=Command)
@click.argument("run", type=PATH)
@declared_options({name: replace(_SETTINGS[name], **as_run) for name, as_run in _AS_THE_RUN.items()})
@declared_options(_EXECUTION, "jobs")
@console.reporting
def report(run: Path, jobs: int | None, **options: Any) -> None:
    """Draw a run's pages and figures again, from the results in its folder.

    It reads none of the run's inputs, and fits nothing.

    \b
      sdm report run/ --labels labels.csv --figure-format pdf
    """
    from maxent_sdm.commands.report import report as draw

    note(f"The reports were drawn again; start with {draw(run, typed(options), Execution(jobs=jobs))}")


_SPLITTING = {
    "repeats": Option(
        SELECTION_BIAS_REPEATS, whole(2, MOST_REFITS), "Number of splits of the records.", "N", VALIDATION
    ),
    "cv": replace(_SETTINGS["cv"], default=None, help="spatial splits the records by blocks.  [default: at random]"),
    "report": replace(_SETTINGS["report"], help="Write report.html."),
}
_ONLY_FOR_FIT = ("select_protocol", "ensemble", "geography")


@click.command("selection-bias", cls=Command)
@declared_options({name: each for name, each in _INPUTS.items() if name != "survey"})
@_output_folder
@declared_options({name: each for name, each in _SETTINGS.items() if each.group == MODEL and name not in _ONLY_FOR_FIT})
@declared_options(_SPLITTING)
@declared_options(_SETTINGS, "folds", "block_size", "cv_reference")
@click.option("--no-map", is_flag=True, hidden=True, expose_value=False)  # true anyway, so fit's options can be reused
@_config
@declared_options(_EXECUTION, "jobs", "scheduler", "overwrite")
@console.reporting
def selection_bias(repeats: int, **options: Any) -> None:
    """Measure how much selecting variables inflates results (Singhi & Liu 2006).

    \b
      sdm selection-bias --layers env/ --occurrences sloth.csv --select 3 --output bias/
    """
    from maxent_sdm.commands.selection_bias import run_selection_bias

    settings, execution, output = _configured(options, defaults={"cv": "random"})  # as the paper's protocols split
    output = _required(output)
    if "folds" in typed(options) and not (settings.tune or settings.select == "auto"):
        raise InputError("--folds has no effect here without --tune or --select auto: the records are split in three.")
    summary = run_selection_bias(settings, output, repeats, execution, command_line())
    if console.is_chatty():
        console.print_table(summary.protocols, _PROTOCOLS_SHOWN)
    note(f"Results are in {output}.")
    if summary.failed:
        raise RunError(f"Not measured: {', '.join(summary.failed)}. The warnings above say why.")


def _configured(
    options: Mapping[str, Any], *, defaults: Mapping[str, Any] | None = None, needs_sites: bool = True
) -> tuple[Settings, Execution, Path | None]:
    """The typed options over those of --config, over `defaults`."""
    from maxent_sdm.store.settings_file import configure

    given = typed(options)
    config = given.pop("config", None)
    return configure(given, config, defaults=defaults, needs_sites=needs_sites)


def _required(output: Path | None) -> Path:
    if output is None:
        raise click.UsageError("Missing option '--output'.")
    return output
