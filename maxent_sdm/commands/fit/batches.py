"""Which species of a study are fitted, in which batches, and why the others are not."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal, TypeVar

from msgspec.structs import replace

from maxent_sdm.analysis.result import Cleaning, DataSummary, Outcome, Unfitted
from maxent_sdm.errors import InputError
from maxent_sdm.notices import counted
from maxent_sdm.study.study import SpeciesData, Study

_MOST_NAMED = 5
_Outcome = TypeVar("_Outcome", bound=Outcome)


@dataclass(frozen=True, eq=False)
class Batch:
    species: Sequence[SpeciesData]
    """Ready to be fitted. The last batch may have none."""
    set_aside: Sequence[Unfitted]
    """Those that were found, since the batch before, not to be."""


def candidates(study: Study, fewest_records: int) -> list[SpeciesData]:
    """The species that will be fitted, unless --buffer leaves them too little."""
    return [each for each in study.species if _set_aside(each, fewest_records) is None]


def batches_to_fit(study: Study, fewest_records: int) -> Iterator[Batch]:
    """Every species is in one batch. If none can be fitted, this call raises the error, before anything is written."""
    batches = _batches(study, fewest_records)
    first = next(batches)
    if not first.species:
        failed_first = sorted(first.set_aside, key=lambda one: one.status != "failed")
        reasons = [f"{one.species}: {one.message}" for one in failed_first[:_MOST_NAMED]]
        raise InputError("\n  ".join(["No species can be fitted.", *reasons]))
    return chain([first], batches)


def _batches(study: Study, fewest_records: int) -> Iterator[Batch]:
    def set_aside(species: Iterable[SpeciesData]) -> list[Unfitted]:
        return [result for each in species if (result := _set_aside(each, fewest_records))]

    waiting = set_aside(study.species)
    for drawn in study.batches(candidates(study, fewest_records)):
        waiting += set_aside(drawn)
        if ready := [each for each in drawn if each.refusal is None]:
            yield Batch(ready, waiting)
            waiting = []
    if waiting:
        yield Batch([], waiting)


def _set_aside(species: SpeciesData, fewest_records: int) -> Unfitted | None:
    count = len(species.data.presences)
    if species.too_few and species.refusal:
        return unfitted(species, "skipped", species.refusal)
    if count < fewest_records and not species.data.survey_alone:
        reason = f"It has {counted(count, 'usable record')} and needs {fewest_records}."
        dropped = ", ".join(f"{number:,} {status}" for status, number in species.dropped.items())
        return unfitted(species, "skipped", f"{reason} Dropped: {dropped}." if dropped else reason)
    return None if species.refusal is None else unfitted(species, "failed", species.refusal)


def unfitted(species: SpeciesData, status: Literal["skipped", "failed"], reason: str) -> Unfitted:
    data = DataSummary(records=len(species.data.presences))
    return Unfitted(species=species.name, status=status, message=reason, data=data)


def with_cleaning(outcome: _Outcome, species: SpeciesData) -> _Outcome:
    """The outcome with the species' place in the run, and with what became of its records."""
    overview = species.overview
    extent = overview.extent._asdict() if overview and overview.extent else {}
    removed = dict(overview.removed) if overview else {}
    outcome = replace(outcome, cleaning=Cleaning(dropped=dict(species.dropped), dropped_by_flag=removed, **extent))
    return outcome if isinstance(outcome, Unfitted) else replace(outcome, folder=species.folder, group=species.group)
