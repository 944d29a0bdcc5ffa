"""Telling the user each species' warnings and notes, without letting many species flood the terminal."""

from collections.abc import Iterable, Iterator, Sequence

from maxent_sdm.analysis.result import Outcome, Unfitted, fitted_among
from maxent_sdm.notices import Notice, detail, listed, tell, warn

_MOST_TOLD_SINGLY = 3
_MOST_LISTED = 6
_AFTER_THE_NAME = {"fitted": "", "skipped": " was skipped", "failed": " failed"}


def named_notices(outcomes: Iterable[Outcome]) -> Iterator[Notice]:
    """The species' notices, each after its name."""
    for outcome in outcomes:
        for notice in outcome.told:
            text = f"{outcome.species}{_AFTER_THE_NAME[outcome.status]}: {notice.text}"
            yield notice._replace(text=text, species=outcome.species)


def announce(outcomes: Sequence[Outcome]) -> None:
    """Tell the notices kind by kind, warnings first. A kind that many species have makes one message."""
    concerns = {concern.code: concern for result in fitted_among(outcomes) for concern in result.concerns or ()}
    kinds: dict[tuple[int, str], list[Notice]] = {}
    for notice in sorted(named_notices(outcomes), key=lambda notice: -notice.level):
        kinds.setdefault((notice.level, notice.code or notice.text), []).append(notice)
    for notices in kinds.values():
        first, species = notices[0], list(dict.fromkeys(notice.species for notice in notices))
        if len(species) <= _MOST_TOLD_SINGLY:
            for notice in notices:
                tell(notice)
            continue
        if concern := concerns.get(first.code):
            text = (
                f"{concern.title}, for {len(species):,} species: {listed(species, _MOST_LISTED)}. {concern.advice} "
                f"In summary.csv, they have the concern {concern.code}."
            )
        else:
            text = (
                f"{first.text} The same kind of message applies to {len(species) - 1:,} more species: "
                f"{listed(species[1:], _MOST_LISTED)}. --verbose shows each."
            )
        tell(first._replace(text=text, species=""))
        detail("\n".join(notice.text for notice in notices))


def announce_set_aside(set_aside: Sequence[Unfitted], fewest_records: int) -> None:
    """Tell the user why these species are not fitted. Several skipped species make one message."""
    skipped = [unfitted.species for unfitted in set_aside if unfitted.status == "skipped"]
    if len(skipped) > 1:
        warn(
            f"{len(skipped):,} species were skipped, because each has fewer than {fewest_records} usable records: "
            f"{listed(skipped, _MOST_LISTED)}. sdm check shows what became of their records.",
            "skipped",
        )
        set_aside = [unfitted for unfitted in set_aside if unfitted.status != "skipped"]
    announce(set_aside)
