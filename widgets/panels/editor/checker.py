"""Checks each open file once typing pauses, and keeps Problems and the underlines in step."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from ruyi.engine.editor.languages import C
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.views.state import Changes
from ruyi.widgets.panels.editor.document import Document
from ruyi.widgets.panels.editor.open_files import OpenFiles, same_file
from ruyi.widgets.workbench import Workbench

if TYPE_CHECKING:
    from ruyi.engine.editor.checking import Checked

_SOURCE = "editor"
_MILLISECONDS_OF_PAUSE = 500


class Checker(QObject):
    def __init__(self, bench: Workbench, open_files: OpenFiles) -> None:
        super().__init__(open_files)
        self._bench, self._open_files = bench, open_files
        self._due: set[Document] = set()
        self._loaded: dict[Document, int] = {}
        """Each file's revision when the project was last loaded."""
        self._io = bench.io.another(self)
        self._pause = QTimer(self, singleShot=True, interval=_MILLISECONDS_OF_PAUSE)
        self._pause.timeout.connect(self._check_next)
        open_files.opened.connect(self._watch)
        open_files.saved.connect(self._check_all)
        open_files.closed.connect(self._forget)
        bench.store.subscribe(self._follow, "session", "problems", "failure")

    @property
    def busy(self) -> bool:
        return bool(self._due or self._io.pending)

    def _watch(self, document: Document) -> None:
        document.edited.connect(partial(self._postpone, document))
        self._due.add(document)
        self._publish()
        self._check_next()

    def _postpone(self, document: Document) -> None:
        self._due.add(document)
        self._pause.start()

    def _check_all(self) -> None:
        self._due.update(self._open_files.documents)
        self._pause.stop()
        self._check_next()

    def _forget(self, document: Document) -> None:
        self._due.discard(document)
        self._loaded.pop(document, None)
        self._publish()

    def _follow(self, changed: Changes) -> None:
        if "session" in changed:
            self._loaded = {each: each.revision for each in self._open_files.documents if not each.modified}
            self._check_all()
        self._publish()

    def _check_next(self) -> None:
        if not self._due or self._io.pending or self._pause.isActive():
            return
        document = self._open_files.current if self._open_files.current in self._due else next(iter(self._due))
        assert document is not None
        self._due.remove(document)
        text, path, session = document.text, document.path, self._bench.state.session

        def job() -> "Checked":
            from ruyi.engine.editor.checking import check_text

            return check_text(text, path, session)

        self._io.run(job, partial(self._checked, document, document.revision), self._failed)

    def _checked(self, document: Document, revision: int, checked: "Checked") -> None:
        if document in self._open_files.documents and document.revision == revision:
            document.found = checked.problems
            document.sections = document.sections if checked.sections is None else checked.sections
            self._publish()
            document.changed.emit()
        self._check_next()

    def _failed(self, error: RuyiError) -> None:
        self._bench.store.update(failure=error)
        self._check_next()

    def _publish(self) -> None:
        state = self._bench.state
        others = [problem for source, found in state.problems.items() if source != _SOURCE for problem in found]
        others += state.failure.problems if state.failure else ()
        ours: list[Problem] = []
        for document in self._open_files.documents:
            files = {path for path in {problem.path for problem in others} if same_file(path, document.path)}
            theirs = [problem for problem in others if problem.path in files]
            said = {problem.message for problem in theirs}
            ours += [problem for problem in document.found if problem.message not in said]
            # What opening or Map said is about the text as it was then, and a check of ours supersedes it.
            said = {problem.message for problem in document.found}
            holds = document.language is C or document.revision == self._loaded.get(document, 0)
            shown = [*document.found, *(problem for problem in theirs if holds and problem.message not in said)]
            document.underline([problem for problem in dict.fromkeys(shown) if problem.line])
        self._bench.store.report(_SOURCE, tuple(ours))
