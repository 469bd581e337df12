"""The welcome page: start a project, go back to one, or try a sample."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from ruyi.engine.views.projects import Recent, exists
from ruyi.engine.views.state import Changes
from ruyi.widgets.panel import Panel
from ruyi.widgets.parts.text import plain_label, tooltip, translate
from ruyi.widgets.parts.theme import application_icon
from ruyi.widgets.services.projects import SAMPLES
from ruyi.widgets.workbench import Workbench

_MOST_SHOWN = 7
_WIDEST = 1040
_ICON = 26


class Card(QAbstractButton):
    """A button with an icon, a title and a line beneath, which shrinks to fit."""

    def __init__(self, bench: Workbench, icon: str, title: str, detail: str, run: Callable[[], object]) -> None:
        super().__init__()
        self.title, self.detail, self.faded = title, detail, False
        self._bench, self._icon = bench, icon
        self.setAccessibleName(title)
        self.setAccessibleDescription(detail)
        self.setToolTip(tooltip(detail))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFixedHeight(2 * self.fontMetrics().height() + 24)
        self.clicked.connect(lambda: run())

    def sizeHint(self) -> QSize:
        return QSize(200, self.height())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, line = self._bench.theme, self.fontMetrics().height()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.color("accent" if self.hasFocus() else "border"))
            painter.setBrush(theme.color("selection" if self.underMouse() else "base"))
            painter.drawRoundedRect(self.rect().toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
            icon = theme.icon(self._icon, "disabled" if self.faded else "accent")
            icon.paint(painter, QRect(12, (self.height() - _ICON) // 2, _ICON, _ICON))
            for text, top, is_title in ((self.title, 11, True), (self.detail, 13 + line, False)):
                font, room = self.font(), QRect(_ICON + 24, top, self.width() - _ICON - 34, line)
                font.setBold(is_title)
                painter.setFont(font)
                painter.setPen(theme.color("text" if is_title and not self.faded else "muted"))
                shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, room.width())
                painter.drawText(room, Qt.TextFlag.TextSingleLine, shown)


def _heading(text: str, enlarged: float = 1.15) -> QLabel:
    label = plain_label(text)
    font = label.font()
    font.setPointSizeF(font.pointSizeF() * enlarged)
    font.setBold(True)
    label.setFont(font)
    return label


def _short(folder: Path) -> str:
    home = Path.home()
    return str(Path("~") / folder.relative_to(home) if folder.is_relative_to(home) else folder)


class WelcomePanel(Panel):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.starts, self.samples, self.recent = self._starts(), self._samples(), list[Card]()
        self._recent_column = QVBoxLayout()
        self._nothing_recent = plain_label(self.tr("Projects that you open are listed here."), muted=True, wrap=True)
        self._recent_column.addWidget(self._nothing_recent)
        first = QVBoxLayout()
        for widget in (*self.starts, None, _heading(self.tr("Samples")), *self.samples):
            first.addSpacing(6) if widget is None else first.addWidget(widget)
        keys = bench.actions["view.palette"].shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        tip = self.tr("Drop models, images or a project on this window to open them. {0} finds any command.")
        page = QWidget(maximumWidth=_WIDEST)
        grid = QGridLayout(page)
        grid.setContentsMargins(24, 8, 24, 0)
        grid.setHorizontalSpacing(32)
        grid.setVerticalSpacing(6)
        grid.addLayout(self._masthead(), 0, 0, 1, 2)
        for place, (title, column) in enumerate(((self.tr("Start"), first), (self.tr("Recent"), self._recent_column))):
            column.setSpacing(6)
            column.addStretch(1)
            grid.addWidget(_heading(title), 1, place)
            grid.addLayout(column, 2, place)
            grid.setColumnStretch(place, 1)
        grid.addWidget(plain_label(tip.format(keys), muted=True, wrap=True), 3, 0, 1, 2)
        grid.setRowMinimumHeight(3, 32)
        grid.setRowStretch(4, 1)
        centred, scroll = QWidget(), QScrollArea(widgetResizable=True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        QHBoxLayout(centred).addWidget(page)
        scroll.setWidget(centred)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.body.addWidget(scroll)
        self.setFocusProxy(self.starts[0])
        bench.projects.recent_changed.connect(self._list_recent)

    def refresh(self, changed: Changes) -> None:
        self._list_recent()
        self.update()

    def _masthead(self) -> QHBoxLayout:
        logo, words, row = QLabel(), QVBoxLayout(), QHBoxLayout()
        logo.setPixmap(application_icon().pixmap(QSize(56, 56), self.devicePixelRatio()))
        words.setSpacing(0)
        words.addWidget(_heading("Ruyi", 2))
        motto = self.tr("Find where a quantized network diverges from its float original, why, and what fixes it.")
        words.addWidget(plain_label(motto, muted=True, wrap=True))
        row.setContentsMargins(0, 0, 0, 8)
        row.setSpacing(14)
        row.addWidget(logo)
        row.addLayout(words, 1)
        return row

    def _starts(self) -> list[Card]:
        actions, cards = self.bench.actions, []
        for name, detail in (
            ("file.new", self.tr("From a float model and a few typical inputs")),
            ("file.project", self.tr("A folder with a ruyi.toml")),
            ("file.open", self.tr("Look at a model, or compare two, without a project")),
        ):
            command = next(command for command in actions.commands if command.id == name)
            cards.append(Card(self.bench, command.icon, actions.plain_title(command), detail, actions[name].trigger))
        return cards

    def _samples(self) -> list[Card]:
        details = {
            "signs": ("sign-caution", self.tr("A detector in TFLite, mapped to int8. Start here.")),
            "signs-broken": ("bug-outline", self.tr("The same detector with two faults to find")),
            "digits": ("numeric", self.tr("A Caffe classifier for an NNIE chip, with a mapper .cfg")),
            "gesture": ("axis-arrow", self.tr("An accelerometer model for TFLite Micro")),
        }
        bench = self.bench
        return [
            Card(bench, icon, translate("Samples", SAMPLES[name]), detail, partial(bench.projects.open_sample, name))
            for name, (icon, detail) in details.items()
        ]

    def _list_recent(self) -> None:
        for card in self.recent:
            card.hide()
            card.deleteLater()
        self.recent = [self._recent_card(entry) for entry in self.bench.preferences.recent[:_MOST_SHOWN]]
        self._nothing_recent.setVisible(not self.recent)
        for place, card in enumerate(self.recent):
            self._recent_column.insertWidget(place, card)

    def _recent_card(self, entry: Recent) -> Card:
        projects, first = self.bench.projects, entry.paths[0]
        icon = "folder-outline" if first.suffix.lower() == ".toml" else "file-multiple-outline"
        card = Card(self.bench, icon, entry.name, _short(first.parent), partial(projects.open_recent, entry))
        if not exists(first):
            card.faded, card.title = True, self.tr("{0} (moved or deleted)").format(entry.name)
        card.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        forget = card.addAction(self.tr("&Remove from List"))
        forget.triggered.connect(lambda: projects.forget(entry), Qt.ConnectionType.QueuedConnection)
        return card
