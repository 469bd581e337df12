"""Whether an application that was written for the reference can feed the candidate and read it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from ruyi.engine.analysis.pairing.pairing import Pairing, has_guesses
from ruyi.engine.graph import Model, Tensor, format_shape
from ruyi.engine.graph.spans import span_from
from ruyi.engine.graph.tensor import squeezed
from ruyi.engine.support.phrases import phrase


@dataclass(frozen=True)
class Mismatch:
    kind: Literal["input-order", "output-order", "shape", "type"]
    tensor: int
    """The candidate's."""
    clause: str


def mismatches(reference: Model, candidate: Model, pairing: Pairing) -> tuple[Mismatch, ...]:
    """Integers with a scale stand for real values, and each format has its usual layout: neither is a mismatch."""
    theirs, ours = reference.graph, candidate.graph
    if not theirs.nodes or not ours.nodes or not pairing.related:
        return ()
    found = []
    for tensor, place, own in _moved(theirs.outputs, ours.outputs, pairing):
        name = theirs.tensors[theirs.outputs[place]].name
        clause = phrase("the outputs are in another order: '{0}' is output {1} and not {2}", name, own, place)
        found.append(Mismatch("output-order", tensor, clause))
    for tensor, place, own in _moved(theirs.inputs, ours.inputs, pairing):
        name = theirs.tensors[theirs.inputs[place]].name
        clause = phrase("the inputs are in another order: '{0}' is input {1} and not {2}", name, own, place)
        found.append(Mismatch("input-order", tensor, clause))
    if not (has_guesses(theirs) or has_guesses(ours)):
        found += _changed_outputs(reference, candidate, pairing)
    return tuple(found)


def lacking_outputs(reference: Model, candidate: Model, pairing: Pairing, wanted: Sequence[int]) -> list[int]:
    """Those of the reference that the candidate may compute, but that follow from none of its outputs."""
    theirs, ours = reference.graph, candidate.graph
    ends = {pairing.reference_of.get(tensor, -1) for tensor in ours.outputs}
    if not theirs.nodes or not ours.nodes or -1 in ends or len(ours.outputs) >= len(wanted):
        return []
    reached = ends.union(*(theirs.nodes[index].outputs for index in span_from(theirs, ends).nodes))
    return [tensor for tensor in wanted if tensor not in reached and tensor not in theirs.constants]


def misnamed(reference: Model, candidate: Model, pairing: Pairing) -> list[str]:
    """The names in a TFLite signature that stand for other tensors than in the reference's."""
    theirs, ours = (_signature_names(model) for model in (reference, candidate))
    meant = {name: pairing.reference_of.get(tensor) for name, tensor in ours.items()}
    return [name for name, tensor in meant.items() if tensor in theirs.values() and theirs.get(name, tensor) != tensor]


def _signature_names(model: Model) -> dict[str, int]:
    return {name: model.graph.names[tensor] for name, tensor in model.signed_names if tensor in model.graph.names}


def _moved(theirs: Sequence[int], ours: Sequence[int], pairing: Pairing) -> Iterator[tuple[int, int, int]]:
    """Only where both have the same ones. A mapper that cuts a model gives it other outputs by design."""
    counterparts = [pairing.reference_of.get(tensor) for tensor in ours]
    if len(ours) == len(theirs) and set(counterparts) == set(theirs):
        for own, (tensor, counterpart) in enumerate(zip(ours, counterparts, strict=True)):
            if counterpart is not None and counterpart != theirs[own]:
                yield tensor, theirs.index(counterpart), own


def _changed_outputs(reference: Model, candidate: Model, pairing: Pairing) -> Iterator[Mismatch]:
    theirs, ours = reference.graph, candidate.graph
    strays = [tensor for tensor in ours.outputs if tensor not in pairing.reference_of]
    for output in theirs.outputs:
        wanted, tensor = theirs.tensors[output], pairing.candidate_of.get(output)
        if tensor is None and strays and len(ours.outputs) == len(theirs.outputs):
            tensor = strays.pop(0)
        elif tensor is None or tensor not in ours.outputs:
            continue
        given = ours.tensors[tensor]
        same_layout = reference.format == candidate.format and "target" not in candidate.notes
        reshaped = squeezed(wanted.source_shape) != squeezed(given.source_shape) and wanted.shape and given.shape
        if reshaped and (same_layout or tensor not in pairing.reference_of):
            shapes = format_shape(given.source_shape), format_shape(wanted.source_shape)
            yield Mismatch("shape", tensor, phrase("the output '{0}' is {1} and not {2}", wanted.name, *shapes))
        elif _is_real(wanted) and not _is_real(given):
            clause = phrase("the output '{0}' is {1} without a scale", wanted.name, given.type_name)
            yield Mismatch("type", tensor, clause)


def _is_real(tensor: Tensor) -> bool:
    return tensor.dtype.kind == "f" or tensor.quantization is not None
