"""What is done to each sample, and what comes of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, Self, TypeVar

from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.kernels.threads import one_blas_thread
from ruyi.engine.support.errors import Problem, RuyiError


class Mergeable(Protocol):
    def __add__(self, other: Self, /) -> Self: ...


R = TypeVar("R", bound=Mergeable)
R_co = TypeVar("R_co", bound=Mergeable, covariant=True)


def merged(one: R | None, other: R | None) -> R | None:
    """The sum of those that are there."""
    if one is None or other is None:
        return other if one is None else one
    return one + other


class Job(Protocol[R_co]):
    """It and its results are pickled for a cluster, so it holds models and settings, never an interpreter."""

    def start(self) -> Callable[[Stimulus], R_co]:
        """Called once on each thread that takes part; the function is that thread's alone."""


@dataclass
class Batching(Generic[R]):
    """A job's function that can take a chunk at once."""

    one: Callable[[Stimulus], R]
    many: Callable[[Sequence[Stimulus]], R | None] | None
    """Gives None if the models do not suit, and is then not asked again."""

    def __call__(self, stimulus: Stimulus) -> R:
        return self.one(stimulus)


@dataclass(frozen=True)
class Reduced(Generic[R]):
    total: R | None = None
    """The sum over the samples that were done."""
    done: int = 0
    skipped: tuple[Problem, ...] = ()
    """One warning for each sample that could not be read."""
    cancelled: bool = False

    def __add__(self, other: "Reduced[R]") -> "Reduced[R]":
        return Reduced(merged(self.total, other.total), self.done + other.done, self.skipped + other.skipped)


Pending = Callable[[float], list[Reduced[R]] | None]
"""Waits up to this many seconds for the results of a lot's chunks."""


class Pool(Protocol[R]):
    """Where lots run. A lot is some whole chunks."""

    width: int

    def lot_size(self, left: int) -> int: ...

    def submit(self, lot: range) -> Pending[R]: ...


def chunks_of(lot: range, size: int) -> list[range]:
    return [lot[start : start + size] for start in range(0, len(lot), size)]


@one_blas_thread()
def reduce_chunk(
    work: Callable[[Stimulus], R], chunk: Sequence[Stimulus | RuyiError], is_stopping: Callable[[], bool] = bool
) -> Reduced[R]:
    stimuli = [item for item in chunk if isinstance(item, Stimulus)]
    result: Reduced[R] = Reduced(skipped=tuple(item.as_skipped() for item in chunk if isinstance(item, RuyiError)))
    if isinstance(work, Batching) and work.many is not None and len(stimuli) > 1:
        if (total := work.many(stimuli)) is not None:
            return result + Reduced(total, len(stimuli))
        work.many = None
    return sum((Reduced(work(stimulus), 1) for stimulus in stimuli if not is_stopping()), result)
