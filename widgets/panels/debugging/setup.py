"""What exists before the panels do: the commands, and keeping breakpoints and watches with the project."""

from dataclasses import asdict
from typing import Any

from PySide6.QtCore import QObject

from ruyi.engine.views.state import State
from ruyi.engine.views.stepping import Breakpoint, conditions, layer_key, toggled
from ruyi.engine.views.watches import watch_name
from ruyi.widgets.panels.debugging.blobs import BlobCommands
from ruyi.widgets.panels.debugging.words import hit_text
from ruyi.widgets.services.actions import Command
from ruyi.widgets.workbench import Workbench

_NOTE_MILLISECONDS = 8000


def toggle_breakpoint(bench: Workbench, layer: int | None) -> None:
    if bench.state.model and layer is not None:
        bench.store.update(breakpoints=toggled(bench.state.breakpoints, layer_key(bench.state.model.graph, layer)))


def add_watch(bench: Workbench, watch: str) -> None:
    bench.store.update(watches=tuple(dict.fromkeys((*bench.state.watches, watch))))


def _can_search(state: State) -> bool:
    return bool(state.samples and state.layers and state.session and all(s.runs_spans for s in state.session.sides))


class DebugCommands(QObject):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench.window)
        self._bench = bench
        # fmt: off
        bench.actions.add(
            Command("debug.samples", self.tr("Run Sa&mples Until a Condition Trips"), self._run_samples, "debug/run",
                    ("Alt+F5",), "fast-forward", enabled=_can_search),
            Command("debug.breakpoint", self.tr("Toggle Brea&kpoint"),
                    lambda: toggle_breakpoint(bench, bench.state.selected), "debug/breakpoint", ("F9",),
                    enabled=lambda state: state.layer),
            Command("debug.condition", self.tr("Break on a &Condition…"), self._ask_condition, "debug/breakpoint",
                    ("Ctrl+F9",), enabled=lambda state: state.layers),
            Command("debug.watch", self.tr("&Watch"), self._watch, "debug/breakpoint", ("Shift+F9",), "eye-outline",
                    enabled=lambda state: state.tensor is not None),
            Command("debug.clear", self.tr("Remove &All Breakpoints"), lambda: bench.store.update(breakpoints=()),
                    "debug/breakpoints", ("Ctrl+Shift+F9",), "delete-sweep-outline",
                    enabled=lambda state: state.breakpoints),
            *BlobCommands(bench).table(),
        )
        # fmt: on
        bench.memory.keep("breakpoints", lambda: list(map(asdict, bench.state.breakpoints)), self._restore_breakpoints)
        bench.memory.keep("watches", lambda: list(bench.state.watches), self._restore_watches)
        bench.controller.noted.connect(lambda text: bench.window.statusBar().showMessage(text, _NOTE_MILLISECONDS))
        self._said = ""
        bench.store.subscribe(self._announce_stop, "hit")

    def _restore_breakpoints(self, records: Any) -> None:
        self._bench.store.update(breakpoints=tuple(map(Breakpoint.from_record, records or ())))

    def _restore_watches(self, watches: Any) -> None:
        kept = watches if isinstance(watches, list) else ()
        self._bench.store.update(watches=tuple(watch for watch in kept if isinstance(watch, str)))

    def _announce_stop(self, _: object) -> None:
        """The graph says so too, but may not be in view."""
        bar, text = self._bench.window.statusBar(), hit_text(self._bench.state)
        if text or bar.currentMessage() == self._said:
            bar.showMessage(text, _NOTE_MILLISECONDS)
        self._said = text

    def _run_samples(self) -> None:
        if conditions(self._bench.state.breakpoints):
            self._bench.controller.stepper.run_samples()
        else:
            self._ask_condition()
            self._bench.controller.noted.emit(self.tr("Add a condition first: a plain breakpoint stops every sample."))

    def _ask_condition(self) -> None:
        self._bench.show_panel("breakpoints").kind.setFocus()

    def _watch(self) -> None:
        state = self._bench.state
        if state.model is None or (tensor := state.tensor) is None:
            return
        add_watch(self._bench, watch_name(state.model.graph, tensor) + BlobCommands.focused_index(state))
        self._bench.show_panel("watches")
