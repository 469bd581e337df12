import numpy as np

from ruyi.engine.analysis.tuning import probe
from ruyi.engine.analysis.tuning.judge import runner_for
from ruyi.engine.dataset import cores, workers
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.graph import Quantization
from ruyi.engine.support.progress import no_progress
from ruyi.engine.tasks import choose_task
from tests.helpers.tiny import noise_for, two_branch_net


def test_a_worker_process_changes_no_cost(monkeypatch):
    model, answers, run = two_branch_net(), [], workers.Workers.run
    stimuli = [Stimulus.from_inputs(model, [one.reshape(model.inputs[0].shape)]) for one in noise_for(model, count=40)]
    changes = [{tensor: probe.rounding(Quantization.of(0.1, 0))} for tensor in model.graph.producers]

    def costs():
        return probe.probe(runner_for(model), choose_task(model), changes, stimuli, "", no_progress)

    def patiently(self, item):
        self._starter.join()
        answers.append(found := run(self, item))
        return found

    alone = costs()
    monkeypatch.setattr(workers.Workers, "run", patiently)
    monkeypatch.setattr(cores, "core_count", lambda: 2)
    monkeypatch.setattr(probe, "_WORTH_WORKERS", 0)
    monkeypatch.setattr(probe, "_WORK_OF_A_LOT", 0)
    np.testing.assert_array_equal(costs(), alone)
    assert len(set(alone)) > 2
    assert any(answer is not None for answer in answers)
