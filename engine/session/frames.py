"""Stepping into a subgraph. It becomes a session of its own, whose samples are the calls that were made of it."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from ruyi.engine.formats.inputs import Preprocessing, SampleSet, Stimulus
from ruyi.engine.formats.inputs.samples import Sample
from ruyi.engine.graph import Model
from ruyi.engine.graph.layers import Layer
from ruyi.engine.interpreter import Trace
from ruyi.engine.interpreter.calls import MOST_CALLS, Call, called_graphs, calls_made, trace_of
from ruyi.engine.interpreter.runtime import ModelRuntime
from ruyi.engine.ops.profiles import find_profile
from ruyi.engine.ops.resolver import AllOpsResolver
from ruyi.engine.runners import InterpreterRunner, Runner
from ruyi.engine.session.outcome import Outcome
from ruyi.engine.session.session import Run, Session
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.phrases import phrase


@dataclass(frozen=True, eq=False)
class _CalledRunner(InterpreterRunner):
    """Its model has the subgraph in the first place. It runs within the whole one, with that call's variables."""

    whole: Model | None = None
    calls: tuple[Call, ...] = ()

    @cached_property
    def runtime(self) -> ModelRuntime:
        resolver = self.resolver or AllOpsResolver()
        return ModelRuntime(self.whole or self.model, find_profile(self.profile), self.threads, resolver)

    def run(self, stimulus: Stimulus | None) -> Trace:
        """Empty for a call that only the other side made."""
        if stimulus is None or stimulus.index >= len(self.calls):
            return Trace(self.model.graph, {})
        return trace_of(self.runtime, self.calls[stimulus.index])


@dataclass(frozen=True, eq=False)
class _Calls(SampleSet):
    calls: tuple[Call, ...] = ()

    def read(self, index: int) -> Stimulus:
        sample = self.samples[index]
        stimulus = Stimulus.from_inputs(self.models[-1], self.calls[sample.index].inputs)
        return replace(stimulus, name=sample.name, index=sample.index)


@dataclass(frozen=True, eq=False)
class CallSession(Session):
    role: str = ""
    roles: dict[str, int] = field(default_factory=dict)
    """Each subgraph of the calling layer, and how many calls of it were kept."""

    @cached_property
    def samples(self) -> SampleSet | None:
        side = self.sides[-1]
        calls = side.calls if isinstance(side, _CalledRunner) else ()
        named = [Sample(f"{self.role} {turn + 1}", side.model.path or Path(), turn) for turn in range(len(calls))]
        return _Calls(tuple(named), Preprocessing(), (side.model,), calls=calls) if calls else None

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return ()

    @cached_property
    def decoder(self) -> None:
        return None

    @property
    def board(self) -> None:
        return None

    @property
    def needs_mapping(self) -> bool:
        return False

    @property
    def problems(self) -> tuple[Problem, ...]:
        return self.build_problems

    def run_stimulus(self, stimulus: Stimulus | None) -> Run:
        reference = self.reference.run(stimulus)
        if self.candidate is None or self.pair is None:
            return Run(stimulus, reference)
        candidate, graph = self.candidate.run(stimulus), self.candidate.model.graph
        # Alone, a layer would not see the variables as this call found them.
        has_state = any(tensor.is_variable or tensor.storage == "RESOURCE" for tensor in graph.tensors)
        alone = None if has_state else partial(self.pair.run_alone, reference)
        comparison = self.pair.comparator.compare(reference, candidate, alone, stimulus.index if stimulus else 0)
        return Run(stimulus, reference, candidate, comparison)


def enter(session: Session, outcome: Outcome | None, layer: Layer, twin: Layer | None, role: str = "") -> CallSession:
    """The subgraph that `layer` calls in this role; by default the one that ran. `twin` is the reference's layer.

    Without an outcome there are no calls, and the subgraph can only be browsed.
    """
    run = outcome.run if outcome else None
    trace = outcome.shown if outcome else None
    sides = _called(session.sides[-1], layer, trace, outcome, edited=True)
    role = role or next((name for name, side in sides.items() if side.calls), next(iter(sides)))
    shown, reference = sides[role], None
    if twin is not None and twin.op == layer.op and run is not None and not session.reference.recorded:
        reference = _called(session.reference, twin, run.reference, outcome, edited=False).get(role)
    problems = []
    if len(shown.calls) == MOST_CALLS:
        problems.append(Problem("note", phrase("only the first {0:,} calls of '{1}' are kept", MOST_CALLS, role)))
    if reference is not None and len(reference.calls) != len(shown.calls):
        counts = phrase("{0} times in the reference and {1} in the candidate", len(reference.calls), len(shown.calls))
        problems.append(
            Problem("warning", phrase("'{0}' ran {1}", role, counts), phrase("Look at what decides the condition."))
        )
    first, second = (shown, None) if reference is None or not reference.calls else (reference, shown)
    roles = {name: len(side.calls) for name, side in sides.items()}
    return CallSession(session.project, first, second, build_problems=tuple(problems), role=role, roles=roles)


def _called(
    side: Runner, layer: Layer, trace: Trace | None, outcome: Outcome | None, *, edited: bool
) -> dict[str, _CalledRunner]:
    outer = (
        side
        if isinstance(side, _CalledRunner)
        else _CalledRunner(side.model, side.profile, side.threads, resolver=side.resolver)
    )
    whole, calls = outer.whole or outer.model, []
    if outcome is not None and trace is not None and not side.recorded:
        inputs = tuple(trace.arrays[tensor] for tensor in trace.graph.inputs if tensor in trace)
        this = (
            outer.calls[outcome.sample :][:1]
            if outer is side
            else (Call(0, inputs, {}, outcome.edits if edited else {}),)
        )
        calls = calls_made(outer.runtime, this[0], layer.node) if this else []
    return {
        role: replace(
            outer,
            model=Model((whole.graphs[index], *whole.graphs[1:]), whole.format, whole.path),
            whole=whole,
            calls=tuple(call for call in calls if call.graph == index),
        )
        for role, index in called_graphs(whole, side.model.graph.nodes[layer.node]).items()
    }
