"""Working out what does not depend on the input's values, such as the sub-graphs that compute shapes."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx

from ruyi.engine.formats.onnx.file import is_narrow, stored_type, working_array, working_type
from ruyi.engine.formats.onnx.inference import SMALL, inferred_outputs, slot_node
from ruyi.engine.formats.onnx.shape_arithmetic import SHAPE_ARITHMETIC, SINCE_OPSET
from ruyi.engine.formats.onnx.steps import DEQUANTIZE, QUANTIZE, SourceNode
from ruyi.engine.formats.translation.emitter import LayerError, Operand, checked_shape, require, require_support
from ruyi.engine.graph import Array
from ruyi.engine.kernels.narrow import integer_range, is_float, narrowed
from ruyi.engine.ops.builtin.onnx.table import ONNX_OPS
from ruyi.engine.ops.context import OpError

MAX_FOLDED_ELEMENTS = 2**26
"""A few bytes of a file may not ask for more than this."""
MAX_FOLDED_GROWTH = 2**28
"""Nor may all of its nodes together give this many more values than they take."""

_EVALUATED = frozenset({
    "Abs", "Add", "And", "ArgMax", "ArgMin", "CastLike", "Ceil", "Clip", "Concat", "ConstantOfShape", "Cos",
    "CumSum", "Div", "Equal", "Exp", "Expand", "Flatten", "Floor", "Gather", "GatherElements", "GatherND",
    "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Log", "Max", "Min", "Mod", "Mul", "Neg", "NonZero", "Not",
    "OneHot", "Or", "Pad", "Pow", "Range", "Reciprocal", "ReduceL2", "ReduceMax", "ReduceMean", "ReduceMin",
    "ReduceProd", "ReduceSum", "Reshape", "Round", "ScatterND", "Sigmoid", "Sign", "Sin", "Slice", "Split", "Sqrt",
    "Squeeze", "Sub", "Sum", "Tile", "Transpose", "Trilu", "Unsqueeze", "Where", "Xor",
})  # fmt: skip


def fold(step: SourceNode, inputs: Sequence[Operand | None], opset: int) -> list[Array] | None:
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
    if step.op == "Cast":
        return [_converted(step, arrays[0], stored_type(step.attrs["to"]))]
    return _evaluate(step, arrays, opset) if step.op in _EVALUATED else None


def require_heeded(step: SourceNode, inputs: Sequence[object]) -> None:
    """For a step that one of the ONNX ops is to run."""
    lacking = ONNX_OPS[step.op].lacks(inputs, step.attrs)
    require_support(not lacking, " and ".join(lacking))


def computed(step: SourceNode, arrays: Sequence[Array | None], opset: int) -> list[Array]:
    require_heeded(step, arrays)
    entry = ONNX_OPS[step.op]
    try:
        return list(map(working_array, entry(arrays, entry.settings(step.attrs, opset))))
    except OpError as error:
        raise LayerError(str(error)) from None


def growth(inputs: Sequence[Operand | None], results: Sequence[Array]) -> int:
    taken = sum(array.size for array in inputs if isinstance(array, np.ndarray))
    return max(sum(array.size for array in results) - taken, 0) if taken else 0


def code_type(step: SourceNode, zero_point: Operand | None) -> np.dtype[Any]:
    """The type that a QuantizeLinear step gives, as the file has it."""
    if step.attrs.get("output_dtype"):
        return stored_type(step.attrs["output_dtype"])
    return np.dtype(np.uint8) if zero_point is None else zero_point.dtype


def _converted(step: SourceNode, values: Array, dtype: np.dtype[Any]) -> Array:
    if not is_narrow(dtype):
        return np.asarray(values).astype(working_type(dtype))
    return narrowed(values, dtype.name, bool(step.attrs.get("saturate", 1)), step.attrs.get("round_mode", "up"))


def _convert(step: SourceNode, values: Array, scale: Array, zero_point: Array | None = None) -> Array:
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
    steps = values / spread(scale)
    return _converted(
        step, steps + offset if is_float(dtype) else np.clip(np.rint(steps) + offset, *integer_range(dtype)), dtype
    )


def _evaluate(step: SourceNode, arrays: Sequence[Array | None], opset: int) -> list[Array]:
    given = sum(array.size for array in arrays if array is not None)
    for described in inferred_outputs(step, arrays, opset):
        shape = None if described is None else described.shape
        size = _size_bound(step, arrays) if shape is None else math.prod(checked_shape(shape))
        require(size <= max(given, MAX_FOLDED_ELEMENTS), f"it makes a constant of {size:,} values, which is too many")
    if step.op in ONNX_OPS:
        return computed(step, arrays, opset)
    if step.op in SHAPE_ARITHMETIC and opset >= SINCE_OPSET:
        with np.errstate(all="ignore"):
            return [working_array(np.asarray(SHAPE_ARITHMETIC[step.op](step.attrs, *arrays)))]
    from onnx.reference import ReferenceEvaluator

    feeds = {f"in{slot}": array for slot, array in enumerate(arrays) if array is not None}
    node = slot_node(step)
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


def _size_bound(step: SourceNode, arrays: Sequence[Array | None]) -> int:
    """For a step whose shape ONNX does not work out: the ops that can grow are then not valid."""
    can_grow = step.op in {"ConstantOfShape", "Expand", "OneHot", "Pad", "Range", "Tile"}
    if step.op == "Range":
        start, limit, delta = (float(array.item()) for array in arrays if array is not None)
        return math.ceil((limit - start) / delta)
    sizes = [array for array in arrays if array is not None and array.dtype.kind == "i" and array.size <= SMALL]
    return math.prod(max(abs(length), 1) for array in sizes for length in array.ravel().tolist()) if can_grow else 0
