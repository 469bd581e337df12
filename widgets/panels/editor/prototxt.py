"""The project's prototxt and its graph follow each other, and marks set in the graph edit the text."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from ruyi.engine.editor.edits import Edit
from ruyi.engine.graph.layers import Layer
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.views.state import Changes, State
from ruyi.widgets.panels.editor.document import Document, Notice
from ruyi.widgets.panels.editor.open_files import OpenFiles, same_file
from ruyi.widgets.parts.text import sentence
from ruyi.widgets.services.actions import Command
from ruyi.widgets.workbench import Workbench

if TYPE_CHECKING:
    from ruyi.engine.editor.marks import Section


def _prototxt(state: State) -> Path | None:
    model = state.session.reference.model if state.session else None
    return model.path if model and model.format == "caffe" else None


def _source_names(state: State, layer: Layer | None) -> list[str]:
    if state.model is None or layer is None:
        return []
    nodes = [state.model.graph.nodes[index] for index in layer.nodes]
    return [layer.name, *(name for node in nodes for name in node.sources)]


class PrototxtLink(QObject):
    def __init__(self, bench: Workbench) -> None:
        open_files = bench.service(OpenFiles)
        super().__init__(open_files)
        self._bench, self._open_files = bench, open_files
        self._io = bench.io.another(self)
        bench.store.subscribe(self._follow_graph, "selected", "session")

    @property
    def busy(self) -> bool:
        return bool(self._io.pending)

    @property
    def document(self) -> Document | None:
        return self._open_files.find(_prototxt(self._bench.state))

    def commands(self) -> list[Command]:
        def possible(state: State) -> bool:
            return _prototxt(state) is not None and state.selected is not None

        titles = {
            "_hp": self.tr("Mark as 16-bit (_hp)"),
            "_cpu": self.tr("Mark for the CPU (_cpu)"),
            "_report": self.tr("Mark as an Output (_report)"),
        }
        switch = self.tr("Switch between Graph and Prototxt")
        return [
            Command("editor.source", switch, self._switch, "edit/layer", ("F2",), "swap-horizontal", enabled=possible),
            *(
                Command(
                    f"editor.mark{mark}",
                    title,
                    partial(self._toggle, mark),
                    "edit/layer",
                    enabled=possible,
                    checked=partial(self._has_mark, mark),
                )
                for mark, title in titles.items()
            ),
        ]

    def selected_sections(self, document: Document | None) -> list["Section"]:
        """The blocks of the text that the selected layer stands for."""
        if document is None or not document.sections or document is not self.document:
            return []
        from ruyi.engine.editor.marks import named

        return named(document.sections, _source_names(self._bench.state, self._bench.state.layer))

    def follow_cursor(self, document: Document) -> None:
        state = self._bench.state
        here = next((s for s in document.sections if s.first_line <= document.line <= s.last_line), None)
        if here is None or document is not self.document or here in self.selected_sections(document):
            return
        from ruyi.engine.editor.marks import named

        owners = {name: layer.index for layer in state.layers for name in _source_names(state, layer)}
        found = (layer for name, layer in owners.items() if named([here], [name]))
        if (index := owners.get(here.name, next(found, None))) is not None:
            self._bench.store.select(index)

    def _follow_graph(self, changed: Changes) -> None:
        if (document := self.document) is None:
            return
        if changed & {"session", "outcome"}:
            # Loading and mapping change the selection too, and must not move the cursor of someone who is typing.
            if self._open_files.in_view and document is self._open_files.current:
                self.follow_cursor(document)
        elif (sections := self.selected_sections(document)) and not any(
            section.first_line <= document.line <= section.last_line for section in sections
        ):
            document.go_to(sections[0].first_line)

    def _open(self) -> Document | None:
        path = _prototxt(self._bench.state)
        return self._open_files.open(path) if path else None

    def _switch(self) -> None:
        state = self._bench.state
        if self._open_files.in_view and self.document is self._open_files.current is not None:
            self._bench.show_panel("graph").setFocus()
        elif state.session and (document := self._open()):
            from ruyi.engine.editor.marks import named

            as_read = named(state.session.reference.model.extras["layers"], _source_names(state, state.layer))
            lines = [each.first_line for each in self.selected_sections(document)] or [each.line for each in as_read]
            self._open_files.show(document, next(iter(lines), None))

    def _has_mark(self, mark: str, state: State) -> bool:
        if state.session is None or _prototxt(state) is None:
            return False
        from ruyi.engine.editor.marks import is_marked, named

        document = self.document
        layers = (document and document.sections) or state.session.reference.model.extras["layers"]
        return any(is_marked(layer, mark) for layer in named(layers, _source_names(state, state.layer)))

    def _toggle(self, mark: str, names: list[str] | None = None) -> None:
        from ruyi.engine.editor.marks import toggle_mark

        if (document := self._open()) is None:
            return
        names = names or _source_names(self._bench.state, self._bench.state.layer)
        revision = document.revision

        def done(result: tuple[list[Edit], int]) -> None:
            if document in self._open_files.documents and document.revision != revision:
                self._toggle(mark, names)
            elif document in self._open_files.documents:
                edits, line = result
                size = len(document.text)
                document.apply(edits)
                document.tell(self._idle_mark() if mark == "_hp" and len(document.text) > size else None)
                self._open_files.show(document, line)

        def refused(error: RuyiError) -> None:
            if document in self._open_files.documents:
                text = self.tr("Not marked. {0} {1}").format(sentence(error.cause), error.hint)
                document.tell(Notice("warning", text))
                self._open_files.show(document, error.line)

        self._io.run(partial(toggle_mark, document.text, names, mark), done, refused)

    def _idle_mark(self) -> Notice | None:
        from ruyi.engine.editor.cfg_fields import field_at, fields_of, with_field
        from ruyi.engine.support.files import read_text

        session = self._bench.state.session
        if session is None or (path := session.project.config) is None or not path.is_file():
            return None
        opened = next((each for each in self._open_files.documents if same_file(each.path, path)), None)
        if field_at(fields_of(opened.text if opened else read_text(path)), "compile_mode", 0).value != "0":
            return None

        def set_mode() -> None:
            config = self._open_files.open(path)
            config.set_text(with_field(config.text, "compile_mode", 0, "2"))

        text = self.tr("The mark counts only if [compile_mode] is 2, and {0} has 0.").format(path.name)
        return Notice("note", text, ((self.tr("Set It to 2"), set_mode),))
