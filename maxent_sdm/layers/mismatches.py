"""Layers that pair by name and still must not stand for each other, and those of a scenario that should have paired."""

import re
from collections.abc import Collection, Mapping, Sequence

from maxent_sdm.data.sites import Variable
from maxent_sdm.errors import stop
from maxent_sdm.layers.layer import Layer
from maxent_sdm.layers.names import bioclim_number, is_same_variable
from maxent_sdm.layers.sources import source_of

# For each quantity: spellings of a unit, and the factor and offset that lead from it to the first unit.
_UNITS = (
    {"(deg(rees?)?|°)?c(elsius)?": (1, 0), "(deg(rees?)?)?k(elvin)?": (1, -273.15)}
    | {"(deg(rees?)?|°)?f(ahrenheit)?": (5 / 9, -160 / 9)},
    {"mm|kgm-2|kg/m2": (1, 0), "cm": (10, 0), "m|met(er|re)s?": (1e3, 0), "km": (1e6, 0)},
    {"(mm|kgm-2)(/d(ay)?|d(ay)?-1)": (1, 0), "(mm|kgm-2|kg/m2)(/s|s-1)": (86_400, 0)}
    | {"(mm|kgm-2)(/month|month-1)": (12 / 365.25, 0), "(mm|kgm-2)(/y(ea)?r|y(ea)?r-1)": (1 / 365.25, 0)},
    {"mmol(/m3|m-3)|[uµ]mol(/l|l-1)": (1, 0), "mol(/m3|m-3)": (1e3, 0)},
    {"mg(/m3|m-3)|[uµ]g(/l|l-1)": (1, 0), "g(/m3|m-3)": (1e3, 0), "kg(/m3|m-3)": (1e6, 0)},
    {"m/s|ms-1": (1, 0), "cm/s|cms-1": (0.01, 0), "km/h|kmh-1": (1 / 3.6, 0)},
    {"pa": (1, 0), "hpa|mbar": (100, 0), "kpa": (1e3, 0)},
    {"%|percent": (1, 0), "1|fraction": (100, 0)},
)


def refuse_other_units(
    layers: Sequence[Layer], variables: Mapping[str, Variable], rescaled: Collection[str], others: str
) -> None:
    """By the units that the files state. `others` names the layers that the variables were read from."""
    for layer in layers:
        known = variables[layer.name].origin
        if layer.name in rescaled or known is None or layer.origin is None:
            continue
        if conversion := _conversion(layer.origin.units, known.units):
            stop(
                f"{layer.path} gives {layer.name} in {layer.origin.units}, but {others} have it in {known.units}. "
                f"To convert it, add --rescale {layer.name}={conversion}."
            )


def _conversion(units: str, wanted: str) -> str:
    """As --rescale takes it. Empty if the two are the same, or are not both known."""
    spellings = [re.sub(r"[\s_.^*]", "", text.lower()) for text in (units, wanted)]
    for quantity in _UNITS:
        found = [quantity[unit] for text in spellings for unit in quantity if re.fullmatch(unit, text)]
        if len(found) == 2 and found[0] != found[1]:
            (factor, offset), (to_factor, to_offset) = found
            shift = f",{(offset - to_offset) / to_factor:.7g}" if offset != to_offset else ""
            return f"{factor / to_factor:.7g}{shift}"
    return ""


def refuse_other_source(scenario: Sequence[Layer], today: Mapping[str, Layer]) -> None:
    """Two sources differ about the present as much as the present does from a mild future."""
    for layer in scenario:
        now, later = source_of(today[layer.name].path), source_of(layer.path)
        if now and later and now.present != later.present:
            stop(
                f"A scenario is from {later.name}, but --layers is from {now.name}, so differences between the two "
                f"sources would pass for climate change. Give --layers today's climate from {later.present}."
            )
            return


def unexplained(
    scenario: Sequence[Layer], paired: Sequence[Layer], baseline: Sequence[Layer], today: Mapping[str, Layer]
) -> list[str]:
    """The names of a scenario's unpaired layers that may have been meant for a variable that it leaves unchanged."""
    replaced, used = {layer.name for layer in paired}, {(layer.raster, layer.band) for layer in paired}
    kept = [layer for name, layer in today.items() if name not in replaced]
    if not kept:
        return []
    # Soil is rightly kept, but hardly a climate variable, or one from the same file as another that is replaced.
    files = {today[name].path for name in replaced}
    keeps_climate = any(bioclim_number(layer.name) or layer.path in files for layer in kept)
    has_bioclim = any(_is_bioclim(layer) for layer in scenario if (layer.raster, layer.band) in used)
    known = {*today, *(layer.name for layer in baseline)}
    sources = {source_of(layer.path) for layer in paired} - {None}

    def is_spare(layer: Layer) -> bool:
        if layer.origin and any(layer.raster == other.raster for other in paired):
            return True  # another date or depth
        if source_of(layer.path) in sources or (has_bioclim and _is_bioclim(layer)):
            return True  # it is named as those that paired are
        if not keeps_climate and any(layer.path == other.path for other in paired):
            return True
        return any(is_same_variable(layer.holds or layer.name, name) for name in known)

    return [layer.name for layer in scenario if (layer.raster, layer.band) not in used and not is_spare(layer)]


def _is_bioclim(layer: Layer) -> bool:
    return bioclim_number(layer.holds or layer.name) is not None
