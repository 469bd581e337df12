import gc
import tracemalloc
import types
from contextlib import closing

import numpy as np
import pytest

from ruyi.engine.dataset import local, reduce_samples, workers
from ruyi.engine.formats.inputs.images import write_image
from ruyi.engine.mapper.pipeline import map_model
from ruyi.engine.mapper.target import load_target
from ruyi.engine.project import Project
from ruyi.engine.runners import InterpreterRunner
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.progress import Cancelled
from tests.helpers.tiny import noise_for, two_branch_net


def session_on(source):
    plain = Session(Project(samples=(source,)), InterpreterRunner(two_branch_net()))
    mapped = map_model(plain.reference.model, load_target("tflite-int8"), plain.samples.subset(range(3)))
    return Session(plain.project, plain.reference, InterpreterRunner(mapped.model))


def saved_noise(folder, count):
    values = noise_for(two_branch_net(), count=count)
    values[17] *= 5
    np.save(folder / f"{count}.npy", values)
    return folder / f"{count}.npy"


def test_the_result_is_the_same_on_any_number_of_threads(tmp_path, monkeypatch):
    session, results = session_on(saved_noise(tmp_path, 30)), []
    for cores in (1, 3):
        monkeypatch.setattr(local, "core_count", lambda cores=cores: cores)
        results.append(session.compare_all())
    one_by_one = sum((session.run(index).comparison for index in range(1, 30)), session.run(0).comparison)
    for first, second, plain in zip(results[0].layers, results[1].layers, one_by_one.layers, strict=True):
        np.testing.assert_array_equal(first.isolated.sums, second.isolated.sums)
        np.testing.assert_allclose(first.cumulative.sums, plain.cumulative.sums)
        assert first.worst_samples[0][1] == 17


def test_cancel_keeps_what_was_done(tmp_path):
    def stop_halfway(what, done, total):
        if done >= total / 2:
            raise Cancelled

    comparison = session_on(saved_noise(tmp_path, 40)).compare_all(stop_halfway)
    assert (comparison.samples, comparison.problems[-1].cause) == (20, "cancelled")


def test_an_unreadable_image_is_skipped_and_counted(tmp_path):
    for number in range(5):
        write_image(tmp_path / f"{number}.png", np.random.default_rng(number).integers(0, 256, (9, 9, 3), np.uint8))
    (tmp_path / "4.png").write_bytes(b"broken")
    session = session_on(tmp_path)
    comparison = session.compare_all()
    assert (comparison.samples, comparison.skipped, comparison.problems[0].path.name) == (4, 1, "4.png")
    with pytest.raises(RuyiError, match=r"4\.png: this is not an image"):
        Session(Project(samples=(tmp_path / "4.png",)), *session.sides).compare_all()


def test_memory_grows_only_by_the_verdict_s_record_of_each_sample(tmp_path, monkeypatch, request):
    # A full collection empties Python's free lists, whose objects tracemalloc does not count while they are reused.
    gc.disable()
    request.addfinalizer(gc.enable)
    monkeypatch.setattr(local, "core_count", lambda: 1)
    few, many, peaks = session_on(saved_noise(tmp_path, 128)), session_on(saved_noise(tmp_path, 512)), []
    for session in (few, many):
        session.compare_all()  # What a session prepares once is no sample's.
        tracemalloc.start()
        session.compare_all()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert (peaks[1] - peaks[0]) / (512 - 128) < 2500


@pytest.fixture
def early_workers(monkeypatch):
    """The workers that a job starts, which are ready before it goes on, each with the answers that it gave."""
    started = []

    class Early(workers.Workers):
        def __init__(self, *given):
            super().__init__(*given)
            self._starter.join()
            self.answers = []
            started.append(self)

        def run(self, lot):
            self.answers.append(found := super().run(lot))
            return found

    monkeypatch.setattr(local, "Workers", Early)
    monkeypatch.setattr(local, "core_count", lambda: 2)
    monkeypatch.setattr(local, "_SECONDS_FOR_AN_ESTIMATE", 1e-9)
    monkeypatch.setattr(local, "_SECONDS_OF_A_QUICK_SAMPLE", 9)
    monkeypatch.setattr(local, "_SECONDS_WORTH_WORKERS", 0)
    monkeypatch.setattr(local, "_SECONDS_FOR_A_LOT", 0.02)
    return started


def test_a_worker_process_changes_no_sum_even_if_it_is_killed(tmp_path, early_workers, monkeypatch):
    def kill_late(what, done, total):
        if early_workers and sum(map(bool, early_workers[0].answers)) > 1:
            early_workers[0]._children[0].kill()

    session = session_on(saved_noise(tmp_path, 400))
    shared = session.compare_all(kill_late)
    assert any(early_workers[0].answers)
    assert all(child.returncode is not None for child in early_workers[0]._children)
    monkeypatch.setattr(local, "core_count", lambda: 1)
    alone = session.compare_all()
    assert (shared.samples, shared.records) == (400, alone.records)
    for one, other in zip(shared.layers, alone.layers, strict=True):
        np.testing.assert_array_equal(one.isolated.sums, other.isolated.sums)


def test_a_job_that_no_other_process_can_take_runs_on_threads(tmp_path, early_workers):
    class Local:
        def start(self):
            return lambda stimulus: (stimulus.index,)

    assert reduce_samples(Local(), session_on(saved_noise(tmp_path, 200)).samples, "").total == tuple(range(200))
    assert not any(early_workers[0].answers)


@pytest.mark.parametrize(
    ("each", "busy", "left", "wanted"),
    [
        (0.005, 1, 1000, True),
        (0.005, 1, 100, False),
        (0.02, 0.95, 200, False),
        (0.02, 0.95, 1000, True),
        (0.02, 0.6, 200, True),
        (0.02, 0.6, 50, False),
        (0.2, 0.6, 1000, False),
    ],
)
def test_workers_start_for_a_long_job_that_is_mostly_python(tmp_path, monkeypatch, each, busy, left, wanted):
    started, clock = [], types.SimpleNamespace(now=0.0)

    def work(_):
        clock.now += each
        return ()

    monkeypatch.setattr(local, "core_count", lambda: 2)
    monkeypatch.setattr(local, "Workers", lambda *given: started.append(given))
    monkeypatch.setattr(
        local, "time", types.SimpleNamespace(thread_time=lambda: clock.now, perf_counter=lambda: clock.now / busy)
    )
    job = types.SimpleNamespace(start=lambda: work)
    with closing(local.LocalPool(job, session_on(saved_noise(tmp_path, 64)).samples, 2)) as pool:
        for start in range(0, 64, 4):
            assert pool.submit(range(start, start + 4))(60)
        pool.lot_size(left)
    assert bool(started) == wanted
