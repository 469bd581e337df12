"""Lines above the graph: which subgraph this is, why execution stopped, what was edited or stands in."""

from PySide6.QtWidgets import QComboBox, QPushButton, QVBoxLayout, QWidget

from ruyi.engine.views.stepping import CallSession
from ruyi.engine.views.watches import watch_name
from ruyi.widgets.panels.debugging.words import hit_text
from ruyi.widgets.parts.controls import tool_row
from ruyi.widgets.parts.text import ElidedLabel, plain_label
from ruyi.widgets.workbench import Workbench


class Notices(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self.path, self.stop, self.edits, self.stand_in = (ElidedLabel() for _ in range(4))
        self.roles = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.roles.setAccessibleName(self.tr("Subgraph"))
        self.step_out, self.discard = QPushButton(self.tr("Step Out")), QPushButton(self.tr("Discard Edits"))
        self._icons = [plain_label() for _ in range(4)]
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        self._rows: list[QWidget] = []
        lines = ((self.path, self.roles, self.step_out), (self.stop,), (self.edits, self.discard), (self.stand_in,))
        for icon, line in zip(self._icons, lines, strict=True):
            self._rows.append(row := QWidget())
            row.setLayout(tool_row(icon, *line, stretch=line[0]))
            layout.addWidget(row)
            row.hide()
        self.roles.activated.connect(lambda: bench.controller.stepper.show_subgraph(self.roles.currentData()))
        self.step_out.clicked.connect(lambda: bench.controller.stepper.step_out())
        self.discard.clicked.connect(bench.controller.discard_edits)

    def follow(self) -> None:
        state, theme = self._bench.state, self._bench.theme
        self.path.setText(self._path())
        self.stop.setText(hit_text(state))
        names = (
            [watch_name(state.outcome.shown.graph, tensor) for tensor in state.outcome.edits] if state.outcome else []
        )
        self.edits.setText(self.tr("Running on edited values of {0}.").format(", ".join(names)) if names else "")
        stands_in = state.model and any(problem.cause == "stand-in" for problem in state.model.problems)
        borrowed = self.tr(
            "The uncompiled model's layers stand in for the compiled op: these are not the device's values."
        )
        self.stand_in.setText(borrowed if stands_in else "")
        looks = (
            (self.path, "file-tree", "accent"),
            (self.stop, "pause-circle", "error"),
            (self.edits, "pencil", "accent"),
            (self.stand_in, "information-outline", "accent"),
        )
        for row, icon, (label, name, color) in zip(self._rows, self._icons, looks, strict=True):
            row.setVisible(bool(label.text()))
            if label.text():
                icon.setPixmap(theme.icon(name, color).pixmap(16, 16))

    def _path(self) -> str:
        state = self._bench.state
        if not isinstance(session := state.session, CallSession):
            return ""
        self.roles.clear()
        for role, calls in session.roles.items():
            counted = self.tr("1 call") if calls == 1 else self.tr("{0} calls").format(calls)
            counted = counted if calls else self.tr("not run")
            self.roles.addItem(f"{role}: {counted}", role)
        self.roles.setCurrentIndex(self.roles.findData(session.role))
        steps = [f"{caller.layer.op} {caller.layer.label}" for caller in state.callers if caller.layer]
        return self.tr("Inside {0}").format(" → ".join(steps))
