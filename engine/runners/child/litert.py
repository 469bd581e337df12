"""LiteRT and TFLite Micro. A tensor has the same index in the file as in Ruyi's model."""

import struct
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.runners.child.backend import Forward, Job

_OUTPUTS_FIELD = 8
"""Where a subgraph's vtable has its outputs."""
_SPARE_ARENA_BYTES = 16 << 20


def litert(job: Job, *, kernels: str, tapped: bool) -> Forward:
    """`kernels` names one of LiteRT's op resolvers."""
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    wanted = tuple(job.names) if tapped else job.outputs
    # LiteRT's own switch for keeping every tensor turns XNNPACK off.
    data = _with_outputs(job.path.read_bytes(), wanted) if tapped else job.path.read_bytes()

    def load() -> Any:
        resolver = OpResolverType[kernels]
        made = Interpreter(model_content=data, num_threads=job.threads, experimental_op_resolver_type=resolver)
        made.allocate_tensors()
        return made

    first = load()

    def forward(inputs: Sequence[Array]) -> dict[int, Array]:
        interpreter = load() if job.stateful else first
        entries = list(zip(interpreter.get_input_details(), inputs, strict=True))
        if resized := [(entry, array) for entry, array in entries if tuple(entry["shape"]) != array.shape]:
            for entry, array in resized:
                interpreter.resize_tensor_input(entry["index"], array.shape, strict=True)
            interpreter.allocate_tensors()
        for entry, array in entries:
            interpreter.set_tensor(entry["index"], np.asarray(array, order="C"))
        interpreter.invoke()
        return {index: interpreter.get_tensor(index) for index in wanted}

    return forward


def micro(job: Job, *, tapped: bool) -> Forward:
    from tflite_micro.python.tflite_micro.runtime import Interpreter, InterpreterConfig

    config = InterpreterConfig.kPreserveAllTensors if tapped else InterpreterConfig.kAllocationRecording
    arena = 4 * job.total_bytes + _SPARE_ARENA_BYTES  # Kernels take scratch buffers of wider types.
    load = partial(Interpreter.from_bytes, job.path.read_bytes(), arena_size=arena, intrepreter_config=config)
    first = load()

    def forward(inputs: Sequence[Array]) -> dict[int, Array]:
        interpreter = load() if job.stateful else first
        for slot, array in enumerate(inputs):
            interpreter.set_input(np.asarray(array, order="C"), slot)
        interpreter.invoke()
        if tapped:
            return {index: np.array(interpreter.GetTensor(index, 0)["tensor_data"]) for index in job.names}
        return {index: np.array(interpreter.get_output(slot)) for slot, index in enumerate(job.outputs)}

    return forward


def _with_outputs(data: bytes, outputs: Sequence[int]) -> bytes:
    """The file with a new list of outputs at its end. Nothing else moves, so ops that Ruyi lacks stay whole."""
    import tflite

    table = tflite.Model.GetRootAs(data, 0).Subgraphs(0)._tab
    field = table.Pos + table.Offset(_OUTPUTS_FIELD)
    patched = bytearray(data + bytes(-len(data) % 4))
    struct.pack_into("<I", patched, field, len(patched) - field)
    return bytes(patched + struct.pack(f"<I{len(outputs)}i", len(outputs), *outputs))
