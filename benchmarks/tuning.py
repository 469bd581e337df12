"""What tuning gains over plain mapping, on photos that neither has seen, and what it costs.

python -m benchmarks.tuning [tflite] [nnie] [MODEL...]
"""

import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from benchmarks.quality import BYTES, UNIT, digits, results, ruyi_runner, sqnr
from benchmarks.timing import corpus_file, print_table
from ruyi.engine.analysis.tuning import Goal, tune
from ruyi.engine.analysis.tuning.judge import Judge
from ruyi.engine.formats.inputs import ImageOptions, SampleSet, Stimulus, open_samples
from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.tflite import serialize_tflite
from ruyi.engine.graph import Model
from ruyi.engine.mapper.job import MapOptions
from ruyi.engine.mapper.pipeline import map_model
from ruyi.engine.mapper.target import load_target
from ruyi.engine.mapper.tflite import prepare
from ruyi.engine.support.progress import no_progress
from ruyi.engine.tasks import choose_task

SIGNED = ImageOptions(mean=(127.5,), scale=(1 / 127.5,))
SINET = ImageOptions("bgr", (102.89, 111.25, 126.91), tuple(1 / 255 / s for s in (62.93, 62.82, 66.36)))


@dataclass(frozen=True)
class Case:
    file: str
    images: ImageOptions | float
    """A number is the scale of a model that reads digits."""
    options: MapOptions = field(default_factory=MapOptions)
    goal: Goal = field(default_factory=Goal)
    note: str = ""
    shapes: dict[str, tuple[int, ...]] | None = None

    @property
    def name(self) -> str:
        return f"{self.file}, {self.note}" if self.note else self.file


CASES = (
    Case("fastestdet.onnx", ImageOptions("bgr", scale=(1 / 255,))),
    Case("mobilenet_v1_025_224_float.tflite", SIGNED, MapOptions(per_channel=False), Goal(0), "per tensor, 8-bit only"),
    Case("mobilenet_v1_025_224_float.tflite", SIGNED, goal=Goal(0), note="8-bit only"),
    Case("resnet8_float.tflite", BYTES),
    Case("vww_96_float.tflite", UNIT),
    Case("fomo_person_float.tflite", UNIT),
    Case("swift_yolo_face_float.tflite", UNIT),
    Case("swift_yolo_person_float.tflite", UNIT),
    Case("blazeface_short_fp16.tflite", SIGNED),
    Case("blazeface_full_sparse_fp16.tflite", SIGNED),
    Case("selfie_segmentation_fp16.tflite", UNIT),
    Case("conv_fc_mnist_float.tflite", 1 / 255),
    Case("mnist_lstm_float.tflite", 1 / 255),
    Case("mnist_cntk.onnx", 1.0),
    Case("yunet_s_320.onnx", ImageOptions("bgr", scale=(1.0,))),
    Case("yunet_n_dynamic.onnx", ImageOptions("bgr", scale=(1.0,)), shapes={"input": (1, 3, 256, 320)}),
    Case("ultraface_rfb320.onnx", ImageOptions("rgb", (127.0,), (1 / 128,))),
    Case("sinet_portrait.onnx", SINET),
    Case("yolox_nano.onnx", ImageOptions("bgr", scale=(1.0,))),
    Case("lenet_mnist.prototxt", 1 / 256, shapes={"data": (1, 1, 28, 28)}),
    Case("cifar10_quick_v1.prototxt", ImageOptions("rgb", (125.3, 123.0, 113.9), (1.0,))),
    Case("mtcnn_det1.prototxt", ImageOptions("rgb", (127.5,), (1 / 128,))),
    Case("mtcnn_det3.prototxt", ImageOptions("rgb", (127.5,), (1 / 128,))),
    Case("ultraface_rfb320.prototxt", ImageOptions("rgb", (127.0,), (1 / 128,))),
    Case("yufacedetectnet_v1.prototxt", ImageOptions("bgr", (104.0, 117.0, 123.0), (1.0,))),
    Case("retinaface_mnet25.prototxt", ImageOptions("rgb", scale=(1.0,))),
    Case("yoloface_50k.prototxt", ImageOptions("rgb", scale=(1 / 255,))),
    Case("yoloface_500k_v2.prototxt", ImageOptions("rgb", scale=(1 / 255,))),
    Case("yolov3_nano_voc.prototxt", ImageOptions("rgb", scale=(1 / 255,))),
    Case("wechat_qr_detect.prototxt", UNIT),
    Case("wechat_qr_sr.prototxt", UNIT),
)
HEADER = ("Model", "Mapped (dB)", "Tuned (dB)", "16-bit MACs", "Steps kept", "CPU (s)")


def data(case: Case, model: Model, folder: Path) -> tuple[SampleSet, list[Stimulus]]:
    """Every other COCO photo and the rest; or 100 digits and the other 900."""
    if isinstance(case.images, float):
        samples, stimuli, _ = digits(model, case.images, folder)
        return samples, stimuli[100:]
    coco = sorted(corpus_file("coco").glob("*.jpg"))
    samples, unseen = (open_samples(coco[start::2], [model], case.images) for start in (0, 1))
    return samples, list(unseen.readable([], ""))


def litert_difference(model: Model, stimuli: Sequence[Stimulus]) -> str:
    """LiteRT's reference kernels on the tuned file, against Ruyi's simulation of it."""
    from ai_edge_litert import interpreter as litert  # type: ignore[import-untyped, unused-ignore]

    peer = litert.Interpreter(
        model_content=serialize_tflite(model), experimental_op_resolver_type=litert.OpResolverType.BUILTIN_REF
    )
    peer.allocate_tensors()

    def run(stimulus: Stimulus) -> list[np.ndarray]:
        peer.reset_all_variables()
        for detail, values in zip(peer.get_input_details(), stimulus.inputs(model), strict=True):
            peer.set_tensor(detail["index"], values)
        peer.invoke()
        stored = (peer.get_tensor(detail["index"]) for detail in peer.get_output_details())
        return [tensor.to_real(values) for tensor, values in zip(model.outputs, stored, strict=True)]

    theirs, ours = results(run, stimuli), results(ruyi_runner(model), stimuli)
    return "identical" if np.array_equal(theirs, ours) else f"{sqnr(theirs, ours):.0f} dB"


def rows(cases: Sequence[Case], target_name: str, folder: Path) -> Iterator[list[object]]:
    target = load_target(target_name)
    for case in cases:
        model = load_model(corpus_file(case.file), input_shapes=case.shapes)
        samples, unseen = data(case, model, folder)
        start = time.process_time()
        tuned = tune(model, target, samples, case.options, case.goal)
        seconds = time.process_time() - start
        reference = prepare(model, target)[0] if target.family == "tflite" else model
        judge = Judge(reference, choose_task(reference), unseen, no_progress)
        pair = (map_model(model, target, samples, case.options).model, tuned.mapped.model)
        yield [
            case.name,
            *(f"{judge.measure(one, no_progress).figures.sqnr_db:.1f}" for one in pair),
            f"{tuned.share_16bit:.0%}",
            ", ".join(step.name for step in tuned.steps if step.kept) or "none",
            f"{seconds:.0f}",
            *([litert_difference(pair[1], unseen[:2])] if target.family == "tflite" else []),
        ]


def main() -> None:
    families = set(sys.argv[1:]) & {"tflite", "nnie"} or {"tflite", "nnie"}
    words = set(sys.argv[1:]) - families
    cases = [case for case in CASES if not words or any(word in case.name for word in words)]
    with tempfile.TemporaryDirectory() as folder:
        if "tflite" in families:
            print_table((*HEADER, "LiteRT"), rows(cases, "tflite-int8", Path(folder)))
            print()
        if "nnie" in families:
            print_table(HEADER, rows([case for case in cases if ".prototxt" in case.file], "hi3559a", Path(folder)))


if __name__ == "__main__":
    main()
