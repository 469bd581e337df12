"""The dialog for the sizes that a model's file leaves open."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QHBoxLayout, QSpinBox, QVBoxLayout

from ruyi.engine.graph import Model
from ruyi.engine.graph.sizes import Sizes
from ruyi.engine.views.state import State
from ruyi.widgets.parts.text import plain_label
from ruyi.widgets.workbench import Workbench

_Button = QDialogButtonBox.StandardButton
_LONGEST = 10_000_000


def sizeable_model(state: State) -> Model | None:
    """The first model that has an open size, or one that the project sets."""
    if state.session is None:
        return None
    models = [side.model for side in state.session.sides]
    given = models[0] if state.session.project.input_shapes else None
    return next((model for model in models if model.open_sizes and model.open_sizes.in_file), given)


class InputSizesDialog(QDialog):
    def __init__(self, bench: Workbench, model: Model) -> None:
        super().__init__(bench.window)
        self._bench = bench
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(self.tr("Input Sizes"))
        self.boxes: dict[str, list[QSpinBox]] = {}
        form, in_file = QFormLayout(), model.open_sizes.in_file if model.open_sizes else {}
        for tensor in model.inputs:
            if tensor.name in in_file or not in_file:
                sizes = in_file.get(tensor.name, ("?",) * len(tensor.shape))
                form.addRow(plain_label(tensor.name), self._row(tensor.name, sizes, tensor.source_shape))
        buttons, layout = QDialogButtonBox(_Button.Ok | _Button.Cancel, self), QVBoxLayout(self)
        self.ok = buttons.button(_Button.Ok)
        self.automatic = buttons.addButton(self.tr("&Follow the Samples"), QDialogButtonBox.ButtonRole.ResetRole)
        self.automatic.setEnabled(bool(bench.state.session and bench.state.session.project.input_shapes))
        advice = self.tr("Set the sizes that {0} leaves open. Every sample is then given at these sizes.")
        layout.addWidget(plain_label(advice.format(model.name), wrap=True))
        layout.addLayout(form)
        layout.addWidget(buttons)
        self.automatic.clicked.connect(lambda: self._save(fixed=False))
        buttons.accepted.connect(lambda: self._save(fixed=True))
        buttons.rejected.connect(self.reject)

    def _row(self, name: str, sizes: Sizes, shape: tuple[int, ...]) -> QHBoxLayout:
        row, boxes = QHBoxLayout(), self.boxes.setdefault(name, [])
        for axis, (size, length) in enumerate(zip(sizes, shape, strict=True)):
            box = QSpinBox(minimum=1, maximum=_LONGEST, value=length)
            box.setEnabled(isinstance(size, str))
            box.setAccessibleName(self.tr("Axis {0} of {1}").format(axis, name))
            if isinstance(size, str) and size != "?":
                box.setSuffix(f"  {size[:24]}")
            if boxes:
                row.addWidget(plain_label("×"))
            row.addWidget(box, 1)
            boxes.append(box)
        return row

    def _save(self, *, fixed: bool) -> None:
        shapes = {name: tuple(box.value() for box in boxes) for name, boxes in self.boxes.items()}
        self.accept()
        self._bench.projects.change(
            {("models", "input_shapes", name): shape if fixed else None for name, shape in shapes.items()}
        )
