"""Where the fits of a search run: this machine's cores, or a Dask cluster."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager
from typing import Any

from joblib import ParallelBackendBase, parallel_config
from threadpoolctl import threadpool_limits

from hhv_codegen.errors import ToolError

_CONNECT_SECONDS = 10


class _ExecutorBackend(ParallelBackendBase):  # type: ignore[misc]
    """joblib's own Dask backend can hang when calls follow each other as quickly as a race's heats do."""

    supports_retrieve_callback = True

    def __init__(self, executor: Executor, threads: int) -> None:
        super().__init__(nesting_level=0)
        self.executor = executor
        self.threads = threads

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        # joblib runs a single job here, and not on the backend.
        return 1 if n_jobs == 1 else max(2, self.threads)

    def submit(self, func: Callable[[], Any], callback: Callable[[Future[Any]], None]) -> Future[Any]:
        future = self.executor.submit(func)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Future[Any]) -> Any:
        return future.result()


@contextmanager
def _cluster(address: str) -> Iterator[_ExecutorBackend]:
    try:
        import distributed
    except ImportError as error:
        raise ToolError("--dask needs Dask: pip install distributed") from error
    connect: Any = distributed.Client
    try:
        client = connect(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ToolError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        threads = sum(client.nthreads().values())
        if not threads:
            raise ToolError(f"The Dask cluster at {address} has no workers.")
        yield _ExecutorBackend(client.get_executor(pure=False), threads)


def _end_with(parent: int) -> None:
    """A worker ends by itself, since a process that is killed outright can tell it nothing."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.3)
        os._exit(1)

    # Windows never changes a parent's id, and may put a launcher in between.
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def workers(jobs: int | None = None, dask: str | None = None) -> Iterator[None]:
    """`jobs` processes (None: one for each core), or the cluster whose scheduler has the address `dask`."""
    with ExitStack() as stack:
        # Each fit is small: threads inside one only get in the way, and would change the order of its sums.
        stack.enter_context(threadpool_limits(1))
        if dask is None:
            watching = {"initializer": _end_with, "initargs": (os.getpid(),)}
            stack.enter_context(
                parallel_config("loky", n_jobs=jobs or -1, inner_max_num_threads=1, **watching)
            )
        else:
            stack.enter_context(parallel_config(stack.enter_context(_cluster(dask)), n_jobs=-1))
        yield
