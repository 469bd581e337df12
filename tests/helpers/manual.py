"""The files that the manual's examples speak of, made in the current folder."""

import shutil
from pathlib import Path

import numpy as np
from PIL import Image

from ruyi import load
from ruyi.engine.formats.tflite import write_tflite
from tests.helpers import edgetpu
from tests.helpers.commands import copy_sample, ruyi
from tests.helpers.corpus import ROOT
from tests.helpers.onnx_models import node, write_model

SIGNS, DIGITS = ROOT / "projects" / "signs", ROOT / "projects" / "digits"


def _run(*arguments):
    result = ruyi(*arguments)
    assert result.status == 0, result.err


def common_files():
    """A float detector with its int8 form and some photos, a small ONNX classifier, and the samples."""
    for project in ROOT.glob("projects/*/ruyi.toml"):
        copy_sample(project.parent.name, Path("projects"))
    Path("photos").mkdir()
    for photo in sorted((SIGNS / "test").glob("*.jpg"))[:8]:
        shutil.copy(photo, "photos")
    shutil.copy(SIGNS / "signs_float.tflite", "float.tflite")
    _run("map", "float.tflite", "--calibration", "photos", "-o", "int8.tflite")
    random = np.random.default_rng(0)
    layers = [
        node("Conv", "image,w1", "conv1", pads=[1] * 4),
        node("Conv", "conv1,w2", "decode"),
        node("GlobalAveragePool", "decode", "pooled"),
        node("Softmax", "pooled", "scores", axis=1),
    ]
    for layer in layers:
        layer.name = layer.output[0]
    shapes = {"w1": (8, 3, 3, 3), "w2": (4, 8, 1, 1)}
    weights = {name: random.normal(size=shape).astype(np.float32) for name, shape in shapes.items()}
    write_model(Path("net.onnx"), layers, {"image": (1, 3, 16, 16)}, weights)
    _run("map", "net.onnx", "--calibration", "photos", "-o", "model.tflite")
    _run("export", "c-array", "model.tflite", "-o", "model.cc")


def _input_of(path):
    tensor = load(path).inputs[0]
    return np.ones(tensor.source_shape, tensor.dtype)


def _caffe():
    shutil.copy(DIGITS / "digits.prototxt", "deploy.prototxt")
    shutil.copy(DIGITS / "digits.caffemodel", "iter_5000.caffemodel")
    return {"x": _input_of("deploy.prototxt")}


def _edgetpu():
    write_tflite(edgetpu.twin_model(), Path("model.tflite"))
    for name in ("model", "other"):
        write_tflite(edgetpu.compiled_model(), Path(f"{name}_edgetpu.tflite"))
    Image.new("RGB", (3, 2), "teal").save("photo.jpg")
    Path("output.bin").write_bytes(edgetpu.as_the_device_sends(np.ones(edgetpu.SHAPE, np.int8)))
    return {}


def _nnie_config():
    shutil.copytree("projects/digits", ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("ruyi.toml"))
    shutil.copy("digits.cfg", "net.cfg")
    return {}


def _studio_project():
    shutil.copytree("projects/digits", "my_project", ignore=shutil.ignore_patterns("ruyi.toml"))
    Path("my_project/.project").write_text("<projectDescription><name>my_project</name></projectDescription>", "utf-8")
    return {}


_OWN_FILES = {
    "formats.md": _caffe,
    "edgetpu.md": _edgetpu,
    "tuning.md": _nnie_config,
    "ruyistudio.md": _studio_project,
}


def prepare_page(name):
    """Makes the page's own files, and returns the names that its Python takes for granted."""
    return {"x": _input_of("model.tflite")} | _OWN_FILES.get(name, dict)()
