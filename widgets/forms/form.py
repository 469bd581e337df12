"""A project's settings as pages that check themselves as they are filled in, for the wizard and the dialog."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QFormLayout, QLabel, QWidget

from ruyi.engine.support.encoding import ENCODINGS
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.views.preview import Preview, Previewer
from ruyi.engine.views.projects import (
    IMAGENET,
    METHODS,
    MODEL_SUFFIXES,
    Key,
    MapOptions,
    Project,
    preset_names,
    settings_of,
    target_names,
    with_settings,
)
from ruyi.engine.views.runners import CANDIDATE_RUNNER, OWN_RUNNER, REFERENCE_RUNNER, runner_names
from ruyi.widgets.forms.fields import (
    ChoiceField,
    Field,
    PathField,
    TextField,
    input_values_field,
    numbers_field,
    state_field,
    toml_field,
)
from ruyi.widgets.parts.text import plain_label
from ruyi.widgets.services.actions import without_mnemonic
from ruyi.widgets.services.io_thread import IoThread

REFERENCE, CANDIDATE, NAME = ("models", "reference"), ("models", "candidate"), ("name",)
MEAN, SCALE, ORDER = ("inputs", "mean"), ("inputs", "scale"), ("inputs", "order")
TARGET = "mapper", "target"
_ONNX_ONLY = ("mapper", "activations"), ("mapper", "power_of_two")
_TYPING_MILLISECONDS = 150


class ProjectForm(QObject):
    """`preview` and `failure` are what the settings come to; `checked` says that they are new."""

    checked = Signal()

    def __init__(self, project: Project, io: IoThread, parent: QWidget, *, with_sound: bool = False) -> None:
        super().__init__(parent)
        self.fields: dict[Key, Field] = {}
        self.preview: Preview | None = None
        self.failure: RuyiError | None = None
        self.is_current = False
        self._project, self._io, self._previewer = project, io, Previewer()
        self._base = project.folder.absolute() if project.file else None
        self._sample, self._detect, self._checking, self._closed = 0, False, False, False
        self._timer = QTimer(self, singleShot=True, interval=_TYPING_MILLISECONDS)
        self._timer.timeout.connect(self._check)
        self.models, self.samples = self._models(), self._samples()
        self.preprocessing, self.detection = self._preprocessing(), self._detection()
        self.sound = self._sound() if with_sound else _form()
        for key, value in settings_of(project).items():
            if key in self.fields:
                self.fields[key].set_value(value)
        self._first = self.values()
        self._offer_onnx_rows()
        self._recheck()

    def values(self) -> dict[Key, Any]:
        return {key: field.value() for key, field in self.fields.items()}

    def changes(self) -> dict[Key, Any]:
        return {key: value for key, value in self.values().items() if value != self._first[key]}

    def close(self) -> None:
        self._closed = True

    def turn(self, step: int) -> None:
        """Preview another sample."""
        self._sample += step
        self._recheck()

    def set_detecting(self, detect: bool) -> None:
        """Only the page that shows boxes is worth running the model for."""
        if detect != self._detect:
            self._detect = detect
            self._recheck()

    def add(self, form: QFormLayout, title: str, field: Field, key: Key | None = None, note: str = "") -> None:
        label = QLabel(title)
        label.setBuddy(field)
        for widget in (field, field.focusProxy()):
            if widget is not None:
                widget.setAccessibleName(without_mnemonic(title))
        form.addRow(label, field)
        if note:
            form.addRow("", plain_label(note, muted=True, wrap=True))
        if isinstance(field, PathField):
            field.start = self._beside_model
        if key is not None:
            self.fields[key] = field
            field.changed.connect(self._recheck)

    def _beside_model(self) -> Path | None:
        reference: Path | None = self.fields[REFERENCE].value()
        return self._base or (reference.parent if reference else None)

    def _offer_onnx_rows(self) -> None:
        target, candidate = self.fields[TARGET].value(), self.fields[CANDIDATE].value()
        is_onnx = target.startswith("onnx") if target else bool(candidate and candidate.suffix.lower() == ".onnx")
        for key in _ONNX_ONLY:
            self.samples.setRowVisible(self.fields[key], is_onnx or self.fields[key].value() is not None)

    def _models(self) -> QFormLayout:
        form, path = _form(), partial(PathField, self._base)
        models = self.tr("Models ({0});;All files (*)").format(" ".join(f"*{suffix}" for suffix in MODEL_SUFFIXES))
        anything = self.tr("All files (*)")
        self.add(form, self.tr("F&loat model"), path(".tflite, .onnx, .prototxt", models), REFERENCE)
        candidate = path(self.tr("None: Ruyi quantizes the float model"), models, folders=True)
        note = self.tr("Your converter's result, or a folder of dumps from it.")
        self.add(form, self.tr("&Quantized model"), candidate, CANDIDATE, note)
        weights = path(self.tr("For Caffe, if not named like the prototxt"), anything)
        self.add(form, self.tr("&Weights"), weights, ("models", "weights"))
        labels = path(self.tr("Optional: class names, one a line"), anything)
        self.add(form, self.tr("L&abels"), labels, ("models", "labels"))
        tasks = {
            None: self.tr("Automatic"),
            "classes": self.tr("Classes"),
            "multilabel": self.tr("Several labels at once"),
            "boxes": self.tr("Boxes"),
            "masks": self.tr("Masks"),
            "keypoints": self.tr("Keypoints"),
            "embedding": self.tr("Embedding"),
            "sequence": self.tr("Text or speech (CTC)"),
            "signal": self.tr("Signal"),
        }
        self.add(form, self.tr("Tas&k"), ChoiceField(tasks), ("models", "task"))
        runners = {None: self.tr("Ruyi's interpreter")} | {name: name for name in runner_names() if name != OWN_RUNNER}
        self.add(form, self.tr("Float model's &runner"), ChoiceField(runners), REFERENCE_RUNNER)
        self.add(form, self.tr("Quantized model's r&unner"), ChoiceField(runners), CANDIDATE_RUNNER)
        self.add(form, self.tr("&Project name"), TextField(), NAME)
        return form

    def _samples(self) -> QFormLayout:
        form, anything = _form(), self.tr("All files (*)")
        data = partial(PathField, self._base, files=anything, folders=True, several=True)
        note = self.tr("What you look at: images, a data set, sound, arrays, tables, or a list of them.")
        self.add(form, self.tr("&Samples"), data(self.tr("None: the calibration samples")), ("inputs", "samples"), note)
        note = self.tr("20 to 50 typical inputs, from which quantizing takes each layer's range.")
        self.add(form, self.tr("&Calibration"), data(self.tr("None: the samples")), ("mapper", "calibration"), note)
        targets = {
            None: self.tr("Automatic: tflite-int8, onnx-int8 beside a quantized .onnx, or hi3559a with a .cfg")
        } | {n: n for n in target_names()}
        self.add(form, self.tr("&Target"), ChoiceField(targets), TARGET)
        usual = MapOptions().method
        methods = {None: self.tr("Default: {0}").format(usual)} | {name: name for name in METHODS if name != usual}
        self.add(form, self.tr("&Range method"), ChoiceField(methods), ("mapper", "method"))
        wider = {None: self.tr("Where one scale would ruin the result"), False: self.tr("Never")}
        self.add(form, self.tr("&Keep fragile parts wider"), ChoiceField(wider), ("mapper", "keep_wider"))
        kinds = {None: self.tr("Unsigned"), "signed": self.tr("Signed"), "symmetric": self.tr("Symmetric")}
        self.add(form, self.tr("ONNX &activations"), ChoiceField(kinds), ("mapper", "activations"))
        scales = {None: self.tr("Any"), True: self.tr("Powers of two")}
        self.add(form, self.tr("ONNX sca&les"), ChoiceField(scales), ("mapper", "power_of_two"))
        for key in (TARGET, CANDIDATE):
            self.fields[key].changed.connect(self._offer_onnx_rows)
        config = PathField(self._base, self.tr("Optional, for NNIE targets"), "*.cfg")
        self.add(form, self.tr("&Mapper .cfg"), config, ("mapper", "config"))
        encodings = {None: self.tr("Automatic")} | ENCODINGS
        note = self.tr("Of lists, labels and other text files. Choose one if names come out garbled.")
        self.add(form, self.tr("Text &encoding"), ChoiceField(encodings), ("encoding",), note)
        return form

    def _preprocessing(self) -> QFormLayout:
        form, automatic = _form(), self.tr("Automatic")
        self.preset = ChoiceField(
            {
                (None, None): automatic,
                ((0.0,), (1 / 255,)): self.tr("0 to 1"),
                ((127.5,), (1 / 127.5,)): self.tr("-1 to 1"),
                ((0.0,), (1.0,)): self.tr("0 to 255"),
                IMAGENET: self.tr("ImageNet, as in PyTorch"),
                ((104.0, 117.0, 123.0), (1.0,)): self.tr("ImageNet, as in Caffe"),
                None: self.tr("Other"),
            }
        )
        self.preset.combo.activated.connect(self._use_preset)
        self.add(form, self.tr("&Values"), self.preset)
        self.add(form, self.tr("&Mean"), numbers_field(automatic), MEAN)
        self.add(form, self.tr("&Scale"), numbers_field(automatic), SCALE, self.tr("value = (pixel - mean) × scale"))
        self.add(form, self.tr("C&hannels"), ChoiceField({None: automatic, "rgb": "RGB", "bgr": "BGR"}), ORDER)
        fits = {"stretch": self.tr("Stretch"), "letterbox": self.tr("Letterbox"), "crop": self.tr("Crop the centre")}
        self.add(form, self.tr("&Resize"), ChoiceField({None: automatic, **fits}), ("inputs", "resize"))
        return form

    def _sound(self) -> QFormLayout:
        form, automatic = _form(), self.tr("Automatic")
        note = self.tr("Audio samples, or rows of a recording, from one frame to the next.")
        self.add(form, self.tr("&Hop"), toml_field(automatic), ("inputs", "hop"), note)
        self.add(form, self.tr("Sample &rate"), toml_field(automatic), ("inputs", "sample_rate"))
        features = {
            None: automatic,
            "waveform": self.tr("The waveform"),
            "micro": self.tr("TFLite Micro's audio frontend"),
            "whisper": self.tr("Whisper's spectrogram"),
        }
        self.add(form, self.tr("&Features"), ChoiceField(features), ("inputs", "features"))
        runs = {
            None: automatic,
            True: self.tr("As a sequence, carrying state"),
            False: self.tr("Each from fresh state"),
        }
        self.add(form, self.tr("Run the &samples"), ChoiceField(runs), ("inputs", "sequence"))
        note = self.tr("Output = input, as in hn = h; cn = c")
        self.add(form, self.tr("S&tate"), state_field(automatic), ("inputs", "state"), note)
        note = self.tr("Input = value, as in sr = 16000")
        self.add(form, self.tr("Fixed &inputs"), input_values_field(self.tr("Optional")), ("inputs", "values"), note)
        return form

    def _detection(self) -> QFormLayout:
        form, own = _form(), self.tr("The decoder's own")
        decoders = {None: self.tr("Automatic")} | {name: name for name in preset_names()}
        self.add(form, self.tr("&Decoder"), ChoiceField(decoders), ("detection", "decoder"))
        note = self.tr("For each output: [[[w, h], …], …]")
        self.add(form, self.tr("&Anchors"), toml_field(own), ("detection", "anchors"), note)
        self.add(form, self.tr("Lowest &score"), toml_field(own), ("detection", "score"))
        truth = PathField(self._base, self.tr("Optional"), self.tr("All files (*)"))
        self.add(form, self.tr("&Truth"), truth, ("detection", "truth"))
        return form

    def _use_preset(self) -> None:
        if (preset := self.preset.value()) is not None:
            for key, value in zip((MEAN, SCALE), preset, strict=True):
                self.fields[key].set_value(value)
            if preset[0] is not None and len(preset[0]) == 3:
                self.fields[ORDER].set_value("rgb" if preset == IMAGENET else "bgr")

    def _recheck(self) -> None:
        self.is_current = False
        self._timer.start()
        self.checked.emit()

    def _check(self) -> None:
        """One check at a time, so that typing does not queue them up."""
        if self._checking:
            self._timer.start()
            return
        try:
            values = self.values()
            numbers = values[MEAN], values[SCALE]
            self.preset.set_value(numbers if self.preset.offers(numbers) else None)
            if values[REFERENCE] is None and values["mapper", "config"] is None:
                self._finish(None, None)
                return
            job = self._job(self.changes())
        except RuyiError as error:
            self._finish(self.preview, error)
            return
        self._checking = True
        self._io.run(job, lambda made: self._finish(made, made.failure), lambda error: self._finish(None, error))

    def _job(self, changes: dict[Key, Any]) -> Callable[[], Preview]:
        project, previewer, sample, detect = self._project, self._previewer, self._sample, self._detect
        return lambda: previewer.preview(with_settings(project, changes), sample, detect)

    def _finish(self, preview: Preview | None, failure: RuyiError | None) -> None:
        if not self._closed:
            self._checking, self.preview, self.failure = False, preview, failure
            self.is_current = not self._timer.isActive()
            self.checked.emit()


def _form() -> QFormLayout:
    form = QFormLayout(fieldGrowthPolicy=QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    form.setHorizontalSpacing(12)
    return form
