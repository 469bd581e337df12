"""What counts as a model's result, and how far another result is from it."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from ruyi.engine.analysis.comparison.noise import Noise, bounded, decibels, whole_energies
from ruyi.engine.graph import Array, Graph
from ruyi.engine.graph.traits import CHOOSING, CONVERSIONS, JOINING, PROBABILITIES, REARRANGING, RESHAPING
from ruyi.engine.kernels.routines.summaries import energies_by_part
from ruyi.engine.runners import InterpreterRunner
from ruyi.engine.support.errors import RuyiError

_ASSEMBLING = REARRANGING | JOINING
_DECIDING = PROBABILITIES | {"ARG_MAX", "TFLite_Detection_PostProcess"}
_LEAST_GAIN_DB = 0.05
_EXACT = 1e-20


@dataclass(frozen=True, eq=False)
class Quality:
    """Adding merges samples."""

    outputs: Noise
    parts: Noise | None = None
    """Where an output is joined from several, since boxes drown the scores beside them."""
    logits: Noise | None = None
    """Where the model ends in a softmax or a sigmoid."""

    def __add__(self, other: "Quality") -> "Quality":
        parts = self.parts and other.parts and self.parts + other.parts
        return Quality(self.outputs + other.outputs, parts, self.logits and other.logits and self.logits + other.logits)

    @property
    def ratios(self) -> Array:
        return np.array([noise.ratio + _EXACT for noise in (self.outputs, self.parts, self.logits) if noise])

    @property
    def sqnr_db(self) -> float:
        """The result's SQNR, wherever Ruyi gives one: at the outputs, after any softmax."""
        return self.outputs.sqnr_db

    @property
    def lowest_db(self) -> float:
        """Of the result, its parts and its logits."""
        return decibels(float(self.ratios.max()))

    def gain_over(self, other: "Quality") -> float:
        """In dB, averaged over the three ways of looking."""
        return float(np.mean(10 * np.log10(other.ratios / self.ratios)))

    def beats(self, other: "Quality") -> bool:
        return self.sqnr_db >= other.sqnr_db and self.gain_over(other) >= _LEAST_GAIN_DB


@dataclass(frozen=True, eq=False)
class _Runs:
    """The stretches of a flat result whose values come from one part."""

    ends: Array
    parts: Array

    @classmethod
    def of(cls, numbers: Array) -> "_Runs":
        lasts = np.flatnonzero(np.diff(numbers, append=-1)).astype(np.int64)
        return cls(lasts + 1, numbers[lasts].astype(np.int64))

    def energies(self, expected: Array, actual: Array) -> Array:
        """A result of another size than was declared counts as one part."""
        runs = self if self.ends[-1:].sum() == expected.size else _Runs.of(np.zeros(expected.size, np.intp))
        one, other = (np.asarray(side, np.float32).ravel() for side in (expected, actual))
        return energies_by_part(one, other, runs.ends, runs.parts)


class ResultMeter:
    """Which tensors of a reference are measured, and how."""

    def __init__(self, reference: InterpreterRunner) -> None:
        graph = reference.model.graph
        self._results = results_of(graph) or list(graph.outputs)
        if not self._results:
            raise RuyiError("it has no output to measure", "Give a model that has one.", reference.model.path)
        self._logits = [tensor for tensor in logits_of(graph) if not graph.tensors[tensor].internal]
        numbered = {result: part_numbers(reference, result) for result in self._results}
        self._parts = {result: None if parts is None else _Runs.of(parts) for result, parts in numbered.items()}
        self.tensors = list(dict.fromkeys(self._results + self._logits))

    def quality(self, expected: Mapping[int, Array], actual: Mapping[int, Array]) -> Quality:
        """Real values, by the reference's tensors. One that `actual` lacks counts as exact."""

        def noise(tensors: list[int]) -> Noise:
            return Noise.of(
                (expected[t].ravel() for t in tensors), (actual.get(t, expected[t]).ravel() for t in tensors)
            )

        parts = None
        if any(numbers is not None for numbers in self._parts.values()):
            parts = self.noise_by_part({tensor: expected[tensor] for tensor in self._results}, actual)
        return Quality(noise(self._results), parts, noise(self._logits) if self._logits else None)

    @np.errstate(all="ignore")
    def noise_by_part(self, expected: Mapping[int, Array], actual: Mapping[int, Array]) -> Noise:
        """Of any tensors of the reference. Each part of a joined result counts as a tensor of its own."""
        sums = [np.zeros((2, 0))]
        for tensor, wanted in expected.items():
            found = actual.get(tensor, wanted)
            if (runs := self._parts.get(tensor)) is None or found.shape != wanted.shape or not wanted.size:
                sums.append(np.reshape(whole_energies(wanted, found), (2, 1)))
            else:
                sums.append(runs.energies(wanted, found))
        return Noise(*bounded(np.concatenate(sums, axis=1)))


def walk_back(graph: Graph, ends: Iterable[int], ops: frozenset[str]) -> tuple[list[int], list[int]]:
    """Goes back from the tensors through these ops. Returns the real tensors where it stops, and the nodes passed."""
    stops, nodes, waiting = {}, set(), list(ends)
    while waiting:
        tensor = waiting.pop(0)
        index = graph.producers.get(tensor)
        if index is None or graph.nodes[index].op not in ops:
            is_real = graph.tensors[tensor].dtype.kind == "f" or graph.tensors[tensor].quantization is not None
            stops[tensor] = is_real and tensor not in graph.constants
        elif index not in nodes:
            nodes.add(index)
            waiting += graph.activation_inputs(graph.nodes[index])
    return [tensor for tensor, counts in stops.items() if counts], sorted(nodes)


def results_of(graph: Graph) -> list[int]:
    """The outputs. A list of boxes or an index has no SQNR, so what it is chosen from stands in for it."""
    return walk_back(graph, (_as_chosen(graph, output) for output in graph.outputs), CHOOSING)[0]


def _as_chosen(graph: Graph, output: int) -> int:
    """An index is often reshaped or cast on its way out."""
    tensor = output
    while tensor in graph.producers and (node := graph.nodes[graph.producers[tensor]]).op in RESHAPING | {"CAST"}:
        tensor = node.inputs[0]
    return tensor if tensor in graph.producers and node.op in CHOOSING else output


def logits_of(graph: Graph) -> list[int]:
    """What the last softmaxes and sigmoids read. A confident answer hides their error, and a close call blows it up."""
    _, nodes = walk_back(graph, results_of(graph), _ASSEMBLING | PROBABILITIES)
    return [graph.nodes[index].inputs[0] for index in nodes if graph.nodes[index].op in PROBABILITIES]


def joins_of(graph: Graph, result: int) -> list[int]:
    """The nodes that put a result together from several parts; none if it is all of one piece."""
    parts, nodes = walk_back(graph, [result], _ASSEMBLING)
    if len(parts) < 2:
        return []
    joined: set[int] = set()
    for index in nodes:
        read = graph.activation_inputs(graph.nodes[index])
        if len(read) > 1 or any(graph.producers.get(tensor) in joined for tensor in read):
            joined.add(index)
    return sorted(joined)


def part_numbers(runner: InterpreterRunner, result: int) -> Array | None:
    """For each value of a joined result, the number of the part that it comes from."""
    graph = runner.model.graph
    nodes = joins_of(graph, result)
    written = {tensor for index in nodes for tensor in graph.nodes[index].outputs}
    parts = sorted({tensor for index in nodes for tensor in graph.activation_inputs(graph.nodes[index])} - written)
    if not nodes or not runner.can_run or any(graph.tensors[part].dtype != np.float32 for part in parts):
        return None
    given = {part: np.full(graph.tensors[part].shape, number, np.float32) for number, part in enumerate(parts)}
    numbers = runner.run_span(nodes, given)[result]
    return np.asarray(np.nan_to_num(numbers).clip(0, len(parts)), np.intp).ravel()


def before_decisions(graph: Graph, paired: Container[int]) -> tuple[int, ...]:
    """The outputs, or the scores that a last softmax, sigmoid or choice is made from.

    Those hide error or magnify it, depending on the sample, so a layer's sensitivity is measured before them.
    """
    found: dict[int, None] = {}
    waiting, seen = list(graph.outputs), set()
    while waiting:
        tensor = origin = waiting.pop(0)
        if tensor in seen:
            continue
        seen.add(tensor)
        while (
            origin in graph.producers and (node := graph.nodes[graph.producers[origin]]).op in REARRANGING | CONVERSIONS
        ):
            origin = next(iter(graph.activation_inputs(node)), -1)
        if origin in graph.producers and (node.op in _DECIDING or tensor not in paired):
            before = graph.activation_inputs(node if node.op in _DECIDING else graph.nodes[graph.producers[tensor]])
            waiting += before
        elif tensor in paired:
            found[tensor] = None
    return tuple(found) or tuple(tensor for tensor in graph.outputs if tensor in paired)
