"""The ways of writing that a species was or was not found."""

import numpy as np
from numpy.typing import NDArray

from maxent_sdm.io.tables.column import Column
from maxent_sdm.io.tables.numbers import MISSING, TEXT, read_number

ABSENT, PRESENT, BLANK, UNCLEAR = range(4)

_PRESENT = "true t yes y present presence p pres x + detected found seen observed occupied si sí sim oui ja presente"
_ABSENT = "false f no n absent absence a abs notdetected undetected nondetection notfound notseen non nein não ausente"
_WORDS = dict.fromkeys([*_PRESENT.split(), "wahr", "vrai", "verdadero", "verdadeiro", "présent"], PRESENT)
_WORDS |= dict.fromkeys([*_ABSENT.split(), "falsch", "faux", "falso", "unoccupied", "notobserved"], ABSENT)


def read_presence(column: Column) -> NDArray[np.int8]:
    """For each row: ABSENT, PRESENT, BLANK or UNCLEAR."""
    labels = column.labels()
    states = labels.spread(map(_state, labels.names), BLANK).astype(np.int8)
    states[column.remarks & (states == UNCLEAR)] = BLANK
    return states


def _state(text: str) -> int:
    word = "".join(text.rpartition("/")[2].casefold().replace("_", " ").replace("-", " ").split())
    value, form = read_number(text.lstrip(">≥~").removesuffix("+") or text)
    if form == TEXT:
        return _WORDS.get(word, UNCLEAR) if "/" not in text or "://" in text else UNCLEAR
    if form == MISSING or value == -9999:
        return BLANK
    if value == 0:
        return PRESENT if text.startswith(">") else ABSENT
    return PRESENT if value > 0 else UNCLEAR
