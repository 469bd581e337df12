"""Changing layers of a model that is already quantized, while all its other layers keep their integers."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from ruyi.engine.analysis.pairing.pairing import pair_graphs
from ruyi.engine.analysis.sensitivity.repair import Repair, Requantize, apply_repairs, covering
from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.graph import OMITTED, Graph, Model, Node, Tensor
from ruyi.engine.graph.gains import gains_of
from ruyi.engine.graph.layers import Layer, layers_of
from ruyi.engine.graph.spans import dequantized_from, sharing_scale, span_to
from ruyi.engine.graph.traits import FIXED_RANGE
from ruyi.engine.mapper.calibrate import Remembering
from ruyi.engine.mapper.job import LayerOverride, Precision
from ruyi.engine.mapper.optimize import optimize
from ruyi.engine.mapper.rewriter import Keep, Rewriter
from ruyi.engine.mapper.target import load_target
from ruyi.engine.mapper.tflite import make_plan, prepare, quantize
from ruyi.engine.mapper.tflite.versions import op_version
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.progress import Progress, no_progress

_WIDE_TARGET = "tflite-int16x8"
_MAP_IT = "Choose Build > Map, and try it on Ruyi's own result."


class Editor:
    """Gives layers of a finished TFLite or ONNX model another range, or the reference's precision.

    In a TFLite model, a wider layer is cut out of the reference, as it is or as mapped in 16-bit, and put in the old
    one's place. In an ONNX model, the layer's own nodes lose their 8-bit quantizers, or where they have none, give
    way to the reference's.
    """

    def __init__(self, reference: Model, candidate: Model, samples: SampleSet) -> None:
        self._reference, self._samples, self._calibrate = reference, samples, Remembering()
        self._pairing = pair_graphs(reference.graph, candidate.graph)
        names = {ours: reference.graph.tensors[theirs].name for ours, theirs in self._pairing.reference_of.items()}
        # The pairing must outlast changes to the structure from which it was worked out.
        tensors = (replace(t, origin=names.get(index, t.origin)) for index, t in enumerate(candidate.graph.tensors))
        self._candidate = candidate.with_graph(replace(candidate.graph, tensors=tuple(tensors)))
        self._twins = names

    def changed(
        self, overrides: Mapping[str, LayerOverride], progress: Progress = no_progress, repairs: Iterable[Repair] = ()
    ) -> Model:
        """`overrides` go by the name of any output of each layer. `repairs` are made first."""
        model, graph = apply_repairs(self._candidate, repairs), self._candidate.graph
        if model.format == "rwk":
            raise RuyiError("the layers of a finished package cannot be changed", _MAP_IT, model.path)
        wider: dict[Layer, LayerOverride] = {}
        for name, override in overrides.items():
            override.check_range(name)
            layer = layers_of(graph).of_tensor[graph.names[name]]
            if override.precision in {"int16", "float"}:
                wider[layer] = override
            elif override.range or override.method:
                model = apply_repairs(model, [self._new_range(t, layer, override, progress) for t in layer.outputs])
        if model.format == "onnx":
            from ruyi.engine.analysis.tuning.editing_onnx import widened_onnx

            return widened_onnx(self._reference, model, self._pairing, wider) if wider else model
        precisions = {override.precision for override in wider.values()}
        donors = {precision: self._donor(precision, overrides, progress) for precision in precisions if precision}
        return _Graft(model, self._twins).run({layer: donors[one.precision or "float"] for layer, one in wider.items()})

    @cached_property
    def _prepared(self) -> Model:
        keep = Keep(frozenset(self._twins.values()))
        if self._candidate.format == "onnx":
            return optimize(self._reference, keep)
        return prepare(self._reference, load_target(_WIDE_TARGET), keep)[0]

    def _new_range(self, tensor: int, layer: Layer, override: LayerOverride, progress: Progress) -> Requantize:
        graph, limits = self._candidate.graph, override.range
        if limits is None:
            _refuse_gains([graph.tensors[tensor]], layer)
        coded = dequantized_from(graph, tensor)
        if graph.tensors[coded].quantization is None:
            raise RuyiError(f"'{layer.label}' is not quantized, so it has no range", "Choose a quantized layer.")
        writers = (graph.producers[tied] for tied in sharing_scale(graph, coded) if tied in graph.producers)
        if self._candidate.format != "onnx" and any(graph.nodes[writer].op in FIXED_RANGE for writer in writers):
            raise RuyiError(f"the range of '{layer.label}' is fixed by its op", "Try it in 16-bit or float.")
        if limits is None:
            prepared = self._prepared
            values = self._calibrate(prepared, self._samples, progress).distributions
            limits = values[_twin_in(prepared.graph, self._twins.get(tensor), layer)].range(override.method or "minmax")
        return Requantize(coded, covering(graph.tensors[coded], *limits))

    def _donor(self, precision: Precision, overrides: Mapping[str, LayerOverride], progress: Progress) -> Graph:
        prepared = self._prepared
        if precision == "float":
            return prepared.graph
        methods = {name: override.method for name, override in overrides.items() if override.method}
        calibration = self._calibrate(prepared, self._samples, progress, histograms=bool(methods))
        plan = make_plan(prepared, calibration, load_target(_WIDE_TARGET), samples=self._samples)
        for name, override in overrides.items():
            tensor = prepared.graph.names.get(self._twins.get(self._candidate.graph.names[name], ""))
            if tensor is not None and override.precision == "int16" and (override.range or override.method):
                limits = override.range or calibration.distributions[tensor].range(methods[name])
                plan = plan.with_tensor(tensor, replace(plan.tensors[tensor], range=limits, pinned=True))
        return quantize(prepared, plan, progress).graph


def _twin_in(donor: Graph, name: str | None, layer: Layer) -> int:
    if name is None or name not in donor.names:
        raise RuyiError(f"the reference has no counterpart of '{layer.label}'", _MAP_IT)
    return donor.names[name]


def _refuse_gains(tensors: list[Tensor], layer: Layer) -> None:
    if any(gains_of(tensor) is not None for tensor in tensors):
        hint = "Try it on the plain mapping (Build > Map), keep it, and tune again."
        raise RuyiError(f"tuning has rescaled the channels of '{layer.label}', so the reference's do not fit", hint)


class _Graft:
    def __init__(self, model: Model, twins: Mapping[int, str]) -> None:
        self._old, self._twins, self._graph = model.graph, twins, Rewriter(model)
        self._target = load_target(_WIDE_TARGET)
        self._wide: dict[int, int] = {}
        """An old tensor -> its new form, which the next wide layer reads without a detour through 8 bits."""

    def run(self, donors: Mapping[Layer, Graph]) -> Model:
        layers = layers_of(self._old).of_node
        by_index = {layer.index: donor for layer, donor in donors.items()}
        for index, node in enumerate(self._graph):
            if (layer := layers.get(index)) is None or layer.index not in by_index:
                self._graph.emit(node)
            elif index == layer.nodes[-1]:
                self._replace(layer, by_index[layer.index])
        self._graph.outputs[:] = [self._wide.get(tensor, tensor) for tensor in self._old.outputs]
        return self._graph.finish()

    def _replace(self, layer: Layer, donor: Graph) -> None:
        graph = self._graph
        results = {_twin_in(donor, self._twins.get(tensor), layer): tensor for tensor in layer.outputs}
        earlier = (
            t for t in self._twins if self._old.producers.get(t, -1) < layer.nodes[-1] and t not in layer.outputs
        )
        known = {donor.names[self._twins[t]]: t for t in earlier if self._twins[t] in donor.names}
        spans = [span for result in results if (span := span_to(donor, result, known))]
        sources = {source: known[source] for span in spans for source in span.sources}
        ends = {**sources, **results}.items()
        if len(spans) < len(results) or any(donor.tensors[a].shape != self._old.tensors[b].shape for a, b in ends):
            raise RuyiError(f"the reference's '{layer.label}' does not fit in the candidate's place", _MAP_IT)
        _refuse_gains([self._old.tensors[ours] for _, ours in ends], layer)
        places = {OMITTED: OMITTED}
        for source, ours in sources.items():
            places[source] = self._inner(donor.tensors[source], f"{layer.name}/input")
            places[source] = self._convert(layer, self._wide.get(ours, ours), places[source], must_write=False)
        for result, ours in results.items():
            old, new = graph.tensors[ours], donor.tensors[result]
            graph.disown(ours)
            graph.tensors.append(replace(old, dtype=new.dtype, quantization=new.quantization))
            places[result] = self._wide[ours] = len(graph.tensors) - 1
        for index in sorted({index for span in spans for index in span.nodes}):
            node = donor.nodes[index]
            for tensor in (*node.inputs, *node.outputs, *node.intermediates):
                if tensor not in places:
                    places[tensor] = self._inner(donor.tensors[tensor], donor.tensors[tensor].name)
            inputs, outputs, inner = (
                tuple(places[t] for t in side) for side in (node.inputs, node.outputs, node.intermediates)
            )
            graph.emit(replace(node, inputs=inputs, outputs=outputs, intermediates=inner, name=layer.name))
        for ours in results.values():
            self._convert(layer, self._wide[ours], ours, must_write=True)

    def _inner(self, like: Tensor, name: str) -> int:
        return self._graph.add(replace(like, name=name, origin=None, aliases=(), internal=like.data is None))

    def _convert(self, layer: Layer, source: int, result: int, must_write: bool) -> int:
        """Gives the tensor that holds `source` in the form of `result`. Going by float suits every pair of types."""
        graph = self._graph
        given, wanted = graph.tensors[source], graph.tensors[result]
        if given.quantization is None and wanted.quantization is None:
            if not must_write:
                return source
            self._emit(
                layer,
                "RESHAPE",
                (source, graph.constant(f"{layer.name}/shape", np.array(wanted.shape, np.int32))),
                result,
            )
            return result
        if given.quantization is not None:
            real = result
            if wanted.quantization is not None:
                real = self._inner(Tensor("", given.shape, np.dtype(np.float32)), f"{given.name}/float")
            self._emit(layer, "DEQUANTIZE", (source,), real)
            source = real
        if wanted.quantization is not None:
            self._emit(layer, "QUANTIZE", (source,), result)
        return result

    def _emit(self, layer: Layer, op: str, inputs: tuple[int, ...], output: int) -> None:
        node = Node(op, inputs, (output,), name=layer.name)
        self._graph.emit(replace(node, version=op_version(node, self._graph.tensors, self._target)))
