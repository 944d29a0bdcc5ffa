"""Checking what is given to the options of a fit that take more than a plain number or word."""

import math
from typing import Any

from maxent_sdm.errors import InputError
from maxent_sdm.settings import choices
from maxent_sdm.settings.options import TEXT, as_list, is_number, require, whole


def _items(value: Any) -> list[str]:
    """The items of a list, or of a text with commas."""
    items = [word.strip() for text in as_list(value) for word in str(text).split(",") if word.strip()]
    require(items or not as_list(value), "a list of one or more")  # an unset shell variable must not pass for none
    return items


def features(value: Any) -> str:
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else TEXT.convert(value)
    return ",".join(choices.parse_features(text) or ["auto"])


def feature_sets(value: Any) -> tuple[str, ...]:
    """Each set by its initials, in their usual order."""
    try:
        sets = [choices.parse_features(word) or () for word in _items(value)]
    except InputError:
        sets = [()]
    require(
        all(set(classes) - {"indicator"} for classes in sets), "sets of the initials l, q, p, h and t, such as lq,lqh"
    )
    return tuple(dict.fromkeys("".join(name[0] for name in classes) for classes in sets))


def multipliers(value: Any) -> tuple[float, ...]:
    try:
        values = [float(word) for word in _items(value)]
    except ValueError:
        values = [math.nan]
    require(all(0 < multiplier < math.inf for multiplier in values), "numbers above 0, such as 0.5,1,2")
    return tuple(sorted(set(values)))


def years(value: Any) -> str:
    text = str(value) if is_number(value) else TEXT.convert(value)
    choices.parse_years(text)
    return text


def periods(value: Any) -> str:
    text = str(value) if is_number(value) else TEXT.convert(value)
    choices.parse_periods(text)
    return text


def flags(value: Any) -> tuple[str, ...]:
    flags = {flag.lower() for flag in _items(value)}
    if unknown := sorted(flags - set(choices.FLAGS)):
        raise InputError(f"'{unknown[0]}' is not a flag. --drop and --keep take any of {', '.join(choices.FLAGS)}.")
    return tuple(flag for flag in choices.FLAGS if flag in flags)


def row_numbers(value: Any) -> tuple[int, ...]:
    words = _items(value)
    require(all(word.isdecimal() and int(word) > 0 for word in words), "row numbers of records.csv, such as 2,15")
    return tuple(sorted(set(map(int, words))))


def crs(value: Any) -> str:
    """An EPSG number, or a coordinate system from pyproj or rasterio, stands for its text."""
    return str(value) if is_number(value) or hasattr(value, "to_wkt") else TEXT.convert(value)


def encoding(value: Any) -> str:
    if not choices.is_encoding(TEXT.convert(value)):
        raise InputError(
            f"--encoding '{value}' is not a known encoding. Give a name such as cp1250, mac_roman or shift_jis."
        )
    return value


def figure_formats(value: Any) -> tuple[str, ...]:
    given = {kind.strip(".").lower() for kind in _items(value)}
    require(given and given <= set(choices.FIGURE_FORMATS), f"any of {','.join(choices.FIGURE_FORMATS)}")
    return tuple(kind for kind in choices.FIGURE_FORMATS if kind in given)


def select(value: Any) -> int | str:
    require(value == "auto" or (str(value).isdecimal() and int(value) > 0), "auto or a whole number above 0")
    return value if value == "auto" else int(value)


def replicates(value: Any) -> int:
    require(whole(0, choices.MOST_REFITS).convert(value) != 1, "2 or more, since one model has no spread")
    return value
