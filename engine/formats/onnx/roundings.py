"""How coarsely a file stores the constants that reading it turns into floats."""

from collections.abc import Mapping

import numpy as np

from ruyi.engine.formats.onnx.steps import DEQUANTIZE, SourceNode
from ruyi.engine.formats.translation.emitter import Operand
from ruyi.engine.graph.tensor import Rounding, fits_four_bits

_UNPACKING = {DEQUANTIZE: (0, 1), "com.microsoft.MatMulNBits": (1, 2), "com.microsoft.GatherBlockQuantized": (0, 2)}
"""The slots of the codes and of their scales."""


class Roundings:
    def __init__(self, values: Mapping[str, Operand]) -> None:
        self._values, self._known = values, dict[str, Rounding]()
        self._cast: dict[str, int] = {}
        """The bits of codes that have been cast to floats, and that a multiplication may yet scale."""

    def fold(self, step: SourceNode) -> None:
        """For a step whose result is a constant."""
        if rounding := self.of(step):
            self._known[step.outputs[0]] = rounding
        elif step.op == "Cast" and (bits := _bits_of(self._values.get(step.input(0)), rank=2)):
            self._cast[step.outputs[0]] = bits
        elif step.op in {"Cast", "Sub", "Reshape", "Transpose"} and step.input(0) in self._cast:
            self._cast[step.outputs[0]] = self._cast[step.input(0)]

    def of(self, step: SourceNode) -> Rounding | None:
        """Of the constant that the step unpacks or reads. A third input is a bias, which says nothing of weights."""
        return self._unpacked(step) or next(filter(None, map(self._known.get, step.inputs[:2])), None)

    def _unpacked(self, step: SourceNode) -> Rounding | None:
        if step.op in _UNPACKING:
            codes, scales = map(step.input, _UNPACKING[step.op])
            bits = _bits_of(self._values.get(codes))
            bits = step.attrs.get("bits", 4) if bits and step.op != DEQUANTIZE else bits
        elif step.op == "Mul" and not self._cast.keys().isdisjoint(step.inputs):
            codes, scales = sorted(map(step.input, (0, 1)), key=lambda name: name not in self._cast)
            # A pruning mask is cast too, and meets as many values as it has.
            sizes = [getattr(self._values.get(name), "size", 0) for name in (codes, scales)]
            bits = self._cast[codes] if sizes[0] > sizes[1] else 0
        else:
            return None
        if not bits or not isinstance(steps := self._values.get(scales), np.ndarray) or not steps.size:
            return None
        return Rounding(bits, float(np.square(steps, dtype=np.float64).mean()))


def _bits_of(codes: Operand | None, rank: int = 0) -> int:
    """0 for anything but bytes with at least so many axes. Narrower types are held in a byte."""
    if (
        not isinstance(codes, np.ndarray)
        or codes.dtype not in (np.int8, np.uint8)
        or codes.ndim < rank
        or not codes.size
    ):
        return 0
    return 4 if fits_four_bits(codes) else 8
