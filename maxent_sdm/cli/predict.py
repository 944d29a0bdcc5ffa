"""The commands that start from fitted models: `sdm predict`, `evaluate`, `compare` and `export`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from maxent_sdm.cli import console
from maxent_sdm.cli.options import PATH, Command, command_line, declared_options, path_option, typed
from maxent_sdm.errors import InputError
from maxent_sdm.notices import counted, note
from maxent_sdm.settings.options import MAIN, SWITCH, Option, Options, flag
from maxent_sdm.settings.prediction import EvaluateOptions, MapOptions, PredictionOptions, PredictSitesOptions

if TYPE_CHECKING:
    from maxent_sdm.projection.results import ProjectionSummary

_MOST_ROWS_SHOWN = 60
_model = click.argument("model", type=PATH)
_species_and_overwrite = declared_options(PredictionOptions.declared(), "species", "overwrite")


@click.command("predict", cls=Command)
@_model
@path_option("--output", "PATH", "A folder for maps; a CSV file with --sites.", required=True)
@path_option("--sites", "FILE", "Predict at this table's rows instead of mapping.")
@declared_options(MapOptions.declared() | PredictSitesOptions.declared())
@console.reporting
def predict(model: Path, output: Path, sites: Path | None, **options: Any) -> None:
    """Apply models to sites, other regions or other climates.

    MODEL is a run folder, one species' folder, a model.json or a Java Maxent .lambdas file.

    \b
      sdm predict run/ --layers env/ --output maps/
      sdm predict run/ --layers env/ --scenario ssp585=future.tif --novelty --threshold p10 --output maps/
      sdm predict run/ --layers env/ --scenarios cmip6/ --threshold p10 --novelty \\
                  --dispersal 50 --zones reserves.gpkg --output maps/
      sdm predict run/ --sites plots.csv --layers env/ --output scores.csv
    """
    given = typed(options).items()
    if sites is not None:
        from maxent_sdm.commands.predict_sites import predict_sites

        reason = "is for maps, and has no effect with --sites. Leave one of them out."
        predict_sites(model, sites, output, PredictSitesOptions(**_taken_by(PredictSitesOptions, given, reason)))
    elif options["layers"]:
        from maxent_sdm.commands.predict_maps import predict_maps

        reason = "describes the table of --sites, and has no effect on maps. Leave it out."
        chosen = MapOptions(**_taken_by(MapOptions, given, reason))
        if output.suffix.lower() in (".csv", ".tif", ".tiff", ".asc"):
            raise InputError(
                f"--output must be a folder for maps, not {output}. For a table of predictions, add --sites."
            )
        _print_areas(predict_maps(model, output, chosen, command_line()))
    else:
        raise InputError("Say where to predict: --layers for maps, or --sites for a table.")


def _print_areas(summary: "ProjectionSummary") -> None:
    """All of areas.csv into a pipe. On a terminal, its main columns and those of the groups, in whole km²."""
    from maxent_sdm.projection.tables import AREAS_FILE, GROUPS_FILE, area_rows, group_rows

    if not (summary.threshold and console.is_chatty()):
        return
    if not sys.stdout.isatty():
        console.print_table(area_rows(summary))
        return
    wanted = {"threshold", "scenarios", "area_km2", "in_training_area_km2", "novel_km2", "zones_km2", "expected_km2"}
    wanted |= {"mean_km2", "min_km2", "max_km2"}
    if len(summary.species) > 1:
        wanted.add("species")
    if summary.plan.others:
        wanted |= {"scenario", "gained_km2", "lost_km2", "change_percent", "reachable_km2", "shift_km"}
    else:
        wanted |= {"area_low_km2", "area_high_km2"}
    for file, rows, more in ((AREAS_FILE, area_rows(summary), set()), (GROUPS_FILE, group_rows(summary), {"group"})):
        shown = [{name: _rounded(value) for name, value in row.items()} for row in rows[:_MOST_ROWS_SHOWN]]
        if shown:
            columns = [name for name in rows[0] if {name, name.removeprefix("mean_")} & (wanted | more)]
            console.print_table(shown, [name for name in columns if any(row[name] is not None for row in shown)])
            click.echo(f"{file} has all {len(rows):,} rows.\n" if len(rows) > len(shown) else "")


def _rounded(value: Any) -> Any:
    return round(value) if isinstance(value, float) and not 0 < abs(value) < 10 else value


def _taken_by(options: type[Options], given: Iterable[tuple[str, Any]], reason: str) -> dict[str, Any]:
    """The given options that this set has. Any other is refused for `reason`, unless it only switches something off."""
    taken = {}
    for name, value in given:
        if name in options.declared():
            taken[name] = value
        elif value:
            raise InputError(f"{flag(name)} {reason}")
    return taken


@click.command("evaluate", cls=Command)
@_model
@path_option("--sites", "FILE", "The survey: presences and absences.", required=True)
@declared_options(EvaluateOptions.declared())
@console.reporting
def evaluate(model: Path, sites: Path, **options: Any) -> None:
    """Score models against an independent survey.

    The survey has a 0/1 column named after each species, or a species column and a presence column, or just a
    presence column when there is one model. The variables come from --layers, or else from the survey's own columns.

    \b
      sdm evaluate run/ --sites survey.csv --layers env/
      sdm evaluate run/ --sites new_records.csv --background points.csv --layers env/ --output scores.csv
    """
    from maxent_sdm.commands import evaluate as command

    rows = command.evaluate(model, sites, EvaluateOptions(**typed(options)))
    if options["output"] is None:
        console.print_table(rows)


@click.command("compare", cls=Command)
@click.argument("first", metavar="A", type=PATH)
@click.argument("second", metavar="B", type=PATH)
@path_option("--output", "FILE.csv", "Write the table here instead of printing it.")
@_species_and_overwrite
@console.reporting
def compare(first: Path, second: Path, species: tuple[str, ...], output: Path | None, overwrite: bool) -> None:
    """Test whether two runs, or two tables from sdm evaluate, differ. The difference is B minus A.

    \b
      sdm compare plain/ corrected/
      sdm compare plain.csv corrected.csv
    """
    from maxent_sdm.commands import compare as command

    rows = command.compare(first, second, species, output=output, overwrite=overwrite)
    if output is None:
        console.print_table(rows)


_DROP_CAP = Option(False, SWITCH, "Export approx-factor models without the cap, which the format lacks.", None, MAIN)


@click.command("export", cls=Command)
@_model
@path_option("--output", "DIR", "Folder for the .lambdas files.", required=True)
@_species_and_overwrite
@declared_options({"drop_cap": _DROP_CAP})
@console.reporting
def export(model: Path, output: Path, species: tuple[str, ...], drop_cap: bool, overwrite: bool) -> None:
    """Write models as .lambdas files that Java Maxent can project.

    MODEL is a run folder, one species' folder or a model.json.

    \b
      sdm export run/ --output lambdas/
    """
    from maxent_sdm.commands import export as command

    written = command.export(model, output, species=species, drop_cap=drop_cap, overwrite=overwrite)
    note(f"Wrote {counted(len(written), '.lambdas file')} to {output}")
