"""The maps of a species' report. Without rasters, values at the background points stand in."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from maxent_sdm.arrays import Floats
from maxent_sdm.geo.grid import Grid
from maxent_sdm.report.drawing import style
from maxent_sdm.report.drawing.chart import Chart, Panel
from maxent_sdm.report.drawing.maps import WIDE, map_numbers, map_panel
from maxent_sdm.report.drawing.overlays import Hatching, Outline, Points
from maxent_sdm.report.species.content import SpeciesReport
from maxent_sdm.report.species.record_map import record_map
from maxent_sdm.report.surface import LARGE_SIDE, SMALL_SIDE, Surface, density_on, grid_for_points, means_on

_UNLIKE_A_GAP = "#ff9ec4"  # a map of points has white gaps


class SpeciesMaps:
    """Each public method gives one figure, or None if the run has nothing for it."""

    most_overlaid = 400
    """More records than this would hide the map, so they get one of their own."""
    most_in_folds = 1500
    most_folds = 20

    def __init__(self, report: SpeciesReport) -> None:
        self._report, self._data = report, report.data
        self.from_rasters = "suitability" in report.maps
        self.overlaid = len(report.data.found) + len(report.test.presences if report.test else ()) <= self.most_overlaid
        self.shows_target_group = report.data.target_group is not None and report.data.background.effort is None

    @property
    def reduced(self) -> bool:
        """Whether the main map shows only a sample of the raster's cells."""
        size = self._report.layer_cell_size
        return bool(self.from_rasters and size and self._main and self._main.grid.cell_size[0] > 1.001 * size[0])

    @cached_property
    def _point_grid(self) -> Grid | None:
        both = (self._data.background, self._data.found)
        x, y = np.concatenate([each.x for each in both]), np.concatenate([each.y for each in both])
        placed = np.isfinite(self._data.background.x).any()
        return grid_for_points(x, y, self._data.geometry, self._report.crs) if placed else None

    def _at_background(self, values: Floats) -> Surface | None:
        sites = self._data.background
        return None if self._point_grid is None else means_on(self._point_grid, sites.x, sites.y, values)

    def _given(self, name: str, side: int = SMALL_SIDE) -> Surface | None:
        surface = self._report.maps.get(name)
        return surface and surface.part(surface.data_window).reduced(side)

    @cached_property
    def _main(self) -> Surface | None:
        if self.from_rasters:
            return self._given("suitability", SMALL_SIDE if "close_up" in self._report.maps else LARGE_SIDE)
        return self._at_background(self._report.model.predict(self._data.background.located, self._report.scale))

    @cached_property
    def _land(self) -> Surface:
        """The ground under maps of the training data."""
        assert self._main is not None
        return (self._given("close_up") or self._main).reduced(SMALL_SIDE)

    @cached_property
    def hatching(self) -> Hatching | None:
        novel = self._report.maps.get("novel")
        return Hatching("Extrapolated", novel) if novel and (novel.values > 0).any() else None

    @cached_property
    def _outlines(self) -> list[Outline]:
        area = self._report.maps.get("training_area")
        return [Outline.around("Training area", area)] if area else []

    def _main_panel(self, title: str, surface: Surface, ramp: style.Ramp, points: list[Points]) -> Panel:
        species, outlines = self._report.model.species, self._outlines
        return map_panel(
            title, surface, ramp, species=species, points=points, outlines=outlines, hatching=self.hatching, width=WIDE
        )

    def suitability(self) -> Chart | None:
        if (main := self._main) is None:
            return None
        report, records, close_up = self._report, self._data.found, self._given("close_up", LARGE_SIDE)
        colour = "white" if self.from_rasters else _UNLIKE_A_GAP
        points = [Points("Records", records.x, records.y, colour)] if self.overlaid and len(records) else []
        if report.test and self.overlaid:
            points.append(Points("Test records", report.test.presences.x, report.test.presences.y, style.RED, "^"))
        detailed = close_up or main
        ramp = style.suitability_ramp(report.scale, main.values, detailed.values)
        panels = [self._main_panel("", main, ramp, points)]
        if close_up:
            # The first panel is the one on the page's first screen, so a doubtful range far away must not be second.
            position = 1 if any(each.code == "extrapolates" for each in report.concerns) else 0
            panels.insert(position, self._main_panel("close-up", close_up, ramp, points))
        if not self.overlaid:
            counts = density_on(self._land.grid, records.x, records.y)
            key = style.count_ramp("Records in each square", counts.values)
            panels.append(map_panel("Records", counts, key, land=self._land, width=WIDE))
        return Chart(panels, map_numbers(suitability=detailed))

    def probability(self) -> Chart | None:
        report, survey = self._report, self._data.survey
        if self._main is None or survey is None or survey.present is None:
            return None
        surface = self._given("probability", LARGE_SIDE)
        surface = surface or self._at_background(report.model.predict(self._data.background.located, "probability"))
        assert surface is not None
        outcomes = (("Not found", ~survey.present, "#bbbbbb", "v"), ("Found", survey.present, _UNLIKE_A_GAP, "o"))
        points = [
            Points(name, survey.x[sites], survey.y[sites], colour, marker)
            for name, sites, colour, marker in outcomes
            if sites.any() and len(survey) <= self.most_overlaid
        ]
        # A rare species' probabilities are all small, and would be one dark colour on a scale that ran to 1.
        ramp = replace(style.suitability_ramp("probability"), high=math.ceil(style.largest(surface.values) * 10) / 10)
        panel = self._main_panel("", surface, ramp, points)
        return Chart([panel], map_numbers(probability=surface))

    def uncertainty(self) -> Chart | None:
        model, values, scale = self._report.model, self._data.background.located, self._report.scale
        found = {name: self._given(name) for name in ("suitability_sd", "disagreement")}
        if not self.from_rasters and model.replicates:
            found["suitability_sd"] = self._at_background(model.replicate_sd(values, scale))
        if not self.from_rasters and len(model.members) > 1:
            found["disagreement"] = self._at_background(model.disagreement(model.member_exponents(values), scale))
        surfaces = {name: surface for name, surface in found.items() if surface is not None}
        if not surfaces:
            return None
        titles = {"suitability_sd": "Among bootstrap refits", "disagreement": "Among the ensemble's members"}
        titles["disagreement"] += " (cloglog)" * (scale == "probability")
        ramp = style.spread_ramp(f"Standard deviation ({scale})", *(each.values for each in surfaces.values()))
        return Chart([map_panel(titles[name], each, ramp) for name, each in surfaces.items()], map_numbers(**surfaces))

    def effort(self) -> Chart | None:
        if self._main is None:
            return None
        background, group = self._data.background, self._data.target_group
        if self.shows_target_group and group is not None:
            counts = density_on(self._land.grid, group.x, group.y)
            key = style.count_ramp("Target-group sites in each square", counts.values)
            return Chart([map_panel("Where people looked", counts, key, land=self._land)], map_numbers(sites=counts))
        effort = self._given("effort")
        if effort is None and background.effort is not None:
            effort = self._at_background(background.effort)
        if effort is None or not (effort.values > 0).any():
            return None
        relative = Surface(effort.values / np.nanmean(effort.values), effort.grid)
        ramp = style.log_ramp("Sampling effort (1 is the map's mean)", "plasma", relative.values)
        return Chart([map_panel("Where people looked", relative, ramp)], map_numbers(relative_effort=relative))

    def correction(self) -> Chart | None:
        correction, values = self._report.correction, self._data.background.located
        if correction is None or self._main is None:
            return None
        models = (correction.uncorrected, self._report.model)
        before, after = correction.maps or (self._at_background(model.predict(values)) for model in models)
        if before is None or after is None:
            return None
        before, after = (each.part(after.data_window).reduced(SMALL_SIDE) for each in (before, after))
        change = Surface(after.values - before.values, after.grid)
        ramp = style.change_ramp("Corrected minus uncorrected (cloglog)", change.values, least=0.2)
        panels = [
            map_panel("Without the correction", before, style.suitability_ramp("cloglog")),
            map_panel("What the correction changed", change, ramp),
        ]
        return Chart(panels, map_numbers(uncorrected=before, corrected=after, change=change))

    def records(self) -> Chart | None:
        overview = self._report.overview
        return record_map(overview, on_earth=self._report.crs is not None) if overview else None

    def folds(self) -> Chart | None:
        members = self._report.tables.get("fold_members")
        names = [row["fold"] for row in self._report.tables.get("folds", ())]
        if self._main is None or not members or not 0 < len(names) <= self.most_folds:
            return None
        shown = [members[at] for at in np.random.default_rng(0).permutation(len(members))[: self.most_in_folds]]
        points = []
        for position, name in enumerate(names):
            x, y = np.array([(row["x"], row["y"]) for row in shown if row["fold"] == name], float).reshape(-1, 2).T
            colour, marker = style.COLOURS[position % len(style.COLOURS)], style.MARKERS[position % len(style.MARKERS)]
            points.append(Points(f"Fold {style.shortened(str(name), 14)}", x, y, colour, marker, outlined=False))
        return Chart([map_panel("Records by fold", self._land, None, points=points, outlines=self._outlines)], members)
