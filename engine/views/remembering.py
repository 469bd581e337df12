"""Results kept among the project's own files, each under a digest of all that it was made from."""

import pkgutil
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from typing import Any

from ruyi.engine.formats.load import load_model
from ruyi.engine.project import Project
from ruyi.engine.project.candidates import candidates_folder
from ruyi.engine.project.stored import exists, own_folder
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import RuyiError, skipping
from ruyi.engine.support.files import read_bytes, write_bytes
from ruyi.engine.support.shipped import source_digest
from ruyi.engine.views.results import Basis, ResultName, digest_of

_FOLDER = "analyses"
# By name, since importing them is slow, and most projects have few of these.
_KINDS: dict[ResultName, str] = {
    "verdict": "ruyi.engine.session.survey:Survey",
    "by_labels": "ruyi.engine.views.results:LabelledLoss",
    "diagnosis": "ruyi.engine.session.diagnosis.diagnosing:Diagnosis",
    "effects": "ruyi.engine.analysis.sensitivity.effect:Effects",
    "evaluation": "ruyi.engine.session.evaluation.evaluating:Evaluation",
    "tuning": "ruyi.engine.session.tuning:Tuning",
}


def remember(session: Session, basis: Basis, name: ResultName, result: Any) -> None:
    """One that was stopped is left out, as is an evaluation against boxes whose files Ruyi does not watch."""
    from ruyi.engine.session.stored_results import write_result

    if name not in _KINDS or result is None or getattr(result, "cancelled", False):
        return
    if name == "evaluation" and result.truth and not (session.project.truth or result.labels):
        return
    with skipping(f"storing the {name}", RuyiError):
        # A tuning's model is one of the saved candidates, which may be deleted and its name taken by another.
        model = (result.model.name, digest_of(read_bytes(result.model.path))) if name == "tuning" else ()
        write_result(_file(session, basis, name), result, *model)


def recall(session: Session, basis: Basis, names: Iterable[ResultName] = _KINDS) -> dict[ResultName, Any]:
    """Those that hold for this session. A damaged file is as good as none, and the next result replaces it."""
    found = {}
    for name in names:
        if exists(path := _file(session, basis, name)):
            from ruyi.engine.session.stored_results import StoredResult

            with skipping(f"the stored {name}", RuyiError):
                stored, model = StoredResult(path), session.examined.model
                if stored.model_file:
                    file = candidates_folder(session.project) / Path(stored.model_file).name
                    model = load_model(file, input_shapes=session.project.input_shapes)
                    if stored.model_digest != digest_of(read_bytes(file)):
                        continue
                found[name] = stored.build(pkgutil.resolve_name(_KINDS[name]), model)
    return found


def carry_results_over(loose: Project, project: Project) -> None:
    for path in (own_folder(loose) / _FOLDER).glob("*.json"):
        with skipping(f"copying {path}", RuyiError):
            write_bytes(own_folder(project) / _FOLDER / path.name, read_bytes(path))


def _file(session: Session, basis: Basis, name: ResultName) -> Path:
    # Later code may judge better. A tuning is a record of what was done, and its model is judged as any candidate.
    code = metadata.version("ruyi-ide") if name == "tuning" else source_digest(Path(__file__).parents[1])
    digest = digest_of((code, basis.key(name)))
    return own_folder(session.project) / _FOLDER / f"{name}-{digest}.json"
