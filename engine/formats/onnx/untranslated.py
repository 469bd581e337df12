"""The nodes that reading cannot translate: those that Ruyi lacks, and those that wait for a run."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx

from ruyi.engine.formats.onnx import folding
from ruyi.engine.formats.onnx.context import TRANSLATIONS
from ruyi.engine.formats.onnx.deferred import Deferred
from ruyi.engine.formats.onnx.file import text
from ruyi.engine.formats.onnx.inference import Described, described, inferred_outputs
from ruyi.engine.formats.onnx.steps import MADE_UP, SourceNode
from ruyi.engine.formats.translation import layout
from ruyi.engine.formats.translation.emitter import FLOAT, Emitter, Operand, Value, plain_order, usual_order
from ruyi.engine.graph.validity import shape_fault
from ruyi.engine.ops.builtin.onnx.table import DEFERRED, ONNX_OPS

Inputs = Sequence[Operand | None]
"""A node's own, and then what its subgraphs read."""


class Untranslated:
    def __init__(self, out: Emitter, graph: onnx.GraphProto, opset: int, path: Path, types: Mapping[str, int]) -> None:
        self._out, self._opset, self._path, self._types = out, opset, path, types
        self._declared = {text(entry.name): entry.type for entry in (*graph.value_info, *graph.output)}
        self.guessed: set[str] = set()
        """Names whose shape rests on a guess, about an input or an unsupported node."""
        self._open: dict[str, Described] = {}
        """Names whose shape only a run can tell."""

    def reads_open(self, step: SourceNode) -> bool:
        return not self._open.keys().isdisjoint(step.reads)

    def opaque(self, step: SourceNode, op: str, inputs: Inputs) -> dict[str, Value]:
        """As a custom op. An output of unknown shape is taken to have the first input's."""
        out, is_open, results = self._out, self.reads_open(step), {}
        like = next((x for x in inputs if x is not None), np.zeros(1, FLOAT))
        for name, inferred in zip(step.outputs, self._inferred(step, inputs), strict=True):
            told = (entry for entry in (inferred, described(self._declared.get(name))) if entry)
            entry = next((one for one in told if one.shape is not None and not shape_fault(one.shape)), None)
            if entry is None:
                entry = Described(like.dtype, None if is_open else like.shape)
                self.guessed.add(name)
            if name:
                results[name] = self._result(name, entry)
        if not is_open:
            inputs = [layout.arrange(out, x, usual_order(x.ndim)) if isinstance(x, Value) else x for x in inputs]
        out.opaque(op, inputs, list(results.values()), _plain_attributes(step))
        return self._published(results)

    def deferred(self, step: SourceNode, inputs: Inputs) -> dict[str, Value]:
        """Its results are open, unless ONNX's rules can tell their shapes."""
        if step.op in ONNX_OPS and step.op not in TRANSLATIONS:
            folding.require_heeded(step, inputs)
            op, attrs = step.op, ONNX_OPS[step.op].settings(step.attrs, self._opset)
        else:
            computation = Deferred.of(step, self._opset, self._path, self._types)
            op, attrs = DEFERRED, {**_plain_attributes(step), "computation": computation}
        count, results = max(slot for slot, name in enumerate(step.outputs) if name) + 1, []
        for name, entry in zip(step.outputs[:count], self._inferred(step, inputs), strict=False):
            # The file's own sizes may be those of the sample that it was exported with.
            declared = described(self._declared.get(name)) or Described(FLOAT)
            results.append(self._result(name, entry or Described(declared.dtype)))
        self._out.connect(op, inputs, results, **attrs)
        return self._published({name: value for name, value in zip(step.outputs, results, strict=False) if name})

    def _inferred(self, step: SourceNode, inputs: Inputs) -> list[Described | None]:
        known = [self._open.get(name, x) for name, x in zip(step.inputs + step.captured, inputs, strict=True)]
        captured = {name: x for name, x in zip(step.captured, known[len(step.inputs) :], strict=True) if x is not None}
        return inferred_outputs(step, known[: len(step.inputs)], self._opset, captured)

    def _result(self, name: str, entry: Described) -> Value:
        if entry.shape is not None:
            return self._out.result(entry.shape, usual_order(len(entry.shape)), entry.dtype)
        value = self._out.result(entry.placeholder, plain_order(len(entry.placeholder)), entry.dtype)
        self._out.amend(value, is_open=True)
        if name:
            self._open[name] = entry
        return value

    def _published(self, results: Mapping[str, Value]) -> dict[str, Value]:
        return {name: self._out.publish(value, name.replace(MADE_UP, "/")) for name, value in results.items()}


def _plain_attributes(step: SourceNode) -> dict[str, object]:
    return {key: value for key, value in step.attrs.items() if isinstance(value, int | float | str | tuple)}
