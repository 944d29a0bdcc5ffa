"""Named layers on one grid, and where each of them lies on it."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from maxent_sdm.errors import InputError, unknown_name
from maxent_sdm.geo.grid import Grid, Window
from maxent_sdm.layers.catalog import Catalog, Paths, find_layers
from maxent_sdm.layers.crs import crs_name, geometry_of, parse_crs, transform_points
from maxent_sdm.layers.headers import stem_of
from maxent_sdm.layers.kinds import holds_directions, with_classes, with_clips
from maxent_sdm.layers.layer import Layer
from maxent_sdm.layers.missing import Finding, NodataRule, applies_to
from maxent_sdm.layers.names import as_spelled
from maxent_sdm.layers.time_steps import check_time_steps, refuse_dates_as_variables
from maxent_sdm.notices import decide, detail, listed, note
from maxent_sdm.settings.choices import ALL_LAYERS

Shift = tuple[int, int]
"""What to add to a row and column of the common grid to get the layer's own."""

# What counts as rounding, in cells: at the origin, and accumulated over the whole grid.
_ORIGIN_SLACK = 0.05
_DRIFT_SLACK = 0.25


@dataclass(frozen=True)
class Guesses:
    """What is concluded from the layers themselves, where the user has not said."""

    classes: bool = True
    clips: bool = True
    high_fills: bool = True
    dates: bool = True
    """That the dates of a time axis are not meant as variables."""

    def nodata(self, given: float | None) -> NodataRule:
        return NodataRule.given(given)._replace(high_fills=self.high_fills)


ALL_GUESSES = Guesses()
AS_JAVA = Guesses(classes=False, clips=False, high_fills=False, dates=False)


@dataclass(frozen=True, eq=False)
class LayerStack:
    """It holds no open file, so it can be sent to another process."""

    grid: Grid
    layers: tuple[Layer, ...]
    """Sorted by name."""
    shifts: Mapping[str, Shift | None]
    nodata: NodataRule = NodataRule()  # noqa: RUF009  (frozen)
    warned: set[Finding] = field(default_factory=set)
    """What has been told, so that a second pass over the layers does not repeat it."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(layer.name for layer in self.layers)

    @property
    def recognised(self) -> tuple[str, ...]:
        """The layers that were found to hold classes, without being named as such."""
        return tuple(layer.name for layer in self.layers if layer.recognised)

    @property
    def files(self) -> tuple[Path, ...]:
        files = (file for layer in self.layers for file in layer.raster.files if not file.is_dir())
        return tuple(dict.fromkeys(files))

    def using(self, names: Collection[str]) -> "LayerStack":
        """Only these layers, on the same grid."""
        return replace(self, layers=tuple(layer for layer in self.layers if layer.name in names))

    def located(self, crs: str | None) -> "LayerStack":
        """Projected layers that state no system are taken to be in `crs`, if that is a projected one."""
        if self.grid.crs or crs is None or self.grid.geometry.geographic or geometry_of(crs).geographic:
            return self
        crs = parse_crs(crs).to_wkt()
        return replace(self, grid=replace(self.grid, crs=crs, crs_geometry=geometry_of(crs, self.grid.bounds)))


def open_layers(
    paths: Paths | Catalog,
    *,
    variables: Collection[str] = (),
    exclude: Collection[str] = (),
    categorical: Collection[str] = (),
    continuous: Collection[str] = (),
    nodata: float | None = None,
    align: str | None = None,
    time_step: int | None = None,
    guesses: Guesses = ALL_GUESSES,
) -> LayerStack:
    """The layers of a fit. One that is neither `categorical` nor `continuous` is judged by its cells."""
    catalog = find_layers(paths, time_step)
    names = {layer.name for layer in catalog.layers}
    known = names | dict(catalog.faults).keys()
    if ALL_LAYERS in continuous and ALL_LAYERS not in known:
        continuous = known - {as_spelled(name, known) for name in categorical}
    variables, exclude, categorical, continuous = (
        [as_spelled(name, known) for name in typed] for typed in (variables, exclude, categorical, continuous)
    )
    for stem, fault in catalog.faults:
        if stem not in exclude and (not variables or not names.issuperset(variables) or stem == align):
            raise fault
    for name in (*variables, *exclude, *categorical, *continuous):
        if name not in known:
            raise unknown_name("layer", name, names, catalog.where)
    wanted = set(variables or names).difference(exclude)
    layers = [replace(layer, categorical=layer.name in categorical) for layer in catalog.layers if layer.name in wanted]
    if not layers:
        raise InputError(f"--variables and --exclude leave none of the layers in {catalog.where}. Keep at least one.")
    check_time_steps(layers, time_step)
    if guesses.dates:
        refuse_dates_as_variables([layer for layer in layers if layer.name not in variables], catalog.layers)
    rule = guesses.nodata(nodata)
    if guesses.clips:
        layers = with_clips(layers, rule)
    if guesses.classes:
        layers = with_classes(layers, wanted.difference(categorical, continuous), rule)
    return stack_of(layers, nodata, alignment_layer(align, layers, catalog), guesses)


def open_single(path: str | Path, role: str, *, nodata: float | None = None) -> LayerStack:
    """A raster that must be one layer, such as a mask or a bias grid. `role` is the option that named it."""
    stack = open_layers(path, nodata=nodata, guesses=Guesses(classes=False, dates=False))
    if len(stack.layers) > 1:
        raise InputError(f"{role} needs one layer, but {path} holds {len(stack.layers)}. Give a single-band raster.")
    return stack


def alignment_layer(align: str | None, used: Sequence[Layer], *catalogs: Catalog) -> Layer | None:
    """The layer that --align names: by its variable, its own name, or its file."""
    if align is None:
        return None
    layers = [*used, *(layer for catalog in catalogs for layer in catalog.layers)]
    align = as_spelled(align, [name for layer in layers for name in (layer.name, layer.path.name)])
    for layer in layers:
        if layer.name == align:
            return layer
    for layer in layers:
        if align in (layer.path.name, stem_of(layer.path)):
            return layer
    if Path(align).is_file():
        template = find_layers(align)
        template.refuse_faults()
        return template.layers[0]
    raise unknown_name("layer", align, {layer.name for layer in layers}, f"{catalogs[0].where} for --align")


def stack_of(
    layers: Sequence[Layer], nodata: float | None, align: Layer | None, guesses: Guesses = ALL_GUESSES
) -> LayerStack:
    ordered = sorted(layers, key=lambda layer: layer.name)
    for first, second in pairwise(ordered):
        if first.name == second.name:
            raise InputError(
                f"Two layers are both named {first.name}: {first.path} and {second.path}. Move or rename one of "
                "them, or give --layers the files one by one."
            )
    if nodata is not None and not any(applies_to(layer, nodata) for layer in ordered):
        note(
            f"--nodata {nodata:g} has no effect on {ordered[0].path.parent}: each layer declares its own value.",
            "nodata-unused",
        )
    grid, shifts = _common_grid(ordered, align)
    by_name = {layer.name: shift for layer, shift in zip(ordered, shifts, strict=True)}
    rule = guesses.nodata(nodata)
    for at, layer in enumerate(ordered):
        if by_name[layer.name] is None and not layer.categorical and holds_directions(layer, rule):
            ordered[at] = replace(layer, directions=True)
    if directions := [layer for layer in ordered if layer.directions]:
        note(f"Directions ({_names(directions)}) are taken from the nearest cell, and not averaged.", "directions")
    return LayerStack(grid, tuple(ordered), by_name, rule)


def _common_grid(layers: Sequence[Layer], align: Layer | None) -> tuple[Grid, list[Shift | None]]:
    """The grid, and each layer's shift on it. A layer that must be resampled has None."""
    grids = [layer.raster.grid for layer in layers]
    reference = align.raster.grid if align else _usual_grid(grids)
    if reference.crs is None:
        stated = next((grid for grid in grids if grid.crs and _shift(grid, reference)), reference)
        reference = replace(reference, crs=stated.crs, crs_geometry=stated.crs_geometry)
    known = {grid: _shift(grid, reference) for grid in dict.fromkeys(grids)}
    shifts = [known[grid] for grid in grids]
    if resampled := [layer for layer, shift in zip(layers, shifts, strict=True) if shift is None]:
        if align is None:
            usual = _usual_grid([layer.raster.grid for layer in layers if not _of_scenario(layer)] or grids)
            example = next(layer for layer in sorted(layers, key=_of_scenario) if layer.raster.grid == usual)
            raise InputError(
                f"The layers differ in cell size, cell edges or coordinate system:\n{_differences(layers)}\n"
                f"Add --align LAYER, such as --align {example.name}, "
                "to resample the others onto that layer's grid."
            )
        _check_resampling(resampled, align, reference)
        note(f"Resampling {_names(resampled)} onto the grid of {align.name}.", "resampled")
    shared = _overlap(layers, shifts, reference)
    moved = [shift and (shift[0] + shared.row, shift[1] + shared.column) for shift in shifts]
    grid = reference if shared == reference.whole else reference.part(shared)
    return replace(grid, crs_geometry=geometry_of(grid.crs, grid.bounds)) if grid.crs else grid, moved


def _of_scenario(layer: Layer) -> bool:
    """Such a layer is named SCENARIO/VARIABLE."""
    return "/" in layer.name


def _usual_grid(grids: Sequence[Grid]) -> Grid:
    """The most frequent. A regional grid goes first, so that a global one is read around its seam to match."""
    uses = Counter(grids)
    return max(uses, key=lambda grid: (not grid.circles_globe, uses[grid], grid.crs is not None))


def _shift(grid: Grid, reference: Grid) -> Shift | None:
    """None unless the two grids have the same cells."""
    for mine, theirs, count in zip(grid.cell_size, reference.cell_size, (grid.width, grid.height), strict=True):
        if abs(mine / theirs - 1) > min(1e-3, _DRIFT_SLACK / count):
            return None
    if not _same_system(grid, reference):
        return None
    east = reference.west - grid.west
    if reference.geometry.geographic:
        between_middles = east + (reference.width - grid.width) * grid.cell_size[0] / 2
        east -= 360 * round(between_middles / 360)
    row, column = (grid.north - reference.north) / reference.cell_size[1], east / reference.cell_size[0]
    if max(abs(row - round(row)), abs(column - round(column))) > _ORIGIN_SLACK:
        return None
    return round(row), round(column)


def _same_system(grid: Grid, other: Grid) -> bool:
    """Judged by whether points move, since one system has many spellings."""
    if grid.crs is None or other.crs is None or grid.crs == other.crs:
        return True
    x, y = grid.centres(*(np.array([0.25, 0.5, 0.75]) * (count - 1) for count in (grid.height, grid.width)))
    to_x, to_y = transform_points(x, y, grid.crs, other.crs)
    east = (to_x - x + 180) % 360 - 180 if grid.geometry.geographic and other.geometry.geographic else to_x - x
    return bool(np.all(np.hypot(east / grid.cell_size[0], (to_y - y) / grid.cell_size[1]) < _ORIGIN_SLACK))


def _check_resampling(layers: Sequence[Layer], align: Layer, reference: Grid) -> None:
    for layer in layers:
        grid = layer.raster.grid
        if (grid.crs is None or reference.crs is None) and grid.geometry.geographic != reference.geometry.geographic:
            raise InputError(
                f"{layer.label} cannot be aligned with {align.name}: one is in degrees and the other is not, and "
                f"{(align if grid.crs else layer).path} does not state its coordinate system. "
                "Give it a .prj file, or save it as a GeoTIFF with its coordinate system."
            )


def _overlap(layers: Sequence[Layer], shifts: Sequence[Shift | None], reference: Grid) -> Window:
    shared, extents = reference.whole, set()
    for layer, shift in zip(layers, shifts, strict=True):
        if shift is None:
            continue
        grid = layer.raster.grid
        extent = Window(-shift[0], 0 if grid.circles_globe else -shift[1], grid.height, grid.width)
        extents.add(extent)
        narrower = shared.overlap(extent)
        if narrower is None:
            raise InputError(
                f"{layer.label} does not overlap the other layers:\n{_differences(layers)}\n"
                "Use layers that cover the same region."
            )
        shared = narrower
    if len(extents) > 1:
        decide(
            f"The layers have different extents, so only their overlap of {shared.width:,} × {shared.height:,} cells "
            "was used.",
            "--verbose lists them, and --exclude leaves one out.",
            "different-extents",
        )
        detail(_differences(layers))
    return shared


def _names(layers: Sequence[Layer]) -> str:
    return listed((layer.name for layer in layers), 7)


def _differences(layers: Sequence[Layer]) -> str:
    groups: dict[tuple[str, ...], list[Layer]] = {}
    names = {crs: crs_name(crs) for crs in {layer.raster.grid.crs for layer in layers}}
    for layer in layers:
        grid = layer.raster.grid
        size = " × ".join(f"{side:.7g}" for side in dict.fromkeys(grid.cell_size))
        bounds = ", ".join(f"{edge:.8g}" for edge in grid.bounds)
        groups.setdefault((size, bounds, names[grid.crs]), []).append(layer)
    table = [("cell size", "west, south, east, north", "coordinate system", "layers")]
    table += [(key[0], key[1], key[2], _names(members)) for key, members in groups.items()]
    widths = [max(len(row[column]) for row in table) for column in range(4)]
    return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
