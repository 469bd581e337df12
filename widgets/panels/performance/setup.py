"""What exists before the Performance panel does: the command that opens it, and the graph's overlay."""

from typing import TYPE_CHECKING

from ruyi.engine.mapper.target import load_target, target_names
from ruyi.engine.project.building import project_target
from ruyi.engine.views.diagram import Mark, Overlay
from ruyi.engine.views.state import State
from ruyi.widgets.parts.text import translate
from ruyi.widgets.services.actions import Command
from ruyi.widgets.workbench import Workbench

if TYPE_CHECKING:
    from ruyi.engine.simulator.cost import Estimate

OVERLAY = "nnie-time"


def set_up(bench: Workbench) -> None:
    def follow(_: object) -> None:
        if chip := chip_of(bench.state):
            state = bench.state
            bench.worker.submit(
                "nnie-overlay",
                translate("Performance", "Estimating"),
                lambda _: estimate(state, chip),
                lambda net: bench.store.set_overlay(OVERLAY, time_overlay(net)),
                lambda error: None,  # The panel tells why.
            )

    bench.store.subscribe(follow, "session")
    title = translate("Performance", "Estimate NNIE &Performance")
    show = Command(
        "performance.show", title, lambda: bench.show_panel("performance"), "tools/board", enabled=has_layers
    )
    bench.actions.add(show)


def has_layers(state: State) -> bool:
    return state.model is not None and bool(state.model.graph.nodes)


def chip_of(state: State) -> str | None:
    """The NNIE chip that the shown model is mapped for, or that its project names."""
    if state.session is None or state.model is None or not has_layers(state):
        return None
    name = state.model.notes.get("target")
    target = load_target(name) if name in target_names() else project_target(state.session.project)
    return target.name if target.family == "nnie" else None


def estimate(state: State, chip: str) -> "Estimate":
    """For the worker."""
    from ruyi.engine.simulator.cost import estimate_cost

    assert state.session is not None and state.model is not None
    # A board's dump has the graph of the simulation beside it, but not its segments.
    reference = state.session.reference.model
    model = reference if reference.graph is state.model.graph else state.model
    return estimate_cost(model, load_target(chip), state.session.project.map_options)


def duration(milliseconds: float) -> str:
    return (
        f"{1000 * milliseconds:.3g} µs" if milliseconds < 0.9995 else f"{milliseconds:,.{int(milliseconds < 100)}f} ms"
    )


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
