"""The pages of `sdm predict`: one for a single species, or an overview of several with a page for each.

A page stays small however many scenarios and zones there are: it then shows a selection, and says so.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from maxent_sdm.analysis.concerns import Raised, concerns_in
from maxent_sdm.model.novelty import MOST_NOVEL_SHARE
from maxent_sdm.notices import Notice, warnings_in
from maxent_sdm.progress import tracked
from maxent_sdm.projection.results import ProjectionSummary, SpeciesSummary
from maxent_sdm.report.drawing.chart import Chart, Picture, draw_chart
from maxent_sdm.report.figure_files import DEFAULT_FORMATS, FIGURES_FOLDER, Formats
from maxent_sdm.report.page import warning_on_failure, write_page
from maxent_sdm.report.projection import text
from maxent_sdm.report.projection.charts import MOST_BARS, area_chart
from maxent_sdm.report.projection.maps import ProjectionMaps
from maxent_sdm.report.projection.outlooks import MOST_MAPPED, Outlook, columns_for, noun_for, outlooks_of, spanning
from maxent_sdm.report.projection.overview import Overview
from maxent_sdm.store.models import StoredModel
from maxent_sdm.store.run_folder import RunFolder, SpeciesFolder
from maxent_sdm.study.labels import Labels

_MOST_PAGES, _MOST_SPECIES_MAPS = 24, 12
_MOST_SPECIES, _MOST_ZONES, _MOST_COLUMNS = 2000, 25, 6
_TOLD_BY_THE_PAGE = ("extrapolates", "novel-conditions")


@dataclass(frozen=True, eq=False)
class ProjectionReport:
    run: ProjectionSummary
    models: Sequence[StoredModel]
    notices: Sequence[Notice] = ()
    replaced: Mapping[str, Collection[str]] = field(default_factory=dict)
    """The variables that each scenario has its own layer for."""
    labels: Labels = field(default_factory=Labels)
    formats: Formats = DEFAULT_FORMATS
    every_species: bool = False
    """Whether each gets a page, however many there are."""


def write_projection_report(report: ProjectionReport) -> None:
    """Write the pages, and their figures beside them. A failure is a warning, since the maps are already whole."""
    run = report.run
    with warning_on_failure("The report"):
        if len(run.species) == 1:
            _write_species_page(report, run.species[0], run.output)
        else:
            _write_overview(report)


def _write_species_page(report: ProjectionReport, species: SpeciesSummary, folder: Path) -> Picture:
    """Returns the map of its first screen."""
    run, threshold = report.run, report.run.threshold
    baseline, outlooks = Outlook.of(species.scenarios[0]), outlooks_of(species)
    changes = [each.outcome(threshold).within_reach.change if threshold else None for each in outlooks]
    mapped = spanning(outlooks, changes, MOST_MAPPED)
    maps = ProjectionMaps(run, species, mapped, report.labels, _training_area(report, species))
    if threshold:
        headline = max(mapped, key=lambda each: abs(each.outcome(threshold).within_reach.change or 0), default=None)
    else:
        headline = maps.most_changed()
    pictures = _draw(maps.charts(headline), folder, report.formats)
    if threshold and outlooks:
        chart = area_chart(baseline, spanning(outlooks, changes, MOST_BARS), run.thresholds)
        pictures |= _draw([("areas", chart)], folder, report.formats)
    columns = [baseline, *spanning(outlooks, changes, _MOST_COLUMNS)]
    zones = [each.outcome(threshold).by_zone for each in columns] if run.zones and threshold else []
    most, share = _most_extrapolated([baseline, *outlooks], threshold)
    extrapolated = most if (share or 0) > MOST_NOVEL_SHARE else None
    context = _context(report, [species], outlooks, pictures, omit_novelty=bool(extrapolated) or len(run.species) > 1)
    write_page(
        SpeciesFolder(folder).report,
        "projection.html",
        species=species,
        baseline=baseline,
        mapped=mapped,
        scenarios=[Outlook.of(each) for each in species.scenarios[1:]],
        headline=headline,
        canvas=maps.canvas,
        answer=text.answer(baseline, outlooks, headline, threshold, run.dispersal_km) if threshold else "",
        extrapolated=extrapolated,
        zone_table=_zone_table(columns, zones),
        **context,
    )
    return pictures["summary"][0]


def _write_overview(report: ProjectionReport) -> None:
    run, overview = report.run, Overview(report.run)
    by_name, ranked = {each.species: each for each in run.species}, overview.ranked
    paged, maps = ranked if report.every_species else ranked[:_MOST_PAGES], dict[str, Picture | None]()
    for name in tracked(paged, "Writing reports", len(paged)):
        with warning_on_failure(f"The report of {name}"):
            picture = _write_species_page(report, by_name[name], run.output / by_name[name].folder)
            maps[name] = picture if len(maps) < _MOST_SPECIES_MAPS else None
    positions = overview.positions(_MOST_COLUMNS)
    columns = [overview.by_species[ranked[0]][at] for at in positions]
    shares = {name: _most_extrapolated(overview.by_species[name], run.threshold)[1] for name in ranked}
    extrapolated = [name for name in ranked if (shares[name] or 0) > MOST_NOVEL_SHARE]
    pictures = _draw(overview.charts(), run.output, report.formats)
    write_page(
        RunFolder(run.output).report,
        "projection_overview.html",
        answer=text.answer_for_many(overview.changes, overview.headline) if overview.headline else "",
        columns=columns,
        mapped=overview.mapped,
        novel_shares=shares,
        rows=[(by_name[name], [overview.by_species[name][at] for at in positions]) for name in ranked[:_MOST_SPECIES]],
        maps=maps,
        extrapolated=extrapolated,
        zone_table=_zone_table(columns, [overview.species_by_zone(at) for at in positions if run.zones]),
        **_context(report, run.species, overview.outlooks, pictures, omit_novelty=bool(extrapolated)),
    )


def _draw(charts: Iterable[tuple[str, Chart]], folder: Path, formats: Formats) -> dict[str, list[Picture]]:
    return {name: draw_chart(chart, folder / FIGURES_FOLDER / name, formats) for name, chart in charts if chart.panels}


def _context(
    report: ProjectionReport,
    species: Sequence[SpeciesSummary],
    outlooks: Sequence[Outlook],
    pictures: Mapping[str, list[Picture]],
    *,
    omit_novelty: bool,
) -> dict[str, Any]:
    """What both kinds of page have. With `omit_novelty` the page speaks of extrapolation in its own words."""
    names = {each.species for each in species}
    models = [each for each in report.models if each.species in names]
    variables = sorted({name for each in species for name in each.variables})
    unchanged = [name for name in variables if not any(name in each for each in report.replaced.values())]
    methods = text.ProjectionMethods(report.run, species, [each.model for each in models], outlooks, report.labels)
    notices = [
        each
        for each in report.notices
        if (not each.species or each.species in names) and not (omit_novelty and each.code in _TOLD_BY_THE_PAGE)
    ]
    without_geography = any(each.code == "geography-left-out" for each in report.notices)
    return {
        "report": report,
        "without_geography": without_geography,
        "run": report.run,
        "text": text,
        "columns_for": columns_for,
        "outlooks": outlooks,
        "noun": noun_for(outlooks),
        "pictures": pictures,
        "variables": variables,
        "methods": methods.paragraphs(unchanged, without_geography),
        "cite": methods.cite,
        "warnings": warnings_in(notices),
        "concerns": {each.species: raised for each in models if (raised := _concerns_of_fit(each))},
    }


def _training_area(report: ProjectionReport, species: SpeciesSummary) -> Path | None:
    folders = (SpeciesFolder(each.path.parent) for each in report.models if each.species == species.species)
    return next((each.training_area for each in folders if each.training_area.is_file()), None)


def _concerns_of_fit(stored: StoredModel) -> list[Raised]:
    """A projection is no better than its model. Extrapolation is judged afresh, on the layers at hand."""
    result = SpeciesFolder(stored.path.parent).read_result()
    notices = result.notices if result and result.summary.species == stored.species else []
    return [each for each in concerns_in(notices) if each.code not in _TOLD_BY_THE_PAGE]


def _most_extrapolated(outlooks: Sequence[Outlook], threshold: str | None) -> tuple[Outlook, float | None]:
    """With the share of its range that is outside the training conditions, if that is known."""
    shares = [(each, each.outcome(threshold).share("novel_km2") if threshold else None) for each in outlooks]
    return max(shares, key=lambda pair: pair[1] or 0)


def _zone_table(columns: Sequence[Outlook], values: Sequence[np.ndarray]) -> dict[str, Any] | None:
    """The zones that hold most in any column, by their positions."""
    if not values:
        return None
    table = np.column_stack(values)
    held = table.max(axis=1)
    first = np.argsort(-held, kind="stable")[:_MOST_ZONES].tolist()
    return {"columns": columns, "rows": {at: table[at].tolist() for at in first}, "holding": (table > 0).sum(axis=0)}
