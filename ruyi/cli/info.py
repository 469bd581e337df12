"""`ruyi info`."""

from collections import Counter
from typing import Any

from ruyi.cli import options, output
from ruyi.engine.debugger.session import Session
from ruyi.engine.graph import Model
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.interpreter.program import unsupported_ops
from ruyi.engine.mapper.pipeline import check_model
from ruyi.engine.mapper.target import load_target
from ruyi.engine.ops.resolver import AllOpsResolver


def info(
    path: options.ModelPath,
    target: options.TargetName = None,
    weights: options.Weights = None,
    input_shapes: options.InputShapes = None,
    as_json: options.Json = False,
) -> None:
    """Describe a model. With --target, list all that would keep it off that target."""
    project = options.project_from(path, weights=weights, input_shapes=input_shapes)
    model = Session.open(project).reference.model
    problems = [*project.problems, *model.problems, *unsupported_ops(model, AllOpsResolver())]
    if target := target or project.target:
        problems += check_model(model, load_target(target))
    problems = list(dict.fromkeys(problem.at(model.path) for problem in problems))
    nodes = _node_records(model)
    if as_json:
        output.print_json(
            {
                "format": model.format,
                "inputs": [output.tensor_record(tensor) for tensor in model.inputs],
                "outputs": [output.tensor_record(tensor) for tensor in model.outputs],
                "nodes": nodes,
                "problems": [output.problem_record(problem, model.graph) for problem in problems],
            }
        )
        return
    output.say(
        f"{model.name}: {model.format}, {'quantized' if model.is_quantized else 'float'}, {len(nodes)} nodes", "bold"
    )
    for role, tensors in (("input", model.inputs), ("output", model.outputs)):
        for tensor in tensors:
            steps = f", {tensor.quantization.describe()}" if tensor.quantization else ""
            output.say(f"{role:7}{tensor.name}: {tensor.describe()}{steps}")
    counts = Counter(node["op"] for node in nodes).most_common()
    output.say("ops    " + ", ".join(f"{op} {count}" for op, count in counts))
    for problem in problems:
        output.say(f"{problem.severity}: {problem}", output.STYLES[problem.severity])
    if target and not problems:
        output.say(f"Nothing keeps it off {target}.")


def _node_records(model: Model) -> list[dict[str, Any]]:
    """The file's own nodes: a TFLite op each, or else a source layer each."""
    graph = model.graph
    if model.format == "tflite":
        return [{"name": node.name, "op": node.op} for node in graph.nodes]
    return [
        {"name": layer.name, "op": graph.nodes[layer.node].source_op or layer.op} for layer in layers_of(graph).layers
    ]
