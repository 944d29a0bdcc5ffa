"""Which cells of a layer hold data, when the file may not say so truly."""

import threading
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import numpy as np

from maxent_sdm.arrays import Mask
from maxent_sdm.layers.layer import Layer
from maxent_sdm.notices import decide, listed, warn

_WHOLE_FILLS = (-999, -9999, -32767, -32768, -99999, -999999, -2147483647, -2147483648, 2147483647, 4294967295)
_FLOAT_FILLS = (-999.9, -9999.9, 1e20, -1e20)  # as climate models write them
_FILL_VALUES = (*_WHOLE_FILLS, *_FLOAT_FILLS, *(float(np.float32(fill)) for fill in _FLOAT_FILLS))
_NEAREST_FILL = min(_FILL_VALUES, key=abs)
_HIGH_FILLS = (9999, 32767, 65535, 99999, 999999)
_SMALL_FILLS = (255, 999)  # ordinary values too, so they take more evidence
_LARGE = 2**31 - 1
_HUGE = 1e30
_ENDLESS = "infinite, or near ±3.4e38"
_PILE = 0.005  # this share of the cells on one value is no accident


class NodataRule(NamedTuple):
    """What marks missing data, besides the value that a layer declares."""

    value: float | None = None
    guessing: bool = True
    """Whether the usual fill values do, when they lie far from the others."""
    high_fills: bool = True
    """Whether those include 255, 9999, 65535 and their kin."""

    @classmethod
    def given(cls, nodata: float | None) -> "NodataRule":
        """The user's --nodata, which ends the guessing."""
        return cls(nodata, nodata is None)


class Finding(NamedTuple):
    """A usual fill value that a file holds without declaring it."""

    file: str
    fill: str
    is_kept: bool = False
    """Whether it was read as a real value all the same, as Java Maxent reads it."""


def tell_of(findings: Collection[Finding]) -> None:
    """The layers of one source all have the same fill value, and share a message."""
    for fill, is_kept in sorted({finding[1:] for finding in findings}):
        files = listed(sorted(finding.file for finding in findings if finding[1:] == (fill, is_kept)), 3)
        if is_kept:
            warn(
                f"{fill} in {files} is taken as a real value, though it often marks missing data. If it does here, "
                "declare it as the file's no-data value.",
                "doubtful-nodata",
            )
        else:
            undo = "No measurement is so large." if fill == _ENDLESS else "If it is real, give --nodata nan."
            decide(f"Undeclared no-data ({fill}) in {files} was taken as missing.", undo, "undeclared-nodata")


def is_ordinary(value: float) -> bool:
    """Whether a measurement may well have this value."""
    return _NEAREST_FILL < value < 9999


def applies_to(layer: Layer, nodata: float) -> bool:
    """--nodata 0 must not blank the real zeros of a layer that declares its own value."""
    return layer.nodata is None or not is_ordinary(nodata)


class MissingData:
    """Whether a usual fill value is one here is judged once, on a fixed sample, so that all windows agree."""

    def __init__(self, layer: Layer, rule: NodataRule, sample: Callable[[], Iterator[np.ndarray]]) -> None:
        self._layer, self._sample, self._rule = layer, sample, rule
        stated = [layer.nodata, 0 if layer.clipped else None]
        if rule.value is not None and applies_to(layer, rule.value):
            stated.append(rule.value)
        self._stated = [stored for value in stated if (stored := _as_stored(value, layer.dtype)) is not None]
        self._high_fills = [
            fill
            for fill in (*_SMALL_FILLS, *_HIGH_FILLS)
            if _as_stored(fill, layer.dtype) is not None and fill not in (*self._stated, *dict(layer.legend))
        ]
        self._verdicts: dict[float, bool] = {}
        self._lock = threading.Lock()
        self.findings: set[Finding] = set()

    def valid(self, stored: np.ndarray) -> Mask:
        valid = self._as_stated(stored) if self._stated else stored == stored  # False for NaN
        usual = stored > _NEAREST_FILL
        usual &= stored < _LARGE
        odd = np.greater(valid, usual, out=usual)  # valid and not usual, without another array
        if odd.any():
            valid[odd] = self._believable(stored[odd])
        top = np.fmax.reduce(stored, axis=None)
        for fill in self._high_fills:
            if (
                fill <= top
                and self._verdicts.get(fill, True)
                and (found := stored == fill).any()
                and self._is_fill(fill)
            ):
                valid &= ~found
        return valid

    def _as_stated(self, stored: np.ndarray) -> Mask:
        valid = stored != self._stated[0] if self._stated else np.ones(stored.shape, bool)
        for value in self._stated[1:]:
            valid &= stored != value
        return valid

    def _believable(self, odd: np.ndarray) -> Mask:
        values = odd.astype(np.float64)
        believable = np.abs(values) < _HUGE
        # A declared -3.4e38 is often stored as -3.4028235e38, which needs no remark.
        if (np.abs(values) >= _HUGE).any() and not abs(self._layer.nodata or 0) >= _HUGE:
            self.findings.add(Finding(self._layer.path.name, _ENDLESS))
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        for fill in _FILL_VALUES:
            if low <= fill <= high and (values == fill).any() and self._is_fill(fill):
                believable &= values != fill
        return believable

    def _is_fill(self, value: float) -> bool:
        with self._lock:
            if value not in self._verdicts:
                self._verdicts[value] = self._decide(value)
            return self._verdicts[value]

    def _decide(self, value: float) -> bool:
        is_high = value in self._high_fills
        if not self._stands_apart(value, is_high):
            return False
        shown = str(value) if isinstance(value, int) else f"{value:g}"
        tops_int16 = value == 32767 and self._layer.dtype == "int16"
        if self._rule.guessing and (self._rule.high_fills or not is_high or tops_int16):
            self.findings.add(Finding(self._layer.path.name, shown))
            return True
        if self._rule.value is None and value not in _SMALL_FILLS:
            self.findings.add(Finding(self._layer.path.name, shown, is_kept=True))
        return False

    def _stands_apart(self, value: float, is_high: bool) -> bool:
        """Whether it lies beyond all the other values, and either far beyond them or in a pile of its own."""
        low, high, cells, same = np.inf, -np.inf, 0, 0
        fills = (value, *_FILL_VALUES, *(fill for fill in _HIGH_FILLS if fill > value > 0))
        for square in self._sample():
            values = square[self._as_stated(square)].astype(np.float64)
            others = values[np.abs(values) < _HUGE]
            least, most = others.min(initial=np.inf), others.max(initial=-np.inf)
            others = others[~np.isin(others, [fill for fill in fills if least <= fill <= most])]
            low, high = min(low, others.min(initial=np.inf)), max(high, others.max(initial=-np.inf))
            cells, same = cells + len(values), same + int(np.sum(values == value))
            gap = low - value if value < 0 else value - high
            if gap <= 0.02 * abs(value):
                return False
        if value in _SMALL_FILLS:
            return same > 3 and gap > high - low > 0
        piled = same > max(_PILE * cells, 3)
        if is_high:  # two values alone are a mask, or a yes and a no
            return low != high and (piled or gap > high - low)
        return piled or gap > abs(value) / 2


def _as_stored(value: float | None, dtype: str) -> np.generic | None:
    """The value as the layer would hold it, or None if it cannot."""
    if value is None or np.isnan(value):
        return None
    kind = np.dtype(dtype)
    if kind.kind == "f":
        return kind.type(value) if np.isinf(value) or abs(value) <= float(np.finfo(kind).max) else None
    return kind.type(value) if np.iinfo(kind).min <= value <= np.iinfo(kind).max and value == int(value) else None
