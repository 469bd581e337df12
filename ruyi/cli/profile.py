"""`ruyi profile`."""

from typing import Annotated, Any

import typer

from ruyi.arguments import Options, project_from
from ruyi.cli import options, output
from ruyi.engine.analysis.inspection.profiling import MemoryProfile, ModelProfile, profile_model
from ruyi.engine.formats.edgetpu.package import is_compiled
from ruyi.engine.formats.package.deployment import DEPLOYMENT
from ruyi.engine.graph import Model, format_shape
from ruyi.engine.graph.layers import Layer, layers_of
from ruyi.engine.graph.sizes import UNTOLD
from ruyi.engine.mapper.pipeline import check_model
from ruyi.engine.mapper.target import load_target
from ruyi.engine.project.building import project_target
from ruyi.engine.session.session import Session
from ruyi.engine.simulator.cost import Estimate, estimate_cost
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.results.records import problem_record


def profile(
    path: options.ModelPath,
    target: options.TargetName = None,
    arena_size: Annotated[
        int | None, typer.Option(min=0, help="Exit with 1 if TFLite Micro is estimated to need more bytes than this.")
    ] = None,
    weights: options.Weights = None,
    input_shapes: options.InputShapes = None,
    signature: options.Signature = None,
    arithmetic: options.ProfileName = None,
    threads: options.Threads = 1,
    trusted: options.Trust = False,
    as_json: options.Json = False,
) -> None:
    """Show each layer's MACs, parameters and time, and the arena that TFLite Micro needs.

    With an NNIE chip as --target, estimate its cycles, memory traffic and frame rate.
    """
    given = Options(weights=weights, input_shape=input_shapes, signature=signature, profile=arithmetic, trust=trusted)
    project = project_from(path, None, None, given)
    chosen = load_target(target) if target else None
    if chosen is None and (project.target or project.config):
        chosen = project_target(project)
    # Where a project has a quantized model, that is the one that goes to a device.
    side = Session.open(project, threads=threads).sides[-1]
    model = side.model
    if untold := [problem for problem in model.problems if problem.cause == UNTOLD]:
        raise RuyiError.from_problems("its input sizes are not fixed", untold, model.path)
    is_package = DEPLOYMENT in model.extras
    if is_package and chosen is None:
        chosen = load_target(str(model.notes.get("target")))
    with output.progress_bar() as progress:
        result = profile_model(side.simulation, progress)
    on_chip = estimate_cost(model, chosen, project.map_options) if chosen and chosen.family == "nnie" else None
    problems = [*(p for p in model.problems if p.severity != "error"), *result.problems]
    problems += check_model(model, chosen) if chosen and not (is_package and on_chip) else ()
    needed = result.memory.estimate.needed
    missed = arena_size is not None and needed > arena_size
    if missed:
        message = f"TFLite Micro needs an estimated {needed:,} bytes, and the arena has {arena_size:,}"
        problems.append(Problem("error", message, path=model.path, cause="arena-size"))
    output.tell_problems(problems)
    if as_json:
        records = [problem_record(problem, model.graph) for problem in dict.fromkeys(problems)]
        record = _record(model, result)
        output.print_json({**(_with_estimates(record, on_chip) if on_chip else record), "problems": records})
    elif on_chip:
        _print_estimates(model, on_chip)
    else:
        _print_layers(model, result)
        if arena_size is not None or not (is_compiled(model) or (chosen and chosen.family == "edgetpu")):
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


def _estimate_record(estimate: Estimate) -> dict[str, Any]:
    figures = {key: getattr(estimate, key) for key in ("cycles", "ddr_bytes", "utilisation", "bound")}
    figures["estimated_ms"] = estimate.milliseconds
    return {"device": estimate.device, **(figures if estimate.device == "nnie" else dict.fromkeys(figures))}


def _with_estimates(record: dict[str, Any], net: Estimate) -> dict[str, Any]:
    layers = list(record["layers"])
    for segment in net.parts:
        for layer in segment.parts:
            layers[layer.index] = {**layers[layer.index], "segment": segment.index, **_estimate_record(layer)}
    segments = [{"layers": len(part.parts), "macs": part.macs, **_estimate_record(part)} for part in net.parts]
    total = {"target": net.chip.name, "macs": net.macs, **_estimate_record(net)}
    total["frames_per_second"] = net.frames_per_second
    return {**record, "layers": layers, "segments": segments, "estimate": total}


def _estimate_cells(estimate: Estimate) -> list[str]:
    if not estimate.cycles:
        return [f"{estimate.macs:,}", "", "", "", "", "CPU" if estimate.device == "cpu" else ""]
    figures = [f"{number:,}" for number in (estimate.macs, estimate.cycles, estimate.ddr_bytes)]
    return [*figures, f"{estimate.utilisation:.0%}", f"{estimate.milliseconds:.3f}", estimate.bound or ""]


def _print_estimates(model: Model, net: Estimate) -> None:
    layers, rows, levels = layers_of(model.graph).layers, [], []
    for segment in net.parts:
        rows += [
            [layers[one.index].label, _op(model, layers[one.index]), *_estimate_cells(one)] for one in segment.parts
        ]
        rows.append([segment.name, segment.device.upper(), *_estimate_cells(segment)])
        levels += [*["ok"] * len(segment.parts), "title"]
    titles = ["layer", "op", "MACs", "cycles", "DDR bytes", "utilisation", "ms", "bound"]
    output.print_table(titles, rows, text_columns=2, levels=levels)
    cores = "its one core" if net.chip.cores == 1 else f"its {net.chip.cores} cores"
    rate = f"{net.milliseconds:.3g} ms a frame, {net.frames_per_second or 0:,.0f} frames a second on {cores}"
    output.say(f"\nEstimate for {net.chip.name}: {rate if net.cycles else 'no layer runs on the engine'}.", "bold")
    cpu = "; CPU layers are not timed" if any(part.device == "cpu" for part in net.parts) else ""
    output.say(f"These are estimates, not measurements{cpu}. A layer without cycles is merged with its neighbour.")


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
    output.print_table(titles, [*rows, total], text_columns=3, levels=[*["ok"] * len(rows), "title"])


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
