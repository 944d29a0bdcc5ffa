"""Coordinates as people and programs write them: angles, and both coordinates in one cell."""

# ruff: noqa: RUF001  (look-alike characters are the subject here)

import math
import re
from typing import NamedTuple

from maxent_sdm.tables.numbers import tidy

_SIGNS = str.maketrans(dict.fromkeys("º˚⁰∘", "°") | dict.fromkeys("′’‘´`ʹ", "'") | dict.fromkeys("″”“ʺ", '"'))
_HEMISPHERE = r"north|south|east|west|norte|sur|sul|este|oeste|leste|nord|sud|ouest|ost|[nsewol]"
_NUMBER = r"\d+(?:[.,]\d+)?"
_ANGLE = (
    rf"(?:(?P<before>{_HEMISPHERE})\.? ?)?(?P<sign>[-+]?) ?(?P<degrees>{_NUMBER})"
    rf"(?:(?: ?(?:°|deg|d|:|-) ?| )(?P<minutes>{_NUMBER})"
    rf"(?:(?: ?(?:'|min|m|:|-) ?| )(?P<seconds>{_NUMBER}) ?(?:\"+|'+|sec)?| ?(?:'|min|m))?| ?(?:°|deg|d))?"
    rf" ?(?:(?P<after>{_HEMISPHERE})\.?)?"
)
_DIRECTIONS = {"sur": "s", "oeste": "w", "ouest": "w", "ost": "e", "leste": "e", "l": "e"}


def read_angle(cell: str) -> tuple[float, str]:
    """Signed degrees and the hemisphere's letter, if any. NaN for anything else, or for a doubtful form."""
    text = " ".join(tidy(cell).translate(_SIGNS).lower().replace("â°", "°").split())
    # In 10d30m15s the s stands for seconds, not for south.
    match = re.fullmatch(_ANGLE, re.sub(r"(m ?[\d.,]+ ?)s(?![a-z]{2})", r'\1"', text), re.ASCII)
    if not match or (match["before"] and match["after"]):
        return math.nan, ""
    written = [part.replace(",", ".") for part in match.group("degrees", "minutes", "seconds") if part]
    parts = list(map(float, written))
    word = match["before"] or match["after"] or ""
    letter = _DIRECTIONS.get(word, word[:1])
    is_date = not letter and "-" in text[1:]
    if is_date or any("." in part for part in written[:-1]) or any(part > 60 for part in parts[1:]):
        return math.nan, ""
    if letter == "o" or (match["sign"] == "-" and letter in ("n", "e")):  # O is west in Spanish and east in German
        return math.nan, letter
    degrees = sum(part / 60**place for place, part in enumerate(parts))
    return -degrees if match["sign"] == "-" or letter in ("s", "w") else degrees, letter


class Pair(NamedTuple):
    """The two coordinates of one cell."""

    first: float
    second: float
    is_ordered: bool = True
    """Whether the cell itself shows which is which. Then `first` is x."""
    crs: str | None = None


_FLOAT = r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)"
_X_THEN_Y = (
    rf"(?i)(?:srid=\d+; ?)?(?:multi)?point ?z?m? ?\(+ ?{_FLOAT} {_FLOAT}[^(),]*\)+",  # WKT
    rf"(?i)c\({_FLOAT}, ?{_FLOAT}[^()]*\)",  # R's sf
    rf"(?i)\{{.*coordinates\W: ?\[ ?{_FLOAT}, ?{_FLOAT}[^\[]*\}}",  # GeoJSON
)
_LABELLED = [rf"(?i)\b(?:{stem})[a-z]*[\"':= ]+{_FLOAT}(?![\d°]|[.,]\d| ?[nsew]\b)" for stem in ("lon|lng", "lat")]
_BETWEEN = (" ?[;/|] ?", ", ", r"(?<=[NSEW]),? ?(?=\d)", r",? (?=[NSEW] ?\d)", ",", " ")


def read_pair(cell: str) -> Pair | None:
    """Reads WKT, c(x, y), a GeoJSON point, {"lat": 5, "lon": -75}, and two numbers or angles side by side."""
    text = " ".join(tidy(cell).split())
    for pattern in _X_THEN_Y:
        if match := re.fullmatch(pattern, text):
            code = re.match(r"(?i)srid=([1-9]\d*)", text)
            return Pair(float(match[1]), float(match[2]), crs=f"EPSG:{code[1]}" if code else None)
    longitude, latitude = (re.search(pattern, text) for pattern in _LABELLED)
    if longitude and latitude:
        return Pair(float(longitude[1]), float(latitude[1]), crs="EPSG:4326")
    for pattern in _BETWEEN:
        if len(halves := re.split(pattern, text.strip("()[] "))) == 2:
            (first, first_side), (second, second_side) = map(read_angle, halves)
            if math.isnan(first + second):
                continue
            if first_side in ("n", "s") and second_side in ("e", "w"):
                return Pair(second, first, crs="EPSG:4326")
            if first_side in ("e", "w") and second_side in ("n", "s"):
                return Pair(first, second, crs="EPSG:4326")
            return None if first_side or second_side else Pair(first, second, is_ordered=False)
    return None
