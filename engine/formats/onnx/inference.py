"""The shapes and types of a node's outputs, by ONNX's own rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx

from ruyi.engine.formats.onnx.file import declared_shape, element_type
from ruyi.engine.formats.onnx.steps import SourceNode
from ruyi.engine.formats.translation.emitter import Operand
from ruyi.engine.graph import Shape
from ruyi.engine.support.errors import log_skipped

SMALL = 64
"""A constant with no more values than this may be a shape, or a list of axes."""

_FAILURES = (
    onnx.shape_inference.InferenceError,
    onnx.checker.ValidationError,
    onnx.defs.SchemaError,
    RuntimeError,
    ValueError,
)


@dataclass(frozen=True)
class Described:
    dtype: np.dtype[Any]
    sizes: Sequence[int | None] | None = None
    """None where only a run can tell a size, or even the rank."""

    @property
    def shape(self) -> Shape | None:
        """If it is fixed."""
        known = tuple(size for size in self.sizes or () if size is not None)
        return known if self.sizes is not None and len(known) == len(self.sizes) else None

    @property
    def placeholder(self) -> Shape:
        return tuple(1 if size is None else size for size in self.sizes or ())


def described(info: onnx.TypeProto | None) -> Described | None:
    if info is None:
        return None
    sizes = declared_shape(info)
    try:
        dtype = element_type(info.tensor_type.elem_type)
    except TypeError:
        return None
    if sizes is None:
        return Described(dtype, None)
    return Described(dtype, [size if isinstance(size, int) else None for size in sizes])


def slot_node(step: SourceNode) -> onnx.NodeProto:
    """The step's node, with its inputs and outputs named by position."""
    node = onnx.NodeProto(op_type=step.op, attribute=step.node.attribute if step.node else ())
    node.input.extend(name and f"in{slot}" for slot, name in enumerate(step.inputs))
    node.output.extend(f"out{slot}" for slot in range(len(step.outputs)))
    return node


def inferred_outputs(
    step: SourceNode,
    inputs: Sequence[Operand | Described | None],
    opset: int,
    captured: Mapping[str, Operand | Described] | None = None,
) -> list[Described | None]:
    named = {f"in{slot}": x for slot, x in enumerate(inputs) if x is not None} | dict(captured or {})
    types = {
        name: onnx.helper.make_tensor_type_proto(
            onnx.helper.np_dtype_to_tensor_dtype(x.dtype), x.sizes if isinstance(x, Described) else x.shape
        )
        for name, x in named.items()
    }
    data = {
        name: onnx.numpy_helper.from_array(x)
        for name, x in named.items()
        if isinstance(x, np.ndarray) and x.size <= SMALL
    }
    try:
        schema, opsets = onnx.defs.get_schema(step.op, opset), [onnx.helper.make_opsetid("", opset)]
        found = onnx.shape_inference.infer_node_outputs(schema, slot_node(step), types, data, opset_imports=opsets)
    except _FAILURES as error:
        log_skipped(f"inferring the shapes of '{step.outputs[0]}'", error)
        found = {}
    return [described(found.get(f"out{slot}")) for slot in range(len(step.outputs))]
