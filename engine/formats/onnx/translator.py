"""Walking an ONNX graph: fold what is constant, translate the rest, and keep the file's names."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx

from ruyi.engine.formats.onnx import folding
from ruyi.engine.formats.onnx import nodes as _translations  # noqa: F401
from ruyi.engine.formats.onnx.context import TRANSLATIONS, NodeContext, RunTimeValueError, Translate
from ruyi.engine.formats.onnx.control_flow import CONTROL_FLOW
from ruyi.engine.formats.onnx.deferred import can_defer
from ruyi.engine.formats.onnx.file import DAMAGED, element_type, text
from ruyi.engine.formats.onnx.inputs import deciding_inputs, input_order
from ruyi.engine.formats.onnx.lowering import lower, stored_codes
from ruyi.engine.formats.onnx.nodes.direct import direct
from ruyi.engine.formats.onnx.quantizers import Codes, Ending, Quantizers, codes_of, without_tool_suffix
from ruyi.engine.formats.onnx.roundings import Roundings
from ruyi.engine.formats.onnx.steps import DEQUANTIZE, MADE_UP, QUANTIZE, SourceNode, read_initializers, read_steps
from ruyi.engine.formats.onnx.untranslated import Untranslated
from ruyi.engine.formats.translation import arithmetic, layout
from ruyi.engine.formats.translation.emitter import (
    FLOAT,
    INVALID_LAYER,
    LAYER_FAILURES,
    Emitter,
    LayerError,
    Operand,
    Origin,
    UnsupportedError,
    Value,
    require_support,
)
from ruyi.engine.graph import Array, Graph, Shape
from ruyi.engine.interpreter.store import Loader
from ruyi.engine.ops.builtin.onnx.table import ONNX_OPS
from ruyi.engine.support.errors import Problem, RuyiError, skipping

# QOperator files apply these to codes as they are.
_KEEPS_CODES = frozenset({
    "Concat", "DepthToSpace", "Expand", "Flatten", "Gather", "Identity", "MaxPool", "Reshape", "Resize", "Slice",
    "SpaceToDepth", "Split", "Squeeze", "Tile", "Transpose", "Unsqueeze",
})  # fmt: skip
_LARGE = 2**14
_WEIGHT_ROLES = {"weights": 1, "slope": 1, "bias": 2}


class Translator:
    def __init__(self, graph: onnx.GraphProto, opset: int, path: Path, loaders: Mapping[str, Loader]) -> None:
        self.problems: list[Problem] = []
        self._graph, self._opset, self._path = graph, opset, path
        self._values: dict[str, Operand] = dict(read_initializers(graph, path, loaders))
        self._types: dict[str, int] = {}
        self._steps = read_steps(graph, path, self._types)
        self._outputs = dict.fromkeys(text(entry.name) for entry in graph.output)
        self._quantizers = Quantizers(self._steps, self._outputs, self._values)
        self._names = {name for step in self._steps for name in step.outputs} | {text(e.name) for e in graph.input}
        self._out = Emitter()
        self._real: set[str] = set()
        """Names that mean real values although their tensor holds codes."""
        self._constant_codes: dict[str, tuple[Codes | None, str]] = {}
        """How each dequantized constant was stored, and under what name."""
        self._roundings = Roundings(self._values)
        self._folded_growth = 0
        self._absorbed: set[SourceNode] = set()
        self._untranslated = Untranslated(self._out, graph, opset, path, self._types)
        self._guessed = self._untranslated.guessed
        self._unread = Counter(name for step in self._steps for name in step.reads)
        """How many steps have yet to read each name. Weights are let go after the last."""
        self._postponed: dict[str, SourceNode] = {}
        """Dequantizers of weights, which wait for their layer so that few weights are floats at a time."""
        self.deciding: tuple[str, ...] = ()
        """The inputs whose value chooses a branch."""
        self._assumed: dict[str, Array] = {}
        """The values that those are taken to have, and what follows from them."""

    def run(self, shapes: Mapping[str, Shape], guessed: Collection[str], values: Mapping[str, int]) -> Graph:
        """`guessed` names the inputs whose shapes may not suit the model."""
        self._add_inputs(shapes)
        self._guessed.update(guessed)
        inputs = {name: self._values[name] for name in shapes}
        integers = [name for name, x in inputs.items() if x.size == 1 and x.dtype.kind in "iub"]
        self.deciding = deciding_inputs(self._steps, integers, inputs)
        self._assumed = {name: np.full(inputs[name].shape, value, inputs[name].dtype) for name, value in values.items()}
        # Constants first: a layer needs the scale of the quantizer that follows it.
        waiting = [step for step in self._steps if not self._settled_early(step)][::-1]
        self._out.reserve([*shapes, *(name for step in waiting for name in step.outputs)])
        while waiting:
            step = waiting.pop()
            self._follow_assumptions(step)
            condition = self._assumed.get(step.input(0), self._values.get(step.input(0)))
            if step.op == "If" and isinstance(condition, np.ndarray):
                waiting += self._branch(step, bool(condition.any()))[::-1]
            elif step not in self._absorbed and not self._fold(step):
                self._translate(step)
            if step.reads & self._guessed:
                self._guessed.update(step.outputs)
            self._release(step)
        outputs = [self._output(name).tensor for name in self._outputs]
        return self._out.build(outputs, text(self._graph.name) or "main")

    def _follow_assumptions(self, step: SourceNode) -> None:
        if not self._assumed.keys().isdisjoint(step.inputs):
            inputs = [self._assumed.get(name, x) for name, x in zip(step.inputs, self._inputs(step), strict=True)]
            with skipping(f"following an input's value through {self._about(step)}", *LAYER_FAILURES):
                self._assumed.update(zip(step.outputs, folding.fold(step, inputs, self._opset) or (), strict=False))

    def _add_inputs(self, shapes: Mapping[str, Shape]) -> None:
        for entry in (entry for entry in self._graph.input if text(entry.name) in shapes):
            name = text(entry.name)
            try:
                order = input_order(name, len(shapes[name]), self._quantizers.readers)
                dtype = element_type(entry.type.tensor_type.elem_type)
                self._values[name] = self._out.source(name, shapes[name], order, dtype)
            except LAYER_FAILURES as error:
                raise RuyiError(f"input '{name}': {error}", "Export it as a numeric tensor.", self._path) from None

    def _settled_early(self, step: SourceNode) -> bool:
        if not all(name in self._postponed or isinstance(self._values.get(name), np.ndarray) for name in step.reads):
            return False
        if step.op == DEQUANTIZE and self._is_large(step.input(0)) and step.outputs[0] not in self._outputs:
            self._postponed[step.outputs[0]] = step
            return True
        if folded := self._fold(step):
            self._release(step)
        return folded

    def _is_large(self, name: str) -> bool:
        return isinstance(value := self._values.get(name), np.ndarray) and value.size > _LARGE

    def _release(self, step: SourceNode) -> None:
        for name in step.reads:
            self._unread[name] -= 1
            if not self._unread[name] and name not in self._outputs and self._is_large(name):
                del self._values[name]

    def _inputs(self, step: SourceNode) -> list[Operand | None]:
        for name in sorted(step.reads):
            if dequantizer := self._postponed.pop(name, None):
                self._fold(dequantizer)
                self._release(dequantizer)
            if name not in self._values:
                raise RuyiError(f"{self._about(step)} reads '{name}', which nothing computes", DAMAGED, self._path)
        return [self._values[name] if name else None for name in step.inputs]

    def _fold(self, step: SourceNode) -> bool:
        inputs = self._inputs(step)
        if self._untranslated.reads_open(step):
            return False
        try:
            results = folding.fold(step, inputs, self._opset)
            if results is None:
                return False
            self._folded_growth += folding.growth(inputs, results)
            if self._folded_growth > folding.MAX_FOLDED_GROWTH:
                cause = f"its computed constants claim more than {folding.MAX_FOLDED_GROWTH:,} values"
                raise RuyiError(cause, DAMAGED, self._path)
            self._values.update(zip(step.outputs, results, strict=True))
            self._roundings.fold(step)
            if step.op == DEQUANTIZE and inputs[0] is not None:
                self._constant_codes[step.outputs[0]] = codes_of(step, self._values, inputs[0].dtype), step.input(0)
            elif step.input(0) in self._constant_codes:
                self._constant_codes[step.outputs[0]] = self._constant_codes[step.input(0)]
        except LAYER_FAILURES as error:
            self._failed(step, error)
        return True

    def _branch(self, step: SourceNode, condition: bool) -> list[SourceNode]:
        graph = step.attrs.get("then_branch" if condition else "else_branch")
        if not isinstance(graph, onnx.GraphProto) or len(graph.output) != len(step.outputs):
            raise RuyiError(f"{self._about(step)} has no usable branch", DAMAGED, self._path)
        self._values.update(read_initializers(graph, self._path))
        results = zip(graph.output, step.outputs, strict=True)
        steps = read_steps(graph, self._path, self._types)
        steps += [
            SourceNode("Identity", (text(inner.name),), (outer,), {}, step.name, step.node) for inner, outer in results
        ]
        self._quantizers.add(steps)
        self._unread.update(name for inner in steps for name in inner.reads)
        return steps

    def _translate(self, step: SourceNode) -> None:
        try:
            if step.op in CONTROL_FLOW or self._untranslated.reads_open(step):
                self._defer(step)
            elif step.op not in {QUANTIZE, DEQUANTIZE} or not self._convert(step):
                self._first_that_fits(step)
        except LAYER_FAILURES as error:
            self._out.undo_layer()
            self._failed(step, error)

    def _first_that_fits(self, step: SourceNode) -> None:
        """TFLite's ops, which the mapper knows; or ONNX's own op; or a translation at run time."""
        ways = [way for way in (TRANSLATIONS.get(step.op), direct if step.op in ONNX_OPS else None) if way]
        if not ways:
            self._begin(step)
            self._opaque(step, step.op)
        for way in ways:
            try:
                return self._layer(step, way)
            except UnsupportedError as error:
                self._out.undo_layer()
                if way is ways[-1] and not isinstance(error, RunTimeValueError):
                    raise
                if way is ways[-1]:
                    self._defer(step)

    def _layer_name(self, step: SourceNode) -> str:
        return step.name or without_tool_suffix(next(filter(None, step.outputs)))

    def _about(self, step: SourceNode) -> str:
        return f"{step.source_op} node '{self._layer_name(step)}'"

    def _begin(self, step: SourceNode, endings: Sequence[Ending | None] = ()) -> None:
        name = self._layer_name(step)
        folded = [self._layer_name(ending.clamp) for ending in endings if ending and ending.clamp]
        folded += [name.removesuffix("_quant")] if name.endswith("_quant") else []
        weights = {
            role: without_tool_suffix(self._constant_codes.get(step.input(slot), (None, step.input(slot)))[1])
            for role, slot in _WEIGHT_ROLES.items()
            if step.op in {"Conv", "ConvTranspose", "Gemm", "MatMul", "PRelu"}
        }
        self._out.begin(Origin(name, step.source_op, None, tuple(folded), weights))

    def _convert(self, step: SourceNode) -> bool:
        """A quantizer that no layer has absorbed, or a dequantizer, which is only a new meaning for its codes."""
        out, x, name = self._out, self._values[step.input(0)], step.outputs[0]
        self._begin(step)
        codes = codes_of(step, self._values, x.dtype if step.op == DEQUANTIZE else None)
        if codes is None or codes.quantization.per_channel or not isinstance(x, Value):
            return False
        if step.op == QUANTIZE:
            x = x if step.input(0) in self._real else arithmetic.cast(out, x, FLOAT)
            self._values[name] = out.publish(self._quantized(x, codes), name, internal=name not in self._outputs)
            return True
        tensor = out.tensors[x.tensor]
        if not codes.same_as(stored_codes(tensor)):
            if tensor.quantization is not None or len(self._quantizers.readers[step.input(0)]) > 1:
                x = out.copy(x)
            out.amend(x, quantization=codes.quantization)
        if name in self._outputs:
            self._values[name] = self._publish(self._dequantized(x), name)
            return True
        if MADE_UP not in name and name != out.tensors[x.tensor].name:
            out.amend(x, aliases=(*out.tensors[x.tensor].aliases, name))
        self._values[name] = x
        self._real.add(name)
        return True

    def _quantized(self, x: Value, codes: Codes) -> Value:
        if codes.same_as(stored_codes(self._out.tensors[x.tensor])):
            return replace(x, dtype=codes.dtype)
        made = self._out.result(x.shape, x.order, codes.dtype, codes.quantization)
        self._out.connect("QUANTIZE", [x], [made])
        return made

    def _dequantized(self, x: Value) -> Value:
        return self._out.emit("DEQUANTIZE", [x], x, dtype=FLOAT)

    def _layer(self, step: SourceNode, way: Translate) -> None:
        endings = [self._quantizers.ending(step, name) if name else None for name in step.outputs]
        self._begin(step, endings)
        results = self._in_integers(step, way, endings) or self._call(step, way, self._plain_inputs(step))
        if rounding := self._roundings.of(step):
            for index, tensor in enumerate(self._out.tensors[self._out.first_tensor :], self._out.first_tensor):
                if tensor.data is not None and tensor.dtype == FLOAT:
                    self._out.tensors[index] = replace(tensor, rounding=rounding)
        for name, value, ending in zip(step.outputs, results, endings, strict=False):
            if ending is not None:
                self._publish_codes(value, ending)
            elif name:
                self._values[name] = self._publish(value, name)

    def _call(self, step: SourceNode, way: Translate, inputs: Sequence[Operand | None]) -> list[Value]:
        read = [
            slot for slot, name in enumerate(step.outputs) if name in self._quantizers.readers or name in self._outputs
        ]
        wanted = max(read, default=0) + 1
        made = way(NodeContext(self._out, step, inputs, self._opset, wanted))
        results = [made] if isinstance(made, Value) else list(made)
        require_support(len(results) >= wanted, f"its output {wanted - 1}")
        return results

    def _plain_inputs(self, step: SourceNode) -> list[Operand | None]:
        """Floats for names that mean real values, and bare integers for codes, unless the node only moves them."""
        values = {name: x for name in step.inputs if isinstance(x := self._values.get(name), Value)}
        coded = [codes for x in values.values() if (codes := stored_codes(self._out.tensors[x.tensor]))]
        if coded and step.input(0) not in self._real and self._pads_with_zero(step, coded[0]):
            return [None if slot == 2 else x for slot, x in enumerate(self._inputs(step))]
        moves = step.op in _KEEPS_CODES or (
            step.op == "Cast" and coded and element_type(step.attrs["to"]) == coded[0].dtype
        )
        for name, x in values.items():
            if name in self._real:
                values[name] = self._dequantized(x)
            elif self._out.quantization(x) is not None and not (moves and all(map(coded[0].same_as, coded))):
                values[name] = self._out.copy(x)
                self._out.amend(values[name], quantization=None)
        return [values.get(name, x) for name, x in zip(step.inputs, self._inputs(step), strict=True)]

    def _pads_with_zero(self, step: SourceNode, codes: Codes) -> bool:
        """A padding of codes fills in their zero point by itself."""
        fill = self._values.get(step.input(2), np.zeros(1))
        is_plain = step.op == "Pad" and not step.attrs.get("value")
        return is_plain and not isinstance(fill, Value) and np.ravel(fill).tolist() == [codes.quantization.zero_point]

    def _in_integers(self, step: SourceNode, way: Translate, endings: Sequence[Ending | None]) -> list[Value]:
        """The layer's results as codes, or nothing if it has to run in float."""
        ending, inputs = endings[0], self._inputs(step)
        running = [name for name, x in zip(step.inputs, inputs, strict=True) if isinstance(x, Value)]
        if way is direct or ending is None or not all(endings) or not running or not self._real.issuperset(running):
            return []
        if step.op == "Concat":  # TFLite joins only codes of one scale.
            inputs = [self._quantized(x, ending.codes) if isinstance(x, Value) else x for x in inputs]
        candidates = [codes for name in step.inputs if (codes := self._constant_codes.get(name, (None, ""))[0])]
        try:
            results = self._call(step, way, [replace(x, dtype=FLOAT) if isinstance(x, Value) else x for x in inputs])
            lower(self._out, ending, candidates)
        except UnsupportedError:
            self._out.undo_layer()
            return []
        return [replace(x, dtype=self._out.tensors[x.tensor].dtype) for x in results]

    def _publish_codes(self, value: Value, ending: Ending) -> None:
        out = self._out
        if ending.clamp is not None and value.dtype == FLOAT:
            value = arithmetic.unary(out, ending.activation, value)
        names = [step.outputs[0] for step in ending.quantizers]
        value = self._quantized(value, ending.codes)
        name = next(
            (name for name in names if name in self._outputs), names[0] if MADE_UP in ending.name else ending.name
        )
        value = self._publish(value, name, [other for other in (ending.name, *names) if MADE_UP not in other])
        self._values.update(dict.fromkeys(names, value))
        self._absorbed.update(ending.quantizers, [ending.clamp] if ending.clamp else [])

    def _publish(self, value: Value, name: str, aliases: Sequence[str] = ()) -> Value:
        """Codes take the name of the float tensor they stand for. If that is an output, its dequantizer has it."""
        out, shown, internal = self._out, name, False
        real_names = [real for known in (name, *aliases) for real in self._quantizers.dequantized_names(known)]
        if name in self._outputs or not self._outputs.keys().isdisjoint(real_names):
            value, internal = layout.conventional(out, value), name not in self._outputs
        elif value.dtype.kind in "iu" and (stem := without_tool_suffix(name)) != name:
            if stem in real_names:
                shown = stem
            elif stem not in self._names:
                shown = out.unique(stem)
        return out.publish(
            value, shown, [alias for alias in dict.fromkeys((name, *aliases)) if alias != shown], internal=internal
        )

    def _output(self, name: str) -> Value:
        if name not in self._values:
            raise RuyiError(f"nothing computes the output '{name}'", DAMAGED, self._path)
        value = self._values[name]
        if isinstance(value, Value):
            return value
        self._out.begin(Origin(name, "Constant"))
        return self._out.publish(self._out.weights(value), name)

    def _failed(self, step: SourceNode, error: Exception) -> None:
        reason = str(error) if isinstance(error, LayerError) else f"its inputs or attributes are not valid ({error})"
        self._begin(step)
        if isinstance(error, UnsupportedError):
            message, hint = f"{self._about(step)} is not supported with {reason}", error.hint
            self.problems.append(Problem("error", message, hint, self._path, cause="unsupported-form"))
        elif step.reads & self._guessed:
            message, hint = (
                f"{self._about(step)} does not fit a guessed shape: {reason}",
                "Set the input's size, or deal with an earlier node that is not supported.",
            )
            self.problems.append(Problem("warning", message, hint, self._path, cause="unknown-shape"))
        else:
            hint = "Check the input's size, and that the model runs in onnxruntime."
            raise RuyiError(f"{self._about(step)}: {reason}", hint, self._path) from None
        self._opaque(step, step.op if isinstance(error, UnsupportedError) else INVALID_LAYER)

    def _opaque(self, step: SourceNode, op: str) -> None:
        self._values.update(self._untranslated.opaque(step, op, self._loose_inputs(step)))

    def _defer(self, step: SourceNode) -> None:
        self._begin(step)
        if not can_defer(step.op):
            return self._opaque(step, step.op)
        results = self._untranslated.deferred(step, self._loose_inputs(step))
        codes = codes_of(step, self._values) if step.op == QUANTIZE else None
        if codes is not None and not codes.quantization.per_channel:
            self._out.amend(results[step.outputs[0]], quantization=codes.quantization)
        self._values.update(results)

    def _loose_inputs(self, step: SourceNode) -> list[Operand | None]:
        """With what its subgraphs read, for a node whose op takes integers as they are stored."""
        inputs = self._inputs(replace(step, inputs=step.inputs + step.captured))
        named = zip(step.inputs + step.captured, inputs, strict=True)
        return [self._dequantized(x) if isinstance(x, Value) and name in self._real else x for name, x in named]
