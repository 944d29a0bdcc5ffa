"""`sdm export`."""

from pathlib import Path

import click

from maxent_sdm.cli import console, options
from maxent_sdm.notices import counted, note


@click.command("export")
@options.model
@click.option("--output", required=True, type=options.PATH, metavar="DIR", help="Folder for the .lambdas files.")
@options.species
@click.option("--drop-cap/--no-drop-cap", help="Export approx-factor models without the cap, which the format lacks.")
@options.overwrite
@console.reporting
def command(model: Path, output: Path, species: tuple[str, ...], drop_cap: bool, overwrite: bool) -> None:
    """Write models as .lambdas files that Java Maxent can project.

    MODEL is a run folder, one species' folder or a model.json.

    \b
      sdm export run/ --output lambdas/
    """
    from maxent_sdm.commands.export import export

    written = export(model, output, species=species, drop_cap=drop_cap, overwrite=overwrite)
    note(f"Wrote {counted(len(written), '.lambdas file')} to {output}")
