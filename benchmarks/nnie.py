"""Reading the vendor's dumps beside numpy.loadtxt, and a mapped model's run beside its float run.

python -m benchmarks.nnie
"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.timing import CORPUS, best_times, corpus_file, print_table
from ruyi.engine.formats.inputs import open_samples
from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.nnie.values import read_values, write_values
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.mapper.pipeline import map_model
from ruyi.engine.mapper.target import load_target

MODELS = ("yoloface_500k_v2.prototxt", "retinaface_mnet25.prototxt", "yolox_nano.onnx")


def dumps(folder: Path) -> Iterator[tuple[str, ...]]:
    values = np.random.default_rng(0).normal(0, 3000, 10**6).astype(np.float32)
    for name, parse in (("a_caffe.linear.float", None), ("a_quant.linear.hex", partial(int, base=16))):
        write_values(folder / name, values)
        ours, peer = partial(read_values, folder / name), partial(np.loadtxt, folder / name, converters=parse)
        times = best_times({"ours": ours, "peer": peer}, rounds=3)
        yield name[2:], f"{times['ours']:.2f}", f"{times['ours'] / times['peer']:.1f}"


def runs() -> Iterator[tuple[str, ...]]:
    for name in MODELS:
        model = load_model(corpus_file(name))
        samples = open_samples(CORPUS / "images" / "photos", [model])
        nets = {"float": model, "mapped": map_model(model, load_target("hi3559a"), samples).model}
        inputs = samples.read(0).inputs(model)
        times = best_times({kind: partial(Interpreter(net).run, *inputs) for kind, net in nets.items()}, rounds=5)
        yield name, f"{times['mapped'] * 1000:.0f}", f"{times['mapped'] / times['float']:.1f}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(("A million lines", "Seconds", "Times numpy.loadtxt"), dumps(Path(scratch)))
    print()
    print_table(("Mapped model", "Milliseconds", "Times the float run"), runs())
