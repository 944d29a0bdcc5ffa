"""The report of `sdm predict`. Its tables cover every species, and its maps as many as keep the page small."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from maxent_sdm.maps.results import ProjectionSummary, SpeciesSummary
from maxent_sdm.report.citations import Citations
from maxent_sdm.report.drawing.chart import Chart, Picture, draw_chart
from maxent_sdm.report.failure import warning_on_failure
from maxent_sdm.report.page import write_page
from maxent_sdm.report.projection_maps import MOST_SCENARIOS, MapGroup, SpeciesMaps, richness_maps

_MOST_PANELS = 48
_MOST_BYTES = 2_400_000
_MOST_ROWS = 2000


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


def write_projection_report(summary: ProjectionSummary, replaced: Mapping[str, Collection[str]] | None = None) -> None:
    """Write report.html in the output folder. A failure is a warning, since the maps are already whole.

    `replaced` names the variables that each scenario has its own layer for.
    """
    with warning_on_failure("The report"):
        budget = _Budget()
        richness = budget.draw(richness_maps(summary))
        brief = sum(map(_map_count, summary.species)) > budget.panels
        species = []
        for each in summary.species:
            if budget.spent:
                break
            if groups := budget.draw(SpeciesMaps(each, summary.scale).groups(brief=brief)):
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
            incomplete=brief or budget.spent or len(summary.scenarios) > MOST_SCENARIOS,
            rows=rows[:_MOST_ROWS],
            all_rows=len(rows),
            cite=Citations(),
        )


def _map_count(species: SpeciesSummary) -> int:
    return len(species.across_scenarios) + sum(len(each.maps) for each in species.scenarios)
