"""The ground truth of the picture that is shown, and the edits that are made to it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.writes import sparing_inputs
from ruyi.engine.views.detections.box_view import Box, Detection
from ruyi.engine.views.detections.labelled import Labels
from ruyi.engine.views.detections.scene import REFERENCE, Scene, detections_in
from ruyi.engine.views.detections.truth_editor import TruthEditor
from ruyi.widgets.file_dialogs import ask_destination, starting_folder
from ruyi.widgets.workbench import Workbench


class Truth(QObject):
    changed = Signal()
    went_to = Signal(str)
    """An undo or a redo changed this other picture."""

    def __init__(self, bench: Workbench, parent: QObject) -> None:
        super().__init__(parent)
        self.editor: TruthEditor | None = None
        self.failure: RuyiError | None = None
        self.selected: int | None = None
        """A box's `row`."""
        self._bench = bench
        self._scene: Scene | None = None
        self._source: tuple[Path | None, Path] | None = None

    @property
    def boxes(self) -> list[Detection]:
        editor, scene = self.editor, self._scene
        if editor is None or scene is None or scene.image is None:
            return []
        return detections_in(editor.sheet(scene.name, scene.size), editor.annotations)

    @property
    def labels(self) -> Labels | None:
        """For judging the scene's models."""
        editor, scene = self.editor, self._scene
        if editor is None or scene is None or scene.image is None or REFERENCE not in scene.decoded:
            return None
        proposals = scene.decoded[REFERENCE].proposals
        return editor.labeller(scene.names, proposals.class_count, proposals.background)(scene.name, scene.size)

    @property
    def current(self) -> Detection | None:
        return next((one for one in self.boxes if one.row == self.selected), None)

    @property
    def unsaved(self) -> int:
        """Pictures."""
        return len(self.editor.unsaved) if self.editor else 0

    def open(self, path: Path | None, labels: Sequence[str], drafts: Path) -> None:
        """Does nothing if that file is open already."""
        source = path, drafts

        def finish(editor: TruthEditor | None, failure: RuyiError | None) -> None:
            if self._source is source:
                self.editor, self.failure = editor, failure
                self._report()
                self.changed.emit()

        if source == self._source:
            self._report()
        else:
            self._source, self.editor, self.failure = source, None, None
            self._bench.io.run(
                lambda: TruthEditor(path, labels, drafts), lambda new: finish(new, None), lambda why: finish(None, why)
            )

    def close(self) -> None:
        """What is unsaved stays in the draft."""
        self._source = self.editor = self.failure = None
        self._report()

    def show(self, scene: Scene | None) -> None:
        self._scene, self.selected = scene, None
        self.changed.emit()

    def select(self, row: int | None) -> None:
        self.selected = row
        self.changed.emit()

    def draw(self, box: Box, label: str) -> None:
        self.selected = len(self.boxes)
        self._edit(lambda editor, scene: editor.add(scene.name, scene.size, [Detection(box, 1, 0, label)]))

    def accept(self, found: Sequence[Detection]) -> None:
        self._edit(lambda editor, scene: editor.add(scene.name, scene.size, found))

    def move(self, box: Box) -> None:
        if current := self.current:
            self._put(current.row, replace(current, box=box))

    def relabel(self, label: str) -> None:
        if label and (current := self.current):
            self._put(current.row, replace(current, label=label))

    def delete(self) -> None:
        if current := self.current:
            self.selected = None
            self._put(current.row, None)

    def undo(self) -> None:
        self._travel(TruthEditor.undo)

    def redo(self) -> None:
        self._travel(TruthEditor.redo)

    def discard(self) -> None:
        self.selected = None
        self._edit(lambda editor, _: editor.discard())

    def save(self) -> None:
        """Boxes that have no file yet get one, which becomes the project's ground truth."""
        bench, editor, session = self._bench, self.editor, self._bench.state.outermost.session
        if editor is None or not (sheets := editor.unsaved):
            return
        is_new, path = editor.path is None, editor.path or self._ask_path()
        if path is None:
            return

        def write() -> None:
            with sparing_inputs(session.inputs if session else tuple):
                editor.write(sheets, path)

        def saved(_: None) -> None:
            editor.mark_saved(sheets, path)
            bench.freshness.labels_saved(path)
            bench.window.statusBar().showMessage(self.tr("Saved {0}").format(path), 8000)
            self.changed.emit()
            if is_new and editor is self.editor:
                bench.projects.change({("detection", "truth"): path})

        bench.io.run(write, saved, lambda error: bench.store.update(failure=error))

    def _ask_path(self) -> Path | None:
        start = starting_folder(self._bench.state) / "boxes.json"
        chosen = ask_destination(self._bench.window, self.tr("Save Ground Truth"), start, "COCO JSON (*.json)")
        return Path(f"{chosen}.json") if chosen and chosen.suffix.lower() != ".json" else chosen

    def _put(self, row: int, to: Detection | None) -> None:
        self._edit(lambda editor, scene: editor.change(scene.name, scene.size, row, to))

    def _travel(self, step: Callable[[TruthEditor], str | None]) -> None:
        def go(editor: TruthEditor, scene: Scene) -> None:
            if (image := step(editor)) not in {None, scene.name}:
                self.went_to.emit(image)

        self.selected = None
        self._edit(go)

    def _edit(self, edit: Callable[[TruthEditor, Scene], object]) -> None:
        if self.editor is not None and self._scene is not None:
            try:
                edit(self.editor, self._scene)
            except RuyiError as error:  # The edit is made, but its draft could not be written.
                self._bench.store.update(failure=error)
            self.changed.emit()

    def _report(self) -> None:
        failed = self.failure.problems if self.failure else ()
        found = self.editor.annotations.problems if self.editor else failed
        self._bench.store.report("truth", found)
