"""Models with samples to calibrate on, other samples, and a score for results on those."""

import contextlib
import io
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from benchmarks.timing import CORPUS
from ruyi.engine.analysis.comparison.noise import decibels
from ruyi.engine.formats.inputs import ImageOptions, SampleSet, Stimulus, open_samples
from ruyi.engine.formats.load import load_model
from ruyi.engine.graph import Array, Model
from ruyi.engine.tasks import choose_task

MODELS = Path(os.environ.get("RUYI_MODELS", CORPUS / "modern"))
"""Where the models that are too large for the corpus are."""

_COCO128, _IMAGENET = CORPUS / "images/coco128/images", CORPUS / "images/imagenet"
_LEAST_SCORE, _NMS_IOU = 0.01, 0.7
_RESAMPLES = 100

Scorer = Callable[[Array], float]
"""From the places of some measured samples, which may repeat."""


@dataclass(frozen=True, eq=False)
class Subject:
    path: Path
    calibrating: Sequence[Path]
    measuring: Sequence[Path]
    metric: str
    scorer: Callable[["Subject", list[Array]], Scorer]
    """From the first output for each measured sample, in the source's layout."""
    images: ImageOptions = field(default_factory=ImageOptions)
    shapes: dict[str, tuple[int, ...]] | None = None
    tail: str = ""
    """A pattern for the nodes that the other quantizers must be told to leave in float."""
    transformer: bool = False
    wide_share: float | None = None
    """Of the MACs, where tuning may have more than usual."""

    @cached_property
    def model(self) -> Model:
        return load_model(self.path, input_shapes=self.shapes)

    @cached_property
    def calibration(self) -> SampleSet:
        return open_samples(self.calibrating, [self.model], self.images)

    @cached_property
    def unseen(self) -> list[Stimulus]:
        return list(open_samples(self.measuring, [self.model], self.images).readable([], ""))

    @cached_property
    def expected(self) -> list[Array]:
        return self.results(self.path)

    def score(self, results: list[Array]) -> float:
        return self.scorer(self, results)(np.arange(len(results)))

    def change(self, results: list[Array]) -> Array:
        """The 90% interval of the score's difference from the float model's, by resampling the measured samples."""
        return np.asarray(np.percentile(self._resampled(results) - self._resampled_float, [5, 95]))

    @cached_property
    def _resampled_float(self) -> Array:
        return self._resampled(self.expected)

    def _resampled(self, results: list[Array]) -> Array:
        draws = np.random.default_rng(0).integers(len(results), size=(_RESAMPLES, len(results)))
        return np.array(list(map(self.scorer(self, results), draws)))

    def task_loss(self, results: list[Array]) -> float:
        """Ruyi's own smooth loss, which varies far less by luck than a score on few samples does."""
        task, stored = choose_task(self.model), self.model.outputs[0].from_source
        return float(
            np.mean([task.loss([stored(a)], [stored(b)]) for a, b in zip(self.expected, results, strict=True)])
        )

    def results(self, path: Path) -> list[Array]:
        """From onnxruntime or LiteRT, with their usual optimizations."""
        run = self._onnxruntime(path) if path.suffix == ".onnx" else self._litert(path)
        return [run(stimulus.inputs(self.model)) for stimulus in self.unseen]

    def _onnxruntime(self, path: Path) -> Callable[[list[Array]], Array]:
        import onnxruntime  # type: ignore[import-untyped, unused-ignore]

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        options.add_session_config_entry("session.x64quantprecision", "1")  # Or sums saturate on x86 without VNNI.
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        names = [entry.name for entry in session.get_inputs()]
        return lambda inputs: session.run(None, dict(zip(names, map(np.ascontiguousarray, inputs), strict=True)))[0]

    def _litert(self, path: Path) -> Callable[[list[Array]], Array]:
        from ai_edge_litert.interpreter import Interpreter  # type: ignore[import-untyped, unused-ignore]

        runtime, mapped = Interpreter(str(path), num_threads=1), load_model(path)
        runtime.allocate_tensors()

        def run(inputs: list[Array]) -> Array:
            for entry, ours, theirs, array in zip(
                runtime.get_input_details(), mapped.inputs, self.model.inputs, inputs, strict=True
            ):
                runtime.set_tensor(entry["index"], np.ascontiguousarray(ours.from_real(theirs.from_source(array))))
            runtime.invoke()
            result = mapped.outputs[0].to_real(runtime.get_tensor(runtime.get_output_details()[0]["index"]))
            return self.model.outputs[0].to_source(result)

        return run


def _yolox_rows(result: Array) -> Array:
    strides = np.concatenate([np.full((416 // stride) ** 2, stride) for stride in (8, 16, 32)])[:, None]
    cells = np.concatenate([np.indices((416 // stride,) * 2)[::-1].reshape(2, -1).T for stride in (8, 16, 32)])
    centres, sizes = (result[:, :2] + cells) * strides, np.exp(result[:, 2:4]) * strides
    return np.hstack([centres, sizes, result[:, 4:5] * result[:, 5:]])


def _mean_precision(subject: Subject, results: list[Array], decode: Callable[[Array], Array] = np.transpose) -> Scorer:
    """By pycocotools. `decode` gives a row for each box: its centre, its size and its scores."""
    import cv2
    from pycocotools.coco import COCO  # type: ignore[import-untyped, unused-ignore]
    from pycocotools.cocoeval import COCOeval  # type: ignore[import-untyped, unused-ignore]

    truths: list[dict[str, object]] = []
    found = []
    for number, (stimulus, result) in enumerate(zip(subject.unseen, results, strict=True)):
        assert stimulus.image is not None
        size, side = np.array(stimulus.image.shape[1::-1]), subject.model.inputs[0].shape[1]
        size = size * side / size.max()
        labels = Path(str(stimulus.path.with_suffix(".txt")).replace("images", "labels").replace("labels", "images", 1))
        for kind, *box in np.loadtxt(labels, ndmin=2) if labels.exists() else ():
            centre, extent = np.multiply(box[:2], size) + (side - size) / 2, np.multiply(box[2:], size)
            truth = {"image_id": number, "category_id": int(kind), "bbox": [*(centre - extent / 2), *extent]}
            truths.append({**truth, "id": len(truths) + 1, "area": extent.prod(), "iscrowd": 0})
        rows = decode(result[0])
        boxes, scores, kinds = (
            np.c_[rows[:, :2] - rows[:, 2:4] / 2, rows[:, 2:4]],
            rows[:, 4:].max(1),
            rows[:, 4:].argmax(1),
        )
        for row in cv2.dnn.NMSBoxesBatched(boxes.tolist(), scores.tolist(), kinds.tolist(), _LEAST_SCORE, _NMS_IOU):
            found.append(
                {"image_id": number, "category_id": kinds[row], "bbox": list(boxes[row]), "score": scores[row]}
            )
    if not found:
        return lambda _: 0.0
    with contextlib.redirect_stdout(io.StringIO()):
        truth_set = COCO()
        images, categories = ([{"id": number} for number in range(count)] for count in (len(results), 80))
        truth_set.dataset = {"info": {}, "images": images, "categories": categories, "annotations": truths}
        truth_set.createIndex()
        evaluation = COCOeval(truth_set, truth_set.loadRes(found), "bbox")
        evaluation.params.areaRng, evaluation.params.areaRngLbl = evaluation.params.areaRng[:1], ["all"]
        evaluation.params.maxDets = [100]
        evaluation.evaluate()
    by_class = np.array(evaluation.evalImgs).reshape(-1, len(results))

    def score(places: Array) -> float:
        evaluation.evalImgs = list(by_class[:, places].ravel())
        with contextlib.redirect_stdout(io.StringIO()):
            evaluation.accumulate()
        precision = evaluation.eval["precision"]
        return 100 * float(precision[precision >= 0].mean())

    return score


def _mean_of(values: ArrayLike) -> Scorer:
    return lambda places: float(np.asarray(values)[places].mean())


def _cosine(subject: Subject, results: list[Array]) -> Scorer:
    """Of each sample's embedding. Tokens are averaged where the mask has them."""

    def embedding(stimulus: Stimulus, result: Array) -> Array:
        named = dict(zip((tensor.name for tensor in subject.model.inputs), stimulus.inputs(subject.model), strict=True))
        vector = named["attention_mask"][0] @ result[0] if "attention_mask" in named else result.ravel()
        return np.asarray(vector / np.linalg.norm(vector))

    triples = zip(subject.unseen, subject.expected, results, strict=True)
    return _mean_of([embedding(sample, one) @ embedding(sample, other) for sample, one, other in triples])


def _top_one(subject: Subject, results: list[Array]) -> Scorer:
    labels = dict(line.split() for line in (_IMAGENET / "labels.txt").read_text(encoding="utf-8").splitlines())
    wanted = [int(labels[stimulus.path.name]) + 1 for stimulus in subject.unseen]  # Class 0 is the background.
    return _mean_of(100 * np.equal(wanted, [result.argmax() for result in results]))


def _lines_read(subject: Subject, results: list[Array]) -> Scorer:
    """The first symbol is the blank. The last is the space, which does not count at the end of a line."""

    def text(result: Array) -> str:
        symbols, space = result[0].argmax(axis=1), result.shape[-1] - 1
        return "".join(map(chr, symbols[(np.diff(symbols, prepend=0) != 0) & (symbols != 0)])).rstrip(chr(space))

    alike = np.array([text(one) == text(other) for one, other in zip(subject.expected, results, strict=True)])
    return lambda places: float(alike[places].sum())


def _sqnr(subject: Subject, results: list[Array]) -> Scorer:
    expected = np.array(subject.expected, np.float64)
    signal, noise = (np.square(side).reshape(len(side), -1).sum(axis=1) for side in (expected, expected - results))
    return lambda places: decibels(noise[places].sum() / signal[places].sum())


def yolo(path: Path, tail: str) -> Subject:
    images = ImageOptions("rgb", scale=(1 / 255,), resize="letterbox")
    return Subject(path, [_COCO128 / "train2017"], [_COCO128 / "val2017"], "mAP", _mean_precision, images, tail=tail)


def subjects(folder: Path) -> dict[str, Callable[[], Subject]]:
    """`folder` is for the arrays that are made from photos."""
    imagenet, coco = sorted(_IMAGENET.glob("*.jpg")), sorted((CORPUS / "images/coco").rglob("*.jpg"))
    lines, inputs = sorted((CORPUS / "modern/inputs/text").glob("*.png")), CORPUS / "modern/inputs"
    sounds = sorted((CORPUS / "tflite/inputs").glob("*_1000ms.wav"))
    signed = ImageOptions(mean=(127.5,), scale=(1 / 127.5,))
    normalized = ImageOptions("rgb", (123.675, 116.28, 103.53), (1 / 58.395, 1 / 57.12, 1 / 57.375), "crop")

    def yolov8n() -> Subject:
        return yolo(CORPUS / "modern/yolov8n_320.onnx", r"/model\.22/(?!cv[23])")

    def fastestdet() -> Subject:
        images = ImageOptions("bgr", scale=(1 / 255,))
        photos = Subject(CORPUS / "onnx/fastestdet.onnx", coco[::2], coco[1::2], "dB", _sqnr, images)
        arrays = [
            [one.inputs(photos.model)[0][0] for one in side]
            for side in (photos.calibration.readable([], ""), photos.unseen)
        ]
        files = [folder / "calibration.npy", folder / "unseen.npy"]
        for file, array in zip(files, arrays, strict=True):
            np.save(file, array)
        return Subject(photos.path, files[:1], files[1:], "dB", _sqnr, wide_share=0.25)

    return {
        "yolov8n": yolov8n,
        "yolov8n-32": lambda: replace(yolov8n(), calibrating=sorted((_COCO128 / "train2017").glob("*.jpg"))[:32]),
        "yolox": lambda: Subject(
            CORPUS / "onnx/yolox_nano.onnx",
            [_COCO128 / "train2017"],
            [_COCO128 / "val2017"],
            "mAP",
            partial(_mean_precision, decode=_yolox_rows),
            ImageOptions("bgr", scale=(1.0,), resize="letterbox"),
            tail="Concat_(331|364|397|422)|Reshape_|Transpose_|Sigmoid_(329|330|362|363|395|396)",
        ),
        "dinov2": lambda: Subject(
            MODELS / "dinov2_small.onnx",
            imagenet[::16],
            imagenet[8::32],
            "cosine",
            _cosine,
            normalized,
            transformer=True,
        ),
        "minilm": lambda: Subject(
            MODELS / "minilm.onnx",
            [inputs / "minilm_calibration.npz"],
            [inputs / "minilm_test.npz"],
            "cosine",
            _cosine,
            shapes={"input_ids": (1, 32)},
            transformer=True,
        ),
        "whisper": lambda: Subject(
            MODELS / "whisper_tiny_encoder.onnx",
            [inputs / "synthetic_voice.wav", *sounds[::2]],
            sounds[1::2],
            "cosine",
            _cosine,
            transformer=True,
        ),
        "mobilenet": lambda: Subject(
            CORPUS / "tflite/mobilenet_v1_025_224_float.tflite",
            imagenet[::10],
            [path for place, path in enumerate(imagenet) if place % 10],
            "top-1",
            _top_one,
            ImageOptions(mean=(127.5,), scale=(1 / 127.5,), resize="crop"),
        ),
        "ocr": lambda: Subject(
            CORPUS / "modern/ocr_rec.onnx", lines[:8], lines[8:], "lines", _lines_read, signed, {"x": (1, 3, 48, 320)}
        ),
        "fastestdet": fastestdet,
    }
