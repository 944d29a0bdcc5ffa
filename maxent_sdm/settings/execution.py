"""How work is run. None of this changes a number."""

import os
from dataclasses import dataclass

from maxent_sdm.errors import InputError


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

    @property
    def cores(self) -> int:
        if self.jobs is not None:
            return self.jobs
        # Under SLURM or taskset, a process may use fewer cores than the machine has.
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
