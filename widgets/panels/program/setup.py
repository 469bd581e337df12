"""What exists before the Calls panel does: Build and Run, the exports for a board, and reading its probe."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtGui import QIntValidator
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QFormLayout

from ruyi.engine.support.errors import Problem
from ruyi.engine.support.progress import Progress
from ruyi.engine.views import board_exports
from ruyi.engine.views.board import with_board
from ruyi.engine.views.sessions import can_map, detached
from ruyi.engine.views.state import State
from ruyi.widgets.file_dialogs import ask_file, ask_folder, starting_folder
from ruyi.widgets.panels.console.scripts import Scripts
from ruyi.widgets.panels.program.runner import ProgramRunner
from ruyi.widgets.parts.text import plain_label, translate
from ruyi.widgets.services.actions import Command, without_mnemonic
from ruyi.widgets.workbench import Workbench

_Job = Callable[[Path, Progress], tuple[Problem, ...]]
_BAUD_RATES = (9600, 57600, 115200, 230400, 460800, 921600, 1000000, 2000000)


def set_up(bench: Workbench) -> None:
    runner, scripts = bench.service(ProgramRunner), bench.service(Scripts)

    def caffe(state: State) -> _Job:
        assert state.session
        return partial(board_exports.write_caffe, detached(state.session))

    def marked(state: State) -> _Job:
        assert state.session
        return partial(board_exports.write_marked, state.session)

    def probe(state: State) -> _Job:
        assert state.session
        return partial(board_exports.write_probe, detached(state.session), state.sample)

    # fmt: off
    bench.actions.add(
        Command("program.run", translate("Program", "B&uild and Run"), runner.run, "build/program", ("Ctrl+F6",),
                "chip", enabled=lambda _: runner.program and not scripts.running),
        _export(bench, "probe", translate("Program", "Export Firmware Pr&obe…"), probe, _is_tflite),
        _export(bench, "caffe", translate("Program", "Export as Ca&ffe for NNIE…"), caffe, can_map),
        _export(bench, "marked", translate("Program", "Export &Marked Prototxt…"), marked, _is_caffe),
        _export(bench, "sdk", translate("Program", "Export Simulator C &Library…"), lambda _: board_exports.write_sdk),
        Command("probe.log", translate("Program", "Compare with Probe &Log…"), partial(_choose_log, bench),
                "tools/board", enabled=_is_tflite),
        Command("probe.listen", translate("Program", "Read Probe from &Serial Port…"), partial(_choose_port, bench),
                "tools/board", enabled=_is_tflite),
    )
    # fmt: on


def _is_tflite(state: State) -> bool:
    return state.session is not None and state.session.sides[-1].model.format == "tflite"


def _is_caffe(state: State) -> bool:
    return state.session is not None and state.session.reference.model.format == "caffe"


def _export(
    bench: Workbench,
    name: str,
    title: str,
    job: Callable[[State], _Job],
    enabled: Callable[[State], bool] = lambda _: True,
) -> Command:
    def done(folder: Path, problems: tuple[Problem, ...]) -> None:
        bench.window.statusBar().showMessage(translate("Program", "Saved {0}").format(folder), 8000)
        bench.store.report("export", problems)
        if problems:
            bench.show_panel("problems")

    def run() -> None:
        if folder := ask_folder(bench.window, without_mnemonic(title).rstrip("…"), starting_folder(bench.state)):
            work, doing = partial(job(bench.state), folder), translate("Program", "Exporting")
            bench.worker.start(f"export {name}", doing, work, partial(done, folder), lasting=True)

    return Command(f"export.{name}", title, run, "file/firmware", enabled=enabled)


def _use_log(bench: Workbench, log: Path) -> None:
    bench.controller.change_session(
        translate("Program", "Reading the log"), lambda session, _: with_board(session, log)
    )


def _choose_log(bench: Workbench) -> None:
    kinds = translate("Program", "Logs (*.log *.txt);;All files (*)")
    if log := ask_file(bench.window, translate("Program", "The Probe's Log"), starting_folder(bench.state), kinds):
        _use_log(bench, log)


def _choose_port(bench: Workbench) -> None:
    bench.io.run(board_exports.port_names, lambda names: PortDialog(bench, names).open())


class PortDialog(QDialog):
    def __init__(self, bench: Workbench, names: list[str]) -> None:
        super().__init__(bench.window)
        self._bench = bench
        self.setWindowTitle(self.tr("Read Probe from Serial Port"))
        self.port, self.baud = QComboBox(editable=True), QComboBox(editable=True)
        self.port.addItems(names)
        self.port.setMinimumContentsLength(24)
        self.baud.addItems([str(rate) for rate in _BAUD_RATES])
        self.baud.setCurrentText("115200")
        self.baud.setValidator(QIntValidator(1, 99_999_999, self))
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.listen = buttons.addButton(self.tr("&Listen"), QDialogButtonBox.ButtonRole.AcceptRole)
        form = QFormLayout(self)
        form.addRow(self.tr("&Port:"), self.port)
        form.addRow(self.tr("&Baud rate:"), self.baud)
        form.addRow(plain_label(self.tr("Reset the board once Ruyi is listening.")))
        form.addRow(buttons)
        for box in (self.port, self.baud):
            box.currentTextChanged.connect(self._enable)
        buttons.accepted.connect(self._listen)
        buttons.rejected.connect(self.reject)
        self.finished.connect(self.deleteLater)
        self._enable()

    def _enable(self) -> None:
        self.listen.setEnabled(bool(self.port.currentText().strip()) and self.baud.currentText().isdecimal())

    def _listen(self) -> None:
        job = partial(board_exports.listen, self.port.currentText().strip(), int(self.baud.currentText()))
        self._bench.worker.start("listen", self.tr("Listening"), job, partial(_use_log, self._bench))
        self.accept()
