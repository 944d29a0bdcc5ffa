"""Layers for a fitted model, paired with its variables by name, or by what a NetCDF file says that it holds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from maxent_sdm.data.sites import Variable
from maxent_sdm.errors import InputError
from maxent_sdm.layers.catalog import Catalog, Paths, find_layers
from maxent_sdm.layers.layer import Layer
from maxent_sdm.layers.names import ambiguous_layers, bioclim_number, check_renames, match_names, plain_name
from maxent_sdm.layers.stack import LayerStack, alignment_layer, stack_of
from maxent_sdm.layers.time_steps import dates_of, require_time_step, tell_of_time_steps
from maxent_sdm.notices import Notice, collected, counted, detail, listed, note, tell, warn

_LONGEST_NOTE = 400  # characters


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
        catalog.refuse_faults()  # the baseline's layer would silently stand in for a damaged one
    available = {layer.name for catalog in catalogs for layer in catalog.layers}
    check_renames(rename, available | dict(baseline.faults).keys(), wanted, baseline.where)
    layers = _paired(_without_futures(baseline, others.values(), wanted, rename), wanted, rename)
    _require_all(baseline, wanted, layers)
    _refuse_text_classes(wanted, layers)
    wanted |= {each.name: replace(wanted[each.name], origin=each.origin) for each in layers if each.origin}
    with collected(silent=True) as notices:
        found = {name: _paired(catalog, wanted, rename) for name, catalog in others.items()}
    for name in found:
        _refuse_repeats(name, found[name])
    _tell_first_of_each_kind(notices)
    _describe_scenarios(others, wanted, found, layers)
    replaced = {name: {layer.name: f"{name}/{layer.name}" for layer in found[name]} for name in found}
    layers += [replace(layer, name=replaced[name][layer.name]) for name in found for layer in found[name]]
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
    pairs = match_names(wanted, named, rename, catalog.where, lambda own, name: _may_pair(wanted[own], named[name]))
    for variable in wanted.values():
        free = [layer for layer in catalog.layers if layer.name not in pairs.values()]
        if variable.name not in pairs and (layer := _by_origin(variable, wanted.values(), free, catalog.where)):
            pairs[variable.name] = layer.name
    if differing := [f"{variable} = {pairs[variable]}" for variable in sorted(pairs) if pairs[variable] != variable]:
        _tell_of_pairs(catalog, differing)
    layers = [
        replace(layer, name=variable, categorical=wanted[variable].categorical)
        for variable, name in pairs.items()
        for layer in catalog.layers
        if layer.name == name
    ]
    tell_of_time_steps(layers)
    return layers


def _tell_of_pairs(catalog: Catalog, pairs: Sequence[str]) -> None:
    """A climate download has a long name for each of 19 variables, and two pairs show the pattern."""
    whole = f"Variables paired with the layers of {catalog.where}: {', '.join(pairs)}."
    if len(whole) <= _LONGEST_NOTE or len(pairs) <= 3:
        note(whole, "paired-layers")
    else:
        note(f"Variables paired with layers of other names: {listed(pairs, 3)} (see --verbose).", "paired-layers")
        detail(whole)


def _may_pair(variable: Variable, layer: Layer) -> bool:
    """In WorldClim's monthly files, the band wc2_1 is January and not bio1."""
    is_month = layer.name.startswith("wc2_") and any(
        f"_{each}_" in layer.path.name for each in ("tmin", "tmax", "prec")
    )
    return _same_step(variable, layer) and (layer.name == variable.name or not is_month)


def _same_step(variable: Variable, layer: Layer) -> bool:
    """One of several dates, or depths, is a variable only at the variable's own."""
    fitted, found = variable.origin, layer.origin
    if fitted is None or found is None:
        return not layer.in_series or layer.name == variable.name
    other_level = fitted.level and found.level and fitted.level != found.level
    return not other_level and (not layer.in_series or fitted.date == found.date)


def _by_origin(variable: Variable, variables: Iterable[Variable], free: Sequence[Layer], where: str) -> Layer | None:
    """The layer that has the variable's name inside its file, if neither could be taken for another."""
    alike = [layer for layer in free if layer.origin and plain_name(layer.origin.variable) == _inner_name(variable)]
    fitting = [layer for layer in alike if _same_step(variable, layer)]
    if fitting:
        rivals = [each for each in variables if _inner_name(each) == _inner_name(variable) and each != variable]
        if any(_same_step(each, layer) for each in rivals for layer in fitting):
            return None
        if len(fitting) > 1:
            raise ambiguous_layers(variable.name, [layer.name for layer in fitting], where)
        return fitting[0]
    series = [layer for layer in free if layer.in_series and (layer in alike or layer.name == variable.name)]
    if series:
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
    catalog.refuse_faults()
    raise InputError(
        f"The model needs {', '.join(missing)}, which {catalog.where} lacks. Found there: {listed(catalog.names)}. "
        "Add the missing layers with another --layers, or pair them with --rename LAYER=VARIABLE."
    )


def _refuse_repeats(scenario: str, layers: Sequence[Layer]) -> None:
    paths: dict[str, Path] = {}
    for layer in layers:
        if paths.setdefault(layer.name, layer.path) != layer.path:
            raise InputError(
                f"Scenario {scenario} has {layer.name} twice, in {paths[layer.name]} and {layer.path}. If these are "
                "different scenarios, give each file a --scenario of its own, or list them in a table for --scenarios."
            )


def _refuse_text_classes(wanted: Mapping[str, Variable], layers: Sequence[Layer]) -> None:
    for layer in layers:
        if labels := wanted[layer.name].labels:
            raise InputError(
                f"The model knows the classes of {layer.name} by name ({', '.join(labels[:3])}), but {layer.path} "
                "holds numbers, and they cannot be matched. Refit with the raster's class codes in the table."
            )


def _tell_first_of_each_kind(notices: Sequence[Notice]) -> None:
    for code in dict.fromkeys(notice.code for notice in notices):
        first, *others = dict.fromkeys(notice for notice in notices if notice.code == code)
        more = f" --verbose shows {counted(len(others), 'more message')} like this." if others else ""
        tell(first._replace(text=first.text + more))
        for notice in others:
            detail(notice.text)


def _describe_scenarios(
    catalogs: Mapping[str, Catalog],
    wanted: Mapping[str, Variable],
    found: Mapping[str, Sequence[Layer]],
    baseline: Sequence[Layer],
) -> None:
    """Say what each replaces, with one message for those that are alike."""
    alike: dict[tuple[str, ...], list[str]] = {}
    unpaired, unchanged = [], []
    for name, catalog in catalogs.items():
        if not found[name]:
            raise InputError(
                f"No layer of scenario {name} is one of the model's variables ({', '.join(sorted(wanted))}). "
                f"Found in {catalog.where}: {listed(catalog.names)}. Pair them with --rename LAYER=VARIABLE."
            )
        replaced = tuple(sorted(layer.name for layer in found[name]))
        alike.setdefault(replaced, []).append(name)
        kept, used = sorted(wanted.keys() - set(replaced)), {(layer.raster, layer.band) for layer in found[name]}
        unused = [layer.name for layer in catalog.layers if (layer.raster, layer.band) not in used]
        if strangers := [each for each in unused if kept and bioclim_number(each) is None]:
            layers = listed(strangers)
            unpaired.append((name, f"has layers that match no variable ({layers}), while {', '.join(kept)} stay as in"))
        if same := sorted({layer.name for layer in found[name] if layer in baseline}):
            unchanged.append((name, f"reads {', '.join(same)} from the same file as"))
    for replaced, names in alike.items():
        who, kept = listed(names, 8), sorted(wanted.keys() - set(replaced))
        start = f"Scenario {who}" if len(names) == 1 else f"Each of the scenarios {who}"
        note(f"{start} replaces {', '.join(replaced)}{' and keeps ' * bool(kept)}{', '.join(kept)}.", "scenario-layers")
    _warn_once(unpaired, "--layers. If one should replace another, add --rename LAYER=VARIABLE.", "unpaired-layers")
    _warn_once(unchanged, "--layers, so it shows no change there.", "scenario-unchanged")


def _warn_once(faults: Sequence[tuple[str, str]], ending: str, code: str) -> None:
    """`faults` pairs scenarios with what is wrong. The first is spelled out."""
    if faults:
        (name, fault), others = faults[0], listed((name for name, _ in faults[1:]), 8)
        warn(f"Scenario {name} {fault} {ending}" + f" The same goes for {others}." * bool(others), code)
