"""The right values in the wrong order, as when NCHW is taken for NHWC."""

from collections.abc import Iterator

from ruyi.engine.analysis.board import arrangements
from ruyi.engine.analysis.board.input_fit import InputFit
from ruyi.engine.analysis.board.limits import RESTORED_DB
from ruyi.engine.analysis.comparison.noise import Noise
from ruyi.engine.analysis.diagnosis import pictures
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Evidence, Finding
from ruyi.engine.analysis.diagnosis.shared import board_finding, input_finding, reweighting
from ruyi.engine.analysis.diagnosis.variants import BLOCK_OPS
from ruyi.engine.graph.traits import REARRANGING
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("layout")
_EXPLANATION = phrase(
    "The values are right, but in the wrong places. Their histogram is the same, and cosine stays high."
)
_FIX = phrase("Transpose at the boundary; a reshape does not move values. Record each tensor's layout.")


def find(case: Case) -> Iterator[Finding]:
    if fit := case.sent:
        yield from _at_input(case, fit)
    if found := case.divergences(CAUSE):
        yield board_finding(case, found, _EXPLANATION, _FIX)
    yield from _in_weights(case)
    yield from _in_moves(case)


def _at_input(case: Case, fit: InputFit) -> Iterator[Finding]:
    if fit.hypothesis.arrangement.cause == CAUSE:
        summary = phrase("The buffer holds the expected input, {0}.", fit.hypothesis.arrangement.description)
        yield input_finding(case, fit, CAUSE, summary, _EXPLANATION, _FIX)
    elif fit.misstored and fit.misstored.cause == CAUSE:
        fix = phrase("Swap the bytes of each value before the model runs.")
        yield input_finding(case, fit, CAUSE, fit.misstored.sentence, _EXPLANATION, fix)
    elif fit.is_shuffled:
        summary = phrase("The buffer holds the expected values, in an order that is no transpose of the expected one.")
        yield input_finding(case, fit, CAUSE, summary, _EXPLANATION, _FIX)


def _in_weights(case: Case) -> Iterator[Finding]:
    for layer in case.unexplained(case.faulty_weights):
        wanted, stored = case.twins[layer.index].weights, layer.parameters.weights
        for arrangement in arrangements.layouts(wanted.shape):
            if Noise.of([wanted], [stored.reshape(-1)[arrangement.places]]).sqnr_db > RESTORED_DB:
                sqnr = Noise.of([wanted], [stored]).sqnr_db
                yield Finding(
                    CAUSE,
                    "error",
                    case.place_of_node(layer.index),
                    Evidence(
                        phrase("Its weights are the reference's, {0}.", arrangement.description),
                        {"weights_sqnr_db": sqnr},
                    ),
                    _EXPLANATION,
                    phrase("Transpose the weights when converting."),
                    pictures.scatter(
                        phrase("The weights"), phrase("reference"), phrase("candidate"), wanted, stored, (1.0, 0.0)
                    ),
                    remedy=reweighting(case, [layer], phrase("With the weights in the right order")),
                    is_defect=True,
                )
                break


def _in_moves(case: Case) -> Iterator[Finding]:
    """A reshape in place of a transpose, or a transpose with the wrong axes."""
    for tensor in case.survey.local:
        sqnr = case.survey.sqnr_db(tensor, "weights")
        if (
            case.meter
            and sqnr < RESTORED_DB
            and tensor not in case.claimed
            and case.op_of(tensor) in REARRANGING - BLOCK_OPS
        ):
            errors = case.meter.errors(case.examples[0].reference, tensor)
            if (
                errors
                and "weights" in errors.parts
                and arrangements.is_shuffle(errors.expected, errors.parts["weights"])
            ):
                summary = phrase("Its {0} gives the reference's values in another order.", case.op_of(tensor))
                picture = pictures.difference(
                    phrase("Its output"),
                    errors.expected,
                    errors.parts["weights"],
                    (phrase("reference"), phrase("candidate")),
                )
                evidence = Evidence(summary, {"layer_sqnr_db": sqnr})
                yield Finding(CAUSE, "error", case.place(tensor), evidence, _EXPLANATION, _FIX, picture)
