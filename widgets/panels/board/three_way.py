"""The Board panel: each dumped layer against the simulation and the float model."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon
from PySide6.QtWidgets import QPushButton

from ruyi.engine.support.progress import Progress
from ruyi.engine.views.board import BOARD_COLUMNS, BoardLayer, ThreeWay
from ruyi.engine.views.diagram import Mark, Overlay
from ruyi.engine.views.sessions import Session
from ruyi.engine.views.state import Changes, Focus
from ruyi.widgets.panel import Panel
from ruyi.widgets.panels.board.setup import OVERLAY
from ruyi.widgets.parts.controls import tool_row
from ruyi.widgets.parts.table import Column, RecordTable
from ruyi.widgets.parts.text import ElidedLabel, localized, plain_label, sentence, tooltip
from ruyi.widgets.workbench import Workbench


class BoardPanel(Panel):
    follows = frozenset({"session", "outcome", "board", "running", "selected", "focus"})

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.result: ThreeWay | None = None
        self._inspection: tuple[Session, Session] | None = None
        """The session with all three sides, and the one made from it that has the board as its candidate."""
        self._causes = {
            "": "",
            "quantization": self.tr("quantization"),
            "layout": self.tr("layout"),
            "board-input": self.tr("board's input"),
            "board-kernel": self.tr("board's kernel"),
        }
        self.conclusion, self.source = plain_label(wrap=True), ElidedLabel(muted=True)
        self.conclusion.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.conclusion.setMinimumWidth(100)
        self.inspect = QPushButton(self.tr("Inspect Values"))
        self.inspect.setToolTip(tooltip(self.tr("Make the simulation the reference and the board the candidate.")))
        self.back = QPushButton(self.tr("Back to All Three"))
        self.table = RecordTable(self.tr("Float, simulation and board"), self._columns())
        self.body.addLayout(tool_row(self.conclusion, self.inspect, self.back, stretch=self.conclusion))
        self.body.addWidget(self.table, 1)
        self.body.addLayout(tool_row(self.source, stretch=self.source))
        self.setFocusProxy(self.table)
        self.table.chosen.connect(lambda row: bench.store.select_tensor(Focus(row.tensor)))
        self.inspect.clicked.connect(self._inspect)
        self.back.clicked.connect(self._go_back)

    def _inspect(self) -> None:
        def change(session: Session, progress: Progress) -> Session:
            self._inspection = session, session.against_board()
            return self._inspection[1]

        self.bench.controller.change_session(self.tr("Comparing"), change)
        self.bench.show_panel("blob")

    def _go_back(self) -> None:
        if inspection := self._inspection:
            self.bench.controller.change_session(self.tr("Comparing"), lambda *_: inspection[0])

    def _columns(self) -> list[Column]:
        words = {
            "simulation_sqnr_db": (self.tr("Sim to float"), self.tr("All that quantization has lost so far")),
            "simulation_isolated_sqnr_db": (self.tr("Sim isolated"), self.tr("What quantizing this layer loses")),
            "float_sqnr_db": (self.tr("Board to float"), self.tr("All that the board has lost so far")),
            "sqnr_db": (self.tr("Board to sim"), self.tr("How far the board is from the simulation")),
            "isolated_sqnr_db": (self.tr("Board isolated"), self.tr("The same, when both are fed the board's input")),
        }
        return [
            Column(self.tr("Layer"), lambda row: row.label, tip=lambda row: row.name, icon=self._icon),
            Column(
                self.tr("Cause"),
                lambda row: self._causes[row.cause],
                characters=14,
                tip=lambda row: sentence(row.reason),
                color=self._color,
            ),
            *(Column(words[key][0], c.text, c.value, 7, words[key][1]) for key, c in BOARD_COLUMNS.items()),
        ]

    def _icon(self, row: BoardLayer) -> QIcon | None:
        return None if row.level == "ok" else self.bench.theme.tone_icon(row.level)

    def _color(self, row: BoardLayer) -> QColor | None:
        return None if row.level == "ok" else self.bench.theme.color(row.level)

    def why_outdated(self) -> str:
        return ""  # It is of the board's sample, whichever is shown.

    def refresh(self, changed: Changes) -> None:
        state = self.bench.state
        session, board = state.session, state.board
        if board is None or board.layers is not self.result:
            self.result = None
            self.table.set_rows([])
        inspecting = self._inspection is not None and session is self._inspection[1]
        self.inspect.setVisible(not inspecting)
        self.back.setVisible(inspecting)
        if inspecting:
            self.conclusion.setText(self.tr("The simulation is now the reference, and the board is the candidate."))
            self.source.setText("")
            self.set_hint("")
        elif session is None or session.project.board is None:
            self.set_hint(self.tr("Drop a folder of your board's dumps here, or use Tools > Compare with Board Dumps."))
        elif self.result is not None:
            self._show_selection()
        elif board and board.layers:
            self._compared(board.layers, board.sample)
        elif board:
            self.set_hint(str(board.problems[0]))
        elif "board" in state.running:
            self.set_hint(self.tr("Comparing…"))
        else:
            self.set_hint(self.tr("Run the model on the input that the board was given."))

    def _compared(self, result: ThreeWay, sample: int | None) -> None:
        self.result, state = result, self.bench.state
        self.conclusion.setText(" ".join(localized(text) for _, text in result.conclusions()))
        text = self.tr("SQNR in dB. The board dumped {0} of {1} tensors.")
        source = text.format(len(result.layers), len(result.layers) + result.missing)
        self.source.setText(source + " " + self.tr("Sample: {0}").format(result.sample) if result.sample else source)
        self.table.set_rows(result.rows)
        self.set_hint("")
        self.bench.store.set_overlay(OVERLAY, self._overlay(result))
        if departure := result.board_departure:
            self.bench.store.update(overlay=OVERLAY)
            self.bench.store.select_tensor(Focus(departure.tensor))
        if sample is not None and sample != state.sample:
            self.bench.controller.show_sample(sample)
        self._show_selection()

    def _overlay(self, result: ThreeWay) -> Overlay:
        agrees, layout = Mark(0, self.tr("agrees")), Mark(0.4, f"▲ {self._causes['layout']}")
        wrong = Mark(1, "✖ " + self.tr("differs"))
        by_cause = {"layout": layout, "board-kernel": wrong, "board-input": wrong}
        marks: dict[int, Mark] = {}
        for row in result.rows:
            layer = self.bench.state.layer_of(row.tensor)
            if layer is not None and marks.get(layer, agrees) is agrees:
                marks[layer] = by_cause.get(row.cause, agrees)
        return Overlay(self.tr("Board"), marks, (agrees, layout, wrong))

    def _show_selection(self) -> None:
        state = self.bench.state
        outputs = state.layer.outputs if state.layer else ()
        tensors = (state.focus.tensor,) if state.focus else outputs
        self.table.select(lambda row: row.tensor in tensors)
