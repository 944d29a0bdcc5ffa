"""What the maps of one species show for each outlook: ranges, gain and loss, agreement and novelty, with their keys."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from maxent_sdm.arrays import Floats
from maxent_sdm.projection.results import SpeciesSummary
from maxent_sdm.report.drawing import style
from maxent_sdm.report.drawing.overlays import Hatching
from maxent_sdm.report.drawing.style import Classes
from maxent_sdm.report.projection.canvas import Canvas
from maxent_sdm.report.projection.outlooks import Outlook
from maxent_sdm.report.surface import Surface
from maxent_sdm.study.labels import Labels

_MOST_NAMED_VARIABLES = 5


def _classes(colours: dict[str, str]) -> Classes:
    """Each ends with the cells that --study-area leaves out."""
    return Classes((*colours, "Outside the study area"), (*colours.values(), "#bdbdbd"))


# The colours of each key differ in lightness too, so that they can be told apart in grey.
_NONE = "#f0ede4"
RANGE = _classes({"Not in range": _NONE, "In range": style.BLUE})
RANGE_CHANGE = _classes(
    {
        "Not in range": _NONE,
        "Lost": "#b3401e",
        "Gained": "#2f8fcb",
        "Kept": "#14304a",
        "In range, no baseline": style.PINK,
        "Gained, out of reach": "#c9b6e4",
        "Models split evenly": "#f7cf5c",
    }
)
AGREEMENT = _classes(
    {
        "In range in none": _NONE,
        "Fewer than half": "#bfe3b4",
        "Half": "#6dbf8b",
        "More than half": "#2b8a74",
        "All": "#0b3d3a",
    }
)


def range_change(before: Floats, agreement: Floats, reachable: Floats | None = None) -> Floats:
    """Positions among RANGE_CHANGE, by the majority. As in areas.csv, loss and gain need data in both maps."""
    after = agreement > 0.5
    codes = np.where(np.isfinite(before), before + 2 * after, 4 * after)
    if reachable is not None:
        codes[(codes == 2) & (reachable == 0)] = 5
    codes[agreement == 0.5] = 6
    return np.where(np.isfinite(agreement), codes, np.nan)


def agreement_classes(share: Floats) -> Floats:
    """Positions among AGREEMENT."""
    return np.where(np.isfinite(share), np.sum([share > 0, share >= 0.5, share > 0.5, share >= 1], axis=0), np.nan)


class _Novelty(NamedTuple):
    mess: Surface
    source: np.ndarray
    """For each cell, the position of the scenario that gave it."""


class ProjectionSurfaces:
    def __init__(self, species: SpeciesSummary, canvas: Canvas, *, has_study_area: bool) -> None:
        self._species, self._canvas, self._has_study_area = species, canvas, has_study_area
        self._baseline = Outlook.of(species.scenarios[0])
        self._group_maps = {group.name: group.maps for group in species.groups}
        self._novelties: dict[Outlook, _Novelty] = {}

    def suitability(self, outlook: Outlook) -> Surface:
        if outlook.is_group:
            return self._canvas.read(self._group_maps[outlook.name]["mean"])
        return self.mean(outlook, "suitability")

    def spread(self, group: Outlook) -> Surface:
        return self._canvas.read(self._group_maps[group.name]["sd"])

    def mean(self, outlook: Outlook, stem: str) -> Surface:
        return self._canvas.mean(outlook.files(stem))

    def change(self, outlook: Outlook) -> Surface:
        after = self.suitability(outlook)
        return Surface(after.values - self.suitability(self._baseline).values, after.grid)

    def baseline_range(self) -> Surface:
        return self._with_uncounted(self.mean(self._baseline, "range"), self._baseline, RANGE)

    def range_change(self, outlook: Outlook) -> Surface:
        before, share = self.mean(self._baseline, "range"), self.mean(outlook, "range")
        reachable = self.mean(outlook, "reachable").values if outlook.files("reachable") else None
        codes = range_change(before.values, share.values, reachable)
        return self._with_uncounted(Surface(codes, share.grid), outlook, RANGE_CHANGE)

    def agreement(self, outlook: Outlook) -> Surface:
        share = self.mean(outlook, "range")
        return self._with_uncounted(Surface(agreement_classes(share.values), share.grid), outlook, AGREEMENT)

    def _with_uncounted(self, codes: Surface, outlook: Outlook, key: Classes) -> Surface:
        """Ranges have no data outside the study area, which must not pass for a gap in the layers."""
        if not self._has_study_area:
            return codes
        uncounted = np.isnan(codes.values) & np.isfinite(self.suitability(outlook).values)
        return Surface(np.where(uncounted, len(key.names) - 1, codes.values), codes.grid)

    def mess(self, outlook: Outlook) -> Surface:
        """The lower median over the scenarios, which is negative where at least half of them are novel."""
        return self._novelty(outlook).mess

    def hatching(self, outlook: Outlook) -> Hatching | None:
        if not outlook.files("mess"):
            return None
        mess = self.mess(outlook)
        return Hatching("Extrapolated", Surface(-mess.values, mess.grid)) if (mess.values < 0).any() else None

    def novel_variable(self, outlook: Outlook) -> Surface:
        """Positions among `variable_key`."""
        (mess, source), named = self._novelty(outlook), self._named_variables
        positions = np.array([3 + named.index(name) if name in named else 2 for name in self._species.variables] + [0])
        limiting = np.take_along_axis(self._stacked(outlook, "limiting"), source[None], 0)[0]
        codes = positions[np.nan_to_num(limiting).astype(int)]
        if outlook.files("exdet"):
            codes[(codes == 0) & ((self._stacked(outlook, "exdet") > 1).mean(axis=0) >= 0.5)] = 1
        return Surface(np.where(np.isfinite(mess.values), codes, np.nan), mess.grid)

    def variable_key(self, labels: Labels) -> Classes:
        names = [style.shortened(labels(name), 40) for name in self._named_variables]
        colours = (style.RED, style.BLUE, style.GREEN, style.PINK, style.SKY)[: len(names)]
        return Classes(
            ("Nothing novel", "New combination (ExDet)", "Another variable", *names),
            (_NONE, style.YELLOW, style.BLACK, *colours),
        )

    @cached_property
    def _named_variables(self) -> list[str]:
        """Those that are most often the most novel."""
        return [name for name, _ in Outlook("", self._species.scenarios).limiting_shares[:_MOST_NAMED_VARIABLES]]

    def _stacked(self, outlook: Outlook, stem: str) -> np.ndarray:
        return np.array([self._canvas.read(path).values.astype(np.float32) for path in outlook.files(stem)])

    def _novelty(self, outlook: Outlook) -> _Novelty:
        if outlook not in self._novelties:
            mess = self._stacked(outlook, "mess")
            median = np.where(np.isnan(mess).any(axis=0), np.nan, np.sort(mess, axis=0)[(len(mess) - 1) // 2])
            grid = self._canvas.read(outlook.files("mess")[0]).grid
            self._novelties[outlook] = _Novelty(Surface(median, grid), (mess == median).argmax(axis=0))
        return self._novelties[outlook]
