"""Finding the layers of each period: by {year} and {month} in their paths, or along their time axes."""

import glob
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from maxent_sdm.data.file_kinds import is_raster_name
from maxent_sdm.data.periods import DAY, MONTH, YEAR, Period, positions_among
from maxent_sdm.errors import InputError
from maxent_sdm.layers.catalog import Catalog, Paths, as_paths, find_layers
from maxent_sdm.layers.layer import Layer
from maxent_sdm.layers.stack import LayerStack
from maxent_sdm.notices import collected, listed
from maxent_sdm.progress import tracked
from maxent_sdm.settings.choices import DATE_PATTERN, parse_periods

Series = dict[Period, list[Layer]]
"""The layers that one pattern or one time axis gives."""

_MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_PLACEHOLDERS = {"year": r"[12]\d{3}", "month": rf"0?[1-9]|1[0-2]|(?i:(?:{'|'.join(_MONTH_NAMES)})[a-z]*)"}


def find_periods(
    paths: Paths, *, match_dates: bool = False, limits: str | None = None, time_step: int | None = None
) -> dict[Period, Catalog]:
    """Each period's layers in order of time, with those that never change. Empty if none of them is dated."""
    patterns = [path for path in as_paths(paths) if DATE_PATTERN.search(str(path))]
    plain = [path for path in as_paths(paths) if path not in patterns]
    if not patterns and not match_dates:
        return {}
    fixed = find_layers(plain, 1 if match_dates else time_step) if plain else Catalog("")
    step = 1 if match_dates else time_step
    by_source: dict[str, Series] = {}
    for pattern in patterns:
        by_source |= _by_steps(str(pattern), _of_pattern(pattern, limits, step), match_dates)
    if match_dates:
        by_source |= _of_time_axes([layer for layer in fixed.layers if layer.time_steps > 1])
        if by_source.keys() == set(map(str, patterns)) and not any(layer.time_steps for layer in fixed.layers):
            raise InputError("--match-dates has no effect, since none of the layers has a time axis. Leave it out.")
        fixed = replace(fixed, layers=[layer for layer in fixed.layers if layer.time_steps <= 1])
    periods = [period for period in _finest(list(by_source.values())) if _is_within(period, limits)]
    if not periods:
        raise InputError(f"--periods {limits} holds none of the periods of the layers. Widen it, or leave it out.")
    found = {period: list(fixed.layers) for period in periods}
    for source, series in by_source.items():
        for period, layers in zip(periods, _layers_in(periods, series, source), strict=True):
            found[period] += layers
    return {period: Catalog(f"the period {period.name}", layers, fixed.faults) for period, layers in found.items()}


def open_periods(
    catalogs: Mapping[Period, Catalog], like: LayerStack, open_one: Callable[[Catalog], LayerStack]
) -> dict[Period, LayerStack]:
    """Each period's layers, which must lie on the grid of `like`."""
    stacks = {}
    for period, catalog in catalogs.items():
        try:
            with collected(silent=True):  # `like` has shown what there is to tell
                stack = open_one(catalog)
        except InputError as error:
            raise InputError(f"In the period {period.name}: {error}") from error
        slack = 0.05 * min(like.grid.cell_size)
        same_cells = stack.grid.whole == like.grid.whole and np.allclose(stack.grid.bounds, like.grid.bounds, 0, slack)
        if not same_cells:
            rasters = {layer.raster for layer in like.layers}
            odd = [layer for layer in stack.layers if layer.raster not in rasters] or stack.layers
            raise InputError(
                f"The layers of the period {period.name}, such as {odd[0].path}, have other cells or another extent "
                "than those of the other periods. Resample them with --align LAYER, or leave the period out with "
                "--periods FROM:TO."
            )
        stacks[period] = replace(stack, grid=like.grid)
    return stacks


def _is_within(period: Period, limits: str | None) -> bool:
    """Names of periods sort as their dates do, and 2009 takes in 2009-06."""
    earliest, latest = parse_periods(limits or ":")
    return period.name[: len(earliest)] >= earliest[: len(period.name)] and period.name[: len(latest)] <= latest


def _finest(sources: Sequence[Series]) -> list[Period]:
    """The shortest steps are the periods. Beside months of any year, each year is divided into its months."""
    months = sorted({period for series in sources for period in series if period.in_any_year})
    dated = [sorted(series) for series in sources if series and not next(iter(series)).in_any_year]
    if not dated:
        return months
    lengths = [np.median([period.days for period in series]) for series in dated]
    finest = {one for series, days in zip(dated, lengths, strict=True) if days < 1.1 * min(lengths) for one in series}
    if months and min(lengths) >= 365:
        days = [np.arange(period.first, period.last, 365 * DAY) + 182 * DAY for period in finest]
        years = np.unique(np.concatenate(days).astype("M8[Y]").astype(int) + 1970).tolist()
        return [Period.of_calendar(year, int(month.name)) for year in years for month in months]
    return sorted(finest)


def _layers_in(periods: Sequence[Period], series: Series, source: str) -> list[list[Layer]]:
    """For each period, the layers of the step that holds its middle. Every one must have the same variables."""
    steps, middles = sorted(series), np.array([period.first + period.days // 2 * DAY for period in periods])
    positions = positions_among(steps, middles, middles) if steps else np.full(len(periods), -1)
    found = [series[steps[at]] if at >= 0 else [] for at in positions.tolist()]
    names = {layer.name for layers in found for layer in layers}
    lacking = {period.name: names - {layer.name for layer in own} for period, own in zip(periods, found, strict=True)}
    if incomplete := [name for name, missing in lacking.items() if missing or not names]:
        raise InputError(
            f"{source} lacks {listed(sorted(lacking[incomplete[0]]), 8) or 'its layers'} for {listed(incomplete, 8)}. "
            "Add what is missing, or limit the periods with --periods FROM:TO. If each year has a file of its own, "
            "write {year} for the year in its name."
        )
    return found


def _of_pattern(pattern: Path, limits: str | None, time_step: int | None) -> Series:
    paths: dict[Period, list[Path]] = {}
    for period, path in _matches(pattern):
        paths.setdefault(period, []).append(path)
    if not paths:
        raise InputError(
            f"Nothing matches {pattern}. {{year}} stands for four digits, and {{month}} for a month's number or name. "
            "Check the path."
        )
    periods = [period for period in sorted(paths) if period.in_any_year or _is_within(period, limits)]
    series = {}
    for period in tracked(periods, "Opening periods", len(periods)):
        catalog = find_layers(paths[period], time_step)
        catalog.refuse_faults()
        series[period] = catalog.layers
    return _without_dates_in_names(series, pattern)


def _by_steps(source: str, series: Series, match_dates: bool) -> dict[str, Series]:
    """A pattern's files may have time axes of their own, as when each year's file holds its twelve months."""
    by_source: dict[str, Series] = {}
    for period, layers in series.items():
        stepped = [layer for layer in layers if match_dates and layer.time_steps > 1]
        if whole := [_undated(layer) for layer in layers if layer not in stepped]:
            by_source.setdefault(source, {})[period] = whole
        for steps in _of_time_axes(stepped).values():
            for step, own in steps.items():
                by_source.setdefault(f"{source} (its time steps)", {}).setdefault(step, []).extend(own)
    return by_source or {source: {}}


def _matches(pattern: Path) -> Iterator[tuple[Period, Path]]:
    expression = re.escape(str(pattern))
    for name, digits in _PLACEHOLDERS.items():
        placeholder = re.escape(f"{{{name}}}")
        expression = expression.replace(placeholder, f"(?P<{name}>{digits})", 1).replace(placeholder, f"(?P={name})")
    for text in sorted(glob.glob(DATE_PATTERN.sub("*", glob.escape(str(pattern))))):
        if (match := re.fullmatch(expression, text)) and (Path(text).is_dir() or is_raster_name(Path(text))):
            year, month = (match.groupdict().get(name) for name in _PLACEHOLDERS)
            yield Period.of_calendar(int(year) if year else None, _month_number(month) if month else None), Path(text)


def _month_number(text: str) -> int:
    return int(text) if text.isdecimal() else _MONTH_NAMES.index(text[:3].lower()) + 1


def _without_dates_in_names(series: Series, pattern: Path) -> Series:
    """So that tmean_2009 and tmean_2010 are one variable, tmean. A name that does not change is left as it is."""
    in_all = set.intersection(*({layer.name for layer in layers} for layers in series.values())) if series else set()
    undated: Series = {}
    for period, layers in series.items():
        year, _, month = ("-" + period.name if period.in_any_year else period.name).partition("-")
        month = month and rf"(?:0?{int(month)}|{_MONTH_NAMES[int(month) - 1]}[a-z]*)"
        forms = [f"{year}[_.-]?{month}", f"{month}[_.-]?{year}", year] if year and month else [year or month]
        date = re.compile(rf"[_. -]*(?<!\d)(?:{'|'.join(forms)})(?!\d)", re.IGNORECASE)
        undated[period] = []
        for layer in layers:
            name = layer.name
            if (name not in in_all or len(series) == 1) and (found := list(date.finditer(name))):
                name = (name[: found[-1].start()] + name[found[-1].end() :]).strip("_. -") or _folder_name(pattern)
            undated[period].append(replace(layer, name=name))
    return undated


def _folder_name(pattern: Path) -> str:
    """For files that are named by their dates alone, as in ndvi/2009.tif."""
    return next(part for part in reversed(pattern.absolute().parts) if not DATE_PATTERN.search(part))


def _undated(layer: Layer) -> Layer:
    """Its variable is the same in every period, so it must not pair only with layers of one date."""
    if layer.origin is None or layer.in_series:
        return layer
    return replace(layer, origin=replace(layer.origin, date=""), time_steps=0)


def _of_time_axes(first_steps: Sequence[Layer]) -> dict[str, Series]:
    by_source = {}
    for raster in dict.fromkeys(layer.raster for layer in first_steps):
        from maxent_sdm.layers.netcdf import gridded_variables

        variable = next(one for one in gridded_variables(raster.path) if one.name == raster.address)
        layers = [_undated(layer) for layer in first_steps if layer.raster == raster]
        periods = _steps(raster.path, variable.dates, variable.date_bounds)
        by_source[f"{raster.path} ({variable.short_name})"] = {
            period: [replace(layer, band=band) for layer, band in zip(layers, bands, strict=True)]
            for period, bands in zip(periods, variable.bands_by_step(), strict=True)
        }
    return by_source


def _steps(path: Path, dates: Sequence[str], bounds: Sequence[tuple[str, str]]) -> list[Period]:
    """A step lasts as its bounds say. Without them it is its month or year, or reaches halfway to its neighbours."""
    if [date.partition(" ")[0].lstrip("0") for date in dates] == [str(month) for month in range(1, 13)]:
        return [Period.of_calendar(None, month) for month in range(1, 13)]
    days = np.array([_day(path, date) for date in dates])
    if len(np.unique(days)) < len(days):
        raise InputError(f"{path} has several time steps a day. Average them by day or by month first.")
    if bounds:
        first, after = (np.array([_day(path, pair[end]) for pair in bounds]) for end in (0, 1))
        # A step that ends on 31 January takes in that day, and one that ends as 1 February starts does not.
        ends_month = ~np.isin(after, first) & (after.astype("M8[M]") != (after + DAY).astype("M8[M]"))
        after = np.where(ends_month, after + DAY, after)
        if len(days) == 12 and (after - first).min() > 366 * DAY > np.ptp(days):
            return [Period.of_calendar(None, int(day.astype("M8[M]").astype(int)) % 12 + 1) for day in days]
    else:
        gap = np.median(np.diff(np.sort(days)))
        first, after = days - gap // 2, days + (gap - gap // 2)
        for unit, step, length in (("M8[M]", MONTH, 30), ("M8[Y]", YEAR, 365)):
            if abs(gap.astype(int) - length) <= 2:
                first, after = days.astype(unit).astype("M8[D]"), (days.astype(unit) + step).astype("M8[D]")
    spans = zip(first, after, days, strict=True)
    return [Period(start, end - DAY, _name(start, end, day)) for start, end, day in spans]


def _name(first: np.datetime64, after: np.datetime64, day: np.datetime64) -> str:
    for unit, step in (("M8[Y]", YEAR), ("M8[M]", MONTH)):
        if first == first.astype(unit) and after == first.astype(unit) + step:
            return str(first.astype(unit))
    return str(day)


def _day(path: Path, text: str) -> np.datetime64:
    """Of a step's label. Climate models may have a 30 February."""
    match = re.match(r"(\d{4})(?:-?(\d\d)(?:-?(\d\d))?)?(?:\.\d+)?(?: \d\d:|$)", text)
    if match is None or not 1 <= int(match[2] or 1) <= 12:
        raise InputError(
            f"--match-dates cannot read the time step '{text}' of {path} as a date. Give the time axis units such as "
            "'days since 2000-01-01', or save each period as a file and use {year} in --layers."
        )
    month = Period.of_calendar(int(match[1]), int(match[2] or 1))
    return min(month.first + (int(match[3] or 1) - 1) * DAY, month.last)
