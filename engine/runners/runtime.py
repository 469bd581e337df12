"""A real runtime as a runner. It lives in a child process, so that its abort is only an error."""

import shutil
import tempfile
import threading
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.formats.inputs.feed import keeps_state
from ruyi.engine.formats.inputs.stimulus import State
from ruyi.engine.graph import Array, Model, Tensor, format_shape
from ruyi.engine.graph.sizes import UNTOLD
from ruyi.engine.interpreter import Trace
from ruyi.engine.interpreter.store import ArrayStore
from ruyi.engine.runners.catalogue import Runtime, runtime_for
from ruyi.engine.runners.child.backend import Answer, Job, Server
from ruyi.engine.runners.model_file import file_of
from ruyi.engine.runners.runner import Runner
from ruyi.engine.simulator.errors import PluginFailure
from ruyi.engine.simulator.plugin_process import Host
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase

_LONGEST_RUN_SECONDS = 900.0
_FLOAT_NOISE = 1e-4
"""Of an output's largest value."""
_LONGEST_REASON = 500


class _Children:
    """The processes that hold one model. Any thread may ask them."""

    def __init__(self, runtime: Runtime, model: Model, threads: int) -> None:
        self._name, self._path = runtime.name, model.path
        folder = Path(tempfile.mkdtemp(prefix="ruyi-runner-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self._job = _job(model, file_of(model, folder), threads, folder / "log")
        self._free = threading.Semaphore(runtime.most_processes)
        self._host = Host(partial(Server, runtime.backend, self._job), self._job.path, _LONGEST_RUN_SECONDS)
        self.ask(None)

    def ask(self, inputs: Sequence[Array] | None, *, tapped: bool = False) -> dict[int, Array]:
        start = self._job.log.stat().st_size
        try:
            with self._free:
                answer: Answer = self._host(inputs, tapped)
        except PluginFailure as error:
            answer = Answer(failure=str(error))
        if not answer.failure:
            return answer.arrays
        printed = self._job.log.read_bytes()[start:].decode("utf-8", "replace").splitlines()
        reasons = [answer.failure, *(line for line in printed[-3:] if line.strip() and not line.startswith("INFO"))]
        reason = " ".join("; ".join(text.rstrip(". ")[:_LONGEST_REASON] for text in reasons).split())
        cause = phrase("{0} cannot run it: {1}", self._name, reason)
        raise RuyiError(cause, phrase("Try another runner, or a newer release of this one."), self._path)


class _Shared:
    """What the copies of a runner for other threads have in common."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.children: _Children | RuyiError | None = None
        self.notes: dict[str, Problem] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _Shared, ()


@dataclass(frozen=True, eq=False)
class RuntimeRunner(Runner):
    runtime: Runtime = field(kw_only=True)
    _shared: _Shared = field(default_factory=_Shared, init=False, repr=False)

    @property
    def name(self) -> str:
        return self.runtime.name

    @property
    def obstacle(self) -> RuyiError | None:
        children = self._children()
        return children if isinstance(children, RuyiError) else None

    @property
    def problems(self) -> tuple[Problem, ...]:
        """What stops only Ruyi's interpreter is no error here."""
        found = [problem for problem in self.model.problems if problem.severity != "error"]
        if self.obstacle is not None:
            return (*found, *self.obstacle.problems)
        if (obstacle := self.simulation.obstacle) is None:
            message = phrase(
                "its values come from {0}. Layers that run alone, edits and other experiments use Ruyi's "
                "interpreter, with the {1} profile",
                self.name,
                self.profile,
            )
        else:
            message = phrase(
                "only {0} runs it, so layers cannot run alone, be edited or be tested for causes. In Ruyi, {1}",
                self.name,
                obstacle.problems[0].message,
            )
        return (*found, Problem("note", message, path=self.model.path, cause="runner"), *self.run_problems)

    @property
    def run_problems(self) -> tuple[Problem, ...]:
        return tuple(self._shared.notes.values())

    def fresh(self) -> Self:
        made = replace(self)
        vars(made)["_shared"] = self._shared
        return made

    def run(self, stimulus: Stimulus | None) -> Trace:
        """The outputs are those of a run that was asked for nothing else."""
        children = self._children()
        if isinstance(children, RuyiError):
            raise children
        if stimulus is None:
            raise self.no_input()
        if stimulus.past is None:
            return self._run(children, stimulus.inputs(self.model))
        if keeps_state(self.model):
            cause = phrase("{0} starts each sample afresh, and this model keeps its state inside", self.name)
            raise RuyiError(cause, phrase("Run the sequence with Ruyi's own runner."), self.model.path)

        def step(earlier: Stimulus, state: State) -> State:
            return State(earlier.carried_by(self._run(children, earlier.inputs(self.model, state)), self.model))

        return self._run(children, stimulus.inputs(self.model, stimulus.past.state_before(stimulus, self, step)))

    def _run(self, children: _Children, inputs: list[Array]) -> Trace:
        graph = self.model.graph
        given = self._stored(dict(zip(graph.inputs, inputs, strict=True)))
        found = given | self._stored(children.ask(inputs))
        if missing := [index for index in graph.outputs if index not in found]:
            tensor = graph.tensors[missing[0]]
            cause = phrase("{0} gave no output '{1}' of {2}", self.name, tensor.name, tensor.describe())
            raise RuyiError(cause, phrase("A runner must return every output, under its name."), self.model.path)
        arrays = ArrayStore()
        for index in graph.constants:
            if (data := graph.tensors[index].data) is not None:
                arrays.defer(index, data.view)
        arrays.update(self._inner(children, inputs, found) | found)
        return Trace(graph, arrays)

    def _children(self) -> _Children | RuyiError:
        with self._shared.lock:
            if self._shared.children is None:
                try:
                    self._check_fit()
                    self._shared.children = _Children(self.runtime, self.model, self.threads)
                except RuyiError as error:
                    self._shared.children = error
            return self._shared.children

    def _check_fit(self) -> None:
        if self.runtime.format not in {None, self.model.format}:
            other = runtime_for(self.model.format)
            cause = phrase("{0} runs only .{1} models", self.name, self.runtime.format)
            hint = phrase("Choose the runner {0} for this one.", other.name if other else "ruyi")
            raise RuyiError(cause, hint, self.model.path)
        # It would run at sizes that were only guessed, so that the model could be browsed.
        if guessed := [one for one in self.model.problems if (one.severity, one.cause) == ("error", UNTOLD)]:
            raise RuyiError.from_problems("the model cannot run", guessed, self.model.path)
        if not self.runtime.is_installed:
            raise RuyiError(phrase("the runner {0} is not installed", self.name), self.runtime.install_hint)

    def _inner(self, children: _Children, inputs: list[Array], untouched: Mapping[int, Array]) -> dict[int, Array]:
        notes, path = self._shared.notes, self.model.path
        if self.runtime.backend.tapped is None or "outputs-only" in notes:
            return {}
        try:
            found = self._stored(children.ask(inputs, tapped=True))
        except RuyiError as error:
            message = phrase("only its outputs are shown. Asked for inner tensors, {0}", error.cause)
            notes["outputs-only"] = Problem("warning", message, path=path, cause="outputs-only")
            return {}
        for index in self.model.graph.outputs:
            tensor = self.model.graph.tensors[index]
            if index in found and (change := _change(tensor, untouched[index], found[index])):
                message = phrase(
                    "when asked for inner tensors, {0} computes differently: '{1}' changes by up to {2}",
                    self.name,
                    tensor.name,
                    change,
                )
                hint = phrase("The outputs are from an untouched run. Inner layers may differ from those of that run.")
                notes.setdefault("tapped-run", Problem("warning", message, hint, path, cause="tapped-run"))
        return found

    def _stored(self, arrays: Mapping[int, Array]) -> dict[int, Array]:
        tensors = self.model.graph.tensors
        stored = {index: _as_stored(tensors[index], array) for index, array in arrays.items()}
        return {index: array for index, array in stored.items() if array is not None}


def _job(model: Model, path: Path, threads: int, log: Path) -> Job:
    graph = model.graph
    computed = [index for index in graph.producers if graph.tensors[index].storage is None]
    names = {index: (graph.tensors[index].name, *graph.tensors[index].aliases) for index in (*computed, *graph.outputs)}
    return Job(
        path=path,
        threads=threads,
        outputs=graph.outputs,
        names=names,
        quantized=frozenset(index for index in names if graph.tensors[index].dtype.kind in "iu"),
        stateful=model.has_state,
        total_bytes=sum(tensor.nbytes for each in model.graphs for tensor in each.tensors),
        log=log,
    )


def _as_stored(tensor: Tensor, array: Array) -> Array | None:
    """From the file's layout and type. A size may differ from the model's, where that was a guess or is dynamic."""
    if array.dtype.kind not in "biufc":
        return None
    if array.size == tensor.size and array.ndim != len(tensor.shape):
        array = array.reshape(tensor.source_shape)
    if tensor.source_axes is not None and array.ndim != len(tensor.source_axes):
        return None
    array = tensor.from_source(array)
    if array.dtype.kind == "f":
        array = tensor.from_real(array)
    return np.asarray(array, tensor.dtype, order="C")


def _change(tensor: Tensor, untouched: Array, tapped: Array) -> str:
    """How far two runs' values are apart, in words; nothing where that is only the order of float sums."""
    if untouched.shape != tapped.shape:
        return phrase("its shape, {0}", format_shape(tapped.shape))
    one, other = (np.nan_to_num(tensor.to_real(array)).astype(np.float64) for array in (untouched, tapped))
    apart, largest = np.abs(one - other).max(initial=0), np.abs(one).max(initial=0)
    if apart <= _FLOAT_NOISE * largest:
        return ""
    return phrase("{0:.3g}, where its largest value is {1:.3g}", apart, largest)
