"""A `.cfg` as a form. The text is the only truth: a field edits it, and every field is read back from it."""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox, QGridLayout, QLineEdit, QScrollArea, QWidget

from ruyi.engine.editor.cfg_fields import KEYS, Key, field_at, fields_of, group_count, with_field, without_field
from ruyi.widgets.file_dialogs import ask_file
from ruyi.widgets.panels.editor.document import Document
from ruyi.widgets.parts.text import advice, localized, plain_label, tooltip
from ruyi.widgets.parts.theme import Theme

_FILES = ("prototxt_file", "caffemodel_file", "instruction_name")
_WIDEST = 760


class _Choice(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling past a field must not change it.


class _Row:
    def __init__(self, key: Key) -> None:
        self.field: QComboBox | QLineEdit = QLineEdit(placeholderText=key.default)
        if key.values:
            self.field = _Choice(minimumContentsLength=10)
            self.field.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            self.field.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.field.setAccessibleName(key.name)
        self.field.setToolTip(tooltip(key.help))
        self.remark = plain_label(wrap=True)
        self.remark.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.remark.setContentsMargins(0, 0, 0, 6)


class CfgForm(QScrollArea):
    def __init__(self, document: Document, theme: Theme) -> None:
        super().__init__(widgetResizable=True)
        self.rows: dict[tuple[str, int], _Row] = {}
        self._document, self._theme = document, theme
        self._groups: tuple[int, int] | None = None
        self._typing: tuple[str, int] | None = None
        """The field whose edit is being written into the text."""
        self._last_edit: tuple[str, int, int] | None = None
        document.edited.connect(self.read)
        document.changed.connect(self.read)

    def set_theme(self, theme: Theme) -> None:
        self._theme, self._groups = theme, None
        self.read()

    def read(self) -> None:
        if self.isHidden():
            return
        fields = fields_of(self._document.text)
        if (groups := (group_count(fields, "input"), group_count(fields, "roi"))) != self._groups:
            self._groups = groups
            self._build(*groups)
        problems = {cursor.blockNumber() + 1: problem for cursor, problem in self._document.underlines}
        for (name, position), row in self.rows.items():
            setting, key = field_at(fields, name, position), KEYS[name]
            if isinstance(row.field, QComboBox):
                self._list_choices(row.field, key, setting.value)
            elif (name, position) != self._typing and row.field.text().strip() != (
                text := setting.value if setting.line else ""
            ):
                row.field.setText(text)
            problem = problems.get(setting.line or 0)
            row.remark.setText(advice(problem.message, problem.hint) if problem else localized(key.help))
            style = f"color: {self._theme.color(problem.severity if problem else 'muted').name()}"
            if row.remark.styleSheet() != style:
                row.remark.setStyleSheet(style)

    def _list_choices(self, box: QComboBox, key: Key, value: str) -> None:
        titles = {each: f"{each}: {localized(meaning)}" for each, meaning in key.values.items()}
        titles = {**({} if key.default else {"": self.tr("not set")}), **titles}
        titles.setdefault(value, value)
        if [box.itemData(index) for index in range(box.count())] != list(titles):
            box.clear()
            for each, title in titles.items():
                box.addItem(title, each)
        box.setCurrentIndex(box.findData(value))

    def _build(self, inputs: int, regions: int) -> None:
        def keys(repeats: str, position: int = 0) -> list[tuple[str, int]]:
            return [(name, position) for name, key in KEYS.items() if key.repeats == repeats and name not in _FILES]

        sections = {self.tr("Files"): [(name, 0) for name in _FILES]}
        for position in range(inputs):
            title = self.tr("Input {0}").format(position + 1) if inputs > 1 else self.tr("Input")
            sections[title] = keys("input", position)
        sections[self.tr("Mapping")] = keys("") + [row for place in range(regions) for row in keys("roi", place)]
        content = QWidget()
        content.setMaximumWidth(_WIDEST)
        form = QGridLayout(content)
        form.setVerticalSpacing(2)
        form.setColumnStretch(1, 1)
        self.rows = {}
        for title, places in sections.items():
            form.addWidget(heading := plain_label(title), form.rowCount(), 0, 1, 2)
            heading.setStyleSheet("font-weight: bold")
            for name, position in places:
                row, place = self._row(KEYS[name], position), form.rowCount()
                form.addWidget(plain_label(name), place, 0)
                form.addWidget(row.field, place, 1)
                form.addWidget(row.remark, place + 1, 1)
        form.setRowStretch(form.rowCount(), 1)
        if old := self.takeWidget():
            old.deleteLater()
        self.setWidget(content)

    def _row(self, key: Key, position: int) -> _Row:
        row = self.rows[key.name, position] = _Row(key)
        if isinstance(field := row.field, QComboBox):
            field.activated.connect(lambda _: self._choose(key.name, position, field.currentData()))
            return row
        field.textEdited.connect(partial(self._type, key.name, position))
        field.editingFinished.connect(lambda: self._finish(key.name, position, field))
        if key.kind == "file":
            browse = field.addAction(self._theme.icon("folder-open-outline"), QLineEdit.ActionPosition.TrailingPosition)
            browse.setToolTip(self.tr("Browse…"))
            browse.triggered.connect(lambda: self._browse(key.name, position))
        return row

    def _choose(self, name: str, position: int, value: str) -> None:
        text = self._document.text
        self._document.set_text(with_field(text, name, position, value) if value else without_field(text, name))

    def _type(self, name: str, position: int, value: str) -> None:
        document = self._document
        self._typing = name, position
        continues = self._last_edit == (name, position, document.revision) and document.modified
        document.set_text(with_field(document.text, name, position, value.strip()), join=continues)
        self._typing, self._last_edit = None, (name, position, document.revision)

    def _finish(self, name: str, position: int, field: QLineEdit) -> None:
        document = self._document
        if not field.text().strip() and self._last_edit == (name, position, document.revision):
            document.set_text(without_field(document.text, name), join=document.modified)
        self._last_edit = None

    def _browse(self, name: str, position: int) -> None:
        folder = self._document.path.parent
        chosen = ask_file(self, name, folder)
        if chosen:
            with suppress(ValueError):  # It is on another drive.
                chosen = Path(os.path.relpath(chosen, folder))
            self._choose(name, position, chosen.as_posix())
