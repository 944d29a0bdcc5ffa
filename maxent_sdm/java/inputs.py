"""Everything that a Maxent command line asks to have read: variables, background, records and projections."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from maxent_sdm.data.file_kinds import is_raster_name
from maxent_sdm.data.sites import Sites, Variable
from maxent_sdm.errors import InputError
from maxent_sdm.geo.distance import Geometry
from maxent_sdm.java.draws import JavaRandom
from maxent_sdm.java.flags import Flags
from maxent_sdm.java.predictions import TableTarget, Target
from maxent_sdm.java.samples import MaxentTable, read_complete_rows, read_samples, safe_name
from maxent_sdm.notices import counted, listed, note, warn
from maxent_sdm.store.lambdas import name_fault
from maxent_sdm.study.effort import refuse_negative_effort, require_some_effort
from maxent_sdm.tables.variables import check_class_count

if TYPE_CHECKING:
    from maxent_sdm.layers.stack import LayerStack

_EFFORT = "<sampling effort>"
"""The bias grid's name among the layers. No variable can have it."""


@dataclass(frozen=True, eq=False)
class Inputs:
    variables: tuple[Variable, ...]
    background: Sites
    samples: dict[str, Sites]
    tests: dict[str, Sites] | None
    """Of every species in the test samples file, if there is one."""
    training: Target
    geometry: Geometry
    files: tuple[Path, ...] = ()


def read_inputs(flags: Flags, random: JavaRandom) -> Inputs:
    path = Path(flags.environmentallayers)
    tables = [MaxentTable(flags.samplesfile)]
    if flags.testsamplesfile and not flags.cross_validates:
        tables.append(MaxentTable(flags.testsamplesfile))
    inputs = _from_table(path, tables, flags) if _is_table(path) else _from_grids(path, tables, flags, random)
    for variable in (each for each in inputs.variables if each.categorical):
        check_class_count(variable.name, len(set(inputs.background.values[variable.name].tolist())))
    return replace(inputs, files=(*inputs.files, *inputs.training.files, *(table.path for table in tables)))


def _from_table(path: Path, tables: list[MaxentTable], flags: Flags) -> Inputs:
    if flags.bias_grid:
        raise InputError(
            f"The bias grid {flags.bias_grid} cannot be used with the SWD background {path}. Give a directory of "
            "grids as environmentallayers, or draw the background points with the same bias as the records."
        )
    table = MaxentTable(path)
    variables = _variables(list(table.variables), path, flags)
    background = read_complete_rows(table, [variable.name for variable in variables], flags)
    samples, tests = _records(tables, variables, None, flags)
    geometry = Geometry(0.001) if (abs(background.x) > 360).any() or (abs(background.y) > 90).any() else Geometry()
    return Inputs(variables, background, samples, tests, TableTarget(path, "", table.axes, background), geometry)


def _from_grids(path: Path, tables: list[MaxentTable], flags: Flags, random: JavaRandom) -> Inputs:
    from maxent_sdm.java.grids import Directory, GridTarget, draw_background, with_bias_grid

    directory = Directory(path, flags.timestep or None)
    variables = _variables(directory.training_names(), path, flags)
    predictors = directory.stack(variables)
    stack = with_bias_grid(predictors, flags.bias_grid, _EFFORT) if flags.bias_grid else predictors
    samples, tests = _records(tables, variables, stack, flags)
    background = draw_background(stack, flags.maximumbackground, random, flags.jobs)
    if flags.bias_grid:
        background = replace(background, effort=background.values[_EFFORT])
        samples = {name: replace(sites, effort=sites.values[_EFFORT]) for name, sites in samples.items()}
        _check_effort(background, list(samples.values()), flags.bias_grid)
    training = GridTarget(path, "", predictors, f".{flags.outputfiletype}")
    return Inputs(variables, background, samples, tests, training, stack.grid.geometry, stack.files)


def _variables(names: Sequence[str], path: Path, flags: Flags) -> tuple[Variable, ...]:
    if not names:
        raise InputError(f"{path} has no variables after species, x and y. Give an SWD file or a directory of grids.")
    selected = sorted(set(names) - _toggled(names, "togglelayerselected", flags))
    if not selected:
        raise InputError(f"togglelayerselected (-N) leaves none of the variables in {path}. Keep at least one.")
    for name in selected:
        if fault := name_fault(name):
            raise InputError(f"{path} has a variable named '{name}', and {fault}. Rename it, or leave it out with -N.")
    categorical = _toggled(names, "togglelayertype", flags)
    return tuple(Variable(name, name in categorical) for name in selected)


def _records(
    tables: list[MaxentTable], variables: Sequence[Variable], stack: LayerStack | None, flags: Flags
) -> tuple[dict[str, Sites], dict[str, Sites] | None]:
    def selected(species: Sequence[str]) -> set[str]:
        chosen = set(species) - _toggled(species, "togglespeciesselected", flags)
        if not chosen:
            raise InputError(f"No species of {tables[0].label} is selected. Check its first column, and any -E.")
        return chosen

    names = [variable.name for variable in variables]
    samples = read_samples(tables[0], names, stack, flags, selected, flags.removeduplicates)
    # A test record needs no effort, since it is scored without.
    tests = read_samples(tables[1], names, stack and stack.using(names), flags) if tables[1:] else None
    return samples, tests


def _check_effort(background: Sites, samples: list[Sites], path: str) -> None:
    for sites in (background, *samples):
        refuse_negative_effort(sites.values[_EFFORT], sites.x, sites.y, path, "correct the grid's no-data value")
    require_some_effort(background, f"the bias grid {path}")
    zero = f"The bias grid {path} is zero"
    if cells := int((background.values[_EFFORT] == 0).sum()):
        warn(f"{zero} in {counted(cells, 'background cell')}. They have no weight in the fit.", "zero-effort")
    if records := sum(int((sites.values[_EFFORT] == 0).sum()) for sites in samples):
        warn(f"{zero} at {counted(records, 'record')}. They get its smallest positive value.", "zero-effort")


def _toggled(names: Collection[str], flag: str, flags: Flags) -> set[str]:
    """The names that -t, -N or -E matches an odd number of times. A value matches every name that starts with it."""
    result: set[str] = set()
    for given in getattr(flags, flag):
        value = safe_name(given) if flag == "togglespeciesselected" else given
        matched = {
            name for name in names if name == value or (name.startswith(value) and (flags.prefixes or not value))
        }
        if not matched:
            warn(f"{flag}={given} has no effect: it matches none of {listed(sorted(names), 25)}.", "no-effect")
        elif value in matched and len(matched) > 1:
            others = listed(sorted(matched - {value}), 25)
            note(
                f"{flag}={given} also applies to {others}, as in Java Maxent. Add noprefixes for exact names.", "prefix"
            )
        result ^= matched
    return result


def _is_table(path: Path) -> bool:
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a directory of grids, or an SWD file.")
    return not path.is_dir() and not is_raster_name(path)


def projection_target(path: Path, variables: Sequence[Variable], flags: Flags) -> Target:
    name = Path(os.path.abspath(path)).name
    if _is_table(path):
        table = MaxentTable(path)
        sites = read_complete_rows(table, [variable.name for variable in variables], flags)
        return TableTarget(path, f"_{name.removesuffix('.csv')}", table.axes, sites)
    from maxent_sdm.java.grids import Directory, GridTarget

    label = f"_{name if path.is_dir() else path.stem}"
    return GridTarget(path, label, Directory(path, flags.timestep or None).stack(variables), f".{flags.outputfiletype}")


def projection_targets(variables: Sequence[Variable], flags: Flags) -> list[Target]:
    """Each is opened now, so that a fault in one stops the run before any fit."""
    whole = flags.projectionlayers.strip()
    paths = [whole] if os.path.exists(whole) else [part.strip().strip('"') for part in whole.split(",")]
    return [projection_target(Path(path), variables, flags) for path in paths if path]
