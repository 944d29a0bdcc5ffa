"""The scenarios that a command names: those of --scenario, and those in the table or folder of --scenarios."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from maxent_sdm.errors import InputError, stop
from maxent_sdm.layers.catalog import is_raster_name
from maxent_sdm.layers.sources import Period, period_of
from maxent_sdm.layers.stack import LayerStack
from maxent_sdm.layers.study_area import StudyArea
from maxent_sdm.notices import counted, listed, note, warn
from maxent_sdm.settings.choices import BASELINE
from maxent_sdm.settings.prediction import MapOptions, check_folder_name, check_scenario_name

if TYPE_CHECKING:
    from maxent_sdm.data.periods import Period as DatedPeriod

MOST_SCENARIOS = 1000
PAST_TITLES = {"lgm": "Last Glacial Maximum", "mid-holocene": "Mid-Holocene", "lig": "Last Interglacial"}

_SIDECARS = (".aux.xml", ".ovr", ".msk", ".tfw", ".prj", ".hdr", ".gri", ".stx")
_LATEST_YEAR = 3000  # a larger number counts years before the present
_TABLE = "a table with the columns name, path and group"
_YEARS = r"(?<!\d)(2[0-2]\d\d)(?:-(2[0-3]\d\d))?(?!\d)"
_PATHWAY_AND_PERIOD = r"(ssp\d|rcp)[-_ ]?(\d)\.?(\d)[-_ ](\d{4}s?(?:-\d{4})?)"


@dataclass(frozen=True, eq=False)
class Scenario:
    """The layers of one time, or of one climate model's view of it."""

    name: str
    paths: tuple[Path, ...] = ()
    group: str = ""
    """The pathway and period over whose climate models it is averaged; empty if it stands alone."""
    climate_model: str = ""
    """Empty if it is not known."""
    year: float | None = None
    """The middle of its period."""
    is_past: bool = False
    """Whether it comes before the baseline, so that change runs from it to the baseline."""
    layers: Mapping[str, str] = field(default_factory=dict)
    """The stack's name for each variable that it has a layer of its own for."""
    period: "DatedPeriod | None" = None
    """For one step of dated layers."""
    land: StudyArea | None = None
    """Where its layers have values at sea too: the ground that a species of the land can live on."""
    has_shelf: bool = False
    """Whether it is a past whose layers have a coast of their own, and so may show land where there is now sea."""
    dispersal_km: float | None = None
    """How far a species can spread between it and the baseline."""

    @property
    def folder(self) -> str:
        """Of its maps, within a species' folder."""
        return "" if self.name == BASELINE else self.name

    def layer(self, variable: str) -> str:
        return self.layers.get(variable, variable)


TODAY = Scenario(BASELINE)


class PathwayPeriod(NamedTuple):
    """As a paper writes them: SSP5-8.5 and 2081–2100."""

    pathway: str
    period: str


def pathway_and_period(group: str) -> PathwayPeriod | None:
    if not (found := re.fullmatch(_PATHWAY_AND_PERIOD, group, re.IGNORECASE)):
        return None
    family, whole, tenths, period = found.groups()
    separator = "-" if family[-1].isdigit() else ""
    return PathwayPeriod(f"{family.upper()}{separator}{whole}.{tenths}", period.replace("-", "–"))


def find_scenarios(options: MapOptions) -> list[Scenario]:
    """Those of --scenario come first. Tells the user what --scenarios holds."""
    scenarios = [Scenario(name, (path,)) for name, path in options.scenario.items()]
    if not options.rename:  # with which one of the files can be picked
        for name, path in options.scenario.items():
            _refuse_several(name, path)
    if options.scenarios is not None:
        path = Path(options.scenarios)
        if not path.exists():
            raise InputError(f"{path} does not exist. Give --scenarios a folder of downloads, or {_TABLE}.")
        found = _in_folder(path) if path.is_dir() or is_raster_name(path) else _in_table(path, options.encoding)
        _refuse_too_many(len(scenarios) + len(found))
        for scenario in found:
            check_scenario_name(scenario.name, (earlier.name for earlier in scenarios), f"{path}: the scenario")
            scenarios.append(scenario)
        _describe(path, found)
    _refuse_too_many(len(scenarios))
    scenarios = [_placed_in_time(scenario, options) for scenario in scenarios]
    _refuse_unlike_groups(scenarios)
    return scenarios


def as_scenarios(stacks: "Mapping[DatedPeriod, LayerStack]", options: MapOptions) -> tuple[LayerStack, list[Scenario]]:
    """One stack of all the periods' layers, and a scenario for each period. The first is the baseline."""
    _refuse_too_many(len(stacks))
    first, options = stacks[min(stacks)], replace(options, baseline_year=middle_year(min(stacks)))
    layers, shifts, scenarios = list(first.layers), dict(first.shifts), list[Scenario]()
    for period, stack in stacks.items():
        own = [layer for layer in stack.layers if layer not in first.layers]
        names = {layer.name: f"{period.name}/{layer.name}" for layer in own}
        layers += [replace(layer, name=names[layer.name]) for layer in own]
        shifts |= {names[name]: stack.shifts[name] for name in names}
        scenario = Scenario(period.name, year=middle_year(period), layers=names, period=period)
        scenarios.append(_placed_in_time(scenario, options) if scenarios else scenario)
    return replace(first, layers=tuple(sorted(layers, key=lambda layer: layer.name)), shifts=shifts), scenarios


def middle_year(period: "DatedPeriod") -> float:
    """2009 for that year, and 2008.54 for its January."""
    return 1969.5 + (int(period.first.astype(int)) + period.days / 2) / 365.2425


def by_group(scenarios: Iterable[Scenario]) -> dict[str, list[Scenario]]:
    groups = defaultdict(list)
    for scenario in scenarios:
        if scenario.group:
            groups[scenario.group].append(scenario)
    return dict(groups)


def _refuse_too_many(count: int) -> None:
    if count > MOST_SCENARIOS:
        raise InputError(
            f"There are {count:,} scenarios, and one command maps at most {MOST_SCENARIOS:,}. Divide them among "
            "several commands, each with its own --output. --periods FROM:TO chooses among dated layers."
        )


def _placed_in_time(scenario: Scenario, options: MapOptions) -> Scenario:
    """With its year, and what follows from that."""
    year = _year_in_names(scenario, options.baseline_year) if scenario.year is None else scenario.year
    dispersal, km = options.dispersal, None
    if dispersal is not None and not dispersal.per_year:
        km = dispersal.km
    elif dispersal is not None and year is not None:
        km = dispersal.km * abs(year - options.baseline_year)
    elif dispersal is not None:
        stop(
            f"--dispersal {dispersal.km:g}/yr needs the year of every scenario, and the names of some do not show it. "
            "Put it in the name, as in --scenario ssp585_2050=future/, or in a column 'year' of a table of "
            "--scenarios. Or give --dispersal a distance in km."
        )
    return replace(scenario, year=year, is_past=year is not None and year < options.baseline_year, dispersal_km=km)


def _year_in_names(scenario: Scenario, baseline_year: float) -> float | None:
    """From its files' names, or else from its own or its group's. A bare number never marks the past."""
    files = [file for path in scenario.paths for file in _files_under(path) if is_raster_name(file)]
    own = [Path(name, "layer.tif") for name in (scenario.name, scenario.group) if name]
    for names in (files, own):
        if len(years := {period.year for period in map(period_of, names) if period}) == 1:
            return years.pop()
    if found := re.search(_YEARS, f"{scenario.name} {scenario.group}"):
        year = (int(found[1]) + int(found[2] or found[1])) / 2
        return year if year >= baseline_year else None
    return None


def _refuse_unlike_groups(scenarios: Sequence[Scenario]) -> None:
    for group, members in by_group(scenarios).items():
        if len({member.is_past for member in members}) > 1:
            stop(
                f"The group {group} holds scenarios from both before and after the baseline, which cannot be averaged. "
                "Give each period a group of its own."
            )


def _name_of(period: Period) -> str:
    return f"{period.climate_model}_{period.group}" if period.climate_model else period.group


def _files_under(path: Path) -> Iterator[Path]:
    """In folders too, since download scripts copy those of the server."""
    if not path.is_dir():
        yield path
    for folder, inner, names in os.walk(path, followlinks=True):
        inner[:] = sorted(name for name in inner if not name.startswith((".", "__MACOSX")))
        kept = (name for name in names if not name.startswith((".", "~$")) and not name.lower().endswith(_SIDECARS))
        yield from (Path(folder, name) for name in sorted(kept))


def _in_folder(path: Path) -> list[Scenario]:
    files: defaultdict[Period, list[Path]] = defaultdict(list)
    others: list[Path] = []
    for file in _files_under(path):
        if is_raster_name(file) and (period := period_of(file)):
            files[period].append(file)
        else:
            others.append(file)
    names = listed((os.path.relpath(file, path) if path.is_dir() else file.name for file in others), 20)
    fix = "Unpack archives and finish downloads" if any(not is_raster_name(file) for file in others) else "Check them"
    if not files:
        raise InputError(
            f"No file of {path} is named like a future or past climate from WorldClim, CHELSA or PaleoClim, such as "
            f"wc2.1_10m_bioc_MIROC6_ssp585_2081-2100.tif. Found: {names or 'nothing'}. {fix}, or give --scenarios "
            f"{_TABLE}."
        )
    unused = f"{counted(len(others), 'file')} in {path} could not be placed in a scenario by name, and will not be used"
    if any(is_raster_name(file) or re.search(r"ssp\d{3}|rcp\d\d|\.zip$", file.name) for file in others):
        warn(f"{unused}: {names}. {fix}, or give --scenarios {_TABLE}.", "files-not-understood")
    elif others:
        note(f"{unused}: {names}.", "files-not-understood")
    futures = sorted(period for period in files if not period.is_past)
    pasts = sorted((period for period in files if period.is_past), key=lambda period: (period.year, period))
    if futures and pasts:
        note(
            f"{path} also holds past climates ({listed(dict.fromkeys(period.group for period in pasts), 6)}), which "
            "are left out. To map them, give --scenarios a folder that holds only them, or a table.",
            "past-left-out",
        )
    return [
        Scenario(_name_of(period), tuple(files[period]), period.group, period.climate_model, period.year)
        for period in futures or pasts
    ]


def _in_table(path: Path, encoding: str | None) -> list[Scenario]:
    from maxent_sdm.tables.table import open_table

    table = open_table(path, ("name", "path", "group"), encoding)
    columns = [table.position("name", "--scenarios"), table.position("path", "--scenarios"), table.find("group")]
    year_column = table.find("year")
    cells = table.read([*columns, year_column])
    texts = [[""] * len(cells) if at is None else [text.strip() for text in cells[at].texts()] for at in columns]
    years = [""] * len(cells) if year_column is None else cells[year_column].texts()
    scenarios, spellings = [], dict[str, str]()
    for row, (name, given, group, year) in enumerate(zip(*texts, years, strict=True)):
        place = f"{table.label}, {cells.line_of(row)}"
        name, group = unicodedata.normalize("NFC", name), unicodedata.normalize("NFC", group)
        if not name or not given:
            raise InputError(f"{place} has no {'path' if name else 'name'}. Give every scenario a name and a path.")
        if group:
            check_folder_name(group, f"{place}: the group")
        group = spellings.setdefault(group.casefold(), group)  # on some systems they would share a folder
        scenarios.append(Scenario(name, (_located(given, path.parent, place),), group, year=_year(year, place)))
        _refuse_several(name, *scenarios[-1].paths)
    if all(each.group in each.name for each in scenarios):
        return [replace(each, climate_model=each.name.replace(each.group, "").strip("_- ")) for each in scenarios]
    return scenarios


def _year(text: str, place: str) -> float | None:
    """A table's year, or the middle of its period."""
    plain = re.sub(r"(?<=\d)[,.\s'](?=\d{3}(?!\d))", "", text.strip()).replace("−", "-").replace("–", "-")
    if plain.upper() in ("", "NA", "N/A", "NAN"):
        return None
    if found := re.fullmatch(r"(-?\d+)(?:[.,](\d))?(?:-(\d{4}))?", plain):
        first = float(f"{found[1]}.{found[2] or 0}")
        if (year := (first + float(found[3] or first)) / 2) <= _LATEST_YEAR:
            return year
    raise InputError(
        f"{place}: the year '{text.strip()}' is not understood. Give a calendar year, such as 2050 or 2041-2060. A "
        "year before the common era is negative: 21,000 years ago is -19000."
    )


def _located(given: str, beside: Path, place: str) -> Path:
    """Beside the table, or else in the working folder."""
    path = Path(os.path.expanduser(given.replace("\\", "/")))
    for candidate in (beside / path, path):
        if os.path.exists(candidate):
            return candidate
    raise InputError(
        f"{place}: {beside / path} does not exist. Give each path from the table's own folder, or in full."
    )


def _refuse_several(name: str, path: Path) -> None:
    if not path.is_dir():
        return
    rasters = [file for file in path.glob("[!.]*") if is_raster_name(file)]
    inner = [] if rasters else list(filter(is_raster_name, _files_under(path)))
    held = sorted({_name_of(period) for period in map(period_of, rasters + inner) if period})
    if len(held) > 1:
        raise InputError(
            f"{path} holds {len(held)} scenarios ({listed(held, 4)}), but was given as the one scenario '{name}'. "
            f"To map them all, give --scenarios {path}"
        )
    if len(folders := sorted({os.path.relpath(file.parent, path) for file in inner})) > 1:
        raise InputError(
            f"{path} holds several folders of layers ({listed(folders, 4)}), but was given as the one scenario "
            f"'{name}'. If each is a scenario, give --scenarios {_TABLE}."
        )


def _describe(path: Path, scenarios: Sequence[Scenario]) -> None:
    groups = by_group(scenarios)
    lines = [f"  {group}: {listed(each.climate_model or each.name for each in groups[group])}" for group in groups]
    if alone := [each.name for each in scenarios if not each.group]:
        lines.append(f"  in no group, so left out of the groups' means: {listed(alone)}")
    heading = f"{path} holds {counted(len(scenarios), 'scenario')} in {counted(len(groups), 'group')}:"
    note("\n".join([heading, *lines]), "scenarios-found")
    if differences := _differences(groups):
        warn(
            f"The groups do not hold the same climate models: {listed(differences, 8)}. A difference between groups "
            "may then come from the models, and not from the pathway or period. Add the missing scenarios, or take "
            "out the models that some groups lack.",
            "uneven-groups",
        )


def _differences(groups: Mapping[str, Sequence[Scenario]]) -> list[str]:
    models = {group: {each.climate_model for each in members} for group, members in groups.items()}
    every = set().union(*models.values())
    if "" not in every:
        return [f"{group} lacks {', '.join(sorted(every - own))}" for group, own in models.items() if own != every]
    uneven = len(set(map(len, groups.values()))) > 1
    return [f"{group} has {len(members)}" for group, members in groups.items() if uneven]
