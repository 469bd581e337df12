"""Small controls, made the same way in every panel."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QCheckBox, QComboBox, QHBoxLayout, QLabel, QListView, QSizePolicy, QWidget

from ruyi.widgets.parts.text import plain_label


def hint_label() -> QLabel:
    label = plain_label(muted=True, wrap=True)
    label.setAlignment(Qt.AlignmentFlag.AlignCenter)
    label.setObjectName("hint")
    label.setMargin(12)
    label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
    return label


def check_box(text: str, checked: bool) -> QCheckBox:
    box = QCheckBox(text)
    box.setChecked(checked)
    return box


def tool_row(*widgets: QWidget | None, stretch: QWidget | None = None) -> QHBoxLayout:
    """A panel's row of controls. Spare room goes to `stretch`, or where there is a None."""
    row = QHBoxLayout()
    row.setContentsMargins(4, 3, 4, 3)
    row.setSpacing(6)
    for widget in widgets:
        if widget is None:
            row.addStretch(1)
        else:
            row.addWidget(widget, int(widget is stretch))
    return row


def narrow_combo(name: str, characters: int) -> QComboBox:
    """One whose width does not depend on the names in it, and which gives way on a small screen."""
    combo = QComboBox(minimumContentsLength=characters, maxVisibleItems=20)
    combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    combo.setMinimumWidth(min(characters + 3, 9) * combo.fontMetrics().horizontalAdvance("0"))
    combo.setView(QListView(uniformItemSizes=True))
    combo.setStyleSheet("combobox-popup: 0")
    combo.setAccessibleName(name)
    return combo


def show_icon(label: QLabel, icon: QIcon, side: int) -> None:
    """Setting a picture lays the label's panel out again, even if it is the same."""
    if label.property("shown") != (shown := f"{icon.cacheKey()} {label.devicePixelRatioF()}"):
        label.setProperty("shown", shown)
        label.setPixmap(icon.pixmap(QSize(side, side), label.devicePixelRatioF()))
