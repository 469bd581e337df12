"""Rows, pixels or planes that are further apart than their reader thinks."""

import math
from collections.abc import Iterator

from ruyi.engine.analysis.board.judge import Judgement
from ruyi.engine.analysis.diagnosis import pictures
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Evidence, Finding
from ruyi.engine.analysis.diagnosis.shared import and_more, board_finding, input_finding
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("stride")
_EXPLANATION = phrase(
    "Hardware pads each row or pixel to an aligned length. Read as if it were tight, the first one is right and each "
    "later one starts a little further off."
)
_FIX = phrase("Copy row by row, stepping by the stride that the buffer reports.")


def find(case: Case) -> Iterator[Finding]:
    if (fit := case.sent) and (arrangement := fit.hypothesis.arrangement).cause == CAUSE:
        summary = phrase(
            "The buffer matches the expected input when it is taken as {0}. It holds {1:,} values, and the input "
            "has {2:,}.",
            arrangement.description,
            fit.buffer.size,
            fit.tensor.size,
        )
        yield input_finding(case, fit, CAUSE, summary, _EXPLANATION, _FIX, **arrangement.numbers)
    if found := case.divergences(CAUSE):
        yield board_finding(case, found, _EXPLANATION, _FIX)
    elif case.board is not None:
        yield from _padded(case, case.board)


def _padded(case: Case, board: Judgement) -> Iterator[Finding]:
    """Ruyi has undone the padding. It is a warning at an output, which an application reads too."""
    if not (tensors := board.padded_outputs or [at for at, packing in board.packings.items() if packing.is_padded]):
        return
    packing, size = board.packings[tensors[0]], case.graph.tensors[tensors[0]].size
    count, is_right = math.prod(packing.stored), not any(one.matters for one in board.divergences)
    summary = phrase("The board stores it {0}: {1:,} values for {2:,}.", packing.words, count, size)
    summary += phrase(" Read that way, the values are right.") * is_right + and_more(len(tensors))
    yield Finding(
        CAUSE,
        "warning" if board.padded_outputs and is_right else "note",
        case.place(tensors[0]),
        Evidence(summary, {"buffer_values": count, "tensor_values": size}),
        _EXPLANATION,
        phrase("Read it with the padded stride that the runtime reports, or ask for the output in its plain layout."),
        pictures.bars(phrase("Values"), [size, count], (1,), [phrase("in the tensor"), phrase("in the buffer")]),
        others=tuple(map(case.place, tensors[1:])),
        stage="board",
    )
