"""Workers on a dask.distributed cluster that shares this machine's file system."""

import logging
import queue
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from threadpoolctl import threadpool_limits

from maxent_sdm.atomic import Workspace, workspace
from maxent_sdm.commands.workers import Item, Result, Shared, Workers, passed_on, run_task
from maxent_sdm.errors import InputError, RunError, WorkerLost
from maxent_sdm.notices import note
from maxent_sdm.version import __version__

CONNECT_SECONDS = 10
PATIENCE_SECONDS = 3600
"""How long to wait while the scheduler has no worker, as when jobs are still in a batch queue."""
_POLL_SECONDS = 2


@contextmanager
def connected(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            '--scheduler needs Dask. In a clone of sdm, install it with: pip install ".[cluster]"'
        ) from error
    # Dask logs tracebacks for the faults that are explained below.
    for name in ("distributed", "distributed.client", "tornado"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Start one with 'dask scheduler' and give the address "
            "that it prints, or leave out --scheduler to run on this machine."
        ) from error
    try:
        yield _Cluster(client, address)
    finally:
        with suppress(OSError):  # the scheduler may be gone
            client.close()


class _Cluster(Workers):
    remote = True

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        with self._talking():
            self.size = max(2, sum(client.nthreads().values()))  # more may join later

    def map(
        self, function: Callable[[Shared, Item], Result], shared: Shared, items: Iterable[Item]
    ) -> Iterator[tuple[Item, Result]]:
        listed = list(items)
        if not listed:
            return
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        with self._talking():
            # Submitted rather than scattered, so that the scheduler can restore it when the worker that held it dies.
            parcel = self._client.submit(_Parcel((function, shared, workspace.get(), listed)), pure=False)
            futures = self._client.map(
                _run_remotely, range(len(listed)), parcel=parcel, version=__version__, pure=False
            )
            item_of = {future.key: item for future, item in zip(futures, listed, strict=True)}
            for future in futures:
                future.add_done_callback(finished.put)
        for _ in listed:
            future = self._next(finished)
            yield item_of[future.key], passed_on(self._result(future))

    def _next(self, finished: "queue.SimpleQueue[Any]") -> Any:
        alone_since = None
        while True:
            try:
                return finished.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                pass
            if self._has_workers():
                alone_since = None
            elif alone_since is None:
                alone_since = time.monotonic()
                note(f"Waiting for a worker to join the scheduler at {self._address}.")
            elif time.monotonic() - alone_since > PATIENCE_SECONDS:
                raise self._failure(f"it had no worker for {PATIENCE_SECONDS // 60} minutes")

    def _has_workers(self) -> bool:
        with self._talking():
            return bool(self._client.nthreads())

    def _result(self, future: Any) -> Any:
        from distributed import KilledWorker

        with self._talking():
            if future.status != "error":
                return future.result()
            error = future.exception()
        if isinstance(error, KilledWorker):
            raise self._failure("a task killed every worker that tried it, most likely for lack of memory") from error
        if isinstance(error, ImportError):
            raise self._failure(f"a worker lacks sdm or a package that it needs ({error})") from error
        raise error

    @contextmanager
    def _talking(self) -> Iterator[None]:
        """Around every call to the scheduler, since Dask has no one exception for a lost connection."""
        try:
            yield
        except Exception as error:
            raise self._failure(f"contact with the scheduler failed ({type(error).__name__}: {error})") from error

    def _failure(self, cause: str) -> RunError:
        return WorkerLost(f"The cluster at {self._address} did not finish: {cause}. Check the cluster")


class _Parcel:
    """Hides the shared data from Dask, which would search it for tasks."""

    def __init__(self, contents: tuple[Callable[[Any, Any], Any], Any, Workspace | None, list[Any]]) -> None:
        self.contents = contents

    def __call__(self) -> "_Parcel":
        return self


def _run_remotely(position: int, parcel: _Parcel, version: str) -> Any:
    if version != __version__:
        raise RunError(f"A worker has sdm {__version__}, but this is {version}. Install one version everywhere.")
    threadpool_limits(1, "blas")
    function, shared, space, items = parcel.contents
    if space is not None:
        space = space._replace(is_cancelled=_is_cancelled)
    return run_task(function, shared, space, items[position])


def _is_cancelled() -> bool:
    """Whether this thread's task has lost its client. Dask cannot stop a task that has started, and only marks it."""
    from distributed import get_worker

    worker = get_worker()
    return worker.state.tasks[worker.get_current_task()].state == "cancelled"
