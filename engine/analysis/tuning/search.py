"""The rule that every step obeys: a change stays only if it helps on the held-out samples."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Generic, TypeVar

from ruyi.engine.analysis.result import Quality
from ruyi.engine.analysis.tuning.job import Step, StepName
from ruyi.engine.analysis.tuning.judge import Judge
from ruyi.engine.graph import Model
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import so_far

Choice = TypeVar("Choice")
Option = TypeVar("Option")

NO_GAINS = phrase("no activation between two layers lets a gain through")


class Search(Generic[Choice]):
    """A choice is whatever the target's mapper makes a model from."""

    def __init__(self, judge: Judge, build: Callable[[Choice], Model], start: Choice) -> None:
        self._judge, self._build = judge, build
        self.best, self.quality = start, judge.measure(build(start))
        self.before, self._start = self.quality.sqnr_db, (start, self.quality)
        self.steps: list[Step] = []

    @property
    def improved(self) -> bool:
        return any(step.kept for step in self.steps)

    def undo_unless(self, least_gain_db: float) -> None:
        """Goes back to the start if all the steps together gained less than this."""
        if self.quality.gain_over(self._start[1]) < least_gain_db:
            self.best, self.quality = self._start
            why = phrase("; too little to give up calibrating on the held-out samples")
            self.steps = [replace(s, kept=False, detail=s.detail + why) if s.kept else s for s in self.steps]

    def measure(self, choice: Choice) -> Quality:
        return self._judge.measure(self._build(choice))

    def step(self, name: StepName, propose: Callable[[], Sequence[tuple[Choice, str]] | str]) -> None:
        """`propose` gives choices with their descriptions, the plainest first, or else why it has none."""
        so_far(tuple(self.steps))
        before = self.quality
        try:
            proposals = propose()
            if isinstance(proposals, str):
                self.steps.append(Step(name, False, before.sqnr_db, None, proposals))
                return
            measured = [(self.measure(choice), choice, detail) for choice, detail in proposals]
        except RuyiError as error:  # A step may not suit a model that the others can still improve.
            self.steps.append(
                Step(name, False, before.sqnr_db, None, phrase("not possible: {0}", error.problems[0].message))
            )
            return
        shown = max(measured, key=lambda entry: entry[0].gain_over(before))
        for entry in measured:
            if entry[0].beats(self.quality):
                shown = entry
                self.quality, self.best, _ = entry
        self.steps.append(Step(name, self.quality is not before, before.sqnr_db, shown[0].sqnr_db, shown[2]))

    def fewest(self, options: Sequence[Option], choose: Callable[[Option], Choice], target_db: float) -> Option:
        """The first of ever better options that reaches the target, or else the last."""
        so_far(tuple(self.steps))
        low, high = 0, len(options) - 1
        if target_db == float("inf") or self.measure(choose(options[high])).sqnr_db < target_db:
            return options[high]
        while low < high:
            middle = (low + high) // 2
            if self.measure(choose(options[middle])).sqnr_db >= target_db:
                high = middle
            else:
                low = middle + 1
        return options[high]
