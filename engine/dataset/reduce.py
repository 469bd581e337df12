"""Summing a job over samples."""

from collections import deque
from contextlib import AbstractContextManager, closing
from dataclasses import replace

from ruyi.engine.dataset.cores import MOST_THREADS, SECONDS_BETWEEN_REPORTS
from ruyi.engine.dataset.job import Job, Pending, Pool, R, Reduced
from ruyi.engine.dataset.local import LocalPool
from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.progress import Cancelled, Progress, no_progress, so_far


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
    opened: AbstractContextManager[Pool[R]]
    if samples.scheduler is None or samples.timeline is not None:
        opened = closing(LocalPool(job, samples, most_threads))
    else:
        from ruyi.engine.dataset.cluster import cluster

        opened = cluster(job, samples, samples.scheduler)
    left = range(len(samples))
    result: Reduced[R] = Reduced()
    pending: deque[Pending[R]] = deque()
    with opened as pool:
        try:
            while left or pending:
                progress(what, result.done + len(result.skipped), len(samples))
                while left and len(pending) < 2 * pool.width:
                    size = pool.lot_size(len(left))
                    pending.append(pool.submit(left[:size]))
                    left = left[size:]
                if (parts := pending[0](SECONDS_BETWEEN_REPORTS)) is not None:
                    result = sum(parts, result)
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
