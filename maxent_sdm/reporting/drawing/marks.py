"""The marks that every figure is made of. Lengths are in points, from a sheet's lower left corner."""

from functools import cache
from typing import Literal, NamedTuple

from matplotlib.markers import MarkerStyle
from matplotlib.path import Path

from maxent_sdm.arrays import Floats
from maxent_sdm.reporting.drawing.style import Pixels

Align = Literal["left", "center", "right"]
Cap = Literal["butt", "projecting"]


class Box(NamedTuple):
    left: float
    bottom: float
    width: float
    height: float


class Cells(NamedTuple):
    """An image whose cells stay sharp. Each is opaque or clear."""

    pixels: Pixels
    box: Box


class Fill(NamedTuple):
    polygons: Floats
    """By polygon, corner, and x or y."""
    colour: str


class Stroke(NamedTuple):
    points: Floats
    """A row of x and y for each. A row of NaN is a gap."""
    colour: str
    width: float
    dashes: list[float]
    cap: Cap
    alpha: float


class Markers(NamedTuple):
    points: Floats
    shape: str | Path
    size: float
    colour: str
    edge: str
    edge_width: float


class Label(NamedTuple):
    x: float
    y: float
    text: str
    align: Align
    size: float = 9
    color: str = "black"
    rotation: float = 0
    style: Literal["normal", "italic"] = "normal"
    weight: Literal["normal", "bold"] = "normal"


Mark = Cells | Fill | Stroke | Markers | Label


@cache
def marker_style(shape: str | Path) -> MarkerStyle:
    return MarkerStyle(shape, "full")
