"""What is done to each sample, and what comes of it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, Protocol, Self, TypeVar

from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.support.errors import Problem, RuyiError

CHUNK = 4
"""Samples are summed so many at a time, and those sums in order, so the total never depends on who did what."""


class Mergeable(Protocol):
    def __add__(self, other: Self, /) -> Self: ...


R = TypeVar("R", bound=Mergeable)
R_co = TypeVar("R_co", bound=Mergeable, covariant=True)


class Job(Protocol[R_co]):
    """It and its results are pickled for a cluster, so it holds models and settings, never an interpreter."""

    def start(self) -> Callable[[Stimulus], R_co]:
        """Called once on each thread that takes part; the function is that thread's alone."""


@dataclass(frozen=True)
class Reduced(Generic[R]):
    total: R | None = None
    """The sum over the samples that were done."""
    done: int = 0
    skipped: tuple[Problem, ...] = ()
    """One warning for each sample that could not be read."""
    cancelled: bool = False

    def __add__(self, other: "Reduced[R]") -> "Reduced[R]":
        if self.total is None or other.total is None:
            total = other.total if self.total is None else self.total
        else:
            total = self.total + other.total
        return Reduced(total, self.done + other.done, self.skipped + other.skipped)


Pending = Callable[[float], list[Reduced[R]] | None]
"""Waits up to this many seconds for the results of a lot's chunks."""


class Pool(Protocol[R]):
    """Where lots run. A lot is some whole chunks."""

    width: int

    def lot_size(self, left: int) -> int: ...

    def submit(self, lot: range) -> Pending[R]: ...


def chunks_of(lot: range) -> list[range]:
    return [lot[start : start + CHUNK] for start in range(0, len(lot), CHUNK)]


def reduce_chunk(work: Callable[[Stimulus], R], chunk: Iterable[Stimulus | RuyiError]) -> Reduced[R]:
    result: Reduced[R] = Reduced()
    for item in chunk:
        result += Reduced(skipped=(item.as_skipped(),)) if isinstance(item, RuyiError) else Reduced(work(item), 1)
    return result
