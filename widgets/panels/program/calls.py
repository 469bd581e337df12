"""The Calls panel: each frame that a board program sent to the engine."""

from PySide6.QtWidgets import QPushButton

from ruyi.engine.views.program import Call
from ruyi.engine.views.state import Changes
from ruyi.widgets.panel import Panel
from ruyi.widgets.panels.program.runner import ProgramRunner
from ruyi.widgets.parts.controls import tool_row
from ruyi.widgets.parts.table import Column, RecordTable
from ruyi.widgets.parts.text import ElidedLabel
from ruyi.widgets.workbench import Workbench


def _place(call: Call) -> str:
    return f"{call.path.name}:{call.line}" if call.path else ""


class CallsPanel(Panel):
    follows = frozenset({"session"})

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._runner = runner = bench.service(ProgramRunner)
        columns = [
            Column(self.tr("Call"), lambda call: str(call.number), characters=3),
            Column(self.tr("Segment"), lambda call: str(call.segment), characters=3),
            Column(self.tr("Frame"), lambda call: str(call.frame), characters=3),
            Column(self.tr("Where"), _place, characters=15, tip=lambda call: str(call.path or "")),
            Column(self.tr("Inputs"), lambda call: call.inputs, tip=lambda call: call.function),
        ]
        self.table, self.shown = RecordTable(self.tr("Calls"), columns), ElidedLabel()
        self.debug, self.diagnose = QPushButton(self.tr("Debug")), QPushButton(self.tr("Diagnose"))
        self.source = QPushButton(self.tr("Go to Source"))
        self.debug.setToolTip(self.tr("Run the models on the bytes that the program sent"))
        self.diagnose.setToolTip(self.tr("Hold what the program sent against the project's own samples"))
        self.body.addLayout(tool_row(self.debug, self.diagnose, self.source, self.shown, stretch=self.shown))
        self.body.addWidget(self.table, 1)
        self.setFocusProxy(self.table)
        self.debug.clicked.connect(lambda: runner.open_call(self.table.current, diagnose=False))
        self.diagnose.clicked.connect(lambda: runner.open_call(self.table.current, diagnose=True))
        self.source.clicked.connect(lambda: bench.open_file(self.table.current.path, self.table.current.line))
        self.table.activated.connect(self.debug.click)
        self.table.selectionModel().selectionChanged.connect(self._enable)
        runner.changed.connect(self._list)

    def refresh(self, changed: Changes) -> None:
        self._list()

    def _list(self) -> None:
        calls, session = self._runner.calls, self.bench.state.session
        empty = self.tr("Build > Build and Run lists a board program's forward calls here.")
        hint = self.tr("The program made no forward call.") if self._runner.has_run else empty
        self.set_hint("" if calls else hint)
        opened = next((call for call in calls if session and call.dump == session.project.board), None)
        self.shown.setText(
            self.tr("Call {0}, frame {1} is open.").format(opened.number, opened.frame) if opened else ""
        )
        self.table.set_rows(calls)
        # The last call of a frame has the blobs of all its segments.
        self.table.select(lambda call: call is (opened or calls[-1]))
        self._enable()

    def _enable(self) -> None:
        call = self.table.current
        self.debug.setEnabled(call is not None and call.sample is not None)
        self.diagnose.setEnabled(call is not None)
        self.source.setEnabled(call is not None and call.path is not None)
