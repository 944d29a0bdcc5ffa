"""The background that species are fitted against: over the whole study area, or within --buffer of their records."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from maxent_sdm import notices
from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.records.records import Records
from maxent_sdm.study.effort import require_some_effort
from maxent_sdm.study.folds import UserFolds
from maxent_sdm.study.inputs import Inputs
from maxent_sdm.study.target_group import REFUSED_SHARE, WARNED_SHARE
from maxent_sdm.study.variables import check_variables

if TYPE_CHECKING:
    from maxent_sdm.study.drawn_background import Draw

NO_SITES = Sites(np.empty(0), np.empty(0), {})
_VALUES_AT_ONCE = 2_000_000


class Background:
    """A table's points or cells drawn from the layers. It is empty for a study that has no variables."""

    def __init__(self, inputs: Inputs, folds: UserFolds, buffer: float | None) -> None:
        self._source, self._folds, self.buffer = inputs.background, folds, buffer
        self._drawn: dict[Draw | None, Sites] = {}
        self.whole = self.of(self.draw_for(0))
        """That of a species with few records and no buffer."""
        if self._source is None:
            return
        if inputs.environment.effort is not None:
            require_some_effort(self.whole, inputs.environment.effort.source)
        check_variables(inputs.variables, self.whole.values, from_table=inputs.layers is None)

    def draw_for(self, records: int, land_only: bool = False) -> Draw | None:
        """None unless the background is drawn from layers."""
        if self._source is None or isinstance(self._source, Records):
            return None
        return self._source.draw_for(records, land_only)

    def find_land(self, records: Records, on_land: Sequence[bool]) -> None:
        """Get ready to leave out the sea for the species that are `on_land`, if the layers cover it."""
        if self._source is not None and not isinstance(self._source, Records) and any(on_land):
            rows = records.kept & records.table.species.spread(on_land, False)
            self._source.find_land((records.x[rows], records.y[rows]))

    def of(self, draw: Draw | None) -> Sites:
        """Over the whole study area. Species with the same draw get the very same object."""
        if draw not in self._drawn:
            source = self._source
            if isinstance(source, Records):
                sites = source.sites(np.flatnonzero(source.kept), self._folds.of(source), numbered=True)
                self._drawn[draw] = sites.ordered()
            elif source is not None and draw is not None:
                self._drawn[draw] = self._folds.unassigned(source.whole(draw))
        return self._drawn.get(draw, NO_SITES)

    @property
    def shared(self) -> bool:
        """Whether species have their backgrounds from the start, rather than a few at a time."""
        return self.buffer is None or self._source is None

    @property
    def batch_size(self) -> int:
        """How many species' own backgrounds may be in memory together."""
        return max(_VALUES_AT_ONCE // (len(self.whole) * (len(self.whole.values) + 3)), 1)

    def within_buffers(self, batch: Sequence[TrainingData], draw: Draw | None) -> list[TrainingData]:
        """Give each species its own background and target group, which do not depend on the others in the batch."""
        km, source = self.buffer, self._source
        assert km is not None and source is not None
        if isinstance(source, Records) or draw is None:
            backgrounds = [_near(self.whole, data, km) for data in batch]
        else:
            drawn = source.around([data.presences for data in batch], km, draw)
            backgrounds = list(map(self._folds.unassigned, drawn))
        return [
            replace(data, background=sites, target_group=data.target_group and _near(data.target_group, data, km))
            for data, sites in zip(batch, backgrounds, strict=True)
        ]


def _near(sites: Sites, data: TrainingData, km: float) -> Sites:
    return sites.take(data.geometry.within(km, sites.x, sites.y, data.presences.x, data.presences.y))


def buffer_refusal(species: str, data: TrainingData, km: float) -> str | None:
    """Why the species cannot be fitted within a buffer of this width. A doubtful one gets a warning."""
    around = f"within --buffer {km:g} km of its records"
    for kind, sites in (("background", data.background), ("target-group", data.target_group)):
        if sites is not None and np.isin(sites.places, data.presences.places).all():
            return f"Apart from its own sites, no {kind} site lies {around}. Give a wider --buffer."
    if data.target_group is not None:
        share = np.mean(np.isin(data.target_group.places, data.presences.places))
        holds, fix = f"holds {share:.0%} of the target-group sites {around}", "a larger --target-group"
        if share > REFUSED_SHARE:
            return (
                f"It {holds}, so the correction would leave a flat map. Give a wider --buffer, {fix}, or --bias none."
            )
        if share > WARNED_SHARE:
            notices.warn(
                f"{species} {holds}, so the correction also removes much of its own signal. Give a wider --buffer, "
                f"or {fix}.",
                "dominates-target-group",
                species,
            )
    if data.background.effort is not None and not data.background.effort.any():
        return f"The sampling effort is zero everywhere {around}. Give a wider --buffer."
    return None
