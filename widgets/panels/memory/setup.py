"""What exists before the Memory panel does: the exports for firmware."""

from collections.abc import Callable
from pathlib import Path

from ruyi.engine.graph import Model
from ruyi.engine.support.progress import Progress
from ruyi.engine.views.exports import write_array, write_plan, write_resolver
from ruyi.engine.views.state import State
from ruyi.widgets.file_dialogs import ask_destination
from ruyi.widgets.parts.text import translate
from ruyi.widgets.services.actions import Command, without_mnemonic
from ruyi.widgets.workbench import Workbench

Writer = Callable[[Model, Path, Progress], object]


def set_up(bench: Workbench) -> None:
    bench.actions.add(
        _export(bench, "plan", translate("Memory", "Export with Best Memory &Plan…"), "_planned.tflite", write_plan),
        _export(bench, "array", translate("Memory", "Export as C A&rray…"), "_model_data.cc", write_array),
        _export(bench, "resolver", translate("Memory", "Export Op Resol&ver…"), "_op_resolver.h", write_resolver),
    )


def _is_tflite(state: State) -> bool:
    return state.model is not None and state.model.format == "tflite"


def _export(bench: Workbench, name: str, title: str, ending: str, write: Writer) -> Command:
    def run() -> None:
        if (model := bench.state.model) is None:
            return
        source = model.path or Path("model")
        suggestion = source.with_name(source.stem + ending)
        chosen = ask_destination(bench.window, without_mnemonic(title).rstrip("…"), suggestion)
        if chosen:
            saved = translate("Memory", "Saved {0}").format(chosen)
            bench.worker.submit(
                f"export {chosen}",
                translate("Memory", "Exporting"),
                lambda progress: write(model, chosen, progress),
                lambda _: bench.window.statusBar().showMessage(saved, 8000),
            )

    return Command(f"memory.{name}", title, run, "file/firmware", enabled=_is_tflite)
