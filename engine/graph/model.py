"""Nodes, graphs and models. All are immutable: a pass makes a new one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import filterfalse
from pathlib import Path
from typing import Any

from ruyi.engine.graph.sizes import OpenSizes
from ruyi.engine.graph.tensor import Shape, Tensor
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.writes import Stamp

OMITTED = -1
"""Stands in a node's inputs for an optional one that is left out."""

OPEN_SIZES = "open_sizes"
"""The entry of a model's extras that holds them."""

# Their result depends on more than their inputs, so constant inputs do not make it constant.
_EFFECTFUL_OPS = frozenset(
    {
        "ASSIGN_VARIABLE",
        "CALL_ONCE",
        "CIRCULAR_BUFFER",
        "IF",
        "READ_VARIABLE",
        "STABLEHLO_COMPOSITE",
        "VAR_HANDLE",
        "WHILE",
    }
)


@dataclass(frozen=True, eq=False)
class Node:
    op: str
    """A TFLite builtin's name, a custom op's own name, or one of Ruyi's additions."""
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    attrs: Mapping[str, Any] = field(default_factory=dict)
    """Named as in the TFLite schema, in snake case; enums by name."""
    name: str = ""
    sources: tuple[str, ...] = ()
    """Provenance: the names of the source layers that this node stands for."""
    source_op: str = ""
    """The source format's word for the layer, such as Convolution."""
    line: int | None = None
    """Where the layer is in a text source."""
    intermediates: tuple[int, ...] = ()
    """Tensors that only carry quantization for values inside the op."""
    custom_options: bytes | None = None
    """Set, if only to nothing, on a TFLite custom op."""
    version: int = 1

    def renumbered(self, places: Mapping[int, int]) -> "Node":
        """For a graph in which each tensor has moved to its place. `places` must keep `OMITTED` as it is."""
        inputs, outputs, intermediates = (
            tuple(places[tensor] for tensor in tensors) for tensors in (self.inputs, self.outputs, self.intermediates)
        )
        return replace(self, inputs=inputs, outputs=outputs, intermediates=intermediates)


@dataclass(frozen=True, eq=False)
class Graph:
    """Nodes in running order. Everything refers to tensors by index."""

    tensors: tuple[Tensor, ...]
    nodes: tuple[Node, ...]
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    name: str = "main"

    @cached_property
    def producers(self) -> Mapping[int, int]:
        """Tensor -> the node that writes it."""
        return {tensor: index for index, node in enumerate(self.nodes) for tensor in node.outputs}

    @cached_property
    def consumers(self) -> tuple[tuple[int, ...], ...]:
        """Tensor -> the nodes that read it, each once, in order."""
        readers: list[list[int]] = [[] for _ in self.tensors]
        for index, node in enumerate(self.nodes):
            for tensor in set(node.inputs) - {OMITTED}:
                readers[tensor].append(index)
        return tuple(map(tuple, readers))

    @cached_property
    def constants(self) -> frozenset[int]:
        """Tensors known before any input: stored ones, and those computed from them alone, as fp16 weights are."""
        known = {index for index, tensor in enumerate(self.tensors) if tensor.data is not None}
        known -= {index for index in known if self.tensors[index].is_variable}
        known -= {*self.inputs, *self.producers}
        for node in self.nodes:
            given = set(node.inputs) - {OMITTED}
            if given and given <= known and node.op not in _EFFECTFUL_OPS and node.custom_options is None:
                known.update(node.outputs)
        return frozenset(known)

    def is_constant(self, node: Node) -> bool:
        return bool(node.outputs) and node.outputs[0] in self.constants

    def activation_inputs(self, node: Node) -> tuple[int, ...]:
        """The node's inputs that come from the graph's inputs or from other nodes at run time."""
        return tuple(filterfalse(self._not_activations.__contains__, node.inputs))

    @cached_property
    def _not_activations(self) -> frozenset[int]:
        variables = (index for index, tensor in enumerate(self.tensors) if tensor.is_variable)
        return frozenset({OMITTED, *self.constants, *variables})

    @cached_property
    def names(self) -> Mapping[str, int]:
        """Name or alias -> tensor. A name beats an alias, and a later alias an earlier one."""
        aliases = {alias: index for index, tensor in enumerate(self.tensors) for alias in tensor.aliases}
        return aliases | {tensor.name: index for index, tensor in enumerate(self.tensors)}


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A network from any format, float or quantized. The first graph is the one that runs."""

    graphs: tuple[Graph, ...]
    format: str
    path: Path | None = None
    problems: tuple[Problem, ...] = ()
    """Found on reading. With an error among them the model can be browsed but not run."""
    notes: Mapping[str, Any] = field(default_factory=dict)
    """JSON values that Ruyi's writers keep in the file, such as `target` and `preprocessing`."""
    metadata: Mapping[str, bytes] = field(default_factory=dict)
    """The file's own named entries."""
    extras: Mapping[str, Any] = field(default_factory=dict)
    """What only its file format cares about, kept so that it round-trips."""
    files: Mapping[Path, Stamp] = field(default_factory=dict)
    """Those that it was read or made from, each as it was then."""

    @property
    def open_sizes(self) -> "OpenSizes[Model] | None":
        """None where the file fixes every size, and once the model is mapped to another format."""
        sizes: OpenSizes[Model] | None = self.extras.get(OPEN_SIZES)
        return sizes if sizes is not None and sizes.format == self.format else None

    @property
    def signatures(self) -> list[str]:
        """The keys of a TFLite file's entry points."""
        return [signature.key for signature in self.extras.get("signatures", ())]

    @property
    def signed_names(self) -> list[tuple[str, str]]:
        """What the main graph's signature calls each input and output, with its tensor's name."""
        own = [signature for signature in self.extras.get("signatures", ()) if signature.graph == 0][:1]
        return [end for signature in own for end in (*signature.inputs.items(), *signature.outputs.items())]

    @property
    def graph(self) -> Graph:
        return self.graphs[0]

    @property
    def name(self) -> str:
        return self.path.name if self.path else "the model"

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        return tuple(self.graph.tensors[index] for index in self.graph.inputs)

    @property
    def outputs(self) -> tuple[Tensor, ...]:
        return tuple(self.graph.tensors[index] for index in self.graph.outputs)

    @cached_property
    def is_quantized(self) -> bool:
        return any(tensor.quantization is not None or tensor.is_blockwise for tensor in self.graph.tensors)

    @cached_property
    def has_state(self) -> bool:
        """Nodes then affect each other, and later runs, in ways that the wiring does not show."""
        variables = any(tensor.is_variable for tensor in self.graph.tensors)
        return len(self.graphs) > 1 or variables or any(node.op in _EFFECTFUL_OPS for node in self.graph.nodes)

    def with_graph(self, graph: Graph) -> "Model":
        return replace(self, graphs=(graph, *self.graphs[1:]))

    def with_fixed_sizes(self) -> "Model":
        """It then takes only the sizes that its graph shows."""
        if self.open_sizes is None:
            return self
        return replace(self, extras={**self.extras, OPEN_SIZES: replace(self.open_sizes, declared={})})

    def sized_for(self, tensor: Tensor, shape: Shape) -> Tensor:
        """The input as it is for one sample of this shape, if it takes that."""
        found = self.open_sizes and self.open_sizes.sample_shape(tensor.name, shape)
        return tensor.with_source_shape(found) if found else tensor

    def __repr__(self) -> str:
        return f"<Model {self.name}: {self.format}, {len(self.graph.nodes)} nodes>"
