"""One executable's bytes, its relocation table, and a form for the addresses that go into them."""

from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLineEdit, QScrollArea, QSplitter, QVBoxLayout, QWidget

from ruyi.engine.views.edgetpu import BufferRef, Executable, Field, patched_chunks, read_field, valid_addresses
from ruyi.widgets.panels.executable.hex_view import BitView, HexView
from ruyi.widgets.parts.controls import check_box, tool_row
from ruyi.widgets.parts.table import Column, RecordTable
from ruyi.widgets.parts.text import ElidedLabel
from ruyi.widgets.parts.theme import Theme


class Site(NamedTuple):
    chunk: int
    field: Field


class Linker(QWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.typed: dict[Executable, dict[BufferRef, str]] = {}
        self.edits: dict[BufferRef, QLineEdit] = {}
        self._executable: Executable | None = None
        self._chunk: int | None = None
        """None shows the parameters."""
        self._linked: list[bytes] = []
        self._addresses: dict[BufferRef, int] = {}
        self.title, self.show_linked = ElidedLabel(muted=True), check_box(self.tr("Linked"), True)
        self.hex, self.bits = HexView(theme), BitView(theme)
        self.table = RecordTable(self.tr("Relocations"), self._columns())
        self._form = QScrollArea(widgetResizable=True)
        self._form.setAccessibleName(self.tr("Addresses"))
        upper = QWidget()
        column = QVBoxLayout(upper)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addLayout(tool_row(self.title, self.show_linked, stretch=self.title))
        column.addWidget(self.hex, 1)
        column.addWidget(self.bits)
        parts = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        for part in (upper, self.table, self._form):
            parts.addWidget(part)
        parts.setSizes([4400, 3000, 2600])
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(parts)
        self.show_linked.toggled.connect(self._show_bytes)
        self.table.chosen.connect(self.go_to)
        self.hex.picked.connect(lambda field: self.go_to(Site(self._chunk or 0, field)))

    def _columns(self) -> list[Column]:
        halves = {False: self.tr("lower"), True: self.tr("upper")}
        return [
            Column(self.tr("Field"), lambda site: f"{site.field.buffer}, {halves[site.field.upper]}"),
            Column(self.tr("Chunk: bit"), lambda site: f"{site.chunk}: {site.field.offset_bit:,}", characters=11),
            Column(self.tr("Before"), self.before, characters=9),
            Column(self.tr("After"), self.after, characters=9),
        ]

    def before(self, site: Site) -> str:
        return f"{read_field(self._executable.chunks[site.chunk].data, site.field):08x}" if self._executable else ""

    def after(self, site: Site) -> str:
        return (
            f"{read_field(self._linked[site.chunk], site.field):08x}" if site.field.buffer in self._addresses else "–"
        )

    def show_part(self, executable: Executable, chunk: int | None) -> None:
        """A chunk, at its first field; or the parameters."""
        if executable is not self._executable:
            self._executable = executable
            self._build_form(executable)
            self._link()
            self.table.set_rows([Site(index, f) for index, each in enumerate(executable.chunks) for f in each.fields])
        fields = () if chunk is None else executable.chunks[chunk].fields
        self._stand_at(chunk, fields[0] if fields else None)

    def go_to(self, site: Site) -> None:
        self._stand_at(site.chunk, site.field)

    def _stand_at(self, chunk: int | None, field: Field | None) -> None:
        self._chunk, self.hex.current = chunk, field
        self._show_bytes()
        self.hex.go_to(field)
        self.table.select(lambda site: site == (chunk, field))

    def _build_form(self, executable: Executable) -> None:
        content, self.edits = QWidget(), {}
        grid = QGridLayout(content)
        grid.setContentsMargins(6, 4, 6, 4)
        grid.setVerticalSpacing(3)
        typed = self.typed.setdefault(executable, {})
        for row, buffer in enumerate(executable.buffers):
            size = executable.size_of(buffer)
            hint = self.tr("address, as 0x80001000") if size else self.tr("empty: needs no address")
            edit = self.edits[buffer] = QLineEdit(typed.get(buffer, ""), placeholderText=hint)
            edit.setAccessibleName(self.tr("Address of {0}").format(buffer))
            edit.textChanged.connect(partial(self._edited, typed, buffer))
            grid.addWidget(ElidedLabel(self.tr("{0}, {1:,} B").format(buffer, size)), row, 0)
            grid.addWidget(edit, row, 1)
        grid.setColumnStretch(0, 3)
        grid.setColumnStretch(1, 2)
        grid.setRowStretch(len(self.edits), 1)
        self._form.setWidget(content)

    def _edited(self, typed: dict[BufferRef, str], buffer: BufferRef, text: str) -> None:
        typed[buffer] = text.strip()
        self._link()
        self.table.viewport().update()
        if self.hex.current and self.hex.current.buffer == buffer:
            self._show_bytes()
        else:
            self.go_to(next(site for site in self.table.rows if site.field.buffer == buffer))

    def _link(self) -> None:
        """Patches what has an address so far."""
        if self._executable is None:
            return
        self._addresses = valid_addresses(self.typed[self._executable])
        self._linked = patched_chunks(self._executable, self._addresses)

    def _show_bytes(self) -> None:
        if (executable := self._executable) is None:
            return
        if self._chunk is None:
            title = self.tr("{0}, parameters").format(executable.type)
            self.hex.show_bytes(executable.parameters)
            self.bits.show_field(None)
        else:
            title = self.tr("{0}, chunk {1}").format(executable.type, self._chunk)
            chunk, linked = executable.chunks[self._chunk], self._linked[self._chunk]
            self.hex.show_bytes(linked if self.show_linked.isChecked() else chunk.data, chunk.fields)
            self.bits.show_field(self.hex.current, chunk.data, linked)
        wrong = [text for buffer, text in self.typed[executable].items() if text and buffer not in self._addresses]
        self.title.setText(self.tr("▲ '{0}' is not a 64-bit address").format(wrong[0]) if wrong else title)
