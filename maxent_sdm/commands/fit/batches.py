"""Which species of a study are fitted, in which batches, and why the others are not."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from maxent_sdm.commands.fit.announcing import announce
from maxent_sdm.errors import InputError
from maxent_sdm.notices import Notice, counted, listed, warn
from maxent_sdm.store.results import SpeciesResult, Status, SummaryRow
from maxent_sdm.study.study import SpeciesData, Study

_MOST_NAMED = 5


@dataclass(frozen=True, eq=False)
class Batch:
    species: Sequence[SpeciesData]
    """Ready to be fitted. The last batch may have none."""
    set_aside: Sequence[SpeciesResult]
    """Those that were found, since the batch before, not to be."""


def candidates(study: Study, fewest_records: int) -> list[SpeciesData]:
    """The species that will be fitted, unless --buffer leaves them too little."""
    return [each for each in study.species if _set_aside(each, fewest_records) is None]


def batches_to_fit(study: Study, fewest_records: int) -> Iterator[Batch]:
    """Every species is in one batch. If none can be fitted, this call raises the error, before anything is written."""
    batches = _batches(study, fewest_records)
    first = next(batches)
    if not first.species:
        failed_first = sorted((each.summary for each in first.set_aside), key=lambda row: row.status != "failed")
        reasons = [f"{row.species}: {row.message}" for row in failed_first[:_MOST_NAMED]]
        raise InputError("\n  ".join(["No species can be fitted.", *reasons]))
    return chain([first], batches)


def _batches(study: Study, fewest_records: int) -> Iterator[Batch]:
    def set_aside(species: Iterable[SpeciesData]) -> list[SpeciesResult]:
        return [result for each in species if (result := _set_aside(each, fewest_records))]

    waiting = set_aside(study.species)
    for drawn in study.batches(candidates(study, fewest_records)):
        waiting += set_aside(drawn)
        if ready := [each for each in drawn if each.refusal is None]:
            yield Batch(ready, waiting)
            waiting = []
    if waiting:
        yield Batch([], waiting)


def _set_aside(species: SpeciesData, fewest_records: int) -> SpeciesResult | None:
    count = len(species.data.presences)
    if count < fewest_records and not species.data.survey_alone:
        reason = f"It has {counted(count, 'usable record')} and needs {fewest_records}."
        dropped = ", ".join(f"{number:,} {status}" for status, number in species.dropped.items())
        return unfitted(species, "skipped", f"{reason} Dropped: {dropped}." if dropped else reason)
    return None if species.refusal is None else unfitted(species, "failed", species.refusal)


def unfitted(species: SpeciesData, status: Status, reason: str) -> SpeciesResult:
    summary = SummaryRow(species=species.name, status=status, presences=len(species.data.presences), message=reason)
    return SpeciesResult(summary, [Notice(logging.WARNING, reason, status, species.name)])


def announce_set_aside(results: Sequence[SpeciesResult], fewest_records: int) -> None:
    """Tell the user why. Several skipped species make one message."""
    skipped = [each.summary.species for each in results if each.summary.status == "skipped"]
    if several := len(skipped) > 1:
        warn(
            f"{len(skipped):,} species were skipped, because each has fewer than {fewest_records} usable records: "
            f"{listed(skipped, _MOST_NAMED + 1)}. sdm check shows what became of their records.",
            "skipped",
        )
    announce(each for each in results if not (several and each.summary.status == "skipped"))
