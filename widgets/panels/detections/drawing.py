"""The canvas on which ground truth is drawn, and the bar of its tools."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QComboBox, QMenu, QPushButton, QToolButton, QWidget

from ruyi.engine.views.detections.box_view import Box
from ruyi.engine.views.detections.scene import TRUTH
from ruyi.widgets.panels.detections import style
from ruyi.widgets.panels.detections.canvas import BoxCanvas, rectangle
from ruyi.widgets.panels.detections.truth import Truth
from ruyi.widgets.panels.detections.view_model import BoxViewModel
from ruyi.widgets.parts.canvas import Viewport
from ruyi.widgets.parts.controls import narrow_combo, tool_row
from ruyi.widgets.parts.theme import Theme

_GRIP = 6
_SMALLEST_DRAG = 4
_Edges = frozenset[int]
"""Places in a box: which of x0, y0, x1 and y1 follow the mouse."""
_WHOLE, _NEW_CORNER = frozenset(range(4)), frozenset({2, 3})
_Cursor = Qt.CursorShape
_CURSORS = {
    _WHOLE: _Cursor.SizeAllCursor,
    frozenset[int](): _Cursor.CrossCursor,
    **dict.fromkeys(map(frozenset, ([0], [2])), _Cursor.SizeHorCursor),
    **dict.fromkeys(map(frozenset, ([1], [3])), _Cursor.SizeVerCursor),
    **dict.fromkeys(map(frozenset, ([0, 1], [2, 3])), _Cursor.SizeFDiagCursor),
    **dict.fromkeys(map(frozenset, ([0, 3], [1, 2])), _Cursor.SizeBDiagCursor),
}
_NUDGES: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


class DrawingCanvas(BoxCanvas):
    """While it `names_truth`, the left button selects, draws, moves and resizes, and the middle one pans.

    With Shift, it draws inside a box too.
    """

    def __init__(self, viewport: Viewport, truth: Truth, label: Callable[[], str]) -> None:
        super().__init__(viewport)
        self._truth, self._label = truth, label
        self._grab: tuple[QPointF, Box, _Edges, bool] | None = None
        """Where the drag began, the box then, what moves, and whether the box is new."""
        self._dragged: Box | None = None

    def paint_over(self, painter: QPainter) -> None:
        super().paint_over(painter)
        current = self._truth.current
        if not self.names_truth or (box := self._dragged or (current.box if current else None)) is None:
            return
        shown = self.transform().mapRect(rectangle(box))
        painter.setPen(QPen(style.layer_colour(TRUTH), 2.2))
        painter.drawRect(shown)
        painter.setPen(style.INK)
        painter.setBrush(style.ON_TROUBLE)
        for corner in (shown.topLeft(), shown.topRight(), shown.bottomLeft(), shown.bottomRight()):
            painter.drawRect(QRectF(corner - QPointF(3, 3), corner + QPointF(3, 3)))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self.names_truth or event.button() != Qt.MouseButton.LeftButton:
            super().mousePressEvent(event)
            return
        point, draws = self.to_picture(event.position()), bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        if not draws and self._edges_at(point) in (_WHOLE, frozenset()):
            self._truth.select(self._row_at(point))
        if not draws and (current := self._truth.current) and (edges := self._edges_at(point)):
            self._grab = point, current.box, edges, False
        else:
            self._grab = point, (point.x(), point.y(), point.x(), point.y()), _NEW_CORNER, True

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = self.to_picture(event.position())
        if self._grab is None:
            super().mouseMoveEvent(event)
            if self.names_truth:
                inside = frozenset() if self._row_at(point) is None else _WHOLE
                self.setCursor(_CURSORS[self._edges_at(point) or inside])
            return
        start, box, edges, _ = self._grab
        if self._dragged or (point - start).manhattanLength() * self.zoom >= _SMALLEST_DRAG:
            self._dragged = self._moved(box, edges, point - start)
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        grab, box, self._grab, self._dragged = self._grab, self._dragged, None, None
        if grab is None:
            super().mouseReleaseEvent(event)
        elif box is None:
            self._truth.select(self._row_at(grab[0]))
        elif min(box[2] - box[0], box[3] - box[1]) >= 1:
            if grab[3]:
                self._truth.draw(box, self._label())
            else:
                self._truth.move(box)
        self.update()

    def event(self, event: QEvent) -> bool:
        # The window's own Undo and Save are the text editor's.
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent) and self._action(event):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if action := self._action(event):
            action()
        else:
            super().keyPressEvent(event)

    def _action(self, event: QKeyEvent) -> Callable[[], None] | None:
        truth, key, keys = self._truth, event.key(), QKeySequence(event.keyCombination()).toString()
        if not self.names_truth:
            return None
        if (current := truth.current) and key in _NUDGES and not event.modifiers() & Qt.KeyboardModifier.AltModifier:
            edges = _NEW_CORNER if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else _WHOLE
            return lambda: truth.move(self._moved(current.box, edges, QPointF(*_NUDGES[key])))
        actions = {"Ctrl+Z": truth.undo, "Ctrl+Y": truth.redo, "Ctrl+Shift+Z": truth.redo, "Ctrl+S": truth.save}
        actions |= {"Del": truth.delete, "Backspace": truth.delete, "Esc": self._let_go, "Space": self._select_next}
        return actions.get(keys)

    def _let_go(self) -> None:
        self._grab = self._dragged = None
        self._truth.select(None)

    def _select_next(self) -> None:
        rows, selected = [one.row for one in self.truth], self._truth.selected
        self._truth.select(next((row for row in rows if selected is None or row > selected), None))

    def _row_at(self, point: QPointF) -> int | None:
        """The smallest true box around the point."""
        under = [one for one in self.truth if rectangle(one.box).contains(point)]
        under.sort(key=lambda one: (one.box[2] - one.box[0]) * (one.box[3] - one.box[1]))
        return under[0].row if under else None

    def _edges_at(self, point: QPointF) -> _Edges:
        current, reach = self._truth.current, _GRIP / self.zoom
        if current is None or not rectangle(current.box).adjusted(-reach, -reach, reach, reach).contains(point):
            return frozenset()
        near = set()
        for axis, at in enumerate((point.x(), point.y())):
            distance, edge = min((abs(current.box[edge] - at), edge) for edge in (axis, axis + 2))
            is_inside = current.box[axis] < at < current.box[axis + 2]
            # A small box keeps a middle by which it can be moved.
            if distance <= (min(reach, (current.box[axis + 2] - current.box[axis]) / 4) if is_inside else reach):
                near.add(edge)
        return frozenset(near) or _WHOLE

    def _moved(self, box: Box, edges: _Edges, shift: QPointF) -> Box:
        """Inside the picture."""
        spans = []
        for axis, (step, length) in enumerate(((shift.x(), self.image.width()), (shift.y(), self.image.height()))):
            step = min(max(step, -box[axis]), length - box[axis + 2]) if edges == _WHOLE else step
            spans.append(sorted(min(max(box[edge] + step * (edge in edges), 0), length) for edge in (axis, axis + 2)))
        return spans[0][0], spans[1][0], spans[0][1], spans[1][1]


class DrawingBar(QWidget):
    def __init__(self, view_model: BoxViewModel) -> None:
        super().__init__()
        self._view_model, truth = view_model, view_model.truth
        self.label = narrow_combo(self.tr("Class of the box"), 10)
        self.label.setEditable(True)
        self.label.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.label.setToolTip(self.tr("The class of the selected box and of new ones. Type a name for a new class."))
        self.label.textActivated.connect(lambda text: truth.relabel(text.strip()))
        if field := self.label.lineEdit():
            field.returnPressed.connect(lambda: truth.relabel(self.label.currentText().strip()))
        self.accept = QPushButton(self.tr("Accept"))
        self.accept.setToolTip(self.tr("Take a model's boxes as a start"))
        self.accept.setMenu(QMenu(self.accept))
        self.accept.menu().aboutToShow.connect(self._offer_models)
        self.tools: dict[str, QToolButton] = {}
        for icon, title, run in (
            ("delete-outline", self.tr("Delete the box (Del)"), truth.delete),
            ("undo", self.tr("Undo (Ctrl+Z)"), truth.undo),
            ("redo", self.tr("Redo (Ctrl+Y)"), truth.redo),
            ("content-save-outline", self.tr("Save the ground truth (Ctrl+S)"), truth.save),
        ):
            self.tools[icon] = button = style.tool_button(title)
            button.clicked.connect(lambda _=False, run=run: run())
        self.setLayout(tool_row(self.label, self.accept, None, *self.tools.values()))

    @property
    def new_label(self) -> str:
        return self.label.currentText().strip() or "object"

    def follow(self, theme: Theme) -> None:
        truth = self._view_model.truth
        editor, current = truth.editor, truth.current
        names = list(editor.annotations.classes.values()) if editor else []
        text = current.label if current else self.label.currentText()
        if names != [self.label.itemText(place) for place in range(self.label.count())]:
            self.label.clear()
            self.label.addItems(names)
        self.label.setCurrentText(text or next(iter(names), ""))
        self.accept.setEnabled(any(self._view_model.view.boxes.values()))
        usable = (current, editor and editor.can_undo, editor and editor.can_redo, truth.unsaved)
        for (icon, button), enabled in zip(self.tools.items(), usable, strict=True):
            button.setIcon(theme.icon(icon))
            button.setEnabled(bool(enabled))

    def _offer_models(self) -> None:
        menu = self.accept.menu()
        menu.clear()
        for layer, found in self._view_model.view.boxes.items():
            title = f"{style.layer_title(layer)} ({len(found)})"
            menu.addAction(title, partial(self._view_model.truth.accept, found)).setEnabled(bool(found))
