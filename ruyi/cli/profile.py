"""`ruyi profile`."""

from typing import Annotated, Any

import typer

from ruyi.cli import options, output
from ruyi.engine.analysis.profiling import MemoryProfile, ModelProfile, profile_model
from ruyi.engine.debugger.session import Session
from ruyi.engine.graph import Model, format_shape
from ruyi.engine.graph.layers import Layer, layers_of
from ruyi.engine.mapper.pipeline import check_model
from ruyi.engine.mapper.target import load_target
from ruyi.engine.ops.profiles import find_profile
from ruyi.engine.support.errors import Problem


def profile(
    path: options.ModelPath,
    target: options.TargetName = None,
    arena_size: Annotated[
        int | None, typer.Option(min=0, help="Exit with 1 if TFLite Micro is estimated to need more bytes than this.")
    ] = None,
    weights: options.Weights = None,
    input_shapes: options.InputShapes = None,
    arithmetic: options.ProfileName = None,
    threads: options.Threads = 1,
    as_json: options.Json = False,
) -> None:
    """Show each layer's MACs, parameters and time, and the arena that TFLite Micro needs."""
    project = options.project_from(path, weights=weights, input_shapes=input_shapes, profile=arithmetic)
    chosen = load_target(name) if (name := target or project.target) else None
    # Where a project has a quantized model, that is the one that goes to a device.
    side = Session.open(project).sides[-1]
    model = side.model
    with output.progress_bar() as progress:
        result = profile_model(model, find_profile(side.profile).name, threads, progress)
    problems = [*(p for p in model.problems if p.severity != "error"), *result.problems]
    problems += check_model(model, chosen) if chosen else ()
    needed = result.memory.estimate.needed
    missed = arena_size is not None and needed > arena_size
    if missed:
        message = f"TFLite Micro needs an estimated {needed:,} bytes, and the arena has {arena_size:,}"
        problems.append(Problem("error", message, path=model.path, cause="arena-size"))
    output.tell_problems(problems)
    if as_json:
        records = [output.problem_record(problem, model.graph) for problem in dict.fromkeys(problems)]
        output.print_json({**_record(model, result), "problems": records})
    else:
        _print_layers(model, result)
        _print_arena(model, result.memory)
    if missed:
        raise typer.Exit(output.THRESHOLD_MISSED)


def _op(model: Model, layer: Layer) -> str:
    return layer.op if model.format == "tflite" else model.graph.nodes[layer.node].source_op or layer.op


def _record(model: Model, result: ModelProfile) -> dict[str, Any]:
    memory = result.memory
    return {
        "model": model.path,
        "layers": [
            {"name": layer.name, "op": _op(model, layer), **{f.key: f.values[layer.index] for f in result.figures}}
            for layer in result.layers
        ],
        "total": {figure.key: figure.total for figure in result.figures if figure.total is not None},
        "arena": {
            "tflm_head": memory.current.head,
            "best_head": memory.best.head,
            "lower_bound": memory.best.lower_bound,
            "offline_plan": memory.current.offline,
            "estimated_tail": memory.estimate.tail,
            "estimated_total": memory.estimate.total,
            "estimated_needed": memory.estimate.needed,
        },
    }


def _print_layers(model: Model, result: ModelProfile) -> None:
    figures = [figure for figure in result.figures if any(value is not None for value in figure.values)]
    rows = [
        [
            layer.label,
            _op(model, layer),
            ", ".join(format_shape(model.graph.tensors[tensor].source_shape) for tensor in layer.outputs[:2]),
            *(figure.text(figure.values[layer.index]) for figure in figures),
        ]
        for layer in result.layers
    ]
    total = [model.name, "", "", *(figure.text(figure.total) for figure in figures)]
    titles = ["layer", "op", "output", *(figure.title for figure in figures)]
    output.print_table(titles, [*rows, total], text_columns=3, styles=[*[""] * len(rows), "bold"])


def _print_arena(model: Model, memory: MemoryProfile) -> None:
    current, best, estimate = memory.current, memory.best, memory.estimate
    peak = layers_of(model.graph).of_node.get(-1 if best.peak_node is None else best.peak_node)
    lines = [
        ("head", current.head, "the file's offline plan" if current.offline else "the greedy plan"),
        ("best head", best.head, "write it with `ruyi export plan`" if best.head < current.head else "nothing to gain"),
        ("lower bound", best.lower_bound, f"alive at once at {peak.label}" if peak else "alive at once"),
        ("tail", estimate.tail, "estimate, for a 64-bit build with portable kernels"),
        ("total", estimate.total, "estimate"),
    ]
    if estimate.needed > estimate.total:
        lines.append(("needed", estimate.needed, "estimate: preparing the model borrows more than the head"))
    output.say("\nTFLite Micro's arena, in bytes", "bold")
    for title, size, remark in lines:
        output.say(f"{title:12}{size:>12,}  {remark}")
