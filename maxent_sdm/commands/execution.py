"""The workers that --jobs and --scheduler ask for."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

from maxent_sdm.commands.workers import Processes, Workers
from maxent_sdm.settings.execution import Execution


@contextmanager
def open_workers(execution: Execution) -> Iterator[Workers]:
    # One BLAS thread everywhere, so that no number depends on how the work is split.
    with threadpool_limits(1, "blas"), execution.in_force():
        if execution.scheduler is not None:
            from maxent_sdm.commands.cluster import connected

            with connected(execution.scheduler) as cluster:
                yield cluster
        else:
            yield Processes(execution.cores) if execution.cores > 1 else Workers()
