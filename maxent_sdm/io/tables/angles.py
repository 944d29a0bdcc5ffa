"""Degrees written with minutes, seconds or a hemisphere."""

# ruff: noqa: RUF001  (look-alike characters are the subject here)

import math
import re

from maxent_sdm.io.tables.numbers import tidy

_SIGNS = str.maketrans(dict.fromkeys("º˚⁰∘", "°") | dict.fromkeys("′’‘´`ʹ", "'") | dict.fromkeys("″”“ʺ", '"'))
_HEMISPHERE = r"north|south|east|west|norte|sur|sul|este|oeste|leste|nord|sud|ouest|ost|[nsewol]"
_NUMBER = r"\d+(?:[.,]\d+)?"
_ANGLE = re.compile(
    rf"(?:(?P<before>{_HEMISPHERE})\.? ?)?(?P<sign>[-+]?) ?(?P<degrees>{_NUMBER})"
    rf"(?:(?: ?(?:°|deg|d|:|-) ?| )(?P<minutes>{_NUMBER})"
    rf"(?:(?: ?(?:'|min|m|:|-) ?| )(?P<seconds>{_NUMBER}) ?(?:\"+|'+|sec)?| ?(?:'|min|m))?| ?(?:°|deg|d))?"
    rf" ?(?:(?P<after>{_HEMISPHERE})\.?)?",
    re.ASCII,
)
_DIRECTIONS = {"sur": "s", "oeste": "w", "ouest": "w", "ost": "e", "leste": "e", "l": "e"}


def read_angle(cell: str) -> tuple[float, str]:
    """Signed degrees and the hemisphere's letter, if any. NaN for anything else, or for a doubtful form."""
    text = " ".join(tidy(cell).translate(_SIGNS).lower().replace("â°", "°").split())
    # In 10d30m15s the s stands for seconds, not for south.
    match = _ANGLE.fullmatch(re.sub(r"(m ?[\d.,]+ ?)s(?![a-z]{2})", r'\1"', text))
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
