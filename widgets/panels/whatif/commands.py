"""The what-if commands. They exist before the panel does."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject

from ruyi.engine.support.progress import Progress
from ruyi.engine.views import whatif
from ruyi.engine.views.sessions import Session
from ruyi.engine.views.state import Changes, Focus, State
from ruyi.engine.views.whatif import LayerOverride, Precision, can_try_layer, can_undo, substitutable
from ruyi.widgets.services.actions import Command
from ruyi.widgets.workbench import Workbench


def _clicked_value(state: State) -> bool:
    return state.outcome is not None and state.tensor is not None


class WhatIfCommands(QObject):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench.window)
        self._bench = bench
        self._awaited: Session | None = None
        self._looked_at: tuple[str, Focus | None] = "", None
        """The selected layer's output by name, since a changed model has other indices."""
        command = partial(Command, menu="debug/whatif", enabled=can_try_layer)
        bench.actions.add(
            command("whatif.int16", self.tr("Try Layer in &16-Bit"), partial(self._widen, "int16")),
            command("whatif.float", self.tr("Try Layer in Fl&oat"), partial(self._widen, "float")),
            command(
                "whatif.substitute",
                self.tr("Use the Reference's Blob"),
                self._substitute,
                enabled=lambda state: substitutable(state) is not None,
            ),
            command("whatif.undo", self.tr("Undo What-If"), self._undo, icon="undo", enabled=can_undo),
            command(
                "whatif.keep",
                self.tr("Keep What-If in Project"),
                self._keep,
                menu="debug/keep",
                enabled=lambda state: not state.callers and whatif.can_keep(state.session),
            ),
            command(
                "arithmetic.show",
                self.tr("Show the Value's Arithmetic"),
                lambda: bench.show_panel("arithmetic"),
                menu="debug/blob",
                enabled=_clicked_value,
            ),
        )
        bench.store.subscribe(self._follow, "session", "outcome")

    def try_out(self, change: LayerOverride) -> None:
        """On the selected layer."""
        layer, shown = self._bench.state.layer, self._bench.state.outcome
        if layer is not None:
            self._change(lambda session, progress: whatif.tried(session, layer, change, shown, progress))

    def _widen(self, precision: Precision) -> None:
        self._bench.show_panel("whatif")
        self.try_out(LayerOverride(precision))

    def _substitute(self) -> None:
        state = self._bench.state
        if state.session and state.outcome and (tensor := substitutable(state)) is not None:
            self._bench.show_panel("whatif")
            self._bench.controller.edit_blob(tensor, whatif.reference_blob(state.session, state.outcome, tensor))

    def _undo(self) -> None:
        """A trial discards edited blobs, so any that there are came after the last one."""
        shown = self._bench.state.outcome
        if shown and shown.edits:
            self._bench.controller.discard_edits()
        else:
            self._change(lambda session, _: whatif.undone(session, shown))

    def _keep(self) -> None:
        bench = self._bench

        def done(kept: whatif.KeptWhatIf) -> None:
            if kept.settings is None:
                bench.candidates.adopt(kept.saved.path)
            else:
                bench.projects.change(kept.settings)

        if session := bench.state.session:
            bench.worker.submit("keep", self.tr("Saving"), lambda _: whatif.kept(session), done)

    def _change(self, change: Callable[[Session, Progress], Session]) -> None:
        def changed(session: Session, progress: Progress) -> Session:
            self._awaited = result = change(session, progress)
            return result

        state = self._bench.state
        if state.model and state.layer and state.layer.outputs:
            output = state.layer.outputs[0]
            self._looked_at = state.model.graph.tensors[output].name, state.focus if state.tensor == output else None
        self._bench.controller.change_session(self.tr("Trying"), changed)

    def _follow(self, _: Changes) -> None:
        state, (name, focus) = self._bench.state, self._looked_at
        if state.model is None or state.session is not self._awaited:
            return
        if (tensor := state.model.graph.names.get(name)) is not None:
            self._bench.store.select(state.layer_of(tensor), focus and Focus(tensor, focus.channel, focus.cell))
        if state.outcome is not None:
            self._awaited = None
