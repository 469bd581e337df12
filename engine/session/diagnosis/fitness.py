"""What would keep a model off its target, for the findings that need no data."""

from dataclasses import replace

from ruyi.engine.formats.edgetpu import compiled_of
from ruyi.engine.graph import Model
from ruyi.engine.interpreter.arena import estimate_arena, tflm_plan
from ruyi.engine.mapper.edgetpu.checks import cpu_fallback
from ruyi.engine.mapper.micro import check_micro
from ruyi.engine.mapper.micro.checks import OLD_RUNTIME
from ruyi.engine.mapper.pipeline import check_model
from ruyi.engine.mapper.target import load_target
from ruyi.engine.ops.profiles import find_profile
from ruyi.engine.runners import Runner
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase


def target_problems(session: Session, side: Runner, arena_size: int | None, *, has_run: bool) -> list[Problem]:
    """Unless a target is named, a `.tflite` file under the tflm profile is taken to be meant for TFLite Micro.

    `has_run` says that a board has run the model, which settles that it can.
    """
    model, named = side.model, session.project.target
    if side.recorded:
        return []
    problems = [] if arena_size is None else _arena_problems(model, arena_size)
    target = load_target(named) if named else None
    if model.format == "rwk":  # It has been mapped for its own chip, whatever the project's target is.
        return problems
    if target is not None and target.family != "tflite":
        return [*problems, *check_model(model, target)]
    if model.format != "tflite" or (session.needs_mapping and not model.is_quantized):
        return problems if target is None else [*problems, *check_model(model, target)]
    if compiled_of(model) is not None:
        return [*problems, *cpu_fallback(model)]
    if not find_profile(side.profile).micro or (has_run and target is None):
        return problems
    # What only an old runtime gets wrong is no fault of the model's.
    refusals = [problem for problem in check_micro(model) if problem.cause != OLD_RUNTIME]
    return [*problems, *(refusals if target else map(_if_on_micro, refusals))]


def _if_on_micro(problem: Problem) -> Problem:
    if problem.cause != "unsupported-op":
        return problem
    return replace(
        problem,
        severity="warning",
        hint=phrase("{0} If the model is not for TFLite Micro, pass --profile litert.", problem.hint),
    )


def _arena_problems(model: Model, size: int) -> list[Problem]:
    try:
        estimate = estimate_arena(model, tflm_plan(model))
    except RuyiError as error:
        return list(error.problems)
    if size >= estimate.needed:
        return []
    verdict = phrase("is too small") if size < estimate.head else phrase("may be too small")
    message = phrase(
        "an arena of {0:,} bytes {1}: the tensors take {2:,}, and with its records and temporary allocations "
        "TFLite Micro needs an estimated {3:,} on a 64-bit machine",
        size,
        verdict,
        estimate.head,
        estimate.needed,
    )
    hint = phrase("Give it {0:,} bytes, or see `ruyi profile` for a smaller plan.", estimate.needed)
    return [Problem("error" if size < estimate.head else "warning", message, hint, model.path, cause="arena-size")]
