"""The user's own folds, coded alike in every table."""

from collections.abc import Sequence

import numpy as np

from maxent_sdm.errors import InputError
from maxent_sdm.io.tables.variables import class_key
from maxent_sdm.workflows.inputs.site_table import SiteTable


def read_folds(tables: Sequence[SiteTable]) -> tuple[str, ...]:
    """Set each table's `fold`, and return the names of the folds."""
    labels = {table: column.labels() for table in tables if (column := table.column("fold"))}
    spellings = {class_key(name): name for each in reversed(labels.values()) for name in each.names}
    spellings.pop("", None)
    keys = sorted(spellings, key=lambda key: (0, int(key), "") if key.isdecimal() else (1, 0, key))
    position = {key: index for index, key in enumerate(keys)}
    for table in tables:
        table.fold = np.full(len(table.fates), -1)
        if own := labels.get(table):
            table.fold = own.spread((position.get(class_key(name), -1) for name in own.names), -1)
    return tuple(spellings[key] for key in keys)


def require_folds(records: SiteTable) -> None:
    column = records.column("fold")
    if column and records.fold is not None and (lacking := records.fates.kept & (records.fold < 0)).any():
        raise InputError(
            f"{records.label}, {records.line_of(lacking.argmax())}: the record has no value in the column "
            f"'{column.name}', and --fold-column needs one for every presence. Fill it in, or remove the row."
        )
