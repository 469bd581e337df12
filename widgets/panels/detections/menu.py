"""The view's less common commands: the decoder, and boxes and pictures in files."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu, QWidget

from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.names import file_safe
from ruyi.engine.support.progress import Progress
from ruyi.engine.views.detections import box_files
from ruyi.engine.views.detections.box_results import image_stem
from ruyi.engine.views.detections.box_view import OVERLAID, view_of
from ruyi.engine.views.detections.scene import Scene, detections_in, results_beside
from ruyi.engine.views.exports import write_image
from ruyi.engine.views.projects import parse_anchors, preset_names, read_preset, written_path
from ruyi.engine.views.sessions import detached
from ruyi.widgets.file_dialogs import ask_destination, ask_file, ask_folder, starting_folder
from ruyi.widgets.panels.detections.setup import OPEN_BOX_FOLDER, OPEN_BOXES
from ruyi.widgets.panels.detections.view_model import BoxViewModel
from ruyi.widgets.parts.dialogs import ask, ask_name
from ruyi.widgets.workbench import Workbench

_FORMATS = {"coco": "COCO JSON", "voc": "Pascal VOC", "yolo": "YOLO", "detresult": "_detResult.txt"}


class DecoderMenu(QMenu):
    def __init__(self, bench: Workbench, view_model: BoxViewModel, parent: QWidget) -> None:
        super().__init__(parent, toolTipsVisible=True)
        self.setTitle(self.tr("Decoder"))
        self._bench, self._view_model = bench, view_model
        self.aboutToShow.connect(self._fill)

    def choose(self, name: str) -> None:
        self._bench.projects.change({("detection", "decoder"): name})

    def _fill(self) -> None:
        scene = self._view_model.scene
        fitting, current = scene.candidates if scene else (), scene and scene.decoder and scene.decoder.name
        self.clear()
        others = QMenu(self.tr("Other Presets"), self, toolTipsVisible=True) if fitting else self
        for name in dict.fromkeys((*fitting, *preset_names())):
            action = (self if name in fitting else others).addAction(name, partial(self.choose, name))
            action.setToolTip(read_preset(name)["description"])
            action.setCheckable(True)
            action.setChecked(name == current)
        if fitting:
            self.addMenu(others)
        self.addSeparator()
        self.addAction(self.tr("From a File…"), self._choose_file)
        self.addAction(self.tr("Anchors…"), self.ask_anchors).setEnabled(bool(current))

    def _choose_file(self) -> None:
        title, kinds = self.tr("Decoder"), self.tr("Decoders (*.toml *.py)")
        chosen = ask_file(self, title, starting_folder(self._bench.state), kinds)
        if chosen and (project := self._bench.projects.current):
            self.choose(written_path(chosen, project.folder) if project.file else str(chosen))

    def ask_anchors(self) -> None:
        def done(text: str) -> None:
            try:
                self._bench.projects.change({("detection", "anchors"): parse_anchors(text)})
            except RuyiError as error:
                self._bench.store.update(failure=error)

        label = self.tr("Widths and heights, finest head first, as in 10,13 16,30 33,23:")
        ask_name(self._bench.window, self.tr("Anchors"), label, done)


class BoxMenu(QMenu):
    def __init__(self, bench: Workbench, view_model: BoxViewModel, parent: QWidget) -> None:
        super().__init__(parent)
        self._bench, self._view_model = bench, view_model
        self.decoders = DecoderMenu(bench, view_model, self)
        self.addMenu(self.decoders)
        self.agnostic = self.addAction(self.tr("Suppress Across Classes"))
        self.agnostic.setCheckable(True)
        self.agnostic.triggered.connect(
            lambda on: view_model.change(thresholds=replace(view_model.settings.thresholds, agnostic=on))
        )
        self._keep = self.addAction(self.tr("Keep These Thresholds in the Project"), self._keep_thresholds)
        self.addSeparator()
        self.addActions([bench.actions[OPEN_BOXES], bench.actions[OPEN_BOX_FOLDER]])
        self._close = self.addAction(self.tr("Close the File of Boxes"), view_model.close_file)
        self._discard = self.addAction(self.tr("Discard Unsaved Boxes…"), self.ask_discard)
        self.addSeparator()
        self.save_one = self.addAction(self.tr("Save This Picture…"), self._save_picture)
        self.save_all = self.addAction(self.tr("Save All Pictures…"), self._save_pictures)
        self.exports = self.addMenu(self.tr("Export the Model's Boxes"))
        for kind, title in _FORMATS.items():
            self.exports.addAction(f"{title}…", partial(self._export, kind))
        self.aboutToShow.connect(self._update)

    def ask_discard(self) -> None:
        text = self.tr("The boxes drawn since the last save will be lost.")
        ask(
            self._bench.window,
            self.tr("Discard Unsaved Boxes?"),
            text,
            (self.tr("&Discard"), self._view_model.truth.discard),
        )

    def _update(self) -> None:
        view_model, scene = self._view_model, self._view_model.scene
        decodes, has_image = bool(scene and scene.decoded), bool(scene and scene.image is not None)
        self.decoders.setEnabled(view_model.album is None)
        self.agnostic.setChecked(view_model.settings.thresholds.agnostic)
        for action in (self.agnostic, self._keep):
            action.setEnabled(decodes)
        self.exports.setEnabled(decodes and view_model.samples is not None)
        self._close.setEnabled(bool(view_model.results or view_model.album))
        self._discard.setEnabled(bool(view_model.truth.unsaved))
        self.save_one.setEnabled(has_image)
        self.save_all.setEnabled(
            has_image and view_model.samples is not None and (decodes or view_model.album is not None)
        )

    def _keep_thresholds(self) -> None:
        self._bench.projects.change(
            {("detection", key): at for key, at in vars(self._view_model.settings.thresholds).items()}
        )

    def _save_picture(self) -> None:
        view_model, scene = self._view_model, self._view_model.scene
        if scene is None or (image := scene.image) is None:
            return
        start = starting_folder(self._bench.state) / f"{file_safe(image_stem(scene.name))}-boxes.png"
        chosen = ask_destination(self, self.tr("Save Picture"), start, "PNG, JPEG (*.png *.jpg)")
        shown = box_files.visible(view_model.view, view_model.settings)
        base = view_model.masks[0].get(OVERLAID, next(iter(view_model.masks[0].values()), image))
        if chosen:
            path = chosen if chosen.suffix else Path(f"{chosen}.png")
            self._write(path, lambda *_: write_image(path, box_files.annotated(base, shown)))

    def _save_pictures(self) -> None:
        view_model, session, folder = (
            self._view_model,
            self._bench.state.session,
            self._ask_folder(self.tr("Save All Pictures")),
        )
        samples, settings, results, album = (
            view_model.samples,
            view_model.settings,
            view_model.results,
            view_model.album,
        )
        decoder, editor = view_model.scene and view_model.scene.decoder, view_model.truth.editor
        if folder is None or samples is None:
            return
        samples = samples.subset(range(len(samples)))  # Its own, since the worker reads the state's.

        def job(progress: Progress, skipped: list[Problem]) -> None:
            own = session and detached(session)
            saver = box_files.PictureSaver(folder, samples)
            if own and decoder and not album:
                found = box_files.detect_all(own, samples, decoder, settings.thresholds, skipped, progress)
                scenes = (scene for _, scene, _ in found)
            else:
                scenes = (Scene(each.name, each.image) for each in samples.readable(skipped, "Drawing", progress))
            for scene in scenes:
                truth = detections_in(editor.sheet(scene.name, scene.size), editor.annotations) if editor else []
                filed = results_beside(scene, results, alone=len(samples) == 1) if results else None
                shown = box_files.visible(view_of(scene, settings, truth, filed), settings)
                if scene.image is not None:
                    saver.save(scene.name, box_files.annotated(scene.image, shown))

        self._write(folder, job)

    def _export(self, kind: str) -> None:
        session, scene, thresholds = (
            self._bench.state.session,
            self._view_model.scene,
            self._view_model.settings.thresholds,
        )
        if session is None or scene is None or (decoder := scene.decoder) is None:
            return
        if kind == "coco":
            start = starting_folder(self._bench.state) / "detections.json"
            path = ask_destination(self, self.tr("Export Boxes"), start, "COCO JSON (*.json)")
        else:
            path = self._ask_folder(self.tr("Export Boxes"))
        if path is None:
            return

        self._write(
            path, partial(box_files.write_boxes, detached(session), decoder, thresholds, scene.names, kind, path)
        )

    def _ask_folder(self, title: str) -> Path | None:
        return ask_folder(self, title, starting_folder(self._bench.state))

    def _write(self, path: Path, job: Callable[[Progress, list[Problem]], None]) -> None:
        bench, skipped = self._bench, list[Problem]()

        def done(_: None) -> None:
            bench.store.report("saving boxes", tuple(skipped))
            bench.window.statusBar().showMessage(self.tr("Saved {0}").format(path), 8000)

        bench.worker.start(
            f"save {path}", self.tr("Saving"), lambda progress: job(progress, skipped), done, lasting=True
        )
