"""Working out what does not depend on the input's values, such as the sub-graphs that compute shapes."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

from ruyi.engine.formats.onnx.file import declared_shape, element_type, stored_type, working_array
from ruyi.engine.formats.onnx.steps import DEQUANTIZE, QUANTIZE, Step
from ruyi.engine.formats.translation.emitter import LayerError, Operand, checked_shape, require
from ruyi.engine.graph import Array, Shape
from ruyi.engine.support.errors import log_skipped

MAX_FOLDED_ELEMENTS = 2**26
"""A few bytes of a file may not ask for more than this."""
MAX_FOLDED_GROWTH = 2**28
"""Nor may all of its nodes together give this many more values than they take."""

_EVALUATED = frozenset({
    "Abs", "Add", "And", "ArgMax", "ArgMin", "Cast", "CastLike", "Ceil", "Clip", "Concat", "ConstantOfShape", "Cos",
    "CumSum", "Div", "Equal", "Exp", "Expand", "EyeLike", "Flatten", "Floor", "Gather", "GatherElements", "GatherND",
    "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Log", "Max", "Min", "Mod", "Mul", "Neg", "NonZero", "Not",
    "OneHot", "Or", "Pad", "Pow", "Range", "Reciprocal", "ReduceL2", "ReduceMax", "ReduceMean", "ReduceMin",
    "ReduceProd", "ReduceSum", "Reshape", "Round", "ScatterND", "Sigmoid", "Sign", "Sin", "Slice", "Split", "Sqrt",
    "Squeeze", "Sub", "Sum", "Tile", "Transpose", "Trilu", "Unsqueeze", "Where", "Xor",
})  # fmt: skip
_SMALL = 64
_INFERENCE_FAILURES = (onnx.shape_inference.InferenceError, onnx.checker.ValidationError, onnx.defs.SchemaError)


def fold(step: Step, inputs: Sequence[Operand | None], opset: int) -> list[Array] | None:
    """The step's outputs, if they are known now."""
    if step.op == "Constant":
        ((kind, value),) = step.attrs.items()
        return [working_array(np.asarray(value, np.int64 if "int" in kind else None))]
    if step.op in {"Shape", "Size"} and inputs[0] is not None:
        lengths = np.array(inputs[0].shape[step.attrs.get("start", 0) : step.attrs.get("end")], np.int64)
        return [lengths if step.op == "Shape" else np.asarray(lengths.prod())]
    arrays: list[Any] = list(inputs)
    if not step.input(0) or not all(array is None or isinstance(array, np.ndarray) for array in arrays):
        return None
    if step.op == "Identity":
        return arrays
    if step.op in {QUANTIZE, DEQUANTIZE}:
        return [_convert(step, *arrays)]
    return _evaluate(step, arrays, opset) if step.op in _EVALUATED else None


def growth(inputs: Sequence[Operand | None], results: Sequence[Array]) -> int:
    taken = sum(array.size for array in inputs if isinstance(array, np.ndarray))
    return max(sum(array.size for array in results) - taken, 0) if taken else 0


def code_type(step: Step, zero_point: Operand | None) -> np.dtype[Any]:
    """The type that a QuantizeLinear step gives."""
    if zero_point is not None:
        return zero_point.dtype
    return element_type(step.attrs.get("output_dtype") or onnx.TensorProto.UINT8)


def _convert(step: Step, values: Array, scale: Array, zero_point: Array | None = None) -> Array:
    def spread(parameter: Array) -> Array:
        axis, block = step.attrs.get("axis", 1), step.attrs.get("block_size", 0)
        if parameter.size == 1:
            return parameter.reshape(())
        axis = axis if values.ndim > 1 else 0
        if block:
            return np.asarray(parameter.take(np.arange(values.shape[axis]) // block, axis))
        require(
            parameter.size == values.shape[axis], f"it has {parameter.size} scales for {values.shape[axis]} channels"
        )
        return parameter.reshape(-1, *[1] * (values.ndim - 1 - axis % values.ndim))

    offset = 0 if zero_point is None else spread(zero_point)
    if step.op == DEQUANTIZE:
        return np.asarray(np.subtract(values, offset, dtype=np.float32) * spread(scale), np.float32)
    dtype = code_type(step, zero_point)
    require(dtype.kind in "iu", "quantizing to a float type is not supported")
    return (
        np.asarray(np.rint(values / spread(scale)) + offset)
        .clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
        .astype(dtype)
    )


def _slot_node(step: Step) -> onnx.NodeProto:
    """The step's node, with its inputs and outputs named by position."""
    node = onnx.NodeProto(op_type=step.op, attribute=step.node.attribute if step.node else ())
    node.input.extend(name and f"in{slot}" for slot, name in enumerate(step.inputs))
    node.output.extend(f"out{slot}" for slot in range(len(step.outputs)))
    return node


def _evaluate(step: Step, arrays: Sequence[Array | None], opset: int) -> list[Array]:
    given = sum(array.size for array in arrays if array is not None)
    for described in inferred_outputs(step, arrays, opset):
        size = math.prod(checked_shape(described[0])) if described else _size_bound(step, arrays)
        require(size <= max(given, MAX_FOLDED_ELEMENTS), f"it makes a constant of {size:,} values, which is too many")
    if step.op == "Cast":
        return [working_array(np.asarray(arrays[0]).astype(stored_type(step.attrs["to"])))]
    feeds = {f"in{slot}": array for slot, array in enumerate(arrays) if array is not None}
    node = _slot_node(step)
    # Only as a graph does the evaluator heed the opset.
    inputs, outputs = (list(map(onnx.helper.make_empty_tensor_value_info, names)) for names in (feeds, node.output))
    graph = onnx.helper.make_graph([node], "", inputs, outputs)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            results = ReferenceEvaluator(graph, opsets={"": opset}).run(None, feeds)
    except (RuntimeError, AssertionError, AttributeError, MemoryError) as error:
        raise LayerError(str(error)) from None
    return [working_array(result) for result in results]


def _size_bound(step: Step, arrays: Sequence[Array | None]) -> int:
    """For a step whose shape ONNX does not work out: the ops that can grow are then not valid."""
    can_grow = step.op in {"ConstantOfShape", "Expand", "OneHot", "Pad", "Range", "Tile"}
    if step.op == "Range":
        start, limit, delta = (float(array.item()) for array in arrays if array is not None)
        return math.ceil((limit - start) / delta)
    sizes = [array for array in arrays if array is not None and array.dtype.kind == "i" and array.size <= _SMALL]
    return math.prod(max(abs(length), 1) for array in sizes for length in array.ravel().tolist()) if can_grow else 0


def inferred_outputs(
    step: Step, inputs: Sequence[Operand | None], opset: int
) -> list[tuple[Shape, np.dtype[Any]] | None]:
    """Each output's shape and type, where ONNX's own rules can tell them."""
    named = {f"in{slot}": x for slot, x in enumerate(inputs) if x is not None}
    types = {
        name: onnx.helper.make_tensor_type_proto(onnx.helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in named.items()
    }
    data = {
        name: onnx.numpy_helper.from_array(x)
        for name, x in named.items()
        if isinstance(x, np.ndarray) and x.size <= _SMALL
    }
    try:
        schema, opsets = onnx.defs.get_schema(step.op, opset), [onnx.helper.make_opsetid("", opset)]
        found = onnx.shape_inference.infer_node_outputs(schema, _slot_node(step), types, data, opset_imports=opsets)
    except (*_INFERENCE_FAILURES, RuntimeError, ValueError) as error:
        log_skipped(f"inferring the shapes of '{step.outputs[0]}'", error)
        found = {}
    return [fixed_type(found.get(f"out{slot}")) for slot in range(len(step.outputs))]


def fixed_type(info: onnx.TypeProto | None) -> tuple[Shape, np.dtype[Any]] | None:
    shape = None if info is None else declared_shape(info)
    if info is None or shape is None or not all(isinstance(length, int) for length in shape):
        return None
    try:
        return tuple(map(int, shape)), element_type(info.tensor_type.elem_type)
    except TypeError:
        return None
