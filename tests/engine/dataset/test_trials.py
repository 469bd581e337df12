import threading
import time

import numpy as np
import pytest

from ruyi.engine.analysis.work import sharing_for
from ruyi.engine.dataset import cores
from ruyi.engine.dataset.cores import Crew
from ruyi.engine.dataset.trials import Sharing, map_trials
from ruyi.engine.graph import Graph, Model, Node, Tensor
from ruyi.engine.support.progress import Cancelled


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(cores, "core_count", lambda: 2)


def shared_out(run, judge, items, sharing, progress=lambda *_: None):
    return map_trials(Crew(lambda _: object()), object(), run, judge, items, sharing, progress)


@pytest.mark.parametrize(("values", "in_a_row", "threads"), [(100, 8, 1), (2**22, 8, 2), (2**25, 1, 2)])
def test_trials_are_shared_out_by_the_model_s_size(monkeypatch, values, in_a_row, threads):
    widths, waiting, lengths, reports, pool = [], set(), [], [], cores.thread_pool
    monkeypatch.setattr(cores, "thread_pool", lambda width, name: widths.append(width) or pool(width, name))
    tensors = tuple(Tensor(name, (values,), np.dtype(np.float32)) for name in "xy")
    sharing = sharing_for(Model((Graph(tensors, (Node("ABS", (0,), (1,)),), (0,), (1,)),), "tflite"))

    def run(_, item):
        waiting.add(item)
        lengths.append(len(waiting))
        return item * 2

    def judge(_, item, result):
        waiting.remove(item)
        time.sleep(0.001)
        return item, result

    found = shared_out(run, judge, range(91), sharing, lambda _, *done: reports.append(done))
    assert found == [(item, item * 2) for item in range(91)]
    assert widths == [threads]
    assert in_a_row <= max(lengths) <= in_a_row * threads + 2 * (threads - 1)
    assert reports == sorted(reports)
    assert (reports[0], reports[-1]) == ((0, 91), (91, 91))


def test_while_one_thread_judges_the_other_runs_and_joins_in_only_when_results_pile_up():
    ran, judges, joined, ran_by_then = [], {}, threading.Event(), []

    def judge(own, *_):
        if judges.setdefault("first", own) is own:
            assert joined.wait(60)
        else:
            ran_by_then.append(len(ran))
            joined.set()

    shared_out(lambda _, item: ran.append(item), judge, range(50), Sharing(2, 4))
    assert 8 <= ran_by_then[0] <= 9


@pytest.mark.parametrize("failing", ["run", "judge", "progress"])
def test_an_error_or_cancel_drops_what_has_not_begun(failing):
    ran = []

    def part(name):
        def work(*_):
            ran.append(time.sleep(0.002))
            if name == failing and len(ran) > 10:
                raise Cancelled

        return work

    with pytest.raises(Cancelled):
        shared_out(part("run"), part("judge"), range(100_000), Sharing(2, 4), part("progress"))
    assert len(ran) < 100_000


def test_no_trials_give_no_results():
    assert shared_out(max, max, [], Sharing(2, 4)) == []
