"""An imaginary island, with its climate today and a warmer one."""

from dataclasses import dataclass

import numpy as np

from maxent_sdm.data.arrays import Floats
from maxent_sdm.data.distance import Geometry
from maxent_sdm.data.grid import Grid
from maxent_sdm.data.hashing import generator
from maxent_sdm.layers.crs import WGS84, parse_crs

UNITS = {"temperature": "°C", "rainfall": "mm", "seasonality": "%", "ruggedness": "m", "soil": "class"}
CATEGORICAL = "soil"
WARMED = ("temperature", "rainfall")

_WEST, _NORTH, _LONGER_SIDE = -28.0, -24.0, 12.0  # open water in the South Atlantic
_LAND_SHARE = 0.5
_SOIL_CLASSES = 5


@dataclass(frozen=True, eq=False)
class Landscape:
    """Arrays on the grid, with NaN at sea."""

    grid: Grid
    layers: dict[str, Floats]
    warmer: dict[str, Floats]


def make_landscape(width: int, height: int, seed: int) -> Landscape:
    size = _LONGER_SIDE / max(width, height)
    grid = Grid(_WEST, _NORTH, (size, size), width, height, parse_crs(WGS84).to_wkt(), Geometry())
    north, east = np.linspace(1, -1, height)[:, None], np.linspace(-1, 1, width)[None, :]

    def noise(name: str, smoothness: float) -> Floats:
        return _fractal(generator(seed, "landscape", name), height, width, smoothness)

    rim = np.maximum(np.abs(north), np.abs(east))
    relief = noise("relief", 1.7) - 2.5 * (north**2 + east**2) - 8 * rim**12
    above_sea = relief - np.quantile(relief, 1 - _LAND_SHARE)
    ridges = np.exp(-np.hypot(noise("ridges", 1.8), 0.3))
    altitude_km = np.tanh(above_sea.clip(0) / 2.5) * (0.3 + ridges) * np.exp(0.35 * noise("uplift", 1.6))
    dryness = noise("rain", 2.0)
    layers = {
        "temperature": (20 + 4.5 * north - 5.5 * altitude_km + 0.8 * noise("heat", 2.0)).round(1),
        "rainfall": (1000 * np.exp(0.55 * east + 0.2 * altitude_km - 0.25 * dryness)).round(),
        "seasonality": (45 + 11 * noise("seasons", 1.9) - 6 * east).clip(5).round(1),
        "ruggedness": (40 * np.sqrt(0.05 + altitude_km) * np.exp(0.5 * noise("rock", 1.2))).round(),
        "soil": 1.0 + np.argmax([noise(f"soil {code}", 1.6) for code in range(_SOIL_CLASSES)], axis=0),
    }
    warmer = {
        "temperature": (layers["temperature"] + 2.5 + 0.4 * altitude_km).round(1),
        "rainfall": (layers["rainfall"] * (0.9 + 0.06 * east)).round(),
    }
    for values in (*layers.values(), *warmer.values()):
        values[above_sea < 0] = np.nan
    return Landscape(grid, layers, warmer)


def _fractal(random: np.random.Generator, height: int, width: int, smoothness: float) -> Floats:
    """Standardised noise with detail at every scale, as real terrain has."""
    frequency = np.hypot(np.fft.fftfreq(height)[:, None], np.fft.rfftfreq(width)[None, :]) * max(height, width)
    spectrum = np.fft.rfft2(random.standard_normal((height, width))) / np.hypot(frequency, 2.5) ** (smoothness + 0.2)
    field = np.fft.irfft2(spectrum, (height, width))
    return (field - field.mean()) / field.std()
