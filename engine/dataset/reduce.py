"""Summing a job over samples. Chunks have a fixed size and merge in order, so the sum never depends on who did what."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

from ruyi.engine.dataset.cores import MOST_THREADS, SECONDS_BETWEEN_REPORTS, core_count
from ruyi.engine.dataset.job import Job, R, Reduced, reduce_chunk
from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.progress import Cancelled, Progress, no_progress, so_far

_CHUNK = 4
_VALUES_A_LAYER_FOR_A_THREAD = 20_000
_VALUES_FOR_TWO_THREADS = 200_000
"""In all layers. Chains of small ones take long enough for another thread to use the GIL meanwhile."""

Pending = Callable[[float], Reduced[R] | None]
"""Waits up to this many seconds for a chunk's result."""


def reduce_samples(
    job: Job[R],
    samples: SampleSet,
    what: str,
    progress: Progress = no_progress,
    *,
    keep_on_cancel: bool = False,
    most_threads: int = MOST_THREADS,
) -> Reduced[R]:
    """Runs on `samples.scheduler` if it is set, but for a sequence.

    Unreadable samples are skipped; if all are, that is an error. With `keep_on_cancel`, Cancel and Ctrl+C return what
    was done, provided that something was.
    """
    if samples.scheduler is None or samples.timeline is not None:
        pool = _threads(job, samples, most_threads)
    else:
        from ruyi.engine.dataset.cluster import cluster

        pool = cluster(job, samples, samples.scheduler)
    chunks = deque(range(start, min(start + _CHUNK, len(samples))) for start in range(0, len(samples), _CHUNK))
    result: Reduced[R] = Reduced()
    pending: deque[Pending[R]] = deque()
    with pool as (submit, width):
        try:
            while chunks or pending:
                progress(what, result.done + len(result.skipped), len(samples))
                while chunks and len(pending) < 2 * width:
                    pending.append(submit(chunks.popleft()))
                if (part := pending[0](SECONDS_BETWEEN_REPORTS)) is not None:
                    result += part
                    pending.popleft()
                    so_far(result)
        except (Cancelled, KeyboardInterrupt):
            if keep_on_cancel and result.done:
                return replace(result, cancelled=True)
            raise
    if result.skipped and not result.done:
        first = result.skipped[0]
        raise RuyiError(first.message.removeprefix("skipped: "), first.hint, first.path)
    return result


def _computing_at_once(samples: SampleSet) -> int:
    """Between kernels a thread needs the GIL, and passing it round costs more than a small layer takes.

    So small models run on fewer threads, while the others read and decode the next samples.
    """
    graphs = [model.graph for model in samples.models]
    sizes = [g.tensors[tensor].size for g in graphs for tensor in g.producers if tensor not in g.constants]
    by_layer = 1 + sum(sizes) // max(len(sizes), 1) // _VALUES_A_LAYER_FOR_A_THREAD
    return max(by_layer, 2) if sum(sizes) >= _VALUES_FOR_TWO_THREADS else by_layer


@contextmanager
def _threads(job: Job[R], samples: SampleSet, most: int) -> Iterator[tuple[Callable[[range], Pending[R]], int]]:
    width = max(1, min(core_count(), MOST_THREADS, most, -(-len(samples) // _CHUNK)))
    # Each further thread would have to run a whole sequence to reach its own samples.
    width = 1 if samples.timeline is not None else width
    own, stopping, turns = threading.local(), threading.Event(), threading.Semaphore(_computing_at_once(samples))

    def run(chunk: range) -> Reduced[R]:
        if not hasattr(own, "work"):
            own.work = job.start()
        stimuli = [samples.read_or_error(index) for index in chunk if not stopping.is_set()]
        with turns:
            return reduce_chunk(own.work, (stimulus for stimulus in stimuli if not stopping.is_set()))

    def submit(chunk: range) -> Pending[R]:
        future = executor.submit(run, chunk)

        def wait(seconds: float) -> Reduced[R] | None:
            try:
                return future.result(seconds)
            except TimeoutError:
                return None

        return wait

    with ThreadPoolExecutor(width, thread_name_prefix="ruyi-samples") as executor:
        try:
            yield submit, width
        finally:
            stopping.set()
