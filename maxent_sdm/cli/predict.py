"""`sdm predict`."""

from pathlib import Path
from typing import Any

import click

from maxent_sdm.cli import options
from maxent_sdm.cli.console import reporting
from maxent_sdm.errors import InputError
from maxent_sdm.notices import counted, note
from maxent_sdm.settings.settings import flag

_FOR_BOTH = ("species", "scale", "clamp", "rename", "nodata", "align", "overwrite")
_FOR_SITES = ("x_column", "y_column", "crs")
_FOR_MAPS = ("scenario", "novelty", "threshold", "study_area", "report", "scheduler")


@click.command("predict")
@options.model
@click.option(
    "--output", required=True, type=options.PATH, metavar="PATH", help="A folder for maps; a CSV file with --sites."
)
@options.layers
@click.option("--sites", type=options.PATH, metavar="FILE", help="Predict at this table's rows instead of mapping.")
@options.species
@options.scale
@options.clamp
@options.rename
@click.option(
    "--scenario", multiple=True, metavar="NAME=PATH", help="Layers that replace those of the same name. Repeatable."
)
@click.option("--novelty/--no-novelty", help="Map where conditions are outside the training range (MESS).")
@click.option(
    "--threshold",
    metavar="RULE|NUMBER",
    help="Write range maps and their areas: mtp, p10, max-sss, equal-ss, or a cloglog value.",
)
@options.setting(
    "study_area", "Limit ranges and areas to these polygons, or this mask raster.", "FILE", type=options.PATH
)
@click.option(
    "--report/--no-report",
    default=None,
    help="Write report.html.  [default: with --scenario, --novelty or --threshold]",
)
@options.setting("x_column", "Column of longitudes or eastings in --sites.  [default: found by name]", "NAME")
@options.setting("y_column", "Column of latitudes or northings in --sites.  [default: found by name]", "NAME")
@options.setting("crs", "Coordinate system of --sites, such as EPSG:32633.", "CRS")
@options.raster_reading
@options.jobs
@options.scheduler
@options.overwrite
@reporting
def command(model: Path, output: Path, layers: tuple[Path, ...], sites: Path | None, **given: Any) -> None:
    """Apply models to sites, other regions or other climates.

    MODEL is a run folder, one species' folder, a model.json or a Java Maxent .lambdas file.

    \b
      sdm predict run/ --layers env/ --output maps/
      sdm predict run/ --layers env/ --scenario ssp585=future.tif --novelty --threshold p10 --output maps/
      sdm predict run/ --sites plots.csv --layers env/ --output scores.csv
    """
    if sites is not None:
        _refuse(given, _FOR_MAPS, "is for maps, and has no effect with --sites. Leave one of them out.")
        _predict_sites(model, sites, output, layers, given)
    elif layers:
        _refuse(given, _FOR_SITES, "describes the table of --sites, and has no effect on maps. Leave it out.")
        _predict_maps(model, layers, output, given)
    else:
        raise InputError("Say where to predict: --layers for maps, or --sites for a table.")


def _refuse(given: dict[str, Any], names: tuple[str, ...], reason: str) -> None:
    for name in names:
        if given[name]:
            raise InputError(f"{flag(name)} {reason}")


def _predict_sites(model: Path, sites: Path, output: Path, layers: tuple[Path, ...], given: dict[str, Any]) -> None:
    from maxent_sdm.commands.predict_sites import predict_sites

    chosen = {name: given[name] for name in (*_FOR_BOTH, *_FOR_SITES)}
    predict_sites(model, sites, output, layers=layers, **chosen)


def _predict_maps(model: Path, layers: tuple[Path, ...], output: Path, given: dict[str, Any]) -> None:
    from maxent_sdm.cli.settings_input import command_line
    from maxent_sdm.commands.predict_maps import REPORT_FILE, project

    if output.suffix.lower() in (".csv", ".tif", ".tiff", ".asc"):
        raise InputError(f"--output must be a folder for maps, not {output}. For a table of predictions, add --sites.")
    chosen = {name: given[name] for name in (*_FOR_BOTH, *_FOR_MAPS, "jobs")}
    summary = project(model, layers, output, scenarios=chosen.pop("scenario"), command=command_line(), **chosen)
    report = output / REPORT_FILE
    count = counted(len(summary.species), "species", "species")
    note(f"Maps of {count} are in {output}" + (f"; start with {report}" if report.is_file() else ""))
