"""A probe's log as a dump. Where a checksum is the simulation's, so are the board's values."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ruyi.engine.formats.dumps import Dump
from ruyi.engine.formats.inputs import SampleSet, Stimulus
from ruyi.engine.formats.probe_log import Checksum, ProbeRun, noise_input, read_probe_log
from ruyi.engine.graph import Array, Graph, Model
from ruyi.engine.interpreter.trace import ProbedTrace, Trace
from ruyi.engine.runners.dumps import DumpRunner
from ruyi.engine.runners.runner import InterpreterRunner, Runner
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase

_OTHER_ROUNDINGS = ("litert", "litert-optimized", "xnnpack")
_STATEFUL_OPS = frozenset({"CIRCULAR_BUFFER", "VAR_HANDLE"})
_MOST_LINES_NAMED = 8


@dataclass(frozen=True, eq=False)
class ProbeRunner(DumpRunner):
    on_noise: bool = False
    """The board ran the known-answer test on its own input, which is none of the user's samples."""
    sample: int | None = None
    """The index of the sample that is exactly its input."""

    @classmethod
    def of_log(cls, path: Path, side: Runner, samples: SampleSet | None) -> "ProbeRunner":
        """`side` has the model that is on the board."""
        model, runs = side.model, read_probe_log(path)
        if model.format != "tflite":
            raise RuyiError("a probe's log goes with the TFLite model that is on the board", "Name that first.", path)
        run = next((run for run in reversed(runs) if run.ended), runs[-1])
        _require_same_model(model, run, path)
        simulation = side.simulation.fresh()
        found = _find_input(simulation, run, samples, path)
        reading = _Reading(simulation, run, simulation.run(Stimulus.from_inputs(model, found.arrays)))
        trace = reading.trace(found.is_noise)
        problems = tuple(replace(problem, path=path) for problem in (*_other_runs(runs, run), *reading.problems()))
        # An earlier run may be of earlier firmware.
        trace.is_unrepeatable = any(one.cause == "unrepeatable" and (one.line or 0) > run.line for one in problems)
        return cls(
            Model((model.graph,), "dump", path),
            folders=(path,),
            _opened={path: Dump(trace, problems)},
            on_noise=found.is_noise,
            sample=found.sample,
        )

    def nearest_sample(self, samples: SampleSet, simulation: Runner) -> int:
        return super().nearest_sample(samples, simulation) if self.sample is None else self.sample

    def doubt_among(self, samples: SampleSet) -> None:
        """A log has its input, or that input's checksum."""


@dataclass(frozen=True)
class _Input:
    arrays: Sequence[Array]
    is_noise: bool = False
    sample: int | None = None


def _require_same_model(model: Model, run: ProbeRun, path: Path) -> None:
    graph = model.graph
    for index, checksum in run.checksums.items():
        known = index in graph.inputs or index in graph.producers
        if not known or (graph.tensors[index].shape and graph.tensors[index].nbytes != checksum.size):
            hint = "Name the model that is on the board. Beside a float model, give the log with --board."
            raise RuyiError(f"its tensors are not those of {model.name}", hint, path, run.line)
    has_state = any(t.is_variable for t in graph.tensors) or any(node.op in _STATEFUL_OPS for node in graph.nodes)
    if run.number and has_state:
        cause = f"the model keeps state, and the log is of its call {run.number}"
        raise RuyiError(cause, "Probe the first call, with RUYI_PROBE_RUN 0.", path, run.line)


def _find_input(simulation: InterpreterRunner, run: ProbeRun, samples: SampleSet | None, path: Path) -> _Input:
    model, graph = simulation.model, simulation.model.graph
    dumped = [array for index in graph.inputs if (array := run.values(index, graph.tensors[index])) is not None]
    checksums = dict(run.checksums)
    if is_dumped := len(dumped) == len(graph.inputs):
        checksums |= {index: Checksum.of(array) for index, array in zip(graph.inputs, dumped, strict=True)}

    def fits(arrays: Sequence[Array]) -> bool:
        given = dict(zip(graph.inputs, arrays, strict=True))
        if checksums.keys() >= given.keys():
            return all(checksums[index].is_of(array) for index, array in given.items())
        # The input's own line is damaged, so the first layer's has to tell.
        first = next(
            (t for node in graph.nodes for t in node.outputs if t in checksums and t not in graph.constants), None
        )
        return first is not None and checksums[first].is_of(
            simulation.run(Stimulus.from_inputs(model, arrays))[first].array
        )

    if fits(noise := [noise_input(tensor) for tensor in model.inputs]):
        return _Input(noise, is_noise=True)
    for stimulus in samples.readable([], "") if samples else ():
        if fits(arrays := stimulus.inputs(model)):
            return _Input(arrays, sample=stimulus.index)
    if is_dumped:
        return _Input(dumped)
    cause = "the board's input is none of the samples" if samples else "the log does not hold the board's input"
    numbers = ",".join(map(str, graph.inputs))
    hint = f"Give the very sample that it had, or build with -DRUYI_PROBE_DUMP={numbers} so that it prints its input."
    raise RuyiError(f"{cause}, so its checksums say nothing", hint, path, run.line)


def _other_runs(runs: Sequence[ProbeRun], chosen: ProbeRun) -> Iterator[Problem]:
    if runs[1:]:
        yield Problem("note", phrase("it holds {0} runs, and this one is used", len(runs)), line=chosen.line)
    for run in runs:
        same = [
            checksum.crc == chosen.checksums[t].crc for t, checksum in run.checksums.items() if t in chosen.checksums
        ]
        if same and same[0] and not all(same):
            message = phrase("another run starts alike and then gives other values")
            hint = phrase("Unless the firmware changed in between, something overwrites the arena.")
            yield Problem("warning", message, hint, line=run.line, cause="unrepeatable")


@dataclass
class _Reading:
    """Follows the board through the graph, for as long as its values are known."""

    simulation: InterpreterRunner
    run: ProbeRun
    plain: Trace
    """The simulation's own run on the board's input."""
    known: dict[int, Array] = field(default_factory=dict)
    assumed: set[int] = field(default_factory=set)
    """Of those, the ones whose line is missing."""
    changed: set[int] = field(default_factory=set)
    """Of those, the ones that are not as in `plain`."""
    near: set[int] = field(default_factory=set)
    """Of those, the floats that agree only in their signed sum."""
    unequal: dict[int, str] = field(default_factory=dict)

    @property
    def graph(self) -> Graph:
        return self.simulation.model.graph

    @property
    def is_other_file(self) -> bool:
        from ruyi.engine.formats.c_array import tflite_bytes

        return self.run.model_checksum not in {None, zlib.crc32(tflite_bytes(self.simulation.model))}

    def trace(self, on_noise: bool) -> ProbedTrace:
        graph = self.graph
        self.known = {index: self.plain.arrays[index] for index in graph.inputs}
        for index, node in enumerate(graph.nodes):
            outputs = [t for t in node.outputs if t in self.plain.arrays and graph.tensors[t].storage is None]
            if index == self.run.failed_node:
                self.unequal |= dict.fromkeys(outputs[:1], phrase("its kernel returned an error on the board"))
                break
            for tensor in outputs:
                self._follow(index, tensor)
        arrays = {index: array for index, array in self.known.items() if index not in self.assumed}
        return ProbedTrace(graph, arrays, self.unequal, on_noise)

    def _follow(self, node: int, tensor: int) -> None:
        graph, checksum, plain = self.graph, self.run.checksums.get(tensor), self.plain.arrays[tensor]
        reads = [t for t in graph.activation_inputs(graph.nodes[node]) if graph.tensors[t].storage is None]
        given = {index: self.known[index] for index in reads if index in self.known}
        has_inputs, expected = len(given) == len(set(reads)), plain
        if has_inputs and not self.changed.isdisjoint(reads):
            expected = self.simulation.run_span([node], given)[tensor]
        found = self.run.values(tensor, replace(graph.tensors[tensor], shape=plain.shape))
        if found is None and checksum is None:
            found = expected if has_inputs else None
            self.assumed.add(tensor)
        elif found is None and checksum is not None:
            if not checksum.is_of(expected) and checksum.is_near(expected):
                self.near.add(tensor)
            found = expected if tensor in self.near or checksum.is_of(expected) else None
            if found is None and has_inputs:
                found = next(
                    (other for other in self._rounded_otherwise(node, tensor, given) if checksum.is_of(other)), None
                )
            if found is None and has_inputs:
                self.unequal[tensor] = self._reason(tensor, reads)
        if found is not None:
            self.known[tensor] = found
            if not np.array_equal(found, plain):
                self.changed.add(tensor)

    def _rounded_otherwise(self, node: int, tensor: int, given: Mapping[int, Array]) -> Iterator[Array]:
        """Optimized kernels often round as another runtime does, and then their values are known too."""
        for profile in _OTHER_ROUNDINGS:
            if (other := replace(self.simulation, profile=profile)).can_run:
                yield other.run_span([node], given)[tensor]

    def _reason(self, tensor: int, reads: Sequence[int]) -> str:
        if self.is_other_file:
            return phrase("its checksum differs, but the board has another model file, so flash this one first")
        if lost := [index for index in reads if index in self.assumed]:
            name = self.graph.tensors[lost[0]].name
            return phrase(
                "its checksum differs, unless the fault is in '{0}', whose line is lost; capture it again", name
            )
        if tensor in self.run.pieces:
            return phrase("its checksum differs, and some lines of its values are lost; capture it again")
        return phrase("its checksum differs on the same input; to see how, build with -DRUYI_PROBE_DUMP={0}", tensor)

    def problems(self) -> Iterator[Problem]:
        run, graph, again = self.run, self.graph, phrase("Capture it again, perhaps at a lower baud rate.")
        if self.is_other_file:
            message = phrase("the board's model file is not {0}, byte for byte", self.simulation.model.name)
            yield Problem("warning", message, phrase("Export it and flash it again."), cause="other-model")
        if self.near:
            yield Problem(
                "note", phrase("{0} float tensors agree but for rounding, and are shown as exact", len(self.near))
            )
        if run.damaged:
            numbers = ", ".join(map(str, run.damaged[:_MOST_LINES_NAMED])) + "…" * bool(run.damaged[_MOST_LINES_NAMED:])
            message = phrase("damaged lines are left out: {0}", numbers)
            yield Problem("warning", message, again, line=run.damaged[0], cause="damaged-line")
        lost = [graph.tensors[t].name for node in graph.nodes for t in node.outputs if t in self.assumed]
        if lost and not run.ended:
            last = max((graph.producers.get(tensor, -1) for tensor in run.checksums), default=-1)
            following = graph.nodes[min(last + 1, len(graph.nodes) - 1)].name
            message = phrase("the log stops before '{0}', so the layers from there on are not checked", following)
            hint = phrase("Either the capture ended early, or the board crashed or hung in that layer.")
            yield Problem("warning", message, hint, cause="cut-log")
        elif lost:
            message = phrase("{0} layers have no checksum and are not checked, '{1}' first", len(lost), lost[0])
            yield Problem("warning", message, again, cause="damaged-line")
