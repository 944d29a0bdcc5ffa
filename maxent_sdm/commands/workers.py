"""Running independent tasks in this process or in local worker processes."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from maxent_sdm import progress
from maxent_sdm.atomic import Workspace, working_in, workspace
from maxent_sdm.errors import WorkerLost
from maxent_sdm.notices import Notice, collected, tell

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers:
    """Runs tasks one after another in this process. Subclasses run them elsewhere, with the same results."""

    size = 1
    remote = False

    @property
    def threads(self) -> int:
        """For a pass over the layers. A cluster's `size` says nothing of the cores of any one machine."""
        return 1 if self.remote else self.size

    def map(
        self, function: Callable[[Shared, Item], Result], shared: Shared, items: Iterable[Item]
    ) -> Iterator[tuple[Item, Result]]:
        """Each item with `function(shared, item)`, as they finish. `shared` is sent to each worker once."""
        for item in items:
            yield item, function(shared, item)

    def spread(self, function: Callable[[Any], Any], items: Iterable[Any], label: str = "Working") -> list[Any]:
        """Like the built-in `map`: the results in the order of the items."""
        listed = list(items)
        results = dict(progress.tracked(self.map(_call_on, (function, listed), range(len(listed))), label, len(listed)))
        return [results[position] for position in range(len(listed))]

    def preloading(self, preload: Callable[[], object]) -> "Workers":
        """The same workers. If they are forked, this process calls `preload` while they work, for what comes next."""
        return self


def _call_on(shared: tuple[Callable[[Any], Any], Sequence[Any]], position: int) -> Any:
    return shared[0](shared[1][position])


def run_task(
    function: Callable[[Shared, Item], Result], shared: Shared, space: Workspace | None, item: Item
) -> tuple[Result, list[Notice]]:
    """In a worker: the task's result, with the notices that its caller must pass on."""
    progress.display.set(None)
    with working_in(space), collected(silent=True) as notices:
        return function(shared, item), notices


def passed_on(answer: tuple[Result, list[Notice]]) -> Result:
    for notice in answer[1]:
        tell(notice)
    return answer[0]


class Processes(Workers):
    def __init__(self, size: int, preload: Callable[[], object] | None = None) -> None:
        self.size, self._preload = size, preload

    def preloading(self, preload: Callable[[], object]) -> Workers:
        return Processes(self.size, preload) if _can_fork() else self

    def map(
        self, function: Callable[[Shared, Item], Result], shared: Shared, items: Iterable[Item]
    ) -> Iterator[tuple[Item, Result]]:
        listed = list(items)
        if len(listed) < (1 if self._preload else 2):
            yield from super().map(function, shared, listed)
            return
        import multiprocessing
        from concurrent.futures import as_completed
        from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

        context = multiprocessing.get_context("fork" if _can_fork() else "spawn")
        others = set(multiprocessing.active_children())
        size = min(self.size, len(listed), 61 if sys.platform == "win32" else self.size)
        with ProcessPoolExecutor(size, context, _start_worker, (function, shared, workspace.get())) as pool:
            try:
                futures = {pool.submit(_work_on, item): item for item in listed}
                if self._preload:
                    self._preload()
                for future in as_completed(futures):
                    yield futures.pop(future), passed_on(future.result())
            except BrokenProcessPool as error:
                raise WorkerLost("A worker process died, most likely for lack of memory. Lower --jobs") from error
            except BaseException:
                for worker in set(multiprocessing.active_children()) - others:
                    worker.terminate()
                raise


def _can_fork() -> bool:
    """Forking shares the data for free, but is safe only on Linux and while no other thread runs."""
    return sys.platform == "linux" and threading.active_count() == 1


_task: tuple[Callable[[Any, Any], Any], Any, Workspace | None]


def _start_worker(function: Callable[[Any, Any], Any], shared: Any, space: Workspace | None) -> None:
    global _task
    _task = function, shared, space
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threadpool_limits(1, "blas")
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """An orphan would go on writing to a folder that a resumed run now owns."""
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work_on(item: Any) -> tuple[Any, list[Notice]]:
    return run_task(*_task, item)
