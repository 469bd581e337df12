"""What another tool's quantizer makes of Ruyi's recipe, beside that tool alone and Ruyi's own model.

python -m benchmarks.recipes

Each model is measured in its runtime on samples that calibrated nothing. ai-edge-quantizer must be installed.
"""

import importlib
import runpy
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import ruyi
from benchmarks.timing import corpus_file, print_table
from ruyi.arguments import Options, project_from
from ruyi.engine.formats.tflite import write_tflite
from ruyi.engine.formats.tflite.signatures import Signature
from ruyi.engine.graph import Array
from ruyi.engine.mapper.recipes.tools import TOOLS
from ruyi.engine.session.recipes import export_recipe
from ruyi.engine.session.session import Session
from ruyi.engine.support.progress import no_progress

CALIBRATED = 32


class Reader:
    def __init__(self, feeds: list[dict[str, Array]]) -> None:
        self._feeds = iter(feeds)

    def get_next(self) -> dict[str, Array] | None:
        return next(self._feeds, None)


def prepare(source: Path, photos: list[Path], tool: str, folder: Path, options: Options) -> list[dict[str, Array]]:
    """Writes Ruyi's model and its recipe, and returns what it was calibrated on."""
    ours = folder / f"ruyi{source.suffix}"
    ruyi.quantize(source, photos, output=ours, **options)
    session = Session.open(project_from(source, ours, photos, options))
    export_recipe(session, TOOLS[tool], folder / f"recipe{TOOLS[tool].suffix}", no_progress)
    model = session.reference.model
    return [{model.inputs[0].name: one.inputs(model)[0]} for one in session.runnable_samples().readable([], "")]


def by_onnxruntime(source: Path, feeds: list[dict[str, Array]], folder: Path) -> None:
    quantize_static = importlib.import_module("onnxruntime.quantization").quantize_static
    quantize_static(source, folder / "alone.onnx", Reader(feeds), per_channel=True)
    runpy.run_path(str(folder / "recipe.py"))["quantize"](source, folder / "with_recipe.onnx", Reader(feeds))


def by_ai_edge_quantizer(source: Path, feeds: list[dict[str, Array]], folder: Path) -> None:
    quantizers, recipes, utilities = (
        importlib.import_module(f"ai_edge_quantizer.{name}")
        for name in ("quantizer", "recipe", "utils.calibration_utils")
    )
    data = {"main": feeds}
    ranges = utilities.load_calibration_results(folder / "recipe.ranges.json")[0]
    for result, recipe, known in (
        ("alone", recipes.static_wi8_ai8(), {}),
        ("with_recipe", folder / "recipe.json", ranges),
    ):
        quantizer = quantizers.Quantizer(source, recipe)
        made = quantizer.quantize(quantizer.calibrate(data, num_threads=1) | known, enable_progress_report=False)
        made.export_model(folder / f"{result}.tflite", overwrite=True)


def signed(source: Path, path: Path) -> Path:
    """ai-edge-quantizer calibrates only through a signature, which older files lack."""
    model = ruyi.load(source)
    inputs, outputs = ({tensor.name: tensor.name for tensor in ends} for ends in (model.inputs, model.outputs))
    write_tflite(replace(model, extras={"signatures": (Signature("main", 0, inputs, outputs),)}), path)
    return path


def made_in(folder: Path, suffix: str) -> list[Path]:
    return [folder / f"{name}{suffix}" for name in ("alone", "with_recipe", "ruyi")]


def rows(folder: Path) -> Iterator[list[Any]]:
    coco = corpus_file("coco128")
    photos, unseen = sorted((coco / "images" / "train2017").glob("*.jpg"))[:CALIBRATED], coco / "images" / "val2017"
    yolo = corpus_file("yolov8n_320.onnx")
    by_onnxruntime(yolo, prepare(yolo, photos, "onnxruntime", folder, Options(resize="letterbox")), folder)
    models, truth = [yolo, *made_in(folder, ".onnx")], coco / "labels" / "val2017"
    scores = ruyi.evaluate(models, unseen, truth=truth, resize="letterbox", runner="onnxruntime").to_dict()["models"]
    yield ["YOLOv8n, onnxruntime", "mAP", *(f"{100 * model['map']:.1f}" for model in scores)]
    for name, mean, wide in (("mobilenet_v1_025_224_float", 127.5, 6), ("swift_yolo_person_float", 0, 0)):
        source = signed(corpus_file(f"{name}.tflite"), folder / "float.tflite")
        options = Options(mean=mean, scale=1 / (255 - mean))
        layers = dict.fromkeys((node.name for node in ruyi.load(source).graph.nodes[:wide]), "int16")
        feeds = prepare(source, photos, "ai-edge-quantizer", folder, options | Options(layer=layers))
        by_ai_edge_quantizer(source, feeds, folder)
        options |= Options(runner="litert")
        verdicts = [ruyi.compare(source, made, unseen, **options).verdict for made in made_in(folder, ".tflite")]
        yield [f"{name}, ai-edge-quantizer", verdicts[0].metric, "", *(f"{found.value:.3f}" for found in verdicts)]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print_table(["Model and tool", "Metric", "Float", "Tool alone", "With the recipe", "Ruyi"], rows(Path(folder)))


if __name__ == "__main__":
    main()
