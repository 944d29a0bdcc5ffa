"""The grammar of Java Maxent's command line."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from maxent_sdm.errors import InputError
from maxent_sdm.java.flags import CHOICES, IGNORED, LETTERS, TEST_RULES, UNSUPPORTED, Flags, Value
from maxent_sdm.notices import warn

_EFFECTIVE: dict[str, Any] = {field.name: field.default for field in fields(Flags) if field.name != "typed"}
_DEFAULTS: dict[str, Value] = _EFFECTIVE | IGNORED | {name: value for name, (value, _) in UNSUPPORTED.items()}
_BARE_CHOICES = {choice.lower(): name for name, choices in CHOICES.items() for choice in choices if choice}
_FOR_JAVA_ITSELF = re.compile(r"-(X?m[xs]|Xss)\d+[kmgKMG]?|-D[\w.]+=.*")
_LIMITS = {
    "randomtestpoints": (0, 99),
    "replicates": (1, 10_000),
    "threads": (1, 10_000),
    "timestep": (0, 2**31 - 1),
    "maximumbackground": (1, 2**31 - 1),
}


@dataclass(frozen=True)
class Call:
    flags: Flags
    projection: tuple[Path, Path, Path] | None = None
    """For density.Project: the model, the layers and the output."""


def parse_arguments(args: Sequence[str]) -> Call:
    words = [word for word in args if not _FOR_JAVA_ITSELF.fullmatch(word)]
    if words[:1] != ["density.Project"]:
        return Call(_flags(words[1:] if words[:1] == ["density.MaxEnt"] else words))
    if len(words) < 4:
        raise InputError("density.Project needs a .lambdas file, a folder of grids or an SWD file, and an output file.")
    return Call(_flags(words[4:]), (Path(words[1]), Path(words[2]), Path(words[3])))


def _flags(words: Sequence[str]) -> Flags:
    """Words apply from left to right."""
    given: dict[str, Any] = {}
    remaining = iter(words)
    for word in remaining:
        if word.strip():
            name, value = _letter(word, remaining, given) if word.startswith("-") else _word(word)
            given[name] = (*given.get(name, ()), value) if isinstance(_DEFAULTS[name], tuple) else value
    for name, (accepted, advice) in UNSUPPORTED.items():
        if given.get(name, accepted) != accepted:
            raise InputError(f"Maxent's flag {name} is not supported by sdm maxent. {advice}.")
    flags = Flags(**{name: value for name, value in given.items() if name in _EFFECTIVE}, typed=frozenset(given))
    _check_values(flags)
    _check_bias(flags)
    _check_test_data(flags)
    return flags


def _letter(word: str, remaining: Iterator[str], given: dict[str, Any]) -> tuple[str, Value]:
    name = LETTERS.get(word[1:])
    if name is None:
        raise _unknown(word)
    if isinstance(_DEFAULTS[name], bool):
        return name, not given.get(name, _DEFAULTS[name])
    if (text := next(remaining, None)) is None:
        raise InputError(f"{word} ({name}) needs a value after it.")
    return name, _value(name, text)


def _word(word: str) -> tuple[str, Value]:
    key, equals, text = word.partition("=")
    key = key.strip().lower()
    if key == "redoifexists":
        return "askoverwrite", bool(equals) and not _switch(key, text)
    if equals and key in _DEFAULTS:
        return key, _value(key, text)
    if not equals:
        for prefix in ("", "no", "dont"):
            if key.startswith(prefix) and isinstance(_DEFAULTS.get(key[len(prefix) :]), bool):
                return key[len(prefix) :], not prefix
        if key in _BARE_CHOICES:
            return _BARE_CHOICES[key], _value(_BARE_CHOICES[key], key)
        if key in _DEFAULTS:
            raise InputError(f"{word} needs a value. Write {key}=VALUE, with no space around the = sign.")
    raise _unknown(word)


def _unknown(word: str) -> InputError:
    if word.startswith("density."):
        return InputError(f"Maxent's tool {word} is not supported. sdm maxent has density.MaxEnt and density.Project.")
    if word in ("-jar", "-cp", "-classpath"):
        return InputError(f"{word} is an option of java, which sdm maxent replaces. Leave out {word} and its file.")
    switches = [f"no{name}" for name, default in _DEFAULTS.items() if isinstance(default, bool)]
    near = get_close_matches(
        word.lstrip("-").partition("=")[0].lower(), [*_DEFAULTS, *switches, "redoifexists"], 1, 0.7
    )
    if word.startswith("--"):  # the readers are shared, so their advice may name such an option
        advice = "Options that start with -- belong to sdm's other commands, such as sdm fit."
        advice += f" Did you mean {near[0]}, without dashes?" if near else ""
    elif near:
        advice = f"Did you mean {near[0]}{', without a dash' if word.startswith('-') else ''}?"
    elif word.startswith("-"):
        advice = "Give one letter after each dash."
    else:
        advice = "Check its spelling, and put quotes around a value that holds spaces."
    return InputError(f"'{word}' is not a flag of Maxent. {advice}")


def _value(name: str, text: str) -> Value:
    default = _DEFAULTS[name]
    if len(text) > 1 and text[0] == text[-1] == '"':
        text = text[1:-1]
    if isinstance(default, bool):
        return _switch(name, text)
    if isinstance(default, int | float):
        return _number(name, text, whole=isinstance(default, int))
    if name not in CHOICES:
        return text
    for choice in CHOICES[name]:
        if choice.lower() == text.strip().lower():
            return choice
    raise InputError(f"{name}={text} is not understood. Choose from: {'; '.join(filter(None, CHOICES[name]))}.")


def _switch(name: str, text: str) -> bool:
    if text.strip().lower() not in ("true", "false"):
        raise InputError(f"{name}={text} is not understood. Give true or false.")
    return text.strip().lower() == "true"


def _number(name: str, text: str, whole: bool) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value) or (whole and value % 1):
        raise InputError(
            f"{name}={text} is not understood. Give a {'whole number' if whole else 'number, such as 0.5'}."
        )
    return int(value) if whole else value


def _check_values(flags: Flags) -> None:
    for name, (low, high) in _LIMITS.items():
        if not low <= getattr(flags, name) <= high:
            raise InputError(f"{name}={getattr(flags, name)} is out of range. Give {low} to {high}.")
    if flags.betamultiplier < 0:
        raise InputError(f"betamultiplier={flags.betamultiplier:g} is out of range. Give 0 or more.")
    if flags.betamultiplier == 0:
        warn(
            "betamultiplier=0 fits without a penalty, so the model may fit the records too closely and rate other "
            "conditions as impossible. Use it only with a few features, such as linear ones.",
            "no-penalty",
        )
    if not 0 < flags.defaultprevalence < 1:
        raise InputError(f"defaultprevalence={flags.defaultprevalence:g} is out of range. Give between 0 and 1.")
    if not flags.logfile.strip(". ") or Path(flags.logfile).name != flags.logfile:
        raise InputError(f"logfile={flags.logfile} is not a plain file name. Give one such as maxent.log.")
    if flags.maximumiterations < _DEFAULTS["maximumiterations"]:  # type: ignore[operator]
        warn(f"maximumiterations={flags.maximumiterations} has no effect: the fit always runs to its optimum.")


def _check_bias(flags: Flags) -> None:
    if flags.biastype not in (0, 3, 7):
        raise InputError(f"biastype={flags.biastype} is not supported. Give 3 (factor out) or 7 (debias averages).")
    modes = [name for name in ("factorbiasout", "priordistribution", "debiasaverages") if getattr(flags, name)]
    if len(modes) > 1 or (modes and flags.biasfile not in ("", flags.bias_grid)):
        raise InputError(f"{' and '.join([*modes, 'biasfile'][:2])} each name a bias grid. Give one of them.")
    if flags.biastype and not flags.bias_grid:
        raise InputError(f"biastype={flags.biastype} corrects nothing without a bias grid. Add biasfile=GRID.")


def _check_test_data(flags: Flags) -> None:
    if flags.replicates > 1 and flags.replicatetype == "subsample" and not flags.randomtestpoints:
        raise InputError("replicatetype=subsample needs records to hold out. Add randomtestpoints=PERCENT.")
    if flags.applythresholdrule in TEST_RULES and not (
        flags.cross_validates or flags.testsamplesfile or flags.randomtestpoints
    ):
        raise InputError(
            f"applythresholdrule={flags.applythresholdrule} needs test data. Add testsamplesfile or randomtestpoints."
        )
    if flags.cross_validates:
        for name in ("randomtestpoints", "testsamplesfile"):
            if getattr(flags, name):
                warn(f"{name} has no effect, because cross-validation chooses the test records.")
    elif flags.randomtestpoints and flags.testsamplesfile:
        if flags.replicates > 1 and flags.replicatetype == "subsample":
            raise InputError("testsamplesfile would make every subsample replicate the same. Give one of the two.")
        warn("randomtestpoints has no effect, because testsamplesfile gives the test records.")
