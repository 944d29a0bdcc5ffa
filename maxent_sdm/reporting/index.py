"""The index of a run: every species, and what became of it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from maxent_sdm.analysis.result import Outcome, Result, Unfitted, fitted_among
from maxent_sdm.notices import Notice, warnings_in
from maxent_sdm.reporting.page import write_page
from maxent_sdm.reporting.species.content import status_counts
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.run_record import RunRecord

MOST_MAPS = 12
_MOST_MAP_BYTES = 2_000_000


class Scoring(NamedTuple):
    """How species were scored. Only those scored alike share a table."""

    on_survey: bool = False
    group: str = ""
    """The value of --group-column, if it decided which sites the records were scored against."""
    random_folds: bool = False
    """Spatial folds were asked for, and could not be formed."""


def write_index(
    path: Path,
    outcomes: Sequence[Outcome],
    settings: Settings,
    record: RunRecord,
    *,
    notices: Sequence[Notice],
    pages: Mapping[str, str],
    maps: Mapping[str, str],
) -> None:
    """`notices` are the run's own. `pages` and `maps` have the addresses of the species' pages and first maps."""
    fitted = fitted_among(outcomes)
    is_small = sum(map(len, maps.values())) <= _MOST_MAP_BYTES
    write_page(
        path,
        "index.html",
        fitted=fitted,
        tables=by_scoring(fitted, settings),
        unfitted=[outcome for outcome in outcomes if isinstance(outcome, Unfitted)],
        statuses=Counter(outcome.status for outcome in outcomes),
        pages=pages,
        maps={species: address for species, address in maps.items() if address and is_small},
        concern_counts=Counter((concern.code, concern.title) for one in fitted for concern in one.concerns or ()),
        settings=settings,
        warnings=warnings_in(notices),
        decisions=[notice for notice in notices if notice.done],
        record=record.provenance,
        records=status_counts(record.records),
        survey_rows=status_counts(record.survey_rows),
    )


def by_scoring(results: Sequence[Result], settings: Settings) -> dict[Scoring, list[Result]]:
    """A species that has no scores goes with those that would have been scored alike."""
    by_group = settings.reference == "target-group" or (settings.estimates_effort and settings.reference == "effort")
    spatial = any(result.validation and result.validation.block_km for result in results)
    tables = defaultdict(list)
    for result in results:
        if result.data.survey_sites:
            scoring = Scoring(on_survey=True)
        else:
            unblocked = spatial and (cv := result.validation) is not None and not cv.block_km and cv.loo_p is None
            scoring = Scoring(group=(by_group and result.group) or "", random_folds=unblocked)
        tables[scoring].append(result)
    return dict(sorted(tables.items()))
