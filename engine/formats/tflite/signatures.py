"""A file's named entry points. The engine runs the first graph, so choosing one moves its graph there."""

from dataclasses import dataclass, replace

from ruyi.engine.graph import Model, Node
from ruyi.engine.interpreter.arena.offline import ENTRY as OFFLINE_PLAN
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase

REORDERED = "reordered"
"""In the extras of a model whose graphs are in another order than its file's."""


@dataclass(frozen=True)
class Signature:
    """Names for a graph's inputs and outputs, each with the name of its tensor."""

    key: str
    graph: int
    inputs: dict[str, str]
    outputs: dict[str, str]


def with_signature(model: Model, key: str | None) -> Model:
    """A file with fewer than two has nothing to choose, as when it was converted from just one of its source's."""
    signatures: tuple[Signature, ...] = model.extras["signatures"]
    keys = ", ".join(model.signatures)
    if len(signatures) < 2:
        return model
    if not key:
        first = next((signature.key for signature in signatures if signature.graph == 0), model.graph.name)
        message = phrase("it has the signatures {0}, and this is '{1}'", keys, first)
        note = Problem("note", message, phrase("Choose another with File > Signature, or --signature."), model.path)
        return replace(model, problems=(*model.problems, replace(note, cause="signature")))
    chosen = next((signature.graph for signature in signatures if signature.key == key), None)
    if chosen is None:
        raise RuyiError(f"it has no signature '{key}'", f"Choose one of {keys}.", model.path)
    if chosen == 0:
        return model
    swap = {0: chosen, chosen: 0}

    def calling(node: Node) -> Node:
        moved = {name: swap.get(value, value) for name, value in node.attrs.items() if name.endswith("_subgraph_index")}
        return replace(node, attrs={**node.attrs, **moved}) if moved else node

    graphs = (model.graphs[swap.get(index, index)] for index in range(len(model.graphs)))
    moved = tuple(replace(signature, graph=swap.get(signature.graph, signature.graph)) for signature in signatures)
    return replace(
        model,
        graphs=tuple(replace(graph, nodes=tuple(map(calling, graph.nodes))) for graph in graphs),
        metadata={name: data for name, data in model.metadata.items() if name != OFFLINE_PLAN},
        extras={**model.extras, "signatures": moved, REORDERED: True},
    )
