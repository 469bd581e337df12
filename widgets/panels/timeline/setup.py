"""What exists before the Timeline panel does: it opens for samples that lie in time."""

from ruyi.engine.views.state import Changes
from ruyi.widgets.workbench import Workbench


def set_up(bench: Workbench) -> None:
    shown_for = None

    def follow(_: Changes) -> None:
        nonlocal shown_for
        samples = bench.state.samples
        timed = samples is not None and len(samples) > 1 and (samples.timeline is not None or samples.has_sound)
        # Once for each set of files, so that a new candidate does not take the user's place away.
        if samples and timed and samples.samples[0].path != shown_for:
            shown_for = samples.samples[0].path
            bench.show_panel("timeline")

    bench.store.subscribe(follow, "samples")
