"""From a prototxt and its weights to a Model."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from ruyi.engine.formats.caffe import layers as _translations  # noqa: F401
from ruyi.engine.formats.caffe.binary import read_caffemodel
from ruyi.engine.formats.caffe.context import TRANSLATIONS, LayerContext, WeightsError
from ruyi.engine.formats.caffe.network import (
    DATA_TYPES,
    CaffeLayer,
    DeclaredInput,
    declared_inputs,
    deployed_layers,
    shapes_in,
    treats_samples_alike,
    unmarked,
)
from ruyi.engine.formats.prototext import Message, Span, read_prototext
from ruyi.engine.formats.translation import layout
from ruyi.engine.formats.translation.emitter import (
    INVALID_LAYER,
    LAYER_FAILURES,
    Emitter,
    LayerError,
    Origin,
    UnsupportedError,
    Value,
    require,
    usual_order,
)
from ruyi.engine.formats.translation.inputs import check_input_shapes, shape_option
from ruyi.engine.graph import Array, Graph, Model, Shape, format_shape
from ruyi.engine.graph.validity import shape_fault, validate
from ruyi.engine.support.errors import Problem, RuyiError, Severity
from ruyi.engine.support.files import read_bytes

StoredBlobs = dict[str, list[list[Array]]]

# Fields that only matter to training, to speed or to Caffe's own logging.
_IDLE_FIELDS = frozenset({
    "engine",         "force_nd_im2col",         "moving_average_fraction",         "debug_info",
    "save_output_param",         "visualize",         "visualize_threshold",         "save_file",
    "label_map_file",         "momentum",         "frozen",
})  # fmt: skip


def read_caffe(
    prototxt: Path, weights: Path | None = None, input_shapes: Mapping[str, Sequence[int]] | None = None
) -> Model:
    """Either file finds the other by its stem. Without weights the model can be browsed but not run.

    `extras["layers"]` holds the prototxt's layers, and `extras["weights"]` the path of the weights or None.
    """
    prototxt, weights = _locate(prototxt, weights)
    stray_braces: list[Span] = []
    net = read_prototext(prototxt, stray_braces)
    return translate_caffe(net, prototxt, weights, input_shapes, stray_braces)


def translate_caffe(
    net: Message,
    prototxt: Path,
    weights: Path | None,
    input_shapes: Mapping[str, Sequence[int]] | None = None,
    stray_braces: Sequence[Span] = (),
    read_weights: Callable[[Path], StoredBlobs] = read_caffemodel,
) -> Model:
    """From parsed text, which need not have been saved."""
    layers = deployed_layers(net)
    inputs = declared_inputs(net, layers)
    check_input_shapes(input_shapes or {}, [declared.name for declared in inputs], prototxt)
    translator = _Translator(prototxt, weights, read_weights(weights) if weights else {}, layers)
    translator.problems += [
        Problem("error", "this '}' closes nothing", "Remove it.", prototxt, brace.line, cause="syntax")
        for brace in stray_braces
    ]
    with np.errstate(all="ignore"):
        graph = translator.run(inputs, input_shapes or {}, net.text("name") or "main")
    extras = {"layers": tuple(layers), "weights": weights}
    return validate(Model((graph,), "caffe", prototxt, tuple(translator.problems), extras=extras))


def _sibling(path: Path, suffix: str) -> Path:
    usual, capitals = path.with_suffix(suffix), path.with_suffix(suffix.upper())
    return capitals if not usual.is_file() and capitals.is_file() else usual


def _locate(given: Path, weights: Path | None) -> tuple[Path, Path | None]:
    if given.suffix.lower() != ".caffemodel":
        beside = _sibling(given, ".caffemodel") if given.name else given
        return given, weights or (beside if beside.is_file() else None)
    prototxt = _sibling(given, ".prototxt")
    if not prototxt.is_file():
        read_bytes(given)
        hint = f"Put {prototxt.name} beside it, or open the prototxt and name this file as its weights."
        raise RuyiError("a .caffemodel needs its prototxt", hint, given)
    return prototxt, weights or given


class _Translator:
    def __init__(self, path: Path, weights: Path | None, stored: StoredBlobs, layers: Sequence[CaffeLayer]) -> None:
        self.problems: list[Problem] = []
        self._path, self._weights_path = path, weights
        self._stored = stored
        self._stored_names = {unmarked(name): name for name in stored}
        self._layers = [layer for layer in layers if layer.type not in {"Input", *DATA_TYPES} and not layer.only_trains]
        self._layer_names = {layer.name for layer in self._layers}
        self._out = Emitter()
        self._out.reserve(name for layer in layers for name in (layer.name, *layer.tops))
        self._blobs: dict[str, Value] = {}
        self._published: set[str] = set()
        self._first_writers: dict[str, str] = {}
        self._guessed: set[int] = set()
        """Tensors whose shape rests on a guess about an unknown layer."""
        self._unweighted: list[CaffeLayer] = []
        if skipped := [layer for layer in layers if layer.only_trains]:
            names = ", ".join(layer.name for layer in skipped)
            self._report("note", "training-layers", f"layers that only train are left out: {names}", "", skipped[0])

    def run(self, inputs: Sequence[DeclaredInput], shapes: Mapping[str, Sequence[int]], name: str) -> Graph:
        self._add_inputs(inputs, shapes)
        image = self._blobs[inputs[0].name].shape if inputs else ()
        unread = self._unread_tops()
        outputs = []
        for layer in self._layers:
            context = LayerContext(self._out, layer, self._bottoms(layer), image, self._blobs_for(layer))
            tops = self._tops(context)
            for slot, top in enumerate(tops):
                value = self._publish(layer, slot, top, (layer, slot) in unread)
                outputs += [value.tensor] if (layer, slot) in unread else []
                if self._guessed & {top.tensor, *(bottom.tensor for bottom in context.bottoms)}:
                    self._guessed.add(value.tensor)
        if not outputs:
            raise RuyiError("the network has no outputs", "Add a layer whose top nothing reads.", self._path)
        self._report_missing_weights()
        return self._out.build(outputs, name)

    def _add_inputs(self, inputs: Sequence[DeclaredInput], given: Mapping[str, Sequence[int]]) -> None:
        single_samples = (
            not given
            and len({declared.shape and (len(declared.shape), declared.shape[0]) for declared in inputs}) == 1
            and all(map(treats_samples_alike, self._layers))
        )
        for declared in inputs:
            name, shape = declared.name, tuple(given.get(declared.name, declared.shape or ()))
            if fault := shape_fault(shape) or (None if shape and min(shape) > 0 else "has no usable shape"):
                hint = f"Write its shape in the file, or pass {shape_option(name)}."
                raise RuyiError(f"input '{name}' {fault}", hint, self._path, declared.line)
            if name in self._blobs:
                raise RuyiError(f"input '{name}' is declared twice", "Remove one.", self._path, declared.line)
            if single_samples and len(shape) == 4 and shape[0] > 1:
                hint = f"To keep it, pass {shape_option(name, shape)}."
                message = f"input '{name}' declares a batch of {shape[0]} and is read as one sample"
                self.problems.append(Problem("note", message, hint, self._path, declared.line, cause="batch-size"))
                shape = (1, *shape[1:])
            self._blobs[name] = self._out.source(name, shape, usual_order(len(shape)))
            self._published.add(name)
            if declared.layer and declared.layer.tops[0] == name != declared.layer.name:
                self._out.amend(self._blobs[name], aliases=(declared.layer.name,))

    def _unread_tops(self) -> set[tuple[CaffeLayer, int]]:
        unread: dict[str, tuple[CaffeLayer, int]] = {}
        for layer in self._layers:
            for bottom in layer.bottoms:
                unread.pop(bottom, None)
            unread.update({top: (layer, slot) for slot, top in enumerate(layer.tops)})
        return set(unread.values())

    def _bottoms(self, layer: CaffeLayer) -> list[Value]:
        for bottom in layer.bottoms:
            if bottom not in self._blobs:
                cause = f"layer '{layer.name}' reads '{bottom}', which is neither an input nor an earlier layer's top"
                self._report("error", "missing-blob", cause, "Check its spelling and the order of the layers.", layer)
                self._blobs[bottom] = Value(self._out.tensor(bottom, [1]), (1,), (0,))
                self._guessed.add(self._blobs[bottom].tensor)
        return [self._blobs[bottom] for bottom in layer.bottoms]

    def _blobs_for(self, layer: CaffeLayer) -> list[Array]:
        """Layers that share a name take the stored ones in turn. Marking a layer does not part it from its weights."""
        name = layer.message.text("name")
        if name not in self._stored:
            bare = unmarked(name)
            twin = bare if bare in self._stored else self._stored_names.get(bare, name)
            name = name if twin in self._layer_names else twin
        stored = self._stored.get(name) or [[]]
        return stored.pop(0) if len(stored) > 1 else stored[0]

    def _tops(self, context: LayerContext) -> Sequence[Value]:
        layer = context.layer
        self._out.begin(Origin(layer.name, layer.type, layer.line))
        if layer.type not in TRANSLATIONS:
            return self._opaque(context, layer.type)
        try:
            made = TRANSLATIONS[layer.type](context)
            tops = [made] if isinstance(made, Value) else made
            require(len(tops) == len(layer.tops), f"it lists {len(layer.tops)} tops but makes {len(tops)}")
            if context.blobs_taken < len(context.blobs):
                counts = f"{context.blobs_taken} blobs, but the weights file has {len(context.blobs)}"
                raise WeightsError(f"it uses {counts}")
        except RuyiError as error:  # A field's value is missing or of the wrong kind.
            return self._failed(context, LayerError(error.cause), error.hint)
        except LAYER_FAILURES as error:
            return self._failed(context, error)
        self._review(context)
        return tops

    def _failed(self, context: LayerContext, error: Exception, hint: str = "") -> Sequence[Value]:
        """The graph still opens, so that every fault of the prototxt shows at once."""
        layer = context.layer
        about = f"{layer.type} layer '{layer.name}'"
        self._out.undo_layer()
        if isinstance(error, UnsupportedError):
            severity: Severity = "warning" if layer.type == "Python" else "error"
            hint = "Make it a Custom layer, or cut the network before it."
            self._report(severity, "unsupported-form", f"{about} is not supported with {error}", hint, layer)
            return self._opaque(context, layer.type)
        if any(bottom.tensor in self._guessed for bottom in context.bottoms):
            hint = "Settle the shape of the earlier layer first."
            self._report("warning", "unknown-shape", f"{about} does not fit a guessed shape: {error}", hint, layer)
        elif isinstance(error, WeightsError):
            hint = f"Check that {self._weights_path} was trained with this prototxt and this input size."
            raise RuyiError(f"{about}: {error}", hint, self._path, layer.line) from None
        else:
            hint = hint or "Check its parameters and the input's size."
            self._report("error", "invalid-layer", f"{about}: {error}", hint, layer)
        return self._opaque(context, INVALID_LAYER)

    def _opaque(self, context: LayerContext, op: str) -> list[Value]:
        """A top of unknown shape is taken to have the first bottom's."""
        layer, out = context.layer, self._out
        declared = shapes_in(layer.message.message("custom_param"))
        like: Shape = context.bottoms[0].shape if context.bottoms else (1,)
        tops = []
        for slot in range(len(layer.tops)):
            stated = declared[slot] if slot < len(declared) else ()
            if fault := shape_fault(stated):
                raise RuyiError(f"a top of '{layer.name}' {fault}", "Correct its shape.", self._path, layer.line)
            shape = stated if stated and all(stated) else like
            tops.append(out.result(shape, usual_order(len(shape))))
            if shape is not stated:
                self._guessed.add(tops[-1].tensor)
            if shape is not stated and op != INVALID_LAYER:
                message = f"the shape of '{layer.tops[slot]}' is not known and is shown as {format_shape(shape)}"
                self._report("note", "guessed-shape", message, "State it in a Custom layer's custom_param.", layer)
        attrs = {name: value for name, value in layer.message.plain().items() if name.endswith("_param")}
        out.opaque(op, [layout.arrange(out, x, usual_order(x.ndim)) for x in context.bottoms], tops, attrs)
        return tops

    def _publish(self, layer: CaffeLayer, slot: int, value: Value, is_output: bool) -> Value:
        """Tensors take their layer's name. Outputs, and the tops of a layer that has several, keep their blob's."""
        blob = layer.tops[slot]
        blob_is_free = blob not in self._published and (blob == layer.name or blob not in self._layer_names)
        by_blob = (is_output or len(layer.tops) > 1) and blob_is_free and blob not in layer.bottoms
        name = blob if by_blob else layer.name
        if name in self._published or (slot and not by_blob):
            name = self._out.unique(name)
        # An in-place layer's result also goes by the layer that it overwrites, under which dumps file it.
        writer = self._first_writers[blob] = (
            self._first_writers.get(blob, layer.name) if blob in layer.bottoms else layer.name
        )
        aliases = [alias for alias in dict.fromkeys([blob] if slot else [blob, layer.name, writer]) if alias != name]
        self._published.add(name)
        value = layout.conventional(self._out, value) if is_output else value
        self._blobs[blob] = self._out.publish(value, name, aliases)
        return self._blobs[blob]

    def _review(self, context: LayerContext) -> None:
        layer = context.layer
        if context.lacks_weights or (context.filled and not self._weights_path and layer.type != "Deconvolution"):
            self._unweighted.append(layer)
        elif context.filled and self._weights_path and layer.type != "Deconvolution":
            message = f"layer '{layer.name}' is not in the weights file and keeps its filler's values"
            self._report("warning", "filler-weights", message, "Check that its name has not changed.", layer)
        for block in context.blocks:
            self._report_unread(block, layer)

    def _report_unread(self, block: Message, layer: CaffeLayer) -> None:
        for found in block.unread():
            if found.name not in _IDLE_FIELDS and not found.name.endswith("filler"):
                message = f"'{found.name}' in layer '{layer.name}' is not known and has no effect here"
                hint = "Check its spelling. If a fork of Caffe defines it, results may differ from that fork's."
                self.problems.append(
                    Problem("warning", message, hint, self._path, found.span.line, cause="unknown-field")
                )

    def _report_missing_weights(self) -> None:
        if not self._unweighted:
            return
        if self._weights_path is None:
            hint = f"Put {self._path.stem}.caffemodel beside it, or name its weights file."
            self.problems.append(Problem("error", "the model has no weights", hint, self._path, cause="no-weights"))
            return
        names = ", ".join(f"'{layer.name}'" for layer in self._unweighted[:5])
        more = f" and {len(self._unweighted) - 5} more" if len(self._unweighted) > 5 else ""
        message = f"{self._weights_path.name} has no weights for {names}{more}"
        hint = "Weights are found by layer name: check that both files belong together."
        self._report("error", "missing-weights", message, hint, self._unweighted[0])

    def _report(self, severity: Severity, cause: str, message: str, hint: str, layer: CaffeLayer) -> None:
        self.problems.append(Problem(severity, message, hint, self._path, layer.line, cause=cause))
