"""Where a QDQ file gets its quantizers.

Convolutions and matrix products multiply integers. The ops between them stay in integers as long as that takes no
further rounding of note, and otherwise in float, so that a SiLU, a normalization or a masked softmax is one step from
one quantizer to the next. With `keep_wider` off, every op that has an integer form is put between quantizers.
"""

from dataclasses import replace

import numpy as np

from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.graph import Graph, Model, Node
from ruyi.engine.graph.traits import CLAMPS, JOINING, MOVING, REARRANGING, WEIGHTED
from ruyi.engine.mapper.calibrate import Calibration
from ruyi.engine.mapper.distribution import Distribution
from ruyi.engine.mapper.job import MapOptions
from ruyi.engine.mapper.onnx.prepare import HELPERS, layers_by_name, writable_layers
from ruyi.engine.mapper.target import Target
from ruyi.engine.mapper.tflite import plan as tflite
from ruyi.engine.mapper.tflite.codes import Grid
from ruyi.engine.mapper.tflite.integer_ops import floats, shares_scale
from ruyi.engine.mapper.tflite.overrides import override_of
from ruyi.engine.mapper.tflite.plan import Plan, TensorPlan
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.phrases import phrase

_MATRIX_PRODUCTS = frozenset({"BATCH_MATMUL", "FULLY_CONNECTED"})
_MULTIPLYING = _MATRIX_PRODUCTS | WEIGHTED.keys()
_WEIGHTS_OF_NOTE = 10_000


def make_plan(
    model: Model,
    calibration: Calibration,
    target: Target,
    options: MapOptions | None = None,
    samples: SampleSet | None = None,
) -> Plan:
    options, graph = options or MapOptions(), model.graph
    kind = options.activations or target.settings["activations"]
    plan = tflite.make_plan(model, calibration, target, replace(options, useful_ranges=True), samples)
    tensors = {t: replace(choice, unrounded=t in graph.inputs) for t, choice in plan.tensors.items()}
    plan = replace(plan, tensors=tensors, grid=Grid(kind == "unsigned", kind == "symmetric", options.power_of_two))
    writable = writable_layers(model)
    for name, nodes in layers_by_name(graph).items():
        main = next((node for node in nodes if node.op not in HELPERS), nodes[-1])
        precision, override = plan.precision_of(graph, main), override_of(main, options)
        asked = override.precision == "int8" or not options.keep_wider
        integer = name in writable and precision != "float" and (asked or _is_worth_integers(graph, plan, main, nodes))
        unrounded = main.op in _MATRIX_PRODUCTS and options.keep_wider and not override.range
        for tensor in (tensor for node in nodes for tensor in node.outputs if tensor in tensors):
            choice = replace(_with_table(graph, main, tensors[tensor]), from_float=not integer, unrounded=unrounded)
            tensors[tensor] = replace(choice, precision=precision) if integer else choice
    return plan


def float_notes(model: Model, plan: Plan, options: MapOptions, source: Model) -> list[Problem]:
    """What stays in float without having been asked to: layers with weights one by one, and the other ops in a list."""
    graph, problems = model.graph, []
    kinds: dict[str, None] = {}
    for nodes in layers_by_name(graph).values():
        unasked = all(override_of(node, options).precision != "float" for node in nodes)
        in_float = all(plan.precision_of(graph, node) == "float" for node in nodes)
        if not (unasked and in_float and floats(graph, nodes[-1].outputs)):
            continue
        stored = sum(
            graph.tensors[t].size for node in nodes for t in floats(graph, node.inputs) if t in graph.constants
        )
        if stored > _WEIGHTS_OF_NOTE and any(
            node.op in {*_MULTIPLYING, "GATHER"} or "LSTM" in node.op for node in nodes
        ):
            message = phrase("the weights of '{0}' ({1}) stay in float", nodes[0].name, nodes[0].source_op)
            problems.append(Problem("note", message, path=source.path, cause="cpu-fallback"))
        elif any(node.op not in MOVING for node in nodes):
            kinds[nodes[0].source_op] = None
    if kinds:
        message = phrase("these ops run in float between the quantized layers: {0}", ", ".join(sorted(kinds)))
        hint = phrase(
            "Each is more exact so. For a compiler that wants every op quantized, forbid keeping parts wider."
        )
        problems.append(Problem("note", message, hint if options.keep_wider else "", source.path, cause="kept-wider"))
    return problems


def _is_worth_integers(graph: Graph, plan: Plan, main: Node, layer: list[Node]) -> bool:
    if main.op in _MULTIPLYING:
        return True
    inner = {tensor for node in layer for tensor in node.outputs}
    sources = {tensor for node in layer for tensor in floats(graph, graph.activation_inputs(node))} - inner
    if not sources or any(plan.written_in(graph, tensor) == "float" for tensor in sources):
        return False
    if main.op in JOINING:
        return _reaches_weights(graph, main)
    if main.op in {"ADD", "MUL"}:
        return len(sources) == 2
    if main.op == "MEAN":
        return main.source_op == "GlobalAveragePool"
    return main.op in CLAMPS or (shares_scale(main, plan.target) and main.op not in {"MAXIMUM", "MINIMUM"})


def _reaches_weights(graph: Graph, join: Node) -> bool:
    """Parts that are joined only to be decoded or given out need not share a scale."""
    waiting, seen = list(join.outputs), set[int]()
    while waiting:
        for index in set(graph.consumers[waiting.pop()]) - seen:
            seen.add(index)
            if graph.nodes[index].op in _MULTIPLYING:
                return True
            if graph.nodes[index].op in MOVING | CLAMPS.keys() | {"ADD", "AVERAGE_POOL_2D", "MEAN"}:
                waiting += graph.nodes[index].outputs
    return False


def _with_table(graph: Graph, node: Node, choice: TensorPlan) -> TensorPlan:
    """An embedding's range is that of its whole table, of which the samples show only some rows."""
    table = graph.tensors[node.inputs[0]].data if node.op in REARRANGING and node.inputs else None
    if table is None or table.dtype != np.float32 or choice.pinned:
        return choice
    return replace(choice, range=Distribution.of(table, histogram=False).range())
