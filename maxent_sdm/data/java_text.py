"""Numbers in the forms that Java prints, which scripts around Maxent compare as text."""

import math

import numpy as np

from maxent_sdm.arrays import Floats


def java_double(value: float) -> str:
    """As Double.toString: 0.0, 12.5, 1.5E-4, 1.0E7."""
    value = float(value)
    if value == 0 or 1e-3 <= abs(value) < 1e7:
        return repr(value + 0.0)  # the sum turns -0.0 into 0.0
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    digits, _, power = np.format_float_scientific(value, trim="0").partition("e")
    return f"{digits}E{int(power)}"


def java_doubles(values: Floats) -> list[str]:
    return [java_double(value) for value in values.tolist()]


def java_floats(values: Floats) -> list[str]:
    """As Float.toString: only the digits that 32 bits hold."""
    return [java_double(float(text)) for text in values.astype(np.float32).astype(str).tolist()]


def decimals(value: float, most: int) -> str:
    """Without trailing zeros: 0.25, 100."""
    return f"{value:.{most}f}".rstrip("0").removesuffix(".")


def scientific(value: float, digits: int = 6) -> str:
    """As the pattern #.#####E0: 4.19838E-3, 9E0."""
    mantissa, _, power = f"{value:.{digits - 1}e}".partition("e")
    return f"{mantissa.rstrip('0').removesuffix('.')}E{int(power)}"


def scientific_bytes(values: Floats) -> np.ndarray:
    """`scientific` for many finite 32-bit values: a row of 12 bytes each, among which the zeros are padding."""
    size = np.abs(values.astype(np.float64))
    power = np.floor(np.log10(size, where=size > 0, out=np.zeros(len(size)))).astype(np.int16)
    rest = np.rint(size * 10.0 ** (5 - power)).astype(np.int32)
    carried = rest >= 10**6
    rest[carried], power[carried] = 10**5, power[carried] + 1
    text = np.zeros((12, len(values)), np.uint8)
    needed = np.zeros(len(values), bool)
    for place in range(7, 2, -1):
        higher = rest // 10
        digit = (rest - 10 * higher).astype(np.uint8)
        needed |= digit > 0
        text[place], rest = (digit + ord("0")) * needed, higher
    text[0], text[1], text[2] = (values < 0) * ord("-"), rest + ord("0"), needed * ord(".")
    tens, units = np.divmod(np.abs(power), 10)
    text[8], text[9] = ord("E"), (power < 0) * ord("-")
    text[10], text[11] = (tens + ord("0")) * (tens > 0), units + ord("0")
    return text.T
