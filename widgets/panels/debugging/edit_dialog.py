"""Asking which values of a blob to change, and how."""

import math
from collections.abc import Callable

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from ruyi.engine.graph import Array, Tensor
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.views.sessions import Blob
from ruyi.engine.views.stepping import edited, parse_index
from ruyi.widgets.panels.debugging.words import read_number
from ruyi.widgets.parts.text import ElidedLabel, advice, plain_label


class EditDialog(QDialog):
    def __init__(self, parent: QWidget, name: str, tensor: Tensor, index: str) -> None:
        super().__init__(parent)
        self._tensor = tensor
        self.setWindowTitle(self.tr("Edit Blob"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(440)
        self.index = QLineEdit(index, placeholderText=self.tr("All values, or an index such as [..., 3]"))
        self.operation = QComboBox()
        self.operation.addItem(self.tr("Set to"), "set")
        self.operation.addItem(self.tr("Add"), "add")
        self.operation.addItem(self.tr("Multiply by"), "multiply")
        if tensor.quantization:
            self.operation.addItem(self.tr("Set the stored value to"), "store")
        self.number = QLineEdit("0")
        self.verdict = plain_label(muted=True, wrap=True)
        self.verdict.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.verdict.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel, self)
        self.ok = buttons.button(QDialogButtonBox.StandardButton.Ok)
        form = QFormLayout(self)
        form.addRow(self.tr("Blob"), ElidedLabel(f"{name}   {tensor.describe()}"))
        form.addRow(self.tr("&Where"), self.index)
        form.addRow(self.tr("&Change"), self.operation)
        form.addRow(self.tr("&Number"), self.number)
        form.addRow(self.verdict)
        form.addRow(buttons)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.index.textChanged.connect(self._check)
        self.number.textChanged.connect(self._check)
        self._check()

    def change(self) -> Callable[[Blob], Array]:
        index, operation, number = self.index.text(), self.operation.currentData(), read_number(self.number.text())
        return lambda blob: edited(
            blob, parse_index(index, blob.shape), operation, math.nan if number is None else number
        )

    def _check(self) -> None:
        tensor = self._tensor
        self.ok.setEnabled(False)
        try:
            count = np.broadcast_to(0, tensor.source_shape)[parse_index(self.index.text(), tensor.source_shape)].size
        except RuyiError as error:
            self.verdict.setText(advice(error.cause, error.hint))
            return
        if read_number(self.number.text()) is None:
            self.verdict.setText(self.tr("Give a number, such as 0.5 or -1e3."))
            return
        lines = [
            self.tr("Changes {0:,} of {1:,} values, and runs the layers after it again.").format(count, tensor.size)
        ]
        if tensor.quantization:
            lines.append(
                self.tr("This tensor holds {0:.4g} to {1:.4g}.").format(*tensor.quantization.limits(tensor.dtype))
            )
        self.verdict.setText(" ".join(lines))
        self.ok.setEnabled(True)
