"""The report of `sdm predict`. Its tables cover every species, and its maps as many as keep the page small.

The maps are drawn from the GeoTIFFs that the projection wrote.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from maxent_sdm.data.grid import Window
from maxent_sdm.layers.cells import read_preview
from maxent_sdm.maps.results import ProjectionSummary, ScenarioSummary, SpeciesSummary
from maxent_sdm.report.drawing import style
from maxent_sdm.report.drawing.chart import Chart, Panel, Picture, draw_chart
from maxent_sdm.report.drawing.maps import map_panel
from maxent_sdm.report.drawing.style import Classes, Ramp
from maxent_sdm.report.page import warning_on_failure, write_page
from maxent_sdm.report.surface import SMALL_SIDE, Surface
from maxent_sdm.report.wording import Citations

_MOST_PANELS = 48
_MOST_BYTES = 2_400_000
_MOST_ROWS = 2000
_MOST_SCENARIOS = 12
_MOST_RICHNESS_MAPS = 6
_MOST_LIMITING = 6
_RANGE = Classes(("Outside", "In range"), (style.LAND, style.BLUE))
_RANGE_CHANGE = Classes(
    ("Outside", "Lost", "Gained", "Kept", "In range, no baseline"),
    (style.LAND, style.RED, style.SKY, "#1b3a57", style.YELLOW),
)


def write_projection_report(summary: ProjectionSummary, replaced: Mapping[str, Collection[str]] | None = None) -> None:
    """Write report.html in the output folder. A failure is a warning, since the maps are already whole.

    `replaced` names the variables that each scenario has its own layer for.
    """
    with warning_on_failure("The report"):
        budget = _Budget()
        richness = budget.draw(_richness_maps(summary))
        brief = sum(map(_map_count, summary.species)) > budget.panels
        species = []
        for each in summary.species:
            if budget.spent:
                break
            if groups := budget.draw(_ProjectedMaps(each, summary.scale).groups(brief=brief)):
                species.append((each, groups))
        rows = [(each, scenario) for each in summary.species for scenario in each.scenarios]
        write_page(
            summary.output / "report.html",
            "projection.html",
            run=summary,
            replaced=replaced or {},
            variables=sorted({name for each in summary.species for name in each.variables}),
            richness=richness,
            species=species,
            incomplete=brief or budget.spent or len(summary.scenarios) > _MOST_SCENARIOS,
            rows=rows[:_MOST_ROWS],
            all_rows=len(rows),
            cite=Citations(),
        )


def _map_count(species: SpeciesSummary) -> int:
    return len(species.across_scenarios) + sum(len(each.maps) for each in species.scenarios)


@dataclass(frozen=True, eq=False)
class MapGroup:
    heading: str
    panels: list[Panel]


@dataclass
class _Budget:
    """What is left for maps."""

    panels: int = _MOST_PANELS
    size: int = _MOST_BYTES
    spent: bool = False

    def draw(self, groups: Iterable[MapGroup]) -> list[tuple[MapGroup, list[Picture]]]:
        drawn = []
        for group in groups:
            self.panels -= len(group.panels)
            self.spent |= self.panels < 0
            pictures = [] if self.spent else draw_chart(Chart(group.panels))
            self.size -= sum(len(each.address) for each in pictures)
            self.spent |= self.size < 0
            if self.spent:
                break
            drawn.append((group, pictures))
        return drawn


def _read(path: Path) -> Surface:
    return Surface(*read_preview(path, SMALL_SIDE))


def _richness_maps(summary: ProjectionSummary) -> list[MapGroup]:
    surfaces = {name: _read(path) for name, path in list(summary.richness.items())[:_MOST_RICHNESS_MAPS]}
    if not surfaces:
        return []
    most = style.largest(*(each.values for each in surfaces.values()))
    ramp, window = Ramp("Species in range", "viridis", 0, most, whole=True), next(iter(surfaces.values())).data_window
    return [MapGroup("", [map_panel(name, each.part(window), ramp) for name, each in surfaces.items()])]


def range_change(before: Surface, after: Surface) -> Surface:
    """Positions among _RANGE_CHANGE. As in areas.csv, a cell is lost or gained only if both have data."""
    codes = np.where(np.isfinite(before.values), before.values + 2 * after.values, 4 * after.values)
    return Surface(codes, after.grid)


class _ProjectedMaps:
    """One species' maps, on one extent, and with one colour scale for each quantity."""

    def __init__(self, species: SpeciesSummary, scale: str) -> None:
        self._species, self._scale = species, scale
        self._baseline, *self._futures = species.scenarios[: _MOST_SCENARIOS + 1]
        self._surfaces: dict[Path, Surface] = {}

    def groups(self, *, brief: bool) -> Iterator[MapGroup]:
        """`brief` leaves one map for each scenario."""
        if brief:
            scenarios = (self._baseline, *self._futures)
            yield MapGroup("", [self._suitability(self._baseline), *filter(None, map(self._most_telling, scenarios))])
        else:
            for each in (self._baseline, *self._futures):
                yield MapGroup(each.name if self._futures else "", list(self._all_maps(each)))
        if self._species.across_scenarios:
            yield MapGroup("Across the scenarios", list(self._across(brief=brief)))

    def _whole(self, path: Path) -> Surface:
        if path not in self._surfaces:
            self._surfaces[path] = _read(path)
        return self._surfaces[path]

    def _surface(self, path: Path) -> Surface:
        return self._whole(path).part(self._window)

    @cached_property
    def _window(self) -> Window:
        maps = [self._whole(each.maps["suitability"]) for each in (self._baseline, *self._futures)]
        return Surface(np.fmax.reduce([each.values for each in maps]), maps[0].grid).data_window

    @cached_property
    def _suitability_ramp(self) -> Ramp:
        values = (self._whole(each.maps["suitability"]).values for each in (self._baseline, *self._futures))
        return style.suitability_ramp(self._scale, *values)

    @cached_property
    def _change_ramp(self) -> Ramp:
        values = (self._whole(each.maps["change"]).values for each in self._futures)
        label = f"Scenario minus baseline ({self._scale})"
        return style.change_ramp(label, *values, least=self._suitability_ramp.high / 5)

    def _panel(self, what: str, scenario: ScenarioSummary, surface: Surface, key: Ramp | Classes) -> Panel:
        return map_panel(f"{what}: {scenario.name}" if self._futures else what, surface, key)

    def _most_telling(self, scenario: ScenarioSummary) -> Panel | None:
        if scenario is self._baseline and self._futures:
            return None
        makers = {"range": self._range, "change": self._change, "mess": self._mess}
        return next((make(scenario) for stem, make in makers.items() if stem in scenario.maps), None)

    def _all_maps(self, scenario: ScenarioSummary) -> Iterator[Panel]:
        yield self._suitability(scenario)
        makers = {"change": self._change, "range": self._range, "mess": self._mess}
        yield from (make(scenario) for stem, make in makers.items() if stem in scenario.maps)
        if scenario.limiting_shares:
            yield self._limiting(scenario)
        for stem, what in (("suitability_sd", "Spread of refits"), ("disagreement", "Spread of members")):
            if stem in scenario.maps:
                yield self._panel(what, scenario, *self._spread(scenario.maps[stem]))

    def _suitability(self, scenario: ScenarioSummary) -> Panel:
        return self._panel("Suitability", scenario, self._surface(scenario.maps["suitability"]), self._suitability_ramp)

    def _change(self, scenario: ScenarioSummary) -> Panel:
        return self._panel("Change", scenario, self._surface(scenario.maps["change"]), self._change_ramp)

    def _range(self, scenario: ScenarioSummary) -> Panel:
        surface = self._surface(scenario.maps["range"])
        if scenario is self._baseline:
            return self._panel("Range", scenario, surface, _RANGE)
        change = range_change(self._surface(self._baseline.maps["range"]), surface)
        count = 5 if (change.values == 4).any() else 4
        return self._panel(
            "Range", scenario, change, Classes(_RANGE_CHANGE.names[:count], _RANGE_CHANGE.colours[:count])
        )

    def _mess(self, scenario: ScenarioSummary) -> Panel:
        ramp = Ramp("MESS (below 0 is novel; cut off at ±50)", "novelty", -50, 50)
        return self._panel("Similarity to training", scenario, self._surface(scenario.maps["mess"]), ramp)

    def _limiting(self, scenario: ScenarioSummary) -> Panel:
        shares, variables = scenario.limiting_shares, self._species.variables
        named = sorted(shares, key=lambda name: -shares[name])[:_MOST_LIMITING]
        names = ["Nothing novel", *(style.shortened(name) for name in named), *["Another"] * (len(shares) > len(named))]
        position = np.array([named.index(name) + 1 if name in named else len(names) - 1 for name in variables] + [0])
        codes = self._surface(scenario.maps["limiting"])
        values = np.where(np.isfinite(codes.values), position[np.nan_to_num(codes.values).astype(int)], np.nan)
        key = Classes(names, (style.LAND, *style.COLOURS)[: len(names)])
        return self._panel("Most novel variable", scenario, Surface(values, codes.grid), key)

    def _spread(self, path: Path) -> tuple[Surface, Ramp]:
        surface = self._surface(path)
        return surface, style.spread_ramp(f"Standard deviation ({self._scale})", surface.values)

    def _across(self, *, brief: bool) -> Iterator[Panel]:
        maps = self._species.across_scenarios
        if not brief or "scenario_agreement" not in maps:
            yield map_panel("Mean of the scenarios", self._surface(maps["scenario_mean"]), self._suitability_ramp)
            yield map_panel("Spread of the scenarios", *self._spread(maps["scenario_sd"]))
        if "scenario_agreement" in maps:
            ramp = Ramp("Share of scenarios with the cell in range", "viridis", 0, 1)
            yield map_panel("Agreement", self._surface(maps["scenario_agreement"]), ramp)
