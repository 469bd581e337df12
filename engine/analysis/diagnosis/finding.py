"""What a diagnosis says. All of it is plain data, for the window, the command line and the report alike."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ruyi.engine.analysis.diagnosis.pictures import Picture, picture_record
from ruyi.engine.analysis.result import Quality
from ruyi.engine.analysis.sensitivity.repair import Repair
from ruyi.engine.support.errors import Severity
from ruyi.engine.support.phrases import phrase

Stage = Literal["input", "board", "model", "target"]
STAGES: tuple[Stage, ...] = ("input", "board", "model", "target")
"""Where a fault lies, in the order in which to look."""


@dataclass(frozen=True)
class Evidence:
    summary: str
    numbers: Mapping[str, float | tuple[float, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Confirmation:
    """A figure of merit with the cause, and after undoing it and running again. Higher is better."""

    action: str
    before: float
    after: float
    measure: str = phrase("SQNR of the final result")
    unit: str = "dB"

    @classmethod
    def between(cls, action: str, before: Quality, after: Quality) -> "Confirmation":
        """By the result; or by the logits, where a confident softmax hides the gain."""
        found = cls(action, before.sqnr_db, after.sqnr_db)
        if found.helped or before.logits is None or after.logits is None:
            return found
        return cls(action, before.logits.sqnr_db, after.logits.sqnr_db, phrase("SQNR of the logits"))

    @property
    def helped(self) -> bool:
        """By more than chance would."""
        return self.after > self.before + (1.0 if self.unit == "dB" else 0.0)

    def __str__(self) -> str:
        form = "{:.2f}%" if self.unit == "%" else "{:.1f} " + self.unit
        before, after = (form.format(value) if value < 200 else phrase("exact") for value in (self.before, self.after))
        return phrase("{0}, the {1} goes from {2} to {3}.", self.action, self.measure, before, after)


@dataclass(frozen=True, eq=False)
class Remedy:
    """A fix that Ruyi can make, with `apply_repairs`."""

    action: str
    """In the form "With the bias requantized"."""
    repairs: tuple[Repair, ...]


@dataclass(frozen=True)
class Place:
    """A layer, by the name that `compare` gives it, and what to select in the examined model."""

    name: str | None = None
    label: str | None = None
    tensor: int | None = None
    node: int | None = None


@dataclass(frozen=True, eq=False)
class Finding:
    cause: str
    severity: Severity
    place: Place
    evidence: Evidence
    explanation: str
    fix: str
    picture: Picture | None = None
    confirmation: Confirmation | None = None
    remedy: Remedy | None = None
    others: tuple[Place, ...] = ()
    """Further layers with the same fault."""
    stage: Stage = "model"
    explains: frozenset[int] = frozenset()
    """Tensors whose error is this finding's doing, beside those of its layers. Later rules leave them alone."""
    inconclusive: bool = False
    """It only says that this cause could not be checked."""

    @property
    def layer(self) -> str | None:
        return self.place.name


def finding_record(finding: Finding) -> dict[str, Any]:
    """As JSON values, but for infinities and arrays."""
    confirmation = finding.confirmation
    return {
        "cause": finding.cause,
        "severity": finding.severity,
        "layer": finding.layer,
        "other_layers": [place.name for place in finding.others],
        "evidence": {"summary": finding.evidence.summary, **finding.evidence.numbers},
        "explanation": finding.explanation,
        "fix": finding.fix,
        "confirmation": confirmation
        and {
            "summary": str(confirmation),
            "helped": confirmation.helped,
            "before": min(confirmation.before, 300.0),
            "after": min(confirmation.after, 300.0),
            "unit": confirmation.unit,
        },
        "repairable": bool(finding.remedy and finding.remedy.repairs),
        "picture": finding.picture and picture_record(finding.picture),
    }
