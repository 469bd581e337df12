"""Sound pairs of models, and the ways to hand `ruyi diagnose` a spoilt one. See faults.py."""

import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ruyi.engine.analysis.pairing.parameters import weighted_layers
from ruyi.engine.formats.inputs import ImageOptions, open_samples
from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.tflite import write_tflite
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.mapper.job import MapOptions
from ruyi.engine.mapper.pipeline import map_model
from ruyi.engine.mapper.target import load_target
from ruyi.engine.mapper.tflite import prepare
from tests.helpers.corpus import ROOT

SIGNS = ROOT / "projects" / "signs"


@dataclass
class Subject:
    """A sound pair. Without `quantized_path`, Ruyi's mapper makes the quantized model."""

    folder: Path
    float_path: Path
    quantized_path: Path | None
    image: Path
    calibration: Path
    mean: float = 0.0
    scale: float = 1 / 255
    source_path: Path | None = None
    """The Caffe or ONNX model that the float one was converted from, which then is the reference."""
    seed: int = 0
    """Any but 0 moves the faults to other layers and changes their sizes."""
    files: int = 0

    def random(self, key):
        return np.random.default_rng([self.seed, zlib.crc32(f"{self.folder.name} {key}".encode())])

    def vary(self, size):
        return size * self.random(size).uniform(0.8, 1.25) if self.seed else size

    @cached_property
    def float(self):
        return load_model(self.float_path)

    @cached_property
    def quantized(self):
        return load_model(self.quantized_path) if self.quantized_path else self.mapped()

    @cached_property
    def stimulus(self):
        return self.samples(self.image).read(0)

    @cached_property
    def batch(self):
        samples = self.samples(self.calibration)
        return np.concatenate([samples.read(index).inputs(self.float)[0] for index in range(0, 24, 2)])

    @property
    def real_input(self):
        return self.stimulus.inputs(self.float)[0]

    def samples(self, source):
        return open_samples(source, [self.float], ImageOptions("rgb", (self.mean,), (self.scale,), "stretch"))

    def path(self, suffix):
        self.files += 1
        self.folder.mkdir(parents=True, exist_ok=True)
        return self.folder / f"{self.files}{suffix}"

    def array(self, values):
        np.save(path := self.path(".npy"), values)
        return path

    def mapped(self, batch=None, model=None, **options):
        samples = self.samples(self.array((self.batch if batch is None else batch).astype(np.float32)))
        return map_model(model or self.float, load_target("tflite-int8"), samples, MapOptions(**options)).model

    def saved(self, model):
        """As another tool would leave it: without Ruyi's provenance."""
        graph = model.graph
        tensors = tuple(replace(tensor, origin=None) for tensor in graph.tensors)
        nodes = tuple(replace(node, sources=()) for node in graph.nodes)
        bare = replace(model.with_graph(replace(graph, tensors=tensors, nodes=nodes)), notes={})
        write_tflite(bare, path := self.path(".tflite"))
        return path

    @cached_property
    def sound_path(self):
        return self.quantized_path or self.saved(self.quantized)

    def arguments(self, reference, candidate, source=None):
        if reference == self.float_path and self.source_path and not source and candidate.is_file():
            reference = self.source_path
        preprocessing = "--order", "rgb", "--resize", "stretch", "--mean", self.mean, "--scale", self.scale
        return [reference, candidate, "--input", source or self.image, *preprocessing]

    def pair(self, model, reference=None, source=None):
        return self.arguments(self.saved(reference) if reference else self.float_path, self.saved(model), source)

    def sent(self, values, *, real=False, suffix=".bin"):
        values = self.quantized.inputs[0].from_real(values) if real else values
        path = self.array(values) if suffix == ".npy" else self.path(suffix)
        if suffix != ".npy":
            path.write_bytes(values.tobytes())
        return [*self.arguments(self.float_path, self.sound_path), "--candidate-input", path]

    def dumped(self, model, spoil=None, profile="tflm", inputs=None):
        """A folder of .npy files. `spoil` maps a node to what its kernel does to its output."""
        graph, interpreter, folder = model.graph, Interpreter(model, profile), self.path("")
        arrays = dict(zip(graph.inputs, inputs or self.stimulus.inputs(model), strict=True))
        for index, node in enumerate(graph.nodes):
            arrays = interpreter.evaluate([index], arrays)
            if index in (spoil or {}):
                with np.errstate(all="ignore"):
                    result = spoil[index](arrays[node.outputs[0]])
                arrays[node.outputs[0]] = np.ascontiguousarray(result, arrays[node.outputs[0]].dtype)
        folder.mkdir()
        for index, array in arrays.items():
            np.save(folder / f"tensor_{index}.npy", array)
        return folder

    def layer(self, share, model=None, op=None, rectified=False, maps=False):
        """The layer with weights that is this far into the model. With `maps`, one that gives several feature maps."""
        layers = [layer for layer in weighted_layers((model or self.quantized).graph) if op in {None, layer.node.op}]
        layers = [one for one in layers if not rectified or one.node.attrs["fused_activation_function"] != "NONE"]
        layers = [one for one in layers if not maps or sum(length > 1 for length in one.output.shape) == 3]
        share = self.random(share).uniform(0.05, 0.95) if self.seed and share else share
        return layers[round(share * (len(layers) - 1))]


def signs_subject(folder):
    image = sorted((SIGNS / "test").glob("*.jpg"))[3]
    return Subject(folder, SIGNS / "signs_float.tflite", None, image, SIGNS / "calibration")


def corpus_subjects(corpus, folder):
    models, images = corpus / "tflite", corpus / "images"

    def twins(name, image, scale=1 / 255):
        paths = models / f"{name}_float.tflite", models / f"{name}_int8.tflite"
        return Subject(folder / name, *paths, images / "photos" / image, images / "coco", 0.0, scale)

    mobilenet = models / "mobilenet_v1_025_224_float.tflite"
    return {
        "resnet8": twins("resnet8", "chelsea.png", 1.0),
        "vww_96": twins("vww_96", "grace_hopper.jpg"),
        "fomo_person": twins("fomo_person", "astronaut.png"),
        "swift_yolo_face": twins("swift_yolo_face", "grace_hopper.jpg"),
        "mobilenet_v1": Subject(
            folder / "mobilenet", mobilenet, None, images / "photos/china.jpg", images / "coco", 127.5, 1 / 127.5
        ),
    }


def converted_subjects(corpus, folder, seed):
    """Models from other frameworks, on a photo that the seed picks from those that calibration does not use."""
    photos = sorted((corpus / "images" / "coco").glob("*.jpg"))[1::2]
    sources = {
        "cifar10_quick": ("caffe/cifar10_quick_v1/cifar10_quick_v1.prototxt", 120.0, 1.0),
        "yoloface_500k": ("caffe/yoloface_500k_v2/yoloface_500k_v2.prototxt", 0.0, 1 / 255),
        "yunet_s": ("onnx/yunet_s_320.onnx", 0.0, 1.0),
        "ultraface": ("onnx/ultraface_rfb320.onnx", 127.0, 1 / 128),
        "yufacedetectnet": ("caffe/yufacedetectnet_v1/yufacedetectnet_v1.prototxt", 115.0, 1.0),
    }
    subjects = {}
    for name, (source, mean, scale) in sources.items():
        subject = Subject(folder / name, None, None, None, photos[0].parent, mean, scale, corpus / source, seed)
        subject.image = photos[subject.random("photo").integers(len(photos))]
        subject.float_path = subject.saved(prepare(load_model(corpus / source), load_target("tflite-int8"))[0])
        subjects[name] = subject
    return subjects
