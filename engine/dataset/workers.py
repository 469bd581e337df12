"""Processes that take a share of a job. A small model's time goes to Python, which threads cannot share out."""

import logging
import pickle
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from typing import Any, Generic, TypeVar

from ruyi.engine.dataset import cores
from ruyi.engine.kernels.threads import one_blas_thread
from ruyi.engine.support.children import Child, end_child, start_child, take_pipes
from ruyi.engine.support.encoding import CHOSEN
from ruyi.engine.support.progress import Progress

T = TypeVar("T")
R = TypeVar("R")

MOST_WORKERS = 7
_LARGEST_JOB = 32 * 2**20
"""Each process has a copy of the models."""

_KEPT = ContextVar[list[Child] | None]("kept_workers", default=None)
_LOG = logging.getLogger(__name__)


@contextmanager
def keeping_workers() -> Iterator[None]:
    """Within it, one job's processes go on to the next. Each takes about half a second to start."""
    kept: list[Child] = []
    token = _KEPT.set(kept)
    try:
        yield
    finally:
        _KEPT.reset(token)
        _end(kept)


def pack(start: Callable[[], Callable[[Any], object]]) -> bytes | None:
    """A job: each process calls `start` once, for the function that takes its items. None if it cannot be sent."""
    try:
        packed = pickle.dumps((True, (start, vars(CHOSEN))))
    except Exception as error:  # A user's own op may not pickle, in any of several ways.
        _LOG.info("no worker processes: %r", error)
        return None
    return packed if len(packed) <= _LARGEST_JOB else None


class Workers(Generic[T, R]):
    """They only save time. Whatever one fails to do, the caller does itself, and so meets the real error if any."""

    def __init__(self, job: bytes | None, count: int) -> None:
        """They get ready in the background."""
        self._kept = _KEPT.get()
        self._children: list[Child] = []
        self._idle: list[Child] = []
        try:
            while job and len(self._children) < min(count, MOST_WORKERS):
                self._children.append(self._kept.pop() if self._kept else start_child(_serve))
        except OSError as error:
            _LOG.info("no further worker process: %r", error)
        self._starter = threading.Thread(target=self._start, args=(job,), name="ruyi-workers")
        self._starter.start()

    def run(self, item: T) -> R | None:
        """None if no worker is free, or if it failed."""
        try:
            child = self._idle.pop()
        except IndexError:
            return None
        _send(child, pickle.dumps((False, item)))
        found: R | None = _answer(child)
        if found is not None:
            self._idle.append(child)
        return found

    def stop(self) -> None:
        """Cuts off those that are at work, which lets their callers go."""
        for child in self._children:
            if child not in self._idle:
                child.kill()
                child.wait()

    def close(self) -> None:
        """Once no thread is in `run`."""
        self.stop()
        self._starter.join()
        kept = [child for child in self._idle if self._kept is not None and child.poll() is None]
        _end([child for child in self._children if child not in kept])
        if self._kept is not None:
            self._kept += kept

    def _start(self, job: bytes) -> None:
        for child in self._children:
            _send(child, job)
        for child in self._children:
            if _answer(child):
                self._idle.append(child)


def map_with_workers(job: bytes, work: Callable[[T], R], items: Sequence[T], progress: Progress) -> list[R]:
    """The result for each item, in order. `work` does here what the job does there, on one item at a time."""
    turn = threading.Lock()

    def run(item: T) -> R:
        if (found := workers.run(item)) is not None:
            return found
        with turn:
            return work(item)

    with closing(Workers[T, R](job, min(cores.core_count(), len(items)) - 1)) as workers:
        return cores.map_on_cores(lambda: run, items, progress=progress)


def _end(children: Sequence[Child]) -> None:
    for child in children:
        child.kill()
        end_child(child)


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


@one_blas_thread()
def _serve() -> None:
    requests, answers = take_pipes()

    def give(answer: object, fault: str = "") -> None:
        pickle.dump(pickle.dumps((answer, fault)), answers)
        answers.flush()

    with suppress(OSError):
        try:
            while True:
                is_job, request = pickle.load(requests)
                if is_job:
                    start, encodings = request
                    vars(CHOSEN).update(encodings)
                    work = start()
                give(is_job or work(request))
        except Exception as error:
            give(None, repr(error))
