"""Virtual landscapes and species, whose truth is known.

The landscape is an imaginary island, with its climate today and a warmer one. The truth is what a model must find:
where species live, and where people look.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from maxent_sdm.arrays import Floats, Values
from maxent_sdm.data.hashing import generator
from maxent_sdm.errors import InputError
from maxent_sdm.geo.distance import Geometry
from maxent_sdm.geo.grid import WGS84, Grid
from maxent_sdm.layers.crs import parse_crs
from maxent_sdm.progress import tracked_if_slow

UNITS = {"temperature": "°C", "rainfall": "mm", "seasonality": "%", "ruggedness": "m", "soil": "class"}
CATEGORICAL = "soil"
WARMED = ("temperature", "rainfall")
FUTURES = {
    "A_ssp126_2081-2100": (0.4, 0.2),
    "B_ssp126_2081-2100": (0.6, 0.7),
    "A_ssp585_2081-2100": (1.3, 0.8),
    "B_ssp585_2081-2100": (1.8, 2.0),
}
"""Two imaginary climate models under two pathways: the change in each of `WARMED`, as a share of that in `warmer`."""

_WEST, _NORTH, _LONGER_SIDE = -28.0, -24.0, 12.0  # open water in the South Atlantic
_LAND_SHARE = 0.5
_SOIL_CLASSES = 5
_RESERVES = 8
_SMOOTHNESS = {"relief": 1.7, "ridges": 1.8, "uplift": 1.6, "rain": 2.0, "heat": 2.0, "seasons": 1.9, "rock": 1.2}
_SMOOTHNESS |= {f"soil {code}": 1.6 for code in range(_SOIL_CLASSES)}

_GROUPS = {"birds": "bird", "plants": "plant"}
_TOWNS = 14
_HIGHEST_PROBABILITY = 0.9


@dataclass(frozen=True, eq=False)
class Landscape:
    """Arrays on the grid, with NaN at sea."""

    grid: Grid
    layers: dict[str, Floats]
    warmer: dict[str, Floats]

    def futures(self) -> dict[str, dict[str, Floats]]:
        """By the names of `FUTURES`, climates that go part of the way to `warmer`, or beyond it."""
        return {
            scenario: {
                name: (self.layers[name] + share * (self.warmer[name] - self.layers[name])).round(digits)
                for name, share, digits in zip(WARMED, shares, (1, 0), strict=True)
            }
            for scenario, shares in FUTURES.items()
        }

    def reserves(self, seed: int) -> list[list[list[float]]]:
        """Outlines on land, from one that is smaller than a cell of the default grid to one that is 2° across."""
        random, radii = generator(seed, "reserves"), np.geomspace(1, 0.01, _RESERVES)
        x, y = self.grid.centres(*random.choice(np.argwhere(np.isfinite(self.layers[CATEGORICAL])), _RESERVES).T)
        angles = np.linspace(0, 2 * np.pi, 7, endpoint=False)
        reach = radii[:, None] * random.uniform(0.6, 1, (_RESERVES, len(angles)))
        corners = np.dstack([x[:, None] + reach * np.cos(angles), y[:, None] + reach * np.sin(angles)]).round(4)
        return [[*ring, ring[0]] for ring in corners.tolist()]


def make_landscape(width: int, height: int, seed: int) -> Landscape:
    size = _LONGER_SIDE / max(width, height)
    grid = Grid(_WEST, _NORTH, (size, size), width, height, parse_crs(WGS84).to_wkt(), Geometry())
    north, east = np.linspace(1, -1, height)[:, None], np.linspace(-1, 1, width)[None, :]

    noise = {
        name: _fractal(generator(seed, "landscape", name), height, width, smoothness)
        for name, smoothness in tracked_if_slow(_SMOOTHNESS.items(), "Making the landscape")
    }
    rim = np.maximum(np.abs(north), np.abs(east))
    relief = noise["relief"] - 2.5 * (north**2 + east**2) - 8 * rim**12
    above_sea = relief - np.quantile(relief, 1 - _LAND_SHARE)
    ridges = np.exp(-np.hypot(noise["ridges"], 0.3))
    altitude_km = np.tanh(above_sea.clip(0) / 2.5) * (0.3 + ridges) * np.exp(0.35 * noise["uplift"])
    dryness = noise["rain"]
    layers = {
        "temperature": (20 + 4.5 * north - 5.5 * altitude_km + 0.8 * noise["heat"]).round(1),
        "rainfall": (1000 * np.exp(0.55 * east + 0.2 * altitude_km - 0.25 * dryness)).round(),
        "seasonality": (45 + 11 * noise["seasons"] - 6 * east).clip(5).round(1),
        "ruggedness": (40 * np.sqrt(0.05 + altitude_km) * np.exp(0.5 * noise["rock"])).round(),
        "soil": 1.0 + np.argmax([noise[f"soil {code}"] for code in range(_SOIL_CLASSES)], axis=0),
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


@dataclass(frozen=True, eq=False)
class VirtualSpecies:
    name: str
    group: str
    niche: Mapping[str, tuple[float, float]]
    """The optimum and breadth of a bell-shaped response, by variable."""
    avoids: Mapping[str, float]
    """A class in which it is a third as likely, by variable."""
    peak: float = 1.0

    def probability(self, values: Values) -> Floats:
        distance = np.sum([((values[name] - best) / width) ** 2 for name, (best, width) in self.niche.items()], axis=0)
        probability = self.peak * np.exp(-distance / 2)
        for name, code in self.avoids.items():
            probability[values[name] == code] /= 3
        return probability.clip(max=1)


def gradients(values: Values, categorical: Collection[str], first: str | None) -> list[str]:
    """The variables that species can respond to. People settle along the first."""
    names = [name for name in values if name not in categorical and np.ptp(values[name]) > 0]
    if not names:
        raise InputError("--layers has no continuous layer that varies, so no species can be simulated. Add one.")
    return sorted(names, key=lambda name: name != first)


def make_species(
    count: int, values: Values, continuous: list[str], categorical: Collection[str], seed: int
) -> list[VirtualSpecies]:
    """Each group's optima are spread along the main gradient, so that its pooled records show effort, not habitat."""
    species = []
    for name, (group, number, members) in species_names(count).items():
        random = generator(seed, "species", name)
        spots = {continuous[0]: (0.03 + 0.94 * (number + 0.5) / members, 1.1)}
        if others := continuous[1:]:
            second = others[(number // 2 + 2 * list(_GROUPS).index(group)) % len(others)]
            spots[second] = (random.uniform(0.04, 0.12) + 0.84 * (number % 2), 1.1)
        niche = {
            each: (float(np.quantile(values[each], share)), breadth * float(values[each].std()))
            for each, (share, breadth) in spots.items()
        }
        avoids = {each: float(random.choice(values[each])) for each in sorted(categorical)[:1]}
        one = VirtualSpecies(name, group, niche, avoids)
        species.append(replace(one, peak=_HIGHEST_PROBABILITY / max(one.probability(values).max(), 1e-300)))
    return species


def species_names(count: int) -> dict[str, tuple[str, int, int]]:
    """By name: each species' group, its position in the group, and the group's size."""
    names = {}
    for first, (group, noun) in enumerate(_GROUPS.items()):
        members = len(range(first, count, len(_GROUPS)))
        names.update({f"Virtual {noun} {number + 1}": (group, number, members) for number in range(members)})
    return names


class Effort:
    """Highest in towns, raised along the roads between them, and low elsewhere."""

    def __init__(self, geometry: Geometry, x: Floats, y: Floats, gradient: Floats, seed: int) -> None:
        random, self._geometry = generator(seed, "effort"), geometry
        points = geometry.points(x, y)
        self._reach = max(float(np.sqrt(points.var(axis=0).sum())), 1e-9)
        # Towns crowd one end of the gradient. Bias that ignored the environment would do a model little harm.
        rank = np.argsort(np.argsort(gradient, kind="stable")) / len(gradient)
        towns = _spaced(points[np.argsort(random.exponential(size=len(x)) / np.exp(14 * rank))], 0.17 * self._reach)
        self._towns, self._roads = KDTree(towns), KDTree(_roads(towns, random))

    def __call__(self, x: Floats, y: Floats) -> Floats:
        points = self._geometry.points(x, y)
        to_town, to_road = (tree.query(points)[0] / self._reach for tree in (self._towns, self._roads))
        return 0.003 + 0.2 * np.exp(-to_town / 0.25) + np.exp(-to_town / 0.07) + 0.5 * np.exp(-to_road / 0.025)


def _spaced(candidates: Floats, gap: float) -> Floats:
    towns: list[Floats] = []
    while len(candidates) and len(towns) < _TOWNS:
        towns.append(candidates[0])
        candidates = candidates[np.linalg.norm(candidates - candidates[0], axis=1) > gap]
    return np.array(towns)


def _roads(towns: Floats, random: np.random.Generator) -> Floats:
    """Points along a winding road from each town to the nearest earlier one."""
    along, roads = np.linspace(0, 1, 200)[:, None], [towns]
    for number, town in enumerate(towns[1:], 1):
        step = towns[np.linalg.norm(towns[:number] - town, axis=1).argmin()] - town
        bends = np.sin(np.pi * along * np.arange(1, 5)) @ random.normal(0, 0.04, (4, towns.shape[1]))
        roads.append(town + along * step + bends * np.linalg.norm(step))
    return np.concatenate(roads)
