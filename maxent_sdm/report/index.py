"""The index of a run: every species, and what became of it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from maxent_sdm.data.arrays import Row
from maxent_sdm.records.rules import STATUSES
from maxent_sdm.report.figure_files import FIGURES_FOLDER
from maxent_sdm.report.page import svg_address, write_page
from maxent_sdm.settings.settings import Settings

_MOST_MAPS = 12
_MOST_MAP_BYTES = 2_000_000


@dataclass(frozen=True)
class IndexEntry:
    summary: Row
    """The species' row of summary.csv."""
    warnings: Sequence[str]
    notes: Sequence[str]
    has_page: bool


def write_index(
    path: Path,
    entries: Sequence[IndexEntry],
    settings: Settings,
    record: Mapping[str, Any],
    record_counts: Mapping[str, int],
) -> None:
    """`record` is run.json, with the warnings that are not one species' own. `record_counts` is by status."""
    fitted = [each for each in entries if each.summary["status"] == "fitted"]
    write_page(
        path,
        "index.html",
        fitted=fitted,
        unfitted=[each.summary for each in entries if each.summary["status"] != "fitted"],
        statuses=Counter(each.summary["status"] for each in entries),
        maps=_maps(path.parent, fitted),
        settings=settings,
        record=record,
        fates=[(status, count, STATUSES.get(status, "")) for status, count in record_counts.items() if count],
    )


def _maps(run: Path, fitted: Sequence[IndexEntry]) -> list[tuple[Row, str]]:
    """Each species' map, when they are few and small enough to show them all."""
    if len(fitted) > _MOST_MAPS or not all(each.has_page for each in fitted):
        return []
    files = [run / each.summary["folder"] / FIGURES_FOLDER / "suitability.svg" for each in fitted]
    if not all(file.is_file() for file in files) or sum(file.stat().st_size for file in files) > _MOST_MAP_BYTES:
        return []
    return [(each.summary, svg_address(file.read_text("utf-8"))) for each, file in zip(fitted, files, strict=True)]
