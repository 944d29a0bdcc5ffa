"""The folds that the user gives in --fold-column, numbered alike in all of a study's tables."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from maxent_sdm.arrays import Integers
from maxent_sdm.data.sites import Sites
from maxent_sdm.errors import InputError
from maxent_sdm.records.records import Records
from maxent_sdm.tables.variables import class_key


class UserFolds:
    """Without --fold-column it has no names, and gives no site a fold."""

    def __init__(self, tables: Sequence[Records]) -> None:
        self._labels = {each: column.labels() for each in tables if (column := each.table.column("fold"))}
        spellings = {class_key(name): name for labels in reversed(self._labels.values()) for name in labels.names}
        spellings.pop("", None)
        keys = sorted(spellings, key=lambda key: (0, int(key), "") if key.isdecimal() else (1, 0, key))
        self._positions = {key: position for position, key in enumerate(keys)}
        self.names = tuple(spellings[key] for key in keys)

    def of(self, records: Records) -> Integers | None:
        """Each row's position in `names`; -1 where it has none."""
        if not self._labels:
            return None
        if (labels := self._labels.get(records)) is None:
            return np.full(len(records), -1)
        return labels.spread((self._positions.get(class_key(name), -1) for name in labels.names), -1)

    def unassigned(self, sites: Sites) -> Sites:
        """Sites that come from no table, marked as having no fold."""
        return replace(sites, fold=np.full(len(sites), -1)) if self._labels else sites

    def require_for_all(self, presences: Records) -> None:
        table, folds = presences.table, self.of(presences)
        if folds is not None and (lacking := presences.kept & (folds < 0)).any():
            raise InputError(
                f"{table.label}, {table.line_of(lacking.argmax())}: the record has no value in the column "
                f"'{table.cells[table.columns['fold']].name}', and --fold-column needs one for every presence. Fill it "
                "in, or remove the row."
            )
