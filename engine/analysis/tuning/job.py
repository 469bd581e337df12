"""What tuning is asked for, and what it gives back."""

import math
from dataclasses import dataclass
from typing import Literal

from ruyi.engine.mapper.job import Mapped
from ruyi.engine.support.errors import RuyiError

StepName = Literal["split-outputs", "equalization", "range-search", "bias-correction", "weight-rounding", "16-bit"]

USUAL_SHARE = 0.25
USUAL_TARGET_DB = 30.0


@dataclass(frozen=True)
class Goal:
    """When to stop putting layers in 16-bit. With neither given, the usual share and target both hold."""

    max_16bit_share: float | None = None
    """Of the model's MACs."""
    target_db: float | None = None
    """The output SQNR that is good enough."""

    def limits(self) -> tuple[float, float]:
        share, target = self.max_16bit_share, self.target_db
        if share is not None and not 0 <= share <= 1:
            raise RuyiError(f"the 16-bit share is {share:g}", "Give a fraction from 0 to 1, such as 0.25.")
        if target is not None and not 0 < target < math.inf:
            raise RuyiError(f"the quality target is {target:g} dB", "Give a positive SQNR, such as 20.")
        if share is None and target is None:
            return USUAL_SHARE, USUAL_TARGET_DB
        return 1.0 if share is None else share, math.inf if target is None else target


@dataclass(frozen=True)
class Step:
    name: StepName
    kept: bool
    before: float
    after: float | None
    """The output SQNR with this step, kept or not. None where it had nothing to try."""
    detail: str

    @property
    def gain(self) -> float | None:
        return None if self.after is None else 0.0 if self.after == self.before else self.after - self.before


@dataclass(frozen=True, eq=False)
class Tuned:
    """Figures are output SQNR in dB, on the samples that were held out."""

    mapped: Mapped
    before: float
    after: float
    steps: tuple[Step, ...]
    share_16bit: float
    layers_16bit: tuple[str, ...]
    fitted: int
    held_out: int
