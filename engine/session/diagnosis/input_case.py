"""The part of a diagnosis that holds what an application sent against the sample."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ruyi.engine.analysis.board.input_fit import InputFit
from ruyi.engine.analysis.diagnosis import Confirmation, Finding
from ruyi.engine.analysis.diagnosis.sent import read_sent
from ruyi.engine.analysis.pair import Pair
from ruyi.engine.analysis.verdict import Verdict, judge
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.formats.inputs.preprocessing import ImageSlot
from ruyi.engine.graph import Array, Model
from ruyi.engine.interpreter import Trace
from ruyi.engine.support.phrases import phrase


def sent_input(model: Model, stimulus: Stimulus, path: Path) -> InputFit:
    slot = next((slot for slot, tensor in enumerate(model.inputs) if ImageSlot.of(tensor)), 0)
    tensor = model.inputs[slot]
    return InputFit(tensor, model.graph.inputs[slot], read_sent(path, tensor), stimulus.inputs(model)[slot], stimulus)


def with_input_undone(
    pair: Pair, fit: InputFit, findings: Sequence[Finding], verdict: Verdict
) -> tuple[tuple[Finding, ...], Verdict]:
    """Runs the model on the buffer as it came, and with its faults reversed. The verdict is of what was sent."""
    faults = [finding for finding in findings if finding.stage == "input" and not fit.agrees]
    if not faults or (stimulus := fit.stimulus) is None:
        return tuple(findings), verdict
    reference, model = pair.reference.run(stimulus), pair.candidate.model

    def run(values: Array) -> Trace:
        inputs = stimulus.inputs(model)
        inputs[model.graph.inputs.index(fit.index)] = values
        return pair.candidate.run(Stimulus.from_inputs(model, inputs))

    sent, undone = run(fit.as_read), run(fit.undone)
    action = phrase("With the input's faults undone") if len(faults) > 1 else phrase("With that undone")
    confirmation = Confirmation.between(action, pair.measure(reference, sent), pair.measure(reference, undone))
    confirmed = tuple(
        replace(finding, confirmation=confirmation) if finding in faults else finding for finding in findings
    )
    if verdict.status == "broken" or all(finding.severity == "note" for finding in faults):
        return confirmed, verdict
    # One sample can survive a wrong input by luck, so it is never sound.
    records = [pair.record(reference, sent)]
    as_sent = judge(pair.task, records)
    if any(finding.severity == "error" for finding in faults):
        as_sent = judge(pair.task, records, misread=[phrase("the application sends the model a wrong input")])
    elif as_sent.status in {"sound", "inconclusive"}:
        doubt = phrase("the application sends another input, and one sample cannot tell what that costs")
        as_sent = judge(pair.task, records, doubts=[doubt])
    return confirmed, as_sent
