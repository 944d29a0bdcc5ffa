"""Options that several commands share, each defined once."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from maxent_sdm.settings import choices
from maxent_sdm.settings.settings import DEFAULTS, flag

Decorator = Callable[[Any], Any]
PATH = click.Path(path_type=Path, readable=False)  # the readers explain a missing or unreadable file


def together(*decorators: Decorator) -> Decorator:
    def apply(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def typed_options() -> set[str]:
    """The names of the options that were given on the command line."""
    context = click.get_current_context()
    return {name for name in context.params if context.get_parameter_source(name) == click.ParameterSource.COMMANDLINE}


def setting(name: str, help: str, metavar: str | None = None, **details: Any) -> Decorator:
    """An option whose default comes from `Settings`."""
    default = DEFAULTS.get(name)
    if isinstance(default, bool):
        return click.option(f"{flag(name)}/--no-{flag(name)[2:]}", name, default=default, show_default=True, help=help)
    if isinstance(default, tuple):
        return click.option(flag(name), name, multiple=True, metavar=metavar, help=help, **details)
    return click.option(
        flag(name), name, default=default, show_default=bool(default), metavar=metavar, help=help, **details
    )


def comma_separated(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name.strip() for text in texts for name in text.split(",") if name.strip())


model = click.argument("model", type=PATH)
layers = setting("layers", "A folder of rasters, or one raster file. Repeatable.", "PATH", type=PATH)
species = setting("species", "Only this species. Repeatable.", "NAME")
scale = setting("scale", "Output scale.", type=click.Choice(choices.SCALES))
seed = setting("seed", "Seed of every random choice.", "N", type=int)
overwrite = click.option("--overwrite/--no-overwrite", help="Replace earlier results in --output.")
jobs = click.option("--jobs", type=int, metavar="N", help="Cores to use.  [default: all available]")
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler, over a shared file system."
)
clamp = click.option(
    "--clamp/--no-clamp",
    default=True,
    show_default=True,
    help="Hold variables to their training range, and approx-factor to its cap.",
)
rename = click.option(
    "--rename", multiple=True, metavar="LAYER=VARIABLE", help="Use a layer as a variable. Repeatable."
)

table_reading = together(
    setting("x_column", "Column of longitudes or eastings.  [default: found by name]", "NAME"),
    setting("y_column", "Column of latitudes or northings.  [default: found by name]", "NAME"),
    setting("species_column", "Column of species names.  [default: found by name]", "NAME"),
    setting("crs", "Coordinate system of the tables, such as EPSG:32633.", "CRS"),
)
raster_reading = together(
    setting("nodata", "The value that marks missing data where a file does not declare one.", "VALUE", type=float),
    setting("align", "Resample the other layers onto this layer's grid.", "LAYER"),
)
study_area = setting("study_area", "A GeoJSON, GeoPackage, shapefile or mask raster.", "FILE", type=PATH)

fit_inputs = together(
    setting("occurrences", "Presence records: a table, or a download as it arrived.", "FILE", type=PATH),
    layers,
    setting("background", "Background points. Without --layers, its columns are the variables.", "FILE", type=PATH),
    setting("background_size", "Cells drawn from the rasters.", "N", type=int),
    setting("area_weights", "Weight longitude-latitude cells by their true area."),
    species,
    setting("variables", "Use only these variables.", "A,B", callback=comma_separated),
    setting("exclude", "Leave these variables out.", "A,B", callback=comma_separated),
    setting("categorical", "A variable whose values are classes. Repeatable.", "NAME", callback=comma_separated),
    setting(
        "bias",
        "Correction for where people looked.  [default: approx-factor with a target group, factor with known effort, "
        "otherwise none]",
        type=click.Choice(choices.BIAS_METHODS),
    ),
    setting("target_group", "Records that show where people looked.  [default: all occurrences]", "FILE", type=PATH),
    setting("group_column", "A species' target group is the records that share its value here.", "NAME"),
    setting("bias_grid", "Known sampling effort, as a raster.", "RASTER", type=PATH),
    setting("bias_column", "Known sampling effort, as a column of both tables.", "NAME"),
    setting("keep_duplicates", "Keep several records of a species in one cell."),
    table_reading,
    raster_reading,
    study_area,
    setting("buffer", "Limit the background to this distance from each species' records.", "KM", type=float),
    setting("thin", "Keep a species' records at least this far apart.", "KM", type=float),
    setting("max_uncertainty", "Drop records whose position is less certain than this.", "M", type=float),
    setting("years", "Keep only the records of these years.", "FROM-TO"),
    seed,
    click.option("--config", type=PATH, metavar="FILE", help="Options from TOML, such as a run's settings.toml."),
)
