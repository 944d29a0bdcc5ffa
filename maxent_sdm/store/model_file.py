"""model.json: a model as plain, versioned JSON. docs/outputs.md describes the format.

Each object in the file has a Struct here, whose fields are its entries in order. msgspec checks their types, and
`__post_init__` what types cannot say. An entry that a later version adds gets the default `msgspec.UNSET`, so that
earlier files open, and a model without it is written as before.
"""

import json
import re
import zlib
from pathlib import Path
from typing import Annotated, Any, Self

import msgspec
import numpy as np
from msgspec import Meta, Struct

from maxent_sdm.atomic import write_text
from maxent_sdm.data.sites import Origin, Variable
from maxent_sdm.errors import InputError
from maxent_sdm.model.covariation import Covariation
from maxent_sdm.model.model import FitSummary, Model, Profile, TrainingSites
from maxent_sdm.store.model_terms import (
    CalibrationEntry,
    GeographyEntry,
    MemberEntry,
    Number,
    Numbers,
    SurveyEntry,
    require,
)
from maxent_sdm.version import __version__

FORMAT_VERSION = 2
LARGEST_MODEL_BYTES = 256 * 2**20

_FIX = "Use the model.json that sdm fit wrote, unedited, or fit the species again."
# msgspec's terms, and ours for them.
_PLAIN_WORDS = {
    r"Object missing required field `(\w+)`": r"the entry '\1' is missing",
    r"`float` [<>]= \S+": "a finite number",
    r"^Expected": "expected",
    r" - at `\$\.?(.*)`": r" at \1",
}


def write_model(path: Path, model: Model) -> None:
    """Write an entry per line, so that the top of the file can be read by eye."""
    entries = msgspec.to_builtins(_Model.of(model), enc_hook=lambda numpy_value: numpy_value.tolist())
    msgspec.convert(entries, _Model)  # what could not be read back, such as NaN, is not written
    document = {"format_version": FORMAT_VERSION, "sdm_version": __version__, **entries}
    lines = (f' "{key}": {_one_line(value)}' for key, value in document.items())
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


def _one_line(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()


def read_model(path: Path) -> Model:
    """Read a model of any version up to this one. A damaged file is an InputError that says where and why."""
    document = _read_json(path)
    version = document.get("format_version") if isinstance(document, dict) else None
    if not isinstance(version, int) or version < 1:
        raise InputError(f"{path} has no valid format_version, so it is not an sdm model. {_FIX}")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format_version {version}, and this sdm ({__version__}) reads up to {FORMAT_VERSION}. "
            "Upgrade sdm to use it."
        )
    try:
        return msgspec.convert(document, _Model).build()
    except (msgspec.ValidationError, RecursionError, zlib.error) as error:
        cause = str(error)
        for term, plain in _PLAIN_WORDS.items():
            cause = re.sub(term, plain, cause)
        raise InputError(f"{path} is damaged: {cause}. {_FIX}") from error


def _read_json(path: Path) -> Any:
    try:
        if path.stat().st_size > LARGEST_MODEL_BYTES:
            raise InputError(f"{path} is over the limit of {LARGEST_MODEL_BYTES >> 20} MB for a model. {_FIX}")
        return json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path and its permissions.") from error
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: this is not whole JSON, so it is no model. {_FIX}") from error
    except (UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not a model file. {_FIX}") from error


class _Variable(Struct, omit_defaults=True):
    name: str
    categorical: bool
    labels: tuple[str, ...]
    origin: Origin | None = None


class _Profile(Struct):
    low: Number
    high: Number
    sample: Numbers
    classes: tuple[Number, ...]

    @classmethod
    def of(cls, profile: Profile) -> Self:
        sample = profile.sample
        whole = np.abs(sample).max() < 2**53 and np.array_equal(sample, sample.round())  # shorter without ".0"
        return cls(profile.low, profile.high, (sample.astype(np.int64) if whole else sample).tolist(), profile.classes)

    def build(self) -> Profile:
        return Profile(self.low, self.high, np.array(self.sample), self.classes)


class _Covariation(Struct):
    variables: tuple[str, ...]
    mean: Numbers
    axes: Annotated[list[Numbers], Meta(min_length=1)]

    def __post_init__(self) -> None:
        lengths = {len(each) for each in (self.variables, self.mean, *self.axes)}
        require(len(lengths) == 1, "the variables, means and axes differ in number")

    @classmethod
    def of(cls, covariation: Covariation) -> Self:
        return cls(covariation.variables, covariation.mean.tolist(), covariation.axes.tolist())

    def build(self) -> Covariation:
        return Covariation(self.variables, np.array(self.mean), np.array(self.axes))


class _TrainingSites(Struct):
    x: list[Number]
    y: list[Number]
    cell_size: tuple[Number, Number]
    crs: str | None = None
    surveyed: tuple[Numbers, Numbers] | msgspec.UnsetType = msgspec.UNSET

    def __post_init__(self) -> None:
        require(bool(self.x or self.surveyed), "it has no sites")
        pairs = [(self.x, self.y), self.surveyed or ([], [])]
        require(all(len(x) == len(y) for x, y in pairs), "x and y differ in length")

    @classmethod
    def of(cls, sites: TrainingSites) -> Self:
        surveyed = (sites.surveyed[0].tolist(), sites.surveyed[1].tolist()) if sites.surveyed else msgspec.UNSET
        return cls(sites.x.tolist(), sites.y.tolist(), sites.cell_size, sites.crs, surveyed)

    def build(self) -> TrainingSites:
        surveyed = (np.array(self.surveyed[0]), np.array(self.surveyed[1])) if self.surveyed else None
        return TrainingSites(np.array(self.x), np.array(self.y), self.cell_size, self.crs, surveyed)


class _Model(Struct, kw_only=True):
    species: str
    variables: Annotated[list[_Variable], Meta(min_length=1)]
    summary: FitSummary | None
    thresholds: dict[str, Number]
    members: Annotated[list[MemberEntry], Meta(min_length=1)]
    calibration: CalibrationEntry
    profiles: dict[str, _Profile]
    training_sites: _TrainingSites | None
    nodata: Number | None = None
    geography: GeographyEntry | msgspec.UnsetType = msgspec.UNSET
    survey: SurveyEntry | msgspec.UnsetType = msgspec.UNSET
    covariation: _Covariation | msgspec.UnsetType = msgspec.UNSET
    replicates: "list[_Model]"

    def __post_init__(self) -> None:
        used = {name for member in self.members for name in member.used}
        used |= {variable.name for replicate in self.replicates for variable in replicate.variables}
        used |= set(self.covariation.variables if self.covariation else ())
        if self.survey:
            used |= self.survey.used
            require(bool(self.geography) == bool(self.survey.without_geography), "its survey and geography differ")
        unlisted = used - {variable.name for variable in self.variables}
        require(not unlisted, f"it uses {', '.join(sorted(unlisted))}, which its variables do not list")

    @classmethod
    def of(cls, model: Model) -> "_Model":
        return cls(
            species=model.species,
            variables=[_Variable(**vars(each)) for each in model.variables],
            summary=model.summary,
            thresholds=dict(model.thresholds),
            members=[MemberEntry.of(member) for member in model.members],
            calibration=CalibrationEntry.of(model.calibration),
            profiles={name: _Profile.of(profile) for name, profile in model.profiles.items()},
            training_sites=None if model.training_sites is None else _TrainingSites.of(model.training_sites),
            nodata=model.nodata,
            geography=msgspec.UNSET if model.geography is None else GeographyEntry.of(model.geography),
            survey=SurveyEntry.of(model.survey) if model.survey else msgspec.UNSET,
            covariation=_Covariation.of(model.covariation) if model.covariation else msgspec.UNSET,
            replicates=[cls.of(replicate) for replicate in model.replicates],
        )

    def build(self) -> Model:
        return Model(
            species=self.species,
            variables=tuple(Variable(*msgspec.structs.astuple(each)) for each in self.variables),
            summary=self.summary,
            thresholds=self.thresholds,
            members=tuple(member.build() for member in self.members),
            calibration=self.calibration.build(),
            profiles={name: profile.build() for name, profile in self.profiles.items()},
            training_sites=None if self.training_sites is None else self.training_sites.build(),
            nodata=self.nodata,
            survey=self.survey.build() if self.survey else None,
            covariation=self.covariation.build() if self.covariation else None,
            geography=None if self.geography is msgspec.UNSET else self.geography.build(),
            replicates=tuple(replicate.build() for replicate in self.replicates),
        )
