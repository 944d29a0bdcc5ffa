"""Tell by their values, names and neighbours which columns say where a species was found."""

import re
from collections.abc import Collection

import numpy as np

from maxent_sdm import notices
from maxent_sdm.data.names import name_key
from maxent_sdm.errors import stop
from maxent_sdm.records.presence import (
    ABSENT,
    BLANK,
    PRESENT,
    UNCLEAR,
    has_both,
    possible_presence_columns,
    presence_columns,
    presence_state,
    read_presence,
)
from maxent_sdm.records.species import as_latin, is_binomial, is_everyday, look_latin, species_from_file_name
from maxent_sdm.tables import headers
from maxent_sdm.tables.column import Column
from maxent_sdm.tables.table import Table

_NUMBERED = re.compile(r"(sp|spp|species|taxon)[ _.]?\d+", re.IGNORECASE)
_TWO_WORDS = re.compile(r"[^\W\d_]+[ _.]+[^\W\d_]{2,}\.?")
_DETECTION = (
    r".*(detect(ed|ions?)?|sighted)\d*|(is|was|sp|spp|species)?(presen|occur|recorded)[a-z]{0,5}\d*"
    r"|label|class|resp|target|outcome|type|(point|record)type|(total|max|species)?count|.*abundan.*|value|n|total|catch"
)
_OTHER_LIFE = frozenset(
    {"prey", "host", "food", "predator", "competitor", "parasite", "pathogen", "virus", "disease", "chytrid", "bd"}
    | {"veg", "vegetation", "shrub", "livestock", "cattle", "human"}
)


def find_responses(
    table: Table, taken: Collection[int | None], has_species: bool, asked: Collection[str], any_name: bool
) -> tuple[list[int], int | None]:
    """The columns of a wide table's species, or else a presence column that lacks the usual names, if there is one."""
    has_presence = bool(presence_columns(table, taken))
    wide = [] if has_species else species_columns(table, taken, asked)
    if any_name and not has_species and not has_presence:
        wide = response_columns(table, taken, wide)
    if len(wide) > 1 or (wide and name_key(table.names[wide[0]]) in map(name_key, asked)):
        return wide, None
    if has_presence:
        return [], None
    if wide:
        _refuse_doubtful_response(table, table.names[wide[0]])
        _tell_of_response(table, wide[0])
        return [], wide[0]
    return [], detection_column(table, taken)


def species_columns(table: Table, taken: Collection[int | None], asked: Collection[str] = ()) -> list[int]:
    """The columns of presences or counts that are named like species, or like their neighbours, or are `asked` for."""
    if table.equally_good(headers.SPECIES, taken) or table.equally_good(headers.PRESENCE[:2], taken):
        return []
    keys = set(map(name_key, asked))
    free = {at: as_latin(name) for at, name in enumerate(table.names) if at not in taken}
    chosen = [at for at in free if name_key(table.names[at]) in keys]
    numbered = [at for at, name in free.items() if _NUMBERED.fullmatch(name)]
    latin = [at for at, name in free.items() if look_latin([name])]
    alike = [at for at, name in free.items() if is_binomial(name) or _TWO_WORDS.fullmatch(name)] if latin else []
    alike = [at for at in alike if not is_everyday(table.names[at])]
    columns = _peek_at_presences(table, sorted({*chosen, *numbered, *latin, *alike}))
    marked = [at for at, column in columns.items() if at in chosen or _only_marks(column) or _are_counts(column)]
    if sum(at in latin for at in marked) >= max(1, len(marked) / 4):
        return marked
    return [at for at in marked if at in chosen or (at in numbered and len(numbered) > 1)]


def response_columns(table: Table, taken: Collection[int | None], named: Collection[int]) -> list[int]:
    """In a table without a species or presence column: those `named` as species, and any others of marks or counts.

    The variables must be among those that are `taken`.
    """
    free = [at for at, name in enumerate(table.names) if at not in taken and not _is_about_the_site(name)]
    columns = _peek_at_presences(table, [at for at in free if at not in named])
    states = {at: set(np.unique(read_presence(column)).tolist()) for at, column in columns.items()}
    marks = [at for at, column in columns.items() if _only_marks(column) and states[at] != {BLANK}]
    amounts = [at for at, column in columns.items() if at not in marks and _often_empty(column)]
    counts = [at for at in amounts if _are_counts(columns[at]) and ABSENT in states[at]]
    found = {*named, *(at for at in amounts if look_latin([as_latin(table.names[at])]))}
    found |= {at for at in marks if PRESENT in states[at] and len(states[at]) > 1}
    if len(counts) > 1 or len(found) > 1:  # a lone column of whole numbers may be anything
        found |= {*counts, *marks}
    return sorted(found)


def detection_column(table: Table, taken: Collection[int | None]) -> int | None:
    """The one that is named like a detection and holds both presences and absences."""
    likely = possible_presence_columns(table, taken, any_name=False)
    columns = _peek_at_presences(table, [at for at in likely if _is_detection(table.names[at])])
    mixed = [at for at, column in columns.items() if has_both(column)]
    if not mixed:
        return None
    found = table.only(mixed, "whether a species was found", "Choose one with --presence-column")
    _tell_of_response(table, found)
    return found


def _is_detection(name: str) -> bool:
    """Whether a name says that the species itself was found, and not its prey or its parasites."""
    return bool(re.fullmatch(_DETECTION, headers.key(name))) and _OTHER_LIFE.isdisjoint(headers.words(name))


def _refuse_doubtful_response(table: Table, name: str) -> None:
    """In a file that is named after its species, a column with an unrelated name may well describe the site."""
    species = species_from_file_name(table)
    if not look_latin([as_latin(species)]) or look_latin([as_latin(name)]) or _is_detection(name):
        return
    if not re.search(".*".join(headers.key(name)), headers.key(species)):  # as turmer is short for Turdus merula
        stop(
            f"{table.label}: the column '{name}' may say whether {species} was found, or may describe the site. In "
            f"the first case, add --presence-column '{name}'. In the second, add a column named species."
        )


def _tell_of_response(table: Table, position: int) -> None:
    notices.decide(
        f"The column '{table.names[position]}' was taken to say whether the species was found.",
        "If it does not, name the right one with --presence-column, or delete it.",
        "presence-by-values",
    )


def _is_about_the_site(name: str) -> bool:
    if _NUMBERED.fullmatch(name) or _is_detection(name):
        return False
    return headers.is_identifier(name) or is_everyday(name)


def _peek_at_presences(table: Table, positions: list[int]) -> dict[int, Column]:
    """Those of these columns whose cells are mostly presences, absences or blanks."""

    def are_clear(cells: list[str]) -> bool:
        return sum(presence_state(cell) == UNCLEAR for cell in cells if cell) <= len(cells) / 20

    likely = [at for at in positions if are_clear(table.first_cells(at))]
    columns = zip(likely, table.peek(likely), strict=True)
    return {at: column for at, column in columns if np.mean(read_presence(column) == UNCLEAR) <= 0.05}


def _only_marks(column: Column) -> bool:
    """Ones, ticks or words, and perhaps a code such as 999, which is refused later."""
    values = column.loose_numbers(largest=np.inf)
    return bool(np.isin(values[values > 0], (1, 9, 99, 999, 9999)).all() and (1 in values or not (values > 0).any()))


def _are_counts(column: Column) -> bool:
    """Whole numbers of which some are 0. Other amounts may be measurements."""
    values = column.loose_numbers(largest=np.inf)
    return 0 in values and not (values % 1 > 0).any()


def _often_empty(column: Column) -> bool:
    """A species is missing from many sites, while a measurement is seldom 0 or blank."""
    return bool(0 < np.mean(read_presence(column) == PRESENT) <= 0.9)
