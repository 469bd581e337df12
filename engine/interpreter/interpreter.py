"""The loop that can stop, go back and go on."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ruyi.engine.graph import Array, Model, Node, Tensor, format_shape
from ruyi.engine.graph.sizes import Variant
from ruyi.engine.interpreter.arena.memory import Arena
from ruyi.engine.interpreter.chain import Chains
from ruyi.engine.interpreter.program import Program
from ruyi.engine.interpreter.reporter import ErrorReporter, report_all, reporting
from ruyi.engine.interpreter.runtime import ModelRuntime
from ruyi.engine.interpreter.store import DEFAULT_BUDGET, ArrayStore
from ruyi.engine.interpreter.stretches import Stretch
from ruyi.engine.interpreter.trace import Trace
from ruyi.engine.interpreter.whole import WholeRun
from ruyi.engine.ops.profiles import default_profile, find_profile
from ruyi.engine.ops.resolver import AllOpsResolver, MutableOpResolver
from ruyi.engine.support.errors import RuyiError

_LARGE_BYTES = 2**20


class Interpreter:
    """Runs a model and keeps every tensor. One thread may use it at a time.

    Variables keep their values from one run to the next, until `reset`. With an `arena_size`, layers read and write one
    block of memory as TFLite Micro plans it, and the trace holds a copy of each tensor as it was written.
    """

    def __init__(
        self,
        model: Model,
        profile: str | None = None,
        threads: int = 1,
        *,
        resolver: MutableOpResolver | None = None,
        reporter: ErrorReporter | None = None,
        arena_size: int | None = None,
        memory_budget: int = DEFAULT_BUDGET,
    ) -> None:
        if threads < 1:
            raise RuyiError(f"cannot run on {threads} threads", "Ask for one or more.")
        self.model = model
        self._reporter = reporter
        report_all(reporter, (problem for problem in model.problems if problem.severity != "error"))
        with reporting(reporter):
            arithmetic = find_profile(profile or default_profile(model))
            self._runtime_for = partial(
                ModelRuntime, profile=arithmetic, threads=threads, resolver=resolver or AllOpsResolver()
            )
            self._runtime = self._runtime_for(model)
            self._runtime.arena = arena = None if arena_size is None else Arena(model, arena_size)
        self._arena = arena.graphs[0] if arena else None
        # Nothing else tells of these, so they are printed where no reporter is given.
        report_all(reporter or ErrorReporter(), arena.problems if arena else ())
        self._open_sizes = None if arena else model.open_sizes
        self._prepared_for: Variant[Model] | None = None
        self._started_with: Variant[Model] | None = None
        self._whole: WholeRun | None
        self._blank: ArrayStore
        self._take_program(memory_budget)
        self._arrays: ArrayStore | None = None
        self._position = 0
        self._state_before: dict[int, dict[Hashable, Any]] = {}

    @property
    def position(self) -> int:
        """How many nodes have run, which is the index of the next."""
        return self._position

    @property
    def finished(self) -> bool:
        return self._arrays is not None and self._position == len(self.model.graph.nodes)

    @property
    def variables(self) -> Mapping[Hashable, Any]:
        """A snapshot of what the model keeps between runs. Assign it to go on from there."""
        return dict(self._runtime.state)

    @variables.setter
    def variables(self, snapshot: Mapping[Hashable, Any]) -> None:
        self._restore(snapshot)

    @property
    def trace(self) -> Trace:
        """What has been computed so far. Later steps do not change it."""
        arrays = self._started().copy()
        if self._arena is not None and self.finished:
            # Firmware reads its outputs after the run, when a bad plan may have spoilt them.
            arrays.update((tensor, self._arena[tensor]) for tensor in self.model.graph.outputs if tensor in self._arena)
        return Trace(self.model.graph, arrays)

    def run(self, *inputs: ArrayLike) -> Trace:
        """Takes one array for each input, or a list of them, in the source's own layout and type."""
        if self._whole is not None and (arrays := self._whole.run(inputs)) is not None:
            self._arrays, self._position = arrays, self._whole.nodes
            return Trace(self._program.graph, arrays.copy())
        self.start(*inputs)
        trace = self.resume()
        if self._whole is None and self._arena is None and not self._open_sizes:
            self._whole = WholeRun.of(self._program, self._chains, self._blank)
        return trace

    def start(self, *inputs: ArrayLike) -> None:
        """Stand before the first node. A run that was left unfinished is undone."""
        with reporting(self._reporter):
            arrays = self._checked_inputs(inputs)
            if self._open_sizes:
                given = {x.name: x.to_source(array) for x, array in zip(self.model.inputs, arrays, strict=True)}
                self._prepare_for(variant := self._open_sizes.for_inputs(given))
                self._started_with = variant
        if not self.finished:
            self._rewind(0)
        self._arrays = self._blank.copy()
        for tensor, array in zip(self.model.graph.inputs, arrays, strict=True):
            self._arrays[tensor] = array
        self._position = 0
        self._state_before = {}
        self._refill_arena()

    def step(self) -> Node | None:
        """Run the next node and return it; None at the end."""
        self._started()
        if self.finished:
            return None
        self._advance(self._position + 1)
        return self.model.graph.nodes[self._position - 1]

    def step_back(self) -> Node | None:
        """Undo the last node and return it; None at the start."""
        self._started()
        if self._position == 0:
            return None
        self._rewind(self._position - 1)
        return self.model.graph.nodes[self._position]

    def resume(self) -> Trace:
        """Run to the end."""
        self.seek(len(self.model.graph.nodes))
        return self.trace

    def seek(self, position: int) -> None:
        """Go forward or back until exactly `position` nodes have run."""
        self._started()
        if not 0 <= position <= len(self.model.graph.nodes):
            raise IndexError(f"position {position} is outside 0 to {len(self.model.graph.nodes)}")
        self._rewind(position)
        self._advance(position)

    def assign(self, key: str | int, value: ArrayLike) -> None:
        """Give an input or a computed tensor other stored values, in the source's layout and type.

        If a node has read it already, the run goes back to that node. Stepping back over its producer undoes it.
        """
        graph, arrays = self.model.graph, self._started()
        blob = Trace(graph, arrays)[key]
        index = graph.names[key] if isinstance(key, str) else int(key)
        if index in graph.constants:
            raise RuyiError(f"'{blob.name}' is a constant", "Only inputs and layers' outputs can change during a run.")
        array = self._checked_input(replace(blob.tensor, shape=blob.array.shape), value, "tensor")
        self._rewind(min((self._position, *graph.consumers[index])))
        arrays[index] = array
        self._refill_arena()

    def reset(self) -> None:
        """Forget the current run, and give every variable its first value again."""
        self._runtime.state.clear()
        self._arrays, self._position, self._state_before = None, 0, {}

    def evaluate(
        self, nodes: Iterable[int], given: Mapping[int, Array], keep: Iterable[int] | None = None
    ) -> dict[int, Array]:
        """Run just these nodes on `given` tensors, in the engine's layout, leaving the current run as it is.

        Returns `given` and what the nodes wrote. A node with state starts from what it had in the current run.
        Naming the tensors to `keep` is faster, and the others may then be missing.
        """
        arrays = {tensor: np.asarray(array, order="C") for tensor, array in given.items()}
        if self._open_sizes:
            shapes = {self.model.graph.tensors[tensor].name: array.shape for tensor, array in arrays.items()}
            self._prepare_for(self._open_sizes.for_tensors(shapes, self._started_with))
        program, current, order = self._program, dict(self._runtime.state), tuple(nodes)
        kept, made = None if keep is None else frozenset(keep), list[int]()
        try:
            with np.errstate(all="ignore"):
                for done, chained in self._chains.run(order, arrays, kept):
                    index = order[done - 1]
                    if chained is not None:
                        arrays |= chained.packed.unpacked() | chained.arrays
                        arrays |= {tensor: load() for tensor, load in chained.on_demand.items()}
                        made += chained.arrays
                    elif not program.folded[index]:
                        if index in self._state_before:
                            self._restore(self._state_before[index])
                        results = program.invoke(index, program.gather(index, arrays))
                        arrays.update(zip(program.graph.nodes[index].outputs, results, strict=True))
                        made += program.graph.nodes[index].outputs
                    if kept is not None:
                        made = self._drop_dead([t for t in made if t not in kept], arrays, order[done:])
        finally:
            self._restore(current)
        return arrays

    def _drop_dead(self, tensors: list[int], arrays: dict[int, Array], coming: Sequence[int]) -> list[int]:
        """Large ones that no coming node reads leave `arrays`. Returns those to look at again."""
        large = [tensor for tensor in tensors if tensor in arrays and arrays[tensor].nbytes >= _LARGE_BYTES]
        for tensor in large:
            if set(self._program.graph.consumers[tensor]).isdisjoint(coming):
                arrays.pop(tensor, None)
        return large

    def _take_program(self, memory_budget: int) -> None:
        self._program = self._runtime.take_main()
        self._chains = Chains(self._program)
        self._whole = None
        self._blank = ArrayStore(memory_budget)
        for index, constant in self._program.constants.items():
            self._blank.defer(index, constant.view)

    def _prepare_for(self, variant: Variant[Model] | None) -> None:
        """One size at a time. The last one's plans stay meanwhile, so that this one finds their packed weights."""
        if variant is not self._prepared_for:
            self._last_program = self._program
            self._runtime = self._runtime_for(variant(self.model) if variant else self.model)
            self._prepared_for = variant
            self._take_program(self._blank.budget)

    def _advance(self, stop: int) -> None:
        self._prepare_for(self._started_with)
        arrays, nodes = self._started(), range(self._position, stop)
        with reporting(self._reporter), np.errstate(all="ignore"):  # NaN and infinity are results to show, not faults.
            if self._arena is not None:
                for index in nodes:
                    self._run_node(index)
                return
            for done, chained in self._chains.run(nodes, arrays):
                if chained is None:
                    self._run_node(nodes[done - 1])
                else:
                    arrays.add_packed(chained.packed)
                    for tensor, array in chained.arrays.items():
                        arrays[tensor] = array
                    for tensor, load in chained.on_demand.items():
                        arrays.defer(tensor, load)
                    self._position = nodes.start + done

    def _run_node(self, index: int) -> None:
        program, arrays, arena = self._program, self._started(), self._arena
        if not program.folded[index]:
            if program.stateful[index]:
                self._state_before[index] = dict(self._runtime.state)
            outputs = program.graph.nodes[index].outputs
            results = program.invoke(index, program.gather(index, arrays if arena is None else arena))
            if arena is not None:
                arena.write(outputs, results)
            for tensor, array in zip(outputs, results, strict=True):
                arrays[tensor] = array
        self._position = index + 1

    def _rewind(self, stop: int) -> None:
        if stop >= self._position and not self._state_before:
            return
        undone = [index for index in self._state_before if index >= stop]
        if undone:
            self._restore(self._state_before[min(undone)])
        for index in undone:
            del self._state_before[index]
        for index in range(stop, self._position):
            if not self._program.folded[index]:
                for tensor in self.model.graph.nodes[index].outputs:
                    del self._started()[tensor]
        if stop < self._position:
            self._position = stop
            self._refill_arena()

    def _refill_arena(self) -> None:
        """Repeat the run's writes so far, since later nodes have reused their places."""
        if self._arena is not None:
            graph, arrays = self.model.graph, self._started()
            done = (graph.nodes[index].outputs for index in range(self._position) if not self._program.folded[index])
            for tensors in (graph.inputs, *done):
                self._arena.write(tensors, [arrays[tensor] for tensor in tensors])

    def _restore(self, state: Mapping[Hashable, Any]) -> None:
        self._runtime.state.clear()
        self._runtime.state.update(state)

    def _started(self) -> ArrayStore:
        if self._arrays is None:
            raise RuyiError("no run has been started", "Call start() or run() with the inputs first.", self.model.path)
        return self._arrays

    def _checked_inputs(self, given: Sequence[Any]) -> list[Array]:
        wanted = self.model.inputs
        if len(given) == 1 and isinstance(given[0], list | tuple) and all(isinstance(a, np.ndarray) for a in given[0]):
            given = given[0]
        if len(given) != len(wanted):
            names = ", ".join(f"'{tensor.name}' ({tensor.describe()})" for tensor in wanted)
            raise RuyiError(
                f"{len(given)} arrays were given for {len(wanted)} inputs", f"Give {names}.", self.model.path
            )
        return [self._checked_input(tensor, array) for tensor, array in zip(wanted, given, strict=True)]

    def _checked_input(self, tensor: Tensor, given: ArrayLike, role: str = "input") -> Array:
        array = np.asarray(given)
        if role == "input" and self._open_sizes and self._open_sizes.admits(tensor.name, array.shape):
            tensor = tensor.with_source_shape(array.shape)
        both_float = array.dtype.kind == tensor.dtype.kind == "f"
        if array.shape != tensor.source_shape or not (array.dtype == tensor.dtype or both_float):
            cause = f"{role} '{tensor.name}' is {tensor.describe()}, but got {format_shape(array.shape)} {array.dtype}"
            hint = "Give it an array of that shape and type."
            if tensor.quantization is not None and array.dtype.kind == "f":
                hint = f"Quantize it first, with {tensor.quantization.describe()}."
            raise RuyiError(cause, hint, self.model.path)
        # A copy, so that the caller may reuse its buffer.
        return np.array(tensor.from_source(array), tensor.dtype, order="C")


def program_of(interpreter: Interpreter) -> Program:
    """For the engine alone: the interpreter's own attributes are public."""
    return interpreter._program


class Standing(NamedTuple):
    """What a part of a run depends on beside its tensors."""

    state_before: dict[int, dict[Hashable, Any]]
    sizes: Variant[Model] | None


def standing_of(interpreter: Interpreter) -> Standing:
    """For the engine alone: that of its last run."""
    return Standing(dict(interpreter._state_before), interpreter._started_with)


def stand_as(interpreter: Interpreter, standing: Standing) -> None:
    """For the engine alone: `evaluate` then goes on from that run, which may be another interpreter's."""
    interpreter.reset()
    interpreter._state_before, interpreter._started_with = dict(standing.state_before), standing.sizes


def whole_run_of(interpreter: Interpreter) -> WholeRun | None:
    """For the engine alone. A model has none before its first run."""
    return interpreter._whole


def run_in_stretches(
    interpreter: Interpreter, inputs: Sequence[Array], stretches: Sequence[Stretch]
) -> Iterator[Callable[[int], Array]]:
    """For the engine alone: after each stretch, a way to the tensors that it wrote. They are not kept."""
    if len(stretches) == 1:
        interpreter.run(*inputs)  # A tiny model has a short way in.
    else:
        interpreter.start(*inputs)
    store = interpreter._started()
    for stop, _, dead in stretches:
        interpreter.seek(stop)
        yield store.borrow
        for tensor in dead:
            del store[tensor]
    interpreter.reset()


def drop_tensors(interpreter: Interpreter) -> None:
    """For the engine alone: leaves the last run's tensors to its trace. Not so where layers keep state."""
    if interpreter.finished and not interpreter._state_before:
        interpreter._arrays, interpreter._position = None, 0
