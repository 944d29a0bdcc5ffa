"""What a layer's cells hold, judged from a sample of them: classes, directions, or the zeros left around a clip."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from maxent_sdm.arrays import Floats, Integers
from maxent_sdm.geo.grid import Grid, Window
from maxent_sdm.layers.gdal import small_cache
from maxent_sdm.layers.layer import Layer
from maxent_sdm.layers.missing import NodataRule
from maxent_sdm.layers.names import bioclim_number
from maxent_sdm.layers.raster_reader import RasterReader, spots_of
from maxent_sdm.notices import decide, listed

_MOST_CLASSES, _MOST_IF_SO_NAMED, _MOST_IF_SPECKLED = 60, 1000, 25
_CLASS_WORDS = r"(land ?(cover|use)|lulc|\blc|biome|(eco ?reg|geol|litho)\w*|(soil|veg\w*|habitat) ?type)s?"
_QUANTITY_WORDS = (
    r"t ?(min|max|mean|avg)|temp(erature)?|prec(ip\w*)?|rain(fall)?|elev(ation)?|altitude|dem|slope|height|depth|age"
    r"|(tree|canopy|forest|shrub|grass|snow|cloud) ?cover|clay|sand|silt|ph|ndvi|evi|days|dist(ance)?|density|count"
    r"|pct|perc(ent(age)?)?|frac(tion)?|prop(ortion)?|diversity|footprint"
)
_DIRECTION_NAME = r"aspect|azimuth|bearing|direction|(?<![a-z])(w|wind.?)dir(?![a-z])"
_FEWEST_CHANGES, _FEWEST_FOR_A_CURVE = 20, 8
_VARIED = 20  # a layer with more values than this is a measurement, and no mask or count


def with_classes(layers: Sequence[Layer], undecided: Collection[str], nodata: NodataRule) -> list[Layer]:
    """The layers, with those of the `undecided` that hold classes marked as such. Tells the user which."""
    found = [layer.name for layer in layers if layer.name in undecided and _holds_classes(layer, nodata)]
    if len(found) == 1:
        done = f"The layer {found[0]} was read as classes."
        decide(done, f"If it is a quantity, add --continuous {found[0]}.", "class-layers")
    elif found:
        done = f"The layers {listed(found, 8)} were read as classes."
        decide(done, "If one is a quantity, name it with --continuous.", "class-layers")
    return [replace(layer, categorical=True, recognised=True) if layer.name in found else layer for layer in layers]


def _holds_classes(layer: Layer, nodata: NodataRule) -> bool:
    name = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", layer.name)).lower()  # SoilPH_2 is "soil ph"
    if bioclim_number(layer.name) is not None or (not layer.legend and _is_named_as_quantity(name)):
        return False
    most = _MOST_IF_SO_NAMED if layer.legend or re.search(_CLASS_WORDS, name) else _MOST_CLASSES
    squares, values = [], np.empty(0)
    with _sampled(layer, nodata) as sample:
        for square in sample:  # most layers are known for quantities by the first square that has data
            values = np.union1d(values, square[np.isfinite(square)])
            if len(values) > most or (values % 1).any():
                return False
            squares.append(square)
    if layer.legend and np.isin(values, [code for code, _ in layer.legend]).sum() > len(values) / 2:
        return True  # a quantity may name a few codes too, such as those for cloud and water
    if len(values) < 3 or (len(values) > 9 and _is_direction(layer.name, squares)):
        return False
    # A word before it may be the class whose share the layer gives, as in forest_landcover.
    if len(values) <= _MOST_IF_SPECKLED and re.fullmatch(_CLASS_WORDS + r"( (class(es)?|map|k?m))*", name):
        return True
    return _changes_like_classes(np.searchsorted(values, _neighbours(squares)), values)


def _is_named_as_quantity(name: str) -> bool:
    """A soil map's clay lies in patches, and changes at their edges by any amount, just as its soil types do."""
    if re.search(_CLASS_WORDS, name) or re.search(r"\b(class(es)?|types?|zones?|cat|category|codes?)\b", name):
        return False
    return bool(re.search(rf"\b({_QUANTITY_WORDS})\b", name))


def _changes_like_classes(pairs: np.ndarray, values: Floats) -> bool:
    """`pairs` has a column for each two neighbouring cells, with their positions among the `values`.

    A quantity mostly passes to a near value. Classes lie in patches, and pass to any other as if by chance.
    """
    count, changes = len(values), pairs[:, pairs[0] != pairs[1]]
    cells = np.bincount(pairs.ravel(), minlength=count)
    # A cover or a count may be 0 over wide areas, whatever it is elsewhere.
    if changes.shape[1] < _FEWEST_CHANGES or _rises_and_falls_smoothly(cells[values != 0]):
        return False
    skipped = np.abs(changes[0] - changes[1]) - 1
    at_edges, ranks = np.bincount(changes.ravel(), minlength=count).astype(float), np.arange(count)
    chances = np.outer(at_edges, at_edges) * ~np.eye(count, dtype=bool)
    by_chance = np.average(np.abs(ranks[:, None] - ranks) - 1, weights=chances)
    as_by_chance = skipped.mean() > 0.7 * by_chance
    rarer = pairs[0] != cells.argmax()  # the zeros of a sparse cover are patches too
    if rarer.any() and np.mean(pairs[0, rarer] == pairs[1, rarer]) > 0.5:
        # Classes that are alike, or lie near each other, often have near codes.
        return bool(as_by_chance or (np.mean(skipped == 0) < 0.5 and skipped.mean() > 0.25 * by_chance))
    return bool(as_by_chance and count <= _MOST_IF_SPECKLED and not _has_one_peak(cells[cells > 0.01 * cells.sum()]))


def _has_one_peak(cells: Integers) -> bool:
    """As the numbers of cells with each value of a noisy count have."""
    rises = np.diff(cells) > 0
    return not (rises[1:] & ~rises[:-1]).any()


def _rises_and_falls_smoothly(cells: Integers) -> bool:
    """Near values of a quantity are about equally common, while one class's area says nothing of the next one's."""
    if len(cells) < _FEWEST_FOR_A_CURVE:
        return False
    sizes = np.sqrt(cells)
    return bool(np.mean(np.diff(sizes, 2) ** 2) < 0.5 * sizes.var())  # by chance it is six times the variance


def holds_directions(layer: Layer, nodata: NodataRule) -> bool:
    """Whether its values go round a circle, as aspect does, so that their mean is meaningless."""
    squares = []
    with _sampled(layer, nodata) as sample:
        for square in sample:
            if (np.abs(square) > 361).any():
                return False
            squares.append(square)
    return _is_direction(layer.name, squares)


def _is_direction(name: str, squares: Sequence[Floats]) -> bool:
    """By its name, or else because neighbours differ by nearly a full turn more often than by a little less."""
    pairs = _neighbours(squares)
    span = np.ptp(pairs) if pairs.size else 0
    if re.search(_DIRECTION_NAME, name.lower()):
        return bool(span > 2)  # its sine or cosine is a plain quantity
    turn = next((turn for turn in (360, 2 * math.pi) if 0.9 * turn < span < 1.01 * turn), None)
    if turn is None:
        return False
    steps = np.abs(pairs[0] - pairs[1]) / turn
    return bool(np.sum(steps > 0.8) > np.sum((steps > 0.6) & (steps <= 0.8)) + 2)


def _neighbours(squares: Sequence[Floats]) -> Floats:
    """A column for each two cells with data that share a side."""
    sides = [np.empty((2, 0))]
    for square in squares:
        sides += [np.stack([cells[1:].ravel(), cells[:-1].ravel()]) for cells in (square, square.T)]
    pairs = np.hstack(sides)
    return pairs[:, np.isfinite(pairs).all(axis=0)]


def with_clips(layers: Sequence[Layer], nodata: NodataRule, like: Sequence[Layer] = ()) -> list[Layer]:
    """The layers, marked where 0 stands for the outside of a clip: ground at a corner where all of them are 0.

    One layer alone cannot show that, unless it is `like` others in which 0 is no value, as a future is like today.
    """
    if not nodata.guessing or len(layers) + len(like) < 2 or not all(map(_has_zero_corner, layers)):
        return list(layers)
    if any(_has_zero_corner(layer) and not layer.clipped for layer in like):
        return list(layers)
    by_grid: dict[Grid, list[Layer]] = {}
    for layer in layers:
        by_grid.setdefault(layer.raster.grid, []).append(layer)
    clipped = [layer for together in by_grid.values() for layer in _clipped(together, nodata)]
    if clipped:
        decide(
            f"Cells that are 0 in every layer of {layers[0].path.parent.name} were taken as missing.",
            "If they are real, give --nodata nan.",
            "zero-outside-clip",
        )
    return [replace(layer, clipped=True) if layer in clipped else layer for layer in layers]


def _has_zero_corner(layer: Layer) -> bool:
    grid = layer.raster.grid
    corners = [Window(row, column, 1, 1) for row in (0, grid.height - 1) for column in (0, grid.width - 1)]
    with _sampled(layer, NodataRule(guessing=False), corners) as sample:
        return any(corner[0, 0] == 0 for corner in sample)


def _clipped(layers: Sequence[Layer], nodata: NodataRule) -> list[Layer]:
    """Those that are 0 only where all are, provided that 0 is foreign to one. The others' true zeros stay."""
    zeros, is_foreign = [], []
    for layer in layers:
        with _sampled(layer, nodata) as sample:
            values = np.concatenate([square.ravel() for square in sample])
        zeros.append(values == 0)
        others = values[np.isfinite(values) & (values != 0)]
        is_foreign.append(len(np.unique(others)) > _VARIED and not _falls_to_zero(others))
    outside = np.logical_and.reduce(zeros)
    only_outside = [not (zero & ~outside).any() for zero in zeros]
    if outside.mean() < 0.005 or not any(np.logical_and(only_outside, is_foreign)):
        return []
    return [layer for layer, is_clipped in zip(layers, only_outside, strict=True) if is_clipped]


def _falls_to_zero(values: Floats) -> bool:
    """As rain and cover do, which may well be 0 over a wide area."""
    low, middle = np.quantile(values, [0.01, 0.5])
    return bool(0 <= low <= 0.05 * middle)


@contextmanager
def _sampled(layer: Layer, nodata: NodataRule, spots: Sequence[Window] = ()) -> Iterator[Iterator[Floats]]:
    """Squares of the layer's own cells, as stored, with NaN where data are missing. Each is read when it is wanted."""
    with small_cache():
        reader = RasterReader([layer], nodata, 1)
        try:
            patches = (reader.read(spot)[0] for spot in spots or spots_of(layer.raster.grid))
            yield (np.where(patch.valid, patch.stored, np.float64("nan")) for patch in patches)
        finally:
            reader.close()
