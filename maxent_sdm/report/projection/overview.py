"""What a projection of several species shows of them together: their changes, and richness by place and by zone."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from maxent_sdm.projection.results import ProjectionSummary
from maxent_sdm.report.drawing import style
from maxent_sdm.report.drawing.chart import Chart
from maxent_sdm.report.drawing.maps import WIDE, map_numbers, map_panel
from maxent_sdm.report.drawing.style import Ramp
from maxent_sdm.report.projection.canvas import Canvas
from maxent_sdm.report.projection.charts import MOST_BARS, change_chart
from maxent_sdm.report.projection.maps import series_chart
from maxent_sdm.report.projection.outlooks import MOST_MAPPED, Outlook, outlooks_of, spanning
from maxent_sdm.report.surface import Surface


class Overview:
    """Every species has the same outlooks, so those of the first stand for all."""

    def __init__(self, run: ProjectionSummary) -> None:
        self._run = run
        self.by_species = {each.species: [Outlook.of(each.scenarios[0]), *outlooks_of(each)] for each in run.species}
        self.baseline, *self.outlooks = self.by_species[run.species[0].species]
        self.changes: dict[Outlook, list[float]] = {each: [] for each in self.outlooks}
        self._largest_loss = dict.fromkeys(self.by_species, 0.0)
        for name, (_, *own) in self.by_species.items():
            for outlook, each in zip(self.outlooks, own, strict=True):
                if run.threshold and (change := each.outcome(run.threshold).within_reach.change) is not None:
                    self.changes[outlook].append(change)
                    self._largest_loss[name] = min(self._largest_loss[name], change)
        medians = {each: float(np.median(shares)) for each, shares in self.changes.items() if shares}
        self.headline = max(medians, key=lambda each: abs(medians[each]), default=None)
        self._medians = [medians.get(each) for each in self.outlooks]
        self.mapped = spanning(self.outlooks, self._medians, MOST_MAPPED)

    @property
    def ranked(self) -> list[str]:
        """The species, with those that lose most first."""
        return sorted(self.by_species, key=self._largest_loss.__getitem__)

    def positions(self, most: int) -> list[int]:
        """In each of `by_species`: the baseline's, and those of at most so many outlooks."""
        return [0, *spanning(range(1, len(self.outlooks) + 1), self._medians, most)]

    def species_by_zone(self, position: int) -> np.ndarray:
        """How many species have some range in each zone; for a group, the mean over its scenarios."""
        scenarios = [each for own in self.by_species.values() for each in own[position].scenarios]
        counts = sum(np.asarray(each.area.by_zone) > 0 for each in scenarios if each.area)
        return np.asarray(counts) * len(self.by_species) / len(scenarios)

    def charts(self) -> Iterator[tuple[str, Chart]]:
        if not (files := self._run.richness):
            return
        mapped = self.mapped
        canvas = Canvas.around(list(files.values())[:1], files.values()).holding(2 * len(mapped))
        before, *afters = (canvas.mean([files[it.name] for it in each.scenarios]) for each in (self.baseline, *mapped))
        zones = canvas.outlines(self._run.zones)
        most = style.largest(before.values, *(each.values for each in afters))
        ramp = Ramp("Species in range", "viridis", 0, most, whole=True)
        title = "Richness at the baseline" if mapped else "Richness"
        yield "summary", Chart([map_panel(title, before, ramp, outlines=zones, width=WIDE)], map_numbers(value=before))
        if mapped:
            changes = [Surface(each.values - before.values, each.grid) for each in afters]
            reach = style.change_ramp("Change in the number of species", *(each.values for each in changes))
            charted = spanning(self.outlooks, self._medians, MOST_BARS)
            yield "areas", change_chart(self.baseline, {each: self.changes[each] for each in charted})
            yield "richness", series_chart("Richness", dict(zip(mapped, afters, strict=True)), ramp)
            yield (
                "richness_change",
                series_chart("Change in richness", dict(zip(mapped, changes, strict=True)), replace(reach, whole=True)),
            )
