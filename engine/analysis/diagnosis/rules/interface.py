"""Inputs or outputs that an application written for the reference would take wrongly."""

from collections.abc import Iterator

from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Evidence, Finding
from ruyi.engine.support.phrases import as_sentence, phrase

CAUSE = phrase("output-order")
INPUT_ORDER = phrase("input-order")
MOVED = phrase(
    "Every layer may be right, and an application that goes by index still gets the wrong tensor. Converters sort "
    "inputs and outputs as they please."
)
BY_NAME = phrase("Find each tensor by its name or through the signature, or restore the order when converting.")


def find(case: Case) -> Iterator[Finding]:
    mismatches = case.pair.referee.mismatches if case.pair else ()
    kinds = {
        "output-order": (CAUSE, MOVED, BY_NAME),
        "input-order": (INPUT_ORDER, MOVED, BY_NAME),
        "type": (
            phrase("not-dequantized"),
            phrase("The integers have no scale and zero point, so nothing says which real values they stand for."),
            phrase("Convert the model again with a float output, or with the output's quantization in the file."),
        ),
        "shape": (
            phrase("layout"),
            phrase("An application that was written for the reference reads this output in the wrong places."),
            phrase("Transpose or reshape it at the end of the model, or change how the application reads it."),
        ),
    }
    for kind, (cause, explanation, fix) in kinds.items():
        found = [mismatch for mismatch in mismatches if mismatch.kind == kind]
        # Another size follows from a layer that gives another shape, which its own rule reports.
        if kind == "shape" and case.claimed:
            continue
        if found:
            evidence = Evidence(as_sentence(found[0].clause), {"tensors": len(found)})
            places = [case.place(mismatch.tensor) for mismatch in found]
            yield Finding(
                cause, "error", places[0], evidence, explanation, fix, others=tuple(places[1:]), stage="interface"
            )
