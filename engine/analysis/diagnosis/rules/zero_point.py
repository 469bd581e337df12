"""A zero point, a sign or a fixed-point scale that was mishandled."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ruyi.engine.analysis.board import limits as board_limits
from ruyi.engine.analysis.board.input_fit import InputFit
from ruyi.engine.analysis.board.judge import Judgement
from ruyi.engine.analysis.comparison.noise import Noise
from ruyi.engine.analysis.diagnosis import limits, pictures, ranges
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Evidence, Finding, Remedy
from ruyi.engine.analysis.diagnosis.shared import and_more, board_finding, input_finding, reweighting
from ruyi.engine.analysis.diagnosis.survey import Usage
from ruyi.engine.analysis.sensitivity.repair import Requantize
from ruyi.engine.analysis.sensitivity.unrounded import limits_of
from ruyi.engine.graph import Array, Quantization
from ruyi.engine.graph.quantization import flip_sign
from ruyi.engine.graph.traits import SCALE_KEEPING
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("zero-point")
_EXPLANATION = phrase(
    "An integer q means scale * (q - zero point), with that very tensor's scale, zero point and type. With any "
    "other, every value is off by a constant or a factor, or jumps by 256 steps in the middle of the range."
)
_FIX = phrase("Convert with the tensor's own scale, zero point and type, and round and clamp before casting.")
_FIXED_POINT_GAINS = (2.0**12, 2.0**-12, 2.0**15, 2.0**16)


def find(case: Case) -> Iterator[Finding]:
    if (fit := case.sent) and (summary := input_mistake(fit) or _sign_mistake(fit)):
        finding = input_finding(case, fit, CAUSE, summary, _EXPLANATION, _FIX)
        yield replace(
            finding,
            picture=pictures.scatter(
                phrase("The input"), phrase("expected"), phrase("sent"), fit.expected, fit.sent, (1.0, 0.0)
            ),
        )
    if found := case.divergences(CAUSE):
        yield board_finding(case, found, _EXPLANATION, _FIX)
    if case.board and (outputs := case.board.wrapped_outputs):
        yield _wrapped(case, case.board, outputs)
    if case.board and case.board.recoding and case.board.layers.checks:
        summary = phrase(
            "The dump fits the model only when it is read {0}, so Ruyi reads it that way.", case.board.recoding
        )
        fix = phrase("If the application reads these tensors, it must do the same. ") + _FIX
        first = case.board.layers.checks[0]
        picture = pictures.difference(
            phrase("The first tensor, read so"), first.expected, first.values, (phrase("expected"), phrase("board"))
        )
        yield Finding(
            CAUSE, "note", case.place(first.index), Evidence(summary), _EXPLANATION, fix, picture, stage="board"
        )
    yield from _in_weights(case)
    yield from _shifted_ranges(case)
    yield from _unconverted(case)


def _wrapped(case: Case, board: Judgement, outputs: Sequence[int]) -> Finding:
    tensor, codes = case.graph.tensors[outputs[0]], board.layers.values[outputs[0]]
    other = codes.view(f"{'u' if codes.dtype.kind == 'i' else 'i'}{codes.itemsize}")
    names = tensor.type_name, other.dtype.name
    picture = pictures.scatter(phrase("The layer's output"), *names, codes, other, (1.0, 0.0))
    evidence = Evidence(phrase("The board's tensor {0}. ", board.wrapping(outputs[0])) + and_more(len(outputs)))
    first, *others = map(case.place, outputs)
    return Finding(CAUSE, "warning", first, evidence, _EXPLANATION, _FIX, picture, others=tuple(others), stage="board")


def input_mistake(fit: InputFit) -> str:
    """Why the input's gain or offset is a mistake in storing it, rather than in preprocessing; empty if it is not."""
    quantization = fit.tensor.quantization
    if fit.misstored:
        return fit.misstored.sentence if fit.misstored.cause == CAUSE else ""
    if not fit.rescaled:
        return ""
    gains, offsets = fit.line
    if quantization and quantization.zero_point and np.allclose(gains, 1, atol=board_limits.SAME_GAIN):
        shifts = (offsets + (gains - 1) * fit.expected.mean(axis=(0, 1))) / quantization.scale
        for times, mistake in ((1, phrase("left out")), (2, phrase("subtracted where it must be added"))):
            if np.allclose(shifts, -times * quantization.zero_point, atol=1):
                return phrase(
                    "Every integer is off by {0:+}: the zero point was {1}.", -times * quantization.zero_point, mistake
                )
    gain = next(
        (gain for gain in _FIXED_POINT_GAINS if np.allclose(gains / gain, 1, atol=board_limits.SAME_GAIN)), None
    )
    return (
        phrase("The sent values are 2^{0:.0f} times the expected ones, as in a fixed-point format.", np.log2(gain))
        if gain
        else ""
    )


def _sign_mistake(fit: InputFit) -> str:
    other = "uint8" if fit.tensor.dtype == np.int8 else "int8"
    summary = phrase(
        "The bytes match with their top bit flipped: {0} was sent to an input of {1}.", other, fit.tensor.type_name
    )
    return summary if fit.hypothesis.flipped else ""


def weight_gain(wanted: Array, stored: Array) -> float | None:
    """The one factor that makes these weights the wanted ones, and is most of what they differ by."""
    power = float(np.square(wanted, dtype=np.float64).sum())
    gain = float(np.multiply(wanted, stored, dtype=np.float64).sum()) / power if power else 0.0
    needed = max(limits.RESTORED_DB, Noise.of([wanted], [stored]).sqnr_db + board_limits.HOPELESS_DB)
    return gain if gain and Noise.of([wanted], [stored / gain]).sqnr_db > needed else None


def _in_weights(case: Case) -> Iterator[Finding]:
    for layer in case.unexplained(case.faulty_weights):
        wanted, stored, quantization = case.twins[layer.index].rows, layer.parameters.rows, layer.weights.quantization
        if type(quantization) is not Quantization or layer.weights.data is None:
            continue
        offsets = (stored - wanted).mean(axis=1, keepdims=True)
        flipped = layer.weights.to_real(flip_sign(layer.weights.data))
        if gain := weight_gain(wanted, stored):
            summary, numbers = (
                phrase("Its weights' scale is {0:.4g} times what they were quantized with.", gain),
                {"gain": gain},
            )
        elif wanted.shape[1] > 1 and Noise.of([wanted], [stored - offsets]).sqnr_db > limits.RESTORED_DB:
            codes = float(np.median(offsets.reshape(-1) / np.maximum(quantization.scales, 1e-38)))
            summary, numbers = (
                phrase(
                    "Its weights are all off by {0:+.0f} steps, with the zero point {1}.",
                    codes,
                    quantization.zero_point,
                ),
                {"offset_codes": codes},
            )
        elif (
            Noise.of([wanted], [np.moveaxis(flipped, layer.slots.channel_axis, 0).reshape(wanted.shape)]).sqnr_db
            > limits.RESTORED_DB
        ):
            summary, numbers = (
                phrase("Its weights match the reference's with the top bit of each byte flipped."),
                {"offset_codes": 128},
            )
        else:
            continue
        picture = pictures.scatter(
            phrase("The weights"), phrase("reference"), phrase("candidate"), wanted, stored, (1.0, 0.0)
        )
        remedy = reweighting(case, [layer], phrase("With the weights quantized again"))
        yield Finding(
            CAUSE,
            "error",
            case.place_of_node(layer.index),
            Evidence(summary, numbers),
            _EXPLANATION,
            _FIX,
            picture,
            remedy=remedy,
        )


def _shifted_ranges(case: Case) -> Iterator[Finding]:
    """Ranges that are wide enough, but clip at one end while the other lies idle."""
    usages = [usage for usage in case.usages() if usage.is_even and usage.tensor.size >= limits.FEW_VALUES]
    middles = [usage for usage in usages if abs(sum(usage.limits)) <= 2 * usage.step]
    if len(middles) > len(usages) / 2:  # Symmetric by design.
        return
    # A range that is far too wide clips at zero too, and no zero point mends that.
    wide = set(ranges.wasteful(case))
    usages = [usage for usage in usages if usage not in wide]
    suspects = (usage for usage in usages if ranges.loses_values(case, usage) or _is_rectified(case, usage))
    found = {usage: zero for usage in suspects if (zero := _better_zero_point(case, usage)) is not None}
    # An input that overflows its range moves every range after it.
    inputs = (usage for usage in (*usages, *wide) if usage not in found and ranges.is_input(case, usage))
    if not found or any(ranges.is_ruinously_clipped(case, usage) for usage in inputs):
        return
    first = next(iter(found))
    assert first.tensor.quantization is not None
    loss = (
        phrase("{0:.1%} of them are clipped while the other end", first.clipped_share)
        if first.clipped
        else phrase("its negative end")
    )
    summary = phrase(
        "{0}, so {1} lies idle. The same scale fits with the zero point {2}, not {3}.",
        ranges.describe_range(first),
        loss,
        found[first],
        first.tensor.quantization.zero_point,
    )
    serious = any(usage.clipped for usage in found)
    fix = phrase("Correct this tensor's zero point.")
    finding = ranges.range_finding(case, CAUSE, list(found), "clipping", summary, _EXPLANATION, fix, serious=serious)
    repairs = tuple(Requantize(usage.index, Quantization.of(usage.step, zero)) for usage, zero in found.items())
    yield replace(
        finding, remedy=Remedy(phrase("With that zero point"), repairs), explains=frozenset(u.index for u in found)
    )


def _is_rectified(case: Case, usage: Usage) -> bool:
    node = case.graph.nodes[case.graph.producers[usage.index]] if usage.index in case.graph.producers else None
    return node is not None and node.attrs.get("fused_activation_function") in {"RELU", "RELU6"}


def _better_zero_point(case: Case, usage: Usage) -> int | None:
    (low, high), codes = usage.limits, np.iinfo(usage.tensor.dtype)
    tied = ranges.tied_usages(case, usage)
    lowest, highest = min(one.low for one in tied), max(one.high for one in tied)
    if not lowest:  # No calibration gives negative codes to what follows a ReLU.
        return int(codes.min) if -low > limits.IDLE_SHARE * (high - low) and highest < 2 * (high - low) else None
    idle = max(lowest - low, high - highest) / (high - low)
    # An unusual picture shifts a signed tensor too, so only ruinous clipping is evidence.
    if (
        idle < limits.SHIFTED_SHARE
        or highest - lowest > limits.SAME_WIDTH * (high - low)
        or not ranges.is_ruinously_clipped(case, usage)
    ):
        return None
    return int(np.clip(round((codes.min + codes.max - (lowest + highest) / usage.step) / 2), codes.min, codes.max))


def _unconverted(case: Case) -> Iterator[Finding]:
    """TFLite's kernels for these ops copy codes, whatever the two tensors say that they mean."""
    graph = case.graph
    for index, node in enumerate(graph.nodes if case.model.format == "tflite" else ()):
        if (
            node.op not in SCALE_KEEPING - {"CONCATENATION", "MAXIMUM", "MINIMUM"}
            or not (sources := graph.activation_inputs(node))
            or not node.outputs
        ):
            continue
        given, result = graph.tensors[sources[0]].quantization, graph.tensors[node.outputs[0]].quantization
        if not given or not result or not case.claimed.isdisjoint({sources[0], case.output_of(index)}):
            continue
        # Where only the scale differs, the rules for ranges have more to say.
        if abs(given.zero_point - result.zero_point) > 1 or (
            not case.examples and not np.isclose(given.scale, result.scale, 0.01)
        ):
            summary = phrase(
                "Its {0} copies integers from {1} to {2} without converting them.",
                node.op,
                given.describe(),
                result.describe(),
            )
            ends = np.array([limits_of(graph.tensors[tensor]) for tensor in (sources[0], node.outputs[0])])
            yield Finding(
                CAUSE,
                "error",
                case.place_of_node(index),
                Evidence(summary, {"input_zero_point": given.zero_point, "output_zero_point": result.zero_point}),
                _EXPLANATION,
                phrase("Give its input and its output the same scale and zero point."),
                pictures.scatter(
                    phrase("What the lowest and highest integers mean"),
                    phrase("in its input"),
                    phrase("in its output"),
                    ends[0],
                    ends[1],
                    (1.0, 0.0),
                ),
                remedy=Remedy(phrase("With the input's scale and zero point"), (Requantize(node.outputs[0], given),)),
                explains=case.readers_of(node.outputs),
            )
            return
