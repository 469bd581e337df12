"""What a board's wrong kernel computes instead. Each fault is put into the simulation, and must give the dump."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ruyi.engine.analysis.board import limits
from ruyi.engine.analysis.board.checks import LayerCheck
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.variants import Variant, variants
from ruyi.engine.analysis.pairing.parameters import WeightedLayer
from ruyi.engine.analysis.sensitivity.repair import Reconfigure, apply_repairs
from ruyi.engine.analysis.sensitivity.unrounded import Unrounded
from ruyi.engine.graph import Array, Model, Quantization, Tensor
from ruyi.engine.graph.traits import CLAMPS, CONVERSIONS, CONVOLUTIONS
from ruyi.engine.runners import InterpreterRunner
from ruyi.engine.support.errors import RuyiError, skipping
from ruyi.engine.support.phrases import phrase

_SHARE_OF_THE_BUDGET = 0.5
_MOST_TRIED = 200
_ACTIVATIONS = frozenset({*CLAMPS, "ELU", "GELU", "HARD_SWISH", "LEAKY_RELU", "LOGISTIC", "PRELU", "TANH"})
_FUSED = "fused_activation_function"
_UNDILATED = {"dilation_h_factor": 1, "dilation_w_factor": 1}


def _sigmoid(x: Array) -> Array:
    return np.asarray((1 + np.tanh(x / 2)) / 2)


_FUNCTIONS: dict[str, Callable[[Array], Array]] = {
    "HardSigmoid": lambda x: np.clip(x / 6 + 0.5, 0, 1),
    "HardSigmoid (alpha 0.2)": lambda x: np.clip(x / 5 + 0.5, 0, 1),
    "HardSwish": lambda x: x * np.clip(x / 6 + 0.5, 0, 1),
    "HardSwish (alpha 0.2)": lambda x: x * np.clip(x / 5 + 0.5, 0, 1),
    "Sigmoid": _sigmoid,
    "SiLU": lambda x: x * _sigmoid(x),
    "ReLU": lambda x: np.maximum(x, 0),
    "ReLU6": lambda x: np.clip(x, 0, 6),
    **{f"LeakyReLU (alpha {slope})": partial(lambda a, x: np.maximum(x, a * x), slope) for slope in (0.01, 0.1, 0.2)},
}


@dataclass(frozen=True, eq=False)
class KernelFault:
    words: str
    """Goes on from "the board"."""
    run: Callable[[], Array]
    """The tensor's real values with this fault."""
    fix: str = ""


@dataclass(frozen=True, eq=False)
class WrongKernel:
    case: Case
    check: LayerCheck
    values: Mapping[int, Array]
    """The board's, as stored."""

    def fault(self) -> KernelFault | None:
        """The one that comes nearest to the dump, if any explains it."""
        check, best, best_db = self.check, None, -np.inf
        if check.step and np.unique(check.actual).size < limits.FEWEST_LEVELS and len(check.span.nodes) > 1:
            return None
        with skipping("the faults that a kernel may have", RuyiError):
            for _, fault in zip(range(_MOST_TRIED), self._faults(), strict=False):
                with skipping(f"a kernel that {fault.words}", RuyiError), np.errstate(all="ignore"):
                    if check.is_explained_by(real := fault.run()):
                        sqnr = replace(check, simulated=check.tensor.from_real(real)).sqnr_db
                        best, best_db = (fault, sqnr) if sqnr > best_db + 1 else (best, best_db)
                if best_db >= limits.FLOAT_DB or self.case.budget.has_spent(_SHARE_OF_THE_BUDGET):
                    break
        return best

    def _faults(self) -> Iterator[KernelFault]:
        layers = [layer for layer in self.case.weighted if layer.index in self.check.span.nodes]
        for op in dict.fromkeys(layer.node.op for layer in layers):
            yield from self._of_weights(op, [layer for layer in layers if layer.node.op == op])
        if len(layers) == 1:
            yield from self._of_zero_points(layers[0])
        if self._in_float.can_run:
            yield from self._of_activations()
            yield from self._of_variants()

    def _run(self, model: Model) -> Array:
        span = self.check.span
        runner = self.case.runner.simulation.with_model(model)
        arrays = runner.run_span(span.nodes, {source: self.values[source] for source in span.sources})
        return self.check.tensor.to_real(arrays[self.check.index])

    def _changed(self, words: str, tensors: Mapping[int, Tensor], fix: str = "") -> Iterator[KernelFault]:
        graph = self.case.graph
        # Weights that the file unpacks first are in other tensors, and are left alone.
        if tensors and all(graph.tensors[index].name == new.name for index, new in tensors.items()):
            changed = replace(graph, tensors=tuple(tensors.get(at, old) for at, old in enumerate(graph.tensors)))
            yield KernelFault(words, partial(self._run, self.case.model.with_graph(changed)), fix)

    def _of_weights(self, op: str, layers: Sequence[WeightedLayer]) -> Iterator[KernelFault]:
        one_scale, unbiased, turned = {}, {}, {}
        for layer in layers:
            weights, slot, bias = layer.weights, layer.node.inputs[layer.slots.weights], layer.slots.bias_of(layer.node)
            for index, tensor in ((slot, weights), (bias, layer.bias)):
                if tensor is not None and type(own := tensor.quantization) is Quantization and own.per_channel:
                    first = replace(own, scales=np.full_like(own.scales, own.scale))
                    one_scale[index] = replace(tensor, quantization=first)
            if layer.bias is not None and layer.bias.data is not None:
                unbiased[bias] = replace(layer.bias, data=np.zeros_like(layer.bias.data))
            if op in CONVOLUTIONS and weights.data is not None and max(weights.shape[1:3]) > 1:
                turned[slot] = replace(weights, data=np.ascontiguousarray(weights.data[:, ::-1, ::-1]))
        words = phrase(
            "uses the first channel's weight scale for all, where its {0} has one scale for each channel", op
        )
        fix = phrase("Convert the {0} layers with one scale for the whole tensor, or update the runtime.", op)
        yield from self._changed(words, one_scale, fix)
        yield from self._changed(phrase("leaves out the bias of {0}", op), unbiased)
        yield from self._changed(phrase("turns the filters of {0} by 180 degrees", op), turned)
        for words, key, wrong in (
            (phrase("ignores the dilation of {0}", op), "dilation_h_factor", _UNDILATED),
            (phrase("does not clamp the RELU6 of {0} at 6", op), _FUSED, {_FUSED: "RELU"}),
            (phrase("leaves out the activation that is fused into {0}", op), _FUSED, {_FUSED: "NONE"}),
        ):
            chosen = [one for one in layers if one.node.attrs.get(key) not in {None, 1, "NONE", wrong[key]}]
            if chosen:
                repairs = [Reconfigure(one.index, op, {**one.node.attrs, **wrong}) for one in chosen]
                yield KernelFault(words, partial(self._run, apply_repairs(self.case.model, repairs)))

    def _of_zero_points(self, layer: WeightedLayer) -> Iterator[KernelFault]:
        own, slot, op = layer.source.quantization, layer.node.inputs[layer.slots.source], layer.node.op
        if type(own) is not Quantization or not own.zero_point or slot not in self.check.span.sources:
            return
        source = {slot: replace(layer.source, quantization=Quantization.of(own.scale))}
        yield from self._changed(phrase("ignores the zero point {0} of the input of {1}", own.zero_point, op), source)
        weights, bias = layer.weights.data, layer.bias
        if op in CONVOLUTIONS and weights is not None and bias is not None and bias.data is not None:
            sums = np.moveaxis(weights, layer.slots.channel_axis, 0).reshape(layer.channels, -1).sum(1, dtype=np.int64)
            folded = replace(bias, data=(bias.data - own.zero_point * sums).astype(bias.dtype))
            words = phrase("pads the input of {0} with the integer 0, and not its zero point {1}", op, own.zero_point)
            fix = phrase("Put a PAD before the layer, so that the kernel pads nothing.")
            yield from self._changed(words, source | {layer.slots.bias_of(layer.node): folded}, fix)

    @cached_property
    def _in_float(self) -> InterpreterRunner:
        simulation = self.case.runner.simulation
        return simulation.with_model(simulation.model.with_graph(Unrounded(simulation).float_graph))

    @cached_property
    def _reals(self) -> dict[int, Array]:
        span, tensors = self.check.span, self.case.graph.tensors
        given = {at: self.values[at] for at in span.sources}
        given |= {at: tensors[at].to_real(array) for at, array in given.items() if tensors[at].quantization}
        return self._in_float.run_span(span.nodes, given)

    def _of_activations(self) -> Iterator[KernelFault]:
        check, nodes = self.check, self.case.graph.nodes
        if check.step and check.tensor.quantization is not None:
            steps = np.rint(np.nan_to_num(self._reals[check.index] / check.step)) + check.tensor.quantization.zero_point
            wrapped = check.tensor.to_real(np.clip(steps, -(2**31), 2**31).astype(np.int64).astype(check.tensor.dtype))
            yield KernelFault(phrase("lets values wrap round to the other end, where it must clamp"), lambda: wrapped)
        ops = [nodes[node].op for node in check.span.nodes if nodes[node].op not in CONVERSIONS]
        source, own = self._reals[check.span.sources[0]] if check.span.sources else None, self.case.op_of(check.index)
        for name, function in _FUNCTIONS.items():
            for op in sorted(_ACTIVATIONS.intersection(ops)):
                words = phrase("computes {0} where the model has {1}", name, self._own_name(op))
                yield KernelFault(words, partial(self._with_function, op, function))
            if source is not None and source.shape == check.expected.shape and len(check.span.sources) == 1:
                words = phrase("computes {0} where the model has {1}", name, self._own_name(own))
                yield KernelFault(words, partial(function, source))

    def _own_name(self, op: str) -> str:
        nodes = (self.case.graph.nodes[node] for node in self.check.span.nodes)
        return next((node.source_op for node in nodes if node.op == op and node.source_op), op)

    def _with_function(self, op: str, function: Callable[[Array], Array]) -> Array:
        graph, span = self._in_float.model.graph, self.check.span
        arrays = {source: self._reals[source] for source in span.sources}
        for index in span.nodes:
            if (node := graph.nodes[index]).op == op:
                arrays[node.outputs[0]] = function(arrays[node.inputs[0]]).astype(np.float32)
            else:
                arrays |= self._in_float.run_span([index], {at: arrays[at] for at in graph.activation_inputs(node)})
        return arrays[self.check.index]

    def _of_variants(self) -> Iterator[KernelFault]:
        """A converter's. A kernel has its fault in every layer that uses it, so alike ones are tried together."""
        runner, span, alike = self._in_float, self.check.span, dict[str, list[Reconfigure]]()

        def together(repairs: Sequence[Reconfigure]) -> Array:
            changed = runner.with_model(apply_repairs(runner.model, repairs))
            return Variant("").run(changed, span, self._reals, self.check.index)

        for variant in variants(runner.model.graph, span, self._reals):
            if variant.node is None:
                yield KernelFault(variant.words, partial(variant.run, runner, span, self._reals, self.check.index))
            else:
                alike.setdefault(variant.words, []).append(variant.node)
        for words, repairs in alike.items():
            for choice in dict.fromkeys((repair.op, repair.attrs.get("align_corners")) for repair in repairs):
                chosen = [repair for repair in repairs if (repair.op, repair.attrs.get("align_corners")) == choice]
                yield KernelFault(words, partial(together, chosen))
