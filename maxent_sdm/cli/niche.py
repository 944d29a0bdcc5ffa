"""The commands that describe records without fitting a model: `sdm niche` and `sdm extent`."""

from pathlib import Path
from typing import Any

import click

from maxent_sdm.cli import console
from maxent_sdm.cli.options import Command, declared_options, path_option, typed
from maxent_sdm.notices import note
from maxent_sdm.settings.execution import Execution
from maxent_sdm.settings.niches import EXTENT_SETTINGS, NICHE_SETTINGS, NicheOptions
from maxent_sdm.settings.settings import Settings

_output_folder = path_option("--output", "DIR", "Folder for the results.", required=True)


@click.command("niche", cls=Command)
@declared_options(Settings.declared(), *NICHE_SETTINGS)
@declared_options(NicheOptions.declared())
@_output_folder
@declared_options(Execution.declared(), "jobs", "overwrite")
@console.reporting
def niche(output: Path, jobs: int | None, overwrite: bool, **options: Any) -> None:
    """Measure how much niches overlap, and test whether they differ.

    A group has a background of its own with --buffer, with --by-zones, or if --background has the column of --by.

    \b
      sdm niche --occurrences weed.csv --layers env/ --by range --reference native --buffer 500 --output niche/
    """
    from maxent_sdm.commands.niche import run_niche

    own = NicheOptions(**{name: options.pop(name) for name in NicheOptions.declared()})
    rows = run_niche(Settings(**typed(options)), own, output, Execution(jobs=jobs, overwrite=overwrite))
    _show(rows, output, ["a", "b", "schoener_d", "expansion", "unfilling", "equivalency_p", "similarity_p"])


@click.command("extent", cls=Command)
@declared_options(Settings.declared(), *EXTENT_SETTINGS)
@_output_folder
@declared_options(Execution.declared(), "overwrite")
@console.reporting
def extent(output: Path, overwrite: bool, **options: Any) -> None:
    """Measure the Red List's extent of occurrence and area of occupancy. It needs no layers, and assigns no category.

    \b
      sdm extent --occurrences gbif.zip --output extent/
    """
    from maxent_sdm.commands.extent import run_extent

    _show(run_extent(Settings(**typed(options)), output, overwrite=overwrite), output)


def _show(rows: list[dict[str, Any]], output: Path, columns: list[str] | None = None) -> None:
    if console.is_chatty():
        console.print_table(rows, columns)
    note(f"Results are in {output}; start with {output / 'report.html'}")
