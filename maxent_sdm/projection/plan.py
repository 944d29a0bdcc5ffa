"""What is to be mapped, checked before any work."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from maxent_sdm.arrays import Mask
from maxent_sdm.geo.grid import Window
from maxent_sdm.layers.stack import LayerStack
from maxent_sdm.layers.study_area import StudyArea
from maxent_sdm.projection.scenarios import TODAY, Scenario
from maxent_sdm.settings.prediction import MapOptions

if TYPE_CHECKING:
    from maxent_sdm.layers.zones import Zones

SCENARIOS_AT_ONCE = 7
"""Besides the baseline. More take further passes over the layers, so that memory does not grow with their number."""


class CellSet:
    """Some of a grid's cells, at one bit each in the windows that have any."""

    def __init__(self) -> None:
        self._bits: dict[Window, np.ndarray] = {}

    def add(self, window: Window, cells: Mask) -> None:
        if cells.any():
            self._bits[window] = np.packbits(cells) | self._bits.get(window, 0)

    def over(self, window: Window) -> Mask:
        """Which cells of the flattened window are in the set."""
        found = np.zeros(window.shape, bool)
        for part, bits in self._bits.items():
            if shared := part.overlap(window):
                cells = np.unpackbits(bits, count=part.height * part.width).view(bool).reshape(part.shape)
                found[shared.within(window)] |= cells[shared.within(part)]
        return found.ravel()


@dataclass(frozen=True, eq=False)
class Plan:
    options: MapOptions
    stack: LayerStack
    """The layers of all the scenarios."""
    output: Path
    scenarios: tuple[Scenario, ...] = (TODAY,)
    """The first is the baseline, with which the others are compared."""
    area: StudyArea | None = None
    zones: "Zones | None" = None
    blank: CellSet = field(default_factory=CellSet)
    """The cells that some scenario lacks. It is filled only if the scenarios take several passes."""
    tags: dict[str, str] = field(default_factory=dict)
    threads: int = 1
    is_fit: bool = False
    """A fit measures its range without mapping it."""
    maps_training_area: bool = False

    @property
    def baseline(self) -> Scenario:
        return self.scenarios[0]

    @property
    def others(self) -> tuple[Scenario, ...]:
        return self.scenarios[1:]

    @property
    def thresholds(self) -> tuple[str, ...]:
        """The maps show the last."""
        return tuple(self.options.threshold)

    def narrowed(self, others: tuple[Scenario, ...], variables: set[str]) -> Self:
        """For one pass: the baseline and these scenarios, with only their layers of these variables."""
        scenarios = (self.baseline, *others)
        layers = {scenario.layer(name) for scenario in scenarios for name in variables}
        return replace(self, scenarios=scenarios, stack=self.stack.using(layers))

    def passes(self, variables: set[str]) -> list[Self]:
        starts = range(0, max(len(self.others), 1), SCENARIOS_AT_ONCE)
        return [self.narrowed(self.others[start : start + SCENARIOS_AT_ONCE], variables) for start in starts]
