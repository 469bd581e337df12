"""Every choice that quantizing depends on, as data that can be changed and quantized again."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ruyi.engine.formats.inputs import SampleSet, Stimulus
from ruyi.engine.formats.inputs.preprocessing import ImageSlot
from ruyi.engine.graph import Array, Graph, Model, Node
from ruyi.engine.graph.gains import SMOOTHED
from ruyi.engine.graph.traits import WEIGHTED
from ruyi.engine.mapper.calibrate import Calibration
from ruyi.engine.mapper.distribution import Distribution, Range
from ruyi.engine.mapper.job import PRECISIONS, MapOptions, Method, Precision
from ruyi.engine.mapper.target import Target
from ruyi.engine.mapper.tflite.codes import Grid
from ruyi.engine.mapper.tflite.integer_ops import DETECTIONS, floats, has_kernel, shares_scale
from ruyi.engine.mapper.tflite.overrides import override_of
from ruyi.engine.mapper.useful import is_sentinel, useful_range
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.phrases import phrase

_ENDLESS = 1e30
"""A pad value beyond this stands for infinity, as before a max pool."""


@dataclass(frozen=True)
class TensorPlan:
    precision: Precision
    """Its layer computes at this precision, or in float where TFLite has no such kernel."""
    range: Range
    pinned: bool = False
    """Use just this range. Otherwise the tensor may take its scale from one that an op ties it to."""
    from_float: bool = False
    """Its node computes in float even though it has an integer kernel."""
    unrounded: bool = False
    """Its node multiplies integers and gives the sums as floats, as onnxruntime's matrix products can."""
    room: float = 1.0
    """Widens the range of its 16-bit form alone, so that a reader in 8 bits loses no resolution."""


@dataclass(frozen=True, eq=False)
class WeightCodes:
    codes: Array
    """int8, in the shape of the float weights."""
    scales: Array
    """One, or one for each output channel. A scale that would let the accumulator overflow is still raised."""


@dataclass(frozen=True, eq=False)
class Plan:
    """Indices are those of the prepared float model."""

    target: Target
    tensors: Mapping[int, TensorPlan]
    per_channel: bool = True
    input_means: Mapping[int, Array] = field(default_factory=dict)
    """By node. With them, its bias makes up for the average error of its weight codes."""
    weights: Mapping[int, WeightCodes] = field(default_factory=dict)
    """By node: codes to use in place of the nearest ones."""
    biases: Mapping[int, Array] = field(default_factory=dict)
    """By node: real values to use in place of its bias, as they are."""
    grid: Grid = field(default_factory=Grid)
    whole_activations: bool = False
    """A hard swish that is spelled out becomes one TFLite op, which rounds once."""

    def with_tensor(self, tensor: int, choice: TensorPlan) -> "Plan":
        return replace(self, tensors={**self.tensors, tensor: choice})

    def wanted(self, node: Node) -> Precision:
        """That of its result or, for an op such as ARG_MAX, of its input."""
        planned = (self.tensors[tensor] for tensor in (*node.outputs, *node.inputs) if tensor in self.tensors)
        return next((choice.precision for choice in planned), "float")

    def precision_of(self, graph: Graph, node: Node) -> Precision:
        """What the node will compute in."""
        wanted = self.wanted(node)
        from_float = any(self.tensors[tensor].from_float for tensor in node.outputs if tensor in self.tensors)
        return wanted if has_kernel(graph, node, wanted, self.target) and not from_float else "float"

    def written_in(self, graph: Graph, tensor: int) -> Precision:
        """How the tensor is stored. A reader at another precision gets a conversion."""
        choice = self.tensors.get(tensor)
        if choice is None or choice.unrounded:
            return "float"
        if tensor in graph.producers:
            return self.precision_of(graph, graph.nodes[graph.producers[tensor]])
        return choice.precision


def make_plan(
    model: Model,
    calibration: Calibration,
    target: Target,
    options: MapOptions | None = None,
    samples: SampleSet | None = None,
) -> Plan:
    """With the samples, an image input gets the range from black to white, whatever the pictures held."""
    graph, options, base = model.graph, options or MapOptions(), target.settings["precision"]
    distributions = {**calibration.distributions, **_image_extremes(model, samples)}

    def planned(tensor: int, precision: Precision, method: Method) -> TensorPlan:
        values = distributions[tensor]
        if precision == "int8":
            limits = values.range(method, options.percentile)
            return TensorPlan(precision, useful_range(graph, tensor, limits) if options.useful_ranges else limits)
        limit = values.magnitude(method, options.percentile, bits=16)
        return TensorPlan(precision, (max(min(values.low, 0.0), -limit), min(max(values.high, 0.0), limit)))

    def for_input(tensor: int) -> TensorPlan:
        pictured = distributions[tensor] is not calibration.distributions[tensor]
        return replace(planned(tensor, base, "minmax" if pictured else options.method), pinned=True)

    def is_ignored_padding(tensor: int) -> bool:
        pooled = all(graph.nodes[index].op == "MAX_POOL_2D" for index in graph.consumers[tensor])
        low, high = distributions[tensor].range()
        return -low > _ENDLESS or (options.useful_ranges and pooled and is_sentinel((low, high)))

    tensors = {tensor: for_input(tensor) for tensor in floats(graph, graph.inputs)}
    for node in graph.nodes:
        override = override_of(node, options)
        precision = override.precision or _usual_precision(graph, node, tensors, target)
        for tensor in node.outputs:
            if tensor not in distributions:
                continue
            tensors[tensor] = planned(tensor, precision, override.method or options.method)
            if node.op == "PADV2" and node.inputs[0] in tensors and is_ignored_padding(tensor):
                tensors[tensor] = TensorPlan(precision, tensors[node.inputs[0]].range)
            if (override.range or override.method) and not graph.tensors[tensor].internal:
                tensors[tensor] = TensorPlan(precision, override.range or tensors[tensor].range, pinned=True)
        if node.op == "SOFTMAX" and node.inputs[0] in tensors:
            tensors.update(_roomier_logits(graph, node.inputs[0], tensors, distributions))
        if node.op == "LOG" and options.keep_wider and _loses_its_guard(graph, node.inputs[0], distributions, options):
            tensors[node.inputs[0]] = replace(tensors[node.inputs[0]], from_float=True)
    return _with_whole_float_layers(graph, Plan(target, tensors, options.per_channel, calibration.input_means))


def _loses_its_guard(graph: Graph, tensor: int, distributions: Mapping[int, Distribution], options: MapOptions) -> bool:
    """In log(1 + x), rounding the sum to 0 gives minus infinity, which each runtime quantizes in its own way."""
    if tensor not in graph.producers or tensor not in distributions:
        return False
    node, values = graph.nodes[graph.producers[tensor]], distributions[tensor]
    is_guard = node.op in {"ADD", "MAXIMUM"} and not graph.constants.isdisjoint(node.inputs)
    return is_guard and not override_of(node, options).precision and values.low < values.high / 255


def float_notes(model: Model, plan: Plan, options: MapOptions, source: Model) -> list[Problem]:
    """One note for each op that stays in float though nobody asked for that. Places are those of `source`."""
    graph = model.graph
    left: dict[tuple[str, Precision], list[Node]] = {}
    for node in graph.nodes:
        asked = override_of(node, options).precision == "float" or plan.wanted(node) == "float"
        if not asked and _lacks_kernel(graph, node, plan):
            left.setdefault((node.op, plan.wanted(node)), []).append(node)
    places = {node.name: index for index, node in enumerate(source.graph.nodes)}
    logged = (node.inputs[0] for node in graph.nodes if node.op == "LOG")
    guards = [graph.tensors[at].name for at in logged if at in plan.tensors and plan.tensors[at].from_float]
    notes = [
        replace(float_note(nodes[0], precision, len(nodes) - 1), path=source.path, node=places.get(nodes[0].name))
        for (_, precision), nodes in left.items()
    ]
    if guards:
        message = phrase("'{0}' stays in float, since rounding it to 0 would make its logarithm infinite", guards[0])
        notes.append(Problem("note", message, path=source.path, cause="kept-wider"))
    return notes


def float_note(node: Node, precision: Precision, others: int = 0) -> Problem:
    more = phrase(" and {0} more", others) if others else ""
    message = phrase("{0} has no {1} kernel and stays in float (layer '{2}'{3})", node.op, precision, node.name, more)
    hint = phrase("It runs between a DEQUANTIZE and a QUANTIZE; for an integer-only device, replace the layer.")
    return Problem("note", message, hint, line=node.line, cause="cpu-fallback")


def _usual_precision(graph: Graph, node: Node, tensors: Mapping[int, TensorPlan], target: Target) -> Precision:
    base: Precision = target.settings["precision"]
    readers = {graph.nodes[index].op for tensor in node.outputs for index in graph.consumers[tensor]}
    # A sigmoid needs so narrow a range that its input may be rounded once more.
    if node.op == DETECTIONS or (node.name.endswith(SMOOTHED) and readers != {"LOGISTIC"}):
        return "float"
    given = [tensors[tensor].precision for tensor in node.inputs if tensor in tensors]
    if not given or not shares_scale(node, target) or node.op.endswith("POOL_2D"):
        return base
    # Moving values about must not undo the precision that they were computed in.
    return min(given, key=PRECISIONS.index)


def _lacks_kernel(graph: Graph, node: Node, plan: Plan) -> bool:
    has_floats = bool(floats(graph, node.inputs + node.outputs))
    return has_floats and not has_kernel(graph, node, plan.wanted(node), plan.target)


def _with_whole_float_layers(graph: Graph, plan: Plan) -> Plan:
    """A layer that is spelt out in several ops and needs float for one gets it for all.

    What passes between them, such as a normalization's sum of squares, spans too much for integers.
    """
    layers = {n.name for n in graph.nodes if _lacks_kernel(graph, n, plan) and not shares_scale(n, plan.target)}
    nodes = (node for node in graph.nodes if node.name in layers and node.op not in WEIGHTED)
    parts = (node for node in nodes if not _lacks_kernel(graph, node, plan))
    written = (tensor for node in parts for tensor in node.outputs if tensor in plan.tensors)
    return replace(plan, tensors={**plan.tensors, **{t: replace(plan.tensors[t], from_float=True) for t in written}})


def _roomier_logits(
    graph: Graph, tensor: int, tensors: Mapping[int, TensorPlan], distributions: Mapping[int, Distribution]
) -> dict[int, TensorPlan]:
    """The largest logit decides a softmax, and a few samples seldom show how large it gets: leave room above it."""
    if not (rows := distributions[tensor].count / max(graph.tensors[tensor].shape[-1:], default=1)):
        return {}
    while tensor in graph.producers and (node := graph.nodes[graph.producers[tensor]]).op in {"RESHAPE", "SQUEEZE"}:
        tensor = node.inputs[0]
    choice = tensors[tensor]
    low, high = choice.range
    return {} if choice.pinned else {tensor: replace(choice, range=(low, high + (high - low) / math.sqrt(rows)))}


def _image_extremes(model: Model, samples: SampleSet | None) -> dict[int, Distribution]:
    graph = model.graph
    slot = next((slot for slot, tensor in enumerate(model.inputs) if ImageSlot.of(tensor)), None)
    if samples is None or not samples.has_images or slot is None or model.inputs[slot].dtype != np.float32:
        return {}
    first, stretched = samples.samples[0], replace(samples.preprocessing, resize="stretch")
    pictures = (np.full((1, 1, 3), level, np.uint8) for level in (0, 255))
    values = [Stimulus(first.name, first.path, stretched, picture).inputs(model)[slot] for picture in pictures]
    return {graph.inputs[slot]: Distribution.of(np.stack(values), histogram=False)}
