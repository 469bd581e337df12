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
