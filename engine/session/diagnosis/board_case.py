"""The part of a diagnosis that holds another runtime's values against the simulation."""

from dataclasses import replace

import numpy as np

from ruyi.engine.analysis.diagnosis.board import AS_CODES, are_codes, check_dumps, check_layers
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.input_fit import InputFit
from ruyi.engine.formats.inputs import SampleSet, Stimulus
from ruyi.engine.formats.inputs.preprocessing import ImageSlot
from ruyi.engine.graph import Array
from ruyi.engine.interpreter import Trace
from ruyi.engine.session.session import Session
from ruyi.engine.session.side import Side
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress


def differs_only_in_profile(session: Session) -> bool:
    reference, candidate = session.reference, session.candidate
    if candidate is None or reference.profile == candidate.profile:
        return False
    return reference.model is candidate.model or (
        reference.model.path is not None and reference.model.path == candidate.model.path
    )


def add_profiles(session: Session, case: Case, samples: SampleSet, problems: list[Problem], progress: Progress) -> int:
    """One model under two profiles: the first run of the candidate that differs stands for a board's.

    Returns how many samples that took.
    """
    assert session.candidate is not None
    case.profile, case.comparator = session.reference.profile, None
    count = 0
    for stimulus in samples.readable(problems, phrase("Examining samples"), progress):
        case.board = check_layers(session.reference.interpreter, session.candidate.run(stimulus).arrays)
        count += 1
        if any(check.differing for check in case.board.checks):
            break
    return count


def add_two_dumps(session: Session, case: Case, dump: Trace) -> None:
    assert session.comparator is not None and session.reference.dump is not None
    case.board = check_dumps(session.comparator, session.reference.dump, dump)
    first = next(iter(case.board.checks), None)
    if first is None:
        raise _nothing_in_common(*session.sides)
    is_input = first.index in dump.graph.inputs or not dump.graph.inputs
    if is_input and len(first.tensor.shape) == 4 and ImageSlot.of(first.tensor):
        sent, wanted = (first.tensor.to_source(array) for array in (first.actual, first.simulated))
        case.sent = InputFit(first.tensor, first.index, np.ascontiguousarray(sent).reshape(-1), wanted, None)


def add_dump(
    side: Side, board: Side, case: Case, samples: SampleSet | None, sample: int, problems: list[Problem]
) -> None:
    """`board` is a dump of the model of `side`, made from that sample."""
    assert board.dump is not None
    values, inputs = dict(board.dump.arrays), side.model.graph.inputs
    wanted: dict[int, Array] = {}
    if samples is not None:
        stimulus = samples.read(sample)
        wanted = _add_inputs(case, values, stimulus)
        if len(samples) > 1:
            message = phrase(
                "a dump holds one sample, so it is held against {0}, the nearest of {1}", stimulus.name, len(samples)
            )
            problems.append(Problem("note", message))
    elif not all(index in values for index in inputs):
        message = phrase("the dump lacks the input, so the first layer is not checked")
        problems.append(Problem("note", message, phrase("Give it with --input.")))
    other = replace(side, profile="litert" if side.profile == "xnnpack" else "xnnpack")
    second = other.interpreter if other.can_run else None
    case.board = check_layers(side.interpreter, wanted | values, second)
    if case.board.recoded == AS_CODES and case.sent is not None and are_codes(case.sent.buffer):
        # Among codes, the input is codes too, and no sign of a wrong scale.
        case.board, case.sent = check_layers(side.interpreter, values | wanted, second), None
    if not case.board.checks and case.sent is None:
        raise _nothing_in_common(side, board)


def _add_inputs(case: Case, values: dict[int, Array], stimulus: Stimulus) -> dict[int, Array]:
    """Holds the dump's own input against the sample, and returns the sample as the model stores it."""
    stored = {}
    for index, tensor, wanted in zip(case.graph.inputs, case.model.inputs, stimulus.inputs(case.model), strict=True):
        stored[index] = np.ascontiguousarray(tensor.from_source(wanted))
        if index in values and case.sent is None:
            buffer = np.ascontiguousarray(tensor.to_source(values[index])).reshape(-1)
            case.sent = InputFit(tensor, index, buffer, wanted, stimulus)
    return stored


def _nothing_in_common(*sides: Side) -> RuyiError:
    names = " and ".join(side.model.name for side in sides)
    return RuyiError(f"{names} have no layer in common that can be checked", "Dump more tensors, or give --input.")
