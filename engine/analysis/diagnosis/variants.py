"""The known ways in which a converter changes what a layer computes.

Each is tried on the reference's own layer, and is believed if that then gives the candidate's values. So it does not
matter how the candidate spells the layer, or in which format.
"""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ruyi.engine.analysis.comparison.reordering import REVERSED, other_orders
from ruyi.engine.analysis.sensitivity.repair import Reconfigure, apply_repairs
from ruyi.engine.detection.heads.maths import softmax
from ruyi.engine.graph import Array, Graph, Node
from ruyi.engine.graph.spans import Span
from ruyi.engine.graph.traits import CLAMPS, CONVERSIONS, REARRANGING, WEIGHTED
from ruyi.engine.graph.windows import Window, sliding_window
from ruyi.engine.runners import InterpreterRunner
from ruyi.engine.support.phrases import phrase

BLOCK_OPS = frozenset({"DEPTH_TO_SPACE", "SPACE_TO_DEPTH"})
_POOLS = frozenset({"AVERAGE_POOL_2D", "MAX_POOL_2D"})
_RESIZES = frozenset({"RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"})
_USUAL_EPSILONS = (0.0, 1e-12, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1)
_MOST_OPERANDS = 4


@dataclass(frozen=True, eq=False)
class Variant:
    words: str
    """What the candidate does, as in "counts the padding in its divisor"."""
    values: Mapping[int, Array] = field(default_factory=dict)
    """Tensors of the reference that take other values."""
    node: Reconfigure | None = None
    is_layout: bool = False
    swaps_colours: bool = False

    def run(self, reference: InterpreterRunner, span: Span, arrays: Mapping[int, Array], result: int) -> Array:
        if self.node is not None:
            reference = reference.with_model(apply_repairs(reference.model, [self.node]))
        nodes = reference.model.graph.nodes
        running = (index for index in span.nodes if self.values.keys().isdisjoint(nodes[index].outputs))
        return reference.run_span(running, {source: arrays[source] for source in span.sources} | dict(self.values))[
            result
        ]


def variants(graph: Graph, span: Span, arrays: Mapping[int, Array]) -> Iterator[Variant]:
    """Of these nodes of a float reference, which gave these arrays."""
    for index in span.nodes:
        node = graph.nodes[index]
        if node.op in CONVERSIONS or not (sources := graph.activation_inputs(node)) or len(node.outputs) != 1:
            continue
        source, result = arrays[sources[0]], arrays[node.outputs[0]]
        if result.dtype.kind != "f":
            continue
        yield from _of_windows(graph, index, source, result)
        yield from _of_attributes(index, node)
        for words, values in _of_values(graph, node, span, arrays):
            if values.shape == result.shape:
                yield Variant(words, {node.outputs[0]: np.ascontiguousarray(values, result.dtype)})
    flattens = any(graph.nodes[index].op == "FULLY_CONNECTED" for index in span.nodes)
    for tensor in (tensor for tensor in span.sources if arrays[tensor].dtype.kind == "f"):
        for words, moved in other_orders(arrays[tensor]):
            said = phrase("flattens its input {0}", words) if flattens else phrase("reads its input {0}", words)
            values = np.ascontiguousarray(moved).reshape(arrays[tensor].shape)
            swaps_colours = words == REVERSED and moved.shape[-1:] == (3,)
            yield Variant(said, {tensor: values}, is_layout=True, swaps_colours=swaps_colours)


def window_of(graph: Graph, node: Node) -> Window | None:
    """Of a pool or a plain convolution."""
    if (
        node.op not in _POOLS | {"CONV_2D", "DEPTHWISE_CONV_2D"}
        or len(shape := graph.tensors[node.inputs[0]].shape) != 4
    ):
        return None
    size = (
        (node.attrs["filter_height"], node.attrs["filter_width"])
        if node.op in _POOLS
        else graph.tensors[node.inputs[1]].shape[1:3]
    )
    return sliding_window(node.attrs, (shape[1], shape[2]), (size[0], size[1]))


def padding_words(ours: Window, theirs: Window) -> str:
    return phrase(
        "pads {0} at the top and left and {1} at the bottom and right, where the reference pads {2} and {3}",
        *(max(pads) for pads in (ours.before, ours.after, theirs.before, theirs.after)),
    )


def _of_windows(graph: Graph, index: int, source: Array, result: Array) -> Iterator[Variant]:
    node = graph.nodes[index]
    if (window := window_of(graph, node)) is None or not any(pads := (*window.before, *window.after)):
        return

    def changed(words: str, **attrs: Any) -> Variant:
        return Variant(
            words, node=Reconfigure(index, node.op, {**node.attrs, "padding": "EXPLICIT", "pads": pads, **attrs})
        )

    totals = [before + after for before, after in zip(window.before, window.after, strict=True)]
    for before in {(0, 0), window.after, (totals[0], totals[1])} - {window.before}:
        after = totals[0] - before[0], totals[1] - before[1]
        moved = Window(window.size, window.strides, window.dilations, before, after, window.output)
        yield changed(padding_words(moved, window), pads=(*before, *after))
    if node.op == "AVERAGE_POOL_2D" and any(node.attrs.get("counted_pads", ())):
        yield changed(
            phrase("leaves the padding out of its divisor, where the reference counts it"), counted_pads=(0, 0, 0, 0)
        )
    elif node.op == "AVERAGE_POOL_2D":
        yield changed(phrase("counts the padding in its divisor, where the reference leaves it out"), counted_pads=pads)
    elif node.op == "MAX_POOL_2D":
        starts = [np.arange(window.output[axis]) * window.strides[axis] - window.before[axis] for axis in (0, 1)]
        rows, columns = (
            (starts[axis] < 0) | (starts[axis] + window.size[axis] > source.shape[axis + 1]) for axis in (0, 1)
        )
        values = np.where((rows[:, None] | columns)[..., None], np.maximum(result, 0), result)
        words = phrase("pads with zeros, which win over negative values, where the reference pads with minus infinity")
        yield Variant(words, {node.outputs[0]: values})


def _of_attributes(index: int, node: Node) -> Iterator[Variant]:
    if node.op in _RESIZES:
        grids = {
            (False, False): phrase("from the corners of the pixels"),
            (False, True): phrase("at half-pixel centres"),
            (True, False): phrase("with the corners aligned"),
        }
        own = bool(node.attrs.get("align_corners")), bool(node.attrs.get("half_pixel_centers"))
        for op, (aligned, centred) in itertools.product(sorted(_RESIZES, key=lambda op: op != node.op), grids):
            words = phrase("samples {0}, where the reference samples {1}", grids[aligned, centred], grids.get(own, ""))
            attrs = {**node.attrs, "align_corners": aligned, "half_pixel_centers": centred}
            yield Variant(words if op == node.op else _other_op(op, node), node=Reconfigure(index, op, attrs))
    families = (
        _POOLS,
        {*CLAMPS, "GELU", "HARD_SWISH", "LOGISTIC", "TANH"},
        {"LOG_SOFTMAX", "SOFTMAX"},
        {"MEAN", "SUM"},
    )
    for op in sorted(next((family for family in families if node.op in family), {node.op}) - {node.op}):
        yield Variant(_other_op(op, node), node=Reconfigure(index, op, node.attrs))
    if (fused := node.attrs.get("fused_activation_function", "NONE")) != "NONE":
        attrs = {**node.attrs, "fused_activation_function": "NONE"}
        yield Variant(phrase("lacks the reference's {0}", fused), node=Reconfigure(index, node.op, attrs))


def _other_op(op: str, node: Node) -> str:
    return phrase("computes {0} where the reference has {1}", op, node.op)


def _of_values(graph: Graph, node: Node, span: Span, arrays: Mapping[int, Array]) -> Iterator[tuple[str, Array]]:
    """Other outputs for one node."""
    sources = graph.activation_inputs(node)
    source, result, tensor = arrays[sources[0]], arrays[node.outputs[0]], graph.tensors[node.outputs[0]]
    if node.op not in WEIGHTED.keys() | REARRANGING and len(sources) == 1:
        yield phrase("lacks the reference's {0}", node.op), source
    if node.op == "SOFTMAX":
        axes = tensor.source_axes or tuple(range(result.ndim))
        for axis in (axis for axis in range(result.ndim - 1) if result.shape[axis] > 1):
            words = phrase(
                "normalizes along axis {0}, of length {1}, where the reference takes axis {2}, of length {3}",
                *(axes.index(axis), result.shape[axis], axes.index(result.ndim - 1), result.shape[-1]),
            )
            yield words, np.moveaxis(softmax(np.moveaxis(source, axis, -1)), -1, axis)
        yield phrase("normalizes over all axes at once"), softmax(source.reshape(len(source), -1)).reshape(source.shape)
    if node.op in BLOCK_OPS and len(span.sources) == 1:
        yield from _block_orders(node, arrays[span.sources[0]])
    if node.op == "SUB":
        yield phrase("subtracts its operands the other way round"), -result
    if node.op == "CONCATENATION" and len(sources) == len(node.inputs) <= _MOST_OPERANDS:
        for order in list(itertools.permutations(range(len(sources))))[1:]:
            joined = np.concatenate([arrays[sources[place]] for place in order], node.attrs.get("axis", 0))
            yield phrase("joins its inputs in the order {0}", ", ".join(map(str, order))), joined
    constants = [data for index in node.inputs if (data := graph.tensors[index].data) is not None]
    if (
        node.op == "ADD"
        and constants
        and constants[0].size == 1
        and 0 < (own := float(constants[0].flat[0])) <= max(_USUAL_EPSILONS)
    ):
        for epsilon in _USUAL_EPSILONS:
            yield phrase("has the epsilon {0:g} where the reference has {1:.3g}", epsilon, own), source + epsilon


def _block_orders(node: Node, source: Array) -> Iterator[tuple[str, Array]]:
    """From the layer's own input, since a reader spells the CRD order as a shuffle and then the DCR op."""
    block = int(node.attrs.get("block_size", 1))
    if source.ndim != 4:
        return
    count, rows, columns, _ = source.shape
    dcr = phrase("orders the channels as DCR, by position first, where the reference has CRD, as PixelShuffle does")
    crd = phrase("orders the channels as CRD, as PixelShuffle does, where the reference has DCR, by position first")
    if node.op == "DEPTH_TO_SPACE" and source.shape[3] % block**2 == 0:
        shape = (count, rows * block, columns * block, -1)
        yield dcr, source.reshape(count, rows, columns, block, block, -1).transpose(0, 1, 3, 2, 4, 5).reshape(shape)
        yield crd, source.reshape(count, rows, columns, -1, block, block).transpose(0, 1, 4, 2, 5, 3).reshape(shape)
    elif node.op == "SPACE_TO_DEPTH" and rows % block == columns % block == 0:
        cells = source.reshape(count, rows // block, block, columns // block, block, -1)
        shape = (count, rows // block, columns // block, -1)
        yield dcr, cells.transpose(0, 1, 3, 2, 4, 5).reshape(shape)
        yield crd, cells.transpose(0, 1, 3, 5, 2, 4).reshape(shape)
