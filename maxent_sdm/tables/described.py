"""The records of a Darwin Core archive, with the values that it keeps outside their own rows."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from maxent_sdm.errors import InputError
from maxent_sdm.tables.source import Source
from maxent_sdm.tables.table import Cells, Table
from maxent_sdm.tables.tokenizer import Part

_LINEAGE = ("eventID", "parentEventID")


class DescribedTable(Table):
    """A blank cell takes its event's value, then a parent event's, and failing that the default in meta.xml."""

    def __init__(self, path: Path, source: Source) -> None:
        super().__init__(path, source)
        assert source.declared is not None
        self._defaults, self.key = source.declared.defaults, source.declared.key or 0
        self._events = DescribedTable(path, source.events) if source.events else None
        more = dict.fromkeys([*(self._events.names if self._events else ()), *self._defaults])
        self.names = (*self.names, *(name for name in more if name and name not in self.names))

    def read(self, columns: Iterable[str | int | None]) -> Cells:
        positions = [self.position(column) for column in columns if column is not None]
        cells = super().read([*positions, self.key if self._events else None])
        parts = {position: cells[position].parts for position in positions}
        if self._events:
            shared = [position for position in parts if self.names[position] in set(self._events.names) - {""}]
            lineage = _LINEAGE if set(_LINEAGE) <= set(self._events.names) else ()
            events = self._events.read([self._events.key, *lineage, *(self.names[position] for position in shared)])
            parents = _parent_rows(events) if lineage else None
            rows = self._event_rows(cells[self.key].parts, events[self._events.key].parts)
            for position in shared:
                values = np.concatenate([*events[self.names[position]].parts, np.array([b""])])
                if parents is not None:
                    values = _inherited(values, parents)
                parts[position] = [_filled(part, values[row]) for part, row in zip(parts[position], rows, strict=True)]
        for position in parts:
            if default := self._defaults.get(self.names[position]):
                parts[position] = [_filled(part, np.array(default.encode())) for part in parts[position]]
        return self._cells(parts, cells.lines, cells.remarks)

    def _event_rows(self, keys: list[Part], event_keys: list[Part]) -> list[np.ndarray]:
        listed = [key for part in event_keys for key in part.tolist()]
        row_of = {key: row for row, key in enumerate(listed)}
        if len(row_of) < len(listed):
            raise InputError(
                f"{self.label}: several events share an id, so the records cannot be placed. "
                "Unpack the archive, and give a table with coordinates on every row."
            )
        return [np.array([row_of.get(key, -1) for key in part.tolist()]) for part in keys]


def _parent_rows(events: Cells) -> np.ndarray:
    """Row -1, which is added at the end, stands for no event."""
    ids, parents = (events[name].texts() for name in _LINEAGE)
    row_of = {key: row for row, key in enumerate(ids) if key}
    return np.array([*(row_of.get(key, -1) for key in parents), -1])


def _inherited(values: Part, parents: np.ndarray) -> Part:
    """Each round looks twice as far up, so that events that are their own ancestors cannot keep it going."""
    for _ in range(len(parents).bit_length()):
        if (parents < 0).all():
            break
        values, parents = _filled(values, values[parents]), parents[parents]
    return values


def _filled(part: Part, others: Part) -> Part:
    return np.where(part == b"", others, part)
