"""Numbers as people write them. Each cell gets a value and a form, and the forms decide what 1,234 means."""

# ruff: noqa: RUF001  (look-alike characters are the subject here)

import math
import re
import unicodedata

import numpy as np
from numpy.typing import NDArray

from maxent_sdm.data.arrays import Floats
from maxent_sdm.tables.tokenizer import Part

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
_LONGEST_QUICK = 24
_EXACT_DIGITS = 15
_POWERS = np.array([float(10**power) for power in range(_LONGEST_QUICK + 2)])


def tidy(text: str) -> str:
    """Without padding, typographic dashes or the marks that make a spreadsheet keep a cell as text."""
    text = text.translate(_DASHES).strip()
    if text.startswith(('="', '"', "'")):
        text = text.removeprefix("=")
        return text[1:].removesuffix(text[0]).strip()
    return text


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


def read_plain_numbers(part: Part) -> tuple[Floats, Forms]:
    """`read_number` for all the cells that hold only a sign, digits and one mark. The rest come back as TEXT."""
    if part.dtype == object or part.itemsize > _LONGEST_QUICK:
        part = part.astype(f"S{_LONGEST_QUICK + 1}")
    fits = np.strings.str_len(part) <= _LONGEST_QUICK
    if b" " in part.tobytes():
        part = np.strings.strip(part, b" ")
    lengths = np.strings.str_len(part)
    letters = np.ascontiguousarray(part.view(np.uint8).reshape(len(part), part.itemsize).T)
    digits = letters - np.uint8(48)
    is_digit, is_comma = digits < 10, letters == ord(",")
    is_mark = is_comma | (letters == ord("."))
    negative = letters[0] == ord("-")
    signed = negative | (letters[0] == ord("+"))
    count, marks = is_digit.sum(0, np.int8), is_mark.sum(0, np.int8)
    plain = fits & (count > 0) & (marks <= 1) & (count + marks + signed == lengths)

    values, decimals, past_mark = np.zeros(len(part)), np.zeros(len(part), np.int8), np.zeros(len(part), bool)
    for digit, counts, mark in zip(digits * is_digit, is_digit, is_mark, strict=True):
        values *= counts * np.uint8(9) + np.uint8(1)
        values += digit
        decimals += counts & past_mark
        past_mark |= mark
    values /= _POWERS[decimals]  # both are exact, so the quotient is correctly rounded
    np.negative(values, out=values, where=negative)
    if (long := plain & (count > _EXACT_DIGITS)).any():
        values[long] = [float(cell.replace(b",", b".")) for cell in part[long].tolist()]

    forms = marks + is_comma.any(0)
    leading = np.where(signed, letters[min(1, len(letters) - 1)], letters[0])
    forms[(decimals == 3) & (count > 3) & (count <= 6) & (leading != ord("0"))] += POINT_OR_GROUP - POINT
    forms[~plain] = TEXT
    forms[fits & (lengths == 0)] = MISSING
    values[~plain] = np.nan
    return values, forms
