"""The pages of `sdm fit`: a report for each species, and the run's index of them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from maxent_sdm.data.arrays import Row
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
        saves_figures=figures is not None,
        insert=insert,
    )


@dataclass(frozen=True)
class IndexEntry:
    summary: Row
    """The species' row of summary.csv."""
    warnings: Sequence[str]
    notes: Sequence[str]
    has_page: bool


def write_index(
    path: Path,
    entries: Sequence[IndexEntry],
    settings: Settings,
    record: Mapping[str, Any],
    record_counts: Mapping[str, int],
) -> None:
    """Write the index of a run: every species, and what became of it.

    `record` is run.json, with the warnings that are not one species' own. `record_counts` is by status.
    """
    fitted = [each for each in entries if each.summary["status"] == "fitted"]
    write_page(
        path,
        "index.html",
        fitted=fitted,
        unfitted=[each.summary for each in entries if each.summary["status"] != "fitted"],
        statuses=Counter(each.summary["status"] for each in entries),
        maps=_index_maps(path.parent, fitted),
        settings=settings,
        record=record,
        records=status_counts(record_counts),
    )


def _index_maps(run: Path, fitted: Sequence[IndexEntry]) -> list[tuple[Row, str]]:
    """Each species' map, when they are few and small enough to show them all."""
    if len(fitted) > _MOST_MAPS or not all(each.has_page for each in fitted):
        return []
    files = [run / each.summary["folder"] / FIGURES_FOLDER / "suitability.svg" for each in fitted]
    if not all(file.is_file() for file in files) or sum(file.stat().st_size for file in files) > _MOST_MAP_BYTES:
        return []
    return [(each.summary, svg_address(file.read_text("utf-8"))) for each, file in zip(fitted, files, strict=True)]
