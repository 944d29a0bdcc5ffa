"""Telling the user each species' warnings and notes, without letting many species flood the terminal."""

from collections.abc import Iterable, Iterator, Sequence

from maxent_sdm.analysis.concerns import CONCERNS
from maxent_sdm.notices import Notice, detail, listed, tell
from maxent_sdm.records.flags import FLAGGED_RECORDS
from maxent_sdm.store.results import SpeciesResult

_MOST_TOLD_SINGLY = 3
_MOST_LISTED = 6


def named_notices(results: Iterable[SpeciesResult]) -> Iterator[Notice]:
    """The species' notices, each after its name."""
    for result in results:
        name = result.summary.species
        outcome = {"fitted": "", "skipped": " was skipped", "failed": " failed"}[result.summary.status]
        for notice in result.notices:
            if notice.code != FLAGGED_RECORDS:  # the study has warned of all species' at once
                yield notice._replace(text=f"{name}{outcome}: {notice.text}", species=name)


def announce(results: Iterable[SpeciesResult]) -> None:
    """Tell the notices kind by kind, warnings first. A kind that many species have makes one message."""
    kinds: dict[tuple[int, str], list[Notice]] = {}
    for notice in sorted(named_notices(results), key=lambda each: -each.level):
        kinds.setdefault((notice.level, notice.code or notice.text), []).append(notice)
    for notices in kinds.values():
        species = list(dict.fromkeys(each.species for each in notices))
        if len(species) <= _MOST_TOLD_SINGLY:
            for notice in notices:
                tell(notice)
        else:
            tell(notices[0]._replace(text=_for_many(notices[0], species), species=""))
            detail("\n".join(each.text for each in notices))


def _for_many(first: Notice, species: Sequence[str]) -> str:
    if concern := CONCERNS.get(first.code):
        return (
            f"{concern.title}, for {len(species):,} species: {listed(species, _MOST_LISTED)}. {concern.advice} "
            f"In summary.csv, they have the concern {concern.code}."
        )
    return (
        f"{first.text} The same kind of message applies to {len(species) - 1:,} more species: "
        f"{listed(species[1:], _MOST_LISTED)}. --verbose shows each."
    )
