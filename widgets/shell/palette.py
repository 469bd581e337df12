"""The command palette: type a few letters of a command, a layer, a sample or a file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QFrame, QLineEdit, QVBoxLayout

from ruyi.engine.views.projects import text_files, written_path
from ruyi.widgets.parts.table import Column, RecordTable
from ruyi.widgets.parts.text import plain_label
from ruyi.widgets.workbench import Workbench

_LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


@dataclass(frozen=True)
class Entry:
    title: str
    kind: str
    run: Callable[[], object]
    keys: str = ""
    enabled: bool = True
    alias: str = ""
    """A command's id, so that it is found by an English word in any language."""


def matches(entries: Sequence[Entry], typed: str) -> list[Entry]:
    """Best first: titles that start so, that hold every word, that do with their kind, that have those initials."""
    text = typed.strip().casefold()
    words = text.split()

    def rank(entry: Entry) -> int | None:
        title = entry.title.casefold()
        if title.startswith(text):
            return 0 if title.rstrip("…") == text or not text else 1
        if all(word in title for word in words):
            return 2
        if all(word in f"{entry.kind} {title} {entry.keys} {entry.alias}".casefold() for word in words):
            return 3
        return 4 if text in "".join(word[0] for word in title.split()) else None

    ranked = [
        (not entry.enabled, found, place) for place, entry in enumerate(entries) if (found := rank(entry)) is not None
    ]
    return [entries[place] for *_, place in sorted(ranked)]


class Palette(QFrame):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench.window, Qt.WindowType.Popup)
        self.setObjectName("palette")
        self._bench = bench
        self._entries: list[Entry] = []
        self._last: list[str] = []
        self.search = QLineEdit(placeholderText=self.tr("Type a command, a layer, a sample or a file"))
        self.search.setAccessibleName(self.tr("Search"))
        self.search.installEventFilter(self)
        columns = [
            Column("", lambda row: row.title, color=lambda row: None if row.enabled else bench.theme.color("disabled")),
            Column("", lambda row: row.kind, characters=20, color=lambda _: bench.theme.color("muted")),
            Column("", lambda row: row.keys, characters=15, color=lambda _: bench.theme.color("muted")),
        ]
        self.table = RecordTable(self.tr("Matches"), columns, header=False)
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._footer = plain_label(muted=True)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 8, 8, 6)
        for widget in (self.search, self.table, self._footer):
            layout.addWidget(widget)
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._run)
        self.table.clicked.connect(self._run)

    def open(self, *, shortcuts_only: bool = False) -> None:
        window, commands = self._bench.window, self._commands()
        if shortcuts_only:
            self._entries = [entry for entry in commands if entry.keys]
        else:
            recent = sorted(
                commands, key=lambda e: self._last.index(e.title) if e.title in self._last else len(commands)
            )
            self._entries = [*recent, *self._things()]
        self.search.clear()
        self._filter()
        self.resize(min(680, window.width() - 40), min(440, window.height() - 90))
        self.move(window.mapToGlobal(QPoint((window.width() - self.width()) // 2, 56)))
        self.show()
        self.search.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and event.key() in _LIST_KEYS:
            QApplication.sendEvent(self.table, event)
            return True
        return False

    def _commands(self) -> list[Entry]:
        actions, entries = self._bench.actions, []
        for command in actions.commands:
            action = actions[command.id]
            keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            title, kind = actions.plain_title(command), actions.menu_path(command)
            entries.append(Entry(title, kind, action.trigger, keys, action.isEnabled(), command.id))
        return entries

    def _things(self) -> list[Entry]:
        bench, state = self._bench, self._bench.state
        if state.session is None:
            return []
        project, samples = state.session.project, state.samples.samples if state.samples else ()
        layer, sample, file = self.tr("Layer"), self.tr("Sample"), self.tr("Project file")
        return [
            *(Entry(written_path(p, project.folder), file, partial(bench.open_file, p)) for p in text_files(project)),
            *(Entry(each.label, layer, partial(bench.store.select, each.index)) for each in state.layers),
            *(Entry(s.name, sample, partial(bench.controller.show_sample, place)) for place, s in enumerate(samples)),
        ]

    def _filter(self) -> None:
        rows = matches(self._entries, self.search.text())
        self.table.set_rows(rows)
        self.table.selectRow(0)
        self.table.scrollToTop()
        self._footer.setText(self.tr("Up and Down choose, Enter goes, Esc closes.") if rows else self.tr("No match."))

    def _run(self) -> None:
        entry = self.table.current
        if entry is not None and not entry.enabled:
            self._footer.setText(self.tr("That is not possible just now."))
        elif entry is not None:
            self._last = [entry.title, *self._last][:5]
            self.close()
            entry.run()
