"""The window's own commands. A panel adds its own with `bench.actions.add`."""

from collections.abc import Callable
from functools import partial
from importlib import metadata
from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMessageBox

from ruyi.engine.views.comparison import write_csv
from ruyi.engine.views.sessions import can_map
from ruyi.engine.views.state import State
from ruyi.widgets.file_dialogs import ask_destination, starting_folder
from ruyi.widgets.services.actions import Command
from ruyi.widgets.workbench import Workbench


def _can_step(state: State) -> bool:
    return state.outcome is not None and bool(state.layers)


class Commands(QObject):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench.window)
        self._bench = bench

    def table(self) -> list[Command]:
        bench, controller = self._bench, self._bench.controller
        # fmt: off
        return [
            Command("file.export", self.tr("&Export Comparison as CSV…"), self._export, "file/export", ("Ctrl+E",),
                    "table-arrow-right", enabled=lambda state: state.comparison),
            Command("file.quit", self.tr("&Quit"), bench.window.close, "file/last", ("Ctrl+Q",)),
            Command("edit.copy-name", self.tr("Copy Layer &Name"), self._copy_name, "edit/layer", ("Ctrl+Shift+C",),
                    enabled=lambda state: state.layer),
            Command("build.map", self.tr("&Map"), self._map, "build/map", ("Ctrl+B",), "hammer", self.tr("Map"),
                    can_map),
            Command("build.cancel", self.tr("&Cancel"), bench.worker.cancel, "build/last", ("Shift+F5",),
                    "stop-circle-outline", enabled=lambda state: not bench.worker.idle),
            Command("debug.run", self.tr("&Run"), controller.run, "debug/run", ("F5",), "play", self.tr("Run"),
                    lambda state: state.session),
            Command("debug.step", self.tr("&Step"), controller.step, "debug/run", ("F10",), "debug-step-into",
                    self.tr("Step"), _can_step),
            Command("debug.back", self.tr("Step &Back"), controller.step_back, "debug/run", ("F7",),
                    "debug-step-out", self.tr("Back"), lambda state: _can_step(state) and state.position != 0),
            Command("debug.to-layer", self.tr("Run to &Layer"), controller.run_to_selected, "debug/layer",
                    ("Ctrl+F10",), "arrow-collapse-down", self.tr("To Layer"),
                    lambda state: _can_step(state) and state.layer),
            Command("debug.restart", self.tr("Back to S&tart"), lambda: controller.seek(0), "debug/run",
                    ("Ctrl+Shift+F5",), "skip-backward", enabled=_can_step),
            Command("debug.trouble", self.tr("Next Layer in Tro&uble"), self._next_trouble, "debug/trouble", ("F8",),
                    "alert-outline", enabled=lambda state: state.outcome and state.outcome.troubled),
            Command("sample.previous", self.tr("&Previous Sample"), lambda: self._move_sample(-1), "debug/sample",
                    ("Alt+Left",), "chevron-left", enabled=lambda state: state.sample > 0),
            Command("sample.next", self.tr("&Next Sample"), lambda: self._move_sample(1), "debug/sample",
                    ("Alt+Right",), "chevron-right", enabled=lambda state: state.sample + 1 < len(state.samples or ())),
            Command("help.about", self.tr("&About Ruyi"), self._about, "help/last"),
        ]
        # fmt: on

    def _map(self) -> None:
        """What is mapped is the model in memory, so one that has changed on disk is read again first."""
        bench = self._bench

        def map_if_needed() -> None:
            state = bench.state
            is_mapped = state.session and state.session.candidate and not state.session.project.candidate
            if not (is_mapped or state.failure or bench.freshness.stale or "map" in state.problems):
                bench.controller.map()

        def go_on() -> None:
            if bench.freshness.stale:
                bench.projects.reload()
                bench.worker.when_free(map_if_needed)
            else:
                bench.controller.map()

        bench.freshness.look(go_on)

    def _export(self) -> None:
        if comparison := self._bench.state.tabulated:
            self._save(self.tr("Export Comparison"), "comparison.csv", "CSV (*.csv)", partial(write_csv, comparison))

    def _save(self, title: str, name: str, kinds: str, write: Callable[[Path], object]) -> None:
        bench = self._bench
        suggestion = starting_folder(bench.state) / name
        chosen = ask_destination(bench.window, title, suggestion, kinds)
        if chosen:
            saved = self.tr("Saved {0}").format(chosen)
            bench.worker.submit(
                f"export {chosen}",
                self.tr("Exporting"),
                lambda _: write(chosen),
                lambda _: bench.window.statusBar().showMessage(saved, 8000),
            )

    def _copy_name(self) -> None:
        if layer := self._bench.state.layer:
            QGuiApplication.clipboard().setText(layer.name)

    def _move_sample(self, step: int) -> None:
        self._bench.controller.show_sample(self._bench.state.sample + step)

    def _next_trouble(self) -> None:
        state = self._bench.state
        rows = state.outcome.troubled if state.outcome else ()
        layers = [layer for row in rows if (layer := state.layer_of(row.pair.candidate)) is not None]
        if layers:
            after = -1 if state.selected is None else state.selected
            self._bench.store.select(next((layer for layer in layers if layer > after), layers[0]))

    def _about(self) -> None:
        text = self.tr("Ruyi {0}\n\nA debugger for quantized neural networks.").format(metadata.version("ruyi-ide"))
        box = QMessageBox(QMessageBox.Icon.NoIcon, self.tr("About Ruyi"), text, parent=self._bench.window)
        box.setIconPixmap(self._bench.window.windowIcon().pixmap(64, 64))
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.open()
