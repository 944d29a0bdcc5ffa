"""What the maps of one species show for each group: ranges, gain and loss, agreement and novelty, with their keys."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from maxent_sdm.arrays import Floats
from maxent_sdm.projection.results import GroupSummary, SpeciesSummary
from maxent_sdm.reporting.drawing import style
from maxent_sdm.reporting.drawing.overlays import Hatching
from maxent_sdm.reporting.drawing.style import Classes
from maxent_sdm.reporting.projection.canvas import Canvas
from maxent_sdm.reporting.surface import Surface
from maxent_sdm.study.labels import Labels

_MOST_NAMED_VARIABLES = 5


def _classes(colours: dict[str, str]) -> Classes:
    """Each ends with the cells that --study-area leaves out."""
    return Classes((*colours, "Outside the study area"), (*colours.values(), "#bdbdbd"))


# The colours of each key differ in lightness too, so that they can be told apart in grey.
_NONE = "#f0ede4"
RANGE = _classes({"Not in range": _NONE, "In range": style.BLUE})
STABLE = _classes({"Not always in range": _NONE, "Always in range": "#14304a"})
RANGE_CHANGE = _classes(
    {
        "Not in range": _NONE,
        "Lost": "#b3401e",
        "Gained": "#2f8fcb",
        "Kept": "#14304a",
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


def range_change(earlier: Floats, later: Floats, reachable: Floats | None = None) -> Floats:
    """Positions among RANGE_CHANGE. Each holds the share of some scenarios that have a cell in range: most decide."""
    codes = (earlier > 0.5) + 2.0 * (later > 0.5)
    if reachable is not None:
        codes[(codes == 2) & (reachable == 0)] = RANGE_CHANGE.names.index("Gained, out of reach")
    codes[(earlier == 0.5) | (later == 0.5)] = RANGE_CHANGE.names.index("Models split evenly")
    return np.where(np.isfinite(earlier + later), codes, np.nan)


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
        self._baseline = species.baseline
        self._novelties: dict[GroupSummary, _Novelty] = {}

    def suitability(self, group: GroupSummary) -> Surface:
        return self.mean(group, "suitability") if group.is_alone else self._canvas.read(group.maps["mean"])

    def spread(self, group: GroupSummary) -> Surface:
        return self._canvas.read(group.maps["sd"])

    def mean(self, group: GroupSummary, stem: str) -> Surface:
        return self._canvas.mean(group.files(stem))

    def change(self, group: GroupSummary) -> Surface:
        """Forward in time."""
        own = self.suitability(group)
        change = own.values - self.suitability(self._baseline).values
        return Surface(-change if group.is_past else change, own.grid)

    def baseline_range(self, stem: str = "range") -> Surface:
        return self._with_uncounted(self.mean(self._baseline, stem), self._baseline, RANGE)

    def range_change(self, group: GroupSummary) -> Surface:
        today, share = self.mean(self._baseline, "range").values, self.mean(group, "range")
        reachable = self.mean(group, "reachable").values if group.files("reachable") else None
        if group.is_past:  # its shelf, which has no data today, was lost to the sea
            codes = range_change(share.values, np.nan_to_num(today), reachable)
        else:
            codes = range_change(today, share.values, reachable)
        return self._with_uncounted(Surface(codes, share.grid), group, RANGE_CHANGE)

    def agreement(self, group: GroupSummary) -> Surface:
        share = self.mean(group, "range")
        return self._with_uncounted(Surface(agreement_classes(share.values), share.grid), group, AGREEMENT)

    def _with_uncounted(self, codes: Surface, group: GroupSummary, key: Classes) -> Surface:
        """Ranges have no data outside the study area, which must not pass for a gap in the layers."""
        if not self._has_study_area:
            return codes
        uncounted = np.isnan(codes.values) & np.isfinite(self.suitability(group).values)
        return Surface(np.where(uncounted, len(key.names) - 1, codes.values), codes.grid)

    def mess(self, group: GroupSummary) -> Surface:
        """The lower median over the scenarios, which is negative where at least half of them are novel."""
        return self._novelty(group).mess

    def hatching(self, group: GroupSummary) -> Hatching | None:
        if not group.files("mess"):
            return None
        mess = self.mess(group)
        return Hatching("Extrapolated", Surface(-mess.values, mess.grid)) if (mess.values < 0).any() else None

    def novel_variable(self, group: GroupSummary) -> Surface:
        """Positions among `variable_key`."""
        (mess, source), named = self._novelty(group), self._named_variables
        positions = np.array([3 + named.index(name) if name in named else 2 for name in self._species.variables] + [0])
        limiting = np.take_along_axis(self._stacked(group, "limiting"), source[None], 0)[0]
        codes = positions[np.nan_to_num(limiting).astype(int)]
        if group.files("exdet"):
            codes[(codes == 0) & ((self._stacked(group, "exdet") > 1).mean(axis=0) >= 0.5)] = 1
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
        return [name for name, _ in GroupSummary("", self._species.scenarios).limiting_shares[:_MOST_NAMED_VARIABLES]]

    def _stacked(self, group: GroupSummary, stem: str) -> np.ndarray:
        return np.array([self._canvas.read(path).values.astype(np.float32) for path in group.files(stem)])

    def _novelty(self, group: GroupSummary) -> _Novelty:
        if group not in self._novelties:
            mess = self._stacked(group, "mess")
            median = np.where(np.isnan(mess).any(axis=0), np.nan, np.sort(mess, axis=0)[(len(mess) - 1) // 2])
            grid = self._canvas.read(group.files("mess")[0]).grid
            self._novelties[group] = _Novelty(Surface(median, grid), (mess == median).argmax(axis=0))
        return self._novelties[group]
