"""Making the findings' remedies in the candidate."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ruyi.engine.analysis.diagnosis import Finding, Remedy, limits
from ruyi.engine.analysis.diagnosis.examination import remedy_of
from ruyi.engine.analysis.sensitivity.repair import apply_repairs
from ruyi.engine.analysis.verdict import Verdict
from ruyi.engine.formats.save import as_saved, can_save, require_suffix, save_model, suffix_of
from ruyi.engine.graph import Model, Tensor
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.mapper.job import LayerOverride
from ruyi.engine.project.candidates import Candidate
from ruyi.engine.session.candidates import listed, save_candidate
from ruyi.engine.session.diagnosis.diagnosing import Diagnosis
from ruyi.engine.session.judging import QUICK_SAMPLES, quick_verdict
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.phrases import joined, phrase
from ruyi.engine.support.writes import place_for, sparing_inputs
from ruyi.engine.tasks.measures import measure_named

_CLEARLY_MORE = 1.05


@dataclass(frozen=True, eq=False)
class Repaired:
    model: Model
    verdict: Verdict | None
    """None without a reference and samples."""
    is_no_better: bool
    has_float_layers: bool
    new_ends: tuple[str, ...]
    """How its inputs and outputs are stored otherwise than before, which the application has to follow."""


def can_fix(session: Session, finding: Finding) -> bool:
    candidate = session.candidate
    return candidate is not None and not candidate.recorded and can_save(candidate.model) and finding.repairable


def fixed(session: Session, diagnosis: Diagnosis, finding: Finding | None = None) -> Candidate:
    """Saves a copy of the candidate with this finding repaired, or else all that count."""
    findings = [replace(finding, severity="error")] if finding else _counting(diagnosis)
    repaired = _checked(session, diagnosis, _remedy(diagnosis, findings))
    summary = listed(f"{one.cause}: {one.place.label}" if one.place.label else one.cause for one in findings)
    model = replace(repaired.model, path=session.sides[-1].model.path)
    return save_candidate(session, model, "fix", phrase("Fixed"), summary, joined("; ", repaired.new_ends))


def write_repaired(session: Session, diagnosis: Diagnosis, path: Path, findings: Sequence[Finding] = ()) -> Repaired:
    """Writes the model with these findings fixed, or else all that count and that Ruyi can fix.

    It is run first, and a repair that makes the result worse is refused.
    """
    remedy = _remedy(diagnosis, findings)
    with sparing_inputs(session.inputs):
        place_for(path)
    require_suffix(path, suffix_of(diagnosis.model))
    repaired = _checked(session, diagnosis, remedy)
    save_model(repaired.model, path)
    return replace(repaired, model=replace(repaired.model, path=path, problems=()))


def _counting(diagnosis: Diagnosis) -> list[Finding]:
    """Where there are only notes, those that were confirmed: the application may need more than the verdict does."""
    repairable = [one for one in diagnosis.findings if one.repairable]
    confirmed = (one for one in repairable if (one.recovered or 0) >= limits.REAL_GAIN)
    return [one for one in repairable if one.is_worth_fixing] or [replace(one, counts_later=True) for one in confirmed]


def _remedy(diagnosis: Diagnosis, findings: Sequence[Finding]) -> Remedy:
    remedy = remedy_of(findings or _counting(diagnosis))
    if not remedy.can_be_made:
        hint = phrase("Follow each finding's fix. Most repairs need the float model as the reference, and samples.")
        if diagnosis.verdict.status == "sound":
            hint = phrase("It is sound, so use it as it is.")
        raise RuyiError("nothing was found that Ruyi can repair in the file", hint, diagnosis.model.path)
    return remedy


def _checked(session: Session, diagnosis: Diagnosis, remedy: Remedy) -> Repaired:
    model = _repaired(session, diagnosis.model, remedy)
    verdict, is_no_better = None, False
    candidate = session.candidate
    if candidate is not None and not candidate.recorded and (diagnosis.verdict.samples or session.samples):
        lasting = tuple(problem for problem in model.problems if problem.severity != "error")
        repaired = replace(session, candidate=candidate.with_model(replace(model, problems=lasting)))
        # An op that only Ruyi lacks may run on the device.
        obstacle = repaired.sides[-1].obstacle
        if obstacle and all(problem.cause != "unsupported-op" for problem in obstacle.problems):
            cause = phrase("the repaired model cannot run, so nothing was written ({0})", obstacle.problems[0].message)
            raise RuyiError(cause, phrase("Follow the fix in the tool that made the model."), diagnosis.model.path)
        before, verdict = (
            quick_verdict(one, most=max(diagnosis.verdict.samples, QUICK_SAMPLES)) for one in (session, repaired)
        )
        loses_more = verdict.metric == before.metric and _lost(verdict) > _lost(before) * _CLEARLY_MORE
        is_worse = loses_more or verdict.loss > before.loss * (1 - limits.BACKFIRING)
        if before.samples and verdict.status != "sound" and is_worse:
            cause = phrase("the repair makes the result worse, so nothing was written ({0})", verdict.summary)
            raise RuyiError(cause, phrase("Follow the fix in the tool that made the model."), diagnosis.model.path)
        is_as_bad = verdict.status == before.status != "sound" and bool(before.samples)
        is_no_better = is_as_bad and _lost(verdict) >= _lost(before) * (1 - limits.REAL_GAIN)
    new_ends = tuple(_new_ends(diagnosis.model, model))
    return Repaired(model, verdict, is_no_better, bool(remedy.unrounded or remedy.replaced), new_ends)


def _new_ends(before: Model, after: Model) -> Iterator[str]:
    for old, new in zip((*before.inputs, *before.outputs), (*after.inputs, *after.outputs), strict=False):
        was, now = (_storage(tensor) for tensor in (old, new))
        if was != now:
            yield phrase("'{0}' is now {1}, not {2}", new.name, now, was)


def _storage(tensor: Tensor) -> str:
    steps = tensor.quantization
    return phrase("{0} with {1}", tensor.type_name, steps.describe()) if steps else tensor.type_name


def _lost(verdict: Verdict) -> float:
    """By the figure that the user reads, over its limit."""
    if verdict.value is None:
        return math.inf
    measure = measure_named(verdict.metric)
    return measure.lost(verdict.value) / measure.broken


def _repaired(session: Session, model: Model, remedy: Remedy) -> Model:
    """A tensor stays in float only if the layer that writes it and those that read it all do."""
    if not (wide := remedy.unrounded | remedy.replaced):
        return as_saved(apply_repairs(model, remedy.repairs))
    from ruyi.engine.analysis.tuning.editing import Editor

    graph, layers = model.graph, layers_of(model.graph).of_node
    nodes = {graph.producers[tensor] for tensor in wide if tensor in graph.producers}
    nodes |= {node for tensor in remedy.unrounded for node in graph.consumers[tensor]}
    outputs = (layers[node].outputs[0] for node in sorted(nodes) if node in layers and layers[node].outputs)
    overrides = {graph.tensors[tensor].name: LayerOverride("float") for tensor in outputs}
    if session.samples is None:
        raise session.reference.no_input()
    return Editor(session.reference.model, model, session.samples).changed(overrides, repairs=remedy.repairs)
