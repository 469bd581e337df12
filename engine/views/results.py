"""What a slow result depends on, so that it outlasts every change but those."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from pathlib import Path
from typing import Any, Literal, get_args
from weakref import WeakKeyDictionary

import numpy as np

from ruyi.engine.analysis.board.three_way import ThreeWay
from ruyi.engine.detection.boxes import Thresholds
from ruyi.engine.graph import Graph, Model
from ruyi.engine.project import Project
from ruyi.engine.project.dependencies import stamps_of
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.phrases import phrase

ResultName = Literal["verdict", "by_labels", "board", "overall", "diagnosis", "effects", "evaluation", "tuning"]
"""Each is a field of the state."""
RESULTS: tuple[ResultName, ...] = get_args(ResultName)
_SHOWN_WHEN_OLD = ("evaluation", "tuning")
"""The others point at the layers of one candidate, and would point wrongly in another."""
_BY_THRESHOLDS = ("verdict", "by_labels", "diagnosis", "evaluation")
_BY_LABELS = ("by_labels", "evaluation")
_digests: WeakKeyDictionary[Graph, bytes] = WeakKeyDictionary()


@dataclass(frozen=True)
class Basis:
    """All that a session's results are made from. Its parts are only ever compared."""

    source: Path | None
    """The reference's file."""
    reference: object
    """The reference, the settings, and the files that they name."""
    candidate: object
    labels: object
    thresholds: Thresholds | None = None
    """Those of the window's sliders, where they are not the project's."""

    def key(self, name: ResultName) -> object:
        if name == "tuning":
            return self.reference
        key = self.reference, self.candidate, self.labels if name in _BY_LABELS else None
        return (key, self.thresholds) if self.thresholds and name in _BY_THRESHOLDS else key

    def session_for(self, name: ResultName, session: Session) -> Session:
        """The one that this result is made from."""
        if self.thresholds is None or name not in _BY_THRESHOLDS:
            return session
        settings = {**session.project.decoder_settings, **vars(self.thresholds)}
        return replace(session, project=replace(session.project, decoder_settings=settings))


@dataclass(frozen=True, eq=False)
class Kept:
    value: Any
    basis: Basis


@dataclass(frozen=True)
class LabelledLoss:
    true: int
    """The reference's true boxes."""
    true_lost: int
    false_gone: int
    new_false: int
    others: int
    """Boxes that moved, and changes that the labels cannot judge."""

    @property
    def is_harmless(self) -> bool:
        return bool(self.true and self.false_gone and not (self.true_lost or self.new_false or self.others))


@dataclass(frozen=True, eq=False)
class BoardResult:
    layers: ThreeWay | None
    """None where the dumps cannot be read."""
    sample: int | None
    """The first that the board was given. A probe may have run on noise instead."""
    problems: tuple[Problem, ...]
    """The first says how the board differs, if it does."""

    @property
    def headline(self) -> str:
        """For one with problems."""
        return phrase("The board's results differ") if self.layers else phrase("The board's dumps cannot be read")


def basis_of(session: Session) -> Basis:
    """It reads the models' weights and looks at every sample's file, so it is for the worker."""
    project, candidate = session.project, session.candidate
    # What is not named here counts, so that a new setting is never overlooked.
    settings = replace(project, name="", candidate=None, truth=None, problems=(), configurations=())
    settings = replace(settings, board=None, dropped={})
    # A model counts by its contents, and the project's file by its settings.
    files = stamps_of(replace(settings, reference=_if_folder(project.reference)))
    # Loose files keep their results when they become a project.
    reference = replace(settings, file=None), {path: stamp for path, stamp in files.items() if path != project.file}
    dumps = stamps_of(Project(candidate=_if_folder(project.candidate), board=project.board))
    # Labels that come with the samples have no file to look at, and may differ whenever the project is read again.
    labels = labels_stamp(project.truth) if project.truth else session.reference.model
    return Basis(
        session.reference.model.path,
        (_model_key(session.reference.model), reference),
        (candidate and _model_key(candidate.model), dumps),
        labels,
    )


def labels_stamp(truth: Path) -> object:
    return stamps_of(Project(truth=truth))


def is_current(kept: Kept, name: ResultName, basis: Basis | None) -> bool:
    return basis is not None and kept.basis.key(name) == basis.key(name)


def shown_result(kept: Kept | None, name: ResultName, basis: Basis | None) -> Any:
    if kept is None or basis is None:
        return None
    still_telling = name in _SHOWN_WHEN_OLD and kept.basis.source == basis.source
    return kept.value if still_telling or is_current(kept, name, basis) else None


def same_graph(one: Graph, other: Graph) -> bool:
    """Quick for graphs that a basis was made of."""
    return one is other or _digest(one) == _digest(other)


def digest_of(key: object) -> str:
    """The same in every run of Ruyi."""
    digest = hashlib.sha256()
    for part in _parts(key):
        digest.update(part)
    return digest.hexdigest()[:24]


def _if_folder(path: Path | None) -> Path | None:
    return path if path and path.is_dir() else None


def _model_key(model: Model) -> object:
    return model.format, model.notes, model.metadata, tuple(map(_digest, model.graphs))


def _digest(graph: Graph) -> bytes:
    if graph not in _digests:
        digest = hashlib.sha256()
        for part in _parts(graph):
            digest.update(part)
        _digests[graph] = digest.digest()
    return _digests[graph]


def _parts(value: object) -> Iterator[bytes | memoryview]:
    if isinstance(value, np.ndarray):
        yield f"{value.dtype.str}{value.shape}".encode()
        if value.size and not any(value.strides):  # A placeholder for missing weights is one value, of any size.
            value = value.flat[:1]
        yield repr(value.tolist()).encode() if value.dtype.hasobject else value.ravel().view(np.uint8).data
    elif isinstance(value, bytes):
        yield value
    elif isinstance(value, Path):
        yield os.fsencode(value.absolute())
    elif isinstance(value, Model):
        yield from _parts(_model_key(value))
    elif is_dataclass(value):
        for each in fields(value):
            yield from _parts(getattr(value, each.name) if each.compare else None)
    elif isinstance(value, Mapping):
        yield from _parts(tuple(value.items()))
    elif isinstance(value, tuple | list) and not all(isinstance(each, int | str) for each in value):
        for each in value:
            yield from _parts(each)
    else:
        yield f"{value!r},".encode()
