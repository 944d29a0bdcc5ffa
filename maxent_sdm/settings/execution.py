"""How work is run. None of this changes a number."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from maxent_sdm.errors import InputError
from maxent_sdm.settings.options import RUNNING, SWITCH, TEXT, Options, whole

_enclosing_jobs: ContextVar[int | None] = ContextVar("jobs", default=None)


@dataclass(frozen=True, kw_only=True)
class Execution(Options):
    jobs: int | None = RUNNING(None, whole(1), "Number of cores to use.  [default: all available]", "N")
    scheduler: str | None = RUNNING(
        None, TEXT, "Run on this Dask scheduler (tcp://HOST:8786), over a shared file system.", "ADDRESS"
    )
    overwrite: bool = RUNNING(False, SWITCH, "Replace earlier results in --output.")
    resume: bool = RUNNING(False, SWITCH, "Finish an interrupted run; finished species are not refitted.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.overwrite and self.resume:
            raise InputError("--overwrite starts again and --resume carries on. Give only one of them.")

    @contextmanager
    def in_force(self) -> Iterator[None]:
        """Inside the block, work that is given no `jobs` of its own, such as reading rasters, keeps to these."""
        token = _enclosing_jobs.set(self.cores)
        try:
            yield
        finally:
            _enclosing_jobs.reset(token)

    @property
    def cores(self) -> int:
        if (jobs := self.jobs or _enclosing_jobs.get()) is not None:
            return jobs
        # Under SLURM or taskset, a process may use fewer cores than the machine has.
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
