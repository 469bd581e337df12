import os
import subprocess
import sys
import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from ruyi.engine.kernels.threads import matmul, share


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_parts_cover_the_range_and_run_at_once():
    parts, together = [], threading.Barrier(3, timeout=30)
    share(lambda start, stop: (parts.append((start, stop)), together.wait()), 10, 3)
    assert sorted(parts) == [(0, 1), (1, 3), (3, 5), (5, 6), (6, 8), (8, 10)]


def test_a_failure_in_another_thread_is_raised():
    together = threading.Barrier(2, timeout=30)

    def work(start, stop):
        together.wait()
        if threading.current_thread().name.startswith("ruyi"):
            raise MemoryError

    with pytest.raises(MemoryError):
        share(work, 2, 2)


def test_a_shared_product_equals_numpy_s():
    left, right = np.random.default_rng(0).integers(-9, 9, (2, 3, 201, 201)).astype(np.float32)
    np.testing.assert_array_equal(matmul(left, right[0], threads=2), left @ right[0])


def test_blas_has_one_thread_during_a_product_and_its_own_count_after(monkeypatch):
    during = []
    monkeypatch.setattr(np, "matmul", lambda *_, out: during.append(blas_threads()))
    with threadpool_limits(2, "blas"):
        if blas_threads() != {2}:
            pytest.skip("this BLAS has no thread count to set")
        matmul(np.ones((2, 2)), np.ones((2, 2)))
        assert 1 in during[0]
        assert blas_threads() == {2}


def test_blas_has_one_thread_beside_those_for_samples_and_trials_whichever_thread_asked_before():
    script = """
import threadpoolctl
from ruyi.engine.dataset.cores import Crew, map_on_cores
from ruyi.engine.dataset.job import reduce_chunk
from ruyi.engine.dataset.trials import Sharing, map_trials
from ruyi.engine.formats.inputs import Preprocessing, Stimulus
def threads(*_):
    return max((one["num_threads"] for one in threadpoolctl.threadpool_info() if one["user_api"] == "blas"), default=1)
print(
    threads(),
    reduce_chunk(threads, [Stimulus("blank", None, Preprocessing())]).total,
    *map_on_cores(lambda: threads, [0]),
    *map_trials(Crew(id), 0, threads, lambda *given: given[2], [0], Sharing(2, 1)),
    threads(),
)
"""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    before, *rest = map(int, subprocess.check_output([sys.executable, "-c", script], env=environment).split())
    if before == 1:
        pytest.skip("this BLAS has one thread anyway")
    assert rest == [1, 1, 1, before]
