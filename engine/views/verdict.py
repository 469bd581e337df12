"""The verdict that the window leads with."""

from ruyi.engine.analysis.verdict import Verdict
from ruyi.engine.session.survey import Survey, survey
from ruyi.engine.views.state import State

__all__ = ["Verdict", "survey"]


def awaits_verdict(state: State) -> bool:
    """There are samples beside the one that is shown, and nothing has been made of them."""
    if state.basis is None or state.session is None or state.comparison is None or state.callers:
        return False
    if state.basis.thresholds is not None:  # No other verdict is at these.
        return state.verdict is None
    several = state.samples is not None and len(state.samples) > 1 and state.session.dumped_sample is None
    was_stopped = isinstance(state.verdict, Survey) and state.verdict.cancelled
    return several and (state.verdict is None or was_stopped) and state.overall is None
