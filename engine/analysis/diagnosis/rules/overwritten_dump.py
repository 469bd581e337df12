"""Tensors that were read after the run, when their memory held later ones."""

from collections.abc import Iterator

from ruyi.engine.analysis.diagnosis import pictures
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Evidence, Finding
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("overwritten-dump")
_EXPLANATION = phrase(
    "These tensors were read after the run, when the runtime had reused their memory for later layers. The dump is "
    "at fault, and shows no wrong layer."
)


def find(case: Case) -> Iterator[Finding]:
    if case.board is None or (reused := case.board.overwritten) is None:
        return
    places = [case.place(tensor) for tensor in reused.tensors]
    summary = phrase("{0} dumped tensors are not what the board computed with.", len(places))
    if reused.copy is not None:
        summary += phrase(" '{0}' holds bytes of the later '{1}'.", *(case.place(t).label for t in reused.copy))
    outputs = [check for check in case.board.layers.checks if check.index in case.graph.outputs]
    if reused.witness is not None and outputs and not any(check.differing for check in outputs):
        summary += phrase(" The final output is exact.")
    elif reused.witness is not None:
        summary += phrase(" '{0}', which comes after them, is right.", case.place(reused.witness).label)
    fix = phrase("Copy each tensor as soon as it is made, or have the runtime preserve all tensors.")
    if case.model.format == "tflite":
        fix += phrase(" That is preserve_all_tensors in TFLite Micro and in LiteRT; the firmware probe needs neither.")
    shown = list(dict.fromkeys([*reused.tensors, *(check.index for check in case.board.layers.checks)]))
    picture = pictures.bars(
        phrase("Bytes in each dumped tensor"),
        [case.graph.tensors[tensor].nbytes for tensor in shown],
        range(len(places)),
        [case.place(tensor).label or "" for tensor in shown],
    )
    evidence = Evidence(summary, {"tensors": len(places)})
    yield Finding(
        CAUSE, "warning", places[0], evidence, _EXPLANATION, fix, picture, others=tuple(places[1:]), stage="board"
    )
