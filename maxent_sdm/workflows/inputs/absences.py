"""Dropping the rows of an occurrence table that are not presences."""

import re
from collections.abc import Collection

import numpy as np

from maxent_sdm import notices
from maxent_sdm.data.arrays import Integers
from maxent_sdm.errors import InputError
from maxent_sdm.io.tables import headers
from maxent_sdm.io.tables.column import Column
from maxent_sdm.io.tables.presence import ABSENT, BLANK, PRESENT, UNCLEAR, read_presence
from maxent_sdm.io.tables.table import Table
from maxent_sdm.workflows.inputs.site_table import STAND_IN, SiteTable

_SAYS_ABSENT = re.compile(r"absen|not[ _]?(detected|found|observed|seen|present)", re.IGNORECASE)
_ABSENCE_FLAG = "absence"  # OBIS's, which is true for an absence
_STATUS, _VAGUE = headers.PRESENCE[:1], headers.PRESENCE[-1:]
_OFTEN_BLANK = (*_STATUS, *headers.PRESENCE[2:])


def stand_ins(table: Table, presence: list[int], taken: Collection[int | None]) -> dict[str, int | None]:
    """The columns that speak where the best one is blank, by purpose. GBIF has filled its status in from them."""
    if not presence or ("gbifID" in table.names and all(table.first_cells(presence[0]))):
        return {}
    ranks = headers.PRESENCE + (((_ABSENCE_FLAG,),) if headers.is_among(table.names[presence[0]], _STATUS) else ())
    found = [at for rank in ranks for at in table.equally_good((rank,), (*taken, *presence))]
    return {f"{STAND_IN} {number}": at for number, at in enumerate(found, 2)}


def drop_absences(records: SiteTable, columns: list[Column]) -> None:
    """Several columns with equally good names are fine for as long as they agree."""
    if not columns:
        return
    states = [_states(column, records) for column in columns]
    absent = np.logical_or.reduce([each == ABSENT for each in states]) & records.fates.kept
    for column, each in zip(columns, states, strict=True):
        _warn_of_unclear(column, each, records)
        if (disputed := absent & (each == PRESENT)).any():
            raise InputError(
                f"{column.place(disputed.argmax())} is a presence, but another of the columns "
                f"{' and '.join(repr(one.name) for one in columns)} has an absence. Rename the one that does not say "
                "whether the species was found."
            )
    blank = unstated = np.logical_and.reduce([each == BLANK for each in states])
    for column in records.stand_ins:
        said = _states(column, records)
        if headers.key(column.name) == _ABSENCE_FLAG:
            absent |= unstated & (said == PRESENT)
        else:
            absent |= blank & (said == ABSENT)
            blank = blank & ~np.isin(said, (ABSENT, PRESENT))
    records.fates.drop(absent, "absence")
    # Where the presences are marked, a blank is an absence or a site that was not surveyed.
    if not headers.is_among(columns[0].name, _OFTEN_BLANK) and any((each == PRESENT).any() for each in states):
        records.fates.drop(blank & ~records.cells.remarks, "no-presence")


def _states(column: Column, records: SiteTable) -> Integers:
    states = read_presence(column)
    if ((states == UNCLEAR) & records.fates.kept).any() and headers.is_among(column.name, _VAGUE):
        # A column named like "status" often holds something else, in which a 0 or an A is not an absence.
        labels = column.labels()
        return labels.spread((ABSENT if _SAYS_ABSENT.match(name) else BLANK for name in labels.names), BLANK)
    return states


def _warn_of_unclear(column: Column, states: Integers, records: SiteTable) -> None:
    if (unclear := (states == UNCLEAR) & records.fates.kept).any():
        notices.warn(
            f"{column.place(unclear.argmax())} is neither a presence nor an absence. "
            f"{notices.counted(int(unclear.sum()), f'such {records.noun} is', f'such {records.noun}s are')} kept."
        )
