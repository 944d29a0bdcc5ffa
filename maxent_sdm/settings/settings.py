"""Every option of a fit, with its default stated once."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from maxent_sdm.errors import InputError
from maxent_sdm.settings import choices

PathLike = str | Path

PATH_OPTIONS = ("occurrences", "layers", "background", "target_group", "bias_grid", "study_area")
_LISTS = ("layers", "species", "variables", "exclude", "categorical")
_CHOICES = {
    "bias": choices.BIAS_METHODS,
    "scale": choices.SCALES,
    "cv": choices.CV_METHODS,
    "cv_reference": choices.REFERENCES,
    "select_protocol": choices.PROTOCOLS,
}
_LEAST_WHOLE = {"background_size": 2, "folds": 2, "null_models": 0, "replicates": 0, "seed": 0}
_POSITIVE = ("regularization", "penalty_constant", "buffer", "thin", "block_size", "max_correlation")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options of `sdm fit` that decide its results, under the same names with `_` for `-`."""

    occurrences: PathLike
    layers: Sequence[PathLike] | Path = ()
    background: PathLike | None = None
    background_size: int = 10_000
    area_weights: bool = True
    species: Sequence[str] = ()
    variables: Sequence[str] = ()
    exclude: Sequence[str] = ()
    categorical: Sequence[str] = ()

    features: str = "auto"
    regularization: float = 1.0
    penalty_constant: float | None = None
    ensemble: bool = False

    bias: str | None = None
    target_group: PathLike | None = None
    group_column: str | None = None
    bias_grid: PathLike | None = None
    bias_column: str | None = None

    x_column: str | None = None
    y_column: str | None = None
    species_column: str | None = None
    crs: str | None = None
    nodata: float | None = None
    align: str | None = None
    study_area: PathLike | None = None
    buffer: float | None = None
    thin: float | None = None
    max_uncertainty: float | None = None
    years: str | None = None
    keep_duplicates: bool = False

    cv: str = "spatial"
    folds: int = 5
    block_size: float | None = None
    fold_column: str | None = None
    cv_reference: str | None = None
    tune: bool = False
    select: int | str | None = None
    select_protocol: str = "same"
    max_correlation: float | None = None
    null_models: int = 0
    jackknife: bool = False
    replicates: int = 0

    scale: str = "cloglog"
    map: bool = True
    report: bool = True
    seed: int = 0

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if value is not None or field.default is not None:
                object.__setattr__(self, field.name, _checked(field.name, value, field.default))

    @property
    def layer_paths(self) -> tuple[Path, ...]:
        return tuple(Path(path) for path in as_list(self.layers))

    @property
    def known_effort(self) -> bool:
        return self.bias_grid is not None or self.bias_column is not None

    @property
    def bias_method(self) -> str:
        if self.bias is not None:
            return self.bias
        if self.target_group is not None or self.group_column is not None:
            return "approx-factor"
        return "factor" if self.known_effort else "none"

    @property
    def reference(self) -> str:
        """What presences are scored against."""
        return self.cv_reference or choices.OWN_REFERENCE[self.bias_method]

    @property
    def uses_effort(self) -> bool:
        return "effort" in (choices.OWN_REFERENCE[self.bias_method], self.reference)

    @property
    def estimates_effort(self) -> bool:
        return self.uses_effort and not self.known_effort

    @property
    def uses_target_group(self) -> bool:
        return self.estimates_effort or "target-group" in (choices.OWN_REFERENCE[self.bias_method], self.reference)

    @property
    def selects(self) -> bool:
        return self.select is not None or self.max_correlation is not None


DEFAULTS: dict[str, Any] = {field.name: field.default for field in fields(Settings) if field.name != "occurrences"}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def as_list(value: Any) -> tuple[Any, ...]:
    """One name or path stands for a list of one, and None for an empty one."""
    if value is None:
        return ()
    return (value,) if isinstance(value, str) or not hasattr(value, "__iter__") else tuple(value)


def _checked(name: str, value: Any, default: Any) -> Any:
    """The value in its usual type, or an error that shows the value and the rule."""

    def require(holds: bool, rule: str) -> None:
        if not holds:
            raise InputError(f"{flag(name)} must be {rule}, not {value!r}.")

    if hasattr(value, "item") and getattr(value, "ndim", None) == 0:
        value = value.item()  # a numpy scalar
    number = isinstance(value, int | float) and not isinstance(value, bool)
    if name in _LISTS or name in PATH_OPTIONS:
        items = as_list(value) if name in _LISTS else (value,)
        require(all(isinstance(item, str | os.PathLike) and os.fspath(item) for item in items), "text, and not empty")
        texts = tuple(dict.fromkeys(os.fspath(item) for item in items))
        return texts if name in _LISTS else texts[0]
    if name in _CHOICES:
        require(value in _CHOICES[name], f"one of {', '.join(_CHOICES[name])}")
    elif isinstance(default, bool):
        require(isinstance(value, bool), "true or false")
    elif name in _LEAST_WHOLE:
        require(number and isinstance(value, int) and value >= _LEAST_WHOLE[name], f"{_LEAST_WHOLE[name]} or more")
        require(name != "replicates" or value != 1, "2 or more, since one model has no spread")
    elif name in _POSITIVE:
        require(number and 0 < value < math.inf, "a number above 0")
        require(name != "max_correlation" or value <= 1, "at most 1")
        return float(value)
    elif name in ("nodata", "max_uncertainty"):
        require(number and (name == "nodata" or value >= 0), "a number" if name == "nodata" else "0 or more")
        return float(value)
    elif name == "select":
        require(value == "auto" or (str(value).isdecimal() and int(value) > 0), "auto or a whole number above 0")
        return value if value == "auto" else int(value)
    else:
        if name == "features" and isinstance(value, list | tuple):
            value = ",".join(map(str, value))
        require(isinstance(value, str) or (number and name in ("years", "crs")), "text")
        value = str(value)
        if name == "features":
            return ",".join(choices.parse_features(value) or ["auto"])
        if name == "years":
            choices.parse_years(value)
    return value
