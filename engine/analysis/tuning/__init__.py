"""Automatic tuning: mapping a model, then keeping each change that lowers its task's loss."""

from dataclasses import replace

from ruyi.engine.analysis.tuning.job import Figures, Goal, Point, Tuned, TuningStep
from ruyi.engine.dataset.workers import keeping_workers
from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.graph import Model
from ruyi.engine.kernels.threads import one_blas_thread
from ruyi.engine.mapper.job import MapOptions
from ruyi.engine.mapper.pipeline import check_for_target, check_model, linear_family
from ruyi.engine.mapper.target import Target
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Cancelled, Progress, no_progress
from ruyi.engine.tasks import Task, choose_task

__all__ = ["Figures", "Goal", "Point", "Tuned", "TuningStep", "check_model", "tune"]


def tune(
    model: Model,
    target: Target,
    samples: SampleSet,
    options: MapOptions | None = None,
    goal: Goal | None = None,
    progress: Progress = no_progress,
    task: Task | None = None,
) -> Tuned:
    """The same samples always give the same result. If no step helps, it is what the mapper gives.

    Once the plain mapping has been measured, cancelling gives the best model so far.
    """
    from ruyi.engine.analysis.tuning.linear import LinearTuner
    from ruyi.engine.analysis.tuning.nnie import NnieTuner

    goal, options, family = goal or Goal(), options or MapOptions(), linear_family(target)
    goal.check()
    check_for_target(options, target)
    if family is None and target.family != "nnie":
        raise RuyiError(f"{target.name} has only checks, so nothing can be tuned for it", "Tune for tflite-int8.")
    if model.is_quantized:
        raise RuyiError("this model is already quantized", "Tune the float model that it was made from.", model.path)
    task = task or choose_task(model)
    # BLAS's threads wait for each other with the GIL held, which freezes the window.
    with one_blas_thread(), keeping_workers():
        tuner = (
            LinearTuner(model, target, family, samples, options, task, goal, progress)
            if family
            else NnieTuner(model, target, samples, options, task, goal, progress)
        )
        try:
            tuner.run()
            return tuner.result(with_points=True)
        except (Cancelled, KeyboardInterrupt):
            tuner.pace.stop()
            tuned = tuner.result(with_points=False)
    stopped = Problem(
        "warning", phrase("tuning was stopped, and this is the best that it had found"), cause="cancelled"
    )
    return replace(tuned, mapped=replace(tuned.mapped, problems=(stopped, *tuned.mapped.problems)), cancelled=True)
