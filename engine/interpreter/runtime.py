"""The programs of one model, and what they share."""

import weakref
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ruyi.engine.graph import Array, Model
from ruyi.engine.interpreter.arena.memory import Arena, ArenaTensors
from ruyi.engine.interpreter.program import Program, unsupported_ops
from ruyi.engine.ops.context import OpError
from ruyi.engine.ops.profiles import Profile
from ruyi.engine.ops.resolver import AllOpsResolver, MutableOpResolver
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase

MAX_CALL_DEPTH = 32


class ModelRuntime:
    def __init__(self, model: Model, profile: Profile, threads: int, resolver: MutableOpResolver) -> None:
        self.profile = profile
        self.threads = threads
        self.state: dict[Hashable, Any] = {}
        self.arena: Arena | None = None
        self.on_call: Callable[[int, tuple[Array, ...]], None] | None = None
        """Hears of each subgraph that the running graph calls itself, with its inputs."""
        self._depth = 0
        blockers = [problem for problem in model.problems if problem.severity == "error"]
        blockers += _missing_ops(model, resolver)
        if not blockers:
            self.programs = [Program(model, index, resolver, self) for index in range(len(model.graphs))]
            with np.errstate(all="ignore"):
                blockers = [problem for program in self.programs for problem in program.prepare()]
        if blockers:
            raise RuyiError.from_problems("the model cannot run", blockers, model.path)

    def take_main(self) -> Program:
        """For its one owner. Without a cycle, its packed weights are freed with that owner, not at some later time."""
        main = self.programs[0]
        self.programs[0] = weakref.proxy(main)
        return main

    def subgraph(self, index: int) -> Callable[[Sequence[Array]], list[Array]]:
        if not 0 < index < len(self.programs):
            raise OpError(f"it calls subgraph {index}, which the model does not have")
        return partial(self._call, index)

    def _call(self, index: int, inputs: Sequence[Array]) -> list[Array]:
        if self._depth >= MAX_CALL_DEPTH:
            raise OpError(f"subgraphs call each other more than {MAX_CALL_DEPTH} deep")
        if self.on_call and not self._depth:
            self.on_call(index, tuple(inputs))
        self._depth += 1
        try:
            if self.arena is None:
                return self.programs[index].run(inputs)
            return _run_in_arena(self.programs[index], inputs, self.arena.graphs[index])
        finally:
            self._depth -= 1


def _run_in_arena(program: Program, inputs: Sequence[Array], tensors: ArenaTensors) -> list[Array]:
    graph = program.graph
    program.check_call(inputs)
    tensors.write(graph.inputs, inputs)
    for index, node in enumerate(graph.nodes):
        if not program.folded[index]:
            tensors.write(node.outputs, program.invoke(index, program.gather(index, tensors)))
    return [program.value(tensor, tensors) for tensor in graph.outputs]


def _missing_ops(model: Model, resolver: MutableOpResolver) -> list[Problem]:
    used = (node.op for graph in model.graphs for node in graph.nodes)
    missing = [name for name in dict.fromkeys(used) if resolver.find(name) is None]
    return [_explained(name, problem) for name, problem in zip(missing, unsupported_ops(model, resolver), strict=True)]


def _explained(name: str, problem: Problem) -> Problem:
    if AllOpsResolver().find(name):
        return replace(problem, message=f"op {name} is not in the resolver", hint=f"Call its add({name!r}).")
    if name == "edgetpu-custom-op":
        hint = phrase(
            "Only a device runs it. Open this model together with the one it was compiled from, which can stand in."
        )
        return replace(problem, hint=hint)
    return problem
