"""Chunks of samples on a Dask cluster. Models and samples travel with the tasks, so workers need no shared disk."""

import pickle
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Generic

from ruyi.engine.dataset.batches import chunk_size
from ruyi.engine.dataset.job import Job, Pending, Pool, R, Reduced, reduce_chunk
from ruyi.engine.formats.inputs import SampleSet, Stimulus
from ruyi.engine.support.errors import RuyiError

_CONNECT_SECONDS = 10
_SECONDS_WITHOUT_WORKERS = 30
_HINT = "Start `dask scheduler`, and `dask worker ADDRESS` on machines that have this version of Ruyi."

_own = threading.local()


class _Cluster(Generic[R]):
    def __init__(self, submit: Callable[[range], Pending[R]], width: int, chunk: int) -> None:
        self._submit, self.width, self._chunk = submit, width, chunk

    def lot_size(self, left: int) -> int:
        return self._chunk

    def submit(self, lot: range) -> Pending[R]:
        return self._submit(lot)


def _unchanged(packed: bytes) -> bytes:
    return packed


def _run_chunk(key: str, packed_job: bytes, chunk: Sequence[Stimulus | RuyiError]) -> Reduced[Any] | RuyiError:
    """Each worker thread keeps the last job that it started. Bad input is a result, so Dask does not log it."""
    try:
        if getattr(_own, "key", None) != key:
            _own.work = pickle.loads(packed_job).start()
            _own.key = key
        return reduce_chunk(_own.work, chunk)
    except RuyiError as error:
        return error


@contextmanager
def cluster(job: Job[R], samples: SampleSet, address: str) -> Iterator[Pool[R]]:
    with _connect(address) as client:
        key = uuid.uuid4().hex
        # A task and not scattered data: the scheduler can make it again when the worker that held it dies.
        shared = client.submit(_unchanged, pickle.dumps(job), key=f"ruyi-job-{key}")
        last_worker_seen = time.monotonic()

        def submit(chunk: range) -> Pending[R]:
            items = tuple(samples.read_or_error(index) for index in chunk)
            future = client.submit(_run_chunk, key, shared, items, key=f"ruyi-chunk-{key}-{chunk.start}")
            return lambda seconds: wait(future, seconds)

        def wait(future: Any, seconds: float) -> list[Reduced[R]] | None:
            nonlocal last_worker_seen
            try:
                try:
                    result: Reduced[R] | RuyiError = future.result(seconds)
                except TimeoutError:
                    if client.nthreads():
                        last_worker_seen = time.monotonic()
                    elif time.monotonic() - last_worker_seen > _SECONDS_WITHOUT_WORKERS:
                        raise ConnectionError("it has no workers") from None
                    return None
            except Exception as error:  # Dask raises its own kinds, and passes on the workers'.
                raise RuyiError(f"the cluster at {address} failed: {error!r}", _HINT) from error
            if isinstance(result, RuyiError):
                raise result
            last_worker_seen = time.monotonic()
            return [result]

        yield _Cluster(submit, max(sum(client.nthreads().values()), 2), chunk_size(samples))


def _connect(address: str) -> Any:
    try:
        import dask
        import distributed
    except ImportError:
        raise RuyiError("--scheduler needs Dask", 'Install Ruyi with its extra: pip install ".[cluster]".') from None
    try:
        # Dask warns about large tasks; ours are large on purpose.
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "2GB"})
        return distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise RuyiError(f"no Dask scheduler answers at {address} ({error})", _HINT) from None
