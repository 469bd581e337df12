"""Loss that no finding recovers, and where it arises."""

from collections.abc import Sequence
from dataclasses import replace

from ruyi.engine.analysis.diagnosis import advice, limits, pictures
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.experiments import Experiments
from ruyi.engine.analysis.diagnosis.finding import Evidence, Finding, Remedy
from ruyi.engine.analysis.diagnosis.locating import Source, locate
from ruyi.engine.analysis.sensitivity.effect import PARTS, Part
from ruyi.engine.runners.half_precision import halves_of
from ruyi.engine.support.errors import Severity
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("unexplained")
EXPLANATION = phrase("This loss was measured, and no cause that Ruyi knows recovers it.")
_MOST_NAMED = 8
_WITHOUT_CLIPPING: tuple[Part, ...] = ("weights", "rounding")


def remaining(case: Case, experiments: Experiments, undone: Remedy, *, is_mild: bool) -> Finding | None:
    """`undone` holds the remedies of every error and warning. `is_mild` says that they are all warnings."""
    rest = experiments.measure(undone)
    share, is_first = min(experiments.share(rest.loss), 1.0), not undone.changes_values
    failing = case.status in {"broken", "degraded"}
    matters = failing or case.hides_loss or rest.quality.lowest_db < limits.RUINOUS_DB
    if not rest.loss or share < limits.UNACCOUNTED or not matters:
        return None
    if not is_first and rest.status == "sound":
        return None
    severity: Severity = "note"
    stands = rest.status in {"broken", "degraded"} or (is_mild and share >= limits.MOST_OF_THE_LOSS)
    if failing and (is_first or stands):
        severity = "error" if case.status == "broken" and (is_first or rest.status == "broken") else "warning"
    sources = locate(case, experiments, undone)
    # The survey is of the ranges as they were.
    parts = _WITHOUT_CLIPPING if undone.is_fitted else PARTS
    layers = list(dict.fromkeys(_noisiest(case, source, parts) for source in sources))[:_MOST_NAMED]
    first = layers[0]
    part = max(parts, key=lambda part: _noise(case, first, [part]))
    summary = "" if is_first else phrase("With the other faults fixed, {0:.0%} of the loss is left. ", share)
    summary += _where(case, sources[0]) + _what(case, first, part)
    if len(sources[0].layers) == 1 and not case.is_out_of_time(1, "locating"):
        without = experiments.measure(replace(undone, replaced=undone.replaced | {first}))
        if (gain := max(1 - without.loss / rest.loss, 0)) < sources[0].share / 2:
            summary += phrase(" Mending only this one recovers {0:.0%}, since others lose much the same.", gain)
    numbers = {"share": share, "layer_share": min(sources[0].share, 1.0), "output_sqnr_db": rest.quality.lowest_db}
    shown = sources[:_MOST_NAMED]
    return Finding(
        CAUSE,
        severity,
        case.place(first),
        Evidence(summary, numbers),
        EXPLANATION,
        _fix(case, first, part),
        pictures.bars(
            phrase("Share of the loss that each causes alone"),
            [min(source.share, 1.0) for source in shown],
            (0,),
            [_label(case, source) for source in shown],
        ),
        others=tuple(case.place(layer) for layer in layers[1:]),
        recovered=share,
    )


def unlocated(case: Case, summary: str) -> Finding:
    """Where no experiment can be made, the verdict is still no all-clear."""
    severity: Severity = "error" if case.status == "broken" else "warning"
    layers = Source(tuple(at for at in case.survey.local if _noise(case, at)) or case.graph.outputs, 1.0)
    fix = phrase("Compare the two models layer by layer, and begin where they first diverge.")
    return Finding(CAUSE, severity, case.place(_noisiest(case, layers)), Evidence(summary), EXPLANATION, fix)


def _noise(case: Case, layer: int, parts: Sequence[Part] = PARTS) -> float:
    return sum(case.survey.local[layer][part].ratio for part in parts) if layer in case.survey.local else 0.0


def _noisiest(case: Case, source: Source, parts: Sequence[Part] = PARTS) -> int:
    return max(source.layers, key=lambda layer: _noise(case, layer, parts))


def _label(case: Case, source: Source) -> str:
    ends = dict.fromkeys(case.place(layer).label or "" for layer in (source.layers[0], source.layers[-1]))
    return source.op or " … ".join(ends)


def _where(case: Case, source: Source) -> str:
    share, count = min(source.share, 1.0), len(source.layers)
    if source.op:
        return phrase(
            "The {0} {1} layers cause {2:.0%} of the loss, and this is the noisiest.", count, source.op, share
        )
    if count == 1:
        return phrase("This layer alone causes {0:.0%} of the loss.", share)
    return phrase(
        "No one layer stands out. The {0} layers {1} cause {2:.0%} of the loss, and this is the noisiest.",
        count,
        _label(case, source),
        share,
    )


def _what(case: Case, layer: int, part: Part) -> str:
    if not _noise(case, layer, [part]):
        return ""
    sqnr = case.survey.sqnr_db(layer, part)
    if part == "weights" and case.quantizes_itself(layer):
        return phrase(" Its own quantization leaves it {0:.1f} dB.", sqnr)
    if case.quantizes_itself(layer):
        return phrase(" Rounding its input leaves it {0:.1f} dB.", sqnr)
    return {
        "weights": phrase(" Even in float, its weights and op leave it {0:.1f} dB.", sqnr),
        "rounding": phrase(" Rounding its values leaves it {0:.1f} dB.", sqnr),
        "clipping": phrase(" Clipping its values leaves it {0:.1f} dB.", sqnr),
    }[part]


def _fix(case: Case, layer: int, part: Part) -> str:
    if part == "weights" and case.retrained:
        return phrase(
            "Its weights are not the reference's. Check that both models come from one checkpoint. If it was pruned "
            "or trained further, compare it with its own float model to see what quantizing costs."
        )
    if case.quantizes_itself(layer):
        return advice.for_own_quantization(case, [layer], part)
    if halves_of(case.model) and not case.model.is_quantized:
        return phrase("Keep this layer in float32.")
    if not case.model.is_quantized and not any(one.weights.rounding for one in case.weighted):
        return phrase("Compare this layer's attributes and constants in the two models, and convert it again.")
    if part == "clipping" and not case.is_nnie:
        return advice.recalibration(case, of_tails=True)
    return advice.better_weights(case, layer) if part == "weights" else advice.wider(case)
