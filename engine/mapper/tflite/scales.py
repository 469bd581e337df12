"""Giving each activation a scale, within TFLite's rules.

An op that only moves codes hands its input's scale on, which ties tensors into groups. Where several groups meet, as
at a CONCATENATION, they merge if that costs none of them much resolution. The others are requantized on the way in.
"""

import math
from dataclasses import dataclass

from ruyi.engine.graph import Graph, Node, Quantization
from ruyi.engine.mapper.distribution import Range
from ruyi.engine.mapper.job import Precision
from ruyi.engine.mapper.tflite.codes import activation_quantization, roomy_quantization
from ruyi.engine.mapper.tflite.integer_ops import fixed_scale, floats, shares_scale
from ruyi.engine.mapper.tflite.plan import Plan

_TOLERATED_WIDENING = math.sqrt(2)
"""Costs as much noise as rounding twice would."""
_FINEST_LOGITS = 2.0**-20
_LARGEST_GAIN = 128


@dataclass(eq=False)
class _Group:
    range: Range
    settled: Quantization | None = None
    """A scale that cannot move."""
    finest: float = math.inf
    """The narrowest range among the members that a layer computes with."""
    least_scale: float = 0.0
    merged_into: "_Group | None" = None

    def root(self) -> "_Group":
        root = self
        while root.merged_into:
            root = root.merged_into
        if root is not self:
            self.merged_into = root
        return root


class Scales:
    def __init__(self, graph: Graph, plan: Plan) -> None:
        self._graph, self._plan = graph, plan
        self._groups: dict[tuple[int, Precision], _Group] = {}
        meetings = []
        for node in graph.nodes:
            precision = plan.precision_of(graph, node)
            if precision != "float" and self._visit(node, precision):
                meetings.append((node, precision))
        for tensor in graph.outputs:
            if tensor in plan.tensors and (precision := plan.tensors[tensor].precision) != "float":
                _use(self._group(tensor, precision))
        # Outermost first, so that nested concatenations know the range that they will end up in.
        for node, precision in reversed(meetings):
            self._meet(node, precision)
        for node in graph.nodes:
            if (precision := plan.precision_of(graph, node)) != "float":
                self._avoid_absurd_ratios(node, precision)

    def of(self, tensor: int, precision: Precision) -> Quantization:
        return self._plan.grid.fitted(self._of_group(self._group(tensor, precision), precision), precision)

    def _of_group(self, group: _Group, precision: Precision) -> Quantization:
        if group.settled:
            return group.settled
        found = roomy_quantization(group.range, precision, self._plan.target.settings["headroom"][precision])
        return found if found.scale >= group.least_scale else Quantization.of(group.least_scale, found.zero_point)

    def _group(self, tensor: int, precision: Precision) -> _Group:
        if (tensor, precision) not in self._groups:
            choice = self._plan.tensors[tensor]
            settled = activation_quantization(choice.range, precision) if choice.pinned else None
            low, high = (limit * (choice.room if precision == "int16" else 1) for limit in choice.range)
            self._groups[tensor, precision] = _Group((min(low, 0), max(high, 0)), settled)
        return self._groups[tensor, precision].root()

    def _inputs(self, node: Node, precision: Precision) -> list[_Group]:
        return [self._group(tensor, precision) for tensor in node.inputs if tensor in self._plan.tensors]

    def _visit(self, node: Node, precision: Precision) -> bool:
        """Ties the node's outputs to its input. Returns whether several groups meet at it."""
        plan, inputs = self._plan, self._inputs(node, precision)
        outputs = [tensor for tensor in node.outputs if tensor in plan.tensors]
        shared = bool(outputs) and shares_scale(node, plan.target)
        if not shared or node.op == "AVERAGE_POOL_2D":
            for group in inputs:
                _use(group)
        if not shared:
            if outputs and (fixed := fixed_scale(node, precision, plan.target)):
                self._group(outputs[0], precision).settled = fixed
            return False
        pinned = next((tensor for tensor in outputs if plan.tensors[tensor].pinned), None)
        alike = bool(inputs) and all(_same(group, inputs[0]) for group in inputs)
        inherits = alike and pinned is None and len(inputs) == len(floats(self._graph, node.inputs))
        leader = outputs[0] if pinned is None else pinned
        group = inputs[0] if inherits else self._group(leader, precision)
        self._groups.update({(tensor, precision): group for tensor in outputs})
        return not inherits

    def _meet(self, node: Node, precision: Precision) -> None:
        result = self._group(node.outputs[0], precision)
        _use(result)
        for group in self._inputs(node, precision):
            if group.merged_into or group is result or group.settled:
                continue
            union = min(result.range[0], group.range[0]), max(result.range[1], group.range[1])
            finest = min(result.finest, group.finest)
            fits = not result.settled or union == result.range
            if fits and union[1] - union[0] <= _TOLERATED_WIDENING * finest:
                result.range, result.finest, group.merged_into = union, finest, result

    def _avoid_absurd_ratios(self, node: Node, precision: Precision) -> None:
        """The runtimes abort, without a message, on multipliers that only a nearly dead tensor leads to."""
        given = [tensor for tensor in node.inputs if tensor in self._plan.tensors]
        if given and node.op == "SOFTMAX":
            group, least = self._group(given[0], precision), _FINEST_LOGITS / (node.attrs["beta"] or 1)
        elif given and node.op in {"ADD", "SUB"}:
            coarsest = max(self.of(tensor, precision).scale for tensor in given)
            group, least = self._group(node.outputs[0], precision), coarsest / _LARGEST_GAIN
        else:
            return
        group.least_scale = max(group.least_scale, least)


def _use(group: _Group) -> None:
    group.finest = min(group.finest, group.range[1] - group.range[0] or math.inf)


def _same(one: _Group, other: _Group) -> bool:
    return one is other or (one.settled is not None and one.settled.same_as(other.settled))
