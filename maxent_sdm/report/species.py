"""One species' report. Importing this is quick: matplotlib and jinja2 load when a page is written."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from maxent_sdm.progress import Spread
from maxent_sdm.report.fit.content import Correction, Replicate, SpeciesReport, TestSample
from maxent_sdm.report.surface import Surface

__all__ = [
    "Correction",
    "Replicate",
    "SpeciesReport",
    "Surface",
    "TestSample",
    "libraries_loaded",
    "write_species_report",
]


def _load_libraries() -> None:
    """Do the slow importing now, so that forked workers need not each repeat it."""
    collecting = gc.isenabled()
    gc.disable()  # importing makes very many objects and next to no garbage
    try:
        for name in ("drawing.chart", "fit.map_charts", "fit.model_charts"):
            import_module(f"maxent_sdm.report.{name}")
    finally:
        if collecting:
            gc.enable()


@contextmanager
def libraries_loaded() -> Iterator[None]:
    """Load them, and spare the garbage collector from rescanning them while the block draws."""
    _load_libraries()
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


def write_species_report(
    report: SpeciesReport, path: Path, figures: Path | None = None, spread: Spread = map, *, insert: str = ""
) -> None:
    """Write the page, last. With a `figures` folder, each figure is also saved there as SVG, PNG and CSV.

    `insert` is escaped HTML from a caller that has tables of its own, and keeps no figures/ folder.
    """
    from maxent_sdm.report.drawing.chart import draw_charts
    from maxent_sdm.report.fit.facts import Facts
    from maxent_sdm.report.fit.map_charts import MapCharts
    from maxent_sdm.report.fit.methods import Methods
    from maxent_sdm.report.fit.model_charts import model_charts
    from maxent_sdm.report.fit.odmap import odmap_rows
    from maxent_sdm.report.page import write_page

    facts, maps = Facts(report), MapCharts(report)
    pictures = draw_charts(maps.charts() | model_charts(facts), figures, spread)
    methods = Methods(facts)
    parts = {"facts": facts, "maps": maps, "pictures": pictures, "methods": methods, "odmap": odmap_rows(methods)}
    write_page(path, "species.html", r=report, saves_figures=figures is not None, insert=insert, **parts)
