"""Why TFLite Micro's portable kernels would refuse a node. Each rule yields its refusals."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ruyi.engine.graph import OMITTED, Graph, Node, Tensor
from ruyi.engine.graph.traits import WEIGHTED
from ruyi.engine.mapper.micro.scale_limits import scale_faults
from ruyi.engine.mapper.optimize.activations import FUSED, has_activation
from ruyi.engine.mapper.target import read_settings
from ruyi.engine.mapper.target_settings import MicroOp
from ruyi.engine.support.phrases import phrase

_REQUANTIZE = phrase("Quantize weights and activations to int8, as `ruyi map --target tflite-int8` does.")
_REPLACE = phrase("Replace the layer, or cut the model before it.")
_FIXED_SHAPES = phrase("Convert the model with every input size fixed, the batch too.")

_WEIGHTED = frozenset({*WEIGHTED, "BATCH_MATMUL", "SVDF", "UNIDIRECTIONAL_SEQUENCE_LSTM"})
_CONSTANT_INPUTS = {
    "BROADCAST_TO": {1: "shape"},
    "EXPAND_DIMS": {1: "axis"},
    "FILL": {0: "shape"},
    "SPLIT": {0: "axis"},
    "SPLIT_V": {2: "axis"},
    "STRIDED_SLICE": {1: "start", 2: "end", 3: "stride"},
    "TRANSPOSE": {1: phrase("axis order")},
    **{op: {1: "padding"} for op in ("PAD", "PADV2")},
    **{op: {1: "size"} for op in ("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR")},
}
_OUTPUT_TYPES = {
    "ARG_MAX": ("int32",),
    "ARG_MIN": ("int32",),
    "CAST": ("float32", "int8", "int16", "int32", "uint32", "bool"),
}
_QUANTIZE_TARGETS = {
    "float32": ("int8", "int16"),
    "int8": ("int8", "uint8", "int16", "int32"),
    "uint8": ("int8",),
    "int16": ("int8", "int16", "int32"),
    "int32": ("int8", "int16"),
}
_LSTM_EXTRAS = {
    phrase("peephole connections"): range(9, 12),
    phrase("a projection"): range(16, 18),
    phrase("layer norm"): range(20, 24),
}
_MOST_JOINED = 10
_HIGHEST_RANK = {
    **dict.fromkeys(("BATCH_TO_SPACE_ND", "L2_NORMALIZATION", "PRELU", "SPACE_TO_BATCH_ND", "STRIDED_SLICE"), 4),
    **dict.fromkeys(("BATCH_MATMUL", "BROADCAST_TO", "PAD", "PADV2", "SLICE", "TRANSPOSE"), 5),
    **dict.fromkeys(("CONCATENATION", "DYNAMIC_UPDATE_SLICE", "REVERSE_V2"), 6),
}
_INDEX_INPUTS = {
    **dict.fromkeys(("ARG_MAX", "ARG_MIN", "CUMSUM", "EXPAND_DIMS", "GATHER", "GATHER_ND", "REVERSE_V2"), (1,)),
    **dict.fromkeys(("MEAN", "REDUCE_ALL", "REDUCE_MAX", "REDUCE_MIN", "SUM", "TRANSPOSE"), (1,)),
    **dict.fromkeys(("PAD", "PADV2", "RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"), (1,)),
    **dict.fromkeys(("BATCH_TO_SPACE_ND", "SLICE", "SPACE_TO_BATCH_ND"), (1, 2)),
    "EMBEDDING_LOOKUP": (0,),
    "STRIDED_SLICE": (1, 2, 3),
}
"""Where int64 is refused, or read as two int32 values. SLICE takes it if both inputs have it."""
_MOST_GATHERED_AXES = 5
_BIAS_SCALE_TOLERANCE = 0.02


class Refusal(NamedTuple):
    reason: str
    """Follows the op's name."""
    hint: str
    cause: str = "unsupported-op"


Operands = Mapping[int, Tensor]
"""A node's inputs by slot, without those that are omitted."""


def micro_ops() -> Mapping[str, MicroOp]:
    return read_settings("tflite-micro-ops")


def refusals(graph: Graph, node: Node) -> Iterator[Refusal]:
    if node.op not in micro_ops():
        custom = node.custom_options is not None
        hint = (
            phrase("Write its kernel and register it with AddCustom, or cut the model before it.")
            if custom
            else _REPLACE
        )
        yield Refusal(phrase("does not exist in TFLite Micro, in any version"), hint)
        return
    inputs = {slot: graph.tensors[index] for slot, index in enumerate(node.inputs) if index != OMITTED}
    outputs = [graph.tensors[index] for index in node.outputs]
    yield from _types(node, inputs, outputs)
    yield from _structure(node, inputs, outputs)
    yield from _quantization(node, inputs, outputs)
    if any(graph.tensors[index].nbytes for index in node.intermediates):
        yield Refusal(
            phrase("has intermediate tensors with a size, which TFLite Micro cannot plan"), phrase("Convert it again.")
        )


def _types(node: Node, inputs: Operands, outputs: Sequence[Tensor]) -> Iterator[Refusal]:
    entry = micro_ops()[node.op]
    if (data := inputs.get(entry.get("input", 0))) is None:
        return
    given = data.type_name
    if given not in entry.get("types", (given,)):
        misleading = given == "uint8" and "CONV" in node.op
        aside = phrase(", which it reports as 'Hybrid models are not supported'") if misleading else ""
        reason = phrase("has no {0} kernel in TFLite Micro{1}; it takes {2}", given, aside, ", ".join(entry["types"]))
        yield Refusal(reason, _REQUANTIZE if given in {"uint8", "float16"} else _REPLACE)
        return
    if node.op in _WEIGHTED and 1 in inputs and (given == "float32") != (inputs[1].dtype.kind == "f"):
        yield Refusal(phrase("is hybrid, with {0} input and {1} weights", given, inputs[1].type_name), _REQUANTIZE)
    elif node.op in _WEIGHTED - {"BATCH_MATMUL"} and 1 in inputs and inputs[1].dtype.name not in {"int8", "float32"}:
        yield Refusal(phrase("has {0} weights", inputs[1].type_name), _REQUANTIZE)
    if node.op == "PADV2" and 2 in inputs and inputs[2].type_name != given:
        reason = phrase("has a {0} pad value for its {1} input", inputs[2].type_name, given)
        yield Refusal(reason, phrase("Pad with zeros, or quantize to int8."))
    if node.op == "TRANSPOSE_CONV" and given == "int16" and 3 in inputs and inputs[3].type_name == "int32":
        yield Refusal(
            phrase("has an int32 bias, which TFLite Micro misreads in int16"), phrase("Store the bias as int64.")
        )
    allowed = _QUANTIZE_TARGETS.get(given) if node.op == "QUANTIZE" else _OUTPUT_TYPES.get(node.op)
    if allowed and outputs and outputs[0].type_name not in allowed:
        reason = phrase(
            "from {0} gives only {1} in TFLite Micro, not {2}", given, ", ".join(allowed), outputs[0].type_name
        )
        yield Refusal(reason, phrase("Convert the model with another output type."))


def _structure(node: Node, inputs: Operands, outputs: Sequence[Tensor]) -> Iterator[Refusal]:
    for slot, what in _CONSTANT_INPUTS.get(node.op, {}).items():
        if slot in inputs and inputs[slot].data is None:
            yield Refusal(
                phrase("computes its {0} at run time, and TFLite Micro needs a constant", what), _FIXED_SHAPES
            )
    rank = max((len(tensor.shape) for tensor in (*inputs.values(), *outputs)), default=0)
    is_integer_prelu = node.op == "PRELU" and any(tensor.quantization for tensor in outputs)
    if rank > _HIGHEST_RANK.get(node.op, math.inf) and not is_integer_prelu:
        yield Refusal(phrase("has more than {0} dimensions", _HIGHEST_RANK[node.op]), _REPLACE)
    yield from _indices(node, inputs)
    if node.op in {"CONCATENATION", "L2_NORMALIZATION"} and has_activation(node):
        yield Refusal(phrase("has a fused {0}", node.attrs[FUSED]), phrase("Make the activation a layer of its own."))
    if node.op == "DEPTHWISE_CONV_2D" and node.inputs[2:] == (OMITTED,):
        yield Refusal(phrase("has an omitted bias, on which TFLite Micro crashes"), phrase("Give it a bias of zeros."))
    if node.op == "CONCATENATION" and len(inputs) > _MOST_JOINED:
        yield Refusal(phrase("joins more than {0} tensors", _MOST_JOINED), phrase("Join them in two steps."))
    if node.op == "TFLite_Detection_PostProcess" and not all(tensor.shape for tensor in outputs):
        yield Refusal(
            phrase("has outputs without a shape, so the arena has no room for them"),
            phrase("Write their shapes in the file."),
        )
    if node.op == "UNIDIRECTIONAL_SEQUENCE_LSTM":
        found = [name for name, slots in _LSTM_EXTRAS.items() if any(slot in inputs for slot in slots)]
        for name in found + [phrase("no input gate")] * (1 not in inputs):
            yield Refusal(
                phrase("has {0}, and TFLite Micro runs only the plain form", name), phrase("Train it as a plain LSTM.")
            )


def _indices(node: Node, inputs: Operands) -> Iterator[Refusal]:
    op, data = node.op, inputs.get(micro_ops()[node.op].get("input", 0))
    if data is None or 1 not in inputs:
        return
    types = {tensor.type_name for slot, tensor in inputs.items() if slot in _INDEX_INPUTS.get(op, ())}
    if "int64" in types and (op != "SLICE" or len(types) > 1):
        hint = phrase("Cast them to int32 before converting the model.")
        yield Refusal(phrase("has int64 indices or sizes, and TFLite Micro reads int32"), hint)
    if op == "STRIDED_SLICE" and (node.attrs.get("ellipsis_mask") or node.attrs.get("new_axis_mask")):
        yield Refusal(phrase("has an ellipsis or a new axis"), phrase("Give every axis its bounds, and reshape after."))
    if op == "GATHER_ND" and inputs[1].shape[-1:] > (_MOST_GATHERED_AXES,):
        yield Refusal(phrase("indexes more than {0} axes", _MOST_GATHERED_AXES), _REPLACE)
    if op == "REVERSE_V2" and inputs[1].data is not None and data.shape and inputs[1].size:
        axes = inputs[1].data.ravel() % len(data.shape)
        if axes.max() - axes.min() >= len(axes):
            yield Refusal(phrase("reverses axes that are not neighbours"), phrase("Reverse them one at a time."))


def _quantization(node: Node, inputs: Operands, outputs: Sequence[Tensor]) -> Iterator[Refusal]:
    for reason in scale_faults(node, inputs, outputs[0]) if outputs else ():
        yield Refusal(reason, phrase("Quantize the model again."), "invalid-quantization")
    if not outputs or (result := outputs[0].quantization) is None:
        return
    data, weights, bias = (inputs[slot].quantization if slot in inputs else None for slot in range(3))
    if node.op == "FULLY_CONNECTED" and data and weights and bias and not weights.per_channel:
        drift = abs(data.scale * weights.scale - bias.scale)
        if drift > _BIAS_SCALE_TOLERANCE * result.scale:
            reason = phrase("has a bias scale that is not its input's scale times its weights'")
            yield Refusal(reason, phrase("Quantize the bias again with that product."), "bias-scale")
