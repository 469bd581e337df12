"""A project's earlier runs: their settings and each layer's error, so that any two can be compared."""

import hashlib
import math
import time
from collections.abc import Mapping
from dataclasses import astuple, dataclass
from pathlib import Path

from ruyi.engine.analysis.comparison.comparison import Comparison
from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.project import Project
from ruyi.engine.project.building import project_target
from ruyi.engine.project.stored import change_stored, damaged, is_orphan, own_folder, read_stored
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import RuyiError

MOST_UNNAMED = 50


@dataclass(frozen=True)
class LayerResult:
    name: str
    """The reference's name for the tensor, which other candidates share."""
    label: str
    level: str
    is_output: bool
    sqnr_db: float | None
    isolated_db: float | None


@dataclass(frozen=True)
class PastRun:
    path: Path
    time: float
    name: str
    """The user's. A run that has one is kept for good."""
    sample: str
    """Empty for a run over many."""
    sample_count: int
    settings: Mapping[str, str]
    layers: tuple[LayerResult, ...]

    @property
    def output_db(self) -> float | None:
        """Of the worst output."""
        return min((row.sqnr_db for row in self.layers if row.is_output and row.sqnr_db is not None), default=None)

    @property
    def troubled(self) -> int:
        return sum(row.level != "ok" for row in self.layers)


@dataclass(frozen=True)
class LayerChange:
    label: str
    before: float | None
    after: float | None

    @property
    def gain(self) -> float | None:
        if self.before is None or self.after is None:
            return None
        return 0.0 if self.before == self.after else self.after - self.before


@dataclass(frozen=True)
class History:
    runs: tuple[PastRun, ...] = ()
    """Newest first."""
    refused: tuple[RuyiError, ...] = ()
    """Damaged and newer files, which are left alone."""


def history_folder(project: Project) -> Path:
    return own_folder(project) / "history"


def record_run(session: Session, samples: SampleSet | None, comparison: Comparison, sample: str) -> Path:
    """A run that repeats an earlier one, in settings and figures, only renews its time."""
    outputs = session.sides[-1].model.graph.outputs
    layers = [
        LayerResult(
            row.name,
            row.label,
            row.verdict.level,
            row.pair.candidate in outputs,
            row.cumulative.sqnr_db,
            row.isolated.sqnr_db if row.isolated else None,
        )
        for row in comparison.layers
    ]
    content = {
        "sample": sample,
        "sample_count": comparison.samples,
        "settings": _settings(session, samples),
        "layers": [[_storable(value) for value in astuple(layer)] for layer in layers],
    }
    folder = history_folder(session.project)
    path = folder / f"{hashlib.sha256(ascii(content).encode()).hexdigest()[:16]}.json"
    if is_orphan(folder.parent):
        raise RuyiError("the project has been moved or deleted", "Open it where it is now.", session.project.file)
    change_stored(path, {"time": time.time(), **content})
    if len(list(folder.glob("*.json"))) > MOST_UNNAMED:
        for old in [run for run in read_history(folder).runs if not run.name][MOST_UNNAMED:]:
            delete_run(old)
    return path


def read_history(folder: Path) -> History:
    runs, refused = [], []
    for path in sorted(folder.glob("*.json")):
        try:
            runs.append(_read_run(path))
        except RuyiError as error:
            refused.append(error)
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError, OSError):
            refused.append(damaged(path))
    return History(tuple(sorted(runs, key=lambda run: -run.time)), tuple(refused))


def name_run(run: PastRun, name: str) -> None:
    change_stored(run.path, {"name": name})


def delete_run(run: PastRun) -> None:
    try:
        run.path.unlink(missing_ok=True)
    except OSError as error:
        raise RuyiError(f"cannot be deleted ({error.strerror})", "Check its permissions.", run.path) from None


def layer_changes(before: PastRun, after: PastRun, isolated: bool = False) -> list[LayerChange]:
    """In the order of `after`; then the layers that only `before` has."""
    old, new = ({row.name: row for row in run.layers} for run in (before, after))

    def figure(row: LayerResult | None) -> float | None:
        if row is None:
            return None
        return row.isolated_db if isolated else row.sqnr_db

    rows = [*new.values(), *(row for name, row in old.items() if name not in new)]
    return [LayerChange(row.label, figure(old.get(row.name)), figure(new.get(row.name))) for row in rows]


def setting_changes(before: PastRun, after: PastRun) -> list[tuple[str, str, str]]:
    """Each setting that differs, with its two values."""
    names = dict.fromkeys((*after.settings, *before.settings))
    pairs = [(name, before.settings.get(name, ""), after.settings.get(name, "")) for name in names]
    return [(name, old, new) for name, old, new in pairs if old != new]


def _settings(session: Session, samples: SampleSet | None) -> dict[str, str]:
    """Under the names of the project file's keys."""
    project, options = session.project, session.project.map_options
    found: dict[str, object] = {"configuration": project.configuration, "reference": session.reference.model.name}
    found["candidate_profile"] = session.sides[-1].profile
    runners = {"reference_runner": project.reference_runner, "candidate_runner": project.candidate_runner}
    found |= {key: name for key, name in runners.items() if name}
    if project.candidate is not None:
        found["candidate"] = session.sides[-1].model.name
    else:
        found |= {"target": project_target(project).name, "method": options.method}
        found |= {"per_channel": str(options.per_channel).lower(), "percentile": options.percentile}
        found["calibration"] = ", ".join(path.name for path in project.calibration)
        for name, override in options.overrides.items():
            found[f"layers.{name}"] = " ".join(str(value) for value in astuple(override) if value is not None)
    if samples is not None and samples.has_images:
        steps = samples.preprocessing
        found |= {"order": steps.order, "resize": steps.resize}
        found |= {key: ", ".join(f"{number:.6g}" for number in getattr(steps, key)) for key in ("mean", "scale")}
    return {name: str(value) for name, value in found.items()}


def _storable(value: object) -> object:
    """JSON has no infinity."""
    if not isinstance(value, float):
        return value
    return round(value, 3) if math.isfinite(value) else str(value)


def _read_run(path: Path) -> PastRun:
    content = read_stored(path)
    layers = tuple(
        LayerResult(str(name), str(label), str(level), bool(is_output), _figure(whole), _figure(alone))
        for name, label, level, is_output, whole, alone in content["layers"]
    )
    time.localtime(moment := float(content["time"]))
    settings = {name: str(value) for name, value in content["settings"].items()}
    name, sample = str(content.get("name", "")), str(content["sample"])
    return PastRun(path, moment, name, sample, int(content["sample_count"]), settings, layers)


def _figure(value: float | str | None) -> float | None:
    return None if value is None or math.isnan(float(value)) else float(value)
