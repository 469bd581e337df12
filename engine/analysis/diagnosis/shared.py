"""Parts of findings that several rules have in common."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ruyi.engine.analysis.board.divergences import Divergence
from ruyi.engine.analysis.board.input_fit import InputFit
from ruyi.engine.analysis.board.limits import GRAVE_DB
from ruyi.engine.analysis.diagnosis import limits, pictures
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Evidence, Finding, Place, Remedy, Stage
from ruyi.engine.analysis.pairing.parameters import WeightedLayer
from ruyi.engine.analysis.sensitivity.repair import Reweight, can_reweight, has_only_weights_quantized
from ruyi.engine.support.errors import Severity
from ruyi.engine.support.phrases import as_sentence, phrase

_MOST_LISTED = 6


def severity_of(sqnr_db: float) -> Severity:
    """Of a fault that is beyond doubt, by the SQNR that it leaves."""
    return "error" if sqnr_db < limits.RUINOUS_DB else "warning"


def listed(numbers: Iterable[float]) -> str:
    words = [f"{number:.4g}" for number in numbers]
    return ", ".join(words[:_MOST_LISTED]) + (
        phrase(" and {0} more", len(words) - _MOST_LISTED) if words[_MOST_LISTED:] else ""
    )


def and_more(count: int) -> str:
    """A sentence on the layers beside the first."""
    if count < 2:
        return ""
    return (
        phrase(" One more layer has this too.") if count == 2 else phrase(" {0} more layers have this too.", count - 1)
    )


def layer_places(case: Case, layers: Sequence[WeightedLayer]) -> tuple[Place, ...]:
    return tuple(case.place_of_node(layer.index) for layer in layers)


def reweighting(
    case: Case, layers: Iterable[WeightedLayer], action: str, *, per_channel: bool = False
) -> Remedy | None:
    """Quantizing these layers again from the reference's weights, as far as that can be done."""
    is_tflite = case.model.format == "tflite"
    known = (layer for layer in layers if layer.index in case.twins)
    mendable = [layer for layer in known if can_reweight(layer) or (is_tflite and has_only_weights_quantized(layer))]
    repairs = tuple(Reweight(layer.index, case.twins[layer.index], per_channel=per_channel) for layer in mendable)
    return Remedy(action, repairs) if repairs else None


def input_finding(
    case: Case,
    fit: InputFit,
    cause: str,
    summary: str,
    explanation: str,
    fix: str,
    **numbers: float | tuple[float, ...],
) -> Finding:
    picture: pictures.Picture = pictures.scatter(
        phrase("The input"), phrase("expected"), phrase("sent"), fit.expected, fit.sent, (1.0, 0.0)
    )
    if fit.slot:
        picture = pictures.images(
            phrase("The input"), {phrase("expected"): fit.expected, phrase("as the model reads it"): fit.sent}
        )
    if fit.is_inferred:
        summary = phrase("The dump lacks the input, so Ruyi looked for one that gives the board's values. ") + summary
    evidence = Evidence(summary, {"input_sqnr_db": fit.sqnr_db, **numbers})
    place = case.place(fit.index)
    return Finding(cause, severity_of(fit.sqnr_db), place, evidence, explanation, fix, picture, stage="input")


def board_finding(
    case: Case, found: Sequence[Divergence], explanation: str, fix: str, numbers: Mapping[str, float] | None = None
) -> Finding:
    check = found[0].check
    summary = phrase("The board's tensor {0}. ", found[0].description) if found[0].description else ""
    against = phrase("this layer simulated on the board's own input") if check.span.nodes else phrase("the reference's")
    size = phrase("at an SQNR of {0:.1f} dB", check.sqnr_db)
    if spoilt := int(np.count_nonzero(~np.isfinite(check.values) & np.isfinite(check.expected))):
        size = phrase("and {0:,} are NaN or infinite", spoilt)
    elif check.step and not check.is_out_of_range:
        size = phrase("by up to 1 step") if check.steps == 1 else phrase("by up to {0:.0f} steps", check.steps)
    summary += phrase(
        "{0:.2%} of its values differ from {1}, {2}.{3}", check.differing, against, size, and_more(len(found))
    )
    figures = {"differing_share": check.differing, "sqnr_db": check.sqnr_db, "layers": len(found), **(numbers or {})}
    return Finding(
        found[0].cause,
        "error" if min(divergence.check.sqnr_db for divergence in found) < GRAVE_DB else "warning",
        case.place_of_check(check),
        Evidence(summary, figures | ({"most_steps": check.steps} if check.step else {})),
        explanation,
        fix,
        pictures.difference(
            phrase("The layer's output"), check.expected, check.values, (phrase("expected"), phrase("board"))
        ),
        others=tuple(case.place_of_check(divergence.check) for divergence in found[1:]),
        stage="board",
    )


def problem_findings(case: Case, cause: str, explanation: str, stage: Stage = "target") -> Iterator[Finding]:
    """What a reader or a target's check has reported under this cause."""
    for problem in case.problems:
        place = case.place_of_node(problem.node)
        if problem.cause == cause and not (stage == "model" and place.tensor in case.claimed):
            summary = as_sentence(problem.message)
            finding = Finding(
                cause,
                problem.severity,
                place,
                Evidence(summary),
                explanation,
                problem.hint,
                stage=stage,
                is_defect=True,
            )
            yield replace(finding, fix=finding.fix or phrase("Convert the model again."))
