"""Values beyond what float16 holds."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ruyi.engine.analysis.board.checks import node_reach
from ruyi.engine.analysis.board.limits import FP16_LIMIT
from ruyi.engine.analysis.diagnosis import pictures
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Evidence, Finding
from ruyi.engine.analysis.diagnosis.shared import board_finding
from ruyi.engine.analysis.pairing.parameters import stored_constant
from ruyi.engine.graph import Array
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.graph.traits import DIVIDING, MOVING
from ruyi.engine.runners.half_precision import halves_of
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("fp16-overflow")
_EXPLANATION = phrase(
    "float16 ends at 65,504. A larger value, or a sum of squares on the way to a smaller one, becomes infinite, "
    "and later layers turn that into NaN or zeros."
)
_ON_A_CPU = phrase(" A runtime on a CPU may compute in float32, and then hides what a GPU or an NPU would do.")
_COMPARING = MOVING | {"MAXIMUM", "MINIMUM"}
"""An infinite constant may be meant here, as padding or as no limit."""
_FIX = phrase("Keep this part of the network in float32, or scale its input down and its result up again.")


def find(case: Case) -> Iterator[Finding]:
    if found := case.divergences(CAUSE):
        check = found[0].check
        lost = int(np.count_nonzero(~np.isfinite(check.values)))
        finding = board_finding(case, found, _EXPLANATION, _FIX, {"largest_value": check.reach, "not_finite": lost})
        summary = (
            phrase("{0:,} of the board's {1:,} values are infinite or NaN, here first. ", lost, check.values.size)
            if lost
            else finding.evidence.summary + " "
        )
        summary += phrase("In float32 this layer reaches {0:,.6g}", check.reach)
        summary += (
            phrase(".")
            if check.reach > FP16_LIMIT
            else phrase(", so it would be a sum inside the kernel that overflows.")
        )
        picture = pictures.histogram(
            phrase("The layer's values in float32"), check.expected, (FP16_LIMIT,) if check.reach > FP16_LIMIT else ()
        )
        yield replace(finding, severity="error", evidence=replace(finding.evidence, summary=summary), picture=picture)
    yield from _in_weights(case)
    yield from list(_in_halves(case)) or list(_lost_constants(case)) or _in_values(case)


def _in_weights(case: Case) -> Iterator[Finding]:
    for name, halves, result in _half_constants(case):
        if case.op_of(result) not in _COMPARING and (lost := int(np.count_nonzero(_has_overflowed(halves)))):
            summary = phrase("{0:,} values of its float16 constant '{1}' are infinite or NaN.", lost, name)
            picture = pictures.histogram(phrase("The other values"), halves.astype(np.float32), (FP16_LIMIT,))
            evidence = Evidence(summary, {"not_finite": lost})
            explains = frozenset({case.paired_output(case.graph.producers[result])})
            yield Finding(CAUSE, "error", case.place(result), evidence, _EXPLANATION, _FIX, picture, explains=explains)
            return


def _lost_constants(case: Case) -> Iterator[Finding]:
    """Converters clamp what float16 cannot hold, and a small epsilon becomes zero."""
    for name, halves, result in _half_constants(case) if case.experiments else ():
        op, after = case.op_of(result), {case.op_of(reader) for reader in case.readers_of([result])}
        if op not in _COMPARING and (clamped := int(np.count_nonzero(np.abs(halves) == FP16_LIMIT))):
            summary = phrase("Its float16 constant '{0}' is clamped to 65,504 in {1:,} of its values.", name, clamped)
            why, fix = _EXPLANATION, _FIX
        elif op in {"ADD", "MAXIMUM"} and halves.size == 1 and not halves.any() and after & DIVIDING:
            summary = phrase("Its float16 constant '{0}' is zero, so it no longer guards the next layer.", name)
            why = phrase("In float16, an epsilon under 3e-8 becomes zero, whose logarithm or reciprocal is infinite.")
            fix = phrase("Use an epsilon of 1e-4 or more, or keep this constant in float32.")
        else:
            continue
        # A mask is clamped too, and harmlessly, so only a trial makes this an alarm.
        yield Finding(CAUSE, "note", case.place(result), Evidence(summary), why, fix)


def _half_constants(case: Case) -> Iterator[tuple[str, Array, int]]:
    graph = case.graph
    if case.model.format == "onnx":
        from ruyi.engine.formats.onnx.halves import half_constants

        yield from (constant for constant in half_constants(case.model) if constant.result in graph.producers)
        return
    for layer in layers_of(graph).layers:
        for constant in filter(None, (stored_constant(graph, index) for index in layer.weights)):
            if constant.dtype == np.float16 and constant.data is not None and layer.outputs:
                yield constant.name, constant.data, layer.outputs[0]


def _has_overflowed(halves: Array) -> Array:
    """Minus infinity beside nothing but zeros is a mask."""
    is_mask = np.isin(halves, (0, -np.inf)).all()
    return np.asarray(~np.isfinite(halves) & ~is_mask)


def _in_halves(case: Case) -> Iterator[Finding]:
    """The first float16 tensor that turns infinite or NaN. Minus infinity is a mask, which a softmax takes well."""
    halves, comparator = halves_of(case.model), case.comparator
    for example in case.examples if halves and comparator else ():
        arrays = case.runner.simulation.run(example.stimulus).arrays
        spoilt = (t for t in halves if np.isnan(arrays[t]).any() or np.isposinf(arrays[t]).any())
        if (tensor := next(spoilt, None)) is None or comparator is None:
            continue
        lost, expected = np.count_nonzero(~np.isfinite(arrays[tensor])), comparator.expected(example.reference, tensor)
        summary = phrase(
            "In float16, {0:,} of its {1:,} values are infinite or NaN, here first.", lost, arrays[tensor].size
        )
        reach = 0.0 if expected is None else float(np.abs(expected).max())
        if reach > FP16_LIMIT:
            summary += phrase(" In float32 it reaches {0:,.6g}.", reach)
        elif expected is not None:
            summary += phrase(" A value before it, such as a small epsilon or a variance, has become zero.")
        values = arrays[tensor] if expected is None else expected
        # What is computed from it stays too large for float16 until a root or a division brings it back.
        after = (t for t in halves if not np.isfinite(arrays[t]).all() or t in _read_by(case, tensor))
        places = list(dict.fromkeys(case.place(t) for t in (tensor, *after)))
        yield Finding(
            CAUSE,
            "error",
            places[0],
            Evidence(summary, {"largest_value": reach, "not_finite": int(lost)}),
            _EXPLANATION + _ON_A_CPU,
            _FIX,
            pictures.histogram(phrase("The layer's values in float32"), values, (FP16_LIMIT,) * (reach > FP16_LIMIT)),
            others=tuple(places[1:]),
        )
        return


def _read_by(case: Case, tensor: int) -> set[int]:
    """The tensors up to two steps before it, in which an epsilon may have vanished."""
    graph, found = case.graph, {tensor}
    for _ in range(2):
        found |= {t for one in found if one in graph.producers for t in graph.nodes[graph.producers[one]].inputs}
    return found


def _in_values(case: Case) -> Iterator[Finding]:
    """A float model's own values, where the candidate is meant for float16."""
    if case.comparator is None or not any(tensor.dtype == np.float16 for tensor in case.graph.tensors):
        return
    graph, pairing = case.comparator.reference, case.comparator.pairing
    for index, node in enumerate(graph.nodes):
        reaches = [node_reach(graph, index, example.reference.arrays) for example in case.examples]
        tensor = next((pairing.candidate_of[t] for t in node.outputs if t in pairing.candidate_of), None)
        if tensor is not None and tensor not in case.claimed and (reach := max(reaches, default=0)) > FP16_LIMIT:
            values = case.examples[reaches.index(reach)].reference[node.outputs[0]].values
            certain = case.graph.tensors[tensor].dtype == np.float16
            summary = phrase("In float32 this layer reaches {0:,.6g}", reach)
            summary += (
                phrase(".")
                if certain
                else phrase(", which overflows on a device that computes in float16, as GPUs do.")
            )
            yield Finding(
                CAUSE,
                "error" if certain else "warning",
                case.place(tensor),
                Evidence(summary, {"largest_value": reach}),
                _EXPLANATION,
                _FIX,
                pictures.histogram(phrase("The layer's values in float32"), values, (FP16_LIMIT,)),
            )
            return
