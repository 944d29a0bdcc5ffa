"""Threads that are wholly gone once their pool is shut down, so that it is safe to fork."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


class ThreadPool(ThreadPoolExecutor):
    """Before Python 3.13, a joined thread still runs its libraries' clean-up, in which GDAL locks PROJ's database.

    A worker that was forked at that moment would wait for the lock for ever.
    """

    def __init__(self, size: int) -> None:
        started: list[int] = []
        super().__init__(size, initializer=lambda: started.append(threading.get_native_id()))
        self._started = started

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        super().shutdown(wait, cancel_futures=cancel_futures)
        # Only Linux has this folder, and workers are forked nowhere else.
        while wait and any(Path(f"/proc/self/task/{number}").exists() for number in self._started):
            time.sleep(1e-4)
