"""Dumps what default onnxruntime computes for a QDQ model: onnxruntime_dump.py MODEL INPUT.npy FOLDER.

A script of its own, so that it can run under valgrind, whose simulated x86 has AVX2 but no VNNI.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

LEVELS = onnxruntime.GraphOptimizationLevel


def session_of(model, level=LEVELS.ORT_ENABLE_ALL, saved=""):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    options.graph_optimization_level, options.optimized_model_filepath = level, str(saved)
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


def run(session, values):
    results = session.run(None, {session.get_inputs()[0].name: values})
    return dict(zip((output.name for output in session.get_outputs()), results, strict=True))


def dump(path, values, folder):
    """Asking the source graph for its tensors would switch the integer kernels off, so the fused graph is asked."""
    model = onnx.load(path)
    with tempfile.TemporaryDirectory() as scratch:
        session_of(model, LEVELS.ORT_ENABLE_EXTENDED, Path(scratch) / "fused.onnx")
        fused = onnx.load(Path(scratch) / "fused.onnx")
    quantizers = {node.input[0]: node for node in model.graph.node if node.op_type == "QuantizeLinear"}
    codes_of = {node.name: quantizers[node.output[0]] for node in model.graph.node if node.output[0] in quantizers}
    codes_of |= {node.name: node for node in quantizers.values()}
    # onnxruntime moves transposes across its other ops, whose tensors are then not the source graph's.
    names = {
        node.output[0]: codes_of[node.name].output[0]
        for node in fused.graph.node
        if node.name in codes_of and node.op_type in {"QLinearConcat", "QLinearConv", "QuantizeLinear"}
    }
    fused.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    plain, exposed = run(session_of(model), values), run(session_of(fused, LEVELS.ORT_DISABLE_ALL), values)
    assert all(np.array_equal(exposed[name], plain[name]) for name in plain), "exposing tensors changed the result"
    folder.mkdir(parents=True)
    for name, array in exposed.items():
        np.save(folder / f"{names.get(name, name).replace('/', '_').replace(':', '_')}.npy", array)


if __name__ == "__main__":
    dump(sys.argv[1], np.load(sys.argv[2]), Path(sys.argv[3]))
