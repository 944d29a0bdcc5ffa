"""Named layers on one grid."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from maxent_sdm.data.grid import Grid
from maxent_sdm.errors import InputError, unknown_name
from maxent_sdm.layers.catalog import Catalog, Paths, find_layers
from maxent_sdm.layers.common_grid import Shift, common_grid
from maxent_sdm.layers.crs import geometry_of, parse_crs
from maxent_sdm.layers.describe import stem_of
from maxent_sdm.layers.layer import Layer
from maxent_sdm.layers.missing import NodataRule, applies_to
from maxent_sdm.notices import warn


@dataclass(frozen=True, eq=False)
class LayerStack:
    """It holds no open file, so it can be sent to another process."""

    grid: Grid
    layers: tuple[Layer, ...]
    """Sorted by name."""
    shifts: Mapping[str, Shift | None]
    nodata: NodataRule = NodataRule()  # noqa: RUF009  (frozen)
    told: set[str] = field(default_factory=set)
    """Warnings already given, so that a second pass over the layers does not repeat them."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(layer.name for layer in self.layers)

    @property
    def files(self) -> tuple[Path, ...]:
        files = (file for layer in self.layers for file in layer.source.files if not file.is_dir())
        return tuple(dict.fromkeys(files))

    def using(self, names: Collection[str]) -> "LayerStack":
        """Only these layers, on the same grid."""
        return replace(self, layers=tuple(layer for layer in self.layers if layer.name in names))

    def located(self, crs: str | None) -> "LayerStack":
        """Projected layers that state no system are taken to be in `crs`, if that is a projected one."""
        if self.grid.crs or crs is None or self.grid.geometry.geographic or geometry_of(crs).geographic:
            return self
        return replace(self, grid=replace(self.grid, crs=parse_crs(crs).to_wkt(), crs_geometry=geometry_of(crs)))


def open_layers(
    paths: Paths,
    *,
    variables: Collection[str] = (),
    exclude: Collection[str] = (),
    categorical: Collection[str] = (),
    nodata: float | None = None,
    align: str | None = None,
) -> LayerStack:
    catalog = find_layers(paths)
    names = {layer.name for layer in catalog.layers}
    for stem, fault in catalog.faults:
        if stem not in exclude and (not variables or not names.issuperset(variables) or stem == align):
            raise fault
    for name in (*variables, *exclude, *categorical):
        if name not in names and name not in dict(catalog.faults):
            raise unknown_name("layer", name, names, catalog.where)
    wanted = set(variables or names).difference(exclude)
    layers = [replace(each, categorical=each.name in categorical) for each in catalog.layers if each.name in wanted]
    if not layers:
        raise InputError(f"--variables and --exclude leave none of the layers in {catalog.where}. Keep at least one.")
    return stack_of(layers, nodata, alignment_layer(align, layers, catalog))


def open_single(path: str | Path, role: str, *, nodata: float | None = None) -> LayerStack:
    """A raster that must be one layer, such as a mask or a bias grid. `role` is the option that named it."""
    stack = open_layers(path, nodata=nodata)
    if len(stack.layers) > 1:
        raise InputError(f"{role} needs one layer, but {path} holds {len(stack.layers)}. Give a single-band raster.")
    return stack


def alignment_layer(align: str | None, used: Sequence[Layer], *catalogs: Catalog) -> Layer | None:
    """The layer that --align names: by its variable, its own name, or its file."""
    if align is None:
        return None
    layers = [*used, *(layer for catalog in catalogs for layer in catalog.layers)]
    for layer in layers:
        if layer.name == align:
            return layer
    for layer in layers:
        if align in (layer.path.name, stem_of(layer.path)):
            return layer
    if Path(align).is_file():
        template = find_layers(align)
        if template.faults:
            raise template.faults[0][1]
        return template.layers[0]
    raise unknown_name("layer", align, {layer.name for layer in layers}, f"{catalogs[0].where} for --align")


def stack_of(layers: Sequence[Layer], nodata: float | None, align: Layer | None) -> LayerStack:
    ordered = sorted(layers, key=lambda layer: layer.name)
    for first, second in zip(ordered, ordered[1:], strict=False):  # noqa: RUF007
        if first.name == second.name:
            raise InputError(
                f"Two layers are both named {first.name}: {first.path} and {second.path}. Move or rename one of "
                "them, or give --layers the files one by one."
            )
    if nodata is not None and not any(applies_to(layer, nodata) for layer in ordered):
        warn(f"--nodata {nodata:g} has no effect on {ordered[0].path.parent}: each layer declares its own value.")
    grid, shifts = common_grid(ordered, align)
    by_name = {layer.name: shift for layer, shift in zip(ordered, shifts, strict=True)}
    return LayerStack(grid, tuple(ordered), by_name, NodataRule.given(nodata))
