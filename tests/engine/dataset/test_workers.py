import os
import time

import pytest

from ruyi.engine.dataset import cores, workers
from ruyi.engine.dataset.workers import keeping_workers, map_with_workers, pack
from ruyi.engine.support.progress import Cancelled, no_progress


@pytest.fixture(autouse=True)
def started(monkeypatch):
    """The processes that were started, on two cores. They are ready before any item is taken."""
    children, start, begin = [], workers.start_child, workers.Workers.__init__

    def ready(self, *given):
        begin(self, *given)
        self._starter.join()

    monkeypatch.setattr(cores, "core_count", lambda: 2)
    monkeypatch.setattr(workers, "start_child", lambda serve: children.append(start(serve)) or children[-1])
    monkeypatch.setattr(workers.Workers, "__init__", ready)
    return children


class Signed:
    """Gives an item with the process that took it. Another process needs no test module to load it."""

    def __init__(self, formula="item"):
        self.code = f"lambda: lambda item: (__import__('time').sleep(0.002), {formula}, __import__('os').getpid())[1:]"

    def __reduce__(self):
        return eval, (self.code, {})


def here(item):
    time.sleep(0.002)
    return item, os.getpid()


def test_items_are_shared_with_a_process_which_then_ends(started):
    values, takers = zip(*map_with_workers(pack(Signed()), here, range(60), no_progress), strict=True)
    assert values == tuple(range(60))
    assert len(set(takers)) == 2
    assert [child.returncode is not None for child in started] == [True]


def test_a_kept_process_takes_the_next_job_and_ends_with_the_last(started):
    with keeping_workers():
        map_with_workers(pack(Signed()), here, range(20), no_progress)
        found = map_with_workers(pack(Signed("-item")), here, range(1, 40), no_progress)
        assert [child.poll() for child in started] == [None]
    assert {value < 0 for value, taker in found if taker != os.getpid()} == {True}
    assert started[0].returncode is not None


def test_what_a_process_fails_at_is_done_here_and_it_is_not_kept(started):
    with keeping_workers():
        found = map_with_workers(pack(Signed("1 / 0")), here, range(20), no_progress)
        assert found == [(item, os.getpid()) for item in range(20)]
        assert len({taker for _, taker in map_with_workers(pack(Signed()), here, range(40), no_progress)}) == 2
    assert len(started) == 2


def test_cancelling_leaves_no_process(started):
    def cancel(_, done, __):
        if done > 5:
            raise Cancelled

    with pytest.raises(Cancelled), keeping_workers():
        map_with_workers(pack(Signed()), here, range(10_000), cancel)
    assert [child.returncode is not None for child in started] == [True]
