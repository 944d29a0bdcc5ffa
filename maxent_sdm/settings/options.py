"""Declaring an option once: its default, the values it takes, and its help.

An option is a field of a dataclass that derives from `Options`. The command line, `--help`, the Python functions'
signatures and the checks of values are all made from that field.
"""

import math
import os
from collections.abc import Callable, Iterable
from dataclasses import Field, dataclass, field, fields
from pathlib import Path
from typing import Any

from maxent_sdm.errors import InputError

PathLike = str | Path


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def as_list(value: Any) -> tuple[Any, ...]:
    """One name or path stands for a list of one, and None for an empty one."""
    if value is None:
        return ()
    return (value,) if isinstance(value, str) or not hasattr(value, "__iter__") else tuple(value)


class _BrokenRule(Exception):
    """Holds what the value must be. `Options` adds the option's name and the value."""


def require(holds: object, rule: str) -> None:
    """For a kind's `convert`. `rule` completes the sentence "--option must be ..."."""
    if not holds:
        raise _BrokenRule(rule)


@dataclass(frozen=True)
class Kind:
    """The values that an option takes."""

    convert: Callable[[Any], Any]
    """Checks a value, and returns it in its usual type."""
    typed_as: type = str
    """What a word of the command line is first read as: bool, int, float, str or Path."""
    repeatable: bool = False
    comma_separated: bool = False
    choices: tuple[str, ...] = ()


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _switch(value: Any) -> bool:
    require(isinstance(value, int) and value in (0, 1), "true or false, without quotes")
    return bool(value)


def _text(value: Any) -> str:
    require(isinstance(value, str | os.PathLike), "text")
    return os.fspath(value)


def _name(value: Any) -> str:
    require(isinstance(value, str | os.PathLike) and os.fspath(value), "text, and not empty")
    return os.fspath(value)


def _names(value: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(_name, as_list(value))))


SWITCH = Kind(_switch, bool)
TEXT = Kind(_text)
PATH = Kind(_name, Path)
PATHS = Kind(_names, Path, repeatable=True)
NAMES = Kind(_names, repeatable=True)
NAME_LIST = Kind(_names, repeatable=True, comma_separated=True)


def one_of(choices: tuple[str, ...]) -> Kind:
    def convert(value: Any) -> str:
        require(value in choices, f"one of {', '.join(choices)}")
        return value

    return Kind(convert, choices=choices)


def whole(least: int, most: float = math.inf) -> Kind:
    def convert(value: Any) -> int:
        rule = f"{least} or more" if most == math.inf else f"from {least} to {most:,}"
        require(is_number(value) and isinstance(value, int), "a whole number")
        require(least <= value <= most, rule)
        return value

    return Kind(convert, int)


def number(least: float | None = None) -> Kind:
    def convert(value: Any) -> float:
        rule = "a number" if least is None else f"{least:g} or more"
        require(is_number(value) and (least is None or value >= least), rule)
        return float(value)

    return Kind(convert, float)


def above(least: float, most: float = math.inf) -> Kind:
    def convert(value: Any) -> float:
        require(is_number(value) and least < value < math.inf, f"a number above {least:g}")
        require(value <= most, f"at most {most:g}")
        return float(value)

    return Kind(convert, float)


@dataclass(frozen=True)
class Option:
    default: Any
    kind: Kind
    help: str
    metavar: str | None
    group: "Group"

    def as_field(self) -> Any:
        return field(default=self.default, metadata={"option": self})


@dataclass(frozen=True)
class Group:
    """A heading of `--help`. Calling it declares an option under that heading."""

    title: str

    def __call__(self, default: Any, kind: Kind, help: str, metavar: str | None = None) -> Any:
        return Option(default, kind, help, metavar, self).as_field()


MAIN = Group("Start with these")
RECORDS = Group("Choosing and cleaning the records")
VARIABLES = Group("Choosing the variables")
BACKGROUND = Group("Study area and background")
BIAS = Group("Correcting for where people looked")
MODEL = Group("The model")
VALIDATION = Group("Testing the model")
FUTURES = Group("Other climates")
RANGES = Group("Ranges and their areas")
OUTPUT = Group("Maps and reports")
READING = Group("Reading unusual files")
RUNNING = Group("Running")
GROUPS = (MAIN, RECORDS, VARIABLES, BACKGROUND, BIAS, MODEL, VALIDATION, FUTURES, RANGES, OUTPUT, READING, RUNNING)


@dataclass(frozen=True, kw_only=True)
class Options:
    """A set of options, whose values are checked as it is made."""

    def __post_init__(self) -> None:
        for name in self.declared():
            object.__setattr__(self, name, self.check(name, getattr(self, name)))

    @classmethod
    def declared(cls) -> dict[str, Option]:
        return {each.name: each.metadata["option"] for each in fields(cls)}

    @classmethod
    def check(cls, name: str, value: Any) -> Any:
        """One option's value in its usual type, or an error that shows the value and the rule."""
        option = cls._option(name)
        if value is None and option.default is None:
            return None
        if hasattr(value, "item") and getattr(value, "ndim", None) == 0:
            value = value.item()  # a numpy scalar
        try:
            if option.kind.typed_as in (int, float) and isinstance(value, str):
                require(not any(map(str.isdigit, value)), "a plain number, without quotes")
            return option.kind.convert(value)
        except _BrokenRule as rule:
            shown = ",".join(map(str, value)) if isinstance(value, tuple | list) else value
            raise InputError(f"{flag(name)} must be {rule}, not {shown!r}.") from None

    @classmethod
    def shared(cls, name: str) -> Any:
        """Declare, in another set, the option that this set has under `name`."""
        return cls._option(name).as_field()

    @classmethod
    def described(cls, names: Iterable[str]) -> str:
        """A line on each of these options, for a docstring."""
        return "".join(f"{name}: {cls._option(name).help}\n" for name in names)

    @classmethod
    def _option(cls, name: str) -> Option:
        declaration: Field[Any] = cls.__dataclass_fields__[name]
        return declaration.metadata["option"]
