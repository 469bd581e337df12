"""Writing a session's decisions as a recipe for another tool."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ruyi.engine.analysis.tuning.safeguard import noted_remedies
from ruyi.engine.graph import Model
from ruyi.engine.mapper.pipeline import linear_family
from ruyi.engine.mapper.recipes import ai_edge, qualcomm, rknn, scripts
from ruyi.engine.mapper.recipes.decisions import decisions_of
from ruyi.engine.mapper.recipes.tools import Tool
from ruyi.engine.mapper.target import load_target
from ruyi.engine.session.judging import quick_verdict
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.files import write_together
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress

_WRITERS = {
    "onnxruntime": scripts.for_onnxruntime,
    "ai-edge-quantizer": ai_edge.for_ai_edge_quantizer,
    "qualcomm": qualcomm.for_qualcomm,
    "esp-ppq": scripts.for_esp_ppq,
}


@dataclass(frozen=True)
class Recipe:
    files: tuple[Path, ...]
    wider: Mapping[str, str]
    """Layer -> its precision, in the tool's word."""
    ranges: int
    problems: tuple[Problem, ...]


def export_recipe(session: Session, tool: Tool, path: Path, progress: Progress, cfg: Path | None = None) -> Recipe:
    """From the session's candidate; without one, from mapping its reference. `cfg` is the file that RKNN wrote."""
    session = session.the_right_way_round()
    _check(session, tool, path, cfg)
    source = session.reference.model
    candidate, problems = _candidate(session, tool, progress)
    asked = {name for remedy in noted_remedies(candidate) for name in remedy.layers}
    asked |= {name for name, override in session.project.map_options.overrides.items() if override.precision}
    decisions = decisions_of(source, candidate, asked)
    draft = rknn.for_rknn(decisions, cfg) if cfg else _WRITERS[tool.name](decisions)
    texts = {path: draft.text} | {path.with_suffix(ending): text for ending, text in (draft.beside or {}).items()}
    write_together({file: text.encode() for file, text in texts.items()})
    problems += [*(decisions.problems if draft.ranges else ()), *draft.problems]
    if not tool.proven:
        message = phrase("Ruyi's recipes for {0} have never been run in that tool", tool.title)
        hint = phrase("Compare its result with the float model before you rely on it.")
        problems.append(Problem("note", message, hint, path, cause="not-run-in-tool"))
    return Recipe(tuple(texts), draft.wider, draft.ranges, tuple(problems))


def _check(session: Session, tool: Tool, path: Path, cfg: Path | None) -> None:
    source = session.reference.model
    if source.is_quantized or session.reference.recorded:
        hint = "Name the float model, and give this one with --candidate."
        raise RuyiError("a recipe is for a float model, and this is not one", hint, source.path)
    if source.format not in tool.formats:
        kinds = " or ".join(f".{name}" for name in tool.formats)
        raise RuyiError(
            f"a recipe for {tool.title} is for a {kinds} file", "Open the model that it takes.", source.path
        )
    if tool.edits and cfg is None:
        hint = "Run hybrid_quantization_step1, and name its .quantization.cfg with --cfg."
        raise RuyiError(f"a recipe for {tool.title} is an edit of the file that it wrote", hint)
    if cfg is not None and not tool.edits:
        raise RuyiError(f"a recipe for {tool.title} needs no .cfg", "Leave --cfg out.", cfg)
    if path.suffix.lower() not in {tool.suffix, *([".encodings"] if tool.name == "qualcomm" else [])}:
        raise RuyiError(f"a recipe for {tool.title} is a {tool.suffix} file", "Give it that suffix.", path)


def _candidate(session: Session, tool: Tool, progress: Progress) -> tuple[Model, list[Problem]]:
    problems: list[Problem] = []
    if session.candidate is None:
        target = session.project.target or tool.target
        if linear_family(load_target(target)) is None:
            raise RuyiError(f"no recipe can be made from a mapping to {target}", f"Map to {tool.target}.")
        session = replace(session, project=replace(session.project, target=target))
        outcome = session.build().make(progress)
        assert outcome.model is not None, "only a configuration can ask for a mere check"
        session, problems = session.with_candidate(outcome.model), list(outcome.problems)
    last = session.sides[-1]
    if last.recorded or not last.model.is_quantized or last.model.format not in {"onnx", "tflite"}:
        hint = phrase("Map or tune the float model for a TFLite or ONNX target first.")
        raise RuyiError("the candidate is not a quantized TFLite or ONNX model", hint, last.model.path)
    verdict = quick_verdict(session, progress) if session.samples else None
    if verdict is not None and verdict.status != "sound":
        message = phrase("the recipe has the decisions of a model that is not sound: {0}", verdict.summary)
        problems.append(Problem("warning", message, phrase("Tune or fix it first."), cause="unsound-candidate"))
    return last.model, problems
