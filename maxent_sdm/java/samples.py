"""The records of a samples file or a test samples file, by species."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from maxent_sdm.data.arrays import Floats
from maxent_sdm.data.sites import Sites
from maxent_sdm.errors import InputError
from maxent_sdm.java.flags import Flags
from maxent_sdm.java.swd import MaxentTable, Rows
from maxent_sdm.notices import counted, note, warn

if TYPE_CHECKING:
    from maxent_sdm.layers.stack import LayerStack


def read_samples(
    table: MaxentTable,
    variables: Sequence[str],
    stack: LayerStack | None,
    choose: Callable[[Sequence[str]], Collection[str]],
    flags: Flags,
) -> dict[str, Sites]:
    """The usable records of the chosen species, in the file's order. The file's own values go before the grids'."""
    if stack is None:
        table.require(variables, "With an SWD background, the samples must be SWD too.")
    rows = table.read(variables if stack is None else _given_in_file(table, variables), flags)
    species = rows.species()
    chosen = choose(species.names)
    rows.drop(species.codes < 0, "with no species")
    rows.kept[~species.spread((name in chosen for name in species.names), False)] = False
    wanted = rows.kept.any()
    sites = rows.sites if stack is None else _placed(rows, stack, flags)
    _refuse_partial_data(rows, sites, flags)
    rows.drop_incomplete(sites)
    if wanted and not rows.kept.any():
        raise _nothing_usable(rows, stack)
    kept = np.flatnonzero(rows.kept)
    kept = kept[np.argsort(species.codes[kept], kind="stable")]
    groups = np.split(kept, np.searchsorted(species.codes[kept], np.arange(1, len(species.names))))
    return {name: sites.take(group) for name, group in zip(species.names, groups, strict=False) if name in chosen}


def _given_in_file(table: MaxentTable, variables: Sequence[str]) -> list[str]:
    """Only a grid's exact name displaces it, as in Java: a column BIO1 may be in other units than the grid bio1."""
    exact = [name for name in variables if name in table.variables]
    if exact:
        note(f"The records' values of {', '.join(exact)} are taken from {table.label}, not from the grids.")
    if near := [name for name in variables if name not in exact and table.column_of(name) is not None]:
        warn(
            f"{table.label} has columns named nearly like {', '.join(near)}. They are ignored, and the grids are read. "
            "To use a column instead, give it the grid's exact name."
        )
    return exact


def _placed(rows: Rows, stack: LayerStack, flags: Flags) -> Sites:
    from maxent_sdm.java.layers import values_at

    sites = rows.sites
    lacking = [name for name in stack.names if name not in sites.values]
    if not lacking:
        return sites
    rows.drop(np.isnan(sites.x + sites.y), "without readable coordinates")
    if stack.grid.geometry.geographic:
        rows.drop((sites.x == 0) & (sites.y == 0), "at exactly (0, 0), which usually stands for an unknown place")
    _refuse_swapped(rows, stack)
    rows.drop(~stack.grid.cells_of(sites.x, sites.y)[2], "outside the layers")
    x = np.where(rows.kept, sites.x, np.nan)
    return replace(sites, values={**sites.values, **values_at(stack, lacking, x, sites.y, flags.jobs)})


def _refuse_swapped(rows: Rows, stack: LayerStack) -> None:
    x, y = rows.sites.x[rows.kept], rows.sites.y[rows.kept]
    as_given, swapped = (int(stack.grid.cells_of(*pair)[2].sum()) for pair in ((x, y), (y, x)))
    if swapped > max(len(x) / 2, as_given + len(x) / 4) and (swapped >= as_given + 3 or not as_given):
        raise InputError(
            f"{rows.table.label}: the coordinates look swapped. As given, {as_given:,} of {len(x):,} records lie "
            f"within the layers, and the other way round {swapped:,} do. Put x (longitude) in column 2, y in 3."
        )


def _refuse_partial_data(rows: Rows, sites: Sites, flags: Flags) -> None:
    gaps = [np.isnan(column) for column in sites.values.values()]
    partial = np.logical_or.reduce(gaps) & ~np.logical_and.reduce(gaps) & rows.kept
    if flags.allowpartialdata and partial.any():
        raise InputError(
            f"{rows.table.label}, line {rows.cells.lines[partial.argmax()]}, lacks some variables, and fitting such "
            "records (allowpartialdata) is not supported. Leave the flag out to drop them, or fill in the values."
        )


def _nothing_usable(rows: Rows, stack: LayerStack | None) -> InputError:
    start = f"{rows.table.label} has no record with a value for every variable."
    if stack is None:
        return InputError(f"{start} Check its no-data values, or leave out the empty variable with -N.")
    west, south, east, north = stack.grid.bounds
    return InputError(
        f"{start} The layers span x {west:.10g} to {east:.10g} and y {south:.10g} to {north:.10g}, and its first "
        f"record is at {rows.sites.x[0]:.10g}, {rows.sites.y[0]:.10g}. Give x and y in the layers' coordinate system."
    )


def without_duplicates(samples: dict[str, Sites], stack: LayerStack | None, label: str) -> dict[str, Sites]:
    """Each species' first record in a cell, or without grids at a pair of coordinates."""
    result = {name: _first_of_each(sites, stack) for name, sites in samples.items()}
    total = sum(map(len, samples.values()))
    if dropped := total - sum(map(len, result.values())):
        place = "at the same coordinates" if stack is None else "in the same cell"
        tell = warn if dropped > total / 2 else note
        tell(f"{label}: {counted(dropped, 'record')} dropped, {place} as another (noremoveduplicates keeps them).")
    return result


def _first_of_each(sites: Sites, stack: LayerStack | None) -> Sites:
    x: Floats = sites.x
    y: Floats = sites.y
    if stack is not None:
        rows, columns, inside = stack.grid.cells_of(x, y)
        x, y = np.where(inside, stack.grid.centres(rows, columns), (x, y))
    return sites.take(np.sort(np.unique(x + 1j * y, return_index=True, equal_nan=False)[1]))
