"""Maxent's density.Project: a saved model applied to other layers."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from maxent_sdm.atomic import publish, staging
from maxent_sdm.errors import InputError
from maxent_sdm.java.flags import CHOICES, Flags
from maxent_sdm.java.inputs import projection_target
from maxent_sdm.java.outputs import refuse_replacing
from maxent_sdm.java.predictions import CLAMPING, Predictor, Request, TableTarget, write_target
from maxent_sdm.model.model import Model
from maxent_sdm.notices import note
from maxent_sdm.store.lambdas import read_lambdas
from maxent_sdm.tables.table import open_table


def project_saved_model(lambdas: Path, layers: Path, output: Path, flags: Flags) -> None:
    """The output's suffix gives its format, and is added if it has none."""
    if flags.applythresholdrule:
        raise InputError("applythresholdrule needs the training records, which density.Project does not have.")
    if not output.parent.is_dir():
        raise InputError(f"The directory of {output} does not exist. Make it first.")
    model = read_lambdas(lambdas)
    if flags.outputformat == "cumulative":
        model = _with_cumulative(model, lambdas.with_name(f"{lambdas.stem}_omission.csv"))
    as_grid = output.suffix[1:] in CHOICES["outputfiletype"]
    if as_grid:
        flags = replace(flags, outputfiletype=output.suffix[1:])
    target = projection_target(layers, model.variables, flags)
    if as_grid and isinstance(target, TableTarget):
        from maxent_sdm.java.grids import RowTarget, holds_one_row

        target = RowTarget(target.path, target.label, target.axes, target.sites, output.suffix)
        if holds_one_row(output):  # biomod2 projects table after table to one name
            flags = replace(flags, askoverwrite=False)
    if output.suffix[1:].lower() not in (*CHOICES["outputfiletype"], "csv", "tif", "tiff"):
        output = output.with_name(target.file_names(output.name)[0])
    if output.name != (expected := target.file_names(output.stem)[0]):
        raise InputError(f"{output} has the wrong suffix for a projection onto {layers}. Name it {expected}.")
    endings = ("", CLAMPING) if flags.writeclampgrid else ("",)
    request = Request(Predictor(model, flags), model.species, output.stem, endings)
    names = [name for ending in request.endings for name in target.file_names(request.stem + ending)]
    if flags.skipifexists and all((output.parent / name).is_file() for name in names):
        note(f"Skipping {output}, which exists (skipifexists).")
        return
    refuse_replacing((output.parent / name for name in names), [lambdas, *target.files], flags)
    with staging(output.parent) as folder:
        write_target(target, [request], [model], folder, flags)
        publish(folder, names, output.parent)


def _with_cumulative(model: Model, path: Path) -> Model:
    if not path.is_file():
        raise InputError(f"The cumulative format needs {path}, which Maxent wrote with the model. Or use cloglog.")
    cells = open_table(path).read([0, 1])
    raw, cumulative = (np.append(0.0, cells[column].numbers()) for column in (0, 1))
    if not (np.diff(raw) >= 0).all() or np.isnan(cumulative).any():
        raise InputError(f"{path} does not list rising raw values and their cumulative values. Is it the right file?")
    return replace(model, calibration=replace(model.calibration, cumulative=(raw, cumulative)))
