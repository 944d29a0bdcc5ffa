"""The page of one species."""

from pathlib import Path

from maxent_sdm.evaluation.collinearity import STRONG_CORRELATION
from maxent_sdm.progress import Spread
from maxent_sdm.reporting.drawing.chart import Chart, draw_chart, draw_charts
from maxent_sdm.reporting.figure_files import DEFAULT_FORMATS, MAPS, PLOTS, Formats
from maxent_sdm.reporting.page import write_page
from maxent_sdm.reporting.species import plots
from maxent_sdm.reporting.species.content import SpeciesReport
from maxent_sdm.reporting.species.maps import SpeciesMaps
from maxent_sdm.reporting.species.methods import Methods
from maxent_sdm.reporting.species.odmap import odmap_rows


def write_species_report(
    report: SpeciesReport,
    path: Path,
    figures: Path | None = None,
    spread: Spread = map,
    *,
    formats: Formats = DEFAULT_FORMATS,
    insert: str = "",
) -> str:
    """Write a species' page, and return its `first_map`. With a `figures` folder, also save each figure there.

    `insert` is escaped HTML from a caller that has tables of its own, and keeps no figures/ folder.
    """
    maps, methods = SpeciesMaps(report), Methods(report)
    charts = {name: getattr(maps, name)() for name in MAPS}
    charts |= {name: getattr(plots, name)(report) for name in PLOTS}
    drawable = {name: chart for name, chart in charts.items() if chart is not None and chart.panels}
    pictures = draw_charts(drawable, figures, formats, spread)
    write_page(
        path,
        "species.html",
        report=report,
        result=report.result,
        pictures=pictures,
        maps=maps,
        plots=plots,
        methods=methods,
        odmap=odmap_rows(methods),
        strong_correlation=STRONG_CORRELATION,
        saved_as=formats.kinds if figures else (),
        insert=insert,
    )
    return pictures["suitability"][0].address if "suitability" in pictures else ""


def first_map(report: SpeciesReport) -> str:
    """The address of the picture of its suitability, or nothing if it has no map."""
    chart = SpeciesMaps(report).suitability()
    return draw_chart(Chart(chart.panels[:1]))[0].address if chart else ""
