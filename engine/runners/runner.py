"""The protocol of a runner, and the runner that is Ruyi's own interpreter."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self

from ruyi.engine.dataset.batches import run_batch
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.graph import Array, Model
from ruyi.engine.graph.spans import Span, span_from
from ruyi.engine.interpreter import Interpreter, Trace
from ruyi.engine.interpreter.batch import Batch
from ruyi.engine.interpreter.store import DEFAULT_BUDGET
from ruyi.engine.ops.profiles import default_profile, find_profile
from ruyi.engine.ops.resolver import MutableOpResolver
from ruyi.engine.runners.catalogue import OWN_RUNNER, runtime_for
from ruyi.engine.runners.half_precision import in_half_precision
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase

OTHER_RUNNER = "other-runner"
"""The cause of the note that points to a real runtime."""


@dataclass(frozen=True, eq=False)
class Runner(ABC):
    """One side of a pair. One thread at a time may run it; it can be pickled until it has run."""

    model: Model
    """Its traces are over this model's graph."""
    profile: str = ""
    """The arithmetic with which Ruyi's interpreter runs the model, or stands in for this runner. By default, that of
    the model's format."""
    threads: int = 1
    resolver: MutableOpResolver | None = None
    """Knows the project's plugins."""
    refusal: RuyiError | None = None
    """Why the plugins that it needs cannot run."""

    recorded: ClassVar[bool] = False
    """Its values were computed elsewhere and saved, so it answers only for the samples that it was given then."""
    runs_spans: ClassVar[bool] = False
    """It can run part of its model on any values, as stepping, editing and experiments need."""

    def __post_init__(self) -> None:
        if not self.profile:
            object.__setattr__(self, "profile", default_profile(self.model))

    @property
    @abstractmethod
    def name(self) -> str: ...

    @abstractmethod
    def run(self, stimulus: Stimulus | None) -> Trace:
        """From fresh state, or from that of the sample's sequence: never from what was looked at before."""

    @property
    def obstacle(self) -> RuyiError | None:
        """Every reason for which the model can only be browsed."""
        return None

    @property
    def can_run(self) -> bool:
        return self.obstacle is None

    def require_runnable(self) -> None:
        if (obstacle := self.obstacle) is not None:
            raise obstacle

    @property
    def problems(self) -> tuple[Problem, ...]:
        """What reading found, and whatever keeps the model from running."""
        found = self.model.problems
        blocking = self.obstacle.problems if self.obstacle else ()
        return (*found, *(problem.at(self.model.path) for problem in blocking if problem not in found))

    @property
    def run_problems(self) -> tuple[Problem, ...]:
        """What the runs so far have shown about the runner itself."""
        return ()

    def fresh(self) -> Self:
        """The same runner with a state of its own, for another thread."""
        return replace(self)

    def with_model(self, model: Model) -> Self:
        """The same runner, profile and plugins for a changed model. A recorded one takes none."""
        return replace(self, model=model)

    @cached_property
    def simulation(self) -> "InterpreterRunner":
        """Ruyi's interpreter on the same model, for what this runner cannot do itself."""
        return InterpreterRunner(self.model, self.profile, self.threads, self.resolver, self.refusal)

    def no_input(self) -> RuyiError:
        hint = phrase("Give an image, a folder or a .npy file: drop it on the window, or pass --input.")
        return RuyiError("there is no input to run it on", hint, self.model.path)


@dataclass(frozen=True, eq=False)
class InterpreterRunner(Runner):
    memory_budget: int = field(default=DEFAULT_BUDGET, kw_only=True)
    _downstream: dict[frozenset[int], Span] = field(default_factory=dict, init=False, repr=False)

    runs_spans: ClassVar[bool] = True

    @property
    def name(self) -> str:
        return OWN_RUNNER

    @property
    def simulation(self) -> "InterpreterRunner":
        return self

    @cached_property
    def _prepared(self) -> Interpreter | RuyiError:
        if self.refusal is not None:
            return self.refusal
        try:
            resolver = in_half_precision(self.model, self.resolver)
            return Interpreter(
                self.model, self.profile, self.threads, resolver=resolver, memory_budget=self.memory_budget
            )
        except RuyiError as error:
            return _pointing_to_runtime(error, self.model)

    @property
    def obstacle(self) -> RuyiError | None:
        return self._prepared if isinstance(self._prepared, RuyiError) else None

    @property
    def interpreter(self) -> Interpreter:
        if isinstance(self._prepared, RuyiError):
            raise self._prepared
        return self._prepared

    @property
    def problems(self) -> tuple[Problem, ...]:
        caveat = find_profile(self.profile).caveat
        return (*super().problems, *([Problem("note", f"the {self.profile} profile is {caveat}")] if caveat else []))

    def run(self, stimulus: Stimulus | None) -> Trace:
        interpreter = self.interpreter
        if stimulus is None:
            raise self.no_input()
        return interpreter.run(*stimulus.prepare(interpreter))

    def run_for(self, stimulus: Stimulus, tensors: Collection[int]) -> dict[int, Array]:
        """Only these tensors of a run, which is faster than a whole trace and takes far less memory."""
        interpreter, graph = self.interpreter, self.model.graph
        interpreter.start(*stimulus.prepare(interpreter))
        given = interpreter.trace.arrays
        nodes = range(max((graph.producers.get(tensor, -1) for tensor in tensors), default=-1) + 1)
        found = interpreter.evaluate(nodes, {tensor: given[tensor] for tensor in graph.inputs}, tensors)
        return {at: found[at] if at in found else given[at] for at in tensors if at in found or at in given}

    def learn_sizes(self, stimulus: Stimulus) -> None:
        """So that parts of a model with open sizes can run on this sample's values, though the whole has not."""
        if sizes := self.model.open_sizes:
            sizes.for_inputs(
                dict(zip((one.name for one in self.model.inputs), stimulus.inputs(self.model), strict=True))
            )

    def run_span(
        self, nodes: Iterable[int], given: Mapping[int, Array], keep: Iterable[int] | None = None
    ) -> dict[int, Array]:
        """Just these nodes, on stored values in the engine's layout. Returns `given` and what the nodes wrote.

        Naming the tensors to `keep` is faster, and the others may then be missing.
        """
        return self.interpreter.evaluate(nodes, given, keep)

    def run_on(
        self, arrays: Mapping[int, Array], changed: Mapping[int, Array], wanted: Collection[int], *, only: bool = False
    ) -> dict[int, Array]:
        """Put other stored values into the run that gave `arrays`, and go on as far as the `wanted` tensors need.

        Returns the changed tensors, what they reach, and what that reads; or, which is faster, `only` what is wanted.
        """
        graph, key = self.model.graph, frozenset(changed)
        if key not in self._downstream:
            self._downstream[key] = span_from(graph, key)
        span, end = self._downstream[key], max((graph.producers.get(tensor, -1) for tensor in wanted), default=-1)
        given = {source: arrays[source] for source in span.sources if source in arrays} | dict(changed)
        nodes = (node for node in span.nodes if node <= end and not key.issuperset(graph.nodes[node].outputs))
        return self.run_span(nodes, given, wanted if only else None)


def run_batches(runners: Sequence[Runner], stimuli: Sequence[Stimulus]) -> list[Batch] | None:
    """One for each, where all are Ruyi's own interpreter and their models are tiny."""
    batches = []
    for runner in runners:
        if type(runner) is not InterpreterRunner or (batch := run_batch(runner.interpreter, stimuli)) is None:
            return None
        batches.append(batch)
    return batches


def _pointing_to_runtime(error: RuyiError, model: Model) -> RuyiError:
    """Where the model is sound, and only holds ops or forms of them that the interpreter lacks."""
    runtime = runtime_for(model.format)
    lacking = [problem for problem in error.problems if problem.cause in {"unsupported-op", "unsupported-form"}]
    # A TFLite custom op is a device's or the user's own, and no stock runtime has it.
    nodes = (model.graph.nodes[problem.node] for problem in lacking if problem.node is not None)
    is_custom = model.format == "tflite" and any(node.custom_options is not None for node in nodes)
    if runtime is None or not lacking or is_custom:
        return error
    hint = phrase("Choose it as the runner, in the project's settings or with --runner {0}.", runtime.name)
    hint += "" if runtime.is_installed else " " + runtime.install_hint
    pointer = Problem(
        "note", phrase("the runner {0} has more ops, and may run it", runtime.name), hint, cause=OTHER_RUNNER
    )
    return RuyiError.from_problems("the model cannot run", (*error.problems, pointer), error.path)
