"""Column names as a shapefile has them: cut to ten letters by GDAL, or abbreviated to seven by R's sf."""

import re
from collections.abc import Iterable

from maxent_sdm.tables import headers

_TELLING = (
    "decimallatitude", "basisofrecord", "scientificname", "qualitygrade", "taxonrank", "occurrencestatus",
    "captivecultivated", "establishmentmeans", "degreeofestablishment",
)  # fmt: skip
_CELLS = {
    "individuallocalidentifier|georeferenceverificationstatus": "(?!)",  # none: too many other names start alike
    "occurrence(status)?": r"(?i).*(presen|absen|detect).*|[01pa]|true|false|yes|no",
    ".*(count|quantity|individuals)": r"\d{1,5}(\.0*)?|X",
    ".*(meters|metres|accuracy|uncertaintym?)": r"[\d.,]+",
    ".*(date|observedon)": r".*\d{4}.*",
    ".*name": r"[^\W\d][^:]*",
    ".*obscured": r"(?i)true|false|[01tf]",
    ".*qualifier": r"(?i)(\?|(cfr?|aff|nr|near|spp?|indet)\b).*",
}
"""What the cells of a column must look like to have a name. "occurrence" may be cut from occurrenceID as well."""


def are_shortened(names: Iterable[str]) -> bool:
    """Whether a table seems to have been a shapefile."""
    return any(is_short_for(name, key) for name in names for key in _TELLING if name.lower() != "occurrence")


def is_short_for(name: str, key: str) -> bool:
    """Whether `name` could be made from a longer one, which is given as `headers.key` writes it."""
    if headers.key(name) == key or not name.isascii():
        return False
    if len(name) == 10:  # GDAL numbers the names that become equal, as in occurren_1
        stem = headers.key(re.sub(r"(?<=^.{8})(_\d|\d\d)$", "", name))
        return len(stem) > 5 and key.startswith(stem)
    # R drops vowels from the end, then other small letters, and keeps capitals.
    parts = re.fullmatch(r"([A-Za-z][a-z]+(?:[A-Z][a-z]+)*)([A-Z]*)", name.replace("_", "").replace(".", ""))
    if len(name) != 7 or not parts:
        return False
    start, capitals = parts[1].lower(), parts[2].lower()
    gap = "[aeiou]*" if re.search("[aeiou]", parts[1][1:]) else ".*"
    return bool(re.fullmatch("[aeiou]*".join(start) + gap + "".join(f"{letter}.*" for letter in capitals), key))


def could_hold(cells: list[str], key: str) -> bool:
    """Whether most of a column's different cells suit the name."""
    pattern = next((cell for name, cell in _CELLS.items() if re.fullmatch(name, key)), ".*")
    return sum(bool(re.fullmatch(pattern, cell)) for cell in cells) > len(cells) / 2
