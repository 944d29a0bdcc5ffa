"""What `sdm predict` is asked to map, checked before any work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from maxent_sdm.layers.stack import LayerStack
from maxent_sdm.layers.study_area import StudyArea
from maxent_sdm.settings.choices import BASELINE

if TYPE_CHECKING:
    from maxent_sdm.layers.zones import Zones


@dataclass(frozen=True, eq=False)
class Plan:
    stack: LayerStack
    variables: tuple[str, ...]
    scenarios: Mapping[str, Mapping[str, str]]
    """The baseline first. For each, the stack's name for the variables that it replaces."""
    groups: Mapping[str, Sequence[str]] | None
    """The scenarios of each group. Without --scenarios it is None, and all are averaged together."""
    output: Path
    scale: str
    clamp: bool
    novelty: bool
    thresholds: tuple[str, ...]
    """The maps show the last."""
    area: StudyArea | None
    near_records_km: float | None
    dispersal_km: float | None
    zones: "Zones | None"
    tags: Mapping[str, str]
    threads: int

    def disperses_in(self, scenario: str) -> bool:
        return self.dispersal_km is not None and scenario != BASELINE
