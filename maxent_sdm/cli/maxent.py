"""`sdm maxent`."""

import click

from maxent_sdm.cli import console
from maxent_sdm.java.arguments import parse_arguments
from maxent_sdm.java.flags import VERSION
from maxent_sdm.notices import failing_if_a_report_fails


# -h is Maxent's letter for hinge features.
@click.command("maxent", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
@console.reporting
def maxent(args: tuple[str, ...]) -> None:
    """Run a Java Maxent command line, and write Java Maxent's files.

    Put `sdm maxent` where a script has `java -jar maxent.jar`. The flags are those of Maxent 3.4.4: key=value, key or
    nokey for a switch, a bare choice such as logistic, and letters such as -s FILE. Earlier results are replaced only
    with redoifexists.

    \b
      sdm maxent -s sloth.csv -e layers/ -t biome -o out/
      sdm maxent samplesfile=sloth.csv environmentallayers=layers/ outputdirectory=out/ replicates=5 jackknife
      sdm maxent density.Project out/sloth.lambdas future/ future.asc
    """
    call = parse_arguments(args)
    if call.flags.printversion:
        click.echo(VERSION)
        return
    if call.flags.verbose:
        console.LOGGER.setLevel("DEBUG")
    if call.projection:
        from maxent_sdm.java.project import project_saved_model

        project_saved_model(*call.projection, call.flags)
    else:
        from maxent_sdm.java.run import run_maxent

        with failing_if_a_report_fails():
            run_maxent(call.flags, args)
