"""How work is run. None of this changes a number."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from maxent_sdm.errors import InputError

_enclosing_jobs: ContextVar[int | None] = ContextVar("jobs", default=None)


@dataclass(frozen=True, kw_only=True)
class Execution:
    jobs: int | None = None
    scheduler: str | None = None
    overwrite: bool = False
    resume: bool = False

    def __post_init__(self) -> None:
        if self.jobs is not None and (not isinstance(self.jobs, int) or self.jobs < 1):
            raise InputError(f"--jobs must be 1 or more, not {self.jobs!r}.")
        for name in ("overwrite", "resume"):
            if not isinstance(getattr(self, name), bool):
                raise InputError(f"{name} must be true or false, without quotes, not {getattr(self, name)!r}.")
        if not isinstance(self.scheduler, str | None):
            raise InputError(f"--scheduler must be an address such as tcp://HOST:8786, not {self.scheduler!r}.")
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
