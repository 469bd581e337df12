"""`ruyi info`."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from itertools import groupby
from typing import Any

from ruyi.arguments import Options, project_from
from ruyi.cli import options, output, vendor_info
from ruyi.engine.formats.edgetpu.package import CUSTOM_OP as EDGE_TPU_OP
from ruyi.engine.formats.nnie.wk import read_wk
from ruyi.engine.formats.package.deployment import DEPLOYMENT, Port, deployment_of
from ruyi.engine.graph import Model, Tensor, format_shape
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.graph.sizes import UNTOLD, format_sizes
from ruyi.engine.graph.traits import SELF_QUANTIZING
from ruyi.engine.interpreter.program import unsupported_ops
from ruyi.engine.mapper.nnie.placement import USER_CODE
from ruyi.engine.mapper.pipeline import check_model
from ruyi.engine.mapper.target import load_target
from ruyi.engine.ops.resolver import AllOpsResolver
from ruyi.engine.project.studio import import_studio, is_studio_project
from ruyi.engine.session.diagnosis.diagnosing import static_problems
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import Problem
from ruyi.results.records import problem_record, tensor_record


def info(
    path: options.ModelPath,
    target: options.TargetName = None,
    weights: options.Weights = None,
    input_shapes: options.InputShapes = None,
    signature: options.Signature = None,
    as_json: options.Json = False,
) -> None:
    """Describe a model, a .wk or a RuyiStudio project. With --target, list all that would keep it off that target."""
    if path.suffix.lower() == ".wk":
        vendor_info.describe_wk(read_wk(path), target, as_json)
        return
    studio = import_studio(path) if is_studio_project(path) else None
    project = project_from(path, None, None, Options(weights=weights, input_shape=input_shapes, signature=signature))
    if studio is not None:
        project = studio.require_project()
        project = replace(project, reference=None, candidate=None) if project.config else project
    # Describing a project is no reason to run its code.
    model = Session.open(replace(project, plugins={})).reference.model
    # Without samples, a guess at the open sizes serves for a description. A target's limits need the real ones.
    if not (target or project.target):
        model = replace(model, problems=tuple(problem for problem in model.problems if problem.cause != UNTOLD))
    chosen = load_target(target) if (target := target or project.target) else None
    missing = _missing_ops(model, project.plugins, for_nnie=chosen is not None and chosen.family == "nnie")
    problems = [*project.problems, *model.problems, *missing, *static_problems(model)]
    problems += check_model(model, chosen) if chosen else ()
    problems = list(dict.fromkeys(problem.at(model.path) for problem in problems))
    nodes = _node_records(model)
    if as_json:
        output.print_json(
            {
                "format": model.format,
                "inputs": [_input_record(tensor, model) for tensor in model.inputs],
                "outputs": [tensor_record(tensor) for tensor in model.outputs],
                "nodes": nodes,
                **({"signatures": model.signatures} if model.signatures else {}),
                "problems": [problem_record(problem, model.graph) for problem in problems],
                **({"segments": _segment_records(model)} if DEPLOYMENT in model.extras else {}),
                **({"files": vendor_info.studio_records(studio)} if studio else {}),
            }
        )
        return
    if studio is not None:
        vendor_info.print_studio(studio)
        problems = [problem for problem in problems if problem not in project.problems]
    is_quantized = model.is_quantized or any(node["op"] in SELF_QUANTIZING for node in nodes)
    output.say(f"{model.name}: {model.format}, {'quantized' if is_quantized else 'float'}, {len(nodes)} nodes", "bold")
    for role, tensors in (("input", model.inputs), ("output", model.outputs)):
        for tensor in tensors:
            steps = f", {tensor.quantization.describe()}" if tensor.quantization else ""
            output.say(f"{role:7}{tensor.name}: {_described(tensor, model)}{steps}")
    counts = Counter(node["op"] for node in nodes).most_common()
    output.say("ops    " + ", ".join(f"{op} {count}" for op, count in counts))
    for number, segment in enumerate(_segment_records(model) if DEPLOYMENT in model.extras else ()):
        reads, writes = (
            ", ".join(f"{port['name']} ({format_shape(port['shape'])} {port['type']})" for port in segment[side])
            for side in ("inputs", "outputs")
        )
        output.say(f"segment {number} on the {segment['device'].upper()}: {reads} -> {writes}")
    output.say_problems(problems, target)


def _input_record(tensor: Tensor, model: Model) -> dict[str, Any]:
    sizes = model.open_sizes.in_file.get(tensor.name) if model.open_sizes else None
    return tensor_record(tensor) | ({"dimensions": sizes} if sizes else {})


def _described(tensor: Tensor, model: Model) -> str:
    if tensor.is_open:
        return f"{tensor.type_name}, with sizes that depend on the values"
    if model.open_sizes and (sizes := model.open_sizes.in_file.get(tensor.name)):
        return f"{format_sizes(sizes)} {tensor.type_name}, shown at {format_shape(tensor.source_shape)}"
    return tensor.describe()


def _missing_ops(model: Model, plugins: Collection[str], *, for_nnie: bool) -> list[Problem]:
    resolver, notes = AllOpsResolver(), []
    by_op: dict[str, bool] = {}
    for node in model.graph.nodes:
        has_plugin = any(name in plugins for name in (node.name, node.source_op, node.op))
        by_op[node.op] = by_op.get(node.op, True) and has_plugin
    if EDGE_TPU_OP in by_op:
        message = "its compiled part runs only on an Edge TPU"
        notes.append(Problem("note", message, "To run it here, open it with the model that it was compiled from."))
    for op in sorted(op for op in USER_CODE if for_nnie and by_op.get(op) is False and resolver.find(op) is None):
        by_op[op] = True
        notes.append(
            Problem("note", f"the board's program computes its {op} layers", "To simulate them, add a plugin.")
        )
    for op in (EDGE_TPU_OP, *(op for op, provided in by_op.items() if provided)):
        resolver.add_custom(op, lambda: None)
    return [*unsupported_ops(model, resolver), *notes]


def _segment_records(model: Model) -> list[dict[str, Any]]:
    def records(ports: tuple[Port, ...]) -> list[dict[str, Any]]:
        return [{"name": p.name, "shape": (p.count, p.channels, p.height, p.width), "type": p.type} for p in ports]

    return [
        {"device": part.device, "inputs": records(part.inputs + part.boxes), "outputs": records(part.outputs)}
        for part in deployment_of(model).segments
    ]


def _node_records(model: Model) -> list[dict[str, Any]]:
    """The file's own nodes: a TFLite op each, or else a source layer each."""
    graph = model.graph
    if model.format == "tflite":
        return [{"name": node.name, "op": node.op} for node in graph.nodes]
    layers = (
        {"name": layer.name, "op": graph.nodes[layer.node].source_op or layer.op} for layer in layers_of(graph).layers
    )
    # Each of a dynamic quantizer's results is a layer of its own.
    return [node for node, _ in groupby(layers)] if model.format == "onnx" else list(layers)
