"""onnxruntime on the CPU, with its default optimizations."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.runners.child.backend import Forward, Job

_ERRORS_ONLY = 3
_NARROWED = {"tensor(float16)": np.float16, "tensor(double)": np.float64}
"""Ruyi holds floats of every width as float32."""


def untouched(job: Job) -> Forward:
    session = _session(job, str(job.path))
    names = dict.fromkeys(entry.name for entry in session.get_outputs())
    return _forward(session, dict(zip(job.outputs, names, strict=True)))


def tapped(job: Job) -> Forward:
    import onnx

    model = onnx.load_model_from_string(job.path.read_bytes())
    writers = {name: node.op_type for node in model.graph.node for name in node.output}
    outputs = dict.fromkeys(entry.name for entry in model.graph.output)
    wanted = {}
    for index, names in job.names.items():
        known = [name for name in names if name in writers]
        if index in job.quantized:
            # Asking for the floats before a QuantizeLinear would keep its layer from running in integers.
            known.sort(key=lambda name: not writers[name].startswith("Q"))
        if known:
            wanted[index] = known[0]
    wanted |= dict(zip(job.outputs, outputs, strict=True))
    added = dict.fromkeys(name for name in wanted.values() if name not in outputs)
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in added)
    return _forward(_session(job, model.SerializeToString()), wanted)


def _session(job: Job, model: str | bytes) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = job.threads, _ERRORS_ONLY
    if isinstance(model, bytes):
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(job.path.parent))
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _forward(session: Any, wanted: Mapping[int, str]) -> Forward:
    def forward(inputs: Sequence[Array]) -> dict[int, Array]:
        feed = {
            entry.name: array.astype(_NARROWED.get(entry.type, array.dtype), order="C")
            for entry, array in zip(session.get_inputs(), inputs, strict=True)
        }
        results = zip(wanted, session.run(list(wanted.values()), feed), strict=True)
        return {index: array for index, result in results if (array := _as_array(result)) is not None}

    return forward


def _as_array(result: object) -> Array | None:
    """A ZipMap gives a dictionary for each row. Its keys come sorted."""
    if isinstance(result, list) and result and isinstance(result[0], dict):
        return np.array([list(row.values()) for row in result], np.float32)
    return result if isinstance(result, np.ndarray) else None
