"""Ops that run other graphs of the model."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.ops.context import Kernel, OpContext, require
from ruyi.engine.ops.registry import op

MAX_SUBGRAPH_RUNS = 200_000
"""For one node and all that it calls, so that nested loops cannot multiply it. A loop's turn takes two."""

_runs_left: ContextVar[Iterator[int] | None] = ContextVar("subgraph runs left", default=None)


@contextmanager
def _counting_runs() -> Iterator[Iterator[int]]:
    runs = _runs_left.get() or iter(range(MAX_SUBGRAPH_RUNS, 0, -1))
    token = _runs_left.set(runs)
    try:
        yield runs
    finally:
        _runs_left.reset(token)


def _subgraph(context: OpContext, role: str) -> Callable[[Sequence[Array]], list[Array]]:
    run = context.runtime.subgraph(context.attrs.get(f"{role}_subgraph_index", 0))

    def counted(inputs: Sequence[Array]) -> list[Array]:
        with _counting_runs() as runs:
            require(next(runs, 0), f"it has not ended after running subgraphs {MAX_SUBGRAPH_RUNS:,} times")
            return run(inputs)

    return counted


def _holds(conditions: Sequence[Array]) -> bool:
    sound = len(conditions) == 1 and conditions[0].size == 1 and conditions[0].dtype == np.bool_
    require(sound, "its condition must be one boolean")
    return bool(conditions[0].item())


@op("IF", stateful=True)
def branch(context: OpContext) -> Kernel:
    context.input(0)
    then, otherwise = _subgraph(context, "then"), _subgraph(context, "else")
    return lambda *inputs: (then if _holds(inputs[:1]) else otherwise)(inputs[1:])


@op("WHILE", stateful=True)
def loop(context: OpContext) -> Kernel:
    condition, body = _subgraph(context, "cond"), _subgraph(context, "body")

    def kernel(*inputs: Array) -> list[Array]:
        values = list(inputs)
        with _counting_runs():
            while _holds(condition(values)):
                values = body(values)
        return values

    return kernel


@op("STABLEHLO_COMPOSITE", stateful=True)
def composite(context: OpContext) -> Kernel:
    """A delegate may have a kernel for its name. Without one, its decomposition runs."""
    decomposition = _subgraph(context, "decomposition")
    return lambda *inputs: decomposition(inputs)


@op("CALL_ONCE", stateful=True)
def call_once(context: OpContext) -> Kernel:
    initialize, key = _subgraph(context, "init"), ("called", context.attrs["init_subgraph_index"])

    def kernel() -> list[Array]:
        if key not in context.runtime.state:
            initialize([])
            context.runtime.state[key] = True
        return []

    return kernel
