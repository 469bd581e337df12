import platform
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

from ruyi.engine.dataset import cores, map_on_cores
from ruyi.engine.graph import Graph, Node, Tensor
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


@pytest.mark.parametrize(("values", "most_waiting"), [(100, 8), (2**25, 1)])
def test_trials_of_a_small_graph_are_judged_a_few_in_a_row(monkeypatch, values, most_waiting):
    monkeypatch.setattr(cores, "core_count", lambda: 2)
    tensors = tuple(Tensor(name, (values,), np.dtype(np.float32)) for name in "xy")
    graph, lengths, reports = Graph(tensors, (Node("ABS", (0,), (1,)),), (0,), (1,)), [], []

    def run(waiting, item):
        waiting.append(item)
        lengths.append(len(waiting))
        return item * 2

    def judge(waiting, item, result):
        return waiting.pop(0), item, result

    crew, in_a_row = cores.Crew(lambda _: []), cores.judged_in_a_row(graph)
    found = crew.map_trials([], run, judge, range(41), in_a_row, lambda _, *done: reports.append(done))
    assert found == [(item, item, item * 2) for item in range(41)]
    assert max(lengths) == most_waiting
    assert reports == sorted(reports)
    assert (reports[0], reports[-1]) == ((0, 41), (40, 41))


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
