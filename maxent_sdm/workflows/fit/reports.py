"""The reports of a run."""

from collections.abc import Mapping
from typing import Any

from maxent_sdm.workflows.fit.species import FitJob, SpeciesResult
from maxent_sdm.workflows.study import Study
from maxent_sdm.workflows.workers import Workers

FIGURE_FILES: tuple[str, ...] = ()
"""Every file that a species' report may write under its folder, besides report.html."""


def write_reports(
    job: FitJob, study: Study, results: Mapping[str, SpeciesResult], record: Mapping[str, Any], workers: Workers
) -> None:
    """Write the report of each fitted species that lacks one, then the run's index. `record` is run.json."""
