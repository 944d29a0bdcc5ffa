"""The `sdm` command."""

import atexit
import gc
import importlib
import os

import click

from maxent_sdm.version import __version__

# Listing the commands imports none of them, so that `sdm --help` is quick.
_COMMANDS = {
    "check": ("fit", "Read the inputs as fit would, and show what was found."),
    "fit": ("fit", "Fit a model for each species; write maps, scores and reports."),
    "report": ("fit", "Draw a run's pages and figures again."),
    "predict": ("predict", "Apply models to sites, other regions or other climates."),
    "evaluate": ("predict", "Score models against an independent survey."),
    "compare": ("predict", "Test whether two runs, or two evaluations, differ."),
    "selection-bias": ("fit", "Measure how much selecting variables inflates results."),
    "niche": ("niche", "Measure how much niches overlap, and test whether they differ."),
    "extent": ("niche", "Measure the Red List's extent of occurrence and area of occupancy."),
    "simulate": ("simulate", "Make a virtual landscape with known species and biased records."),
    "export": ("predict", "Write models as Java Maxent .lambdas files."),
    "maxent": ("maxent", "Run a Java Maxent command line."),
}
"""For each command, its module in this folder and its line of help."""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = importlib.import_module(f"maxent_sdm.cli.{_COMMANDS[cmd_name][0]}")
        return getattr(module, cmd_name.replace("-", "_"))

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="sdm")
@click.option("--quiet/--no-quiet", hidden=True)
@click.option("--verbose/--no-verbose", hidden=True)
def sdm(quiet: bool, verbose: bool) -> None:
    """Species distribution models by maximum entropy, corrected for where people looked.

    \b
      sdm fit --layers env/ --occurrences gbif.zip --output run/
      sdm evaluate run/ --sites survey.csv --layers env/
    """


def main() -> None:
    # Work is split by species and by window. BLAS threads would only compete, and would change the last digits.
    for name in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[name] = "1"
    # Imports make very many objects and next to no garbage. Collecting less, and not at exit, saves about 0.1 s.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    sdm(prog_name="sdm")
