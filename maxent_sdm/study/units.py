"""Telling from two sets of values on the same ground that one is in other units, and converting it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, permutations
from typing import TYPE_CHECKING

import numpy as np

from maxent_sdm.arrays import Floats, Values
from maxent_sdm.data.periods import Period
from maxent_sdm.data.sites import Variable
from maxent_sdm.errors import InputError, stop, unknown_name
from maxent_sdm.layers.names import bioclim_number
from maxent_sdm.notices import listed
from maxent_sdm.settings.prediction import Rescale
from maxent_sdm.study.bioclim import impossible_pairs

if TYPE_CHECKING:
    from maxent_sdm.layers.stack import LayerStack

HOW_TO_CONVERT = " with --rescale VARIABLE=FACTOR,OFFSET"

_FEWEST_PLACES = 5
_A_FEW, _NEARLY_ALL = 0.03, 0.9  # of the places
_SAME_PATTERN = 0.7  # a correlation
_SUSPICIOUS_RATIO = 5  # a change of units is tenfold or more, and a change of climate blurs it
_FAHRENHEIT = Rescale(1 / 1.8, -32 / 1.8)
_TO_CELSIUS = (Rescale(1), Rescale(0.1), Rescale(1, -273.15), Rescale(0.1, -273.15), _FAHRENHEIT)
_COLDEST, _HOTTEST = -80, 65
_RAIN_EVERYWHERE = (12, 13, 15, 16)  # unlike that of a dry season, which may rightly change many times over
_NOT_TEMPERATURES = (2, 3, 4, 7, *range(12, 20))  # bioclimatic variables that no change of units shifts


def conversion(name: str, reference: Floats, given: Floats) -> Rescale | None:
    """What turns `given` into the units of `reference`, if they seem to differ. Both are at the same places."""
    known = np.isfinite(reference) & np.isfinite(given)
    reference, given = reference[known], given[known]
    if len(given) < _FEWEST_PLACES or not (np.ptp(reference) and np.ptp(given)):
        return None
    if bioclim_number(name) not in _NOT_TEMPERATURES and (fits := list(_temperature_conversions(reference, given))):
        return min(fits)[1]
    if have_same_pattern(reference, given):
        ratio = float(reference.std() / given.std())
    elif bioclim_number(name) in _RAIN_EVERYWHERE and min(reference.mean(), given.mean()) > 0:
        ratio = float(reference.mean() / given.mean())  # an ice age moves the rain, but does not multiply it
    else:
        return None
    if 1 / _SUSPICIOUS_RATIO < ratio < _SUSPICIOUS_RATIO:
        return None
    power = round(math.log10(ratio))
    return Rescale(10.0**power if abs(math.log10(ratio) - power) < 0.31 else float(f"{ratio:.2g}"))


def differ(reference: Floats, given: Floats) -> bool:
    """By more than rounding, at any place that both have."""
    return bool((np.abs(given - reference) > 1e-6 * np.abs(reference)).any())


def have_same_pattern(reference: Floats, given: Floats) -> bool:
    known = np.isfinite(reference) & np.isfinite(given)
    if known.sum() < _FEWEST_PLACES or not (np.ptp(reference[known]) and np.ptp(given[known])):
        return False
    return bool(np.corrcoef(reference[known], given[known])[0, 1] > _SAME_PATTERN)


def _surely_same_pattern(reference: Floats, given: Floats) -> bool:
    """Even three standard errors below the observed correlation, on Fisher's scale. A few places can agree by luck."""
    return bool(np.corrcoef(reference, given)[0, 1] > np.tanh(np.arctanh(_SAME_PATTERN) + 3 / (len(given) - 3) ** 0.5))


def _temperature_conversions(reference: Floats, given: Floats) -> Iterator[tuple[float, Rescale]]:
    """Those between scales with different zeros that leave a believable change of climate, each with its misfit."""
    for first, second in permutations(_TO_CELSIUS, 2):
        before, after = first.of(reference), second.of(given)
        if first.offset == second.offset or not _COLDEST < min(*before, *after) <= max(*before, *after) < _HOTTEST:
            continue
        # Kelvin is so far off that nothing else looks like it. Fahrenheit must fit more closely.
        is_kelvin = min(first.offset, second.offset) < _FAHRENHEIT.offset
        most_degrees, most_ratio = (30, 3) if is_kelvin else (10, 1.3)
        if not is_kelvin and not _surely_same_pattern(reference, given):
            continue
        degrees, unconverted = abs(np.median(after - before)), abs(np.median(first.of(given) - before))
        factor, offset = second.factor / first.factor, (second.offset - first.offset) / first.factor
        narrow, wide = sorted([before.std(), after.std()])
        is_better = degrees < unconverted or not 1 / _SUSPICIOUS_RATIO < factor < _SUSPICIOUS_RATIO
        if is_better and degrees < most_degrees and wide < most_ratio * narrow:
            yield degrees / most_degrees + wide / narrow, Rescale(float(f"{factor:.6g}"), float(f"{offset:.6g}"))


@dataclass(frozen=True)
class SameGround:
    """Continuous variables at the same places, as they are `given` and in some `reference`, both before --rescale."""

    reference: Values
    given: Values

    def conversions(self) -> dict[str, Rescale]:
        found = {name: conversion(name, self.reference[name], values) for name, values in self.given.items()}
        changes = {name: rescale for name, rescale in found.items() if rescale}
        # Two layers that are the wrong way round each look like the other in new units, one up and one down.
        factors = {bioclim_number(name): change.factor for name, change in changes.items()}
        pairs = impossible_pairs({name: self.given[name] for name in changes})
        swapped = {number for pair in pairs if factors[pair[0]] > 1 > factors[pair[1]] for number in pair}
        return {name: change for name, change in changes.items() if bioclim_number(name) not in swapped}

    def comparable(self) -> set[str]:
        """The variables whose units this comparison settles."""
        return {
            name
            for name, values in self.given.items()
            if have_same_pattern(self.reference[name], values) or np.allclose(self.reference[name], values, atol=0)
        }

    def mended(self, rescale: Mapping[str, Rescale]) -> Values:
        """The given values in the reference's units."""
        changes = self.conversions() | dict(rescale)
        return {name: changes[name].of(values) if name in changes else values for name, values in self.given.items()}

    def faults(self, rescale: Mapping[str, Rescale], against: str) -> dict[str, str]:
        """Why the given values cannot be used, even with --rescale. The keys are equal for faults of one fix."""
        faults, needed, mended = {}, self.conversions(), self.mended(rescale)
        convertible = [
            name
            for name in needed
            if rescale.get(name) != Rescale(1)
            and (name not in rescale or conversion(name, self.reference[name], mended[name]))
        ]
        if convertible:
            first, options = convertible[0], " ".join(f"--rescale {name}={needed[name]}" for name in convertible)
            known = np.isfinite(self.given[first] + self.reference[first])
            here, there = (
                f"{x[first][known].min():.4g} to {x[first][known].max():.4g}" for x in (self.given, self.reference)
            )
            faults[options] = (
                f"{listed(convertible)} {'seem' if convertible[1:] else 'seems'} to be in other units. On the same "
                f"ground, {first} runs from {here}, and from {there} in {against}. To convert, give {options}. If the "
                f"units are right, say so with --rescale {first}=1."
            )
        if spoiled := listed(name for name in rescale if name not in needed and self._is_spoiled(name, rescale[name])):
            faults[spoiled] = (
                f"--rescale would spoil {spoiled}, which is in the units of {against} already. Leave it out, and if "
                "other layers need it, map those in a command of their own."
            )
        # One variable may be changed on purpose, and so pass another in places. A mix-up shows nearly everywhere.
        changed = {name: values for name, values in mended.items() if differ(self.reference[name], values)}
        if not faults and (pairs := self._new(impossible_pairs(changed) | impossible_pairs(mended, _NEARLY_ALL))):
            faults["impossible"] = (
                f"{listed(pairs, 4)}. Bioclimatic variables cannot be so, by their definitions, and are not so in "
                f"{against}. Check that each layer holds what its name says, and pair any that are mixed up with "
                "--rename LAYER=VARIABLE."
            )
        return faults

    def doubts(self, rescale: Mapping[str, Rescale]) -> list[str]:
        """The impossible values that are no sure fault."""
        return self._new(impossible_pairs(self.mended(rescale)))

    def _new(self, pairs: Mapping[tuple[int, int], str]) -> list[str]:
        usual = impossible_pairs(self.reference, _A_FEW)
        return [text for pair, text in pairs.items() if pair not in usual]

    def _is_spoiled(self, name: str, change: Rescale) -> bool:
        """Whether this is a change of units, and takes the given values away from the reference."""
        if name not in self.comparable():
            return False
        reference, given = self.reference[name], self.given[name]
        is_of_units = conversion(name, reference, (reference - change.offset) / change.factor) is not None
        before, after = (float(np.nanmedian(abs(values - reference))) for values in (given, change.of(given)))
        return is_of_units and after > before

    def refuse_faults(self, rescale: Mapping[str, Rescale], where: str) -> None:
        """Against the fit's own values."""
        for fault in self.faults(rescale, "the fit").values():
            stop(f"{where}: {fault}")


def refuse_changing_units(by_period: Mapping[Period, Values]) -> None:
    """Stop if a series changes its units from one year to the next. All its values are at the same places.

    Seasons differ many times over, so each is set against the same season, and all of a year's must agree.
    """
    years: dict[str, dict[str, Values]] = {}
    for period, values in by_period.items():
        if not period.in_any_year:
            years.setdefault(period.name[:4], {})[period.name[4:]] = values
    for (earlier, before), (later, after) in pairwise(sorted(years.items())):
        seasons = sorted(before.keys() & after.keys())
        for name in before[seasons[0]] if seasons else ():
            then, now = (np.concatenate([year[season][name] for season in seasons]) for year in (before, after))
            if _is_in_other_units(name, then, now):
                stop(
                    f"{name} seems to change its units between {earlier} and {later}. On the same ground it runs from "
                    f"{np.nanmin(then):.4g} to {np.nanmax(then):.4g}, and then from {np.nanmin(now):.4g} to "
                    f"{np.nanmax(now):.4g}. Convert its files to one unit, or keep to one with --periods FROM:TO."
                )
                return


def _is_in_other_units(name: str, then: Floats, now: Floats) -> bool:
    """A wet year can be many times a dry one, but not just ten times it nearly everywhere."""
    change = conversion(name, then, now)
    if change is None or change.offset:
        return change is not None
    power = 10.0 ** round(math.log10(change.factor))
    return bool(np.nanquantile(np.abs(now * power - then), 0.75) < 0.3 * np.nanmean(np.abs(then)))


def check_rescale(rescale: Mapping[str, Rescale], variables: Sequence[Variable]) -> None:
    by_name = {variable.name: variable for variable in variables}
    for name in rescale:
        if name not in by_name:
            raise unknown_name("variable", name, by_name, "the model for --rescale")
        if by_name[name].categorical:
            raise InputError(f"--rescale is for quantities, and {name} holds classes. Leave it out.")


def rescaled(stack: "LayerStack", by_layer: Mapping[str, Rescale]) -> "LayerStack":
    layers = []
    for layer in stack.layers:
        change = by_layer.get(layer.name, Rescale(1))
        layers.append(
            replace(layer, scale=layer.scale * change.factor, offset=layer.offset * change.factor + change.offset)
        )
    return replace(stack, layers=tuple(layers))
