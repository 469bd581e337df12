import platform
import subprocess
import sys
import threading
import time

import pytest

from ruyi.engine.dataset import cores, map_on_cores
from ruyi.engine.support.progress import Cancelled


def test_results_are_in_order_and_each_thread_has_its_own_function(monkeypatch):
    monkeypatch.setattr(cores, "core_count", lambda: 2)
    both, starts = threading.Barrier(2, timeout=60), []

    def start():
        starts.append(owner := threading.get_ident())
        both.wait()
        return lambda item: (item * 2, owner == threading.get_ident())

    assert map_on_cores(start, range(9)) == [(item * 2, True) for item in range(9)]
    assert len(starts) == 2


def test_cancel_drops_what_has_not_begun_and_an_error_is_raised():
    done = []

    def cancel(*_):
        raise Cancelled

    with pytest.raises(Cancelled):
        map_on_cores(lambda: lambda item: done.append(time.sleep(0.05)), range(1000), "Trying", cancel)
    assert len(done) < 1000
    with pytest.raises(ZeroDivisionError):
        map_on_cores(lambda: lambda item: 1 / item, [1, 0, 2])


def test_a_crew_gives_each_thread_its_own_member_and_keeps_them(monkeypatch):
    monkeypatch.setattr(cores, "core_count", lambda: 3)
    everyone, first = threading.Barrier(3, timeout=60), object()
    crew = cores.Crew(lambda _: object())
    rounds = [set(crew.map(first, lambda member, _: (everyone.wait(), member)[1], range(3))) for _ in range(2)]
    assert rounds[0] == rounds[1]
    assert len(rounds[0] - {first}) == 2
    assert cores.shares(range(7)) == [range(3), range(3, 6), range(6, 7)]


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other C libraries are left as they are")
def test_threads_that_start_before_any_model_runs_share_the_heap():
    script = """
import ctypes
from ruyi.engine.dataset import map_on_cores
ctypes.CDLL(None).malloc_stats()
map_on_cores(lambda: lambda size: len(bytes(size)), [50_000] * 9)
ctypes.CDLL(None).malloc_stats()
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8", check=True).stderr
    before, after, _ = printed.split("Total")
    assert after.count("Arena") == before.count("Arena") > 0
