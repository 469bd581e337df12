"""Automatic tuning: mapping a model, then keeping each change that brings it closer to float on held-out samples."""

from dataclasses import replace

from ruyi.engine.analysis.tuning.job import Goal, Step, Tuned
from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.formats.inputs.conventions import with_preprocessing
from ruyi.engine.graph import Model
from ruyi.engine.mapper.job import MapOptions
from ruyi.engine.mapper.pipeline import check_model
from ruyi.engine.mapper.target import Target
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.progress import Progress, no_progress

__all__ = ["Goal", "Step", "Tuned", "check_model", "tune"]


def tune(
    model: Model,
    target: Target,
    samples: SampleSet,
    options: MapOptions | None = None,
    goal: Goal | None = None,
    progress: Progress = no_progress,
) -> Tuned:
    """The same samples always give the same result. If no step helps, it is what the mapper gives."""
    from threadpoolctl import threadpool_limits

    from ruyi.engine.analysis.tuning.nnie import NnieTuner
    from ruyi.engine.analysis.tuning.tflite import TfliteTuner

    goal = goal or Goal()
    goal.limits()
    if target.family not in {"tflite", "nnie"}:
        raise RuyiError(f"{target.name} has only checks, so nothing can be tuned for it", "Tune for tflite-int8.")
    if model.is_quantized:
        raise RuyiError("this model is already quantized", "Tune the float model that it was made from.", model.path)
    tuner = TfliteTuner if target.family == "tflite" else NnieTuner
    with threadpool_limits(1, "blas"):  # Its threads wait for each other with the GIL held, which freezes the window.
        tuned = tuner(model, target, samples, options or MapOptions(), progress).run(goal)
    result = replace(tuned.mapped.model, notes={**tuned.mapped.model.notes, "target": target.name})
    if samples.has_images:
        result = with_preprocessing(result, samples.preprocessing)
    problems = tuple(dict.fromkeys(tuned.mapped.problems))
    return replace(tuned, mapped=replace(tuned.mapped, model=result, problems=problems))
