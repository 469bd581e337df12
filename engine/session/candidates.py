"""Saving a model as one of the project's candidates, saying what changed in it, and exporting it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ruyi.engine.formats.save import require_suffix, save_model, suffix_of
from ruyi.engine.graph import Model
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.mapper.job import LayerOverride
from ruyi.engine.mapper.target import load_target, target_names
from ruyi.engine.project.building import build_mark, is_build, without_build_mark
from ruyi.engine.project.candidates import Candidate, add_candidate, read_candidates, whole
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.files import write_bytes, write_text
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress
from ruyi.engine.support.writes import place_for

_ENDINGS = {"map": "", "fix": "_fixed", "tune": "_tuned", "whatif": "_whatif"}
_MOST_NAMED = 3


def save_candidate(
    session: Session, model: Model, origin: str, name: str, summary: str, new_ends: str = ""
) -> Candidate:
    """Fix and a what-if change the active candidate; Map and Tune start from the reference."""
    project = session.project
    parent = whole(project.candidate) if project.candidate and origin in {"fix", "whatif"} else None
    stem = re.sub(r"(_(fixed|tuned|whatif)\d*| \(what-if\))+$", "", Path(model.name).stem)
    new = Candidate(None, name, origin, summary, parent, build_mark(model) if origin == "map" else "", new_ends)
    file_name = stem + _ENDINGS[origin] + suffix_of(model)
    return add_candidate(project, new, file_name, partial(save_model, without_build_mark(model)))


def in_users_format(session: Session) -> Session:
    """Where no target is named, one who brought an ONNX candidate gets ONNX back."""
    project, candidate = session.project, session.candidate
    if project.target or project.config or candidate is None or candidate.recorded or candidate.model.format != "onnx":
        return session
    return replace(session, project=replace(project, target="onnx-int8"))


def mapping_summary(session: Session) -> str:
    options, build = session.project.map_options, session.build()
    parts = [build.target.name, options.method, *([] if options.per_channel else ["per tensor"])]
    return ", ".join(parts) + (f"; {overrides_summary(options.overrides)}" if options.overrides else "")


def overrides_summary(overrides: Mapping[str, LayerOverride]) -> str:
    def words(override: LayerOverride) -> str:
        limits = override.range and "{:g}..{:g}".format(*override.range)
        return " ".join(filter(None, (override.precision, override.method, limits))) or "default"

    return listed(f"{layer}: {words(override)}" for layer, override in overrides.items())


def listed(parts: Iterable[str]) -> str:
    found = list(dict.fromkeys(parts))
    return ", ".join(found[:_MOST_NAMED]) + (f" (+{len(found) - _MOST_NAMED})" if found[_MOST_NAMED:] else "")


@dataclass(frozen=True)
class Exported:
    files: Sequence[Path]
    problems: Sequence[Problem] = ()


def export_candidate(session: Session, path: Path, progress: Progress) -> Exported:
    """The active one. An NNIE package comes with the prototxt and `.cfg` for the vendor's mapper."""
    model = session.sides[-1].model
    require_suffix(path, suffix_of(model))
    place_for(path)
    if model.format == "rwk" and model.notes.get("target") in target_names():
        return _export_for_nnie(session, model, path, progress)
    if model.format == "tflite":  # It keeps its very bytes.
        from ruyi.engine.formats.c_array import tflite_bytes

        write_bytes(path, tflite_bytes(model))
    else:
        save_model(model, path)
    return Exported([path])


def replaced_beside(session: Session, path: Path) -> list[Path]:
    """The existing files, other than `path`, that exporting to it would write over."""
    if session.sides[-1].model.format != "rwk":
        return []
    from ruyi.engine.mapper.nnie.caffe.export import export_stem

    source = session.reference.model
    stem = path.stem if source.format == "caffe" else export_stem(source)
    suffixes = ".cfg", ".prototxt", *([] if source.format == "caffe" else [".caffemodel"])
    return [file for suffix in suffixes if (file := path.with_name(stem + suffix)).exists()]


def _export_for_nnie(session: Session, model: Model, path: Path, progress: Progress) -> Exported:
    from ruyi.engine.analysis.tuning.vendor import vendor_files
    from ruyi.engine.mapper.nnie.placement import source_names
    from ruyi.engine.session.exporting import export_as_caffe
    from ruyi.engine.simulator.schedule import Schedule

    project, target, graph = session.project, load_target(model.notes["target"]), model.graph
    bits = Schedule.of(model, target).bits
    wide = [name for layer in layers_of(graph).layers if bits[layer.index] == 16 for name in source_names(graph, layer)]
    if session.reference.model.is_quantized:
        raise RuyiError("the vendor's mapper needs the float model", "Open it as the reference.", model.path)
    if session.reference.model.format == "caffe":
        source, samples = session.build().sources()
        texts = vendor_files(source, wide, samples, path, project.config, project.weights)
        for file in texts:
            place_for(file)
        for file, text in texts.items():
            write_text(file, text)
        written = Exported([path, *texts])
    else:
        options = replace(project.map_options, overrides=dict.fromkeys(wide, LayerOverride("int16")))
        session = replace(session, project=replace(project, map_options=options))
        caffe = export_as_caffe(session, path.parent, progress, target.name)
        written = Exported([path, *caffe.files], caffe.problems)
    save_model(without_build_mark(model), path)
    if _is_plainly_mapped(session, model):
        return written
    message = phrase("the vendor's mapper gets only this candidate's 16-bit layers, and none of its other changes")
    hint = phrase("Make those in the .cfg and the prototxt, and map them again to check.")
    return replace(written, problems=(*written.problems, Problem("warning", message, hint, path)))


def _is_plainly_mapped(session: Session, model: Model) -> bool:
    """With no change but for 16-bit layers."""
    project, path = session.project, model.path
    if path is None or set(project.map_options.overrides.values()) - {LayerOverride("int16")}:
        return False
    mapped = (one.path for one in read_candidates(project) if one.origin == "map")
    return whole(path) in mapped or (is_build(model) and path == session.build().output)
