"""Convolution over depth, height and width, in float."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ruyi.engine.graph import Array, Shape, format_shape
from ruyi.engine.graph.windows import sliding_window
from ruyi.engine.ops.activation import float_range
from ruyi.engine.ops.context import Kernel, OpContext, require, require_shape
from ruyi.engine.ops.operands import common_type, planned, require_types
from ruyi.engine.ops.registry import op

_Index = tuple[slice, ...]


@dataclass(frozen=True)
class _Sweep:
    """A window's way over a volume."""

    size: Shape
    strides: Shape
    dilations: Shape
    padded: Shape
    inside: _Index
    """Where the volume lies in its padding."""
    output: Shape

    @classmethod
    def of(cls, context: OpContext, shape: Shape, size: Shape) -> "_Sweep":
        attrs = context.attrs
        along_depth = {"stride_h": attrs.get("stride_d", 1), "dilation_h_factor": attrs.get("dilation_d_factor", 1)}
        deep = sliding_window({**along_depth, "padding": attrs.get("padding", "SAME")}, (shape[1], 1), (size[0], 1))
        flat = context.window((shape[2], shape[3]), (size[1], size[2]))
        before, after = (0, deep.before[0], *flat.before, 0), (0, deep.after[0], *flat.after, 0)
        padded = tuple(map(sum, zip(before, shape, after, strict=True)))
        require_shape(padded)
        inside = tuple(slice(start, start + length) for start, length in zip(before, shape, strict=True))
        strides, dilations = (deep.strides[0], *flat.strides), (deep.dilations[0], *flat.dilations)
        return cls(size, strides, dilations, padded, inside, (shape[0], deep.output[0], *flat.output))

    def taps(self) -> Iterator[tuple[Shape, _Index]]:
        """Each place in the window, with the part of the padded volume that it meets."""
        for tap in np.ndindex(self.size):
            axes = zip(tap, self.dilations, self.strides, self.output[1:], strict=True)
            met = (slice(at * dilation, at * dilation + count * step, step) for at, dilation, step, count in axes)
            yield tap, (slice(None), *met)


def _require_bias(context: OpContext, slot: int, channels: int) -> None:
    bias = context.optional(slot)
    require(bias is None or bias.shape == (channels,), "it needs one bias for each output channel")


@op("CONV_3D")
def convolution_3d(context: OpContext) -> Kernel:
    """Its weights are depth x height x width x inputs x outputs."""
    require_types(context, common_type(context, 0, 1) == np.float32)
    shape, filters = context.input(0, 5).shape, context.input(1, 5).shape
    require(filters[3] == shape[4], f"weights of {format_shape(filters)} do not fit {format_shape(shape)}")
    _require_bias(context, 2, filters[4])
    sweep, bounds = _Sweep.of(context, shape, filters[:3]), float_range(context.attrs)
    require_shape([*sweep.output, filters[4]])

    def kernel(values: Array, weights: Array, bias: Array | None = None) -> Array:
        padded, result = np.zeros(sweep.padded, np.float32), np.zeros((*sweep.output, filters[4]), np.float32)
        padded[sweep.inside] = values
        for tap, met in sweep.taps():
            result += np.tensordot(padded[met], weights[tap], 1)
        return (result if bias is None else result + bias).clip(*bounds)

    return kernel


@op("CONV_3D_TRANSPOSE")
def transposed_convolution_3d(context: OpContext) -> Kernel:
    """Its weights are depth x height x width x outputs x inputs."""
    require_types(context, common_type(context, 1, 2) == np.float32)
    filters, shape, bounds = context.input(1, 5).shape, context.input(2, 5).shape, float_range(context.attrs)
    _require_bias(context, 3, filters[3])

    def checked(wanted: list[int]) -> _Sweep:
        fault = f"weights of {format_shape(filters)} cannot make {format_shape(wanted)} from {format_shape(shape)}"
        require(wanted[4:] == [filters[3]], fault)
        sweep = _Sweep.of(context, tuple(wanted), filters[:3])
        require((*sweep.output, filters[4]) == shape, fault)
        return sweep

    plan = planned(context, [0], checked)

    def kernel(wanted: Array, weights: Array, values: Array, bias: Array | None = None) -> Array:
        sweep = plan([wanted])
        padded = np.zeros(sweep.padded, np.float32)
        for tap, met in sweep.taps():
            padded[met] += np.tensordot(values, weights[tap].T, 1)
        return (padded[sweep.inside] + (0 if bias is None else bias)).clip(*bounds)

    return kernel
