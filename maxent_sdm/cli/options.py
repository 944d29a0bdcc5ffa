"""Command-line options and their grouped help, made from the declarations in `settings`."""

import shlex
import sys
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import click

from maxent_sdm.settings.options import GROUPS, MAIN, RUNNING, Group, Kind, Option, flag

Decorator = Callable[[Any], Any]
PATH = click.Path(path_type=Path, readable=False)  # the readers explain a missing or unreadable file


class GroupedOption(click.Option):
    def __init__(self, *names: Any, group: Group, **details: Any) -> None:
        super().__init__(*names, **details)
        self.group = group


class Command(click.Command):
    """A command whose --help lists the options under their groups' headings."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        for group in GROUPS:
            members = [each for each in options if getattr(each, "group", RUNNING) == group]
            if lines := [line for each in members if (line := each.get_help_record(ctx))]:
                with formatter.section(group.title):
                    formatter.write_dl(lines)


def path_option(name: str, metavar: str, help: str, *, required: bool = False, group: Group = MAIN) -> Decorator:
    """An option that is an argument of the command's function, and so is not declared in `settings`."""
    details: dict[str, Any] = {"type": PATH, "metavar": metavar, "help": help, "required": required}
    return click.option(
        name, cls=GroupedOption, group=group, multiple=True, callback=partial(_one_value, None), **details
    )


def declared_options(declared: Mapping[str, Option], *only: str) -> Decorator:
    """Give a command these options, or `only` those named."""

    def apply(function: Any) -> Any:
        for name in reversed(only or list(declared)):
            function = _click_option(name, declared[name])(function)
        return function

    return apply


def _click_option(name: str, option: Option) -> Decorator:
    kind = option.kind
    details: dict[str, Any] = {"cls": GroupedOption, "group": option.group, "help": option.help}
    if kind.typed_as is bool:
        details |= {"default": option.default, "show_default": bool(option.default)}
        return click.option(f"{flag(name)}/--no-{flag(name)[2:]}", name, **details)
    if not kind.repeatable:
        details["callback"] = partial(_one_value, option.default)
        if option.default:
            details["help"] += f"  [default: {option.default}]"
    elif kind.comma_separated:
        details["callback"] = _split_at_commas
    word_type = click.Choice(kind.choices) if kind.choices else _word_type(kind)
    return click.option(flag(name), name, type=word_type, metavar=option.metavar, multiple=True, **details)


def _one_value(default: Any, context: click.Context, parameter: click.Parameter, values: tuple[Any, ...]) -> Any:
    """Left to itself, click keeps the last of several values and forgets the others."""
    distinct = list(dict.fromkeys(map(str, values)))
    if len(distinct) > 1:
        raise click.UsageError(f"{parameter.opts[0]} takes one value, and is given {' and '.join(distinct)}. Keep one.")
    return values[0] if values else default


def _word_type(kind: Kind) -> Any:
    if kind.typed_as is not Path:
        return kind.typed_as
    # As a Path, an empty word such as an unset shell variable would stand for the working folder.
    return PATH if kind.repeatable else click.Path(readable=False)


def _split_at_commas(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name.strip() for text in texts for name in text.split(",") if name.strip())


def typed(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a command's options that the user gave on the command line."""
    source = click.get_current_context().get_parameter_source
    return {name: value for name, value in options.items() if source(name) == click.core.ParameterSource.COMMANDLINE}


def command_line() -> str:
    return shlex.join(["sdm", *sys.argv[1:]])
