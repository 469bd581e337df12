"""If, Loop and Scan, on values that are known."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

from ruyi.engine.formats.onnx.file import text
from ruyi.engine.formats.onnx.inference import Described, described
from ruyi.engine.formats.onnx.steps import SourceNode, read_initializers, read_steps
from ruyi.engine.formats.translation.emitter import FLOAT, require
from ruyi.engine.graph import Array


@dataclass(frozen=True, eq=False)
class Body:
    """A graph that a node holds."""

    inputs: Sequence[str]
    outputs: Sequence[str]
    declared: Sequence[Described | None]
    """What the file says of each output."""
    constants: Mapping[str, Array]
    steps: Sequence[SourceNode]

    @classmethod
    def read(cls, graph: onnx.GraphProto, path: Path, types: Mapping[str, int]) -> "Body":
        inputs, outputs = ([text(entry.name) for entry in entries] for entries in (graph.input, graph.output))
        declared = [described(entry.type) for entry in graph.output]
        return cls(inputs, outputs, declared, read_initializers(graph, path), read_steps(graph, path, dict(types)))


Call = Callable[[Body, Sequence[Array]], list[Array]]
Inputs = Sequence[Array | None]


def _given(inputs: Inputs) -> list[Array]:
    require(all(x is not None for x in inputs), "an input that it needs is missing")
    return [x for x in inputs if x is not None]


def _stacked(body: Body, turns: Sequence[Sequence[Array]], count: int) -> list[Array]:
    """The last `count` outputs of every turn."""
    if turns:
        return [np.stack(parts) for parts in zip(*turns, strict=True)]
    declared = [entry or Described(FLOAT) for entry in body.declared[len(body.declared) - count :]]
    return [np.zeros((0, *(size or 0 for size in entry.sizes or ())), entry.dtype) for entry in declared]


def _branch(step: SourceNode, inputs: Inputs, bodies: Mapping[str, Body], call: Call) -> list[Array]:
    (condition,) = _given(inputs)
    return call(bodies["then_branch" if condition.item() else "else_branch"], [])


def _loop(step: SourceNode, inputs: Inputs, bodies: Mapping[str, Body], call: Call) -> list[Array]:
    body, (most, condition), carried = bodies["body"], inputs[:2], _given(inputs[2:])
    going, turns = np.array(True) if condition is None else condition, []
    for turn in itertools.count() if most is None else range(most.item()):
        if not going.item():
            break
        going, *results = call(body, [np.array(turn, np.int64), going, *carried])
        carried = results[: len(carried)]
        turns.append(results[len(carried) :])
    return carried + _stacked(body, turns, len(step.outputs) - len(carried))


def _scan(step: SourceNode, inputs: Inputs, bodies: Mapping[str, Body], call: Call) -> list[Array]:
    def settings(side: str, count: int) -> list[tuple[int, int]]:
        """Each axis, and the stride along it."""
        axes, backwards = (step.attrs.get(f"scan_{side}_{name}", (0,) * count) for name in ("axes", "directions"))
        return [(axis, -1 if back else 1) for axis, back in zip(axes, backwards, strict=True)]

    body, count, given = bodies["body"], step.attrs["num_scan_inputs"], _given(inputs)
    carried, turns = given[:-count], []
    scanned = zip(given[-count:], settings("input", count), strict=True)
    for slices in zip(*(np.moveaxis(x, axis, 0)[::stride] for x, (axis, stride) in scanned), strict=True):
        results = call(body, [*carried, *map(np.asarray, slices)])
        carried = results[: len(carried)]
        turns.append(results[len(carried) :])
    stacks = _stacked(body, turns, len(step.outputs) - len(carried))
    placed = zip(stacks, settings("output", len(stacks)), strict=True)
    return carried + [np.moveaxis(x[::stride], 0, axis) for x, (axis, stride) in placed]


CONTROL_FLOW = {"If": _branch, "Loop": _loop, "Scan": _scan}
