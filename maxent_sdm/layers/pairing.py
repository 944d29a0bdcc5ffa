"""Layers for a fitted model, paired with its variables by name, or by what a NetCDF file says that it holds."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from maxent_sdm.data.sites import Variable
from maxent_sdm.errors import InputError, stop
from maxent_sdm.layers.catalog import Catalog, Paths, find_layers
from maxent_sdm.layers.kinds import with_clips
from maxent_sdm.layers.layer import Layer
from maxent_sdm.layers.legends import recoded
from maxent_sdm.layers.mismatches import refuse_other_source, refuse_other_units, unexplained
from maxent_sdm.layers.missing import NodataRule
from maxent_sdm.layers.names import ambiguous_layers, check_renames, match_names, plain_name
from maxent_sdm.layers.stack import LayerStack, alignment_layer, stack_of
from maxent_sdm.layers.time_steps import dates_of, require_time_step, tell_of_time_steps
from maxent_sdm.notices import Notice, collected, counted, detail, listed, note, tell, warn

_LONGEST_NOTE = 400  # characters


def open_for_model(
    paths: Paths | Catalog,
    variables: Sequence[Variable],
    *,
    rename: Mapping[str, str] | None = None,
    nodata: float | None = None,
    align: str | None = None,
    time_step: int | None = None,
    rescaled: Collection[str] = (),
) -> LayerStack:
    """A stack whose names are the variables'. Other layers are ignored."""
    return open_with_scenarios(
        paths, {}, variables, rename=rename, nodata=nodata, align=align, time_step=time_step, rescaled=rescaled
    )[0]


def open_with_scenarios(
    paths: Paths | Catalog,
    scenarios: Mapping[str, Paths | Catalog],
    variables: Sequence[Variable],
    *,
    rename: Mapping[str, str] | None = None,
    nodata: float | None = None,
    align: str | None = None,
    time_step: int | None = None,
    rescaled: Collection[str] = (),
) -> tuple[LayerStack, dict[str, dict[str, str]]]:
    """One stack of all the layers, and for each scenario the stack's name for each variable that it replaces.

    The user answers for the units of the `rescaled` variables.
    """
    wanted, rename = {variable.name: variable for variable in variables}, rename or {}
    others = {name: find_layers(where, time_step) for name, where in scenarios.items()}
    for catalog in others.values():
        catalog.refuse_faults()  # the baseline's layer would silently stand in for a damaged one
    baseline = _baseline(paths, others.values(), wanted, time_step)
    catalogs = [baseline, *others.values()]
    available = {layer.name for catalog in catalogs for layer in catalog.layers}
    check_renames(rename, available | dict(baseline.faults).keys(), wanted, baseline.where)
    layers = _paired(_without_futures(baseline, others.values(), wanted, rename), wanted, rename)
    _require_all(baseline, wanted, layers)
    _refuse_text_classes(wanted, layers)
    refuse_other_units(layers, wanted, rescaled, "the layers of the fit")
    layers = with_clips(layers, NodataRule.given(nodata))
    today = {layer.name: layer for layer in layers}
    for name, layer in today.items():
        wanted[name] = replace(wanted[name], origin=layer.origin or wanted[name].origin)
        wanted[name] = replace(wanted[name], legend=wanted[name].legend or layer.legend)
    found = {}
    with collected(silent=True) as notices:
        for name, catalog in others.items():
            own = _paired(catalog, wanted, rename)
            _refuse_repeats(name, own)
            _refuse_unpaired(name, catalog, own, baseline, today)
            refuse_other_source(own, today)
            refuse_other_units(own, wanted, rescaled, "--layers")
            found[name] = with_clips(own, NodataRule.given(nodata), [today[layer.name] for layer in own])
    _tell_first_of_each_kind(notices)
    _describe_scenarios(found, today)
    replaced = {name: {layer.name: f"{name}/{layer.name}" for layer in found[name]} for name in found}
    layers += [replace(layer, name=replaced[name][layer.name]) for name in found for layer in found[name]]
    require_time_step(layers, time_step)
    return stack_of(layers, nodata, alignment_layer(align, layers, *catalogs)), replaced


def _baseline(
    paths: Paths | Catalog, scenarios: Iterable[Catalog], wanted: Mapping[str, Variable], time_step: int | None
) -> Catalog:
    """Where a scenario has dates to choose from, `time_step` is for it, and the baseline keeps those of the fit."""
    stepped = find_layers(paths, time_step)
    if time_step is None or not any(layer.time_steps > 1 for catalog in scenarios for layer in catalog.layers):
        return stepped
    whole, dates = find_layers(paths), {variable.origin.date for variable in wanted.values() if variable.origin}
    as_fitted = {layer.raster for layer in whole.layers if layer.origin and layer.origin.date in dates}
    layers = [layer for layer in whole.layers if layer.raster in as_fitted]
    return replace(whole, layers=layers + [layer for layer in stepped.layers if layer.raster not in as_fitted])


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
    shown = {layer.name: layer for layer in catalog.layers}
    # A band is known by what it holds, unless the model or the user calls it by its own name.
    meanings = {layer.holds: layer for layer in catalog.layers if layer.holds and layer.name not in {*wanted, *rename}}
    named = {name: layer for name, layer in shown.items() if not layer.holds or name in {*wanted, *rename}} | meanings
    pairs = match_names(wanted, named, rename, catalog.where, lambda own, name: _same_step(wanted[own], named[name]))
    chosen = {variable: named[name] for variable, name in pairs.items()}
    pairs = {variable: layer.name for variable, layer in chosen.items()}
    for variable in wanted.values():
        free = [layer for layer in catalog.layers if layer.name not in pairs.values()]
        if variable.name not in pairs and (layer := _by_origin(variable, wanted.values(), free, catalog.where)):
            pairs[variable.name] = layer.name
    if differing := [f"{variable} = {pairs[variable]}" for variable in sorted(pairs) if pairs[variable] != variable]:
        _tell_of_pairs(catalog, differing)
    layers = [
        _as_variable(layer, wanted[variable])
        for variable, name in pairs.items()
        for layer in catalog.layers
        if layer.name == name and layer.holds == chosen.get(variable, layer).holds
    ]
    tell_of_time_steps(layers)
    return layers


def _as_variable(layer: Layer, variable: Variable) -> Layer:
    layer = replace(layer, categorical=variable.categorical)
    return replace(recoded(layer, variable.legend or tuple(enumerate(variable.labels))), name=variable.name)


def _tell_of_pairs(catalog: Catalog, pairs: Sequence[str]) -> None:
    """A climate download has a long name for each of 19 variables, and two pairs show the pattern."""
    whole = f"Variables paired with the layers of {catalog.where}: {', '.join(pairs)}."
    if len(whole) <= _LONGEST_NOTE or len(pairs) <= 3:
        note(whole, "paired-layers")
    else:
        note(f"Variables paired with layers of other names: {listed(pairs, 3)} (see --verbose).", "paired-layers")
        detail(whole)


def _same_step(variable: Variable, layer: Layer) -> bool:
    """One of several dates, or depths, is a variable only at the variable's own."""
    fitted, found = variable.origin, layer.origin
    if fitted is None or found is None:
        return not layer.in_series or layer.name == variable.name
    other_level = fitted.level and found.level and fitted.level != found.level
    return not other_level and (not layer.in_series or fitted.date == found.date)


def _by_origin(variable: Variable, variables: Iterable[Variable], free: Sequence[Layer], where: str) -> Layer | None:
    """The layer that has the variable's name inside its file, if neither could be taken for another."""
    alike = [
        layer
        for layer in free
        if layer.origin and plain_name(layer.origin.variable or layer.path.stem) == _inner_name(variable)
    ]
    fitting = [layer for layer in alike if _same_step(variable, layer)]
    rivals = [each for each in variables if _inner_name(each) == _inner_name(variable) and each != variable]
    if fitting:
        if any(_same_step(each, layer) for each in rivals for layer in fitting):
            return None
        if len(fitting) > 1:
            raise ambiguous_layers(variable.name, [layer.name for layer in fitting], where)
        return fitting[0]
    series = [layer for layer in free if layer.in_series and (layer in alike or layer.name == variable.name)]
    if series:
        raise _other_dates(variable, series[0], [layer for layer in free if layer.raster == series[0].raster])
    for layer in free:
        is_meant = (layer in alike or layer.name == variable.name) and not any(_same_step(one, layer) for one in rivals)
        if is_meant and variable.origin and layer.origin:
            raise InputError(
                f"The variable {variable.name} is at the depth or level {variable.origin.level}, but {layer.label} is "
                f"at {layer.origin.level}. Give the same one, or add --rename {layer.name}={variable.name}."
            )
    return None


def _inner_name(variable: Variable) -> str:
    return plain_name((variable.origin and variable.origin.variable) or variable.name)


def _other_dates(variable: Variable, layer: Layer, series: Sequence[Layer]) -> InputError:
    own = f" is of {variable.origin.date}" if variable.origin and variable.origin.date else " has no date"
    return InputError(
        f"The variable {variable.name}{own}, but {layer.path} holds the time steps {dates_of(series)}. "
        "Choose one with --time-step N, counted from 1, use them all with --match-dates, or pair them yourself, as in "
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
        if (labels := wanted[layer.name].labels) and not layer.legend:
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


def _refuse_unpaired(
    scenario: str, catalog: Catalog, paired: Sequence[Layer], baseline: Catalog, today: Mapping[str, Layer]
) -> None:
    if not paired:
        raise InputError(
            f"No layer of scenario {scenario} is one of the model's variables ({', '.join(sorted(today))}). "
            f"Found in {catalog.where}: {listed(catalog.names)}. Pair them with --rename LAYER=VARIABLE."
        )
    if strangers := unexplained(catalog.layers, paired, baseline.layers, today):
        kept = sorted(today.keys() - {layer.name for layer in paired})
        stop(
            f"Scenario {scenario} has layers that match no variable ({listed(strangers, 8)}), while {listed(kept, 8)} "
            f"would stay as in --layers. Pair them, as in --rename {strangers[0]}={kept[0]}, or move out those that "
            "the model does not use."
        )


def _describe_scenarios(found: Mapping[str, Sequence[Layer]], today: Mapping[str, Layer]) -> None:
    """Say what each replaces, with one message for those that are alike."""
    alike: dict[tuple[str, ...], list[str]] = {}
    unchanged = {}
    for name, layers in found.items():
        alike.setdefault(tuple(sorted(layer.name for layer in layers)), []).append(name)
        if same := sorted(layer.name for layer in layers if layer == today[layer.name]):
            unchanged[name] = same
    for replaced, names in alike.items():
        who = f"Scenario {names[0]}" if len(names) == 1 else f"Each of the scenarios {listed(names, 8)}"
        text = f"{who} replaces {', '.join(replaced)}"
        if kept := sorted(today.keys() - set(replaced)):
            text += f" and keeps {', '.join(kept)}"
        note(f"{text}.", "scenario-layers")
    if unchanged:
        first, *others = unchanged
        text = f"Scenario {first} reads {', '.join(unchanged[first])} from the same file as --layers, so it shows no "
        text += f"change there. The same goes for {listed(others, 8)}." if others else "change there."
        warn(text, "scenario-unchanged")
