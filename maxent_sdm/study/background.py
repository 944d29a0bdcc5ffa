"""The background that species are fitted against: over the whole study area, or within --buffer of their records."""

from collections.abc import Sequence

import numpy as np

from maxent_sdm import notices
from maxent_sdm.data.distance import Geometry
from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.records.records import Records
from maxent_sdm.study.effort import require_some_effort
from maxent_sdm.study.folds import UserFolds
from maxent_sdm.study.inputs import Inputs
from maxent_sdm.study.target_group import REFUSED_SHARE, WARNED_SHARE
from maxent_sdm.study.variables import check_variables


class Background:
    """A table's points or cells drawn from the layers. It is empty for a study that has no variables."""

    def __init__(self, inputs: Inputs, folds: UserFolds, buffer: float | None) -> None:
        self._source, self._folds, self._buffer = inputs.background, folds, buffer
        self._geometry = inputs.environment.frame.geometry
        if self._source is None:
            self.whole = Sites(np.empty(0), np.empty(0), {})
            return
        if isinstance(self._source, Records):
            self.whole = self._source.sites(np.flatnonzero(self._source.kept), folds.of(self._source))
        else:
            self.whole = folds.unassigned(self._source.whole())
        if inputs.environment.effort is not None:
            require_some_effort(self.whole, inputs.environment.effort.source)
        check_variables(inputs.variables, self.whole.values)

    def for_species(self, presences: Sequence[Sites]) -> list[Sites]:
        """The background of each set of presences. A set gets the same one whether it is asked for alone or not."""
        if self._buffer is None or self._source is None:
            return [self.whole] * len(presences)
        if isinstance(self._source, Records):
            return [near(self.whole, own, self._buffer, self._geometry) for own in presences]
        return [self._folds.unassigned(sites) for sites in self._source.around(presences, self._buffer)]


def near(sites: Sites, presences: Sites, km: float, geometry: Geometry) -> Sites:
    return sites.take(geometry.within(km, sites.x, sites.y, presences.x, presences.y))


def buffer_refusal(species: str, data: TrainingData, km: float) -> str | None:
    """Why the species cannot be fitted within a buffer of this width. A doubtful one gets a warning."""
    if not data.variables:
        return None
    around = f"within --buffer {km:g} km of its records"
    for kind, sites in (("background", data.background), ("target-group", data.target_group)):
        if sites is not None and (data.presences.positions_of(sites) >= 0).all():
            return f"No {kind} site that differs from the presences lies {around}. Give a wider --buffer."
    if data.target_group is not None:
        share = np.mean(data.presences.positions_of(data.target_group) >= 0)
        holds, fix = f"holds {share:.0%} of the target-group sites {around}", "a larger --target-group"
        if share > REFUSED_SHARE:
            return f"It {holds}, so the correction would leave a flat map. Give a wider --buffer, or {fix}."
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
