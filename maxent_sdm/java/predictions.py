"""A model's predictions under Maxent's clamping flags, the summaries of replicates, and where they are written."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from maxent_sdm.arrays import Floats, Values
from maxent_sdm.atomic import replacing
from maxent_sdm.data.java_text import java_doubles, java_floats
from maxent_sdm.data.sites import Sites
from maxent_sdm.java.flags import Flags
from maxent_sdm.model.input_checks import units_warnings, unseen_class_warnings
from maxent_sdm.model.model import Model
from maxent_sdm.model.novelty import mess
from maxent_sdm.notices import warn
from maxent_sdm.tables.writer import print_rows

CLAMPING, NOVEL, LIMITING, THRESHOLDED = "_clamping", "_novel", "_novel_limiting", "_thresholded"

_FEWEST_FOR_INTERVAL = 20
_MOST_VALUES_HELD = 2**22


@dataclass(frozen=True, eq=False)
class Predictor:
    """A model with the flags that say how it is applied."""

    model: Model
    flags: Flags
    threshold: float = np.inf
    """The chosen rule's, on the output's scale."""
    novelty: Model | None = None
    """The model with the profiles that MESS compares against."""

    def __call__(self, values: Values) -> Floats:
        return self.outputs(values, ())[""]

    def outputs(self, values: Values, endings: Sequence[str]) -> dict[str, np.ndarray]:
        """By the ending of their files' names. The prediction has none."""
        flags = self.flags
        prediction = free = self.scaled(self.model.exponent(values, flags.doclamp))
        if flags.doclamp and (flags.fadebyclamping or flags.minclamping or CLAMPING in endings):
            free = self.scaled(self.model.exponent(values, clamp=False))
        result: dict[str, np.ndarray] = {CLAMPING: np.abs(prediction - free)}
        if flags.minclamping:
            prediction = np.minimum(prediction, free)
        if flags.fadebyclamping:
            prediction = np.maximum(prediction - result[CLAMPING], 0)
        if not flags.extrapolate:
            prediction = np.where(self._outside_training(values), 0.0, prediction)
        if NOVEL in endings and self.novelty is not None:
            result[NOVEL], result[LIMITING] = mess(self.novelty, values)
        return result | {"": prediction, THRESHOLDED: prediction >= self.threshold}

    def scaled(self, exponent: Floats) -> Floats:
        return self.model.calibration.to_scale(exponent, self.flags.outputformat, self.flags.defaultprevalence)

    def _outside_training(self, values: Values) -> np.ndarray:
        """Compared in 32 bits, as Java holds grids, so that a copy of the training layers is not outside them."""
        outside = np.zeros(len(values[self.model.names[0]]), bool)
        for name, ends in self.model.members[0].exponent.ranges.items():
            x, (low, high) = values[name].astype(np.float32), np.array(ends, np.float32)
            outside |= (x < low) | (x > high)
        return outside


class Outputs(Protocol):
    """One model, or the replicates of one species."""

    def outputs(self, values: Values, endings: Sequence[str]) -> dict[str, np.ndarray]: ...


def summary_endings(replicates: int) -> tuple[str, ...]:
    endings = ("_avg", "_stddev", "_min", "_max", "_median")
    return (*endings, "_lowerci") if replicates >= _FEWEST_FOR_INTERVAL else endings


@dataclass(frozen=True, eq=False)
class Replicates:
    predictors: Sequence[Predictor]

    def outputs(self, values: Values, endings: Sequence[str]) -> dict[str, np.ndarray]:
        names, count = self.predictors[0].model.names, len(self.predictors)
        step, parts = max(_MOST_VALUES_HELD // count, 1), []
        for start in range(0, len(values[names[0]]), step):
            some = {name: values[name][start : start + step] for name in names}
            ranked = np.sort([predict(some) for predict in self.predictors], axis=0)
            picked = ranked[[0, -1, count // 2, count // _FEWEST_FOR_INTERVAL]]
            parts.append(np.vstack([ranked.mean(axis=0), ranked.std(axis=0), picked]))
        return dict(zip(summary_endings(count), np.hstack(parts), strict=False))


class Request(NamedTuple):
    """Some outputs of one model, or of one species' replicates. Each is written to `stem` + its ending."""

    source: Outputs
    name: str
    stem: str
    endings: tuple[str, ...]


class Target(Protocol):
    """The places that models are applied to: the training environment or a projection, as a table or as grids."""

    @property
    def path(self) -> Path: ...

    @property
    def label(self) -> str:
        """What its files add to a model's name: nothing for the training environment."""

    @property
    def files(self) -> tuple[Path, ...]: ...

    def file_names(self, stem: str) -> list[str]: ...

    def write(self, requests: Sequence[Request], folder: Path, flags: Flags) -> Values:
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

    def write(self, requests: Sequence[Request], folder: Path, flags: Flags) -> Values:
        places = [java_doubles(self.sites.x), java_doubles(self.sites.y)]
        for request in requests:
            outputs = request.source.outputs(self.sites.values, request.endings)
            for ending in request.endings:
                titles = {"": f"{request.name} {flags.outputformat} values", CLAMPING: "Clamping"}
                header = [*self.axes, titles.get(ending, f"{request.name} {ending[1:]}")]
                write_columns(folder / f"{request.stem}{ending}.csv", header, [*places, java_floats(outputs[ending])])
        return self.sites.values


def write_target(
    target: Target, requests: Sequence[Request], models: Sequence[Model], folder: Path, flags: Flags
) -> None:
    if not requests:
        return
    sample = target.write(requests, folder, flags)
    if target.label:
        for text in (*units_warnings(models, sample), *unseen_class_warnings(models, sample)):
            warn(f"{target.path}: {text}")


def write_columns(path: Path, header: Sequence[str], columns: Sequence[Sequence[str]]) -> None:
    """The cells must need no quoting. The header may."""
    first = io.StringIO()
    print_rows([], first, header)
    with replacing(path) as partial, partial.open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.write(first.getvalue())
        file.writelines(",".join(row) + "\n" for row in zip(*columns, strict=True))
