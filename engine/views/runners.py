"""Which runners the window offers for a session."""

from ruyi.engine.project.settings import Key
from ruyi.engine.runners.catalogue import OWN_RUNNER, RUNTIMES, runner_names, runtime_for
from ruyi.engine.runners.runner import OTHER_RUNNER, Runner
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import RuyiError

__all__ = ["CANDIDATE_RUNNER", "OWN_RUNNER", "REFERENCE_RUNNER", "runner_names", "runners_for", "runtime_settings"]

REFERENCE_RUNNER: Key = ("models", "reference_runner")
CANDIDATE_RUNNER: Key = ("models", "candidate_runner")


def runners_for(side: Runner) -> list[str]:
    """Those that take its model's format, and the one that it has."""
    unfit = {runtime.name for runtime in RUNTIMES if runtime.format != side.model.format} - {side.name}
    return [] if side.recorded else [name for name in runner_names() if name not in unfit]


def runtime_settings(session: Session | None, failure: RuyiError) -> dict[Key, str]:
    """Where the failure is an op that the interpreter lacks: the settings that hand each such side to a runtime."""
    settings: dict[Key, str] = {}
    if session is None or not any(problem.cause == OTHER_RUNNER for problem in failure.problems):
        return settings
    # Without a candidate, a runner for the reference alone would have the model compared with itself.
    for key, side in ((REFERENCE_RUNNER, session.reference), (CANDIDATE_RUNNER, session.sides[-1])):
        if (runtime := runtime_for(side.model.format)) and not side.can_run:
            settings[key] = runtime.name
    if session.needs_mapping:
        settings.pop(CANDIDATE_RUNNER, None)
    return settings
