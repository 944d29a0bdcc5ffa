"""Layers for a fitted model, paired with its variables by name, or by what a NetCDF file says that it holds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from maxent_sdm.data.sites import Variable
from maxent_sdm.errors import InputError
from maxent_sdm.layers.catalog import Catalog, Paths, find_layers
from maxent_sdm.layers.layer import Layer
from maxent_sdm.layers.names import bioclim_number, check_renames, match_names, plain_name
from maxent_sdm.layers.stack import LayerStack, alignment_layer, stack_of
from maxent_sdm.layers.time_steps import dates_of, require_time_step, tell_of_time_steps
from maxent_sdm.notices import note, warn

_NAMES_LISTED = 40


def open_for_model(
    paths: Paths,
    variables: Sequence[Variable],
    *,
    rename: Mapping[str, str] | None = None,
    nodata: float | None = None,
    align: str | None = None,
    time_step: int | None = None,
) -> LayerStack:
    """A stack whose names are the variables'. Other layers are ignored."""
    return open_with_scenarios(paths, {}, variables, rename=rename, nodata=nodata, align=align, time_step=time_step)[0]


def open_with_scenarios(
    paths: Paths,
    scenarios: Mapping[str, Paths],
    variables: Sequence[Variable],
    *,
    rename: Mapping[str, str] | None = None,
    nodata: float | None = None,
    align: str | None = None,
    time_step: int | None = None,
) -> tuple[LayerStack, dict[str, dict[str, str]]]:
    """One stack of all the layers, and for each scenario the stack's name for each variable that it replaces."""
    wanted, rename = {variable.name: variable for variable in variables}, rename or {}
    baseline = find_layers(paths, time_step)
    others = {name: find_layers(where, time_step) for name, where in scenarios.items()}
    catalogs = [baseline, *others.values()]
    for catalog in others.values():
        for _, fault in catalog.faults:  # the baseline's layer would silently stand in for it
            raise fault
    available = {layer.name for catalog in catalogs for layer in catalog.layers}
    check_renames(rename, available | dict(baseline.faults).keys(), wanted, baseline.where)
    layers = _paired(_without_futures(baseline, others.values(), wanted, rename), wanted, rename)
    _require_all(baseline, wanted, layers)
    _refuse_text_classes(wanted, layers)
    wanted |= {each.name: replace(wanted[each.name], origin=each.origin) for each in layers if each.origin}
    replaced = {}
    for name, catalog in others.items():
        found = _paired(catalog, wanted, rename)
        _describe_scenario(name, catalog, wanted, found)
        if same := sorted({layer.name for layer in found if layer in layers}):
            warn(
                f"Scenario {name} reads {', '.join(same)} from the same file as --layers, so it shows no change there.",
                "scenario-unchanged",
            )
        replaced[name] = {layer.name: f"{name}/{layer.name}" for layer in found}
        layers += [replace(layer, name=replaced[name][layer.name]) for layer in found]
    require_time_step(layers, time_step)
    return stack_of(layers, nodata, alignment_layer(align, layers, *catalogs)), replaced


def _without_futures(
    baseline: Catalog, scenarios: Iterable[Catalog], wanted: Mapping[str, Variable], rename: Mapping[str, str]
) -> Catalog:
    """A scenario's file may lie among the present layers, and its --rename must not displace one of them."""
    futures = {(layer.raster, layer.band) for catalog in scenarios for layer in catalog.layers}
    renamed = [layer for layer in baseline.layers if layer.name in rename and (layer.raster, layer.band) in futures]
    if not renamed:
        return baseline
    present = match_names(
        wanted, (each.name for each in baseline.layers if each not in renamed), rename, baseline.where
    )
    kept = [layer for layer in baseline.layers if layer not in renamed or rename[layer.name] not in present]
    return replace(baseline, layers=kept)


def _paired(catalog: Catalog, wanted: Mapping[str, Variable], rename: Mapping[str, str]) -> list[Layer]:
    named = {layer.name: layer for layer in catalog.layers}
    pairs = match_names(wanted, named, rename, catalog.where, lambda own, name: _same_step(wanted[own], named[name]))
    for variable in wanted.values():
        free = [layer for layer in catalog.layers if layer.name not in pairs.values()]
        if variable.name not in pairs and (layer := _by_origin(variable, wanted.values(), free)):
            pairs[variable.name] = layer.name
    if differing := [f"{variable} = {pairs[variable]}" for variable in sorted(pairs) if pairs[variable] != variable]:
        note(f"Variables paired with the layers of {catalog.where}: {', '.join(differing)}.", "paired-layers")
    layers = [
        replace(layer, name=variable, categorical=wanted[variable].categorical)
        for variable, name in pairs.items()
        for layer in catalog.layers
        if layer.name == name
    ]
    tell_of_time_steps(layers)
    return layers


def _same_step(variable: Variable, layer: Layer) -> bool:
    """One of several dates, or depths, is a variable only at the variable's own."""
    fitted, found = variable.origin, layer.origin
    if fitted is None or found is None:
        return not layer.in_series or layer.name == variable.name
    other_level = fitted.level and found.level and fitted.level != found.level
    return not other_level and (not layer.in_series or fitted.date == found.date)


def _by_origin(variable: Variable, variables: Iterable[Variable], free: Sequence[Layer]) -> Layer | None:
    """The layer that has the variable's name inside its file, if neither could be taken for another."""
    alike = [layer for layer in free if layer.origin and plain_name(layer.origin.variable) == _inner_name(variable)]
    fitting = [layer for layer in alike if _same_step(variable, layer)]
    if len(fitting) == 1:
        rivals = [each for each in variables if _inner_name(each) == _inner_name(variable) and each != variable]
        return None if any(_same_step(each, fitting[0]) for each in rivals) else fitting[0]
    series = [layer for layer in free if layer.in_series and (layer in alike or layer.name == variable.name)]
    if series and not fitting:
        raise _other_dates(variable, series[0], [layer for layer in free if layer.raster == series[0].raster])
    return None


def _inner_name(variable: Variable) -> str:
    return plain_name((variable.origin and variable.origin.variable) or variable.name)


def _other_dates(variable: Variable, layer: Layer, series: Sequence[Layer]) -> InputError:
    own = f" is of {variable.origin.date}" if variable.origin and variable.origin.date else " has no date"
    return InputError(
        f"The variable {variable.name}{own}, but {layer.path} holds the time steps {dates_of(series)}. "
        "Choose one with --time-step N, counted from 1, or pair them yourself, as in "
        f"--rename {layer.name}={variable.name}."
    )


def _require_all(catalog: Catalog, wanted: Mapping[str, Variable], layers: Sequence[Layer]) -> None:
    missing = sorted(wanted.keys() - {layer.name for layer in layers})
    if not missing:
        return
    for _, fault in catalog.faults:
        raise fault
    raise InputError(
        f"The model needs {', '.join(missing)}, which {catalog.where} lacks. Found there: {_found(catalog)}. "
        "Add the missing layers with another --layers, or pair them with --rename LAYER=VARIABLE."
    )


def _refuse_text_classes(wanted: Mapping[str, Variable], layers: Sequence[Layer]) -> None:
    for layer in layers:
        if labels := wanted[layer.name].labels:
            raise InputError(
                f"The model knows the classes of {layer.name} by name ({', '.join(labels[:3])}), but {layer.path} "
                "holds numbers, and they cannot be matched. Refit with the raster's class codes in the table."
            )


def _describe_scenario(name: str, catalog: Catalog, wanted: Mapping[str, Variable], found: Sequence[Layer]) -> None:
    if not found:
        raise InputError(
            f"No layer of scenario {name} is one of the model's variables ({', '.join(sorted(wanted))}). "
            f"Found in {catalog.where}: {_found(catalog)}. Pair them with --rename LAYER=VARIABLE."
        )
    replaced = sorted(layer.name for layer in found)
    kept = sorted(wanted.keys() - set(replaced))
    note(
        f"Scenario {name} replaces {', '.join(replaced)}" + (f" and keeps {', '.join(kept)}." if kept else "."),
        "scenario-layers",
    )
    used = {(layer.raster, layer.band) for layer in found}
    unused = [layer.name for layer in catalog.layers if (layer.raster, layer.band) not in used]
    if strangers := [each for each in unused if kept and bioclim_number(each) is None]:
        warn(
            f"Scenario {name} has layers that match no variable ({', '.join(strangers[:_NAMES_LISTED])}), while "
            f"{', '.join(kept)} stay as in --layers. If one should replace another, add --rename LAYER=VARIABLE.",
            "unpaired-layers",
        )


def _found(catalog: Catalog) -> str:
    names = sorted(layer.name for layer in catalog.layers)
    more = f" and {len(names) - _NAMES_LISTED} more" if len(names) > _NAMES_LISTED else ""
    return ", ".join(names[:_NAMES_LISTED]) + more
