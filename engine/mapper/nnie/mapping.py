"""The passes in order: check, optimize, calibrate, quantize and segment."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.formats.inputs.preprocessing import ImageSlot
from ruyi.engine.formats.package.deployment import DEPLOYMENT, Deployment, InputStage
from ruyi.engine.graph import Graph, Model
from ruyi.engine.graph.layers import Layer, layers_of
from ruyi.engine.graph.logarithmic import LogQuantization
from ruyi.engine.interpreter.soundness import require_sound_nodes
from ruyi.engine.mapper.calibrate import Calibrator
from ruyi.engine.mapper.job import MapOptions, Mapped, Segment
from ruyi.engine.mapper.nnie.checking import check
from ruyi.engine.mapper.nnie.logs import LOG, MappingLog
from ruyi.engine.mapper.nnie.placement import Placement, has_mark, place, reported_tensors, source_names
from ruyi.engine.mapper.nnie.quantize import Choices, quantize
from ruyi.engine.mapper.nnie.ranges import measure_peaks
from ruyi.engine.mapper.nnie.segment import cut, device_segment, limit_problems
from ruyi.engine.mapper.nnie.settings import ImageInput, Settings, settings_of, with_settings
from ruyi.engine.mapper.optimize import Keep, optimize
from ruyi.engine.mapper.target import Target
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress


def map_model(
    model: Model, target: Target, samples: SampleSet, options: MapOptions, progress: Progress, calibrator: Calibrator
) -> Mapped:
    require_sound_nodes(model)
    settings = settings_of(model)
    images = _sampled_images(model, samples) if settings.images is None else settings.images
    progress(phrase("Checking"), 0, 0)
    problems = check(with_settings(model, replace(settings, images=images)), target, options)
    refuse_errors([*model.problems, *problems], model, target)

    progress(phrase("Optimizing"), 0, 0)
    placement = place(model, target, options)
    outputs = dict.fromkeys((*model.graph.outputs, *reported_tensors(model.graph, placement)))
    keep = Keep(nodes=placement.cpu | _layout_changers(model.graph))
    simple = optimize(model.with_graph(replace(model.graph, outputs=tuple(outputs))), keep)
    peaks, warnings = measure_peaks(simple, placement, samples, options, progress, calibrator)
    # The nodes that these name are those of the optimized graph, which nobody sees.
    problems += [
        replace(warning, node=None, path=warning.path or (model.path if warning.line else None)) for warning in warnings
    ]

    progress(phrase("Quantizing"), 0, 0)

    def bits(layer: Layer) -> int:
        return layer_bits(source_names(simple.graph, layer), options, settings)

    choices = Choices(placement, peaks, bits, list(_by_tensor(simple, images)), settings.sparse_rate)
    coded = quantize(simple, target, choices)
    deployment = _deployment(coded, placement, _by_tensor(coded, images), target, settings)
    segments = tuple(
        Segment(
            part.device,
            part.layers,
            *(tuple(p.name for p in side) for side in (part.inputs + part.boxes, part.outputs)),
        )
        for part in deployment.segments
    )
    extras: dict[str, object] = {DEPLOYMENT: deployment}
    if settings.log_level is not None:
        extras[LOG] = MappingLog(settings.log_level, simple, samples, tuple(problems), settings.resolver)
    notes = _pixel_notes(simple.graph, choices)
    return Mapped(Model(coded.graphs, "rwk", notes=notes, extras=extras), segments, tuple(problems))


def refuse_errors(problems: list[Problem], model: Model, target: Target) -> None:
    if errors := [problem for problem in problems if problem.severity == "error"]:
        raise RuyiError.from_problems(f"the model cannot be mapped for {target.name}", errors, model.path)


def _layout_changers(graph: Graph) -> set[str]:
    """Layers such as Permute that move nothing in our layout, but do in the blobs of the board and of plugins."""
    return {
        node.name
        for node in graph.nodes
        if node.op == "RESHAPE"
        and not (result := graph.tensors[node.outputs[0]]).internal
        and (given := graph.tensors[node.inputs[0]]).shape == result.shape
        and given.source_axes != result.source_axes
    }


def _sampled_images(model: Model, samples: SampleSet) -> dict[str, ImageInput]:
    """As `Stimulus` does, pictures go to the first input that can hold one."""
    names = [tensor.name for tensor in model.inputs if ImageSlot.of(tensor)]
    return {name: ImageInput("U8", samples.preprocessing) for name in names[:1] if samples.has_images}


def _by_tensor(model: Model, images: Mapping[str, ImageInput]) -> dict[int, ImageInput]:
    names = {index: model.graph.tensors[index].name for index in model.graph.inputs}
    return {index: images[name] for index, name in names.items() if name in images}


def layer_bits(names: list[str], options: MapOptions, settings: Settings) -> int:
    asked = {options.overrides[name].precision for name in names if name in options.overrides}
    if asked & {"int8", "int16"}:
        return 16 if "int16" in asked else 8
    marked = settings.wide == "marked" and any(has_mark(name, "_hp") for name in names)
    return 16 if marked or settings.wide == "all" else 8


def _pixel_notes(graph: Graph, choices: Choices) -> dict[str, list[float]]:
    """The chip codes raw pixels before it subtracts the mean, as widely as the layers that read them."""
    readers = [
        layer
        for layer in layers_of(graph).layers
        if not set(layer.inputs).isdisjoint(choices.images) and not choices.placement.on_cpu(graph, layer)
    ]
    if not readers:
        return {}
    codes = LogQuantization.covering(255, max(map(choices.bits, readers)))
    return {"pixel_levels": codes.dequantize(codes.quantize(np.arange(256.0), codes.dtype)).tolist()}


def _deployment(
    model: Model, placement: Placement, images: Mapping[int, ImageInput], target: Target, settings: Settings
) -> Deployment:
    graph, cuts = model.graph, cut(model.graph, placement)
    refuse_errors([replace(problem, node=None) for problem in limit_problems(graph, cuts, target)], model, target)
    types = {tensor: image.type for tensor, image in images.items()}
    return Deployment(
        segments=tuple(device_segment(graph, segment, types) for segment in cuts),
        stages=tuple(_stage(graph, tensor, image) for tensor, image in images.items()),
        nnie_version=target.settings["nnie_version"],
        batch=settings.batch,
        stride=settings.stride,
        max_rois=settings.max_rois,
        max_steps=settings.max_steps,
        functional_only=settings.functional_only,
        packed_weights=settings.packed_weights,
    )


def _stage(graph: Graph, tensor: int, image: ImageInput) -> InputStage:
    steps, slot, mean_image = image.preprocessing, ImageSlot.of(graph.tensors[tensor]), None
    if slot and steps.mean_image is not None:
        black = np.zeros((slot.height, slot.width, slot.channels), np.uint8)
        mean_image = -replace(steps, mean=(0.0,), scale=(1.0,)).normalize(black).reshape(-1)
    mean, scale = (tuple(np.array(numbers, np.float32).tolist()) for numbers in (steps.mean, steps.scale))
    return InputStage(tensor, steps.order, mean, scale, mean_image)
