"""The verdict without labels, beside the loss that labels show: on the corpus's pairs and on spoiled models.

python -m benchmarks.verdict [NAME...]

Outputs are kept in the system's temporary folder, so a change of limits needs no run. Delete it after a change to ops.
"""

import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.timing import corpus_file, print_table
from ruyi.engine.analysis.evaluation.precision import average_precision
from ruyi.engine.analysis.pairing.alignment import aligned
from ruyi.engine.analysis.pairing.pairing import pair_graphs
from ruyi.engine.analysis.result import logits_of
from ruyi.engine.analysis.verdict import judge
from ruyi.engine.detection.boxes import Thresholds
from ruyi.engine.formats.annotations import Mark
from ruyi.engine.formats.inputs import ImageOptions, Placement, Preprocessing, Stimulus, open_samples
from ruyi.engine.formats.load import load_model
from ruyi.engine.graph import Array, Model
from ruyi.engine.graph.traits import WEIGHTED
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.tasks import Record, Task, choose_task
from ruyi.engine.tasks.boxes import Boxes
from ruyi.engine.tasks.classes import logit_tally

CACHE = Path(tempfile.gettempdir()) / "ruyi-verdict"
UNIT, BYTES = ImageOptions(scale=(1 / 255,)), ImageOptions(scale=(1.0,))
CENTRED = ImageOptions(mean=(127.5,), scale=(1 / 127.5,))
BOXED = replace(UNIT, resize="letterbox")
DRAWS = 40
DRAWN = (1, 8, 32)


@dataclass(frozen=True)
class Subject:
    reference: str
    samples: str
    options: ImageOptions
    published: tuple[str, ...] = ()
    noises: tuple[float, ...] = ()
    """Added to every weight, as a share of its filter's spread."""
    count: int = 64
    labelled: bool = False


SUBJECTS = (
    Subject("mnist_cntk.onnx", "mnist", BYTES, ("mnist_cntk_int8_qop.onnx",), (0.2, 0.4, 0.6, 0.9, 1.5), 1000, True),
    Subject("mnist_lstm_float.tflite", "mnist", UNIT, ("mnist_lstm_int8.tflite",), (0.1, 0.2, 0.3, 0.6), 1000, True),
    Subject(
        "mobilenet_v1_025_224_float.tflite", "imagenet", replace(CENTRED, resize="crop"),
        ("mobilenet_v1_025_224_uint8.tflite",), (0.005, 0.01, 0.02, 0.04, 0.08), 500, True,
    ),
    Subject(
        "yolov8n_320.onnx", "val2017", BOXED, ("yolov8n_320_qdq.onnx", "yolov8n_320_qdq_float_head.onnx"),
        (0.02, 0.05, 0.1, 0.15), labelled=True,
    ),
    Subject("yolov8n_224_dynrange.tflite", "val2017", BOXED, ("yolov8n_224_int8.tflite",), labelled=True),
    Subject("yolo26n_dynrange.tflite", "val2017", BOXED, ("yolo26n_int8.tflite",), count=16, labelled=True),
    Subject(
        "fastestdet.onnx", "val2017", replace(UNIT, order="bgr"), ("fastestdet_int8_qdq.onnx",),
        (0.01, 0.03, 0.06, 0.12), labelled=True,
    ),
    Subject("yunet_s_320.onnx", "val2017", replace(BYTES, order="bgr"), ("yunet_s_320_int8_qdq.onnx",)),
    Subject("swift_yolo_person_float.tflite", "val2017", UNIT, ("swift_yolo_person_int8.tflite",)),
    Subject("swift_yolo_face_float.tflite", "val2017", UNIT, ("swift_yolo_face_int8.tflite",)),
    Subject("fomo_person_float.tflite", "val2017", UNIT, ("fomo_person_int8.tflite",)),
    Subject("vww_96_float.tflite", "val2017", UNIT, ("vww_96_int8.tflite",)),
    Subject("resnet8_float.tflite", "val2017", BYTES, ("resnet8_int8.tflite",)),
    Subject("ocr_cls_float.tflite", "text", CENTRED, ("ocr_cls_int8.tflite", "ocr_cls_int4_weights.tflite")),
)  # fmt: skip


def stimuli_of(subject: Subject, model: Model) -> list[Stimulus]:
    if subject.samples == "mnist":
        with np.load(corpus_file("t10k_first1000.npz")) as archive:
            pictures = np.repeat(archive["images"][: subject.count, ..., None], 3, axis=3)
        scaling = Preprocessing(scale=subject.options.scale or ())
        return [Stimulus("digit", CACHE, scaling, picture) for picture in pictures]
    folder = corpus_file("coco128") / "images/val2017" if subject.samples == "val2017" else corpus_file(subject.samples)
    files = sorted(path for path in folder.iterdir() if path.suffix in {".jpg", ".png"})
    return list(open_samples(files[: subject.count], [model], subject.options).readable([], ""))


def spoiled(model: Model, noise: float) -> Model:
    graph, random = model.graph, np.random.default_rng(0)
    tensors = list(graph.tensors)
    for node in graph.nodes:
        for index in node.inputs[1:] if node.op in WEIGHTED or "LSTM" in node.op else ():
            data = tensors[index].data if index >= 0 else None
            if data is not None and data.ndim > 1 and data.dtype == np.float32 and not tensors[index].is_variable:
                axes = (0, 1, 2) if node.op == "DEPTHWISE_CONV_2D" else tuple(range(1, data.ndim))
                change = noise * data.std(axis=axes, keepdims=True) * random.normal(size=data.shape)
                tensors[index] = tensors[index].with_data((data + change).astype(np.float32))
    return model.with_graph(replace(graph, tensors=tuple(tensors)))


def hidden_logits(reference: Model) -> list[int]:
    return logits_of(reference.graph)[:1] if choose_task(reference).name == "classes" else []


def record_of(task: Task, expected: list[Array], actual: list[Array]) -> Record:
    """As `Referee.record`."""
    count = len(task.tensors)
    record = task.record(expected[:count], actual[:count])
    return replace(record, logits=logit_tally(expected[count], actual[count])) if expected[count:] else record


def outputs_of(name: str, model: Model, reference: Model, stimuli: Sequence[Stimulus]) -> list[list[Array]]:
    """For each sample: the outputs, and then a classifier's logits if it hides them behind a softmax."""
    path = CACHE / f"{name}-{len(stimuli)}-{len(logits := hidden_logits(reference))}.npz"
    if not path.exists():
        interpreter, places = Interpreter(model), pair_graphs(reference.graph, model.graph).candidate_of
        results = []
        for stimulus in stimuli:
            interpreter.reset()
            trace = interpreter.run(*stimulus.inputs(model))
            blobs = [
                trace[places.get(output, own)]
                for output, own in zip(reference.graph.outputs, model.graph.outputs, strict=True)
            ]
            blobs += [trace[places[tensor]] for tensor in logits]
            wanted = [*reference.outputs, *(reference.graph.tensors[tensor] for tensor in logits)]
            results.append([aligned(b.values, b.tensor, t) for b, t in zip(blobs, wanted, strict=True)])
        CACHE.mkdir(exist_ok=True)
        np.savez(path, *map(np.array, zip(*results, strict=True)))
    with np.load(path) as archive:
        return [list(sample) for sample in zip(*archive.values(), strict=True)]


def labelled_score(subject: Subject, task: Task, stimuli: Sequence[Stimulus], results: list[list[Array]]) -> float:
    """Top-1, or mAP at IoU 0.5 to 0.95."""
    if isinstance(task, Boxes):
        images = [coco_image(subject, task, *each) for each in zip(stimuli, results, strict=True)]
        return average_precision(images, range(80)).mean.ap
    if subject.samples == "mnist":
        with np.load(corpus_file("t10k_first1000.npz")) as archive:
            truth = archive["labels"][: subject.count]
    else:
        lines = (corpus_file("imagenet") / "labels.txt").read_text(encoding="utf-8").splitlines()
        truth = [int(line.split()[1]) + 1 for line in sorted(lines)][: subject.count]
    return float(np.mean([result[0].argmax() == true for result, true in zip(results, truth, strict=True)]))


def coco_image(subject: Subject, task: Boxes, stimulus: Stimulus, result: list[Array]) -> tuple[Array, list[Mark]]:
    assert stimulus.image is not None
    size = stimulus.image.shape[1], stimulus.image.shape[0]
    placement = Placement.fit(size, task.size, subject.options.resize or "stretch")
    found = task.proposals(result).select(placement, (), Thresholds(0.01, max(task.decoder.iou, 0.7)))
    path = corpus_file("coco128") / "labels/val2017" / f"{Path(stimulus.name).stem}.txt"
    rows = np.loadtxt(path, ndmin=2) if path.exists() and path.stat().st_size else np.zeros((0, 5))
    corners = np.hstack([rows[:, 1:3] - rows[:, 3:] / 2, rows[:, 1:3] + rows[:, 3:] / 2]) * (size * 2)
    marks = [Mark(tuple(box), int(row[0])) for box, row in zip(corners, rows, strict=True)]
    return np.array([[*box.box, box.score, box.class_index] for box in found]).reshape(-1, 6), marks


def drawn(task: Task, records: list[Record], count: int) -> str:
    """How often each status comes out of so many samples, by its first letter."""
    random = np.random.default_rng(0)
    draws = (random.permutation(len(records))[:count] for _ in range(DRAWS))
    statuses = Counter(judge(task, [records[at] for at in draw]).status[0] for draw in draws)
    return " ".join(f"{letter}{statuses[letter]}" for letter in "sidb" if statuses[letter])


def rows_of(subject: Subject) -> Iterator[list[object]]:
    reference = load_model(corpus_file(subject.reference))
    task, stimuli = choose_task(reference), stimuli_of(subject, reference)
    expected = outputs_of(subject.reference, reference, reference, stimuli)
    best = labelled_score(subject, task, stimuli, expected) if subject.labelled else 0
    candidates = {name: load_model(corpus_file(name)) for name in subject.published}
    candidates |= {f"{Path(subject.reference).stem} + {noise}": spoiled(reference, noise) for noise in subject.noises}
    for name, candidate in candidates.items():
        actual = outputs_of(name, candidate, reference, stimuli)
        records = [record_of(task, *pair) for pair in zip(expected, actual, strict=True)]
        verdict, labelled = judge(task, records), ""
        if best:
            score = labelled_score(subject, task, stimuli, actual)
            labelled = f"{100 * best:.1f} to {100 * score:.1f} ({score / best - 1:+.0%})"
        yield [name, labelled, verdict.summary, f"{verdict.loss:.4f}", *(drawn(task, records, n) for n in DRAWN)]


def main() -> None:
    chosen = [subject for subject in SUBJECTS if any(word in subject.reference for word in sys.argv[1:] or [""])]
    titles = ("Candidate", "With labels", "Verdict", "Loss", *(f"Draws of {count}" for count in DRAWN))
    print_table(titles, (row for subject in chosen for row in rows_of(subject)))


if __name__ == "__main__":
    main()
