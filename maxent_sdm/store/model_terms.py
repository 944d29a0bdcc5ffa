"""The entries of model.json that make up a model's exponent. `model_file.py` says how an entry is written."""

import sys
import zlib
from typing import Annotated, Self

import numpy as np
from msgspec import Meta, Struct

from maxent_sdm.features.terms import Kind, Shape, Term, Warp, Waves
from maxent_sdm.geo.distance import Geometry
from maxent_sdm.model.exponent import Exponent
from maxent_sdm.model.geography import MOST_NODES, Correction, Geography, Lattice
from maxent_sdm.model.model import Member
from maxent_sdm.model.scales import Calibration
from maxent_sdm.model.survey import Effect, SurveyTerm

Number = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
Positive = Annotated[float, Meta(gt=0, le=sys.float_info.max)]
Numbers = Annotated[list[Number], Meta(min_length=1)]


def require(holds: bool, cause: str) -> None:
    if not holds:
        raise ValueError(cause)


class _Term(Struct, omit_defaults=True):
    kind: Kind
    variable: str
    low: Number
    high: Number
    weight: Number
    other: str | None = None

    def __post_init__(self) -> None:
        is_step = self.kind in ("threshold", "indicator")
        require(is_step or self.high > self.low, f"a {self.kind} feature has an empty range")
        require((self.kind == "product") == (self.other is not None), "'other' must name a product's second variable")

    def build(self) -> Term:
        return Term(self.kind, self.variable, self.low, self.high, self.weight, self.other)


class _Warp(Struct):
    variable: str
    breaks: Numbers
    scores: Numbers

    def __post_init__(self) -> None:
        require(len(self.breaks) == len(self.scores), "the breaks and scores differ in number")
        require(bool((np.diff(self.breaks) > 0).all()), "the breaks do not rise")


class _Waves(Struct):
    shape: Shape
    warp: list[_Warp]
    vectors: list[Numbers]
    offsets: Numbers
    weights: Numbers

    def __post_init__(self) -> None:
        one_per_feature = len(self.vectors) == len(self.offsets) == len(self.weights)
        one_per_variable = all(len(vector) == len(self.warp) for vector in self.vectors)
        require(one_per_feature and one_per_variable, "its smooth features do not fit together")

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


class CalibrationEntry(Struct):
    log_normaliser: Number
    entropy: Number
    points: int
    cumulative: tuple[Numbers, Numbers] | None

    def __post_init__(self) -> None:
        table = self.cumulative
        require(table is None or len(table[0]) == len(table[1]), "the two cumulative lists differ in length")

    @classmethod
    def of(cls, calibration: Calibration) -> Self:
        table = calibration.cumulative
        cumulative = None if table is None else (table[0].tolist(), table[1].round(8).tolist())
        return cls(calibration.log_normaliser, calibration.entropy, calibration.points, cumulative)

    def build(self) -> Calibration:
        table = self.cumulative
        cumulative = None if table is None else (np.array(table[0]), np.array(table[1]))
        return Calibration(self.log_normaliser, self.entropy, self.points, cumulative)


class MemberEntry(Struct):
    share: Number
    terms: list[_Term]
    ranges: dict[str, tuple[Number, Number]]
    cap: Number | None
    waves: _Waves | None
    calibration: CalibrationEntry

    def __post_init__(self) -> None:
        require(all(low <= high for low, high in self.ranges.values()), "a variable's range runs backwards")

    @classmethod
    def of(cls, member: Member) -> Self:
        exponent = member.exponent
        return cls(
            share=member.share,
            terms=[_Term(**vars(term)) for term in exponent.terms],
            ranges=dict(exponent.ranges),
            cap=exponent.cap,
            waves=None if exponent.waves is None else _Waves.of(exponent.waves),
            calibration=CalibrationEntry.of(member.calibration),
        )

    def build(self) -> Member:
        waves = None if self.waves is None else self.waves.build()
        exponent = Exponent(tuple(term.build() for term in self.terms), self.ranges, self.cap, waves)
        return Member(exponent, self.calibration.build(), self.share)

    @property
    def used(self) -> set[str]:
        names = {name for term in self.terms for name in (term.variable, term.other) if name is not None}
        return names if self.waves is None else names | {each.variable for each in self.waves.warp}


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
        require(min(self.shape) > 1 and rows * columns <= 4 * MOST_NODES, "its lattice has an impossible shape")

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


class GeographyEntry(Struct):
    km_per_unit: Positive | None
    weight: Number
    corrections: Annotated[list[_Correction], Meta(min_length=1)]
    calibration: CalibrationEntry
    thresholds: dict[str, Number]

    @classmethod
    def of(cls, geography: Geography) -> Self:
        return cls(
            km_per_unit=geography.geometry.km_per_unit,
            weight=geography.weight,
            corrections=[_Correction.of(each) for each in geography.corrections],
            calibration=CalibrationEntry.of(geography.calibration),
            thresholds=dict(geography.thresholds),
        )

    def build(self) -> Geography:
        corrections = tuple(each.build(Geometry(self.km_per_unit)) for each in self.corrections)
        return Geography(corrections, self.weight, self.calibration.build(), self.thresholds)


class _Effect(Struct):
    variable: str
    categorical: bool
    knots: Numbers
    amounts: Numbers

    def __post_init__(self) -> None:
        require(len(self.knots) == len(self.amounts), "the knots and amounts differ in number")
        require(bool((np.diff(self.knots) > 0).all()), "the knots do not rise")


class SurveyEntry(Struct, omit_defaults=True):
    intercept: Number
    slope: Number
    effects: list[_Effect]
    records: CalibrationEntry
    without_geography: "SurveyEntry | None" = None

    @classmethod
    def of(cls, term: SurveyTerm) -> "SurveyEntry":
        effects = [_Effect(e.variable, e.categorical, e.knots.tolist(), e.amounts.tolist()) for e in term.effects]
        alone = cls.of(term.without_geography) if term.without_geography else None
        return cls(term.intercept, term.slope, effects, CalibrationEntry.of(term.records), alone)

    def build(self) -> SurveyTerm:
        effects = tuple(Effect(e.variable, e.categorical, np.array(e.knots), np.array(e.amounts)) for e in self.effects)
        alone = self.without_geography.build() if self.without_geography else None
        return SurveyTerm(self.intercept, self.slope, effects, self.records.build(), alone)

    @property
    def used(self) -> set[str]:
        names = {effect.variable for effect in self.effects}
        return names | self.without_geography.used if self.without_geography else names
