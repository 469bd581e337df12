"""Running a changed model by taking over, from an earlier run, every tensor that the change cannot have reached."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np

from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.graph import OMITTED, Array, Graph, Tensor
from ruyi.engine.interpreter import Trace
from ruyi.engine.interpreter.store import ArrayStore
from ruyi.engine.runners import InterpreterRunner


@dataclass(frozen=True)
class Rerun:
    trace: Trace
    nodes: tuple[int, ...]
    """Those that had to run."""


@dataclass(frozen=True, eq=False)
class RecallingRunner(InterpreterRunner):
    """A side that does not compute again what an earlier run holds."""

    earlier: Trace | None = None
    earlier_profile: str = ""

    def fresh(self) -> Self:
        return replace(self, earlier=None)

    def run(self, stimulus: Stimulus | None) -> Trace:
        if stimulus is None or self.earlier is None or self.profile != self.earlier_profile:
            return super().run(stimulus)
        return rerun(self, stimulus, self.earlier).trace


def rerun(
    side: InterpreterRunner, stimulus: Stimulus, earlier: Trace | None, edits: Mapping[int, Array] | None = None
) -> Rerun:
    """`earlier` is a whole, unedited run with the same profile, of any model on any input.

    `edits` are stored values, in the engine's layout, that tensors take in place of what is computed for them.
    """
    graph, interpreter, edits = side.model.graph, side.interpreter, edits or {}
    interpreter.start(*stimulus.prepare(interpreter))
    running = [index for index, node in enumerate(graph.nodes) if not graph.is_constant(node)]
    if earlier is None or side.model.has_state or not _same_inputs(interpreter.trace, earlier):
        for tensor in sorted(edits, key=lambda index: graph.producers.get(index, -1)):
            interpreter.seek(graph.producers.get(tensor, -1) + 1)
            interpreter.assign(tensor, graph.tensors[tensor].to_source(edits[tensor]))
        return Rerun(interpreter.resume(), tuple(running))
    arrays, ours = interpreter.trace.arrays, _recipes(graph)
    assert isinstance(arrays, ArrayStore)
    known = {recipe: tensor for tensor, recipe in _recipes(earlier.graph).items()}
    arrays.update(edits)
    stale, ran = set(edits), []
    for index in running:
        node = graph.nodes[index]
        if stale.isdisjoint(node.inputs) and all(ours[tensor] in known for tensor in node.outputs):
            results = {tensor: earlier.arrays[known[ours[tensor]]] for tensor in node.outputs}
        else:
            results = interpreter.evaluate([index], {t: arrays[t] for t in graph.activation_inputs(node)})
            stale.update(node.outputs)
            ran.append(index)
        arrays.update({tensor: results[tensor] for tensor in node.outputs if tensor not in edits})
    return Rerun(Trace(graph, arrays), tuple(ran))


def _same_inputs(one: Trace, other: Trace) -> bool:
    pairs = zip(one.inputs, other.inputs, strict=False)
    return len(one.inputs) == len(other.inputs) and all(np.array_equal(a.array, b.array) for a, b in pairs)


@lru_cache(maxsize=4)
def _recipes(graph: Graph) -> dict[int, bytes]:
    """For each tensor, a digest of all that its values depend on but the input. Names and indices play no part."""
    recipes = {OMITTED: b""}
    for index, tensor in enumerate(graph.tensors):
        if index not in graph.producers:
            recipes[index] = _digest(
                _form(tensor), tensor.data, index in graph.inputs and str(graph.inputs.index(index))
            )
    for node in graph.nodes:
        settings = [part for setting in sorted(node.attrs.items()) for part in setting]
        forms = [_form(graph.tensors[tensor]) for tensor in (*node.outputs, *node.intermediates)]
        # A plugin is chosen by its layer's name.
        work = _digest(node.op, node.name, node.custom_options, *settings, *forms, *map(recipes.get, node.inputs))
        recipes.update({tensor: _digest(work, slot) for slot, tensor in enumerate(node.outputs)})
    return recipes


def _form(tensor: Tensor) -> bytes:
    codes = tensor.quantization
    numbers = (codes.describe(), codes.scales, codes.zero_points, codes.axis) if codes else ()
    return _digest(tensor.shape, tensor.type_name, *numbers)


def _digest(*parts: object) -> bytes:
    digest = hashlib.sha256()
    for part in parts:
        plain = isinstance(part, np.ndarray) and part.dtype != object
        digest.update(np.asarray(part).tobytes() if plain else repr(part).encode())
        digest.update(b"|")
    return digest.digest()
