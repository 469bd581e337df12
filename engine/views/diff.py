"""How the shown model differs from another."""

from pathlib import Path

from ruyi.engine.analysis.comparison.diff import Change, LayerDiff, diff_models
from ruyi.engine.formats.load import load_model
from ruyi.engine.session.session import Session
from ruyi.engine.support.progress import Progress

__all__ = ["Change", "LayerDiff"]


def differences(session: Session, other: Path | None, progress: Progress) -> tuple[str, list[LayerDiff]]:
    """With the old model's name. Without a file, the reference is the old one."""
    old = (
        load_model(other, input_shapes=session.project.input_shapes, signature=session.project.signature)
        if other
        else session.reference.model
    )
    return old.name, diff_models(old, session.sides[-1].model, progress)
