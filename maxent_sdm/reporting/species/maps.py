"""The maps of a species' report. Without rasters, values at the background points stand in."""

import math
from dataclasses import replace
from functools import cached_property, partial
from itertools import cycle

import numpy as np

from maxent_sdm.analysis.tables import member_rows
from maxent_sdm.reporting.drawing import style
from maxent_sdm.reporting.drawing.chart import Chart, Panel
from maxent_sdm.reporting.drawing.maps import WIDE, map_numbers, map_panel
from maxent_sdm.reporting.drawing.overlays import Hatching, Outline, Points
from maxent_sdm.reporting.species.content import SpeciesReport
from maxent_sdm.reporting.species.record_map import record_map
from maxent_sdm.reporting.surface import LARGE_SIDE, SMALL_SIDE, Surface, density_on

_UNLIKE_A_GAP = "#ff9ec4"  # a map of points has white gaps
_CLOSE_UP, _REGION = 310.0, 170.0  # widths
_MOST_HIDDEN = 0.1  # of the range, by the records on it


class SpeciesMaps:
    """Each public method gives one figure, or None if the run has nothing for it."""

    most_overlaid = 400
    """More records than this would hide the map, so they get one of their own."""
    most_in_folds = 1500
    most_folds = 20

    def __init__(self, report: SpeciesReport) -> None:
        self._report, self._figures, self._maps = report, report.figures, report.maps
        self.from_rasters = "suitability" in report.maps and "suitability" not in report.figures.surfaces
        tested = report.result.hold_out.records if report.result.hold_out else 0
        self.overlaid = report.result.data.records + tested <= self.most_overlaid

    @property
    def reduced(self) -> bool:
        """Whether the first map shows only a sample of the raster's cells."""
        size, first = (
            self._figures.cell_size,
            self._shown("close_up", LARGE_SIDE) or self._shown("suitability", LARGE_SIDE),
        )
        return bool(self.from_rasters and size and first and first.grid.cell_size[0] > 1.001 * size[0])

    def _shown(self, name: str, side: int = SMALL_SIDE) -> Surface | None:
        surface = self._maps.get(name)
        if surface is not None and not name.endswith("close_up"):
            surface = surface.part(surface.data_window)
        return surface and surface.reduced(side)

    @cached_property
    def _land(self) -> Surface | None:
        """The ground under maps of the records."""
        return self._shown("close_up") or self._shown("suitability")

    @cached_property
    def hatching(self) -> Hatching | None:
        novel = self._maps.get("novel")
        return Hatching("Extrapolated", novel) if novel and (novel.values > 0).any() else None

    @cached_property
    def _outlines(self) -> list[Outline]:
        area = self._maps.get("training_area")
        return [Outline.around("Training area", area)] if area else []

    def _main_panels(
        self, whole: Surface, close_up: Surface | None, ramp: style.Ramp, points: list[Points]
    ) -> list[Panel]:
        """The species' map. A close-up comes first, with the whole region beside it."""
        panel = partial(map_panel, key=ramp, hatching=self.hatching)
        first = partial(panel, "", species=self._report.result.species, points=points, outlines=self._outlines)
        if close_up is None:
            return [first(whole, width=WIDE)]
        outlines = [*self._outlines, Outline.of_grid("", close_up.grid)]
        region = panel("Whole region", whole.reduced(SMALL_SIDE), outlines=outlines, width=_REGION, keyed=False)
        return [first(close_up, width=_CLOSE_UP), region]

    def _record_size(self, surface: Surface) -> float | None:
        """The diameter at which the records hide little of the range that they lie in."""
        result = self._report.result
        cuts = [getattr(threshold, self._report.scale) for threshold in result.thresholds if threshold.rule == "p10"]
        if not cuts:
            return None
        in_range = np.count_nonzero(surface.values >= cuts[0]) * (0.8 * _CLOSE_UP / max(surface.values.shape)) ** 2
        return float(np.clip(math.sqrt(_MOST_HIDDEN * in_range / result.data.records), 1.8, 4.5))

    def suitability(self) -> Chart | None:
        whole, close_up = self._shown("suitability", LARGE_SIDE), self._shown("close_up", LARGE_SIDE)
        if whole is None:
            return None
        records, detailed, points = self._figures.records, close_up or whole, []
        if self.overlaid and len(records.x):
            colour = "white" if self.from_rasters else _UNLIKE_A_GAP
            points.append(Points("Records", *records, colour, size=self._record_size(detailed)))
        if self.overlaid and self._figures.test_records:
            points.append(Points("Test records", *self._figures.test_records, style.RED, "^"))
        ramp = style.suitability_ramp(self._report.scale, whole.values, detailed.values)
        panels = self._main_panels(whole, close_up, ramp, points)
        if not self.overlaid:
            counts = density_on(detailed.grid, *records)
            key = style.count_ramp("Records in each square", counts.values)
            panels.append(map_panel("Records", counts, key, land=self._land, width=_CLOSE_UP if close_up else WIDE))
        return Chart(panels, map_numbers(suitability=detailed))

    def probability(self) -> Chart | None:
        whole, close_up = self._shown("probability", LARGE_SIDE), self._shown("probability_close_up", LARGE_SIDE)
        sites, found = self._figures.survey_sites, self._figures.survey_found
        if whole is None or sites is None or found is None:
            return None
        outcomes = (("Not found", ~found, "#bbbbbb", "v"), ("Found", found, _UNLIKE_A_GAP, "o"))
        points = [
            Points(name, sites.x[which], sites.y[which], colour, marker)
            for name, which, colour, marker in outcomes
            if which.any() and len(found) <= self.most_overlaid
        ]
        # A rare species' probabilities are all small, and would be one dark colour on a scale that ran to 1.
        highest = math.ceil(style.largest(whole.values, (close_up or whole).values) * 10) / 10
        ramp = replace(style.suitability_ramp("probability"), high=highest)
        return Chart(self._main_panels(whole, close_up, ramp, points), map_numbers(probability=close_up or whole))

    def uncertainty(self) -> Chart | None:
        scale = self._report.scale
        titles = {"suitability_sd": "Among bootstrap refits", "disagreement": "Among the ensemble's members"}
        if scale == "probability":
            titles["disagreement"] += " (cloglog)"
        surfaces = {name: surface for name in titles if (surface := self._shown(name))}
        if not surfaces:
            return None
        ramp = style.spread_ramp(f"Standard deviation ({scale})", *(surface.values for surface in surfaces.values()))
        panels = [map_panel(titles[name], surface, ramp) for name, surface in surfaces.items()]
        return Chart(panels, map_numbers(**surfaces))

    def effort(self) -> Chart | None:
        if counts := self._maps.get("target_group"):
            key = style.count_ramp("Target-group sites in each square", counts.values)
            panel = map_panel("Where people looked", counts, key, land=self._shown("suitability"))
            return Chart([panel], map_numbers(sites=counts))
        effort = self._shown("effort") or self._shown("effort_at_points")
        if effort is None or not (effort.values > 0).any():
            return None
        relative = Surface(effort.values / np.nanmean(effort.values), effort.grid)
        ramp = style.log_ramp("Sampling effort (1 is the map's mean)", "plasma", relative.values)
        return Chart([map_panel("Where people looked", relative, ramp)], map_numbers(relative_effort=relative))

    def correction(self) -> Chart | None:
        before, after = self._shown("uncorrected"), self._shown("corrected")
        if before is None or after is None:
            return None
        change = Surface(after.values - before.values, after.grid)
        ramp = style.change_ramp("Corrected minus uncorrected (cloglog)", change.values, least=0.2)
        panels = [
            map_panel("Without the correction", before, style.suitability_ramp("cloglog")),
            map_panel("What the correction changed", change, ramp),
        ]
        return Chart(panels, map_numbers(uncorrected=before, corrected=after, change=change))

    def records(self) -> Chart | None:
        overview = self._figures.overview
        return record_map(overview, on_earth=self._figures.crs is not None) if overview else None

    def folds(self) -> Chart | None:
        validation = self._report.result.validation
        if self._land is None or validation is None or len(validation.folds) > self.most_folds:
            return None
        members = validation.members
        shown = np.random.default_rng(0).permutation(len(members.row))[: self.most_in_folds]
        x, y, names = (np.array(column)[shown] for column in (members.x, members.y, members.fold))
        points = []
        for fold, colour, marker in zip(validation.folds, cycle(style.COLOURS), cycle(style.MARKERS)):
            own, name = names == fold.fold, f"Fold {style.shortened(fold.fold, 14)}"
            points.append(Points(name, x[own], y[own], colour, marker, outlined=False))
        panel = map_panel("Records by fold", self._land, None, points=points, outlines=self._outlines)
        return Chart([panel], member_rows(self._report.result))
