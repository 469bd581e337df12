"""What the Results and Box panels share: the scene, how it is viewed, and the box that is being followed."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from ruyi.engine.graph import Array
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.progress import Progress
from ruyi.engine.views.detections.box_results import (
    Album,
    AmbiguousOrder,
    Annotations,
    album_of,
    has_scores,
    read_annotations,
)
from ruyi.engine.views.detections.box_trail import BoxTrail, follow_box
from ruyi.engine.views.detections.box_view import (
    BoxView,
    ClassRow,
    Detection,
    Match,
    Thresholds,
    ViewSettings,
    class_rows,
    mask_pictures,
    view_of,
)
from ruyi.engine.views.detections.scene import REFERENCE, Scene, results_beside, scene_of
from ruyi.engine.views.projects import Project, own_folder
from ruyi.engine.views.sessions import Outcome, SampleSet
from ruyi.widgets.panels.detections.truth import Truth
from ruyi.widgets.parts.dialogs import ask
from ruyi.widgets.workbench import Workbench

MOST_CLASSES = 50
_Masks = tuple[dict[str, Array], float | None]


class BoxViewModel(QObject):
    scene_changed = Signal()
    view_changed = Signal()
    trail_changed = Signal()

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench.window)
        self.scene: Scene | None = None
        self.masks: _Masks = {}, None
        self.mask_rows: list[ClassRow] = []
        self.settings, self.view = ViewSettings(), BoxView()
        self.chosen: Match | None = None
        self.trail: BoxTrail | None = None
        self.results: Annotations | None = None
        """A file's boxes, shown as the board's."""
        self.album: Album | None = None
        """Takes the place of the session's samples while a file is looked at by itself."""
        self.truth = Truth(bench, self)
        self._bench = bench
        self._page = 0
        self._outcome: Outcome | None = None
        self._defaults: Thresholds | None = None
        self._owner = self._project_files()
        self.truth.changed.connect(self._update_view)
        self.truth.went_to.connect(self._go_to_name)
        bench.store.subscribe(lambda _: self._session_changed(), "session")
        bench.store.subscribe(lambda _: self._share_thresholds(), "basis")
        bench.worker.cancelled.connect(self._cancelled)
        # The verdict is made again when a slider has come to rest.
        self._resting = QTimer(self, singleShot=True, interval=250)
        self._resting.timeout.connect(self._share_thresholds)

    @property
    def samples(self) -> SampleSet | None:
        return self.album.samples if self.album else self._bench.state.samples

    @property
    def names(self) -> list[str]:
        if self.album:
            return self.album.names
        return [sample.name for sample in self.samples.samples] if self.samples else []

    @property
    def index(self) -> int:
        return self._page if self.album else self._bench.state.sample

    def go_to(self, index: int) -> None:
        if not 0 <= index < len(self.names):
            return
        if album := self.album:
            self._page = index
            self._bench.worker.submit("scene", self.tr("Reading"), lambda _: album.scene(index), self._show)
        else:
            self._bench.controller.show_sample(index)

    def follow(self) -> None:
        """Catch up with the state. Only a panel that is seen asks for it."""
        state = self._bench.state
        session, outcome = state.session, state.outcome
        if self.album or state.callers:
            return
        if session is not None and state.samples is not None and outcome is not None:
            self._open_truth(session.project)
        if outcome is self._outcome:
            return
        self._outcome = outcome
        if session is None or outcome is None:
            self._bench.worker.drop("scene")
            self._show(None)
            return

        def job(_: Progress) -> tuple[Scene, _Masks, list[ClassRow]]:
            scene = scene_of(session, outcome.run, state.labels)
            return scene, mask_pictures(scene), class_rows(scene, MOST_CLASSES) if scene.masks else []

        self._bench.worker.submit("scene", self.tr("Decoding"), job, lambda found: self._show(*found))

    def change(self, **settings: Any) -> None:
        self.settings = replace(self.settings, **settings)
        if "thresholds" in settings:
            self._resting.start()
        self._update_view()

    def choose(self, match: Match | None) -> None:
        """Follow a box into the models, and take the blob inspector to where it went wrong."""
        bench, scene, session, other = self._bench, self.scene, self._bench.state.session, self.view.other

        def done(trail: BoxTrail) -> None:
            self.trail = trail
            if focus := trail.focus:
                bench.store.select_tensor(focus)
                bench.offer_panel("blob")
            self.trail_changed.emit()

        bench.worker.drop("trail")
        self.chosen, self.trail = match, None
        if match and scene and session and REFERENCE in scene.decoded:
            title = self.tr("Following the box")
            bench.worker.submit("trail", title, lambda p: follow_box(session, scene, match, other or "", p), done)
            bench.offer_panel("box")
        self.view_changed.emit()
        self.trail_changed.emit()

    def open_file(self, path: Path, pictures: Sequence[Path] = (), box_order: str | None = None) -> None:
        """Beside the open model if it is about that model's samples; otherwise by itself."""
        state = self._bench.state
        samples = None if pictures else state.samples

        def job(_: Progress) -> Annotations | Album:
            found = read_annotations(path, state.labels if samples else (), box_order)
            lone = samples is not None and len(samples) == len(found.sheets) == 1
            if lone or (samples and any(found.sheet_of(sample.name) for sample in samples.samples)):
                return found
            return album_of(found, pictures)

        def failed(error: RuyiError) -> None:
            if not isinstance(error, AmbiguousOrder):
                self._bench.store.update(failure=error)
                return
            text = self.tr("The boxes in {0} make sense in both orders of coordinates. Which does it use?")
            ask(
                self._bench.window,
                self.tr("Order of Coordinates"),
                text.format(path.name),
                ("xmin ymin xmax ymax", lambda: self.open_file(path, pictures, "xyxy")),
                ("xmin xmax ymin ymax", lambda: self.open_file(path, pictures, "xxyy")),
            )

        self._bench.worker.submit("boxes", self.tr("Reading"), job, self._opened, failed)

    def use_pictures(self, pictures: Sequence[Path]) -> None:
        if album := self.album:
            found = album.annotations
            self._bench.worker.submit("boxes", self.tr("Reading"), lambda _: album_of(found, pictures), self._opened)

    def close_file(self) -> None:
        self._bench.store.report("boxes file", ())
        self.results, self.album, self._outcome = None, None, None
        self.truth.close()
        self._show(None)
        self.follow()

    def boxes_from_file(self, scene: Scene) -> list[Detection] | None:
        return results_beside(scene, self.results, alone=len(self.samples or ()) == 1) if self.results else None

    def _opened(self, found: Annotations | Album) -> None:
        bench, annotations = self._bench, found.annotations if isinstance(found, Album) else found
        scored = has_scores(annotations)
        bench.store.update(failure=None)
        bench.show_panel("detections")
        if not scored and not isinstance(found, Album):
            bench.projects.change({("detection", "truth"): annotations.path})
            return
        self.results = annotations if scored else None
        bench.store.report("boxes file", annotations.problems if scored else ())
        if isinstance(found, Album):
            self.album, self._defaults = found, None
            self.settings = ViewSettings(Thresholds(score=0))
            self.truth.close()
            if not scored:
                self.truth.open(annotations.path, (), own_folder(Project(reference=annotations.path)))
            self._page = 0
            self._show(None)  # The strip still has the frames of the set before.
            self.go_to(0)
        elif self.album:
            self.album, self._outcome = None, None
            self.follow()
        else:
            self._update_view()

    def _open_truth(self, project: Project) -> None:
        if self.scene is not None and self.scene.task == "boxes":
            names = self.scene.names
            background = any(side.proposals.background for side in self.scene.decoded.values())
            self.truth.open(project.truth, names[background:], own_folder(project))

    def _show(self, scene: Scene | None, masks: _Masks | None = None, mask_rows: Sequence[ClassRow] = ()) -> None:
        self.scene, self.masks, self.mask_rows = scene, masks or ({}, None), list(mask_rows)
        if scene and scene.decoder and scene.decoder.thresholds != self._defaults:
            self._defaults = scene.decoder.thresholds
            self.settings = replace(self.settings, thresholds=self._defaults, hidden=frozenset())
            self._share_thresholds()
        if scene and not self.album and (session := self._bench.state.session):
            self._bench.store.report("decoder", scene.problems)
            self._open_truth(session.project)
        self._bench.worker.drop("trail")
        self.chosen = self.trail = None
        self.truth.show(scene)
        self.scene_changed.emit()

    def _update_view(self) -> None:
        scene = self.scene
        truth, filed = self.truth, self.boxes_from_file(scene) if scene else None
        self.view = view_of(scene, self.settings, truth.boxes, filed, truth.labels) if scene else BoxView()
        if self.chosen is not None and self.chosen not in self.view.matches:
            self._bench.worker.drop("trail")
            self.chosen = self.trail = None
        self.view_changed.emit()
        self.trail_changed.emit()  # Its words depend on the lowest score.

    def _share_thresholds(self) -> None:
        basis, thresholds = self._bench.state.basis, self.settings.thresholds
        own = None if self._defaults in (None, thresholds) else thresholds
        if basis is not None and basis.thresholds != own:
            self._bench.store.update(basis=replace(basis, thresholds=own))

    def _go_to_name(self, name: str) -> None:
        if name in self.names:
            self.go_to(self.names.index(name))

    def _project_files(self) -> tuple[Path | None, ...]:
        project = self._bench.projects.current
        return (project.file, project.reference, project.config) if project else ()

    def _session_changed(self) -> None:
        owner = self._project_files()
        if owner != self._owner or self.album:
            self._owner, self._defaults, self.results, self.album = owner, None, None, None
            self.settings = ViewSettings()
            self.truth.close()
        elif not self.truth.unsaved:
            self.truth.close()  # Its file may have changed too.
        self._outcome = None
        self._show(None)

    def _cancelled(self) -> None:
        if self.trail is None:
            self.choose(None)
        if self._outcome is not None and (self.scene is None or self.scene.run is not self._outcome.run):
            self._outcome = None
            self.follow()
