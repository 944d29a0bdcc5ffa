"""The places that models are applied to: the training environment and each projection, as a table or as grids."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from maxent_sdm.data.arrays import Values
from maxent_sdm.data.java_text import java_doubles, java_floats
from maxent_sdm.data.sites import Sites, Variable
from maxent_sdm.errors import InputError
from maxent_sdm.java.flags import Flags
from maxent_sdm.java.prediction import CLAMPING, Source
from maxent_sdm.java.swd import MaxentTable, read_complete_rows
from maxent_sdm.java.tables import write_columns
from maxent_sdm.model.model import Model
from maxent_sdm.model.novelty import units_warnings, unseen_class_warnings
from maxent_sdm.notices import warn

if TYPE_CHECKING:
    from maxent_sdm.layers.stack import LayerStack

_TABLE_SUFFIXES = ("", ".csv", ".txt", ".swd")


class Order(NamedTuple):
    """Some outputs of one model, or of one species' replicates. Each is written to `stem` + its ending."""

    source: Source
    name: str
    stem: str
    endings: tuple[str, ...]


class Target(Protocol):
    @property
    def path(self) -> Path: ...

    @property
    def label(self) -> str:
        """What its files add to a model's name: nothing for the training environment."""

    @property
    def files(self) -> tuple[Path, ...]: ...

    def file_names(self, stem: str) -> list[str]: ...

    def write(self, orders: Sequence[Order], folder: Path, flags: Flags) -> Values:
        """Returns some of the variables' values, for the warnings about units and classes."""


@dataclass(frozen=True, eq=False)
class TableTarget:
    path: Path
    label: str
    axes: tuple[str, str]
    sites: Sites

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.path,)

    def file_names(self, stem: str) -> list[str]:
        return [f"{stem}.csv"]

    def write(self, orders: Sequence[Order], folder: Path, flags: Flags) -> Values:
        places = [java_doubles(self.sites.x), java_doubles(self.sites.y)]
        for order in orders:
            outputs = order.source.outputs(self.sites.values, order.endings)
            for ending in order.endings:
                titles = {"": f"{order.name} {flags.outputformat} values", CLAMPING: "Clamping"}
                header = [*self.axes, titles.get(ending, f"{order.name} {ending[1:]}")]
                write_columns(folder / f"{order.stem}{ending}.csv", header, [*places, java_floats(outputs[ending])])
        return self.sites.values


def is_table(path: Path) -> bool:
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a directory of grids, or an SWD file.")
    if path.is_dir() or path.suffix.lower() in _TABLE_SUFFIXES:  # which spares loading GDAL
        return not path.is_dir()
    from maxent_sdm.layers.catalog import is_raster_name

    return not is_raster_name(path)


def grid_target(path: Path, label: str, stack: LayerStack, flags: Flags) -> Target:
    from maxent_sdm.java.grid_target import GridTarget

    return GridTarget(path, label, stack, f".{flags.outputfiletype}")


def projection_target(path: Path, variables: Sequence[Variable], flags: Flags) -> Target:
    name = Path(os.path.abspath(path)).name
    if is_table(path):
        table = MaxentTable(path)
        sites = read_complete_rows(table, [variable.name for variable in variables], flags)
        return TableTarget(path, f"_{name.removesuffix('.csv')}", table.axes, sites)
    from maxent_sdm.java.layers import Directory

    return grid_target(path, f"_{name if path.is_dir() else path.stem}", Directory(path).stack(variables), flags)


def projection_targets(variables: Sequence[Variable], flags: Flags) -> list[Target]:
    """Each is opened now, so that a fault in one stops the run before any fit."""
    whole = flags.projectionlayers.strip()
    paths = [whole] if os.path.exists(whole) else [part.strip().strip('"') for part in whole.split(",")]
    return [projection_target(Path(path), variables, flags) for path in paths if path]


def write_target(target: Target, orders: Sequence[Order], models: Sequence[Model], folder: Path, flags: Flags) -> None:
    if not orders:
        return
    sample = target.write(orders, folder, flags)
    if target.label:
        for text in (*units_warnings(models, sample), *unseen_class_warnings(models, sample)):
            warn(f"{target.path}: {text}")
