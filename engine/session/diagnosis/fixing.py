"""Applying one finding's remedy to an open project."""

from dataclasses import replace

from ruyi.engine.analysis.diagnosis import Finding
from ruyi.engine.project.stored import own_folder
from ruyi.engine.session.diagnosis.diagnosing import Diagnosis, write_repaired
from ruyi.engine.session.session import Session


def can_fix(session: Session, finding: Finding) -> bool:
    candidate = session.candidate
    writable = candidate is not None and not candidate.recorded and candidate.model.format in {"tflite", "rwk"}
    return writable and finding.remedy is not None and bool(finding.remedy.repairs)


def fixed(session: Session, diagnosis: Diagnosis, finding: Finding) -> Session:
    """The session with a repaired copy of its candidate, saved among the project's own files. No file is replaced."""
    source = diagnosis.model.path or own_folder(session.project) / "candidate.tflite"
    stem, number = source.stem.partition("_fixed")[0], 1
    while (path := own_folder(session.project) / f"{stem}_fixed{number}{source.suffix}").exists():
        number += 1
    model = write_repaired(session, replace(diagnosis, findings=(replace(finding, severity="error"),)), path)
    candidate = session.sides[-1].with_model(model)
    return replace(session, project=replace(session.project, candidate=path), candidate=candidate)
