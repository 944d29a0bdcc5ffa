"""Everything that a Maxent command line asks to have read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from maxent_sdm.data.distance import Geometry
from maxent_sdm.data.sites import Sites, Variable
from maxent_sdm.errors import InputError
from maxent_sdm.java.flags import Flags
from maxent_sdm.java.java_random import JavaRandom
from maxent_sdm.java.samples import read_samples, without_duplicates
from maxent_sdm.java.swd import MaxentTable, read_complete_rows
from maxent_sdm.java.targets import TableTarget, Target, grid_target, is_table
from maxent_sdm.java.toggles import flipped
from maxent_sdm.notices import counted, warn
from maxent_sdm.store.lambdas import name_fault
from maxent_sdm.tables.variables import check_class_count

if TYPE_CHECKING:
    from maxent_sdm.layers.stack import LayerStack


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
    inputs = _from_table(path, tables, flags) if is_table(path) else _from_grids(path, tables, flags, random)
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
    from maxent_sdm.java.layers import EFFORT, Directory, draw_background, with_bias_grid

    directory = Directory(path)
    variables = _variables(directory.training_names(), path, flags)
    predictors = directory.stack(variables)
    stack = with_bias_grid(predictors, flags.bias_grid) if flags.bias_grid else predictors
    samples, tests = _records(tables, variables, stack, flags)
    background = draw_background(stack, flags.maximumbackground, random, flags.jobs)
    if flags.bias_grid:
        background = replace(background, effort=background.values[EFFORT])
        samples = {name: replace(sites, effort=sites.values[EFFORT]) for name, sites in samples.items()}
        _check_effort(background, list(samples.values()), flags.bias_grid)
    training = grid_target(path, "", predictors, flags)
    return Inputs(variables, background, samples, tests, training, stack.grid.geometry, stack.files)


def _variables(names: Sequence[str], path: Path, flags: Flags) -> tuple[Variable, ...]:
    if not names:
        raise InputError(f"{path} has no variables after species, x and y. Give an SWD file or a directory of grids.")
    selected = sorted(set(names) - flipped(names, "togglelayerselected", flags))
    if not selected:
        raise InputError(f"togglelayerselected (-N) leaves none of the variables in {path}. Keep at least one.")
    for name in selected:
        if fault := name_fault(name):
            raise InputError(f"{path} has a variable named '{name}', and {fault}. Rename it, or leave it out with -N.")
    categorical = flipped(names, "togglelayertype", flags)
    return tuple(Variable(name, name in categorical) for name in selected)


def _records(
    tables: list[MaxentTable], variables: Sequence[Variable], stack: LayerStack | None, flags: Flags
) -> tuple[dict[str, Sites], dict[str, Sites] | None]:
    def selected(species: Sequence[str]) -> set[str]:
        chosen = set(species) - flipped(species, "togglespeciesselected", flags)
        if not chosen:
            raise InputError(f"No species of {tables[0].label} is selected. Check its first column, and any -E.")
        return chosen

    names = [variable.name for variable in variables]
    samples = read_samples(tables[0], names, stack, selected, flags)
    if flags.removeduplicates:
        samples = without_duplicates(samples, stack, tables[0].label)
    # A test record needs no effort, since it is scored without.
    tests = read_samples(tables[1], names, stack and stack.using(names), set, flags) if tables[1:] else None
    return samples, tests


def _check_effort(background: Sites, samples: list[Sites], path: str) -> None:
    efforts = [sites.effort for sites in (background, *samples) if sites.effort is not None]
    if (lowest := min(effort.min(initial=0) for effort in efforts)) < 0:
        raise InputError(
            f"The bias grid {path} has negative values, such as {lowest:g}, and sampling effort cannot be negative. "
            "Give the effort itself, not its logarithm, and check the grid's no-data value."
        )
    if not efforts[0].any():
        raise InputError(f"The bias grid {path} is zero over the whole background. Check that it is the right grid.")
    if zeros := int((efforts[0] == 0).sum()):
        warn(f"The bias grid {path} is zero in {counted(zeros, 'background cell')}. They have no weight in the fit.")
    if zeros := sum(int((effort == 0).sum()) for effort in efforts[1:]):
        warn(f"The bias grid {path} is zero at {counted(zeros, 'record')}. They get its smallest positive value.")
