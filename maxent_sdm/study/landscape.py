"""Where a study's variables and background come from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from maxent_sdm.data.arrays import Floats, Mask
from maxent_sdm.data.sites import Sites, Variable
from maxent_sdm.errors import InputError
from maxent_sdm.records.coordinates import find_coordinates
from maxent_sdm.records.occurrences import read_occurrences
from maxent_sdm.records.placement import Conversion, Frame, Lands, among, bring_into, check_placement
from maxent_sdm.records.site_table import SiteTable
from maxent_sdm.settings.settings import Settings
from maxent_sdm.study import variables as table_variables
from maxent_sdm.tables.table import Table, open_table

if TYPE_CHECKING:
    from maxent_sdm.layers.stack import LayerStack
    from maxent_sdm.layers.study_area import StudyArea


@dataclass(frozen=True, eq=False)
class Landscape:
    """Every table placed among the variables. The background is `drawn` from rasters or given as a table."""

    variables: tuple[Variable, ...]
    frame: Frame
    records: SiteTable
    target_group: SiteTable | None
    """Only when it has a file of its own."""
    background: SiteTable | None = None
    drawn: Sites | None = None
    stack: LayerStack | None = None
    area: StudyArea | None = None

    @property
    def tables(self) -> list[SiteTable]:
        return [table for table in (self.records, self.target_group, self.background) if table is not None]


def read_record_tables(settings: Settings, variables: Sequence[str] = ()) -> tuple[SiteTable, SiteTable | None]:
    records = read_occurrences(settings.occurrences, settings, variables, main=True)
    if settings.target_group is None or not settings.uses_target_group:
        return records, None
    path = Path(settings.target_group)
    if path.exists() and path.samefile(settings.occurrences):
        return records, None
    return records, read_occurrences(path, settings, variables, main=False)


def background_columns(table: Table, settings: Settings) -> dict[str, int | None]:
    x, y = find_coordinates(table, settings.x_column, settings.y_column, insist=False)
    effort = None if settings.bias_column is None else table.position(settings.bias_column, "--bias-column")
    fold = None if settings.fold_column is None else table.find(settings.fold_column)
    return {"x": x, "y": y, "effort": effort, "fold": fold}


def require_rows(table: SiteTable) -> None:
    if not table.fates.kept.any():
        raise InputError(
            f"{table.label} has no usable {table.noun} ({table.reasons()}). Correct the table, or loosen the filters."
        )


def table_landscape(settings: Settings) -> Landscape:
    """Without a background either, as in `sdm check`, there are no variables."""
    background, chosen = _read_background(settings) if settings.background is not None else (None, {})
    records, group = read_record_tables(settings, list(chosen))
    tables = [table for table in (background, records, group) if table is not None]
    variables = table_variables.define_variables(chosen, tables, settings.nodata)
    frame = Frame.of_tables(tables[0].points, settings.crs)
    area = _open_area(settings, frame)
    # A made-up landscape may well have a site at its origin.
    origin = background is not None and not background.points.named_as_degrees
    origin = origin and bool(((tables[0].points.x == 0) & (tables[0].points.y == 0)).any())
    lands: Lands = _anywhere
    for table in tables:
        _check_region(table, frame, bring_into(frame, table, settings.crs, zero_is_a_place=origin), lands)
        if table is background:
            require_rows(table)
            lands = among(table.x[table.fates.kept], table.y[table.fates.kept])
        if area is not None:
            table.fates.drop(~area.contains(table.x, table.y), "outside-study-area")
        table_variables.take_own_values(table, variables, settings.nodata)
    return Landscape(variables, frame, records, group, background, area=area)


def _read_background(settings: Settings) -> tuple[SiteTable, dict[str, bool]]:
    assert settings.background is not None
    table = open_table(settings.background, (settings.x_column, settings.y_column))
    columns = background_columns(table, settings)
    candidates = table_variables.candidate_columns(table, settings, columns.values())
    background = SiteTable.read("background point", table, columns, tuple(candidates))
    background.drop_without_coordinates()
    require_rows(background)
    return background, table_variables.choose_variables(background, candidates, settings)


def _open_area(settings: Settings, frame: Frame) -> StudyArea | None:
    if settings.study_area is None:
        return None
    from maxent_sdm.layers.study_area import open_study_area

    if frame.crs is None and not frame.geometry.geographic:
        raise InputError(
            "--study-area needs the coordinate system of the tables, which are not in degrees. Give --crs."
        )
    return open_study_area(settings.study_area, frame.crs, settings.nodata)


def _check_region(table: SiteTable, frame: Frame, convert: Conversion, lands: Lands) -> None:
    landed = table.fates.kept & lands(table.x, table.y)
    missed = (table.fates.kept & ~landed) | table.fates.having("impossible-coordinates")
    check_placement(table, landed, missed, frame, convert, lands)


def _anywhere(x: Floats, y: Floats) -> Mask:
    return np.isfinite(x)
