"""The commands that edit, load and export the blob in focus, and export a layer."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject

from ruyi.engine.graph import Array
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.views import blob_files
from ruyi.engine.views.blob_view import Arrangement
from ruyi.engine.views.counterparts import blob_pair, channel_axis, reference_tensor
from ruyi.engine.views.sessions import Blob
from ruyi.engine.views.state import State
from ruyi.engine.views.stepping import write_layer
from ruyi.engine.views.watches import watch_name
from ruyi.widgets.file_dialogs import ask_destination_and_kind, ask_file, starting_folder
from ruyi.widgets.panels.debugging.edit_dialog import EditDialog
from ruyi.widgets.services.actions import Command
from ruyi.widgets.workbench import Workbench


def can_edit(state: State) -> bool:
    """Constants are built into the kernels, and a subgraph's values do not go back to its caller."""
    if state.session is None or state.outcome is None or state.callers or (tensor := state.tensor) is None:
        return False
    shown = state.outcome.shown
    computed = tensor in shown and tensor not in shown.graph.constants and not shown.graph.tensors[tensor].storage
    return computed and state.has_run(tensor) and state.session.sides[-1].runs_spans


def _has_value(state: State) -> bool:
    if state.model is None or (tensor := state.tensor) is None:
        return False
    in_run = state.outcome is not None and tensor in state.outcome.shown and state.has_run(tensor)
    return in_run or state.model.graph.tensors[tensor].data is not None


def _can_export_layer(state: State) -> bool:
    return bool(state.layer and state.outcome and state.model and state.model.format != "rwk")


def _has_reference(state: State) -> bool:
    return _has_value(state) and state.tensor is not None and reference_tensor(state, state.tensor) is not None


class BlobCommands(QObject):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench.window)
        self._bench = bench

    def table(self) -> list[Command]:
        # fmt: off
        return [
            Command("blob.edit", self.tr("&Edit Blob…"), self._edit, "debug/blob", icon="pencil-outline",
                    enabled=can_edit),
            Command("blob.load", self.tr("Load Blob from &File…"), self._load, "debug/blob", enabled=can_edit),
            Command("blob.discard", self.tr("&Discard Edits"), self._bench.controller.discard_edits,
                    "debug/blob", enabled=lambda state: state.outcome and state.outcome.edits),
            Command("blob.export", self.tr("Export &Blob…"), partial(self._export, of_reference=False), "file/blob",
                    enabled=_has_value),
            Command("blob.export-reference", self.tr("Export Re&ference's Blob…"),
                    partial(self._export, of_reference=True), "file/blob", enabled=_has_reference),
            Command("layer.export", self.tr("Export &Layer as a Model…"), self._export_layer, "file/blob",
                    enabled=_can_export_layer),
        ]
        # fmt: on

    @staticmethod
    def focused_index(state: State) -> str:
        """The cell or channel in focus, as an index in the source's layout. Empty for a whole tensor."""
        focus = state.focus
        if focus is None or state.model is None:
            return ""
        tensor = state.model.graph.tensors[focus.tensor]
        plan = Arrangement.of(tensor.shape, channel_axis(state.model.graph, focus.tensor))
        parts = [str(place) for place in plan.index(focus.cell) or ()] if focus.cell else []
        if not parts and focus.channel is not None and plan.axis is not None:
            parts = [str(focus.channel) if axis == plan.axis else ":" for axis in range(len(tensor.shape))]
        return f"[{', '.join(parts[axis] for axis in tensor.source_axes or range(len(parts)))}]" if parts else ""

    def _edit(self) -> None:
        state = self._bench.state
        if state.model and (tensor := state.tensor) is not None:
            graph = state.model.graph
            dialog = EditDialog(
                self._bench.window, watch_name(graph, tensor), graph.tensors[tensor], self.focused_index(state)
            )
            dialog.accepted.connect(lambda: self._apply(state, tensor, dialog.change()))
            dialog.open()

    def _apply(self, asked_in: State, tensor: int, change: Callable[[Blob], Array]) -> None:
        if self._bench.state.session is asked_in.session:
            self._bench.controller.edit_blob(tensor, change)

    def _load(self) -> None:
        state = self._bench.state
        kinds = self.tr("Blobs (*.npy *.csv *.bin *.raw);;All files (*)")
        chosen = ask_file(self._bench.window, self.tr("Load Blob"), starting_folder(self._bench.state), kinds)
        if chosen and state.tensor is not None:
            self._apply(state, state.tensor, partial(blob_files.read_values, chosen))

    def _export(self, *, of_reference: bool) -> None:
        state, ramp = self._bench.state, self._bench.theme.ramp("values")
        if state.model is None or (tensor := state.tensor) is None:
            return
        graph, channel = state.model.graph, state.focus.channel if state.focus else None
        as_stored = {self.tr("NumPy, stored values (*.npy)"): ".npy", self.tr("CSV, stored values (*.csv)"): ".csv"}
        kinds = {self.tr("NumPy, real values (*.npy)"): ".npy", self.tr("CSV, real values (*.csv)"): ".csv"}
        kinds |= as_stored if graph.tensors[tensor].quantization and not of_reference else {}
        kinds[self.tr("Picture of the channels (*.png)")] = ".png"
        name = watch_name(graph, tensor) + "_reference" * of_reference
        if not (
            chosen := ask_destination_and_kind(
                self._bench.window, self.tr("Export Blob"), starting_folder(self._bench.state), name, kinds
            )
        ):
            return
        path, kind = chosen

        def write() -> list[Path]:
            pair = blob_pair(state, tensor)
            blob = None
            if pair is not None:
                blob = pair.blobs.get("reference") if of_reference else pair.lead
            if blob is None:
                raise RuyiError("the run holds no value for this tensor", "Choose another.", path)
            if path.suffix.lower() == ".png":
                blob_files.write_picture(blob, path, ramp, channel, channel_axis(graph, tensor))
            else:
                blob_files.write_values(blob, path, stored=kind in as_stored)
            return [path]

        self._save(path, write)

    def _export_layer(self) -> None:
        state = self._bench.state
        model, layer, outcome = state.model, state.layer, state.outcome
        if model is None or layer is None or outcome is None:
            return
        kinds = {"TFLite (*.tflite)": ".tflite"}
        if not (
            chosen := ask_destination_and_kind(
                self._bench.window, self.tr("Export Layer"), starting_folder(self._bench.state), layer.label, kinds
            )
        ):
            return

        self._save(chosen[0], partial(write_layer, model, layer, outcome, chosen[0]))

    def _save(self, path: Path, write: Callable[[], list[Path]]) -> None:
        def done(written: list[Path]) -> None:
            names = ", ".join([str(written[0]), *(each.name for each in written[1:])])
            self._bench.controller.noted.emit(self.tr("Saved {0}").format(names))

        self._bench.worker.submit(f"export {path}", self.tr("Exporting"), lambda _: write(), done)
