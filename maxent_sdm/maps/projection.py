"""One batch of species, projected in one pass over the layers. It may run on another machine."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from maxent_sdm.data.arrays import Floats
from maxent_sdm.layers.geotiff import MapFile
from maxent_sdm.maps.engine import Block, Put, write_maps
from maxent_sdm.maps.findings import LayerSampler, Sample
from maxent_sdm.maps.plan import Plan
from maxent_sdm.maps.ranges import Ground
from maxent_sdm.maps.results import SpeciesSummary
from maxent_sdm.maps.species_maps import SpeciesMaps, Totals


@dataclass(frozen=True, eq=False)
class Batch:
    species: Sequence[SpeciesMaps]
    richness: Mapping[str, MapFile]
    """Where to write this batch's count of species, by scenario."""
    samples_layers: bool


@dataclass(frozen=True, eq=False)
class BatchResult:
    species: list[SpeciesSummary]
    sample: Sample


@dataclass(frozen=True, eq=False)
class _Tally:
    totals: list[Totals]
    taken: dict[tuple[str, str], Floats]
    in_study_area: bool


def project_batch(plan: Plan, batch: Batch) -> BatchResult:
    return _Pass(plan, batch).run()


class _Pass:
    def __init__(self, plan: Plan, batch: Batch) -> None:
        self._plan, self._batch, self._sampler = plan, batch, LayerSampler(plan)
        self._totals: list[Totals] = [defaultdict(float) for _ in batch.species]
        self._in_study_area = False

    def run(self) -> BatchResult:
        plan, batch = self._plan, self._batch
        files = [*batch.richness.values(), *(file for maps in batch.species for file in maps.files)]
        shared = set.intersection(*(set(maps.names) for maps in batch.species))
        needs = shared.difference(*plan.scenarios.values())
        write_maps(
            plan.stack, files, self._paint, needs=needs, jobs=plan.threads, gather=self._gather, check=self._check
        )
        summaries = [maps.summary(totals) for maps, totals in zip(batch.species, self._totals, strict=True)]
        return BatchResult(summaries, self._sampler.result())

    def _paint(self, block: Block, put: Put) -> _Tally:
        ground, size = Ground(self._plan, block), block.window.height * block.window.width
        taken = self._sampler.take(block) if self._batch.samples_layers else {}
        counts = {name: np.zeros(size, np.int32) for name in self._batch.richness}
        known = {name: ground.counted.copy() for name in self._batch.richness}
        totals: list[Totals] = [defaultdict(float) for _ in self._batch.species]
        for maps, own_totals in zip(self._batch.species, totals, strict=True):
            painted = maps.paint(block, ground, put, own_totals)
            for name in counts:
                counts[name] += np.asarray(painted[name].present)
                known[name] &= painted[name].mapped  # a count that lacks a species would pass for a true one
        for name, file in self._batch.richness.items():
            put(file, known[name], counts[name][known[name]])
        return _Tally(totals, taken, self._plan.area is None or bool(ground.counted.any()))

    def _gather(self, tally: _Tally) -> None:
        self._sampler.add(tally.taken)
        self._in_study_area |= tally.in_study_area
        for totals, in_window in zip(self._totals, tally.totals, strict=True):
            for key, amount in in_window.items():
                totals[key] += amount

    def _check(self) -> None:
        if self._plan.area is not None and not self._in_study_area:
            raise self._plan.area.holds_no_data()
