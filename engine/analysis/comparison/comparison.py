"""Two traces, a pairing, and what each layer's values say."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ruyi.engine.analysis.comparison.layer_verdict import LEVELS, LayerVerdict, judge
from ruyi.engine.analysis.comparison.metrics import Stats
from ruyi.engine.analysis.comparison.reordering import reordering
from ruyi.engine.analysis.interface import Mismatch
from ruyi.engine.analysis.pairing.alignment import aligned
from ruyi.engine.analysis.pairing.pairing import Pairing, TensorPair, pair_graphs
from ruyi.engine.analysis.tokens import MASKING, TokenMask, without_masked
from ruyi.engine.analysis.verdict import UNJUDGED, Verdict
from ruyi.engine.graph import Array, Graph, Tensor
from ruyi.engine.graph.composites import composites_of
from ruyi.engine.graph.curves import limits_of
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.graph.logarithmic import LogQuantization
from ruyi.engine.graph.traits import JOINING, REARRANGING
from ruyi.engine.interpreter.trace import ProbedTrace, Trace
from ruyi.engine.kernels.routines.statistics import CUT_OFF_DB
from ruyi.engine.mapper.useful import useful_range
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.names import short_labels
from ruyi.engine.support.phrases import phrase
from ruyi.engine.tasks import Record

INPUT_OP = "INPUT"
WORST_SAMPLES = 5
_NEARLY_FLAT = 1.15
"""Where a curve counts as flat depends a little on the range that it is looked at in."""
_MOST_KEPT_SAMPLES = 5000
_UNKNOWN = Stats.of_checksum()
_PASSING_ON = REARRANGING | JOINING | {"DEQUANTIZE"}


@dataclass(frozen=True)
class Naming:
    """What tables call a row. The last step of a spelled-out layer stands for all of it."""

    label: str = ""
    reference_label: str = ""
    composite: str = ""
    """The kind of spelled-out layer that it is a step of."""
    result: int | None = None
    """That layer's output, in the candidate."""


@dataclass(frozen=True, eq=False)
class LayerComparison:
    pair: TensorPair
    name: str
    """The reference's name for the tensor."""
    label: str
    """The candidate's short name for the layer, as in the graph."""
    op: str
    tensor: Tensor
    """The candidate's."""
    cumulative: Stats
    """With all the error that earlier layers passed on."""
    isolated: Stats | None
    """The layer alone, fed the reference's input. None where the candidate is a dump or cannot be fed."""
    worst_samples: tuple[tuple[float, int], ...] = ()
    """The few with the lowest cumulative SQNR, worst first, as (dB, the sample's index)."""
    reordered: str = ""
    """How the candidate holds the reference's values in another order, if it does. Only dumps are tried."""
    on_board: LayerVerdict | None = None
    """Where a dump diverges from its model somewhere: how this layer fares on the dump's own input to it."""
    own_loss: float = 0.0
    """Of an output: the task's loss when its layer is fed the reference's input, summed over the samples."""
    overruled: LayerVerdict | None = None
    """What the verdict on the result makes of this layer, where that is not what its own figures say."""
    naming: Naming = Naming()

    @property
    def title(self) -> str:
        """The op, or the spelled-out layer that ends here."""
        return self.naming.composite if self.naming.result == self.pair.candidate else self.op

    def called(self, *, by_reference: bool = False) -> str:
        return (self.naming.reference_label if by_reference else self.naming.label) or self.label

    @cached_property
    def verdict(self) -> LayerVerdict:
        if self.overruled is not None:
            return self.overruled
        if self.on_board is not None:
            return self.on_board
        if self.reordered:
            return LayerVerdict("warning", phrase("a layout difference, with {0}", self.reordered))
        return judge(self.op, self.tensor, self.cumulative, self.isolated)

    def __add__(self, other: "LayerComparison") -> "LayerComparison":
        isolated = (
            self.isolated + other.isolated if self.isolated and other.isolated else self.isolated or other.isolated
        )
        worst = tuple(sorted(self.worst_samples + other.worst_samples)[:WORST_SAMPLES])
        cumulative, reordered = self.cumulative + other.cumulative, other.reordered and self.reordered
        on_board = self.on_board or other.on_board
        if self.on_board and other.on_board:
            on_board = max(self.on_board, other.on_board, key=lambda verdict: LEVELS.index(verdict.level))
        described, own_loss = (self.pair, self.name, self.label, self.op, self.tensor), self.own_loss + other.own_loss
        # For each layer of each sample, `replace` would take as long as the sums.
        return LayerComparison(
            *described, cumulative, isolated, worst, reordered, on_board, own_loss, None, self.naming
        )


@dataclass(frozen=True)
class Unpaired:
    side: str
    """`reference` or `candidate`."""
    tensor: int
    name: str
    op: str
    reason: str = phrase("no counterpart")


@dataclass(frozen=True, eq=False)
class SampleSqnrs:
    """In dB, for each of the pairing's pairs. NaN where it was not measured."""

    index: int
    cumulative: Array
    isolated: Array


@dataclass(frozen=True, eq=False)
class Comparison:
    pairing: Pairing
    layers: tuple[LayerComparison, ...]
    """In the candidate's running order."""
    unpaired: tuple[Unpaired, ...]
    samples: int = 1
    problems: tuple[Problem, ...] = ()
    skipped: int = 0
    """Samples that could not be read."""
    records: tuple[Record, ...] = ()
    """How the results agree, for each sample."""
    mismatches: tuple[Mismatch, ...] = ()
    verdict: Verdict = UNJUDGED
    """Adding drops it, since it is made from all the records."""
    by_sample: tuple[SampleSqnrs, ...] = ()
    """Of the first few thousand, so that memory stays flat."""

    @cached_property
    def of_candidate(self) -> Mapping[int, LayerComparison]:
        return {layer.pair.candidate: layer for layer in self.layers}

    @cached_property
    def folded(self) -> tuple[LayerComparison, ...]:
        """One row for each spelled-out layer, and of its steps only those in trouble."""

        def is_hidden(row: LayerComparison) -> bool:
            whole = row.naming.result
            return whole in self.of_candidate and whole != row.pair.candidate and row.verdict.level == "ok"

        return tuple(row for row in self.layers if not is_hidden(row))

    @cached_property
    def first_departure(self) -> LayerComparison | None:
        """The earliest layer at the worst level of trouble; None for a healthy pair."""
        troubled = (layer for level in ("error", "warning") for layer in self.layers if layer.verdict.level == level)
        return next(troubled, None) if self.pairing.related else None

    def __add__(self, other: "Comparison") -> "Comparison":
        merged = dict(self.of_candidate)
        for tensor, layer in other.of_candidate.items():
            merged[tensor] = merged[tensor] + layer if tensor in merged else layer
        layers = tuple(merged[pair.candidate] for pair in self.pairing.pairs if pair.candidate in merged)
        unpaired = tuple(entry for entry in self.unpaired if entry.side != "candidate" or entry.tensor not in merged)
        problems = tuple(dict.fromkeys((*self.problems, *other.problems)))
        samples, skipped = self.samples + other.samples, self.skipped + other.skipped
        records = self.records + other.records
        total = Comparison(self.pairing, layers, unpaired, samples, problems, skipped, records, self.mismatches)
        return replace(total, by_sample=self.by_sample + other.by_sample[: _MOST_KEPT_SAMPLES - len(self.by_sample)])


class Comparator:
    """Pairs two graphs once, then compares their traces sample by sample."""

    def __init__(self, reference: Graph, candidate: Graph, pairing: Pairing | None = None) -> None:
        self.reference, self.candidate = reference, candidate
        self.pairing = pairing or pair_graphs(reference, candidate)
        self._floors: dict[TensorPair, float | None] = {}
        self._codes = _input_codes(candidate)

    @cached_property
    def namings(self) -> dict[int, Naming]:
        return _namings(self.reference, self.candidate, self.pairing)

    @cached_property
    def _labels(self) -> dict[int, str]:
        return labels_of(self.candidate)

    @cached_property
    def _unpaired(self) -> tuple[Unpaired, ...]:
        return (
            *(_unpaired("reference", self.reference, tensor) for tensor in self.pairing.unpaired_reference),
            *(_unpaired("candidate", self.candidate, tensor) for tensor in self.pairing.unpaired_candidate),
        )

    @property
    def problems(self) -> tuple[Problem, ...]:
        if self.pairing.related:
            return ()
        message = phrase(
            "the two models are unrelated: their weights differ (likeness {0:.2f}, where two forms of one model "
            "have 0.98 or more), so only inputs and outputs are compared",
            self.pairing.weight_likeness,
        )
        hint = phrase("Check that the candidate was converted from this very reference.")
        return (Problem("warning", message, hint, cause="unrelated-models"),)

    def compare(
        self,
        reference: Trace,
        candidate: Trace,
        run_alone: Callable[[int], Mapping[int, Array] | None] | None = None,
        sample: int = 0,
        *,
        dumped: bool = False,
        known: Array | None = None,
    ) -> Comparison:
        """`run_alone` gives a tensor's layer on the reference's input. Tensors that a trace lacks are listed.

        Where a trace was `dumped`, a layer that diverges is also tried in other layouts. `known` has each pair's
        cumulative and isolated SQNR. Those with a cumulative one were measured already, and are left out.
        """
        layers, unpaired, mask = [], list(self._unpaired), TokenMask.of(self.reference, reference.arrays)
        sqnrs = np.full((2, len(self.pairing.pairs)), np.nan) if known is None else known.copy()
        for place in np.flatnonzero(np.isnan(sqnrs[0])).tolist():
            pair = self.pairing.pairs[place]
            if isinstance(candidate, ProbedTrace) and pair.candidate in candidate.unequal:
                layers.append(self.row(pair))
                continue
            if pair.reference not in reference.arrays or pair.candidate not in candidate.arrays:
                side = phrase("reference") if pair.candidate in candidate.arrays else phrase("candidate")
                reason = phrase("no value in the {0}", side)
                unpaired.append(_unpaired("candidate", self.candidate, pair.candidate, reason))
                continue
            row, stored = self.row(pair), candidate.arrays[pair.candidate]
            if (expected := self.expected(reference, pair.candidate)) is None or expected.shape != stored.shape:
                unpaired.append(_unpaired("candidate", self.candidate, pair.candidate, phrase("the shapes differ")))
                continue
            visible = partial(mask.select, axes=mask.axes(candidate, pair.candidate)) if mask else None
            cumulative = self._measure(expected, pair, candidate.arrays, visible)
            isolated = cumulative if row.op == INPUT_OP else None
            alone = run_alone(pair.candidate) if run_alone else None
            if alone is not None and alone[pair.candidate].shape == expected.shape:
                isolated = self._measure(expected, pair, alone, visible)
            reordered = reordering(expected, row.tensor.to_real(stored), cumulative) if dumped else ""
            sqnrs[:, place] = (rank := _rank(cumulative)), _rank(isolated) if isolated else np.nan
            worst = ((rank, sample),)
            layers.append(
                replace(row, cumulative=cumulative, isolated=isolated, worst_samples=worst, reordered=reordered)
            )
        own = SampleSqnrs(sample, *sqnrs.astype(np.float16))
        return Comparison(self.pairing, tuple(layers), tuple(unpaired), problems=self.problems, by_sample=(own,))

    def row(self, pair: TensorPair) -> LayerComparison:
        """With no figures."""
        index, name = pair.candidate, self.reference.tensors[pair.reference].name
        described = name, self._labels[index], op_of(self.candidate, index), self.candidate.tensors[index]
        return LayerComparison(pair, *described, _UNKNOWN, None, naming=self.namings[index])

    def expected(self, reference: Trace, tensor: int) -> Array | None:
        """The reference's real values for a tensor of the candidate, in that tensor's layout."""
        source = self.pairing.reference_of.get(tensor)
        if source is None or source not in reference.arrays:
            return None
        blob = reference[source]
        return aligned(blob.values, blob.tensor, self.candidate.tensors[tensor])

    def floor_of(self, pair: TensorPair) -> float | None:
        """The low end of the candidate's range, if the next activation would discard whatever lies below it."""
        if pair not in self._floors:
            low, high = _inherited_limits(self.candidate, pair.candidate) if self.reference.nodes else (0, 0)
            is_signed = -np.inf < low < 0 < high < np.inf
            flat_below = useful_range(self.reference, pair.reference, (2 * low, high))[0] if is_signed else -np.inf
            self._floors[pair] = low if flat_below > low * _NEARLY_FLAT else None
        return self._floors[pair]

    def _measure(
        self, expected: Array, pair: TensorPair, arrays: Mapping[int, Array], visible: Callable[[Array], Array] | None
    ) -> Stats:
        index = pair.candidate
        tensor, stored = self.candidate.tensors[index], arrays[index]
        if visible and (tensor.quantization is None or not tensor.quantization.per_channel):
            expected, stored = visible(expected), visible(stored)
        if self.reference.nodes and _holds_indices(tensor) and _holds_indices(self.reference.tensors[pair.reference]):
            return Stats.of_indices(expected, stored)
        # An NNIE layer's 20.12 output hardly ever saturates. What it clips is its input, on the way into codes.
        clipped = [codes for codes in self._codes.get(index, ()) if codes in arrays]
        if not clipped:
            stats = Stats.of_stored(expected, tensor, stored)
            if tensor.quantization is None and _may_hold_a_mask(stats):
                return Stats.of(*without_masked(expected, stored))
            clips = stats.saturated or tensor.quantization is None
            if clips and (stats.sqnr_db or 0) < CUT_OFF_DB and (low := self.floor_of(pair)) is not None:
                stored = stored if tensor.quantization else np.maximum(stored, low)
                return Stats.of_stored(np.maximum(expected, low), tensor, stored)
            return stats
        ends = [q.saturated(arrays[t]) for t in clipped if (q := self.candidate.tensors[t].quantization) is not None]
        share = sum(map(np.count_nonzero, ends)) / max(sum(end.size for end in ends), 1)
        return Stats.of(expected, tensor.to_real(stored), round(share * stored.size) if ends else None)


def _inherited_limits(graph: Graph, tensor: int) -> tuple[float, float]:
    """Float values that were only moved lie in the ranges that they came from. Of several, the highest ends."""
    sources, seen, limits = [tensor], {tensor}, []
    while sources:
        source = sources.pop()
        node = graph.nodes[graph.producers[source]] if source in graph.producers else None
        if node is None or graph.tensors[source].quantization or node.op not in _PASSING_ON:
            limits.append(limits_of(graph.tensors[source]))
        else:
            sources += (further := set(graph.activation_inputs(node)) - seen)
            seen |= further
    return max((low for low, _ in limits), default=-np.inf), max((high for _, high in limits), default=np.inf)


def _holds_indices(tensor: Tensor) -> bool:
    return tensor.quantization is None and tensor.dtype in (np.int32, np.int64)


def _may_hold_a_mask(stats: Stats) -> bool:
    return bool(stats.not_finite) or not (stats.reference_mean or 0) * stats.size > MASKING


def _namings(reference: Graph, candidate: Graph, pairing: Pairing) -> dict[int, Naming]:
    def labels(graph: Graph) -> dict[int, str]:
        return labels_of(graph) | {tensor: each.whole.label for tensor, each in composites_of(graph).of_output.items()}

    ours, theirs, composites = labels(candidate), labels(reference), composites_of(candidate)
    namings = {}
    for pair in pairing.pairs:
        naming = Naming(ours[pair.candidate], theirs.get(pair.reference, ""))
        if each := composites.of_output.get(pair.candidate) or composites.of_inner.get(pair.candidate):
            naming = replace(naming, composite=each.title, result=each.whole.outputs[0])
        namings[pair.candidate] = naming
    return namings


def _input_codes(graph: Graph) -> dict[int, list[int]]:
    """An NNIE layer's output -> the tensors that hold its inputs as logarithmic codes."""
    if not graph.nodes or not any(isinstance(tensor.quantization, LogQuantization) for tensor in graph.tensors):
        return {}
    from ruyi.engine.mapper.nnie.quantize import input_codes

    return {tensor: input_codes(graph, layer) for layer in layers_of(graph).layers for tensor in layer.outputs}


def _rank(stats: Stats) -> float:
    """SQNR, with a place for the samples that have none."""
    sqnr = stats.sqnr_db
    if sqnr is not None:
        return sqnr
    return np.inf if stats.condition in {"all zero", "empty"} else -np.inf


def op_of(graph: Graph, tensor: int) -> str:
    layer = layers_of(graph).of_tensor.get(tensor)
    if layer:
        return layer.op
    return INPUT_OP if tensor in graph.inputs else ""


def _unpaired(side: str, graph: Graph, tensor: int, reason: str = phrase("no counterpart")) -> Unpaired:
    return Unpaired(side, tensor, graph.tensors[tensor].name, op_of(graph, tensor), reason)


def labels_of(graph: Graph) -> dict[int, str]:
    ends = graph.inputs if graph.nodes else range(len(graph.tensors))
    labels = dict(zip(ends, short_labels([graph.tensors[tensor].name for tensor in ends]), strict=True))
    for layer in layers_of(graph).layers:
        for slot, tensor in enumerate(layer.outputs):
            labels[tensor] = layer.label if len(layer.outputs) == 1 else f"{layer.label} [{slot}]"
    return labels
