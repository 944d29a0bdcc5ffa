"""Reading a study whose variables are raster layers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from maxent_sdm import notices
from maxent_sdm.data.periods import Period
from maxent_sdm.data.sites import Sites
from maxent_sdm.errors import InputError
from maxent_sdm.layers.catalog import Catalog
from maxent_sdm.layers.cells import values_at
from maxent_sdm.layers.crs import has_unequal_cells
from maxent_sdm.layers.pairing import open_for_model
from maxent_sdm.layers.periods import find_periods, open_periods
from maxent_sdm.layers.stack import open_layers
from maxent_sdm.layers.study_area import open_study_area
from maxent_sdm.progress import tracked
from maxent_sdm.records.dates import date_columns
from maxent_sdm.records.frame import Frame
from maxent_sdm.records.records import Records, RecordTable, Role
from maxent_sdm.records.screening import require_usable
from maxent_sdm.study.drawn_background import DrawnBackground
from maxent_sdm.study.inputs import InputOptions, Inputs, open_background, read_record_tables
from maxent_sdm.study.raster_environment import RasterEnvironment
from maxent_sdm.study.units import refuse_changing_units
from maxent_sdm.study.variables import tell_of_constant
from maxent_sdm.tables.source import require_path

_PLACES_COMPARED = 30


def read_raster_inputs(options: InputOptions) -> Inputs:
    """Read a study with --layers."""
    for path in filter(None, (*options.occurrences, *options.target_group, options.survey)):
        require_path(Path(path))  # before the layers are read, which may take minutes
    environment, background = _read_varying_layers(options)
    stack = environment.stack
    inputs = read_record_tables(options, not_species=(*stack.names, *options.variables.excluded)).as_inputs(
        lambda table: environment.place(table, options.tables.crs, options.filters),
        tuple(layer.variable for layer in stack.layers),
        background,
        stack,
    )
    records = inputs.occurrences
    if records.periods is None:
        return inputs
    require_usable(records)
    if isinstance(background, DrawnBackground):
        background.share_among_periods(inputs.tables)
    periods = np.unique(records.periods[records.kept])
    first, latest = (environment.periods[position].name for position in periods[[0, -1]])
    span = f"{notices.counted(len(periods), 'period')}, from {first} to {latest}"
    matched = f"Each record was matched to the layers of its own date ({span})."
    if options.for_niches:
        notices.decide(f"{matched} Each background has its group's periods.", "--periods chooses among them.", "dated")
    else:
        notices.decide(f"{matched} The map is of {latest}.", "sdm predict maps every period.", "dated")
    return replace(inputs, layers=environment.stack_of(periods[-1]))


def _read_varying_layers(options: InputOptions) -> tuple[RasterEnvironment, Records | DrawnBackground]:
    """Read the layers and the background. Start again without a constant layer, whose gaps must leave no trace."""
    constant: list[str] = []
    periods = find_periods(
        options.layers, match_dates=options.match_dates, limits=options.periods, time_step=options.time_step
    )
    while True:
        with notices.collected(silent=True) as held_back:
            environment = _open_environment(options, periods, constant)
            background = _read_background(options, environment)
        sites = _sites_with_data(background)
        stacks = environment.by_period.values()
        changing = {layer.name for stack in stacks for layer in stack.layers if layer not in environment.stack.layers}
        found = [name for name, values in sites.values.items() if not np.ptp(values) and name not in changing]
        if not found:
            break
        if len(found) == len(environment.stack.names):
            raise InputError(
                f"Every layer ({', '.join(found)}) is constant over the {notices.counted(len(sites), 'site')}"
                " of the background, so there is nothing to fit. Check the layers and any --study-area."
            )
        constant += found
    if periods and (quantities := sorted(changing.intersection(environment.quantities))):
        _check_units(environment, sites, quantities)
    for name in constant:
        tell_of_constant(name, on_rasters=True)
    for notice in held_back:
        notices.tell(notice)
    return environment, background


def _check_units(environment: RasterEnvironment, sites: Sites, names: Sequence[str]) -> None:
    some = sites.canonical_order[:_PLACES_COMPARED]
    stacks = tracked(environment.by_period.items(), "Comparing periods", len(environment.periods))
    refuse_changing_units({when: values_at(stack.using(names), sites.x[some], sites.y[some]) for when, stack in stacks})


def _open_environment(
    options: InputOptions, periods: Mapping[Period, Catalog], left_out: Sequence[str]
) -> RasterEnvironment:
    nodata = options.tables.nodata
    stack = open_layers(
        periods[max(periods)] if periods else options.layers,
        variables=options.variables.named,
        exclude=(*options.variables.excluded, *left_out),
        categorical=options.variables.categorical,
        continuous=options.variables.continuous,
        nodata=nodata,
        align=options.align,
        time_step=None if periods else options.time_step,
    ).located(options.tables.crs)
    variables = [layer.variable for layer in stack.layers]
    open_period = partial(open_for_model, variables=variables, nodata=nodata, align=options.align)
    frame = Frame.of_grid(stack.grid)
    return RasterEnvironment(
        frame=frame,
        study_area=open_study_area(options.study_area, stack.grid, nodata) if options.study_area else None,
        effort=options.open_effort(frame),
        stack=stack,
        by_period=open_periods(periods, stack, open_period),
        area_weights=options.area_weights and options.background is None and has_unequal_cells(stack.grid),
    )


def _read_background(options: InputOptions, environment: RasterEnvironment) -> Records | DrawnBackground:
    if options.background is None:
        return DrawnBackground(environment, options.background_size, options.seed)
    table, columns = open_background(options.background, options.tables)
    if environment.periods:
        columns = {**columns, **date_columns(table, options.filters)}
    points = environment.place(RecordTable.read(table, Role.BACKGROUND, columns), options.tables.crs, options.filters)
    require_usable(points)
    return points


def _sites_with_data(background: Records | DrawnBackground) -> Sites:
    """The layers are judged on these, whatever the effort."""
    if isinstance(background, DrawnBackground):
        return background.cells
    return background.sites(np.flatnonzero(background.account.having("kept", "no-effort")))
