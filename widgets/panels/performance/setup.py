"""What exists before the Performance panel does: the command that opens it, and the graph's overlay."""

from typing import TYPE_CHECKING

from ruyi.engine.views.costs import chip_of, duration, has_layers
from ruyi.engine.views.diagram import Mark, Overlay
from ruyi.engine.views.state import State
from ruyi.widgets.parts.text import translate
from ruyi.widgets.services.actions import Command
from ruyi.widgets.workbench import Workbench

if TYPE_CHECKING:  # The estimate needs the whole NNIE mapper, so its job imports it.
    from ruyi.engine.views.performance import Estimate

OVERLAY = "nnie-time"


def set_up(bench: Workbench) -> None:
    def follow(_: object) -> None:
        if chip := chip_of(bench.state):
            state = bench.state
            bench.worker.submit(
                "nnie-overlay",
                translate("Performance", "Estimating"),
                lambda _: _estimate(state, chip),
                lambda net: bench.store.set_overlay(OVERLAY, time_overlay(net)),
                lambda error: None,  # The panel tells why.
            )

    bench.store.subscribe(follow, "session")
    title = translate("Performance", "Estimate NNIE &Performance")
    show = Command(
        "performance.show", title, lambda: bench.show_panel("performance"), "tools/board", enabled=has_layers
    )
    bench.actions.add(show)


def _estimate(state: State, chip: str) -> "Estimate":
    from ruyi.engine.views.performance import estimate

    return estimate(state, chip)


def time_overlay(net: "Estimate") -> Overlay:
    most = max(layer.milliseconds for layer in net.layers) or 1
    cpu = Mark(0, translate("Performance", "CPU"))
    marks = {
        layer.index: Mark(layer.milliseconds / most, f"≈{duration(layer.milliseconds)}") if layer.cycles else cpu
        for layer in net.layers
        if layer.cycles or layer.device == "cpu"
    }
    legend = tuple(Mark(share, duration(share * most)) for share in (0.1, 0.5, 1))
    return Overlay(translate("Performance", "Estimated time, {0}").format(net.chip.name), marks, legend, "amount")
