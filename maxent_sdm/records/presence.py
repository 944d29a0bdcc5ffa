"""The ways of writing that a species was or was not found."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from maxent_sdm import notices
from maxent_sdm.arrays import Integers, Mask
from maxent_sdm.errors import InputError, stop
from maxent_sdm.records.sources import FIELDS
from maxent_sdm.tables import headers
from maxent_sdm.tables.column import Column
from maxent_sdm.tables.numbers import MISSING, TEXT, read_number, tidy
from maxent_sdm.tables.table import Table

ABSENT, PRESENT, BLANK, UNCLEAR = range(4)

_PRESENT = "true t yes y present presence p pres x + detected found seen observed occupied si sí sim oui ja presente"
_ABSENT = "false f no n absent absence a abs notdetected undetected nondetection notfound notseen non nein não ausente"
_WORDS = dict.fromkeys([*_PRESENT.split(), "wahr", "vrai", "verdadero", "verdadeiro", "présent"], PRESENT)
_WORDS |= dict.fromkeys([*_ABSENT.split(), "falsch", "faux", "falso", "unoccupied", "notobserved"], ABSENT)
_WORDS |= dict.fromkeys(["pseudoabsence", "background", "notpresent", "negative", "excluded"], ABSENT)
_WORDS |= dict.fromkeys(["positive", "abundant", "common", "frequent", "occasional", "irregular", "rare"], PRESENT)
_WITH_LEGEND = re.compile(
    r"(presen(?:ce|t)|pres|pa|occurr?ence|detect(?:ed|ion)|occupied)"
    r"(?:[01]{2}|yn|yesno|tf|truefalse|binary|bin|code|absen(?:ce|t)|[01](?:presen(?:ce|t)|absen(?:ce|t)|yes|no))+"
)
_HINT = re.compile(r"presen|absen|occur|detect|sighted|captured|recorded$|^(label|class|resp|target|outcome)$")
_COUNT_HINT = re.compile(r"^(total|max|species)?count$|abundan|^(value|n|total|catch)$")
_OUTRIGHT = frozenset({"present", "absent", "presence", "absence", "pseudo-absence", "pseudoabsence", "background"})
_YES_OR_NO = _OUTRIGHT | {"0", "1", "0.0", "1.0", "true", "false", "t", "f", "yes", "no", "y", "n"}
_SAYS_ABSENT = re.compile(r"absen|not[ _]?(detected|found|observed|seen|present)|no[ _]sign", re.IGNORECASE)
_DENIES = re.compile(r"(?i)^-|\b(no|not|non|none|nothing|never|nil|zero|abs\w*|0)\b")
_MISSING_CODES = {9, 99, 999, 9999}
_COUNTS = headers.PRESENCE[2:4]
_OPTIONAL_COUNTS = tuple(tuple(FIELDS[purpose].names.split()) for purpose in ("optional count", "count or X"))
_DARWIN_CORE = (*_OPTIONAL_COUNTS, (*FIELDS["basis of record"].names.split(), "occurrenceid"))
"""In a table with any of these columns, a record without a count is still a presence."""
_ABSENCE_FLAG = ((*FIELDS["absence"].names.split(), "absent", "isabsent"),)  # true for an absence
_STATUS, _VAGUE = headers.PRESENCE[:1], headers.PRESENCE[-1:]
_OFTEN_BLANK = (*_STATUS, *headers.PRESENCE[2:], *_ABSENCE_FLAG)


@dataclass(frozen=True, eq=False)
class Absences:
    """The rows of a table of records that are not presences."""

    absent: Mask
    unmarked: Mask
    """Blank where the presences are marked, so either an absence or a site that was not surveyed."""
    source: str
    """The columns that say so, as messages name them."""


def presence_columns(table: Table, taken: Collection[int | None]) -> list[int]:
    """Those with the best name for it, which may carry a legend, as in "Presence (1/0)", or be a species column's."""
    taken = [*taken, *_numbered_occurrences(table)]
    return (
        table.equally_good(headers.PRESENCE, taken)
        or [at for at, name in enumerate(table.names) if at not in taken and _WITH_LEGEND.fullmatch(headers.key(name))]
        or [at for at in presences_named_as_species(table) if at not in taken]
        or [at for at in table.equally_good(_ABSENCE_FLAG, taken) if _marks(table.first_cells(at)) <= _YES_OR_NO]
    )


def _marks(cells: Iterable[str]) -> set[str]:
    return {cell.lower() for cell in cells} - {"", "na"}


def _numbered_occurrences(table: Table) -> list[int]:
    """Columns named "occurrence" whose cells all differ. A shapefile cuts the name occurrenceID down to that."""
    filled = {at: [cell for cell in table.first_cells(at) if cell] for at in table.equally_good((("occurrence",),))}
    return [at for at, cells in filled.items() if len(set(cells)) == len(cells) > 10]


def presences_named_as_species(table: Table) -> list[int]:
    """Columns like "sp" that hold only 0 and 1, or yes and no, with at least one absence.

    One word throughout, such as the "background" of Java Maxent's files, only names the table's points.
    """

    def only_marks(cells: Iterable[str]) -> bool:
        return _marks(cells) <= _YES_OR_NO - {"t", "f", "y", "n"}

    def tells_absences(column: Column) -> bool:
        found = _marks(column.labels().names)
        return only_marks(found) and ABSENT in read_presence(column) and not (len(found) == 1 and found <= _OUTRIGHT)

    named = (at for at, name in enumerate(table.names) if headers.is_among(name, headers.SPECIES))
    likely = [at for at in named if any(table.first_cells(at)) and only_marks(table.first_cells(at))]
    return [at for at, column in zip(likely, table.peek(likely), strict=True) if tells_absences(column)]


def possible_presence_columns(table: Table, taken: Collection[int | None], any_name: bool) -> list[int]:
    """Columns that start with only yes and no, or counts. Unless `any_name` will do, a name or word must hint at it."""
    found = []
    for at, name in enumerate(table.names):
        if name and at not in taken:
            cells = _marks(table.first_cells(at))
            if counts := _COUNT_HINT.search(headers.key(name)):
                cells = {"1" if cell.isdecimal() else cell for cell in cells}
            if cells and cells <= (_YES_OR_NO if any_name or counts or _HINT.search(headers.key(name)) else _OUTRIGHT):
                found.append(at)
    return found


def has_both(column: Column) -> bool:
    """Whether it holds presences and absences."""
    states = read_presence(column)
    return ABSENT in states and PRESENT in states


def warn_of_possible_absences(columns: Sequence[Column], fix: str) -> None:
    if mixed := [column.name for column in columns if has_both(column)]:
        notices.warn(
            f"{columns[0].table.label}: every row is taken as a presence, whatever it has in "
            f"{notices.listed(map(repr, mixed), 5)}. If such a column says whether a "
            f"species was found, {fix}.",
            "possible-absences",
        )


def read_presence(column: Column) -> NDArray[np.int8]:
    """For each row: ABSENT, PRESENT, BLANK or UNCLEAR."""
    labels = column.labels()
    state = _state_of_absence if column.is_among(_ABSENCE_FLAG) else presence_state
    if column.is_among(_COUNTS):
        state = _state_of_count
    states = labels.spread(map(state, labels.names), BLANK).astype(np.int8)
    if "+" in labels.names:  # elsewhere a dash is a blank
        states[np.array([tidy(text) == "-" for text in column.texts()])] = ABSENT
    states[column.remarks & (states == UNCLEAR)] = BLANK
    return states


def _state_of_count(text: str) -> int:
    """Words like "many" or "2 pairs" are counts too."""
    state = presence_state(text)
    return PRESENT if state == UNCLEAR and not _DENIES.search(text) else state


def _state_of_absence(text: str) -> int:
    """In a column that asks whether the species was absent, yes and no are the other way round."""
    state = presence_state(text)
    return state if text.lower() in _OUTRIGHT else {ABSENT: PRESENT, PRESENT: ABSENT}.get(state, state)


def presence_state(text: str) -> int:
    """ABSENT, PRESENT, BLANK or UNCLEAR."""
    word = re.sub(r"[\s_.-]", "", unicodedata.normalize("NFKC", text.rpartition("/")[2]).casefold())
    value, form = read_number(text.lstrip(">≥~").removesuffix("+") or text)
    if form == TEXT:
        return _WORDS.get(word, UNCLEAR) if "/" not in text or "://" in text else UNCLEAR
    if word in ("none", "nil") and text != "None":  # that spelling is Python's blank
        return ABSENT
    if form == MISSING or value == -9999:
        return BLANK
    if value == 0:
        return PRESENT if text.startswith(">") else ABSENT
    return PRESENT if value > 0 else UNCLEAR


def fallback_columns(table: Table, presence: list[int], taken: Collection[int | None]) -> list[int]:
    """The columns that are read where the best one is blank, best first. GBIF has filled its status in from them."""
    if not presence or ("gbifID" in table.names and all(table.first_cells(presence[0]))):
        return []
    ranks = headers.PRESENCE + (_ABSENCE_FLAG if table.is_among(table.names[presence[0]], _STATUS) else ())
    return [
        at for rank in ranks for at in table.equally_good((rank,), (*taken, *presence, *_numbered_occurrences(table)))
    ]


def read_absences(
    columns: Sequence[Column], fallbacks: Sequence[Column], used: Mask, chosen: bool = False
) -> Absences | None:
    """Read the presence columns, which must agree in the rows that are `used`, and where they are blank the others.

    A column that the user has `chosen` is believed, whatever its name.
    """
    if not columns:
        return None
    states = [read_presence(column) if chosen else read_doubtful_presence(column) for column in columns]
    absent = np.logical_or.reduce([said == ABSENT for said in states]) & used
    refuse_missing_codes(columns)
    for column, said in zip(columns, states, strict=True):
        refuse_unclear(column, (said == UNCLEAR) & used)
        if (disputed := absent & (said == PRESENT)).any():
            raise InputError(
                f"{column.place(disputed.argmax())} is a presence, but another of the columns "
                f"{' and '.join(repr(one.name) for one in columns)} has an absence. Choose one with "
                "--presence-column."
            )
    blank = unstated = np.logical_and.reduce([said == BLANK for said in states])
    for column in fallbacks:
        said = read_doubtful_presence(column)
        if column.is_among(_ABSENCE_FLAG):
            absent |= unstated & (said == ABSENT)
        else:
            absent |= blank & (said == ABSENT)
            blank = blank & ~np.isin(said, (ABSENT, PRESENT))
    best, blank = columns[0], blank & ~columns[0].remarks
    has_presences = any((said == PRESENT).any() for said in states)
    marks_presences = has_presences and not best.is_among(_OFTEN_BLANK)
    if has_presences and not absent.any() and _blanks_may_be_zeros(best, blank[used]):
        marks_presences = True
        if not chosen:
            stop(
                f"{best.table.label}: the column '{best.name}' is blank in {notices.counted(int(blank.sum()), 'row')} "
                f"and is never 0, so a blank may mean that none was found. If so, add --presence-column '{best.name}' "
                "to leave those rows out. If they are presences that were not counted, write X in them."
            )
    source = f"the column '{best.name}'"
    if fallbacks:
        source += f", or where that is blank in {' or '.join(repr(column.name) for column in fallbacks)}"
    return Absences(absent, blank & marks_presences, source)


def _blanks_may_be_zeros(column: Column, blank: Mask) -> bool:
    is_count = column.is_among(_COUNTS) and not column.table.equally_good(_DARWIN_CORE)
    return is_count and bool(blank.sum() > len(blank) / 3)


def read_doubtful_presence(column: Column) -> Integers:
    """As `read_presence`, for a column that only its name suggests, and that may hold words of another kind."""
    states = read_presence(column)
    unclear = states == UNCLEAR
    is_mostly_clear = {ABSENT, PRESENT} <= set(np.unique(states)) and unclear.sum() < (states < BLANK).sum()
    if unclear.any() and column.is_among(_VAGUE) and not is_mostly_clear:
        # A column named like "status" often holds something else, in which a 0 or an A is not an absence.
        labels = column.labels()
        return labels.spread((ABSENT if _SAYS_ABSENT.match(name) else BLANK for name in labels.names), BLANK)
    return states


def refuse_unclear(column: Column, unclear: Mask) -> None:
    if unclear.any():
        stop(
            f"{column.place(unclear.argmax())} is neither a presence nor an absence. Write 1 or 0, or a count, and "
            "leave the cell empty where the species was not looked for. If the column is about something else, rename "
            "it, or name the right one with --presence-column."
        )


def refuse_missing_codes(columns: Sequence[Column]) -> None:
    """Among only 0 and 1, a 9 or 999 is a code for "not surveyed". Among small counts, so is 999."""
    numbers = [{read_number(name)[0] for name in column.labels().names} for column in columns]
    largest = max((value for own in numbers for value in own - _MISSING_CODES if value > 0), default=0)
    for column, own in zip(columns, numbers, strict=True):
        least = 9 if largest == 1 and not column.is_among(_COUNTS) else max(999, 10 * largest)
        codes = [code for code in own & _MISSING_CODES if code >= least]
        if codes and not column.is_among(_OPTIONAL_COUNTS):
            row = np.isin(column.loose_numbers(largest=np.inf), codes).argmax()
            stop(
                f"{column.place(row)} looks like a code for a site that was not surveyed. Leave such cells empty, or "
                "write 1 if the species was found."
            )
