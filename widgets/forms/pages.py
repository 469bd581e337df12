"""The form's pages, each with what its settings come to."""

from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QLayout, QStackedWidget, QToolButton, QVBoxLayout, QWidget

from ruyi.engine.graph import Model, format_shape
from ruyi.engine.views.preview import Preview
from ruyi.widgets.forms.form import ProjectForm
from ruyi.widgets.forms.pictures import Picture, Signals
from ruyi.widgets.parts.controls import tool_row
from ruyi.widgets.parts.text import ElidedLabel, plain_label, sentence
from ruyi.widgets.parts.theme import Theme

_FIELDS_WIDTH = 300
_NOTICEABLE_SHARE = 0.01


class FormPage(QWidget):
    """Fields, perhaps pictures beside them, and beneath a few lines that say what they come to or what is wrong."""

    def __init__(self, form: ProjectForm, theme: Theme, fields: QLayout, beside: QLayout | None = None) -> None:
        super().__init__()
        self.form, self._theme = form, theme
        self.status = plain_label(wrap=True)
        self.status.setObjectName("formStatus")
        holder, row, column = QWidget(), QHBoxLayout(), QVBoxLayout(self)
        holder.setLayout(fields)
        fields.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(16)
        row.addWidget(holder)
        if beside is not None:
            holder.setFixedWidth(_FIELDS_WIDTH * self.fontMetrics().horizontalAdvance("0") // 7)
            row.addLayout(beside, 1)
        column.addLayout(row, 1)
        column.addWidget(self.status)
        form.checked.connect(self._follow)

    def describe(self, preview: Preview) -> str:
        raise NotImplementedError

    def complain(self, text: str) -> None:
        self._say(f"✖ {text}", "error")

    def _follow(self) -> None:
        form = self.form
        if not form.is_current:
            return
        text = self.describe(form.preview) if form.preview else self.tr("Choose the float model.")
        if failure := form.failure:
            named = failure.path and failure.path.name != "ruyi.toml"
            cause = f"{failure.path.name}: {failure.cause}." if failure.path and named else sentence(failure.cause)
            self.complain(f"{cause[:300]} {failure.hint}")
        else:
            self._say(text, "text")

    def _say(self, text: str, color: str) -> None:
        self.status.setText(text)
        self.status.setStyleSheet(f"color: {self._theme.color(color).name()}")


class ModelsPage(FormPage):
    def __init__(self, form: ProjectForm, theme: Theme) -> None:
        super().__init__(form, theme, form.models)

    def describe(self, preview: Preview) -> str:
        lines = [self._facts(model) for model in preview.models]
        if preview.models[0].is_quantized:
            lines.append(self.tr("The first model is quantized already. Give the float one that it was made from."))
        return "\n".join(lines)

    def _facts(self, model: Model) -> str:
        inputs = ", ".join(f"{format_shape(tensor.source_shape)} {tensor.dtype}" for tensor in model.inputs[:3])
        return self.tr("{0}: {1} ops, input {2}.").format(model.name, len(model.graph.nodes), inputs or "–")


class SamplesPage(FormPage):
    def __init__(self, form: ProjectForm, theme: Theme) -> None:
        super().__init__(form, theme, form.samples)

    def describe(self, preview: Preview) -> str:
        if not preview.count:
            return self.tr("Without samples you can browse the model, but not run it.")
        return self.tr("Samples found: {0}.").format(preview.count)


class SoundPage(SamplesPage):
    def __init__(self, form: ProjectForm, theme: Theme) -> None:
        FormPage.__init__(self, form, theme, form.sound)

    def describe(self, preview: Preview) -> str:
        return "\n".join([super().describe(preview), *(sentence(problem.message) for problem in preview.problems[:4])])


class _PicturePage(FormPage):
    def __init__(self, form: ProjectForm, theme: Theme, fields: QLayout, pictures: QLayout) -> None:
        beside = QVBoxLayout()
        super().__init__(form, theme, fields, beside)
        self.name, self.previous, self.next = ElidedLabel(muted=True), QToolButton(), QToolButton()
        for button, icon, name, step in (
            (self.previous, "chevron-left", self.tr("Previous sample"), -1),
            (self.next, "chevron-right", self.tr("Next sample"), 1),
        ):
            button.setIcon(theme.icon(icon))
            button.setAccessibleName(name)
            button.setToolTip(name)
            button.clicked.connect(lambda _=False, step=step: form.turn(step))
        beside.addLayout(pictures, 1)
        beside.addLayout(tool_row(self.previous, self.next, self.name, stretch=self.name))

    def _name_sample(self, preview: Preview) -> None:
        stimulus = preview.stimulus
        place = self.tr("{0} of {1}").format(stimulus.index + 1, preview.count) if stimulus else ""
        self.name.setText(f"{place}:  {stimulus.name}" if stimulus else "")
        for button in (self.previous, self.next):
            button.setEnabled(preview.count > 1)


class PreprocessingPage(_PicturePage):
    def __init__(self, form: ProjectForm, theme: Theme) -> None:
        grid = QGridLayout()
        super().__init__(form, theme, form.preprocessing, grid)
        self.original, self.seen = Picture(theme, smooth=True), Picture(theme, smooth=False)
        self.signals, self._shown = Signals(theme), QStackedWidget()
        self._shown.addWidget(self.seen)
        self._shown.addWidget(self.signals)
        self._caption = ElidedLabel(self.tr("The sample"), muted=True)
        grid.addWidget(self._caption, 0, 0)
        grid.addWidget(ElidedLabel(self.tr("What the network sees"), muted=True), 0, 1)
        grid.addWidget(self.original, 1, 0)
        grid.addWidget(self._shown, 1, 1)
        grid.setColumnStretch(1, 1)
        grid.setRowStretch(1, 1)
        self._grid = grid

    def describe(self, preview: Preview) -> str:
        stimulus, values = preview.stimulus, preview.values
        is_picture = stimulus is None or stimulus.image is not None
        self._name_sample(preview)
        self.original.set_pixels(stimulus.image if stimulus else None)
        self.seen.set_pixels(preview.pixels)
        self._shown.setCurrentWidget(self.seen if is_picture else self.signals)
        self._grid.setColumnStretch(0, int(is_picture))
        for widget in (self._caption, self.original):
            widget.setVisible(is_picture)
        if holder := self.form.preprocessing.parentWidget():
            holder.setEnabled(is_picture)
        if stimulus is None or values is None or not values.size:
            return self.tr("Choose samples to see a preview.")
        span = self.tr("{0} values from {1:.3g} to {2:.3g}.")
        parts = [span.format(format_shape(values.shape), float(values.min()), float(values.max()))]
        if preview.clipped > _NOTICEABLE_SHARE:
            parts.append(self.tr("▲ The quantized input cannot hold {0:.0%} of them.").format(preview.clipped))
        if not is_picture:
            self.signals.set_values(values)
            return " ".join([*parts, self.tr("These samples are no images, and go in as they are.")])
        if stimulus.preprocessing.order == "bgr" and values.shape[-1] == 3:
            parts.append(self.tr("Blue comes first, so red and blue look swapped here."))
        return f"{' '.join(parts)}\n{sentence(stimulus.preprocessing.describe())}"


class DetectionPage(_PicturePage):
    def __init__(self, form: ProjectForm, theme: Theme) -> None:
        column = QVBoxLayout()
        super().__init__(form, theme, form.detection, column)
        self.picture = Picture(theme, smooth=True)
        column.addWidget(self.picture)

    def describe(self, preview: Preview) -> str:
        self._name_sample(preview)
        self.picture.set_pixels(preview.stimulus.image if preview.stimulus else None, preview.detections)
        if not preview.decoder:
            return self.tr("No decoder was recognised. Choose one if this is a detector; other models need none.")
        return self.tr("Boxes that {0} finds in the float model's outputs: {1}.").format(
            preview.decoder, len(preview.detections)
        )
