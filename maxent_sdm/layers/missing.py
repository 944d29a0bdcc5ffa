"""Which cells of a layer hold data, when the file may not say so truly."""

import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from maxent_sdm.arrays import Mask
from maxent_sdm.layers.layer import Layer

_WHOLE_FILLS = (-999, -9999, -32767, -32768, -99999, -999999, -2147483647, -2147483648, 2147483647, 4294967295)
_FLOAT_FILLS = (-999.9, -9999.9, 1e20, -1e20)  # as climate models write them
_FILL_VALUES = (*_WHOLE_FILLS, *_FLOAT_FILLS, *(float(np.float32(fill)) for fill in _FLOAT_FILLS))
_NEAREST_FILL = min(_FILL_VALUES, key=abs)
_TOP_OF_INT16 = 32767  # a fill value only in that type, so that other layers with large values stay quick to read
_DOUBTFUL = 65535  # a fill value in most files, but real in some of CHELSA's
_HUGE = 1e30
_PILE = 0.005  # this share of the cells on one value is no accident


class NodataRule(NamedTuple):
    """What marks missing data, besides the value that a layer declares."""

    value: float | None = None
    guessing: bool = True
    """Whether the usual fill values do, when they lie far from the others."""

    @classmethod
    def given(cls, nodata: float | None) -> "NodataRule":
        """The user's --nodata, which ends the guessing."""
        return cls(nodata, nodata is None)


def is_ordinary(value: float) -> bool:
    """Whether a measurement may well have this value."""
    return _NEAREST_FILL < value < 9999


def applies_to(layer: Layer, nodata: float) -> bool:
    """--nodata 0 must not blank the real zeros of a layer that declares its own value."""
    return layer.nodata is None or not is_ordinary(nodata)


class MissingData:
    """Whether a usual fill value is one here is judged once, on a fixed sample, so that all windows agree."""

    def __init__(self, layer: Layer, rule: NodataRule, sample: Callable[[], np.ndarray]) -> None:
        self._layer, self._sample, (nodata, self._guessing) = layer, sample, rule
        stated = [layer.nodata, nodata if nodata is not None and applies_to(layer, nodata) else None]
        self._stated = [stored for value in stated if (stored := _as_stored(value, layer.dtype)) is not None]
        short = layer.dtype == "int16"
        self._fills = (*_FILL_VALUES, _TOP_OF_INT16) if short else _FILL_VALUES
        self._usual_below = _TOP_OF_INT16 if short else 2**15 if layer.sign_unstated else _DOUBTFUL
        self._verdicts: dict[float, bool] = {}
        self._lock = threading.Lock()
        self.warnings: set[str] = set()

    def valid(self, stored: np.ndarray) -> Mask:
        valid = self._as_stated(stored) if self._stated else stored == stored  # False for NaN
        usual = stored > _NEAREST_FILL
        usual &= stored < self._usual_below
        odd = np.greater(valid, usual, out=usual)  # valid and not usual, without another array
        if odd.any():
            valid[odd] = self._believable(stored[odd])
        return valid

    def _as_stated(self, stored: np.ndarray) -> Mask:
        valid = stored != self._stated[0] if self._stated else np.ones(stored.shape, bool)
        for value in self._stated[1:]:
            valid &= stored != value
        return valid

    def _believable(self, odd: np.ndarray) -> Mask:
        values, label = odd.astype(np.float64), self._layer.label
        believable = np.abs(values) < _HUGE
        # A declared -3.4e38 is often stored as -3.4028235e38, which needs no remark.
        if (np.abs(values) >= _HUGE).any() and not abs(self._layer.nodata or 0) >= _HUGE:
            self.warnings.add(f"{label} holds undeclared no-data (infinite, or near ±3.4e38). It is taken as missing.")
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        for fill in self._fills:
            if low <= fill <= high and (values == fill).any() and self._is_fill(fill):
                believable &= values != fill
        if (values == _DOUBTFUL).any():
            self._is_fill(_DOUBTFUL)
        if self._layer.sign_unstated and values.max() >= np.iinfo(odd.dtype).max / 2:
            self.warnings.add(
                f"{label} holds very large values that may be negative numbers, and its header does not say. "
                "They are read as positive. If they are not, add the line 'PIXELTYPE SIGNEDINT' to its .hdr file."
            )
        return believable

    def _is_fill(self, value: float) -> bool:
        with self._lock:
            if value not in self._verdicts:
                self._verdicts[value] = self._decide(value)
            return self._verdicts[value]

    def _decide(self, value: float) -> bool:
        sample = self._sample()
        sample = sample[self._as_stated(sample)].astype(np.float64)
        others = sample[~np.isin(sample, (value, *self._fills)) & (np.abs(sample) < _HUGE)]
        gap = np.abs(others - value).min(initial=np.inf) / abs(value)
        piled = np.count_nonzero(sample == value) > max(_PILE * len(sample), 3)
        outside = value < others.min(initial=np.inf) if value < 0 else value > others.max(initial=-np.inf)
        shown = value if isinstance(value, int) else f"{value:g}"
        if self._guessing and outside and value != _DOUBTFUL and (gap > 0.5 or (piled and gap > 0.02)):
            self.warnings.add(
                f"{self._layer.label} holds {shown}, far outside its other values, without declaring it as no-data. "
                "It is taken as missing. If it is real, give --nodata the true no-data value, or nan for none."
            )
            return True
        if piled or gap > 0.5 or (value == _DOUBTFUL and self._layer.dtype == "uint16"):
            self.warnings.add(
                f"{self._layer.label} holds {shown}, which often marks missing data but is not declared so. "
                f"It is taken as a real value. If it is not, add --nodata {shown}."
            )
        return False


def _as_stored(value: float | None, dtype: str) -> np.generic | None:
    """The value as the layer would hold it, or None if it cannot."""
    if value is None or np.isnan(value):
        return None
    kind = np.dtype(dtype)
    if kind.kind == "f":
        return kind.type(value) if np.isinf(value) or abs(value) <= float(np.finfo(kind).max) else None
    return kind.type(value) if np.iinfo(kind).min <= value <= np.iinfo(kind).max and value == int(value) else None
