"""What exists before the Executable panel does: the command that opens it, and the graph's device colours."""

from ruyi.engine.support.errors import RuyiError
from ruyi.engine.views.diagram import Mark, Overlay
from ruyi.engine.views.edgetpu import compiled_models, device_nodes, left_on_cpu
from ruyi.engine.views.state import State
from ruyi.widgets.parts.text import translate
from ruyi.widgets.services.actions import Command
from ruyi.widgets.workbench import Workbench

OPEN = "executable.open"
"""Enabled while the selected layer runs on the Edge TPU."""
_OVERLAY = "device"
_ON_DEVICE = 0.6


def set_up(bench: Workbench) -> None:
    def follow(_: object) -> None:
        overlay = _device_overlay(bench.state)
        bench.store.set_overlay(_OVERLAY, overlay)
        if overlay and (model := bench.state.model):
            bench.store.update(overlay=_OVERLAY)
            bench.store.report("edgetpu", left_on_cpu(model, compiled_models(bench.state)[0]))
        elif bench.state.overlay == _OVERLAY:
            bench.store.update(overlay=State().overlay)

    bench.store.subscribe(follow, "session")
    title = translate("Executable", "Open Edge TPU E&xecutable")
    bench.actions.add(Command(OPEN, title, lambda: bench.show_panel("executable"), "debug/layer", enabled=_on_device))


def _on_device(state: State) -> bool:
    overlay = state.overlays.get(_OVERLAY)
    return overlay is not None and state.selected is not None and overlay.marks[state.selected].level > 0


def _device_overlay(state: State) -> Overlay | None:
    if not (compiled := compiled_models(state)) or state.model is None:
        return None
    try:
        on_device = device_nodes(compiled[0], state.model)
    except RuyiError:  # The shown model is not its twin.
        return None
    device, cpu = Mark(_ON_DEVICE, "Edge TPU"), Mark(0, "CPU")
    marks = {layer.index: device if layer.node in on_device else cpu for layer in state.layers}
    compiled_is_shown = compiled[0] is state.model
    title = (
        translate("Executable", "Device")
        if compiled_is_shown
        else translate("Executable", "Device (uncompiled layers)")
    )
    return Overlay(title, marks, (device, cpu), "amount")
