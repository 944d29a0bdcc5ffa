"""The maps of one species' projection, drawn from the GeoTIFFs that it wrote. A series has one for each outlook."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from maxent_sdm.data.arrays import Floats
from maxent_sdm.maps.results import ProjectionSummary, SpeciesSummary
from maxent_sdm.report.drawing import style
from maxent_sdm.report.drawing.chart import Chart
from maxent_sdm.report.drawing.maps import WIDE, Facet, map_numbers, map_panel, map_series
from maxent_sdm.report.drawing.overlays import Hatching, Outline
from maxent_sdm.report.drawing.style import Classes, Ramp
from maxent_sdm.report.projection_canvas import Canvas
from maxent_sdm.report.projection_outlooks import Outlook, columns_for
from maxent_sdm.report.surface import LARGE_SIDE, Surface
from maxent_sdm.study.labels import Labels

_MOST_PANELS = 64
_MOST_NAMED_VARIABLES = 5

# From dark to light, so that they can be told apart in grey.
_KEPT, _LOST, _GAINED, _SPLIT, _FAR, _OUTSIDE = "#14304a", "#b3401e", "#3f9fd8", "#f2b134", "#a9d6f0", "#f0ede4"
_UNCOUNTED = "Outside the study area"
_RANGE = Classes(("Not in range", "In range", _UNCOUNTED), (_OUTSIDE, style.BLUE, "#bdbdbd"))
RANGE_CHANGE = Classes(
    (
        "Not in range",
        "Lost",
        "Gained",
        "Kept",
        "In range, no baseline",
        "Gained, out of reach",
        "Models split evenly",
        _UNCOUNTED,
    ),
    (_OUTSIDE, _LOST, _GAINED, _KEPT, style.PINK, _FAR, _SPLIT, "#bdbdbd"),
)
_AGREEMENT = Classes(
    ("In range in none", "Fewer than half", "Half", "More than half", "All", _UNCOUNTED),
    (_OUTSIDE, "#bfe3b4", "#6dbf8b", "#2b8a74", "#0b3d3a", "#bdbdbd"),
)
_MESS = Ramp("MESS (below 0 is novel; cut off at ±50)", "novelty", -50, 50)
_SPREADS = {"suitability_sd": "Spread among bootstrap refits", "disagreement": "Spread among the ensemble's members"}

Series = Mapping[Outlook, Surface]


def range_change(before: Floats, agreement: Floats, reachable: Floats | None = None) -> Floats:
    """Positions among RANGE_CHANGE, by the majority. As in areas.csv, loss and gain need data in both maps."""
    after = agreement > 0.5
    codes = np.where(np.isfinite(before), before + 2 * after, 4 * after)
    if reachable is not None:
        codes[(codes == 2) & (reachable == 0)] = 5
    codes[agreement == 0.5] = 6
    return np.where(np.isfinite(agreement), codes, np.nan)


def agreement_classes(share: Floats) -> Floats:
    """Positions among _AGREEMENT."""
    return np.where(np.isfinite(share), np.sum([share > 0, share >= 0.5, share > 0.5, share >= 1], axis=0), np.nan)


class _Novelty(NamedTuple):
    mess: Surface
    """The lower median over the scenarios, which is negative where at least half of them are novel."""
    source: np.ndarray
    """For each cell, the position of the scenario that gave it."""


class ProjectionMaps:
    """`outlooks` are those to be mapped."""

    def __init__(
        self,
        run: ProjectionSummary,
        species: SpeciesSummary,
        outlooks: Sequence[Outlook],
        labels: Labels,
        training_area: Path | None,
    ) -> None:
        self._run, self._species, self._outlooks, self._labels = run, species, outlooks, labels
        self._baseline = Outlook.of(species.scenarios[0])
        self._groups = [each for each in outlooks if len(each.scenarios) > 1]
        self._novelties: dict[Outlook, _Novelty] = {}
        self.series = self._chosen_series()
        firsts = [each.files("suitability")[0] for each in (self._baseline, *outlooks)]
        ranges = [
            path for each in (self._baseline, *outlooks) for path in each.files("reachable") or each.files("range")
        ]
        self.canvas = Canvas.around(firsts, ranges).holding(len(self.series) * len(outlooks))
        self._training = self.canvas.around_cells("Training area", training_area)

    def _chosen_series(self) -> list[str]:
        """The most telling first, and as many as a page can hold. The first four always fit."""
        if not self._outlooks:
            return []
        has, groups = self._baseline.files, self._groups
        possible = {
            "range_change": has("range") and self._outlooks[1:],  # a single one is the summary
            "consensus": True,
            "agreement": has("range") and groups,
            "novelty": has("mess"),
            "change": True,
            "spread": groups,
            "novel_variables": has("mess"),
            "probability": has("probability") and self._run.scale != "probability",
            "uncertainty": has("suitability_sd"),
        }
        return [name for name in possible if possible[name]][: max(_MOST_PANELS // len(self._outlooks), 4)]

    def charts(self, headline: Outlook | None) -> Iterator[tuple[str, Chart]]:
        """By their names in `figure_files.PROJECTION`, one at a time, so that few maps are held at once."""
        yield "summary", self._summary(headline)
        yield "baseline", self._baseline_maps()
        yield from ((name, getattr(self, f"_{name}")()) for name in self.series)
        if self._species.across_scenarios:
            yield "all_scenarios", self._pooled()

    def most_changed(self) -> Outlook | None:
        """By suitability, for a projection without ranges."""
        sizes = {each: np.nansum(np.abs(surface.values)) for each, surface in self._changes.items()}
        return max(sizes, key=sizes.__getitem__, default=None)

    def _summary(self, outlook: Outlook | None) -> Chart:
        """The one map of the first screen."""
        shown = outlook or self._baseline
        key: Ramp | Classes
        if self._run.threshold is not None:
            surface = self._range_change_of(outlook) if outlook else self._range()
            key = (RANGE_CHANGE if outlook else _RANGE).named_if_in(surface.values)
        elif outlook:
            surface, key = self._changes[outlook], self._change_ramp
        else:
            surface = replace(self.canvas, side=LARGE_SIDE).read(shown.files("suitability")[0])
            key = self._suitability_ramp
        title, species = outlook.title if outlook else "", self._species.species
        hatching, outlines = self._hatching(shown), self._zones + ([] if outlook else self._training)
        panel = map_panel(title, surface, key, species=species, outlines=outlines, hatching=hatching, width=WIDE)
        return Chart([panel], map_numbers(value=surface))

    def _baseline_maps(self) -> Chart:
        baseline, maps = self._baseline, self._species.scenarios[0].maps
        hatching, surfaces = self._hatching(baseline), {"suitability": self._suitability[baseline]}
        panels = [
            map_panel(
                "Suitability",
                surfaces["suitability"],
                self._suitability_ramp,
                outlines=self._training,
                hatching=hatching,
            )
        ]

        def add(name: str, title: str, surface: Surface, key: Ramp | Classes, outlines: Sequence[Outline] = ()) -> None:
            shown = key.named_if_in(surface.values) if isinstance(key, Classes) else key
            panels.append(map_panel(title, surface, shown, outlines=outlines))
            surfaces[name] = surface

        if self.canvas.is_close_up:
            whole = Canvas.around([maps["suitability"]]).read(maps["suitability"])
            panels.append(
                map_panel("Suitability over all the layers", whole, self._suitability_ramp, outlines=self._training)
            )
        if "range" in maps and self._outlooks:
            add("range", "Range", self._range(), _RANGE, self._zones)
        if "probability" in maps and self._run.scale != "probability":
            surface = self.canvas.read(maps["probability"])
            add("probability", "Probability of presence", surface, style.suitability_ramp("probability"))
        for stem in (stem for stem in _SPREADS if stem in maps):
            surface = self.canvas.read(maps[stem])
            add(stem, _SPREADS[stem], surface, style.spread_ramp("Standard deviation", surface.values))
        if "mess" in maps:
            add("mess", "Similarity to the training conditions", self._novelty_of(baseline).mess, _MESS)
        if "mess" in maps and (baseline.novel_share or not self._outlooks):
            add("novel_variable", "What is novel", self._novel_variable_of(baseline), self._variable_classes)
        return Chart(panels, map_numbers(**surfaces), columns=2 if len(panels) in (2, 4) else 3)

    def _range_change(self) -> Chart:
        series = {each: self._range_change_of(each) for each in self._outlooks}
        return self._chart("Gain and loss", series, RANGE_CHANGE, self._zones)

    def _consensus(self) -> Chart:
        series = {each: self._suitability[each] for each in self._outlooks}
        return self._chart("Suitability", series, self._suitability_ramp)

    def _agreement(self) -> Chart:
        return self._chart("Agreement", {each: self._agreement_of(each) for each in self._groups}, _AGREEMENT)

    def _novelty(self) -> Chart:
        series = {each: self._novelty_of(each).mess for each in self._outlooks}
        return self._chart("Novelty", series, _MESS, self._training, hatched=False)

    def _change(self) -> Chart:
        return self._chart("Change", self._changes, self._change_ramp)

    def _spread(self) -> Chart:
        files = {group.name: group.maps for group in self._species.groups}
        return self._spreads("Spread", {each: self.canvas.read(files[each.name]["sd"]) for each in self._groups})

    def _novel_variables(self) -> Chart:
        series = {each: self._novel_variable_of(each) for each in self._outlooks}
        return self._chart("Novel variable", series, self._variable_classes, hatched=False)

    def _probability(self) -> Chart:
        return self._chart("Probability", self._means("probability"), style.suitability_ramp("probability"))

    def _uncertainty(self) -> Chart:
        return self._spreads("Refits", self._means("suitability_sd"))

    def _pooled(self) -> Chart:
        surfaces = {stem: self.canvas.read(path) for stem, path in self._species.across_scenarios.items()}
        spread = style.spread_ramp(f"Standard deviation ({self._run.scale})", surfaces["scenario_sd"].values)
        panels = [
            map_panel("Mean of all the scenarios", surfaces["scenario_mean"], self._suitability_ramp),
            map_panel("Spread of all the scenarios", surfaces["scenario_sd"], spread),
        ]
        if share := surfaces.get("scenario_agreement"):
            classes = self._classes(agreement_classes(share.values), self._baseline, _AGREEMENT)
            panels.append(map_panel("Agreement of all the scenarios", classes, _AGREEMENT.named_if_in(classes.values)))
        return Chart(panels, map_numbers(**surfaces), columns=3)

    def _chart(
        self, name: str, series: Series, key: Ramp | Classes, outlines: Sequence[Outline] = (), *, hatched: bool = True
    ) -> Chart:
        shown = key.named_if_in(*(each.values for each in series.values())) if isinstance(key, Classes) else key
        facets = [Facet(each.title, series[each], self._hatching(each) if hatched else None) for each in series]
        chart = map_series(name, facets, shown, outlines, columns_for(list(series)))
        return replace(chart, numbers=map_numbers(**{f"in_{each.name}": series[each] for each in series}))

    def _spreads(self, name: str, series: Series) -> Chart:
        ramp = style.spread_ramp(f"Standard deviation ({self._run.scale})", *(each.values for each in series.values()))
        return self._chart(name, series, ramp, hatched=False)

    def _means(self, stem: str) -> Series:
        return {each: self.canvas.mean(each.files(stem)) for each in self._outlooks}

    @cached_property
    def _suitability(self) -> Series:
        means = {group.name: group.maps["mean"] for group in self._species.groups}
        files: dict[Outlook, Path] = {
            each: means[each.name] if each.is_group else each.files("suitability")[0]
            for each in (self._baseline, *self._outlooks)
        }
        return {each: self.canvas.read(path) for each, path in files.items()}

    @cached_property
    def _changes(self) -> Series:
        before = self._suitability[self._baseline]
        return {each: Surface(self._suitability[each].values - before.values, before.grid) for each in self._outlooks}

    @cached_property
    def _suitability_ramp(self) -> Ramp:
        return style.suitability_ramp(self._run.scale, *(each.values for each in self._suitability.values()))

    @cached_property
    def _change_ramp(self) -> Ramp:
        label, values = f"Change in suitability ({self._run.scale})", (each.values for each in self._changes.values())
        return style.change_ramp(label, *values, least=self._suitability_ramp.high / 5)

    @cached_property
    def _zones(self) -> list[Outline]:
        return self.canvas.outlines(self._run.zones)

    def _share_in_range(self, outlook: Outlook) -> Floats:
        return self.canvas.mean(outlook.files("range")).values

    def _classes(self, codes: Floats, outlook: Outlook, key: Classes) -> Surface:
        """Ranges have no data outside the study area, which must not pass for a gap in the layers."""
        mapped = self._suitability[outlook]
        uncounted = np.isnan(codes) & np.isfinite(mapped.values) & (self._run.study_area is not None)
        return Surface(np.where(uncounted, key.names.index(_UNCOUNTED), codes), mapped.grid)

    def _range(self) -> Surface:
        return self._classes(self._share_in_range(self._baseline), self._baseline, _RANGE)

    def _range_change_of(self, outlook: Outlook) -> Surface:
        reachable = self.canvas.mean(files).values if (files := outlook.files("reachable")) else None
        codes = range_change(self._share_in_range(self._baseline), self._share_in_range(outlook), reachable)
        return self._classes(codes, outlook, RANGE_CHANGE)

    def _agreement_of(self, outlook: Outlook) -> Surface:
        return self._classes(agreement_classes(self._share_in_range(outlook)), outlook, _AGREEMENT)

    def _stacked(self, outlook: Outlook, stem: str) -> np.ndarray:
        return np.array([self.canvas.read(path).values.astype(np.float32) for path in outlook.files(stem)])

    def _novelty_of(self, outlook: Outlook) -> _Novelty:
        if outlook not in self._novelties:
            mess = self._stacked(outlook, "mess")
            source = np.argsort(mess, axis=0)[[(len(mess) - 1) // 2]]
            median = np.where(np.isnan(mess).any(axis=0), np.nan, np.take_along_axis(mess, source, 0)[0])
            self._novelties[outlook] = _Novelty(Surface(median, self._suitability[outlook].grid), source)
        return self._novelties[outlook]

    def _hatching(self, outlook: Outlook) -> Hatching | None:
        if not outlook.files("mess"):
            return None
        mess = self._novelty_of(outlook).mess
        return Hatching("Extrapolated", Surface(-mess.values, mess.grid)) if (mess.values < 0).any() else None

    @cached_property
    def _named_variables(self) -> list[str]:
        """Those that are most often the most novel."""
        return [name for name, _ in Outlook("", self._species.scenarios).limiting_shares[:_MOST_NAMED_VARIABLES]]

    @cached_property
    def _variable_classes(self) -> Classes:
        names = [style.shortened(self._labels(name), 40) for name in self._named_variables]
        colours = (style.RED, style.BLUE, style.ORANGE, style.GREEN, style.PINK)[: len(names)]
        return Classes(
            ("Nothing novel", "New combination (ExDet)", "Another variable", *names),
            (_OUTSIDE, style.YELLOW, style.BLACK, *colours),
        )

    def _novel_variable_of(self, outlook: Outlook) -> Surface:
        """Positions among `_variable_classes`."""
        (mess, source), named = self._novelty_of(outlook), self._named_variables
        positions = np.array([3 + named.index(name) if name in named else 2 for name in self._species.variables] + [0])
        limiting = np.take_along_axis(self._stacked(outlook, "limiting"), source, 0)[0]
        codes = positions[np.nan_to_num(limiting).astype(int)]
        if outlook.files("exdet"):
            codes[(codes == 0) & ((self._stacked(outlook, "exdet") > 1).mean(axis=0) >= 0.5)] = 1
        return Surface(np.where(np.isfinite(mess.values), codes, np.nan), mess.grid)
