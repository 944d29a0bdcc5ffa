"""The places that a species' model remembers: those of its records, and of its survey."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from maxent_sdm.arrays import Integers
from maxent_sdm.data.sites import Sites
from maxent_sdm.model.training import RECORD, SURVEY_ABSENCE, SURVEY_PRESENCE, TrainingSites
from maxent_sdm.records.records import Records

_MOST_WITH_VALUES = 50


def training_sites(
    records: Records, rows: Integers, survey: Records | None, surveyed: Sites | None
) -> TrainingSites | None:
    """Of these `rows` of the records, and of a species' `surveyed` sites. None for tables without coordinates.

    Duplicates belong among the rows: a survey site at the place of one would be no independent test.
    """
    rows = rows[np.unique(records.x[rows] + 1j * records.y[rows], return_index=True)[1]]
    tables: list[tuple[Records, Integers, Sequence[str]]] = [(records, rows, [RECORD] * len(rows))]
    if survey is not None and surveyed is not None and surveyed.row is not None and surveyed.present is not None:
        tables.append((survey, surveyed.row - 1, np.where(surveyed.present, SURVEY_PRESENCE, SURVEY_ABSENCE).tolist()))
    sites = [table.sites(chosen) for table, chosen, _ in tables]
    whole = sites[0] if len(sites) == 1 else sites[0].followed_by(sites[1])
    if not len(whole) or not whole.has_coordinates:
        return None
    has_values = np.arange(len(whole)) % math.ceil(len(whole) / _MOST_WITH_VALUES) == 0
    if whole.period is not None:
        whole = replace(whole, values={})  # the layers of another season may rightly be many times larger
    return TrainingSites(
        role=np.array([role for _, _, roles in tables for role in roles]),
        x=whole.x,
        y=whole.y,
        given=(
            np.concatenate([table.x[chosen] for table, chosen, _ in tables]),
            np.concatenate([table.y[chosen] for table, chosen, _ in tables]),
        ),
        values={name: np.where(has_values, values, np.nan) for name, values in whole.values.items()},
    )
