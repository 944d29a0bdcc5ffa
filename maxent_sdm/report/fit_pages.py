"""The pages of `sdm fit`: a report for each species, and the run's index of them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from maxent_sdm.evaluation.concerns import concerns_in
from maxent_sdm.progress import Spread
from maxent_sdm.report import species_plots
from maxent_sdm.report.content import STRONG_CORRELATION, SpeciesReport, status_counts
from maxent_sdm.report.drawing.chart import draw_charts, svg_address
from maxent_sdm.report.figure_files import DEFAULT_FORMATS, FIGURES_FOLDER, MAPS, PLOTS, Formats
from maxent_sdm.report.methods import Methods
from maxent_sdm.report.odmap import odmap_rows
from maxent_sdm.report.page import write_page
from maxent_sdm.report.species_maps import SpeciesMaps
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.results import SpeciesResult
from maxent_sdm.store.run_folder import RunFolder, SpeciesFolder

_MOST_MAPS = 12
_MOST_MAP_BYTES = 2_000_000


def write_species_report(
    report: SpeciesReport,
    path: Path,
    figures: Path | None = None,
    spread: Spread = map,
    *,
    formats: Formats = DEFAULT_FORMATS,
    insert: str = "",
) -> None:
    """Write a species' page. With a `figures` folder, first save each figure there.

    `insert` is escaped HTML from a caller that has tables of its own, and keeps no figures/ folder.
    """
    maps, methods = SpeciesMaps(report), Methods(report)
    charts = {name: getattr(maps, name)() for name in MAPS}
    charts |= {name: getattr(species_plots, name)(report) for name in PLOTS}
    drawable = {name: chart for name, chart in charts.items() if chart is not None and chart.panels}
    write_page(
        path,
        "species.html",
        report=report,
        pictures=draw_charts(drawable, figures, formats, spread),
        maps=maps,
        plots=species_plots,
        methods=methods,
        odmap=odmap_rows(methods),
        strong_correlation=STRONG_CORRELATION,
        saved_as=formats.kinds if figures else (),
        insert=insert,
    )


def write_index(
    run: RunFolder,
    results: Sequence[SpeciesResult],
    settings: Settings,
    record: Mapping[str, Any],
    record_counts: Mapping[str, int],
    survey_counts: Mapping[str, int] | None = None,
) -> None:
    """Write the index of a run: every species, and what became of it.

    `record` is run.json, with the warnings that are not one species' own. The counts of rows are by status.
    """
    fitted = [each for each in results if each.fitted]
    folders = {each.summary.species: run.species(each.summary.folder) for each in fitted}
    concerns = {each.summary.species: concerns_in(each.notices) for each in fitted}
    pages = {name: folder.report for name, folder in folders.items() if folder.has_report()}
    write_page(
        run.report,
        "index.html",
        fitted=fitted,
        unfitted=[each.summary for each in results if not each.fitted],
        statuses=Counter(each.summary.status for each in results),
        pages={name: page.relative_to(run.path).as_posix() for name, page in pages.items()},
        maps=_index_maps(folders) if len(pages) == len(fitted) <= _MOST_MAPS else {},
        concerns=concerns,
        concern_counts=Counter((each.code, each.title) for raised in concerns.values() for each in raised),
        settings=settings,
        record=record,
        records=status_counts(record_counts),
        survey_rows=status_counts(survey_counts or {}),
    )


def _index_maps(folders: Mapping[str, SpeciesFolder]) -> dict[str, str]:
    """The address of each species' map, when they are small enough to show them all."""
    files = {name: folder.path / FIGURES_FOLDER / "suitability.svg" for name, folder in folders.items()}
    if not all(file.is_file() for file in files.values()):
        return {}
    if sum(file.stat().st_size for file in files.values()) > _MOST_MAP_BYTES:
        return {}
    return {name: svg_address(file.read_text("utf-8")) for name, file in files.items()}
