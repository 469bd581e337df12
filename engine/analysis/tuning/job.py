"""What tuning is asked for, and what it gives back."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from ruyi.engine.analysis.verdict import Verdict
from ruyi.engine.mapper.job import Mapped
from ruyi.engine.support.errors import RuyiError

StepName = Literal[
    "split-outputs", "wider-parts", "equalization", "range-search", "bias-correction", "weight-rounding", "16-bit"
]

USUAL_SHARE = 0.25


@dataclass(frozen=True)
class Figures:
    """Of one model on some samples."""

    verdict: Verdict
    lost: float | None
    """The share of the result that is lost, by the verdict's metric. None where the samples cannot tell."""
    sqnr_db: float
    """Of the outputs."""
    worst_sqnr_db: float
    """On the sample where that is lowest."""

    @property
    def loss(self) -> float:
        """The task's smooth loss, by which models are ranked."""
        return self.verdict.loss


@dataclass(frozen=True)
class Goal:
    """When to stop putting layers in 16-bit. With nothing given: at the usual share, or once it is clearly sound."""

    max_16bit_share: float | None = None
    """Of the model's MACs."""
    target_db: float | None = None
    """The output SQNR that is good enough."""
    max_loss: float | None = None
    """The share of the result that may be lost."""

    def check(self) -> None:
        if self.max_16bit_share is not None and not 0 <= self.max_16bit_share <= 1:
            cause = f"the 16-bit share is {self.max_16bit_share:g}"
            raise RuyiError(cause, "Give a fraction from 0 to 1, such as 0.25.")
        if self.target_db is not None and not 0 < self.target_db < math.inf:
            raise RuyiError(f"the quality target is {self.target_db:g} dB", "Give a positive SQNR, such as 20.")
        if self.max_loss is not None and not 0 <= self.max_loss < 1:
            raise RuyiError(f"the most loss is {self.max_loss:g}", "Give a fraction below 1: 0.01 is one in a hundred.")

    @property
    def has_target(self) -> bool:
        return self.target_db is not None or self.max_loss is not None

    @property
    def share(self) -> float:
        if self.max_16bit_share is not None:
            return self.max_16bit_share
        return 1.0 if self.has_target else USUAL_SHARE

    def is_met(self, figures: Figures) -> bool:
        """The targets that were given."""
        loud = self.target_db is None or figures.sqnr_db >= self.target_db
        return loud and (self.max_loss is None or (figures.lost is not None and figures.lost <= self.max_loss))


@dataclass(frozen=True)
class TuningStep:
    name: StepName
    kept: bool
    before: Figures
    after: Figures | None
    """With this step, kept or not. None where it had nothing to try."""
    detail: str

    @property
    def gain(self) -> float | None:
        """In output SQNR."""
        if self.after is None:
            return None
        return 0.0 if self.after.sqnr_db == self.before.sqnr_db else self.after.sqnr_db - self.before.sqnr_db

    @property
    def loss_change(self) -> float | None:
        """By what share the task's loss grew. Negative is better."""
        return None if self.after is None else (self.after.loss + 1e-30) / (self.before.loss + 1e-30) - 1


@dataclass(frozen=True, eq=False)
class Point:
    """One trade of precision against cost."""

    share_16bit: float
    layers_16bit: tuple[str, ...]
    size: int
    """Of its file, in bytes."""
    figures: Figures
    make: Callable[[], Mapped]
    """Quantizes it again, which runs no sample. Only the chosen point's model is kept in memory."""


@dataclass(frozen=True, eq=False)
class Tuned:
    """Figures are from the samples that were held out."""

    mapped: Mapped
    before: Figures
    chosen: Point
    points: tuple[Point, ...]
    """By rising share, the chosen one among them."""
    steps: tuple[TuningStep, ...]
    fitted: int
    held_out: int
    cancelled: bool = False
    """It was stopped, and this is the best that it had found."""

    @property
    def after(self) -> Figures:
        return self.chosen.figures

    @property
    def share_16bit(self) -> float:
        return self.chosen.share_16bit

    @property
    def layers_16bit(self) -> tuple[str, ...]:
        return self.chosen.layers_16bit
