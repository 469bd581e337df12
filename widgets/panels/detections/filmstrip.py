"""The samples as small pictures, in their own order or by how much the models disagree."""

import re
from collections import OrderedDict
from dataclasses import dataclass, replace

from PySide6.QtCore import QAbstractListModel, QEvent, QModelIndex, QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QPainter, QPen, QWheelEvent
from PySide6.QtWidgets import QAbstractItemView, QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.progress import Progress
from ruyi.engine.views.detections.box_view import Thresholds, count_fates
from ruyi.engine.views.evaluation import Predictions, Reduced, run_all
from ruyi.engine.views.sessions import SampleSet, Session, detached
from ruyi.widgets.panels.detections import style
from ruyi.widgets.panels.detections.view_model import BoxViewModel
from ruyi.widgets.parts.canvas import picture_of
from ruyi.widgets.parts.table import ROOT, Index
from ruyi.widgets.parts.text import tooltip
from ruyi.widgets.workbench import Workbench

_FRAME = QSize(68, 52)
_MOST_THUMBNAILS = 500


@dataclass(frozen=True)
class Frame:
    index: int
    name: str
    badge: str = ""
    """Empty where the models agree."""
    account: str = ""


def ranked(predictions: Predictions, score: float, words: dict[str, str]) -> list[Frame]:
    """Worst first."""
    frames = []
    for one in predictions.samples:
        cost = predictions.disagreement(one, score)
        if predictions.task == "boxes":
            fates = {fate: count for fate, count in count_fates(predictions.matches(one, -1, score)).items() if count}
            badge = " ".join([f"{style.SIGNS[fate]}{count}" for fate, count in fates.items() if fate != "kept"][:2])
            account = ", ".join(f"{count} {words[fate]}" for fate, count in fates.items())
        elif predictions.task == "classes":
            badge, account = (style.SIGNS["relabelled"], words["relabelled"]) if cost >= 1 else ("", "")
        else:
            badge, account = f"{cost:.0%}" if cost >= 0.01 else "", f"{cost:.2%}"
        frames.append((-cost, one.index, Frame(one.index, one.name, badge, account)))
    return [frame for *_, frame in sorted(frames)]


class _Frames(QAbstractListModel):
    frames: list[Frame]

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.frames)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        frame = self.frames[index.row()]
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip(frame.name, frame.account)
        return frame.name if role == Qt.ItemDataRole.DisplayRole else None


class _Painter(QStyledItemDelegate):
    def __init__(self, strip: "Filmstrip") -> None:
        super().__init__(strip)
        self._strip = strip

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return _FRAME

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        frame, room = self._strip.frames[index.row()], option.rect.adjusted(2, 2, -2, -2)
        thumbnail, metrics = self._strip.thumbnail(frame.index), option.fontMetrics
        painter.save()
        painter.fillRect(room, option.palette.alternateBase())
        if thumbnail.isNull():
            name = re.sub(r"\.\w+$", "", frame.name)
            name = metrics.elidedText(name, Qt.TextElideMode.ElideLeft, 2 * room.width())
            painter.drawText(room, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWrapAnywhere, name)
        else:
            target = QRect(room.topLeft(), thumbnail.size().scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio))
            target.moveCenter(room.center())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(target, thumbnail)
        if frame.badge:
            badge = QRect(0, 0, metrics.horizontalAdvance(frame.badge) + 6, metrics.height())
            badge.moveBottomRight(room.bottomRight())
            painter.fillRect(badge, style.TROUBLE)
            painter.setPen(style.ON_TROUBLE)
            painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, frame.badge)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setPen(QPen(option.palette.accent(), 3))
            painter.drawRect(room)
        painter.restore()


class Filmstrip(QListView):
    order_changed = Signal()

    def __init__(self, bench: Workbench, view_model: BoxViewModel) -> None:
        super().__init__(flow=QListView.Flow.LeftToRight, uniformItemSizes=True)
        self.worst_first = False
        self._bench, self._view_model = bench, view_model
        self._model = _Frames(self)
        self._model.frames = []
        self._source: tuple[object, object] = None, None
        self._predictions: Predictions | None = None
        self._ranked_at: float | None = None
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
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedHeight(_FRAME.height() + 11)
        self.selectionModel().currentChanged.connect(self._go)
        bench.worker.jobs_changed.connect(self._follow_jobs, Qt.ConnectionType.QueuedConnection)

    @property
    def frames(self) -> list[Frame]:
        return self._model.frames

    def follow(self) -> None:
        view_model = self._view_model
        if (source := (view_model.album or self._bench.state.session, view_model.samples)) != self._source:
            self._source, self._predictions = source, None
            self._thumbnails.clear()
            self.sort_by_disagreement(False)
        score_changed = self._predictions and self._ranked_at != view_model.settings.thresholds.score
        if self.worst_first and (score_changed or self._suppression_changed()):
            self._soon.start()
        self._mark_current()

    def sort_by_disagreement(self, wanted: bool) -> None:
        """Runs all samples, and again when the suppression changes. The score can change freely."""
        session, view_model = self._bench.state.session, self._view_model
        self._set_worst_first(wanted and session is not None)
        self._predictions = None
        if not wanted or session is None:
            self._bench.worker.drop("ranking")
            self._set_frames([Frame(index, name) for index, name in enumerate(view_model.names)])
            return
        self._goes_to_worst = True
        self._run(session)

    def _follow_jobs(self) -> None:
        if self.worst_first and not self._predictions and "ranking" not in self._bench.worker.jobs:
            self._set_worst_first(False)  # It was cancelled before any sample was done.

    def _suppression_changed(self) -> bool:
        now = self._view_model.settings.thresholds
        return self._run_with is not None and replace(self._run_with, score=now.score) != now

    def _catch_up(self) -> None:
        if self.worst_first and self._suppression_changed() and (session := self._bench.state.session):
            self._run(session)
        else:
            self._rank()

    def _run(self, session: Session) -> None:
        self._run_with = thresholds = self._view_model.settings.thresholds

        def job(progress: Progress) -> Reduced[Predictions]:
            return run_all(detached(session), thresholds, progress)

        def done(reduced: Reduced[Predictions]) -> None:
            self._predictions, self._ranked_at = reduced.total, None
            self._bench.store.report("ranking", reduced.skipped)
            self._set_worst_first(True)
            self._rank()

        def failed(error: RuyiError) -> None:
            self._set_worst_first(False)
            self._bench.store.update(failure=error)

        self._bench.worker.start("ranking", self.tr("Running the samples"), job, done, failed, keeps_part=True)

    def thumbnail(self, index: int) -> QImage:
        """Null until it has been read. One is read at a time, so that scrolling past thousands queues none."""
        samples = self._view_model.samples

        def read(samples: SampleSet) -> QImage:
            found = samples.read_or_error(0)
            if isinstance(found, RuyiError) or found.image is None:
                return QImage()
            keep, smooth = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
            return picture_of(found.image).scaled(_FRAME * 2, keep, smooth)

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
        if isinstance(event, QWheelEvent) and event.angleDelta().y():
            bar = self.horizontalScrollBar()
            bar.setValue(bar.value() - event.angleDelta().y())
            return True
        return super().viewportEvent(event)

    def _set_worst_first(self, on: bool) -> None:
        self.worst_first = on
        self.order_changed.emit()

    def _rank(self) -> None:
        predictions, score = self._predictions, self._view_model.settings.thresholds.score
        words: dict[str, str] = {fate: style.fate_word(fate) for fate in style.SIGNS}

        def done(frames: list[Frame]) -> None:
            if predictions is self._predictions:
                run = {frame.index for frame in frames}
                self._set_frames(
                    frames + [Frame(*each) for each in enumerate(self._view_model.names) if each[0] not in run]
                )
                if self._goes_to_worst:
                    self._goes_to_worst = False
                    self._view_model.go_to(frames[0].index)

        if predictions is not None:
            self._ranked_at = score
            self._bench.io.run(lambda: ranked(predictions, score, words), done)

    def _set_frames(self, frames: list[Frame]) -> None:
        self._model.beginResetModel()
        self._model.frames = frames
        self._model.endResetModel()
        self._mark_current()

    def _mark_current(self) -> None:
        wanted, current = self._view_model.index, self.currentIndex()
        if not current.isValid() or self.frames[current.row()].index != wanted:
            row = next((row for row, frame in enumerate(self.frames) if frame.index == wanted), -1)
            self.setCurrentIndex(self._model.index(row))

    def _go(self, current: QModelIndex) -> None:
        if current.isValid() and (index := self.frames[current.row()].index) != self._view_model.index:
            self._view_model.go_to(index)
