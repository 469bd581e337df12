"""How close Ruyi's quantized models come to float, beside the int8 twins that others made of the same models.

python -m benchmarks.quality
"""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.timing import corpus_file, print_table
from ruyi.engine.formats.inputs import ImageOptions, Preprocessing, SampleSet, Stimulus, open_samples
from ruyi.engine.formats.load import load_model
from ruyi.engine.graph import Array, Model
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.mapper.pipeline import map_model
from ruyi.engine.mapper.target import load_target

Runner = Callable[[Stimulus], list[Array]]

TARGETS = ("tflite-int8", "tflite-int16x8")
BYTES, UNIT = ImageOptions(scale=(1.0,)), ImageOptions(scale=(1 / 255,))
PUBLISHED = {
    "resnet8": ("int8", BYTES),
    "vww_96": ("int8", UNIT),
    "fomo_person": ("int8", UNIT),
    "swift_yolo_face": ("int8", UNIT),
    "swift_yolo_person": ("int8", UNIT),
    "mobilenet_v1_025_224": ("uint8", ImageOptions(mean=(127.5,), scale=(1 / 127.5,))),
}
QDQ = {"fastestdet": ImageOptions("bgr", scale=(1 / 255,)), "yunet_s_320": ImageOptions("bgr", scale=(1.0,))}
DIGITS = {"lenet_mnist.prototxt": 1 / 256, "mnist_cntk.onnx": 1.0}
OTHER_PHOTOS = ("burger.jpg", "cats_and_dogs.jpg", "face.jpg", "traffic_0001.bmp")


def ruyi_runner(model: Model) -> Runner:
    """Outputs are in the engine's layout."""
    interpreter = Interpreter(model, "litert")

    def run(stimulus: Stimulus) -> list[Array]:
        interpreter.reset()
        return [blob.values for blob in interpreter.run(*stimulus.inputs(model)).outputs]

    return run


def onnxruntime_runner(path: Path, twin: Model) -> Runner:
    import onnxruntime  # type: ignore[import-untyped, unused-ignore]

    options = onnxruntime.SessionOptions()
    # Its fused integer kernels saturate on x86 without VNNI.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.x64quantprecision", "1")
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)

    def run(stimulus: Stimulus) -> list[Array]:
        feed = {twin.inputs[0].name: np.ascontiguousarray(stimulus.inputs(twin)[0])}
        results = session.run([tensor.name for tensor in twin.outputs], feed)
        return [tensor.from_source(result) for tensor, result in zip(twin.outputs, results, strict=True)]

    return run


def results(run: Runner, stimuli: Sequence[Stimulus]) -> Array:
    """One row for each sample, with all outputs side by side."""
    return np.array([np.concatenate([output.ravel() for output in run(stimulus)]) for stimulus in stimuli], np.float64)


def sqnr(reference: Array, candidate: Array) -> float:
    return float(10 * np.log10(np.square(reference).sum() / np.square(reference - candidate).sum()))


def mapped_runners(model: Model, samples: SampleSet) -> list[Runner]:
    return [ruyi_runner(map_model(model, load_target(target), samples).model) for target in TARGETS]


def twin_row(name: str, model: Model, twin: Runner, samples: SampleSet, unseen: Sequence[Stimulus]) -> list[object]:
    reference = results(ruyi_runner(model), unseen)
    figures = (sqnr(reference, results(run, unseen)) for run in (twin, *mapped_runners(model, samples)))
    return [name, len(unseen), *(f"{figure:.1f}" for figure in figures)]


def photos(model: Model, options: ImageOptions, calibrated: slice) -> tuple[SampleSet, list[Stimulus]]:
    """Some of the COCO photos to calibrate on, and every other photo."""
    coco = sorted(corpus_file("coco").glob("*.jpg"))
    others = [path for path in coco if path not in coco[calibrated]]
    unseen = open_samples([*others, corpus_file("photos"), *map(corpus_file, OTHER_PHOTOS)], [model], options)
    return open_samples(coco[calibrated], [model], options), list(unseen.readable([], ""))


def digits(model: Model, scale: float, folder: Path) -> tuple[SampleSet, list[Stimulus], Array]:
    """The first 100 digits to calibrate on, and all 1,000 with their labels."""
    with np.load(corpus_file("t10k_first1000.npz")) as archive:
        images, labels = archive["images"], archive["labels"]
    pictures = (np.repeat(image[..., None], 3, axis=2) for image in images)
    stimuli = [Stimulus("digit", folder, Preprocessing(scale=(scale,)), picture) for picture in pictures]
    np.save(folder / "digits.npy", [stimulus.inputs(model)[0] for stimulus in stimuli[:100]])
    return open_samples(folder / "digits.npy", [model]), stimuli, labels


def twin_rows(folder: Path) -> Iterator[list[object]]:
    for name, (suffix, options) in PUBLISHED.items():
        model, twin = (load_model(corpus_file(f"{name}_{kind}.tflite")) for kind in ("float", suffix))
        yield twin_row(name, model, ruyi_runner(twin), *photos(model, options, slice(None, None, 2)))
    model, twin = (load_model(corpus_file(f"mnist_lstm_{kind}.tflite")) for kind in ("float", "int8"))
    samples, stimuli, _ = digits(model, 1 / 255, folder)
    yield twin_row("mnist_lstm", model, ruyi_runner(twin), samples, stimuli[100:])
    for name, options in QDQ.items():
        model = load_model(corpus_file(f"{name}.onnx"))
        peer = onnxruntime_runner(corpus_file(f"{name}_int8_qdq.onnx"), model)
        yield twin_row(f"{name} (onnxruntime)", model, peer, *photos(model, options, slice(None)))
    model = load_model(corpus_file("mnist_cntk.onnx"))
    samples, stimuli, _ = digits(model, 1.0, folder)
    peer = onnxruntime_runner(corpus_file("mnist_cntk_int8_qop.onnx"), model)
    yield twin_row("mnist_cntk (onnxruntime)", model, peer, samples, stimuli[100:])


def accuracy_rows(folder: Path) -> Iterator[list[object]]:
    for name, scale in DIGITS.items():
        model = load_model(corpus_file(name), input_shapes={"data": (1, 1, 28, 28)} if "lenet" in name else None)
        samples, stimuli, labels = digits(model, scale, folder)
        runners = (ruyi_runner(model), *mapped_runners(model, samples))
        yield [name, *(f"{100 * np.mean(results(run, stimuli).argmax(axis=1) == labels):.1f}" for run in runners)]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print_table(("Model", "Unseen samples", "Twin (dB)", *TARGETS), twin_rows(Path(folder)))
        print()
        print_table(("Model", "Float top-1 (%)", *TARGETS), accuracy_rows(Path(folder)))


if __name__ == "__main__":
    main()
