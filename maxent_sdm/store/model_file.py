"""model.json: a model as plain, versioned JSON. docs/outputs.md describes the format.

Each object in the file has a Struct here, whose fields are its entries in order. msgspec checks their types, and
`__post_init__` what types cannot say. An entry that a later version adds gets the default `msgspec.UNSET`, so that
earlier files open, and a model without it is written as before.
"""

import json
import re
import sys
import zlib
from pathlib import Path
from typing import Annotated, Any, Self

import msgspec
import numpy as np
from msgspec import Meta, Struct

from maxent_sdm.atomic import write_text
from maxent_sdm.data.distance import Geometry
from maxent_sdm.data.sites import Origin, Variable
from maxent_sdm.errors import InputError
from maxent_sdm.features.terms import Kind, Shape, Term, Warp, Waves
from maxent_sdm.model.covariation import Covariation
from maxent_sdm.model.exponent import Exponent
from maxent_sdm.model.geography import MOST_NODES, Correction, Geography, Lattice
from maxent_sdm.model.model import FitSummary, Member, Model, Profile, TrainingSites
from maxent_sdm.model.scales import Calibration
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

Number = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
Positive = Annotated[float, Meta(gt=0, le=sys.float_info.max)]
Numbers = Annotated[list[Number], Meta(min_length=1)]


def write_model(path: Path, model: Model) -> None:
    """Write an entry per line, so that the top of the file can be read by eye."""
    entries = msgspec.to_builtins(_Model.of(model), enc_hook=lambda numpy_value: numpy_value.tolist())
    document = {"format_version": FORMAT_VERSION, "sdm_version": __version__, **entries}
    lines = (f' "{key}": {json.dumps(value, ensure_ascii=False, allow_nan=False)}' for key, value in document.items())
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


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


def _require(holds: bool, cause: str) -> None:
    if not holds:
        raise ValueError(cause)


class _Variable(Struct, omit_defaults=True):
    name: str
    categorical: bool
    labels: tuple[str, ...]
    origin: Origin | None = None


class _Term(Struct, omit_defaults=True):
    kind: Kind
    variable: str
    low: Number
    high: Number
    weight: Number
    other: str | None = None

    def __post_init__(self) -> None:
        is_step = self.kind in ("threshold", "indicator")
        _require(is_step or self.high > self.low, f"a {self.kind} feature has an empty range")
        _require((self.kind == "product") == (self.other is not None), "'other' must name a product's second variable")

    def build(self) -> Term:
        return Term(self.kind, self.variable, self.low, self.high, self.weight, self.other)


class _Warp(Struct):
    variable: str
    breaks: Numbers
    scores: Numbers

    def __post_init__(self) -> None:
        _require(len(self.breaks) == len(self.scores), "the breaks and scores differ in number")
        _require(bool((np.diff(self.breaks) > 0).all()), "the breaks do not rise")


class _Waves(Struct):
    shape: Shape
    warp: list[_Warp]
    vectors: list[Numbers]
    offsets: Numbers
    weights: Numbers

    def __post_init__(self) -> None:
        one_per_feature = len(self.vectors) == len(self.offsets) == len(self.weights)
        one_per_variable = all(len(vector) == len(self.warp) for vector in self.vectors)
        _require(one_per_feature and one_per_variable, "its smooth features do not fit together")

    @classmethod
    def of(cls, waves: Waves) -> Self:
        by_variable = zip(waves.variables, waves.warp.breaks, waves.warp.scores, strict=True)
        warp = [_Warp(name, breaks.tolist(), scores.tolist()) for name, breaks, scores in by_variable]
        return cls(waves.shape, warp, waves.vectors.tolist(), waves.offsets.tolist(), waves.weights.tolist())

    def build(self) -> Waves:
        warp = Warp(
            variables=tuple(each.variable for each in self.warp),
            breaks=tuple(np.array(each.breaks) for each in self.warp),
            scores=tuple(np.array(each.scores) for each in self.warp),
        )
        return Waves(self.shape, warp, np.array(self.vectors), np.array(self.offsets), np.array(self.weights))


class _Calibration(Struct):
    log_normaliser: Number
    entropy: Number
    points: int
    cumulative: tuple[Numbers, Numbers] | None

    def __post_init__(self) -> None:
        table = self.cumulative
        _require(table is None or len(table[0]) == len(table[1]), "the two cumulative lists differ in length")

    @classmethod
    def of(cls, calibration: Calibration) -> Self:
        table = calibration.cumulative
        cumulative = None if table is None else (table[0].tolist(), table[1].round(8).tolist())
        return cls(calibration.log_normaliser, calibration.entropy, calibration.points, cumulative)

    def build(self) -> Calibration:
        table = self.cumulative
        cumulative = None if table is None else (np.array(table[0]), np.array(table[1]))
        return Calibration(self.log_normaliser, self.entropy, self.points, cumulative)


class _Member(Struct):
    share: Number
    terms: list[_Term]
    ranges: dict[str, tuple[Number, Number]]
    cap: Number | None
    waves: _Waves | None
    calibration: _Calibration

    def __post_init__(self) -> None:
        _require(all(low <= high for low, high in self.ranges.values()), "a variable's range runs backwards")

    @classmethod
    def of(cls, member: Member) -> Self:
        exponent = member.exponent
        return cls(
            share=member.share,
            terms=[_Term(**vars(term)) for term in exponent.terms],
            ranges=dict(exponent.ranges),
            cap=exponent.cap,
            waves=None if exponent.waves is None else _Waves.of(exponent.waves),
            calibration=_Calibration.of(member.calibration),
        )

    def build(self) -> Member:
        waves = None if self.waves is None else self.waves.build()
        exponent = Exponent(tuple(term.build() for term in self.terms), self.ranges, self.cap, waves)
        return Member(exponent, self.calibration.build(), self.share)

    @property
    def used(self) -> set[str]:
        names = {name for term in self.terms for name in (term.variable, term.other) if name is not None}
        return names if self.waves is None else names | {each.variable for each in self.waves.warp}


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
        _require(len(lengths) == 1, "the variables, means and axes differ in number")

    @classmethod
    def of(cls, covariation: Covariation) -> Self:
        return cls(covariation.variables, covariation.mean.tolist(), covariation.axes.tolist())

    def build(self) -> Covariation:
        return Covariation(self.variables, np.array(self.mean), np.array(self.axes))


class _TrainingSites(Struct):
    x: Numbers
    y: Numbers
    cell_size: tuple[Number, Number]
    crs: str | None = None

    def __post_init__(self) -> None:
        _require(len(self.x) == len(self.y), "x and y differ in length")

    @classmethod
    def of(cls, sites: TrainingSites) -> Self:
        return cls(sites.x.tolist(), sites.y.tolist(), sites.cell_size, sites.crs)

    def build(self) -> TrainingSites:
        return TrainingSites(np.array(self.x), np.array(self.y), self.cell_size, self.crs)


class _Correction(Struct):
    distance_km: Positive
    west: Number
    south: Number
    spacing: tuple[Positive, Positive]
    shape: tuple[int, int]
    steps: bytes
    """Little-endian 16-bit integers, compressed by zlib. As numbers they would be most of the file."""

    def __post_init__(self) -> None:
        rows, columns = self.shape
        _require(min(self.shape) > 1 and rows * columns <= 4 * MOST_NODES, "its lattice has an impossible shape")

    @classmethod
    def of(cls, correction: Correction) -> Self:
        lattice, steps = correction.lattice, zlib.compress(correction.steps.astype("<i2").tobytes())
        return cls(correction.distance_km, lattice.west, lattice.south, lattice.spacing, lattice.shape, steps)

    def build(self, geometry: Geometry) -> Correction:
        size, stream = 2 * self.shape[0] * self.shape[1], zlib.decompressobj()
        steps = stream.decompress(self.steps, size + 1)
        if len(steps) != size or not stream.eof:
            raise zlib.error("its geography term does not fit its lattice")
        lattice = Lattice(self.west, self.south, self.spacing, self.shape, geometry)
        return Correction(self.distance_km, lattice, np.frombuffer(steps, "<i2"))


class _Geography(Struct):
    km_per_unit: Positive | None
    corrections: Annotated[list[_Correction], Meta(min_length=1)]
    calibration: _Calibration
    thresholds: dict[str, Number]

    @classmethod
    def of(cls, geography: Geography) -> Self:
        return cls(
            km_per_unit=geography.geometry.km_per_unit,
            corrections=[_Correction.of(each) for each in geography.corrections],
            calibration=_Calibration.of(geography.calibration),
            thresholds=dict(geography.thresholds),
        )

    def build(self) -> Geography:
        corrections = tuple(each.build(Geometry(self.km_per_unit)) for each in self.corrections)
        return Geography(corrections, self.calibration.build(), self.thresholds)


class _Model(Struct, kw_only=True):
    species: str
    variables: Annotated[list[_Variable], Meta(min_length=1)]
    summary: FitSummary | None
    thresholds: dict[str, Number]
    members: Annotated[list[_Member], Meta(min_length=1)]
    calibration: _Calibration
    profiles: dict[str, _Profile]
    training_sites: _TrainingSites | None
    nodata: Number | None = None
    geography: _Geography | msgspec.UnsetType = msgspec.UNSET
    covariation: _Covariation | msgspec.UnsetType = msgspec.UNSET
    replicates: "list[_Model]"

    def __post_init__(self) -> None:
        used = {name for member in self.members for name in member.used}
        used |= {variable.name for replicate in self.replicates for variable in replicate.variables}
        used |= set(self.covariation.variables if self.covariation else ())
        unlisted = used - {variable.name for variable in self.variables}
        _require(not unlisted, f"it uses {', '.join(sorted(unlisted))}, which its variables do not list")

    @classmethod
    def of(cls, model: Model) -> "_Model":
        return cls(
            species=model.species,
            variables=[_Variable(**vars(each)) for each in model.variables],
            summary=model.summary,
            thresholds=dict(model.thresholds),
            members=[_Member.of(member) for member in model.members],
            calibration=_Calibration.of(model.calibration),
            profiles={name: _Profile.of(profile) for name, profile in model.profiles.items()},
            training_sites=None if model.training_sites is None else _TrainingSites.of(model.training_sites),
            nodata=model.nodata,
            geography=msgspec.UNSET if model.geography is None else _Geography.of(model.geography),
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
            covariation=self.covariation.build() if self.covariation else None,
            geography=None if self.geography is msgspec.UNSET else self.geography.build(),
            replicates=tuple(replicate.build() for replicate in self.replicates),
        )
