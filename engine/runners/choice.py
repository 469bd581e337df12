"""From a runner's name to the runner."""

from ruyi.engine.graph import Model
from ruyi.engine.ops.resolver import MutableOpResolver
from ruyi.engine.runners.catalogue import OWN_RUNNER, find_runtime
from ruyi.engine.runners.runner import InterpreterRunner, Runner
from ruyi.engine.support.errors import RuyiError


def named_runner(
    name: str, model: Model, profile: str, threads: int, resolver: MutableOpResolver | None, refusal: RuyiError | None
) -> Runner:
    """Without a `profile`, the one nearest to the runtime stands in for it."""
    if name.strip().lower() in {"", OWN_RUNNER}:
        return InterpreterRunner(model, profile, threads, resolver, refusal)
    from ruyi.engine.runners.runtime import RuntimeRunner

    runtime = find_runtime(name)
    return RuntimeRunner(model, profile or runtime.profile, threads, resolver, refusal, runtime=runtime)
