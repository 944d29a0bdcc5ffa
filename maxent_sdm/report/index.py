"""The index of a run: every species, and what became of it."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from maxent_sdm.analysis.concerns import concerns_in
from maxent_sdm.report.page import write_page
from maxent_sdm.report.species.content import status_counts
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.results import SpeciesResult, SummaryRow
from maxent_sdm.store.run_folder import RunFolder
from maxent_sdm.study.study import Study

_MOST_MAPS = 12
_MOST_MAP_BYTES = 2_000_000
_MAIN_MAP = re.compile(r'<div id="map">\s*<figure>.*?src="([^"]*)"', re.DOTALL)


class Scoring(NamedTuple):
    """How species were scored. Only those scored alike share a table."""

    on_survey: bool = False
    group: str = ""
    """The value of --group-column, if it decided which sites the records were scored against."""
    random_folds: bool = False
    """Spatial folds were asked for, and could not be formed."""


def write_index(
    run: RunFolder, study: Study, results: Sequence[SpeciesResult], settings: Settings, record: Mapping[str, Any]
) -> None:
    """`record` is run.json, with the warnings that are not one species' own."""
    fitted = [each for each in results if each.fitted]
    folders = {each.summary.species: run.species(each.summary.folder) for each in fitted}
    concerns = {each.summary.species: concerns_in(each.notices) for each in fitted}
    pages = {name: folder.report for name, folder in folders.items() if folder.has_report()}
    write_page(
        run.report,
        "index.html",
        fitted=[each.summary for each in fitted],
        tables=by_scoring(fitted, {each.name: each.group for each in study.species}, settings),
        unfitted=[each.summary for each in results if not each.fitted],
        statuses=Counter(each.summary.status for each in results),
        pages={name: page.relative_to(run.path).as_posix() for name, page in pages.items()},
        maps=_main_maps(pages) if len(pages) <= _MOST_MAPS else {},
        concerns=concerns,
        concern_counts=Counter((each.code, each.title) for raised in concerns.values() for each in raised),
        settings=settings,
        record=record,
        records=status_counts(study.records.counts()),
        survey_rows=status_counts(study.survey_rows.counts() if study.survey_rows else {}),
    )


def by_scoring(
    results: Sequence[SpeciesResult], groups: Mapping[str, str | None], settings: Settings
) -> dict[Scoring, list[SummaryRow]]:
    """A species that has no scores goes with those that would have been scored alike."""
    if settings.reference == "uniform" or (settings.reference == "effort" and settings.known_effort):
        groups = {}
    spatial = any(each.validation.get("block_km") for each in results)
    tables = defaultdict(list)
    for each in results:
        row = each.summary
        unblocked = spatial and row.cv_auc is not None and not each.validation.get("block_km")
        scoring = (
            Scoring(on_survey=True) if row.survey_sites else Scoring(False, groups.get(row.species) or "", unblocked)
        )
        tables[scoring].append(row)
    return dict(sorted(tables.items()))


def _main_maps(pages: Mapping[str, Path]) -> dict[str, str]:
    """The address of the map on each page's first screen, if they are small enough to show them all."""
    maps = {name: found[1] for name, page in pages.items() if (found := _MAIN_MAP.search(page.read_text("utf-8")))}
    return maps if sum(map(len, maps.values())) <= _MOST_MAP_BYTES else {}
