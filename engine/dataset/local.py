"""Lots of samples on this machine's cores."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Generic

from ruyi.engine.dataset.batches import chunk_size, layer_sizes
from ruyi.engine.dataset.cores import MOST_THREADS, core_count, thread_pool
from ruyi.engine.dataset.job import Job, Pending, R, Reduced, chunks_of, reduce_chunk
from ruyi.engine.dataset.workers import Workers, pack
from ruyi.engine.formats.inputs import SampleSet

_VALUES_A_LAYER_FOR_A_THREAD = 20_000
_VALUES_FOR_TWO_THREADS = 200_000
"""In all layers. Chains of small ones take long enough for another thread to use the GIL meanwhile."""
_SECONDS_FOR_A_LOT = 0.15
"""Handing one to a worker takes a few turns at the GIL, of 5 ms each."""
_SECONDS_FOR_AN_ESTIMATE = 0.05
_SECONDS_TO_SEE_WAITING = 0.5
"""The first samples also wait for each other's kernels to be prepared."""
_SECONDS_OF_A_QUICK_SAMPLE = 0.0125
"""A slower one is mostly kernels, which threads share out with less memory."""
_SECONDS_OF_A_SLOW_SAMPLE, _SECONDS_OF_WAITING = 0.05, 0.5
"""In between, it depends on how long the threads have yet to wait for the GIL. They lose twice as much again to it."""
_SECONDS_WORTH_WORKERS = 1.5
"""One takes about half a second to start."""


class LocalPool(Generic[R]):
    """Threads, which hand their lots to worker processes where many quick samples are left."""

    def __init__(self, job: Job[R], samples: SampleSet, most: int) -> None:
        self._job, self._samples, self._chunk = job, samples, chunk_size(samples)
        width = max(1, min(core_count(), MOST_THREADS, most, -(-len(samples) // self._chunk)))
        # Each further thread would have to run a whole sequence to reach its own samples.
        self.width = 1 if samples.timeline is not None else width
        self._own, self._stopping = threading.local(), threading.Event()
        self._turns = threading.Semaphore(_computing_at_once(samples))
        self._executor = thread_pool(self.width, "ruyi-samples")
        self._workers: Workers[list[range], list[Reduced[R]]] | None = None
        self._timed_seconds, self._elapsed_seconds, self._timed_samples = 0.0, 0.0, 0

    def lot_size(self, left: int) -> int:
        if self._timed_seconds < _SECONDS_FOR_AN_ESTIMATE or self.width == 1:
            return self._chunk
        each = self._timed_seconds / self._timed_samples
        if self._workers is None and self._is_worth_workers(each, left):
            self._workers = Workers(pack(partial(_reducer, self._job, replace(self._samples))), self.width - 1)
        if self._workers is None:
            return self._chunk
        return self._chunk * max(int(min(_SECONDS_FOR_A_LOT / each, left / (2 * self.width))) // self._chunk, 1)

    def submit(self, lot: range) -> Pending[R]:
        future = self._executor.submit(self._run, lot)

        def wait(seconds: float) -> list[Reduced[R]] | None:
            try:
                return future.result(seconds)
            except TimeoutError:
                return None

        return wait

    def close(self) -> None:
        self._stopping.set()
        if self._workers:
            self._workers.stop()
        self._executor.shutdown()
        if self._workers:
            self._workers.close()

    def _is_worth_workers(self, each: float, left: int) -> bool:
        if each * left <= _SECONDS_WORTH_WORKERS or each >= _SECONDS_OF_A_SLOW_SAMPLE:
            return False
        waiting = (self._elapsed_seconds / self._timed_samples - each) * left
        is_waiting = self._timed_seconds > _SECONDS_TO_SEE_WAITING and waiting > _SECONDS_OF_WAITING
        return each < _SECONDS_OF_A_QUICK_SAMPLE or is_waiting

    def _run(self, lot: range) -> list[Reduced[R]]:
        chunks = chunks_of(lot, self._chunk)
        return (self._workers and self._workers.run(chunks)) or list(map(self._run_here, chunks))

    def _run_here(self, chunk: range) -> Reduced[R]:
        own, stopping, began, clock = self._own, self._stopping, time.thread_time(), time.perf_counter()
        if is_first := not hasattr(own, "work"):
            own.work = self._job.start()
        stimuli = [self._samples.read_or_error(index) for index in chunk if not stopping.is_set()]
        with self._turns:
            found = reduce_chunk(own.work, stimuli, stopping.is_set)
        if not is_first:
            self._timed_samples += len(chunk)
            self._timed_seconds += time.thread_time() - began
            self._elapsed_seconds += time.perf_counter() - clock
        return found


def _reducer(job: Job[R], samples: SampleSet) -> Callable[[list[range]], list[Reduced[R]]]:
    """In a worker: from chunks to the result of each."""
    work = job.start()
    reduce_chunk(work, [samples.read_or_error(0)])  # The first run prepares, which would hold up the others.
    return lambda chunks: [reduce_chunk(work, list(map(samples.read_or_error, chunk))) for chunk in chunks]


def _computing_at_once(samples: SampleSet) -> int:
    """Between kernels a thread needs the GIL, and passing it round costs more than a small layer takes.

    So small models run on fewer threads, while the others read and decode the next samples.
    """
    sizes = [size for model in samples.models for size in layer_sizes(model)]
    by_layer = 1 + sum(sizes) // max(len(sizes), 1) // _VALUES_A_LAYER_FOR_A_THREAD
    return max(by_layer, 2) if sum(sizes) >= _VALUES_FOR_TWO_THREADS else by_layer
