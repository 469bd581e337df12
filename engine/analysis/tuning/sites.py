"""The places where a plan rounds activations to 8 bits, and what each costs the result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ruyi.engine.analysis.tuning.judge import runner_for
from ruyi.engine.analysis.tuning.probe import probe, rounding
from ruyi.engine.analysis.tuning.widening import Noisy
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.graph import Graph, Model, Node
from ruyi.engine.mapper.job import MapOptions
from ruyi.engine.mapper.tflite import Plan
from ruyi.engine.mapper.tflite.integer_ops import has_kernel, shares_scale
from ruyi.engine.mapper.tflite.overrides import override_of
from ruyi.engine.mapper.tflite.scales import Scales
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress
from ruyi.engine.tasks import Task

_BLOCKS = 8
_FEWEST_FOR_GROUPS = 24
_NEGLIGIBLE = 0.01
"""Of the whole cost: a group with less is not taken apart."""
_NEARLY_ALL = 0.9
_ROOM_IN_16_BITS = 4
"""A range that was narrowed for 8 bits need not clip in 16."""


@dataclass(frozen=True, eq=False)
class Costs:
    model: Model
    of_site: dict[int, float]
    """By tensor: the cost with only this one rounded."""
    groups: list[list[int]]
    """The sites of each type of op, and of each block of the graph."""

    def cheaper_half(self) -> dict[str, float]:
        """By name."""
        sites = sorted(self.of_site, key=self.of_site.__getitem__)[: len(self.of_site) // 2]
        return {self.model.graph.tensors[site].name: self.of_site[site] for site in sites}

    def most_sensitive(self) -> set[str]:
        """The names of the sites that cost nearly all, but at least a quarter: one ruinous site hides the next."""
        sites = sorted(self.of_site, key=self.of_site.__getitem__, reverse=True)
        sums = np.cumsum([0, *map(self.of_site.__getitem__, sites)])
        count = max(int(np.searchsorted(sums, _NEARLY_ALL * sums[-1])), len(sites) // 4)
        return {self.model.graph.tensors[site].name for site in sites[:count]}


def sites_of(graph: Graph, plan: Plan) -> list[int]:
    """The tensors that are rounded to 8 bits as they are written or read, and not those that hand integers on."""
    found = []
    for tensor in plan.tensors:
        node = graph.nodes[graph.producers[tensor]] if tensor in graph.producers else None
        if plan.written_in(graph, tensor) == "int8":
            rounds = node is not None and (not _hands_on(graph, node, plan) or node.op == "AVERAGE_POOL_2D")
        else:
            rounds = any(plan.precision_of(graph, graph.nodes[index]) == "int8" for index in graph.consumers[tensor])
        if rounds:
            found.append(tensor)
    return sorted(found, key=lambda tensor: graph.producers.get(tensor, -1))


def measure_costs(
    model: Model,
    plan: Plan,
    task: Task,
    stimuli: Sequence[Stimulus],
    aside: Progress,
    main: Progress,
    effort: float,
    rough: Costs | None = None,
) -> Costs:
    """Whole op types and blocks come first. They afford more samples, so single sites only share their cost out.

    The cheaper half by a `rough` measurement of a model like this one is not measured again.
    """
    graph, scales, what = model.graph, Scales(model.graph, plan), phrase("Measuring each layer's sensitivity")
    sites, runner = sites_of(graph, plan), runner_for(model)
    changes = {site: rounding(scales.of(site, "int8")) for site in sites}
    groups = _groups(graph, sites) if len(sites) >= _FEWEST_FOR_GROUPS else []
    together = [{site: changes[site] for site in group} for group in groups]
    sums = probe(runner, task, together, stimuli, phrase("Measuring op types and blocks"), aside, effort / 4)
    idle = {
        site for group, cost in zip(groups, sums, strict=True) for site in group if cost < _NEGLIGIBLE * sum(sums) / 2
    }
    cheap = rough.cheaper_half() if rough and groups else {}
    known = {site: cheap[name] for site in sites if (name := graph.tensors[site].name) in cheap}
    tried = [site for site in sites if site not in idle and site not in known]
    alone = probe(runner, task, [{site: changes[site]} for site in tried], stimuli, what, main, effort * 3 / 4)
    costs = dict.fromkeys(sites, min(alone, default=1.0) + 1e-30) | known
    costs.update(zip(tried, alone + 1e-30, strict=True))
    for group, cost in zip(groups, sums, strict=True):
        factor = cost / sum(costs[site] for site in group)
        costs |= {site: costs[site] * factor + 1e-30 for site in group}
    return Costs(model, costs, groups)


def share_of_inputs(model: Model, plan: Plan, task: Task, stimuli: Sequence[Stimulus], progress: Progress) -> float:
    """Of the cost of all rounding. The application rounds an 8-bit input, so no wider layer makes up for it."""
    graph, scales = model.graph, Scales(model.graph, plan)
    inputs = [tensor for tensor in graph.inputs if plan.written_in(graph, tensor) == "int8"]
    groups = (inputs, [*inputs, *sites_of(graph, plan)]) if inputs else ()
    trials = [{site: rounding(scales.of(site, "int8")) for site in group} for group in groups]
    costs = probe(runner_for(model), task, trials, stimuli, phrase("Measuring"), progress, effort=0.02)
    return min(float(costs[0] / costs[1]), 1) if costs.any() and costs[1] else 0.0


def noise_sources(graph: Graph, plan: Plan, options: MapOptions, costs: Costs) -> list[Noisy]:
    """Each site that can be widened, and each group of them, which may cost less than its parts one by one."""
    reached = {site: _reach(graph, plan, options, site) for site in costs.of_site}
    sources = [Noisy(nodes, costs.of_site[site]) for site, nodes in reached.items() if nodes]
    return sources + [Noisy(frozenset().union(*(reached[site] for site in group)), 0) for group in costs.groups]


def _reach(graph: Graph, plan: Plan, options: MapOptions, site: int) -> frozenset[int]:
    """The nodes that must be 16-bit for a tensor never to be rounded to 8. Empty if one of them cannot."""
    nodes, waiting = {graph.producers[site]} if plan.written_in(graph, site) == "int8" else set(), [site]
    while waiting:
        for index in graph.consumers[waiting.pop()]:
            node = graph.nodes[index]
            if plan.precision_of(graph, node) == "int8" and index not in nodes:
                nodes.add(index)
                if _hands_on(graph, node, plan):
                    waiting += node.outputs
    if plan.target.family == "onnx":  # A node of the file has one precision, whatever it is read as.
        names = {graph.nodes[index].name for index in nodes}
        nodes = {index for index, node in enumerate(graph.nodes) if node.name in names}
    members = [graph.nodes[index] for index in nodes]
    free = all(override_of(node, options).precision is None for node in members)
    able = all(has_kernel(graph, node, "int16", plan.target) for node in members)
    return frozenset(nodes if free and able else ())


def widened(graph: Graph, plan: Plan, nodes: frozenset[int]) -> Plan:
    """With these nodes in 16-bit."""
    tensors = dict(plan.tensors)
    for node in (graph.nodes[index] for index in nodes if plan.precision_of(graph, graph.nodes[index]) == "int8"):
        for tensor in tensors.keys() & {*node.inputs, *node.outputs}:
            precision = "int16" if tensor in node.outputs else tensors[tensor].precision
            tensors[tensor] = replace(tensors[tensor], precision=precision, room=_ROOM_IN_16_BITS)
    return replace(plan, tensors=tensors)


def _hands_on(graph: Graph, node: Node, plan: Plan) -> bool:
    return shares_scale(node, plan.target) and len(graph.activation_inputs(node)) == 1


def _groups(graph: Graph, sites: list[int]) -> list[list[int]]:
    types: dict[str, list[int]] = {}
    for site in sites:
        types.setdefault(graph.nodes[graph.producers[site]].op if site in graph.producers else "", []).append(site)
    return [*types.values(), *(block.tolist() for block in np.array_split(np.array(sites), _BLOCKS))]
