"""Numbers as people write them. Each cell gets a value and a form, and the forms decide what 1,234 means."""

# ruff: noqa: RUF001  (look-alike characters are the subject here)

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maxent_sdm.arrays import Floats

WHOLE, POINT, COMMA, POINT_OR_GROUP, COMMA_OR_GROUP, MISSING, TEXT = range(7)
"""POINT and COMMA show the decimal mark. The value of 1.234 or 1,234, which do not, is the smaller reading."""
Forms = NDArray[np.int8]

BLANKS = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "<null>", "\\n", "-", "--", "?", "."})
_NO_NUMBER = re.compile(
    r"none|nil|missing|unknown|no ?data|n[./]?[da]\.?|s[./]?d\.?|not (available|recorded)|[-+]?inf(inity)?|-nan|-+"
    r"|#(value!|div/0!|ref!|num!|null!|name\?|nv|n/d)"
)
_DASHES = str.maketrans(dict.fromkeys("−‐‑‒–—", "-") | dict.fromkeys("\u200b\u200e\u200f\ufeff"))
_PLAIN = re.compile(r"[-+]?(?=[.,]?\d)(\d*)(?:([.,])(\d*))?(e[-+]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"([-+]?[1-9]\d{0,2}([., '’])(?:\d{2,3}\2)*\d{3})(?:(?!\2)([.,])(\d*))?", re.ASCII)
_PLAIN_OR_EMPTY = re.compile(r" *([-+]?(?=[.,]?\d)\d*[.,]?\d*)? *", re.ASCII)
_LONGEST_PLAIN = 24
_SHAPES = str.maketrans("23456789", "11111111")


def tidy(text: str) -> str:
    """Without padding, typographic dashes or the marks that make a spreadsheet keep a cell as text."""
    text = text.translate(_DASHES).strip()
    if text.startswith(('="', '"', "'")):
        text = text.removeprefix("=")
        return text[1:].removesuffix(text[0]).strip()
    return text


def cell_text(value: Any) -> str:
    """A value of a workbook or a GIS file, as the cell of a text table."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, float) and value == round(value, 3) != round(value, 2):
        return f"{value:.4f}"  # a true number must not look like the text 1.234, which may have a thousands separator
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return str(value).upper() if isinstance(value, bool) else str(value).replace("\0", " ").replace("\r\n", "\n")


def read_number(cell: str) -> tuple[float, int]:
    text = unicodedata.normalize("NFKC", tidy(cell)).lower()
    if text in BLANKS or _NO_NUMBER.fullmatch(text):
        return math.nan, MISSING
    text = re.sub(r"^([-+]) ", r"\1", text)
    if plain := _PLAIN.fullmatch(text):
        whole, mark, decimals, exponent = plain.groups()
        value, form = float(text.replace(",", ".")), {".": POINT, ",": COMMA, None: WHOLE}[mark]
        if mark and not exponent and len(decimals) == 3 and 1 <= len(whole) <= 3 and whole[0] != "0":
            form += POINT_OR_GROUP - POINT
        return (value, form) if math.isfinite(value) else (math.nan, MISSING)
    if grouped := _GROUPED.fullmatch(text):
        whole, group, mark, decimals = grouped.groups()
        if group == "," or len(whole.lstrip("+-").partition(group)[2]) % 4 == 3:  # only India groups by two
            mark = mark or {",": ".", ".": ","}.get(group)
            return float(f"{whole.replace(group, '')}.{decimals or 0}"), {".": POINT, ",": COMMA, None: WHOLE}[mark]
    return math.nan, TEXT


def read_plain_numbers(texts: Sequence[str]) -> tuple[Floats, Forms]:
    """`read_number` for all the cells that hold only a sign, digits and one mark. The rest come back as TEXT.

    A cell's form does not change when its digits from 2 to 9 are written as 1, and a column has few such shapes.
    """
    cells = "\0".join(texts)
    forms = np.fromiter(map(_plain_form, cells.translate(_SHAPES).split("\0")), np.int8, len(texts))
    values, plain = np.full(len(texts), np.nan), forms < MISSING
    values[plain] = np.fromiter(map(float, compress(cells.replace(",", ".").split("\0"), plain.data)), float)
    return values, forms


@lru_cache(maxsize=2**14)
def _plain_form(shape: str) -> int:
    is_plain = len(shape) <= _LONGEST_PLAIN and _PLAIN_OR_EMPTY.fullmatch(shape)
    return read_number(shape)[1] if is_plain else TEXT
