"""From a command's options to settings."""

import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from maxent_sdm.cli.options import typed_options
from maxent_sdm.settings.execution import Execution
from maxent_sdm.settings.settings import Settings


def gather_settings(options: Mapping[str, Any], for_command: str = "fit") -> tuple[Settings, Execution, Path | None]:
    from maxent_sdm.store.settings_file import configure

    typed = {name: options[name] for name in typed_options() & options.keys() - {"config"}}
    # The paper's protocols split the records at random.
    defaults = {"cv": "random"} if for_command == "selection-bias" else None
    settings, execution, output = configure(
        typed, options["config"], defaults=defaults, needs_sites=for_command != "check"
    )
    if for_command == "check":
        return settings, execution, typed.get("output")  # a file's output is the fit's folder
    if output is None:
        raise click.UsageError("Missing option '--output'.")
    return settings, execution, output


def command_line() -> str:
    return shlex.join(["sdm", *sys.argv[1:]])
