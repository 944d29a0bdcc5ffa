"""The pages of `sdm predict`: one for a single species, or an overview of several with a page for each.

A page stays small however many scenarios and zones there are: it then shows a selection, and says so.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from maxent_sdm.analysis.result import Concern
from maxent_sdm.model.novelty import MOST_NOVEL_SHARE
from maxent_sdm.notices import Notice, warnings_in
from maxent_sdm.progress import Spread
from maxent_sdm.projection.results import GroupSummary, ProjectionSummary, SpeciesSummary
from maxent_sdm.reporting.drawing.chart import Chart, Picture, draw_chart
from maxent_sdm.reporting.figure_files import FIGURES_FOLDER, Formats
from maxent_sdm.reporting.page import warning_on_failure, write_page
from maxent_sdm.reporting.projection import text
from maxent_sdm.reporting.projection.charts import MOST_BARS, area_chart, centre_chart
from maxent_sdm.reporting.projection.maps import ProjectionMaps
from maxent_sdm.reporting.projection.overview import Overview
from maxent_sdm.reporting.projection.selection import MOST_MAPPED, chosen, columns_for, noun_for
from maxent_sdm.store.models import StoredModel
from maxent_sdm.store.results import stored_concerns
from maxent_sdm.store.run_folder import RunFolder, SpeciesFolder
from maxent_sdm.store.run_record import without_folders
from maxent_sdm.study.labels import Labels

_MOST_PAGES, _MOST_SPECIES_MAPS, _MOST_PERIODS_MAPPED = 24, 12, 6
_MOST_SPECIES, _MOST_ZONES, _MOST_COLUMNS = 2000, 25, 6
_TOLD_BY_THE_PAGE = ("extrapolates", "novel-conditions")


@dataclass(frozen=True, eq=False)
class ProjectionReport:
    run: ProjectionSummary
    models: Sequence[StoredModel]
    model_path: Path
    """As it was typed."""
    notices: Sequence[Notice] = ()
    labels: Labels = field(default_factory=Labels)

    @property
    def formats(self) -> Formats:
        return Formats.of(self.run.plan.options)


def write_projection_report(report: ProjectionReport, spread: Spread = map) -> None:
    """Write the pages, and their figures beside them. A failure is a warning, since the maps are already whole."""
    run = report.run
    with warning_on_failure("The report"):
        if len(run.species) == 1:
            _write_species_page(report, run.species[0], run.output, spread)
        else:
            _write_overview(report, spread)


def _write_species_page(
    report: ProjectionReport, species: SpeciesSummary, folder: Path, spread: Spread = map
) -> Picture:
    """Returns the map of its first screen."""
    run, threshold = report.run, report.run.threshold
    baseline, groups = species.baseline, species.compared
    changes = [each.area(threshold).change_percent if threshold else None for each in groups]
    mapped = chosen(groups, changes, _MOST_PERIODS_MAPPED if baseline.period else MOST_MAPPED)
    maps = ProjectionMaps(run, species, mapped, report.labels, _training_area(report, species))
    if baseline.period and groups:
        headline: GroupSummary | None = groups[-1]
    elif threshold:
        headline = max(mapped, key=lambda each: abs(each.area(threshold).change_percent or 0), default=None)
    else:
        headline = maps.most_changed()
    charts = maps.charts(headline)
    if threshold and groups:
        charted = groups if baseline.period else chosen(groups, changes, MOST_BARS)
        charts["areas"] = partial(area_chart, baseline, charted, run.plan.thresholds)
        if baseline.period:
            charts["centre"] = partial(centre_chart, [baseline, *groups], threshold)
    pictures = dict(zip(charts, spread(partial(_draw, charts, folder, report.formats), charts), strict=True))
    columns = [baseline, *chosen(groups, changes, _MOST_COLUMNS)]
    zones = [each.area(threshold).by_zone for each in columns] if run.plan.zones and threshold else []
    most, share = _most_extrapolated([baseline, *groups], threshold)
    extrapolated = most if (share or 0) > MOST_NOVEL_SHARE else None
    context = _context(report, [species], groups, pictures, omit_novelty=bool(extrapolated) or len(run.species) > 1)
    write_page(
        SpeciesFolder(folder).report,
        "projection.html",
        species=species,
        baseline=baseline,
        mapped=mapped,
        scenarios=[GroupSummary.of(each) for each in species.scenarios[1:]],
        headline=headline,
        canvas=maps.canvas,
        answer=text.answer(species, threshold, run.plan.options.dispersal) if threshold else "",
        extrapolated=extrapolated,
        zone_table=_zone_table(columns, zones),
        **context,
    )
    return pictures["summary"][0]


def _write_overview(report: ProjectionReport, spread: Spread) -> None:
    run, overview = report.run, Overview(report.run)
    by_name, ranked = {each.species: each for each in run.species}, overview.ranked
    paged = ranked if run.plan.options.report else ranked[:_MOST_PAGES]
    first_maps = spread(partial(_write_one_of_many, report, [by_name[name] for name in paged]), range(len(paged)))
    maps = {name: picture[0] for name, picture in zip(paged, first_maps, strict=True) if picture}
    positions = overview.positions(_MOST_COLUMNS)
    columns = [overview.by_species[ranked[0]][at] for at in positions]
    shares = {name: _most_extrapolated(overview.by_species[name], run.threshold)[1] for name in ranked}
    extrapolated = [name for name in ranked if (shares[name] or 0) > MOST_NOVEL_SHARE]
    by_zone = [
        run.species_by_zone([own[at] for own in overview.by_species.values()]) for at in positions if run.plan.zones
    ]
    figures = run.output / FIGURES_FOLDER
    pictures = {
        name: draw_chart(chart, figures / name, report.formats) for name, chart in overview.charts() if chart.panels
    }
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
        zone_table=_zone_table(columns, by_zone),
        **_context(report, run.species, overview.groups, pictures, omit_novelty=bool(extrapolated)),
    )


def _write_one_of_many(report: ProjectionReport, species: Sequence[SpeciesSummary], at: int) -> list[Picture | None]:
    """Returns nothing if it fails, and otherwise its first map, or None if the overview has no room for it."""
    with warning_on_failure(f"The report of {species[at].species}"):
        picture = _write_species_page(report, species[at], report.run.output / species[at].folder)
        return [picture if at < _MOST_SPECIES_MAPS else None]
    return []


def _draw(charts: Mapping[str, Callable[[], Chart]], folder: Path, formats: Formats, name: str) -> list[Picture]:
    return draw_chart(charts[name](), folder / FIGURES_FOLDER / name, formats)


def _context(
    report: ProjectionReport,
    species: Sequence[SpeciesSummary],
    groups: Sequence[GroupSummary],
    pictures: Mapping[str, list[Picture]],
    *,
    omit_novelty: bool,
) -> dict[str, Any]:
    """What both kinds of page have. With `omit_novelty` the page speaks of extrapolation in its own words."""
    names = {each.species for each in species}
    models = [each for each in report.models if each.species in names]
    variables = sorted({name for each in species for name in each.variables})
    unchanged = [name for name in variables if not any(name in scenario.layers for scenario in report.run.plan.others)]
    methods = text.ProjectionMethods(report.run, species, [each.model for each in models], groups, report.labels)
    notices = [
        each
        for each in report.notices
        if (not each.species or each.species in names) and not (omit_novelty and each.code in _TOLD_BY_THE_PAGE)
    ]
    decisions = list(dict.fromkeys(notice.done for notice in notices if notice.done))
    options = report.run.plan.options
    inputs = [*options.layers, *options.zones, *options.study_area, *options.scenario.values(), report.model_path]
    inputs += [options.scenarios] if options.scenarios else []
    without_geography = any(each.code == "geography-left-out" for each in report.notices)
    return {
        "report": report,
        "without_geography": without_geography,
        "run": report.run,
        "plan": report.run.plan,
        "options": options,
        "has_past": any(group.is_past for group in groups),
        "text": text,
        "columns_for": columns_for,
        "groups": groups,
        "noun": noun_for(groups),
        "pictures": pictures,
        "variables": variables,
        "methods": methods.paragraphs(unchanged, without_geography, decisions),
        "cite": methods.cite,
        "warnings": [without_folders(warning, inputs) for warning in warnings_in(notices)],
        "concerns": {each.species: raised for each in models if (raised := _concerns_of_fit(each))},
    }


def _training_area(report: ProjectionReport, species: SpeciesSummary) -> Path | None:
    folders = (SpeciesFolder(each.path.parent) for each in report.models if each.species == species.species)
    return next((each.training_area for each in folders if each.training_area.is_file()), None)


def _concerns_of_fit(stored: StoredModel) -> list[Concern]:
    """A projection is no better than its model. Extrapolation is judged afresh, on the layers at hand."""
    concerns = stored_concerns(SpeciesFolder(stored.path.parent), stored.species)
    return [concern for concern in concerns if concern.code not in _TOLD_BY_THE_PAGE]


def _most_extrapolated(groups: Sequence[GroupSummary], threshold: str | None) -> tuple[GroupSummary, float | None]:
    """With the share of its range that is outside the training conditions, if that is known."""
    shares = [(each, each.area(threshold).share("novel_km2") if threshold else None) for each in groups]
    return max(shares, key=lambda pair: pair[1] or 0)


def _zone_table(columns: Sequence[GroupSummary], values: Sequence[np.ndarray]) -> dict[str, Any] | None:
    """The zones that hold most in any column, by their positions."""
    if not values:
        return None
    table = np.column_stack(values)
    held = np.nan_to_num(table, nan=-1).max(axis=1)
    first = np.argsort(-held, kind="stable")[:_MOST_ZONES].tolist()
    return {"columns": columns, "rows": {at: table[at].tolist() for at in first}, "holding": (table > 0).sum(axis=0)}
