"""Ruyi's interpreter against LiteRT's three sets of kernels: `python -m benchmarks.interpreter [MODEL...]`."""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.timing import best_times, corpus_file, print_table
from ruyi.engine.formats.tflite import read_tflite
from ruyi.engine.graph import Array, Model
from ruyi.engine.interpreter import Interpreter

MODELS = (
    "mobilenet_v2_pytorch_int8",
    "vww_96_int8",
    "swift_yolo_person_int8",
    "vww_96_float",
    "swift_yolo_person_float",
)
PEERS = {"reference": "BUILTIN_REF", "optimized": "BUILTIN_WITHOUT_DEFAULT_DELEGATES", "XNNPACK": "AUTO"}

_WARM_UP = "from ruyi.engine.kernels.compiled import warm_up; warm_up()"


def noise(model: Model) -> list[Array]:
    random = np.random.default_rng(0)
    return [
        random.random(tensor.shape, np.float32)
        if tensor.dtype.kind == "f"
        else random.integers(0, 256, tensor.shape).astype(tensor.dtype)
        for tensor in model.inputs
    ]


def litert(path: Path, peer: str, inputs: Sequence[Array]) -> Any:
    """Ready to invoke on one thread. All but XNNPACK keep every tensor."""
    runtime = import_module("ai_edge_litert.interpreter")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        interpreter = runtime.Interpreter(
            str(path),
            num_threads=1,
            experimental_op_resolver_type=runtime.OpResolverType[PEERS[peer]],
            experimental_preserve_all_tensors=peer != "XNNPACK",
        )
    interpreter.allocate_tensors()
    for details, array in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(details["index"], array)
    return interpreter


def check(ours: Interpreter, reference: Any, inputs: Sequence[Array]) -> None:
    """A time counts only if every tensor is right: integers bit for bit, floats to 1e-4 of their largest."""
    trace = ours.run(*inputs)
    reference.invoke()
    for index in ours.model.graph.producers:
        expected = reference.get_tensor(index)
        slack = 1e-4 * np.abs(expected).max(initial=0) if expected.dtype.kind == "f" else 0
        np.testing.assert_allclose(trace[index].raw, expected, rtol=0, atol=slack, err_msg=trace[index].name)


def measure(name: str) -> list[str]:
    path = Path(name) if name.endswith(".tflite") else corpus_file(f"{name}.tflite")
    model = read_tflite(path)
    inputs = noise(model)
    peers = {peer: litert(path, peer, inputs) for peer in PEERS}
    ours = {"one": Interpreter(model, "litert"), "two": Interpreter(model, "litert", threads=2)}
    for interpreter in ours.values():
        check(interpreter, peers["reference"], inputs)
    runs = {label: partial(interpreter.run, *inputs) for label, interpreter in ours.items()}
    times = best_times({"one": runs["one"]} | {peer: interpreter.invoke for peer, interpreter in peers.items()})
    elapsed = best_times(runs, clock=time.perf_counter)
    speeds = [times[peer] / times["one"] for peer in PEERS] + [elapsed["one"] / elapsed["two"]]
    return [f"`{path.stem}`", f"{times['one'] * 1e3:.2f}", *(f"{speed:.2f}x" for speed in speeds)]


def start_up_seconds() -> list[float]:
    """A new process that readies the kernels: with an empty cache, and then with the one that it left."""
    seconds = []
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(2):
            start = time.perf_counter()
            subprocess.run([sys.executable, "-c", _WARM_UP], env=os.environ | {"NUMBA_CACHE_DIR": folder}, check=True)
            seconds.append(time.perf_counter() - start)
    return seconds


def main(names: Sequence[str]) -> None:
    header = "Model", "Ruyi, ms", *(f"against {peer}" for peer in PEERS), "two threads against one"
    print_table(header, map(measure, names or MODELS))
    if not names:
        first, later = start_up_seconds()
        print(f"\nCompiling every kernel takes {first:.1f} s at the first start, and {later:.2f} s at a later one.")


if __name__ == "__main__":
    main(sys.argv[1:])
