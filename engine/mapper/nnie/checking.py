"""Everything about a net that the chip, or the vendor's mapper, would object to."""

from collections.abc import Container, Iterator
from dataclasses import replace

from ruyi.engine.formats.caffe import CaffeLayer
from ruyi.engine.formats.caffe.network import shapes_in
from ruyi.engine.formats.inputs.preprocessing import ImageSlot
from ruyi.engine.formats.nnie.naming import frame_shape
from ruyi.engine.graph import OMITTED, Graph, Model, Node, Shape
from ruyi.engine.graph.layers import Layer, layers_of
from ruyi.engine.graph.traits import CONVOLUTIONS, ROI_OPS, WEIGHTED
from ruyi.engine.mapper.job import MapOptions
from ruyi.engine.mapper.nnie.placement import (
    RECURRENT_OPS,
    REPORT,
    Placement,
    caffe_layers,
    has_mark,
    nodes_of,
    place,
    reported_tensors,
    source_names,
)
from ruyi.engine.mapper.nnie.segment import NNIE, Cut, cut, limit_problems
from ruyi.engine.mapper.nnie.settings import Settings, settings_of
from ruyi.engine.mapper.target import Target
from ruyi.engine.support.errors import Problem, Severity

_TO_CPU = "or end the layer's name with _cpu."
_MANY_GROUPS = 16
"""AlexNet's three layers of two groups map in no time."""
_WINDOW_ATTRS = ("stride_h", "stride_w", "dilation_h_factor", "dilation_w_factor", "filter_height", "filter_width")


def check(model: Model, target: Target, options: MapOptions | None = None) -> list[Problem]:
    """Errors stop the mapping. A layer that the engine lacks is a warning, since the CPU can take it."""
    if model.is_quantized:
        hint = "Give the float model that it was made from."
        return [Problem("error", "the model is quantized already", hint, model.path, cause="not-float")]
    options, settings, graph = options or MapOptions(), settings_of(model), model.graph
    placement, declared = place(model, target, options), caffe_layers(model)
    problems = [*_input_problems(model, target, settings), *_composed_ops(graph, placement, target)]
    problems += _grouped(graph, placement, target, declared)
    for layer in layers_of(graph).layers:
        found = list(_layer_problems(graph, layer, placement, target, settings, layer.name in declared))
        if layer.name in declared:
            found += _prototxt_problems(graph, layer, declared[layer.name], placement.on_cpu(graph, layer))
        problems += [replace(problem, line=graph.nodes[layer.node].line, node=layer.node) for problem in found]
    graph = replace(graph, outputs=tuple(dict.fromkeys((*graph.outputs, *reported_tensors(graph, placement)))))
    cuts = cut(graph, placement)
    problems += [*limit_problems(graph, cuts, target), *_name_problems(graph, cuts, target)]
    problems += _idle_choices(graph, options, settings)
    return sorted((replace(problem, path=model.path) for problem in problems), key=lambda problem: problem.line or 0)


def _limit(message: str, hint: str, severity: Severity = "error") -> Problem:
    return Problem(severity, message, hint, cause="target-limit")


def _input_problems(model: Model, target: Target, settings: Settings) -> Iterator[Problem]:
    smallest, largest = target.settings["limits"]["image_sides"]
    for tensor in model.inputs:
        if (image := (settings.images or {}).get(tensor.name)) is None:
            continue
        slot, about = ImageSlot.of(tensor), f"input '{tensor.name}' ({tensor.describe()})"
        if slot is None:
            yield _limit(f"{about} is no image of 1 or 3 channels", "Give it as a tensor, with [image_type] 0.")
            continue
        if not smallest <= min(slot.height, slot.width) <= max(slot.height, slot.width) <= largest:
            hint = "Change its size, or give it as a tensor, with [image_type] 0."
            yield _limit(f"{about} must have sides of {smallest} to {largest} pixels", hint)
        odd = slot.width % 2 or (image.type == "YVU420SP" and slot.height % 2)
        if image.type != "U8" and (odd or slot.channels != 3):
            sides = "even sides" if image.type == "YVU420SP" else "an even width"
            yield _limit(f"{about} needs 3 channels and {sides} to be {image.type}", "Use [image_type] 1.")


def _composed_ops(graph: Graph, placement: Placement, target: Target) -> Iterator[Problem]:
    for op, formula in target.settings["layers"]["composed"].items():
        users = [
            layer
            for layer in layers_of(graph).layers
            if not placement.on_cpu(graph, layer)
            and any(op in {node.op, node.attrs.get("fused_activation_function")} for node in nodes_of(graph, layer))
        ]
        if users:
            message = f"NNIE has no {op}, which {len(users)} layers use, '{users[0].name}' first"
            hint = f"It is simulated as one step. For the vendor's mapper, the Caffe export writes {formula}."
            yield Problem("warning", message, hint, node=users[0].node, cause="unsupported-op")


def _grouped(graph: Graph, placement: Placement, target: Target, declared: Container[str]) -> Iterator[Problem]:
    """Only in a prototxt: the Caffe export chooses DepthwiseConv by itself."""
    layers = (one for one in layers_of(graph).layers if one.name in declared and not placement.on_cpu(graph, one))
    limit = target.settings["limits"]["group"]
    groups = {layer: count for layer in layers if 1 < (count := _groups(graph, graph.nodes[layer.node])) <= limit}
    if sum(groups.values()) >= _MANY_GROUPS:
        first = next(iter(groups))
        message = (
            f"the vendor's mapper splits each grouped Convolution into one layer for each group, which can take "
            f"hours: here {sum(groups.values()):,} in place of {len(groups)}, '{first.name}' first"
        )
        hint = "Where each channel is a group, change the type to DepthwiseConv and remove `group`."
        yield Problem(
            "warning", message, hint, line=graph.nodes[first.node].line, node=first.node, cause="target-limit"
        )


def _layer_problems(
    graph: Graph, layer: Layer, placement: Placement, target: Target, settings: Settings, in_prototxt: bool
) -> Iterator[Problem]:
    limits, about = target.settings["limits"], f"layer '{layer.name}'"
    if lack := placement.unsupported.get(layer.name):
        instead = target.settings["layers"]["instead"].get(lack)
        hint = "For the vendor's mapper, mark it as Custom" if in_prototxt else "The board's program has to compute it"
        hint += f", or use {instead}." if instead else "."
        yield Problem("warning", f"NNIE has no {lack}, so {about} runs on the CPU", hint, cause="unsupported-op")
    if placement.on_cpu(graph, layer):
        return
    # Nets that run on boards reshape to wider blobs than other layers take.
    for index in () if layer.op in {"RESHAPE", "TRANSPOSE"} else (*layer.inputs, *layer.outputs):
        shape, name = frame_shape(graph, graph.tensors[index]), graph.tensors[index].name
        if len(graph.tensors[index].shape) == 4 and shape[-1] > limits["width"]:
            message = f"{about}: '{name}' is {shape[-1]} wide, and the limit is {limits['width']}"
            yield _limit(message, f"Make it narrower, {_TO_CPU}")
            break
    for node in nodes_of(graph, layer):
        if (largest := _largest_window_number(graph, node)) > limits["window"]:
            message = f"{about} has a kernel, stride or pad of {largest}, and the limit is {limits['window']}"
            yield _limit(message, f"Split it into smaller steps, {_TO_CPU}")
        if node.op in ROI_OPS and (count := graph.tensors[node.outputs[0]].shape[0]) > settings.max_rois:
            message = f"{about} is given {count} boxes, but the package allows {settings.max_rois} a frame"
            yield _limit(message, "Raise [max_roi_frame_cnt], or keep fewer proposals.", "warning")
        if node.op in RECURRENT_OPS and (steps := _steps(graph, node)) > settings.max_steps:
            message = f"{about} runs {steps} steps, but the package allows {settings.max_steps}"
            yield _limit(message, "Raise [recurrent_tmax], which goes up to 1024, or shorten the sequence.")
    main = graph.nodes[layer.node]
    if renamed := target.settings["layers"]["renamed"].get(main.source_op):
        message = f"{about} is a {main.source_op}, which NNIE calls {renamed}"
        yield _limit(message, "For the vendor's mapper, change its type; Mark does so.", "warning")
    elif (groups := _groups(graph, main)) > limits["group"]:
        message = f"{about} has {groups} groups, and the limit is {limits['group']}"
        yield _limit(message, f"Use DepthwiseConv, {_TO_CPU}")


def _input_shape(graph: Graph, node: Node, slot: int) -> Shape:
    """Empty where a damaged file lacks the input, which preparing the node reports."""
    return graph.tensors[node.inputs[slot]].shape if slot < len(node.inputs) and node.inputs[slot] != OMITTED else ()


def _steps(graph: Graph, node: Node) -> int:
    time_major = node.attrs.get("time_major", node.op.startswith("SEQUENCE"))
    return (*_input_shape(graph, node, 0), 1, 1)[0 if time_major else 1]


def _largest_window_number(graph: Graph, node: Node) -> int:
    numbers = [*(node.attrs.get(name, 1) for name in _WINDOW_ATTRS), *node.attrs.get("pads", ())]
    if node.op in CONVOLUTIONS:
        numbers += _input_shape(graph, node, WEIGHTED[node.op].weights)[1:3]
    return int(max(numbers))


def _groups(graph: Graph, node: Node) -> int:
    if node.op != "CONV_2D" and (node.op, node.source_op) != ("DEPTHWISE_CONV_2D", "Convolution"):
        return 1
    channels, depth = ((1, *_input_shape(graph, node, slot))[-1] for slot in (0, 1))
    return channels // max(depth, 1) if node.op == "CONV_2D" else channels


def _prototxt_problems(graph: Graph, layer: Layer, source: CaffeLayer, on_cpu: bool) -> Iterator[Problem]:
    about, block = f"layer '{source.name}'", source.message.message
    if source.type == "Custom":
        shapes = shapes_in(block("custom_param"))
        if len(shapes) != len(source.tops) or not all(shape and all(shape) for shape in shapes):
            read = any(graph.consumers[tensor] for tensor in layer.outputs)
            hint = "Give custom_param one shape for each top, with no zeros."
            yield _limit(f"Custom {about} does not state its shapes", hint, "error" if read else "warning")
        if any(top.endswith(REPORT) for top in source.tops):
            yield _limit(f"Custom {about} has a top marked {REPORT}", "Remove the mark: the CPU has that blob anyway.")
    if source.type == "Proposal" and len(source.tops) != 1:
        yield _limit(f"Proposal {about} has {len(source.tops)} tops", "The vendor's mapper takes one.", "warning")
    if on_cpu:
        return
    pooling = block("pooling_param")
    if source.type == "Pooling" and ("ceil_mode" in pooling or "round_mode" in pooling):
        hint = "It is simulated as written. For the vendor's mapper, remove the field and check the output's size."
        yield _limit(f"{about} sets how it rounds, but NNIE's pooling always rounds up", hint, "warning")
    reshape = block("reshape_param")
    if (
        source.type == "Reshape"
        and not reshape.integer("axis", 0)
        and reshape.message("shape").integers("dim")[:1] != [0]
    ):
        yield _limit(f"{about} names a batch size", "For the vendor's mapper, write its first dim as 0.", "warning")


def _name_problems(graph: Graph, cuts: list[Cut], target: Target) -> Iterator[Problem]:
    most = target.settings["limits"]["name_bytes"]
    seen: dict[bytes, str] = {}
    for segment in cuts:
        for tensor in (*segment.inputs, *segment.outputs) if segment.device == NNIE else ():
            name = graph.tensors[tensor].name
            if (other := seen.setdefault(name.encode("utf-8", "replace")[:most], name)) != name:
                message = f"'{other}' and '{name}' are one name on the board, which keeps {most} bytes"
                node = graph.producers.get(tensor)
                line = None if node is None else graph.nodes[node].line
                yield Problem("warning", message, "Shorten them.", line=line, node=node, cause="target-limit")


def _idle_choices(graph: Graph, options: MapOptions, settings: Settings) -> Iterator[Problem]:
    names = {name: layer for layer in layers_of(graph).layers for name in source_names(graph, layer)}
    for name in sorted(options.overrides.keys() - names.keys() - {graph.tensors[t].name for t in graph.inputs}):
        yield Problem("warning", f"there is no layer '{name}', so its override changes nothing", "Check its spelling.")
    marked = [name for name in names if has_mark(name, "_hp")]
    if marked and settings.wide == "none":
        node = names[marked[0]].node
        message = f"the _hp mark on '{marked[0]}' changes nothing in 8-bit mode"
        yield Problem("note", message, "Set [compile_mode] 2.", line=graph.nodes[node].line, node=node)
