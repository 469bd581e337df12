"""Finding the QuantizeLinear nodes, and the ReLUs before them, that belong to the layer they follow."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ruyi.engine.formats.onnx.folding import code_type
from ruyi.engine.formats.onnx.steps import DEQUANTIZE, MADE_UP, QUANTIZE, SourceNode
from ruyi.engine.formats.translation.emitter import Operand, Value
from ruyi.engine.graph import Quantization

_FUSES_ACTIVATION = frozenset({"Add", "Conv", "ConvTranspose", "Gemm", "MatMul", "Mul", "Sub"})
_CLAMPS = {(0, math.inf): "RELU", (0, 6): "RELU6", (-1, 1): "RELU_N1_TO_1"}
_TOOL_SUFFIXES = ("_quantized", "_DequantizeLinear_Output", "_QuantizeLinear_Output")


@dataclass(frozen=True, eq=False)
class Codes:
    """A way to store real values."""

    quantization: Quantization
    dtype: np.dtype[Any]

    def same_as(self, other: "Codes | None") -> bool:
        return other is not None and self.dtype == other.dtype and self.quantization.same_as(other.quantization)


@dataclass(frozen=True)
class Ending:
    """How a layer's float result becomes codes."""

    codes: Codes
    name: str
    """The float tensor that the codes stand for."""
    quantizers: Sequence[SourceNode]
    clamp: SourceNode | None = None
    activation: str = "NONE"


def without_tool_suffix(name: str) -> str:
    """What onnxruntime's quantizer had for a name before it marked it."""
    stem = name.partition(MADE_UP)[0]
    return next((stem.removesuffix(suffix) for suffix in _TOOL_SUFFIXES if stem.endswith(suffix)), stem) or stem


def codes_of(step: SourceNode, values: Mapping[str, Operand], dtype: np.dtype[Any] | None = None) -> Codes | None:
    """What a QuantizeLinear step makes, or a DequantizeLinear step takes in `dtype`, if its parameters are fixed."""
    scale, zero_point = values.get(step.input(1)), values.get(step.input(2))
    if scale is None or isinstance(scale, Value) or isinstance(zero_point, Value) or step.attrs.get("block_size"):
        return None
    dtype = code_type(step, zero_point) if dtype is None else dtype
    if (step.input(2) and zero_point is None) or dtype.kind not in "iu" or not (scale.size and (scale > 0).all()):
        return None
    return Codes(Quantization.of(scale, 0 if zero_point is None else zero_point), dtype)


class Quantizers:
    def __init__(self, steps: Sequence[SourceNode], outputs: Collection[str], values: Mapping[str, Operand]) -> None:
        self._outputs, self._values = outputs, values
        self.readers: dict[str, list[SourceNode]] = {}
        self.add(steps)

    def add(self, steps: Sequence[SourceNode]) -> None:
        for step in steps:
            for name in step.reads:
                self.readers.setdefault(name, []).append(step)

    def ending(self, step: SourceNode, name: str) -> Ending | None:
        """For one output of a step, if nothing else needs its float values."""
        readers = self._only_readers(name)
        if step.op in _FUSES_ACTIVATION and len(readers) == 1 and (activation := self._activation(readers[0])):
            return self._quantized(readers[0].outputs[0], readers[0], activation)
        return self._quantized(name, None, "NONE")

    def dequantized_names(self, name: str) -> list[str]:
        return [step.outputs[0] for step in self.readers.get(name, ()) if step.op == DEQUANTIZE]

    def _only_readers(self, name: str) -> list[SourceNode]:
        return [] if name in self._outputs else self.readers.get(name, [])

    def _quantized(self, name: str, clamp: SourceNode | None, activation: str) -> Ending | None:
        readers = self._only_readers(name)
        if not readers or any(step.op != QUANTIZE or step.input(0) != name for step in readers):
            return None
        codes, *others = (codes_of(step, self._values) for step in readers)
        if codes is None or codes.quantization.per_channel or not all(map(codes.same_as, others)):
            return None
        return Ending(codes, name, readers, clamp, activation)

    def _activation(self, step: SourceNode) -> str | None:
        if step.op != "Clip":
            return "RELU" if step.op == "Relu" else None
        bounds = []
        for slot, attribute, default in ((1, "min", -math.inf), (2, "max", math.inf)):
            bound = self._values.get(step.input(slot)) if step.input(slot) else step.attrs.get(attribute, default)
            if bound is None or isinstance(bound, Value) or np.size(bound) != 1:
                return None
            bounds.append(np.asarray(bound).item())
        return _CLAMPS.get((bounds[0], bounds[1]))
