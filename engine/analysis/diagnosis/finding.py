"""What a diagnosis says. All of it is plain data, for the window, the command line and the report alike."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ruyi.engine.analysis.diagnosis.limits import REAL_GAIN
from ruyi.engine.analysis.diagnosis.pictures import Picture, picture_record
from ruyi.engine.analysis.result import Quality
from ruyi.engine.analysis.sensitivity.repair import Repair, Resave
from ruyi.engine.support.errors import Severity
from ruyi.engine.support.phrases import phrase

Stage = Literal["input", "board", "interface", "model", "target"]
STAGES: tuple[Stage, ...] = ("input", "board", "interface", "model", "target")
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
    recovered: float | None = None
    """The share of the task's loss that came back, where that was measured."""
    amid_others: float | None = None
    """Where `recovered` is with no other layer at fault: the share that comes back in the model as it is."""

    @classmethod
    def between(cls, action: str, before: Quality, after: Quality) -> "Confirmation":
        """By the result; or, where large values or a confident softmax hide the gain, by what shows it."""
        views = [cls(action, before.sqnr_db, after.sqnr_db)]
        if before.parts and after.parts:
            views.append(cls(action, before.parts.sqnr_db, after.parts.sqnr_db, phrase("SQNR of the result's parts")))
        if before.logits and after.logits:
            views.append(cls(action, before.logits.sqnr_db, after.logits.sqnr_db, phrase("SQNR of the logits")))
        return next((view for view in views if view.helped), views[0])

    @property
    def helped(self) -> bool:
        """By more than chance would."""
        if self.recovered is not None:
            return self.recovered >= REAL_GAIN
        return self.after > self.before + (1.0 if self.unit == "dB" else 0.0)

    def __str__(self) -> str:
        form = "{:.2f}%" if self.unit == "%" else "{:.1f} " + self.unit
        before, after = (form.format(value) if value < 200 else phrase("exact") for value in (self.before, self.after))
        change = phrase("the {0} goes from {1} to {2}", self.measure, before, after)
        if self.recovered is None:
            return phrase("{0}, {1}.", self.action, change)
        text = phrase("{0}, {1:.0%} of the loss is recovered, and {2}.", self.action, self.recovered, change)
        if self.amid_others is not None:
            text += phrase(" Amid the other layers' errors, only {0:.0%} is.", self.amid_others)
        return text


@dataclass(frozen=True, eq=False)
class Remedy:
    """What undoes a fault."""

    action: str
    """In the form "With the bias requantized"."""
    repairs: tuple[Repair, ...] = ()
    unrounded: frozenset[int] = frozenset()
    """Quantized tensors to keep in float."""
    replaced: frozenset[int] = frozenset()
    """Paired tensors whose layers are to be the reference's own."""
    is_fitted: bool = False
    """It takes ranges from the very samples that it is tried on."""
    is_only_a_trial: bool = False
    """No change to the file does it, as none brings back what the application has rounded."""

    @classmethod
    def joined(cls, remedies: Iterable["Remedy"], action: str = "") -> "Remedy":
        joined = cls(action)
        for one in remedies:
            unrounded, replaced = joined.unrounded | one.unrounded, joined.replaced | one.replaced
            joined = cls(
                action, (*joined.repairs, *one.repairs), unrounded, replaced, joined.is_fitted or one.is_fitted
            )
        return joined

    @property
    def can_be_made(self) -> bool:
        """In the file."""
        return bool(self.repairs or self.unrounded or self.replaced) and not self.is_only_a_trial

    @property
    def changes_values(self) -> bool:
        return bool(self.unrounded or self.replaced) or not all(isinstance(repair, Resave) for repair in self.repairs)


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
    is_defect: bool = False
    """The file is wrong whatever these samples show: some runtimes refuse it, or it computes something else."""
    is_foreign: bool = False
    """No quantizing makes it, so it is worth a warning if it causes most of the loss, however small that is."""
    recovered: float | None = None
    """The share of the loss that undoing it recovers. None where that was not measured."""
    is_partial: bool = False
    """Undoing it leaves most of its own layers' loss, so later rules may look at them."""
    is_minor: bool = False
    """It is reported only if it `counts_later`."""
    counts_later: bool = False
    """It is a note, but recovers much of what is left once the errors and warnings are fixed."""

    @property
    def layer(self) -> str | None:
        return self.place.name

    @property
    def repairable(self) -> bool:
        return self.remedy is not None and self.remedy.can_be_made

    @property
    def is_worth_fixing(self) -> bool:
        return self.severity != "note" or self.counts_later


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
        "repairable": finding.repairable,
        "recovered": finding.recovered,
        "stage": finding.stage,
        "picture": finding.picture and picture_record(finding.picture),
    }
