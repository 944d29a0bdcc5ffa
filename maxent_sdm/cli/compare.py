"""`sdm compare`."""

from pathlib import Path

import click

from maxent_sdm.cli import console, options


@click.command("compare")
@click.argument("first", metavar="A", type=options.PATH)
@click.argument("second", metavar="B", type=options.PATH)
@options.species
@click.option("--output", type=options.PATH, metavar="FILE.csv", help="Write the table here instead of printing it.")
@options.overwrite
@console.reporting
def command(first: Path, second: Path, species: tuple[str, ...], output: Path | None, overwrite: bool) -> None:
    """Test whether two runs, or two tables from sdm evaluate, differ. The difference is B minus A.

    \b
      sdm compare plain/ corrected/
      sdm compare plain.csv corrected.csv
    """
    from maxent_sdm.atomic import check_output_file
    from maxent_sdm.commands.compare import compare
    from maxent_sdm.errors import InputError
    from maxent_sdm.tables.writer import write_rows

    if output is None:
        if overwrite:
            raise InputError("--overwrite has no effect without --output.")
        console.print_table(compare(first, second, species))
    else:
        check_output_file(output, overwrite=overwrite, inputs=(first, second))
        write_rows(output, compare(first, second, species))
