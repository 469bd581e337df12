"""The samples as small pictures, in a strip or a grid, sorted and filtered."""

from collections import OrderedDict
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QAbstractListModel, QEvent, QModelIndex, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QPainter, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractItemView, QListView, QStyledItemDelegate, QStyleOptionViewItem

from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.progress import Progress
from ruyi.engine.views.detections.box_view import Thresholds
from ruyi.engine.views.detections.sample_grid import Answers, Choice, Tile, answers_of, chosen_tiles, tiles_of
from ruyi.engine.views.sessions import SampleSet, Session, detached
from ruyi.widgets.panels.detections.tiles import describe, paint_tile
from ruyi.widgets.panels.detections.view_model import BoxViewModel
from ruyi.widgets.parts.canvas import picture_of
from ruyi.widgets.parts.table import ROOT, Index
from ruyi.widgets.parts.text import tooltip
from ruyi.widgets.workbench import Workbench

_FRAME = QSize(68, 52)
_GRID_WIDTH = 150
_THUMBNAIL = QSize(240, 180)
_MOST_THUMBNAILS = 400
_ANY_HEIGHT = 2**24 - 1


class _Tiles(QAbstractListModel):
    tiles: list[Tile]

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.tiles)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        tile = self.tiles[index.row()]
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip(*describe(tile))
        return tile.name if role == Qt.ItemDataRole.DisplayRole else None


class _Painter(QStyledItemDelegate):
    def __init__(self, strip: "Filmstrip") -> None:
        super().__init__(strip)
        self._strip = strip

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._strip.gridSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        strip, tile = self._strip, self._strip.tiles[index.row()]
        paint_tile(painter, option, tile, strip.thumbnail(tile.index), strip.choice, large=strip.is_grid)


class Filmstrip(QListView):
    """The samples run once, when a choice first needs it, and again when the suppression changes."""

    listed = Signal()

    def __init__(self, bench: Workbench, view_model: BoxViewModel) -> None:
        super().__init__(flow=QListView.Flow.LeftToRight, uniformItemSizes=True)
        self.choice, self.is_grid = Choice(), False
        self.answers: Answers | None = None
        self.total = 0
        self.classes: set[str] = set()
        """Those seen in any sample."""
        self.has_labels = False
        self._bench, self._view_model = bench, view_model
        self._model = _Tiles(self)
        self._model.tiles = []
        self._source: tuple[object, object] = None, None
        self._listed_for: object = None
        self._run_with: Thresholds | None = None
        self._goes_to_worst = False
        self._thumbnails: OrderedDict[int, QImage] = OrderedDict()
        self._loader = bench.io.another(self)
        self._soon = QTimer(self, singleShot=True, interval=150)
        self._soon.timeout.connect(self._catch_up)
        self.setAccessibleName(self.tr("Samples"))
        self.setModel(self._model)
        self.setItemDelegate(_Painter(self))
        self.setFrameShape(QListView.Shape.NoFrame)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.set_grid(False)
        self.selectionModel().currentChanged.connect(self._go)
        bench.worker.jobs_changed.connect(self._follow_jobs, Qt.ConnectionType.QueuedConnection)

    @property
    def tiles(self) -> list[Tile]:
        return self._model.tiles

    @property
    def is_filtered(self) -> bool:
        return self.choice.kind != "all" or bool(self.answers and self._view_model.settings.only_class)

    @property
    def is_running(self) -> bool:
        return "ranking" in self._bench.worker.jobs

    def set_grid(self, on: bool) -> None:
        self.is_grid = on
        self.setWrapping(on)
        policy = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(policy.ScrollBarAlwaysOn if on else policy.ScrollBarAlwaysOff)
        self.setMinimumHeight(_FRAME.height() + 11)
        self.setMaximumHeight(_ANY_HEIGHT if on else self.minimumHeight())
        self._fit_tiles()
        self.scrollTo(self.currentIndex())
        if on:
            self.choose()

    def follow(self) -> None:
        view_model = self._view_model
        if (source := (view_model.album or self._bench.state.session, view_model.samples)) != self._source:
            self._source, self.answers, self._run_with = source, None, None
            self.choice, self.classes, self.has_labels = self.choice if self.is_grid else Choice(), set(), False
            self._thumbnails.clear()
            self._bench.worker.drop("ranking")
            self.total = len(view_model.names)
            self._set_tiles([Tile(index, name) for index, name in enumerate(view_model.names)])
        if self._run_with is None:
            self._catch_up()
        elif self.answers and self._listed_for != self._basis():
            self._soon.start()
        self._mark_current()

    def choose(self, **changes: Any) -> None:
        self.choice = replace(self.choice, **changes)
        self._goes_to_worst = self.choice.worst_first and bool(changes)
        if self.answers is None and not self.is_running:
            self._run_with = None
        self._catch_up()
        self.listed.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_tiles()
        super().resizeEvent(event)

    def _fit_tiles(self) -> None:
        room = max(self.viewport().width() - 2, _FRAME.width())
        width = room // max(room // _GRID_WIDTH, min(room // _FRAME.width(), 4))
        self.setGridSize(QSize(width, width * 3 // 4 + self.fontMetrics().height()) if self.is_grid else _FRAME)

    def _basis(self) -> object:
        """What the tiles are made from, beside the answers."""
        settings, editor = self._view_model.settings, self._view_model.truth.editor
        return settings.thresholds, settings.only_class, editor, editor and editor.unsaved

    def _follow_jobs(self) -> None:
        if self._run_with is not None and self.answers is None and not self.is_running:
            self.choice = Choice()  # It was cancelled before any sample was done.
        self.listed.emit()

    def _catch_up(self) -> None:
        view_model, session = self._view_model, self._bench.state.session
        if session is None or view_model.album or view_model.scene is None or view_model.scene.task is None:
            return
        now, wanted = view_model.settings.thresholds, self.is_grid or self.choice != Choice(layer=self.choice.layer)
        is_stale = self._run_with is None or replace(self._run_with, score=now.score) != now
        if is_stale and (wanted or self.answers):
            self._run(session)
        else:
            self._list()

    def _run(self, session: Session) -> None:
        self._run_with = thresholds = self._view_model.settings.thresholds

        def job(progress: Progress) -> Answers | None:
            return answers_of(detached(session), thresholds, progress)

        def done(answers: Answers | None) -> None:
            self.answers = answers
            self._bench.store.report("ranking", answers.problems if answers else ())
            self._list()

        def failed(error: RuyiError) -> None:
            self._bench.store.update(failure=error)

        self._bench.worker.start("ranking", self.tr("Running the samples"), job, done, failed, keeps_part=True)

    def _list(self) -> None:
        answers, choice, view_model = self.answers, self.choice, self._view_model
        settings, truth = replace(view_model.settings, hidden=frozenset()), view_model.truth.editor

        def done(tiles: list[Tile]) -> None:
            if answers is None or answers is not self.answers or choice != self.choice:
                return
            self.classes |= {name for tile in tiles for name in tile.classes}
            self.has_labels |= any("true" in tile.counts for tile in tiles)
            chosen = chosen_tiles(tiles, choice)
            if choice.kind == "all" and not settings.only_class:
                run = {tile.index for tile in tiles}
                chosen += [Tile(*each) for each in enumerate(view_model.names) if each[0] not in run]
            self._set_tiles(chosen)
            if self._goes_to_worst and chosen:
                view_model.go_to(chosen[0].index)
            self._goes_to_worst = False

        if answers is not None:
            self._listed_for = self._basis()
            self._bench.io.run(lambda: tiles_of(answers, settings, choice.layer, truth), done)

    def thumbnail(self, index: int) -> QImage:
        """Null until it has been read. One is read at a time, so that scrolling past thousands queues none."""
        samples = self._view_model.samples

        def read(samples: SampleSet) -> QImage:
            found = samples.read_or_error(0)
            if isinstance(found, RuyiError) or found.image is None:
                return QImage()
            keep, smooth = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
            return picture_of(found.image).scaled(_THUMBNAIL, keep, smooth)

        def done(picture: QImage) -> None:
            if samples is self._view_model.samples:
                self._thumbnails[index] = picture
                if len(self._thumbnails) > _MOST_THUMBNAILS:
                    self._thumbnails.popitem(last=False)
            self.viewport().update()

        if samples and index < len(samples) and index not in self._thumbnails and not self._loader.pending:
            one = samples.subset([index])  # Its own, since the worker may be reading the whole set.
            self._loader.run(lambda: read(one), done)
        return self._thumbnails.get(index, QImage())

    def viewportEvent(self, event: QEvent) -> bool:
        if not self.is_grid and isinstance(event, QWheelEvent) and event.angleDelta().y():
            bar = self.horizontalScrollBar()
            bar.setValue(bar.value() - event.angleDelta().y())
            return True
        return super().viewportEvent(event)

    def _set_tiles(self, tiles: list[Tile]) -> None:
        self._model.beginResetModel()
        self._model.tiles = tiles
        self._model.endResetModel()
        self._mark_current()
        self.listed.emit()

    def _mark_current(self) -> None:
        wanted, current = self._view_model.index, self.currentIndex()
        if not current.isValid() or self.tiles[current.row()].index != wanted:
            row = next((row for row, tile in enumerate(self.tiles) if tile.index == wanted), -1)
            self.setCurrentIndex(self._model.index(row))

    def _go(self, current: QModelIndex) -> None:
        if current.isValid() and (index := self.tiles[current.row()].index) != self._view_model.index:
            self._view_model.go_to(index)
