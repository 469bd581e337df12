"""Processes that take lots of samples. A small model's time goes to Python, which threads cannot share out."""

import logging
import pickle
import threading
from contextlib import suppress
from dataclasses import replace
from typing import Any, Generic

from ruyi.engine.dataset.job import Job, R, Reduced, reduce_chunk
from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.support.children import Child, end_child, start_child, take_pipes
from ruyi.engine.support.encoding import CHOSEN

_LARGEST_JOB = 32 * 2**20
"""Each process has a copy of the models."""

_LOG = logging.getLogger(__name__)


class Workers(Generic[R]):
    """They only save time. Whatever one fails to do, the caller does itself, and so meets the real error if any."""

    def __init__(self, job: Job[R], samples: SampleSet, count: int) -> None:
        """They start in the background."""
        self._children: list[Child] = []
        self._idle: list[Child] = []
        self._lock, self._closed = threading.Lock(), False
        self._starter = threading.Thread(target=self._start, args=(job, samples, count), name="ruyi-workers")
        self._starter.start()

    def run(self, chunks: list[range]) -> list[Reduced[R]] | None:
        """A result for each chunk; None if no worker is free, or if it failed."""
        try:
            child = self._idle.pop()
        except IndexError:
            return None
        _send(child, pickle.dumps(chunks))
        found: list[Reduced[R]] | None = _answer(child)
        if found is not None:
            self._idle.append(child)
        return found

    def stop(self) -> None:
        with self._lock:
            self._closed = True
            for child in self._children:
                child.kill()

    def close(self) -> None:
        """After `stop`, once no thread is in `run`."""
        self._starter.join()
        for child in self._children:
            end_child(child)

    def _start(self, job: Job[R], samples: SampleSet, count: int) -> None:
        try:
            packed = pickle.dumps((job, replace(samples), vars(CHOSEN)))
            with self._lock:
                for _ in range(0 if self._closed or len(packed) > _LARGEST_JOB else count):
                    self._children.append(start_child(_serve))
        except Exception as error:  # A user's own op may not pickle, in any of several ways.
            _LOG.info("no worker processes: %r", error)
        for child in self._children:
            _send(child, packed)
        for child in self._children:
            if _answer(child):
                self._idle.append(child)


def _send(child: Child, packed: bytes) -> None:
    assert child.stdin is not None
    with suppress(OSError):  # Then it gives no answer.
        child.stdin.write(packed)
        child.stdin.flush()


def _answer(child: Child) -> Any:
    assert child.stdout is not None
    try:
        # Read as one piece, since each further read would wait for the GIL again.
        answer, fault = pickle.loads(pickle.load(child.stdout))
    except Exception as error:
        answer, fault = None, repr(error)
    if fault:
        _LOG.info("a worker process has ended: %s", fault)
    return answer


def _serve() -> None:
    requests, answers = take_pipes()

    def give(answer: object, fault: str = "") -> None:
        pickle.dump(pickle.dumps((answer, fault)), answers)
        answers.flush()

    with suppress(OSError):
        try:
            job, samples, encodings = pickle.load(requests)
            vars(CHOSEN).update(encodings)
            work = job.start()
            reduce_chunk(work, [samples.read_or_error(0)])  # The first run prepares, which would hold up the others.
            give(True)
            while True:
                chunks = pickle.load(requests)
                give([reduce_chunk(work, list(map(samples.read_or_error, chunk))) for chunk in chunks])
        except Exception as error:
            give(None, repr(error))
