"""The folder for the vendor's mapper: a net, its weights and a `.cfg`. The net is checked before it is written."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ruyi.engine.formats.caffe import read_caffe
from ruyi.engine.formats.inputs import Preprocessing, SampleSet
from ruyi.engine.formats.inputs.images import IMAGE_SUFFIXES
from ruyi.engine.formats.inputs.preprocessing import ImageSlot
from ruyi.engine.graph import Array, Model, Shape, format_shape
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.mapper.job import MapOptions
from ruyi.engine.mapper.nnie.caffe.convert import Converted, CpuLayer, End, convert
from ruyi.engine.mapper.nnie.checking import check
from ruyi.engine.mapper.optimize import optimize
from ruyi.engine.mapper.optimize.no_ops import without_half_rounding
from ruyi.engine.mapper.target import Target
from ruyi.engine.ops.context import Kernel, OpContext
from ruyi.engine.ops.custom import prepare_custom
from ruyi.engine.ops.registry import Registration
from ruyi.engine.ops.resolver import AllOpsResolver
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.files import write_together
from ruyi.engine.support.names import file_safe
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress

_TOLERANCE = 1e-3
_SMALLEST_SCALE = 1 / 4000
"""The vendor's mapper refuses a `data_scale` of 1/4096 or less."""
_MOST_LISTED_TENSORS = 50


@dataclass(frozen=True)
class Output:
    name: str
    shape: Shape
    tensor: str
    """Its name in the source."""


@dataclass(frozen=True)
class CaffeExport:
    files: tuple[Path, ...]
    outputs: tuple[Output, ...]
    left_out: tuple[str, ...]
    """The layers of the tail, which the board's program has to compute."""
    difference: float
    """The largest between an output of the net and of the source, as a share of that output's largest value."""
    problems: tuple[Problem, ...]


def export_stem(model: Model) -> str:
    return file_safe(Path(model.name).stem).replace(" ", "_")


def export_caffe(
    model: Model,
    target: Target,
    folder: Path,
    preprocessing: Preprocessing,
    calibration: SampleSet | None = None,
    options: MapOptions | None = None,
    *,
    standard: bool = False,
    progress: Progress = no_progress,
) -> CaffeExport:
    """With `standard`, it uses grouped Convolution and Deconvolution for the vendor's DepthwiseConv and Upsample."""
    if target.family != "nnie":
        raise RuyiError(f"{target.name} takes no Caffe model", "Name an NNIE chip, such as hi3516dv300.")
    if model.is_quantized:
        raise RuyiError("the model is quantized already", "Give the float model that it was made from.", model.path)
    if errors := [problem for problem in model.problems if problem.severity == "error"]:
        raise RuyiError.from_problems("the model cannot be exported", errors, model.path)
    progress(phrase("Rewriting the layers"), 0, 0)
    simple, stem = optimize(without_half_rounding(model)), export_stem(model)
    pictures = _picture_inputs(simple, calibration)
    scale = _shared_scale(preprocessing)
    ratios = np.array(preprocessing.scale, np.float32) / np.float32(scale)
    gains = {
        tensor: ratios * np.ones(slot.channels, np.float32) for tensor, slot in pictures.items() if any(ratios != 1)
    }
    wide = {name for name, layer in (options or MapOptions()).overrides.items() if layer.precision == "int16"}
    converted = convert(simple, target, standard=standard, pictures=pictures, gains=gains, wide=wide)
    files = {
        f"{stem}.prototxt": converted.net.prototxt(stem).encode(),
        f"{stem}.caffemodel": converted.net.caffemodel(stem),
    }
    progress(phrase("Checking"), 0, 0)
    with tempfile.TemporaryDirectory() as scratch:
        write_together({Path(scratch, name): content for name, content in files.items()})
        written = read_caffe(Path(scratch, f"{stem}.prototxt"))
    refused = [replace(problem, path=None, line=None, node=None) for problem in check(written, target)]
    if errors := [problem for problem in refused if problem.severity == "error"]:
        cpu = [*dict.fromkeys(_cpu_problems(simple, converted))][:5]
        raise RuyiError.from_problems(f"its Caffe form does not fit {target.name}", [*errors, *cpu], model.path)
    difference = _difference(simple, converted, written, gains, calibration)
    if not difference <= _TOLERANCE:
        cause = f"its Caffe form differs from it by {difference:.2g} of an output's range, so nothing was written"
        raise RuyiError(cause, "Check that its outputs are finite; otherwise this is a fault of Ruyi's.", model.path)
    files |= _configuration(stem, simple, converted, pictures, replace(preprocessing, scale=(scale,)), calibration)
    write_together({folder / name: content for name, content in files.items()})
    graph, notes = simple.graph, _notes(converted, preprocessing if pictures else None, bool(gains), calibration)
    return CaffeExport(
        tuple(folder / name for name in files),
        tuple(Output(end.blob.name, end.blob.shape, graph.tensors[end.tensor].name) for end in converted.outputs),
        tuple(dict.fromkeys(graph.nodes[index].name for index in converted.tail)),
        difference,
        (*_cpu_problems(simple, converted), *refused, *notes, *_input_notes(simple, converted, pictures)),
    )


def _picture_inputs(model: Model, calibration: SampleSet | None) -> dict[int, ImageSlot]:
    """As a `Stimulus` does, pictures go to the first input that can hold one."""
    slots = [(index, slot) for index in model.graph.inputs if (slot := ImageSlot.of(model.graph.tensors[index]))]
    return dict(slots[:1]) if calibration is None or calibration.has_images else {}


def _shared_scale(preprocessing: Preprocessing) -> float:
    """The `.cfg` has one scale for all channels. A Scale layer does the rest."""
    return largest if (largest := max(preprocessing.scale)) >= _SMALLEST_SCALE else 1 / 256


def _in_blob(end: End, array: Array) -> Array:
    return array.transpose(end.axes).reshape(end.blob.shape)


def _in_tensor(model: Model, end: End, array: Array) -> Array:
    shape = model.graph.tensors[end.tensor].shape
    return array.reshape([shape[axis] for axis in end.axes]).transpose(np.argsort(end.axes))


def _difference(
    model: Model, converted: Converted, written: Model, gains: Mapping[int, Array], calibration: SampleSet | None
) -> float:
    """On the first sample, or on noise. The source's own ops stand in for Custom layers."""
    graph, source, noise = model.graph, Interpreter(model), np.random.default_rng(0)
    if calibration is None:
        given = [noise.random(tensor.source_shape, np.float32) for tensor in model.inputs]
    else:
        given = next(calibration.readable([], "")).inputs(model)
    inputs = {index: graph.tensors[index].from_source(array) for index, array in zip(graph.inputs, given, strict=True)}
    expected = source.evaluate((index for index in range(len(graph.nodes)) if index not in converted.tail), inputs)
    functions: dict[str, Callable[..., list[Array]]] = {}
    for layer in converted.cpu_layers:

        def compute(*arrays: Array, layer: CpuLayer = layer) -> list[Array]:
            feed = {end.tensor: _in_tensor(model, end, array) for end, array in zip(layer.inputs, arrays, strict=True)}
            results = source.evaluate([layer.node], feed)
            return [_in_blob(end, results[end.tensor]) for end in layer.outputs]

        functions |= {each.name: compute for each in converted.net.layers if layer.outputs[0].blob in each.tops}

    def prepare(context: OpContext) -> Kernel:
        return prepare_custom(functions[context.node.name], context)

    resolver = AllOpsResolver()
    resolver.register("Custom", Registration(prepare))
    feeds = [_in_blob(end, inputs[end.tensor]) for end in converted.inputs]
    for slot, end in enumerate(converted.inputs):
        feeds[slot] = feeds[slot] / gains[end.tensor][:, None, None] if end.tensor in gains else feeds[slot]
    found = Interpreter(written, resolver=resolver).run(*feeds)
    pairs = ((_in_blob(end, expected[end.tensor]), found[end.blob.name].real) for end in converted.outputs)
    with np.errstate(all="ignore"):
        return float(np.max([np.abs(ours - theirs).max() / max(np.abs(ours).max(), 1e-3) for ours, theirs in pairs]))


def _configuration(
    stem: str,
    model: Model,
    converted: Converted,
    pictures: Mapping[int, ImageSlot],
    steps: Preprocessing,
    calibration: SampleSet | None,
) -> dict[str, bytes]:
    """The `.cfg` and the lists that it names."""
    marked = any(layer.wide for layer in converted.net.layers)
    lines = [
        "# Run the mapper in this folder.",
        f"[prototxt_file] {stem}.prototxt",
        f"[caffemodel_file] {stem}.caffemodel",
        f"[instruction_name] {stem}",
        "[net_type] 0",
        "[batch_num] 1",
        "[is_simulation] 0",
        f"[compile_mode] {2 * marked}",
    ]
    files = {}
    for number, end in enumerate(converted.inputs):
        listing, means = f"{stem}_calibration{number or ''}.txt", f"{stem}_mean.txt"
        lines += ["", f"[image_list] {listing}"]
        if (slot := pictures.get(end.tensor)) is None:
            lines += ["[image_type] 0", "[norm_type] 0", "[mean_file] null"]
            files[listing] = "".join(_tensor_lines(model, end, calibration))
            continue
        centred = any(steps.mean)
        lines += ["[image_type] 1", f"[norm_type] {5 if centred else 3}", f"[mean_file] {means if centred else 'null'}"]
        lines += [f"[data_scale] {steps.scale[0]:.9g}", f"[RGB_order] {steps.order.upper()}"]
        samples = calibration.samples if calibration else ()
        files[listing] = "".join(
            f"{s.path.absolute().as_posix()}\n" for s in samples if s.path.suffix.lower() in IMAGE_SUFFIXES
        )
        if centred:
            files[means] = "".join(f"{mean:.9g}\n" for mean in np.broadcast_to(steps.mean, slot.channels))
    # An empty list would replace one that the user has filled.
    texts = {f"{stem}.cfg": "\n".join(lines) + "\n", **{name: text for name, text in files.items() if text}}
    return {name: text.encode() for name, text in texts.items()}


def _tensor_lines(model: Model, end: End, calibration: SampleSet | None) -> Iterator[str]:
    tensor, slot = model.graph.tensors[end.tensor], model.graph.inputs.index(end.tensor)
    if calibration is not None:
        for stimulus in calibration.subset(range(min(len(calibration), _MOST_LISTED_TENSORS))).readable([], ""):
            values = _in_blob(end, tensor.from_source(stimulus.inputs(model)[slot]))
            yield " ".join(f"{value:.7g}" for value in values.reshape(-1).tolist()) + "\n"


def _cpu_problems(model: Model, converted: Converted) -> Iterator[Problem]:
    for layer in converted.cpu_layers:
        name = model.graph.nodes[layer.node].name
        message = phrase("NNIE has no {0}, so '{1}' is a Custom layer", layer.lack, name)
        yield Problem("warning", message, phrase("The board's program has to compute it."), cause="unsupported-op")


def _input_notes(model: Model, converted: Converted, pictures: Mapping[int, ImageSlot]) -> Iterator[Problem]:
    for end in converted.inputs:
        if end.tensor not in pictures and end.blob.shape != model.graph.tensors[end.tensor].source_shape:
            shape = format_shape(end.blob.shape)
            yield Problem("note", phrase("the net takes '{0}' with its channels first, as {1}", end.blob.name, shape))


def _notes(
    converted: Converted, steps: Preprocessing | None, rescaled: bool, calibration: SampleSet | None
) -> Iterator[Problem]:
    if converted.tail:
        message = phrase("the net ends before the model does, since NNIE has no {0}", converted.tail_lack)
        yield Problem("warning", message, phrase("The board's program has to decode its outputs."), cause="cut-tail")
    if calibration is None or (steps and not any(s.path.suffix.lower() in IMAGE_SUFFIXES for s in calibration.samples)):
        hint = phrase("Write the paths of 20 to 50 typical images into it, or export again with calibration images.")
        yield Problem("warning", phrase("the image list that the .cfg names has not been written"), hint)
    if steps and steps.resize != "stretch":
        hint = phrase("For ranges that are exactly the board's, list images that have been fitted already.")
        yield Problem("note", phrase("the vendor's mapper stretches calibration images to the input's size"), hint)
    if rescaled:
        yield Problem("note", phrase("a .cfg has one scale for all channels, so a first Scale layer does the rest"))
