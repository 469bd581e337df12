"""A Caffe net under construction, and its two files."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ruyi.engine.formats import caffemodel
from ruyi.engine.graph import Array, Shape

_IN_PLACE = frozenset({"PReLU", "ReLU"})
_TAKES_ACTIVATION = frozenset({"Convolution", "Deconvolution", "DepthwiseConv", "Eltwise", "InnerProduct", "Scale"})
_MARKS = re.compile(r"_(cpu|hp|report)$")


class Lacking(Exception):
    """The chip's layers cannot compute this. The text says what, as a noun."""


@dataclass(eq=False)
class Blob:
    name: str
    shape: Shape


@dataclass(eq=False)
class Layer:
    type: str
    name: str
    bottoms: tuple[Blob, ...]
    tops: tuple[Blob, ...]
    parameters: str = ""
    weights: Sequence[Array] = ()
    wide: bool = False


@dataclass(frozen=True)
class Axis:
    """A window's course along the rows or the columns, as Caffe has it: padded alike at both ends."""

    size: int
    stride: int = 1
    pad: int = 0

    def positions(self, length: int) -> int:
        return (length + 2 * self.pad - self.size) // self.stride + 1


def window_text(rows: Axis, columns: Axis) -> str:
    fields = []
    for name, down, across in (
        ("kernel", rows.size, columns.size),
        ("stride", rows.stride, columns.stride),
        ("pad", rows.pad, columns.pad),
    ):
        both = "kernel_size" if name == "kernel" else name
        fields.append(f"{both}: {down}" if down == across else f"{name}_h: {down} {name}_w: {across}")
    return " ".join(fields)


def shape_text(shape: Sequence[int]) -> str:
    return f"shape {{ {' '.join(f'dim: {length}' for length in shape)} }}"


@dataclass
class Net:
    standard: bool
    """Leave out the vendor's DepthwiseConv and Upsample, which no other reader knows."""
    inputs: list[Blob] = field(default_factory=list)
    layers: list[Layer] = field(default_factory=list)
    stem: str = ""
    """What the next layers are named after."""
    wide: bool = False
    """Whether they are marked for 16 bits."""

    def add(
        self, kind: str, bottoms: Sequence[Blob], shape: Shape, parameters: str = "", weights: Sequence[Array] = ()
    ) -> Blob:
        return self.add_with_tops(kind, bottoms, [shape], parameters, weights)[0]

    def add_with_tops(
        self,
        kind: str,
        bottoms: Sequence[Blob],
        shapes: Sequence[Shape],
        parameters: str,
        weights: Sequence[Array] = (),
    ) -> tuple[Blob, ...]:
        name = f"{self.stem}_{kind.lower()}"
        tops = tuple(Blob(name, shape) for shape in shapes)
        self.layers.append(Layer(kind, name, tuple(bottoms), tops, parameters, weights, self.wide))
        return tops

    def affine(self, x: Blob, scale: float = 1, shift: float = 0, power: float = 1) -> Blob:
        """(x * scale + shift) ** power"""
        if (scale, shift, power) == (1, 0, 1):
            return x
        return self.add(
            "Power", [x], x.shape, f"power_param {{ power: {power:g} scale: {scale:.9g} shift: {shift:.9g} }}"
        )

    def scale(self, x: Blob, gains: Array, offsets: Array) -> Blob:
        """One of each for every channel."""
        return self.add("Scale", [x], x.shape, "scale_param { bias_term: true }", [gains, offsets])

    def relu(self, x: Blob) -> Blob:
        return self.add("ReLU", [x], x.shape)

    def eltwise(self, operation: str, first: Blob, second: Blob, subtract: bool = False) -> Blob:
        factors = " coeff: 1 coeff: -1" * subtract
        return self.add("Eltwise", [first, second], first.shape, f"eltwise_param {{ operation: {operation}{factors} }}")

    def reshape(self, x: Blob, shape: Shape) -> Blob:
        text = f"reshape_param {{ {shape_text((0, *shape[1:]))} }}"
        return x if x.shape == shape else self.add("Reshape", [x], shape, text)

    def concat(self, parts: Sequence[Blob], axis: int) -> Blob:
        shape = (*parts[0].shape[:axis], sum(part.shape[axis] for part in parts), *parts[0].shape[axis + 1 :])
        return self.add("Concat", parts, shape, f"concat_param {{ axis: {axis} }}") if parts[1:] else parts[0]

    def convolve(
        self, x: Blob, weights: Array, bias: Array | None, rows: Axis, columns: Axis, dilation: int = 1
    ) -> Blob:
        """`weights` are outputs x inputs of a group x rows x columns. The axes' sizes are before dilation."""
        filters, groups = len(weights), x.shape[1] // weights.shape[1]
        depthwise = 1 < groups == filters == x.shape[1] and not self.standard
        text = f"num_output: {filters} {window_text(rows, columns)}" + f" dilation: {dilation}" * (dilation > 1)
        text += f" group: {groups}" * (groups > 1 and not depthwise) + " bias_term: false" * (bias is None)
        plane = (
            axis.positions(length - (axis.size - 1) * (dilation - 1))
            for axis, length in zip((rows, columns), x.shape[2:], strict=True)
        )
        kind, blobs = "DepthwiseConv" if depthwise else "Convolution", [weights] if bias is None else [weights, bias]
        return self.add(kind, [x], (1, filters, *plane), f"convolution_param {{ {text} }}", blobs)

    def deconvolve(self, x: Blob, weights: Array, bias: Array | None, rows: Axis, columns: Axis, groups: int) -> Blob:
        """`weights` are inputs x outputs of a group x rows x columns."""
        filters = weights.shape[1] * groups
        text = f"num_output: {filters} {window_text(rows, columns)}"
        text += f" group: {groups}" * (groups > 1) + " bias_term: false" * (bias is None)
        sides = zip((rows, columns), x.shape[2:], strict=True)
        plane = ((length - 1) * axis.stride + axis.size - 2 * axis.pad for axis, length in sides)
        blobs = [weights] if bias is None else [weights, bias]
        return self.add("Deconvolution", [x], (1, filters, *plane), f"convolution_param {{ {text} }}", blobs)

    def finish(self, outputs: Sequence[tuple[str, Blob]], name_bytes: int) -> list[Blob]:
        """Drops what these do not need, and names everything. Gives them, as blobs that no layer reads."""
        self._prune([blob for _, blob in outputs])
        ends, taken = list[Blob](), set[str]()
        for name, blob in outputs:
            if blob in ends or blob in self.inputs or any(blob in layer.bottoms for layer in self.layers):
                self.stem = name
                blob = self.add("Power", [blob], blob.shape)
            blob.name = name
            ends.append(blob)
        # The board's program finds these by the first bytes of their names.
        short = set[str]()
        for position, blob in enumerate((*self.inputs, *ends)):
            blob.name = _plain(blob.name)
            blob.name = _unique(f"{position}_{blob.name}" if blob.name[:name_bytes] in short else blob.name, taken)
            short.add(blob.name[:name_bytes])
        for layer in self.layers:
            for top in (top for top in layer.tops if top not in ends):
                top.name = _unique(_plain(top.name), taken)
            layer.name = _unique(_plain(layer.name), taken) if layer.tops[1:] else layer.tops[0].name
            layer.name += "_hp" * layer.wide
        self._activate_in_place(ends, taken)
        return ends

    def _prune(self, outputs: Sequence[Blob]) -> None:
        needed, kept = set(outputs), []
        for layer in reversed(self.layers):
            if not needed.isdisjoint(layer.tops):
                kept.append(layer)
                needed.update(layer.bottoms)
        self.layers, self.inputs = kept[::-1], [blob for blob in self.inputs if blob in needed]

    def _activate_in_place(self, outputs: Sequence[Blob], taken: set[str]) -> None:
        """The vendor's mapper then merges the activation into the layer before."""
        readers = Counter(bottom for layer in self.layers for bottom in layer.bottoms)
        writers = {top: layer.type for layer in self.layers for top in layer.tops}
        for layer in self.layers:
            given = layer.bottoms[0]
            follows = readers[given] == 1 and writers.get(given) in _TAKES_ACTIVATION
            if layer.type in _IN_PLACE and follows and layer.tops[0] not in outputs:
                given.name = layer.tops[0].name
                # OpenCV refuses a layer that has the name of an earlier layer's top.
                layer.name = _unique(f"{given.name}_{layer.type.lower()}", taken) + "_hp" * layer.wide

    def prototxt(self, name: str) -> str:
        blocks = [f'name: "{_plain(name)}"']
        for blob in self.inputs:
            blocks.append(_block(Layer("Input", blob.name, (), (blob,), f"input_param {{ {shape_text(blob.shape)} }}")))
        return "\n".join([*blocks, *map(_block, self.layers)]) + "\n"

    def caffemodel(self, name: str) -> bytes:
        stored = (
            caffemodel.Layer(layer.name, layer.type, [np.asarray(blob, np.float32) for blob in layer.weights])
            for layer in self.layers
        )
        return caffemodel.encode_caffemodel(_plain(name), stored)


def _block(layer: Layer) -> str:
    lines = [f'name: "{layer.name}"', f'type: "{layer.type}"']
    lines += [*(f'bottom: "{blob.name}"' for blob in layer.bottoms), *(f'top: "{blob.name}"' for blob in layer.tops)]
    return "layer {\n" + "".join(f"  {line}\n" for line in (*lines, layer.parameters) if line) + "}"


def _plain(name: str) -> str:
    """Without what would need quoting, or would read as one of the vendor's marks."""
    return _MARKS.sub(r"_\1_", re.sub(r"[^\w./-]", "_", name, flags=re.ASCII)[-100:]) or "blob"


def _unique(name: str, taken: set[str]) -> str:
    free, copies = name, 1
    while free in taken:
        copies += 1
        free = f"{name}_{copies}"
    taken.add(free)
    return free
