"""The maps of one species' projection, drawn from the GeoTIFFs that it wrote. A series has one for each group."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from maxent_sdm.projection.results import GroupSummary, ProjectionSummary, SpeciesSummary
from maxent_sdm.reporting.drawing import style
from maxent_sdm.reporting.drawing.chart import Chart
from maxent_sdm.reporting.drawing.maps import WIDE, Facet, map_numbers, map_panel, map_series
from maxent_sdm.reporting.drawing.overlays import Hatching, Outline
from maxent_sdm.reporting.drawing.style import Classes, Ramp
from maxent_sdm.reporting.projection.canvas import Canvas
from maxent_sdm.reporting.projection.selection import columns_for
from maxent_sdm.reporting.projection.surfaces import AGREEMENT, RANGE, RANGE_CHANGE, STABLE, ProjectionSurfaces
from maxent_sdm.reporting.surface import Surface
from maxent_sdm.study.labels import Labels

_MOST_PANELS, _ESSENTIAL_SERIES = 48, 4
_SUMMARY_SIDE = 540
_MESS = Ramp("MESS (below 0 is novel; cut off at ±50)", "novelty", -50, 50)
_SPREADS = {"suitability_sd": "Spread among bootstrap refits", "disagreement": "Spread among the ensemble's members"}

Series = Mapping[GroupSummary, Surface]


def series_chart(
    name: str,
    series: Series,
    key: Ramp | Classes,
    outlines: Sequence[Outline] = (),
    hatching: Callable[[GroupSummary], Hatching | None] = lambda group: None,
    *,
    is_change: bool = False,
) -> Chart:
    facets = [
        Facet(_title_of_change(group) if is_change else group.title, surface, hatching(group))
        for group, surface in series.items()
    ]
    chart = map_series(name, facets, _key_for(key, *series.values()), outlines, columns_for(list(series)))
    return replace(chart, numbers=map_numbers(**{f"in_{each.name}": series[each] for each in series}))


def _title_of_change(group: GroupSummary) -> str:
    return f"{group.title} to the baseline" if group.is_past else group.title


def _key_for(key: Ramp | Classes, *surfaces: Surface) -> Ramp | Classes:
    """A key of classes names only those that these maps show."""
    return key.named_if_in(*(each.values for each in surfaces)) if isinstance(key, Classes) else key


class ProjectionMaps:
    """`groups` are those to be mapped."""

    def __init__(
        self,
        run: ProjectionSummary,
        species: SpeciesSummary,
        groups: Sequence[GroupSummary],
        labels: Labels,
        training_area: Path | None,
    ) -> None:
        self._run, self._species, self._groups, self._labels = run, species, groups, labels
        self._scale = run.plan.options.scale
        self._baseline = species.baseline
        self._averaged = [each for each in groups if len(each.scenarios) > 1]
        self._series, every = self._chosen_series(), (self._baseline, *groups)
        ranges = [path for each in every for path in each.files("reachable") or each.files("range")]
        canvas = Canvas.around([each.files("suitability")[0] for each in every], ranges)
        self.canvas = canvas.holding(len(self._series) * len(groups))
        self._surfaces = ProjectionSurfaces(species, self.canvas, has_study_area=run.plan.area is not None)
        self._zones, self._training = (
            canvas.outlines(run.plan.zones),
            canvas.around_cells("Training area", training_area),
        )

    def charts(self, headline: GroupSummary | None) -> dict[str, Callable[[], Chart]]:
        """By their names in `figure_files.PROJECTION`. Each is made when it is called, so that few maps are held."""
        charts: dict[str, Callable[[], Chart]] = {
            "summary": partial(self._summary, headline),
            "baseline": self._baseline_maps,
            **self._series,
        }
        if self._baseline.files("stable") and (self._groups[1:] or self._groups[0].is_past):
            charts["stable"] = self._stable
        return charts

    def most_changed(self) -> GroupSummary | None:
        """By suitability, for a projection without ranges."""
        return max(self._groups, key=lambda each: np.nansum(np.abs(self._changes[each].values)), default=None)

    def _chosen_series(self) -> dict[str, Callable[[], Chart]]:
        """The most telling first, and as many as a page can hold."""
        if not self._groups:
            return {}
        has, groups, several = self._baseline.files, self._averaged, self._groups[1:]
        series = (
            ("range_change", self._range_change, has("range") and several),  # a single one is the summary
            ("consensus", self._consensus, True),
            ("agreement", self._agreement, has("range") and groups),
            ("novelty", self._novelty, has("mess")),
            ("change", self._change, has("range") or several),
            ("spread", self._spread, groups),
            ("novel_variables", self._novel_variables, has("mess")),
            ("probability", self._probability, has("probability") and self._scale != "probability"),
            ("uncertainty", self._uncertainty, has("suitability_sd")),
        )
        most = max(_MOST_PANELS // len(self._groups), _ESSENTIAL_SERIES)
        return dict([(name, draw) for name, draw, is_possible in series if is_possible][:most])

    def _summary(self, group: GroupSummary | None) -> Chart:
        """The one map of the first screen, which is finer than the others."""
        canvas, shown = replace(self.canvas, side=_SUMMARY_SIDE), group or self._baseline
        fine = ProjectionSurfaces(self._species, canvas, has_study_area=self._run.plan.area is not None)
        key: Ramp | Classes
        if self._run.threshold is not None:
            surface, key = (fine.range_change(shown), RANGE_CHANGE) if group else (fine.baseline_range(), RANGE)
        elif group:
            surface, key = fine.change(shown), self._change_ramp
        else:
            surface, key = fine.suitability(shown), self._suitability_ramp
        panel = map_panel(
            _title_of_change(group) if group else "",
            surface,
            _key_for(key, surface),
            species=self._species.species,
            outlines=self._zones if group else [*self._zones, *self._training],
            hatching=fine.hatching(shown),
            width=WIDE,
        )
        return Chart([panel], map_numbers(value=surface))

    def _baseline_maps(self) -> Chart:
        baseline, read, ramp = self._baseline, self._surfaces, self._suitability_ramp
        surfaces, training = {"suitability": self._suitability[baseline]}, self._training
        hatching = read.hatching(baseline)
        panels = [map_panel("Suitability", surfaces["suitability"], ramp, outlines=training, hatching=hatching)]

        def add(name: str, title: str, surface: Surface, key: Ramp | Classes, outlines: Sequence[Outline] = ()) -> None:
            panels.append(map_panel(title, surface, _key_for(key, surface), outlines=outlines))
            surfaces[name] = surface

        if self.canvas.is_close_up:
            whole = Canvas.around(baseline.files("suitability")).mean(baseline.files("suitability"))
            panels.append(map_panel("Suitability over all the layers", whole, ramp, outlines=training))
        if baseline.files("range") and self._groups:
            add("range", "Range", read.baseline_range(), RANGE, self._zones)
        if baseline.files("probability") and self._scale != "probability":
            surface = read.mean(baseline, "probability")
            add("probability", "Probability of presence", surface, style.suitability_ramp("probability"))
        for stem in filter(baseline.files, _SPREADS):
            surface = read.mean(baseline, stem)
            add(stem, _SPREADS[stem], surface, style.spread_ramp("Standard deviation", surface.values))
        if baseline.files("mess"):
            add("mess", "Similarity to the training conditions", read.mess(baseline), _MESS, training)
            if baseline.novel_share or not self._groups:
                add("novel_variable", "What is novel", read.novel_variable(baseline), read.variable_key(self._labels))
        return Chart(panels, map_numbers(**surfaces), columns=2 if len(panels) in (2, 4) else 3)

    def _range_change(self) -> Chart:
        series = self._each(self._surfaces.range_change)
        return series_chart("Gain and loss", series, RANGE_CHANGE, self._zones, self._surfaces.hatching, is_change=True)

    def _consensus(self) -> Chart:
        series = self._each(self._suitability.__getitem__)
        return series_chart("Suitability", series, self._suitability_ramp, (), self._surfaces.hatching)

    def _agreement(self) -> Chart:
        series = {each: self._surfaces.agreement(each) for each in self._averaged}
        return series_chart("Agreement", series, AGREEMENT, (), self._surfaces.hatching)

    def _novelty(self) -> Chart:
        return series_chart("Novelty", self._each(self._surfaces.mess), _MESS, self._training)

    def _change(self) -> Chart:
        return series_chart("Change", self._changes, self._change_ramp, (), self._surfaces.hatching, is_change=True)

    def _spread(self) -> Chart:
        series = {each: self._surfaces.spread(each) for each in self._averaged}
        return series_chart("Spread", series, self._spread_ramp(*series.values()))

    def _novel_variables(self) -> Chart:
        key = self._surfaces.variable_key(self._labels)
        return series_chart("Novel variable", self._each(self._surfaces.novel_variable), key)

    def _probability(self) -> Chart:
        series = self._each(partial(self._surfaces.mean, stem="probability"))
        return series_chart("Probability", series, style.suitability_ramp("probability"), (), self._surfaces.hatching)

    def _uncertainty(self) -> Chart:
        series = self._each(partial(self._surfaces.mean, stem="suitability_sd"))
        return series_chart("Spread of refits", series, self._spread_ramp(*series.values()))

    def _stable(self) -> Chart:
        surface = self._surfaces.baseline_range("stable")
        panel = map_panel("Stable range", surface, _key_for(STABLE, surface), outlines=self._zones, width=WIDE)
        return Chart([panel], map_numbers(value=surface))

    def _each(self, surface_of: Callable[[GroupSummary], Surface]) -> Series:
        return {each: surface_of(each) for each in self._groups}

    @cached_property
    def _suitability(self) -> Series:
        return {each: self._surfaces.suitability(each) for each in (self._baseline, *self._groups)}

    @cached_property
    def _changes(self) -> Series:
        return self._each(self._surfaces.change)

    @cached_property
    def _suitability_ramp(self) -> Ramp:
        return style.suitability_ramp(self._scale, *(each.values for each in self._suitability.values()))

    @cached_property
    def _change_ramp(self) -> Ramp:
        label, values = f"Change in suitability ({self._scale})", (each.values for each in self._changes.values())
        return style.change_ramp(label, *values, least=self._suitability_ramp.high / 5)

    def _spread_ramp(self, *surfaces: Surface) -> Ramp:
        return style.spread_ramp(f"Standard deviation ({self._scale})", *(each.values for each in surfaces))
