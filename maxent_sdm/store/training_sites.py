"""training_sites.csv: where a model's records and survey sites are."""

import csv
from pathlib import Path

import numpy as np

from maxent_sdm.atomic import replacing
from maxent_sdm.errors import InputError
from maxent_sdm.model.training import TrainingSites

_VALUE = "value_"
"""Starts the column of each variable, whose own name might be x."""


def write_training_sites(path: Path, sites: TrainingSites) -> None:
    numbers = {"x": sites.x, "y": sites.y}
    if sites.given is not None:
        numbers |= {"given_x": sites.given[0], "given_y": sites.given[1]}
    numbers |= {_VALUE + name: values for name, values in sites.values.items()}
    cells = [np.where(np.isnan(column), None, column).tolist() for column in numbers.values()]  # type: ignore[call-overload]
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["role", *numbers])
        writer.writerows(zip(sites.role.tolist(), *cells, strict=True))


def read_training_sites(path: Path) -> TrainingSites | None:
    """None if there is no such file, as when a model was shared without it."""
    if not path.is_file():
        return None
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            columns = {name: cells for name, *cells in zip(*csv.reader(file), strict=True)}
        role = np.array(columns.pop("role"))
        numbers = {name: np.array([cell or "nan" for cell in cells], float) for name, cells in columns.items()}
        given = (numbers["given_x"], numbers["given_y"]) if "given_x" in numbers else None
        values = {name.removeprefix(_VALUE): column for name, column in numbers.items() if name.startswith(_VALUE)}
        return TrainingSites(role, numbers["x"], numbers["y"], given, values)
    except (ValueError, KeyError, csv.Error) as error:
        raise InputError(f"{path} is damaged. Remove it, or fit the species again.") from error
