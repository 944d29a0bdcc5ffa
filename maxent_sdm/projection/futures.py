"""Which scenarios a command names: those of --scenario, and those in the table or folder of --scenarios."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from maxent_sdm.errors import InputError
from maxent_sdm.layers.catalog import is_raster_name
from maxent_sdm.layers.headers import stem_of
from maxent_sdm.notices import counted, listed, note, warn
from maxent_sdm.settings.prediction import MapOptions, check_folder_name, check_scenario_name

_MODEL, _PATHWAY, _PERIOD = r"(?P<model>[a-z][a-z\d-]*)", r"(?P<pathway>ssp\d{3}|rcp\d\d)", r"(?P<period>\d{4}-\d{4})"
_DOWNLOADS = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"wc2\.\d_[\d.]+[ms]_[a-z]+_{_MODEL}_{_PATHWAY}_{_PERIOD}(_.*)?",  # WorldClim 2
        rf"CHELSA_\w+?_{_PERIOD}_{_MODEL}_{_PATHWAY}(_.*)?",  # CHELSA 2
        rf"CHELSA_[a-z]+_mon_{_MODEL}_{_PATHWAY}_r\d.*_{_PERIOD}(_.*)?",  # CHELSA 1
        rf"CHELSA_{_MODEL}_{_PATHWAY}_\w+_{_PERIOD}(_.*)?",  # CHELSA 2, as it was renamed
    )
]
_OWN_FOLDER = re.compile(f"{_MODEL}_{_PATHWAY}_{_PERIOD}", re.IGNORECASE)
_WORLDCLIM_1 = re.compile(r"([a-z]{2})(26|45|60|85)(?:bi|pr|tn|tx)([57])0\d{1,2}")
_SIDECARS = (".aux.xml", ".ovr", ".msk", ".tfw", ".prj", ".hdr", ".gri", ".stx")
_TABLE = "a table with the columns name, path and group"


@dataclass(frozen=True)
class Scenario:
    name: str
    paths: tuple[Path, ...]
    group: str = ""
    """The pathway and period over whose climate models it is averaged; empty if it stands alone."""
    climate_model: str = ""
    """Empty if it is not known."""


def find_scenarios(options: MapOptions) -> list[Scenario]:
    """Those of --scenario come first. Tells the user what --scenarios holds."""
    scenarios = [Scenario(name, (path,)) for name, path in options.scenario.items()]
    if not options.rename:  # with which one of the files can be picked
        for name, path in options.scenario.items():
            _refuse_several(name, path)
    if options.scenarios is None:
        return scenarios
    path = Path(options.scenarios)
    if not path.exists():
        raise InputError(f"{path} does not exist. Give --scenarios a folder of downloads, or {_TABLE}.")
    found = _in_folder(path) if path.is_dir() or is_raster_name(path) else _in_table(path, options.encoding)
    for each in found:
        check_scenario_name(each.name, (earlier.name for earlier in scenarios), f"{path}: the scenario")
        scenarios.append(each)
    _describe(path, found)
    return scenarios


def by_group(scenarios: Iterable[Scenario]) -> dict[str, list[Scenario]]:
    groups = defaultdict(list)
    for each in scenarios:
        if each.group:
            groups[each.group].append(each)
    return dict(groups)


class _Download(NamedTuple):
    group: str
    climate_model: str


def _download(file: Path) -> _Download | None:
    """What a raster holds, by its own name or by that of its folder."""
    if not is_raster_name(file):
        return None
    if old := _WORLDCLIM_1.fullmatch(stem_of(file)):
        return _Download(f"rcp{old[2]}_20{old[3]}0", old[1])
    matches = [pattern.fullmatch(stem_of(file)) for pattern in _DOWNLOADS]
    found = next(filter(None, matches), None) or _OWN_FOLDER.fullmatch(file.parent.name)
    return _Download(f"{found['pathway'].lower()}_{found['period']}", found["model"]) if found else None


def _files_under(path: Path) -> Iterator[Path]:
    """In folders too, since download scripts copy those of the server."""
    if not path.is_dir():
        yield path
    for folder, inner, names in os.walk(path, followlinks=True):
        inner[:] = sorted(name for name in inner if not name.startswith((".", "__MACOSX")))
        kept = (name for name in names if not name.startswith((".", "~$")) and not name.lower().endswith(_SIDECARS))
        yield from (Path(folder, name) for name in sorted(kept))


def _in_folder(path: Path) -> list[Scenario]:
    files: defaultdict[_Download, list[Path]] = defaultdict(list)
    others: list[Path] = []
    for file in _files_under(path):
        (files[download] if (download := _download(file)) else others).append(file)
    names = listed((os.path.relpath(file, path) if path.is_dir() else file.name for file in others), 20)
    fix = "Unpack archives and finish downloads" if any(not is_raster_name(file) for file in others) else "Check them"
    if not files:
        raise InputError(
            f"No file of {path} is named like a future climate from WorldClim or CHELSA, such as "
            f"wc2.1_10m_bioc_MIROC6_ssp585_2081-2100.tif. Found: {names or 'nothing'}. {fix}, or give --scenarios "
            f"{_TABLE}."
        )
    if others:
        may_be_climate = any(is_raster_name(file) or re.search(rf"{_PATHWAY}|\.zip$", file.name) for file in others)
        (warn if may_be_climate else note)(
            f"{counted(len(others), 'file')} in {path} could not be placed in a scenario by name, and will not be "
            f"used: {names}." + f" {fix}, or give --scenarios {_TABLE}." * may_be_climate,
            "files-not-understood",
        )
    return [
        Scenario(f"{model}_{group}", tuple(files[_Download(group, model)]), group, model)
        for group, model in sorted(files)
    ]


def _in_table(path: Path, encoding: str | None) -> list[Scenario]:
    from maxent_sdm.tables.table import open_table

    table = open_table(path, ("name", "path", "group"), encoding)
    columns = [table.position("name", "--scenarios"), table.position("path", "--scenarios"), table.find("group")]
    cells = table.read(columns)
    texts = [[""] * len(cells) if at is None else [text.strip() for text in cells[at].texts()] for at in columns]
    scenarios, spellings = [], dict[str, str]()
    for line, name, given, group in zip(cells.lines.tolist(), *texts, strict=True):
        place = f"{table.label}, {table.line_word} {line}"
        if not name or not given:
            raise InputError(f"{place} has no {'path' if name else 'name'}. Give every scenario a name and a path.")
        if group:
            check_folder_name(group, f"{place}: the group")
        group = spellings.setdefault(group.casefold(), group)  # on some systems they would share a folder
        scenarios.append(Scenario(name, (_located(given, path.parent, place),), group))
        _refuse_several(name, *scenarios[-1].paths)
    if all(each.group in each.name for each in scenarios):
        return [replace(each, climate_model=each.name.replace(each.group, "").strip("_- ")) for each in scenarios]
    return scenarios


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
    held = sorted({f"{each.climate_model}_{each.group}" for each in map(_download, rasters + inner) if each})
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


def warn_of_missing_variables(replaced: Mapping[str, Iterable[str]]) -> None:
    """An unfinished download leaves a scenario with some of today's layers. `replaced` is by scenario."""
    every = {name for names in replaced.values() for name in names}
    lacking = {scenario: sorted(every.difference(names)) for scenario, names in replaced.items()}
    if cases := [f"{scenario} lacks {', '.join(names)}" for scenario, names in lacking.items() if names]:
        warn(
            f"The scenarios do not all have the same variables: {listed(cases, 8)}. Today's layers are used for the "
            "missing ones, which hides part of the change. Add the missing files.",
            "uneven-scenarios",
        )
