"""Read a table's variables: numbers with their missing values, and classes."""

from collections.abc import Iterable, Sequence

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Floats, Mask
from maxent_sdm.data.names import name_key
from maxent_sdm.data.sites import Variable
from maxent_sdm.errors import InputError
from maxent_sdm.tables import limits
from maxent_sdm.tables.column import Column
from maxent_sdm.tables.numbers import TEXT, read_number

_USUAL_NODATA = -9999
_SUSPECT_NODATA = (-32768, -99999, -999, 9999, 65535)


def read_variable(column: Column, variable: Variable, nodata: float | None, used: Mask | None = None) -> Floats:
    """NaN where it is missing. A class that is not among the variable's labels gets a code past them."""
    if not variable.labels:
        if variable.categorical and (column.has_text & ~column.remarks).sum() > column.has_number.sum():
            raise InputError(
                f"{column.place(column.has_text.argmax())} is a class name, but the classes of {variable.name} "
                "are numbers. Use the same codes everywhere."
            )
        return read_measurements(column, nodata, used)
    labels = column.labels()
    codes = {class_key(label, nodata): float(code) for code, label in enumerate(variable.labels)}
    keys = [class_key(name, nodata) for name in labels.names]
    return labels.spread((codes.setdefault(key, float(len(codes))) if key else np.nan for key in keys), np.nan)


def read_measurements(column: Column, nodata: float | None, used: Mask | None = None, guess: bool = True) -> Floats:
    """NaN where it is missing. With `guess`, so is a code such as 9999 that lies far from the other values."""
    values = column.numbers(used)
    values[(values == _USUAL_NODATA) | (np.abs(values) > 3e38)] = np.nan
    if nodata is not None:
        values[values == nodata] = np.nan
        return values
    ends = (np.fmin.reduce(values), np.fmax.reduce(values))
    for code in _SUSPECT_NODATA:
        if code in ends and _stands_apart(code, values):
            if guess or code == -32768:
                notices.decide(
                    f"The value {code} of {column.name} lay far from the others, and was taken as missing.",
                    "If it is real, add --nodata nan.",
                    "guessed-nodata",
                )
                values[values == code] = np.nan
            else:
                place = column.place((values == code).argmax())
                notices.warn(f"{place} lies far from the other values. If it means missing, add nodata={code}.")
    return values


def _stands_apart(code: float, values: Floats) -> bool:
    others = values[np.isfinite(values) & (values != code)]
    return len(others) > 1 and bool(np.abs(others - code).min() > np.ptp(others))


def class_key(text: str, nodata: float | None = None) -> str:
    """Equal for two spellings of a class, and empty for a missing one."""
    value, form = read_number(text)
    if form == TEXT or np.isnan(value):
        return name_key(text).removesuffix(".")
    return "" if value in (_USUAL_NODATA, nodata) else f"{value:.15g}"


def categorical_variable(name: str, columns: Sequence[Column], nodata: float | None) -> Variable:
    """With labels if the classes are text, so that every table codes them alike."""
    named = [column for column in columns if (column.has_text & ~column.remarks).any()]
    if not named:
        return Variable(name, categorical=True)
    for column in columns:
        if column.has_number.any() and column not in named and not any(other.has_number.any() for other in named):
            raise InputError(
                f"{named[0].place(named[0].has_text.argmax())} is a class name, but the classes of {name} are numbers "
                f"in {column.table.label}. Use the same codes in both."
            )
    spellings: dict[str, str] = {}
    for text in sorted({text for column in columns for text in _classes_in(column)}):
        first = spellings.setdefault(class_key(text, nodata), text)
        if first != text and read_number(text)[1] == TEXT:
            notices.note(f"The classes '{first}' and '{text}' of {name} are taken to be one class.")
    spellings.pop("", None)
    check_class_count(name, len(spellings))
    return Variable(name, True, tuple(spellings[key] for key in sorted(spellings)))


def _classes_in(column: Column) -> Iterable[str]:
    labels = column.labels()
    return (labels.names[code] for code in np.unique(labels.codes[~column.remarks]).tolist() if code >= 0)


def check_class_count(name: str, count: int) -> None:
    if count > limits.CLASSES:
        raise InputError(
            f"{name} has {count:,} classes, and the limit is {limits.CLASSES:,}. If it is a measurement, leave it out "
            "of --categorical. Otherwise merge its classes into fewer."
        )
