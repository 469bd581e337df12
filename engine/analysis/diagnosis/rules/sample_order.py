"""A board whose results are right, but for the sample before or after."""

from collections.abc import Iterator

from ruyi.engine.analysis.diagnosis import pictures
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Evidence, Finding
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("sample-order")


def find(case: Case) -> Iterator[Finding]:
    if (lag := case.lag) is None:
        return
    which = phrase("the sample before") if lag.samples > 0 else phrase("the next sample")
    summary = phrase("On the {0} samples that were tried, the board's result is that of {1}.", lag.tried, which)
    fix = phrase("Check that the files are numbered as the samples are.")
    if lag.samples > 0:
        fix = phrase("Wait for the inference to end, and invalidate the cache, before you read the output. ") + fix
    yield Finding(
        CAUSE,
        "error",
        case.place(case.graph.outputs[0]),
        Evidence(summary, {"lag": lag.samples, "samples": lag.tried}),
        phrase("The board computes the model rightly, but each result is held against another input."),
        fix,
        pictures.bars(phrase("The loss against"), [lag.own_loss, lag.loss], (0,), (phrase("its own sample"), which)),
        stage="board",
    )
