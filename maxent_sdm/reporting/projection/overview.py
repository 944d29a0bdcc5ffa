"""What a projection of several species shows of them together: their changes, and richness by place and by zone."""

from collections.abc import Iterator
from dataclasses import replace

from maxent_sdm.projection.results import GroupSummary, ProjectionSummary
from maxent_sdm.reporting.drawing import style
from maxent_sdm.reporting.drawing.chart import Chart
from maxent_sdm.reporting.drawing.maps import WIDE, map_numbers, map_panel
from maxent_sdm.reporting.drawing.style import Ramp
from maxent_sdm.reporting.projection.canvas import Canvas
from maxent_sdm.reporting.projection.charts import MOST_BARS, change_chart
from maxent_sdm.reporting.projection.maps import series_chart
from maxent_sdm.reporting.projection.selection import MOST_MAPPED, chosen, spanning
from maxent_sdm.reporting.surface import Surface


class Overview:
    """Every species has the same groups, so those of the first stand for all."""

    def __init__(self, run: ProjectionSummary) -> None:
        self._run = run
        self.by_species = {species.species: [species.baseline, *species.compared] for species in run.species}
        self.baseline, *self.groups = self.by_species[run.species[0].species]
        found = [run.changes(at, run.threshold) if run.threshold else None for at in range(len(self.groups))]
        self.changes = {group: changes for group, changes in zip(self.groups, found, strict=True) if changes}
        self.headline = max(self.changes, key=lambda group: abs(self.changes[group].median_percent), default=None)
        self._medians = [changes.median_percent if changes else None for changes in found]
        self.mapped = chosen(self.groups, self._medians, MOST_MAPPED)

    @property
    def ranked(self) -> list[str]:
        """The species, with those that lose most first."""
        return sorted(self.by_species, key=lambda name: self._largest_loss(self.by_species[name]))

    def _largest_loss(self, groups: list[GroupSummary]) -> float:
        threshold = self._run.threshold
        return min(group.area(threshold).change_percent or 0 for group in groups) if threshold else 0

    def positions(self, most: int) -> list[int]:
        """In each of `by_species`: the baseline's, and those of at most so many groups."""
        return [0, *spanning(range(1, len(self.groups) + 1), self._medians, most)]

    def charts(self) -> Iterator[tuple[str, Chart]]:
        if not (files := self._run.richness):
            return
        mapped = self.mapped
        canvas = Canvas.around(list(files.values())[:1], files.values()).holding(2 * len(mapped))
        before, *afters = (canvas.mean([files[it.name] for it in each.scenarios]) for each in (self.baseline, *mapped))
        zones = canvas.outlines(self._run.plan.zones)
        most = style.largest(before.values, *(each.values for each in afters))
        ramp = Ramp("Species in range", "viridis", 0, most, whole=True)
        title = "Richness at the baseline" if mapped else "Richness"
        yield "summary", Chart([map_panel(title, before, ramp, outlines=zones, width=WIDE)], map_numbers(value=before))
        if mapped:
            changes = [
                Surface(before.values - own.values if group.is_past else own.values - before.values, own.grid)
                for group, own in zip(mapped, afters, strict=True)
            ]
            reach = style.change_ramp("Change in the number of species", *(each.values for each in changes))
            charted = self.groups if self.baseline.period else chosen(self.groups, self._medians, MOST_BARS)
            yield (
                "areas",
                change_chart(self.baseline, {each: self.changes[each] for each in charted if each in self.changes}),
            )
            yield "richness", series_chart("Richness", dict(zip(mapped, afters, strict=True)), ramp)
            yield (
                "richness_change",
                series_chart(
                    "Change in richness",
                    dict(zip(mapped, changes, strict=True)),
                    replace(reach, whole=True),
                    is_change=True,
                ),
            )
