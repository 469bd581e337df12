"""The rule that every step obeys: a change stays only if it lowers the task's loss on samples it was not fitted to."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

from ruyi.engine.analysis.tuning.job import Figures, Goal, StepName, TuningStep
from ruyi.engine.analysis.tuning.judge import Judge, Score, Trial
from ruyi.engine.analysis.tuning.pace import Pace
from ruyi.engine.analysis.tuning.samples import Split
from ruyi.engine.graph import Model
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import so_far
from ruyi.engine.tasks import Task

Choice = TypeVar("Choice", bound=Hashable)

NO_GAINS = phrase("no activation between two layers lets a gain through")
_LUCK_DB = 1.0
_SPARE = 0.8
"""Of the most loss: other samples will give another figure."""
_SPARE_DB = 0.5


@dataclass(frozen=True, eq=False)
class Proposal(Generic[Choice]):
    choice: Choice
    detail: str
    least_gain_db: float = 0
    """Over the plainer ones before it, for what it costs or risks."""
    likely: bool = False
    """It is worked out to help, so the judge's luck must not drop it."""
    risky: bool = False
    """It may harm inputs that no sample shows, so the judge's luck must not keep it."""
    safe: bool = False
    """It only takes noise away, so it stays unless it is clearly worse."""


class Search(Generic[Choice]):
    """A choice is whatever the target's mapper makes a model from.

    The judging samples choose. The held-out ones only give the figures of the report.
    """

    def __init__(
        self,
        model: Model,
        task: Task,
        split: Split,
        build: Callable[[Choice], Model],
        start: Choice,
        goal: Goal,
        pace: Pace,
    ) -> None:
        self._pace, self.goal = pace, goal
        self._judge = judge = Judge(model, task, split.judging.stimuli, pace.aside)
        self._reporter = Judge(model, task, split.held_out.stimuli, pace.aside)
        self._trial = lru_cache(maxsize=2)(lambda choice: judge.trial(build(choice)))
        first = judge.trial(build(start))
        self.best, self.score = start, self._judge.measure(first, pace.aside)
        self.before = self.figures = self.report(first)
        self._start = start, self.score
        self.steps: list[TuningStep] = []
        self._scores: WeakKeyDictionary[Choice, Score] = WeakKeyDictionary()
        self._lowest: Choice | None = None
        """In loss, of this step's trials."""
        self.problems: list[Problem] = []

    @property
    def improved(self) -> bool:
        return any(step.kept for step in self.steps)

    def measure(self, choice: Choice) -> Score:
        if choice not in self._scores:
            self._pace.aside(phrase("Quantizing"), 0, 0)
            score = self._scores[choice] = self._judge.measure(self._trial(choice), self._pace.aside)
            if self._lowest is None or score.loss < self._scores[self._lowest].loss:
                self._lowest = choice
            self._trial(self._lowest)  # It is likely to be reported on, so it stays in the cache.
        return self._scores[choice]

    def report(self, model: Model | Trial) -> Figures:
        return self._reporter.measure(model, self._pace.aside).figures

    def undo_unless(self, least_gain_db: float) -> None:
        """Goes back to the start if all the steps together gained less than this."""
        if max(self.score.gain_over(self._start[1]), self.score.quieter_than(self._start[1])) < least_gain_db:
            (self.best, self.score), self.figures = self._start, self.before
            why = phrase("; too little to give up calibrating on the held-out samples")
            self.steps = [replace(s, kept=False, detail=s.detail + why) if s.kept else s for s in self.steps]

    def step(self, name: StepName, propose: Callable[[], Iterable[Proposal[Choice]] | str | None]) -> None:
        """`propose` gives proposals, the plainest first, or why it has none. None leaves the step out of the report."""
        so_far(tuple(self.steps))
        self._pace.begin(name)
        try:
            proposals = propose()
            if isinstance(proposals, str):
                self.steps.append(TuningStep(name, False, self.figures, None, proposals))
            elif proposals is not None:
                self._choose(name, list(proposals))
        except RuyiError as error:  # A step may not suit a model that the others can still improve.
            why = phrase("not possible: {0}", error.problems[0].message)
            self.steps.append(TuningStep(name, False, self.figures, None, why))
        self._trial.cache_clear()  # The next step needs their memory.
        self._lowest = None

    def first_of(self, proposals: Sequence[Proposal[Choice]]) -> Proposal[Choice] | None:
        """The one that a step would keep, if any."""
        best, chosen = self.score, None
        for proposal in proposals:
            score = self.measure(proposal.choice)
            quieter = self.goal.target_db is not None and score.figures.sqnr_db < best.figures.sqnr_db
            least = proposal.least_gain_db + proposal.risky * score.luck_against(best)
            better = score.beats(best, proposal.likely) and (not least or score.gain_over(best) >= least)
            if (better and not quieter) or (proposal.safe and score.gain_over(best) > -_LUCK_DB):
                best, chosen = score, proposal
        return chosen

    def _choose(self, name: StepName, proposals: Sequence[Proposal[Choice]]) -> None:
        chosen = self.first_of(proposals)
        shown = chosen or min(proposals, key=lambda proposal: self.measure(proposal.choice).loss)
        step = TuningStep(name, chosen is not None, self.figures, self.report(self._trial(shown.choice)), shown.detail)
        self.steps.append(step)
        if step.kept and step.after:
            self.best, self.score, self.figures = shown.choice, self.measure(shown.choice), step.after

    def reach_goal(self, wider: Sequence[Callable[[], Choice]], share_of: Callable[[Choice], float]) -> None:
        """A target that the judging samples reach may still be missed on the held-out ones. Then it widens further."""
        if not self.goal.has_target or self.goal.is_met(self.figures) or not self.is_enough(self.score):
            return
        choices = (make() for make in wider)
        further = [choice for choice in choices if share_of(self.best) <= share_of(choice) <= self.goal.share]
        for place in sorted({min(2**power, len(further)) - 1 for power in range(len(further).bit_length() + 1)} - {-1}):
            if self.goal.is_met(figures := self.report(self._trial(further[place]))):
                detail = phrase("more layers, with {0:.1%} of the MACs", share_of(further[place]))
                self.steps.append(TuningStep("16-bit", True, self.figures, figures, detail))
                self.best, self.figures = further[place], figures
                message = phrase(
                    "the held-out samples chose how many layers to widen, so their figures flatter a little"
                )
                self.problems.append(Problem("note", message))
                return

    def is_enough(self, score: Score) -> bool:
        """Whether no more layers need be widened."""
        goal = self.goal
        if not goal.has_target:
            return goal.max_16bit_share is None and score.is_clearly_sound
        stricter = Goal(None, goal.target_db and goal.target_db + _SPARE_DB, goal.max_loss and goal.max_loss * _SPARE)
        return stricter.is_met(score.figures)

    def fewest(self, choices: Sequence[Callable[[], Choice]]) -> int:
        """The place of the first of ever better choices that is enough, or else of the last."""
        low, high = 0, len(choices) - 1
        unlimited = not self.goal.has_target and self.goal.max_16bit_share is not None
        if unlimited or not self.is_enough(self.measure(choices[high]())):
            return high
        while low < high:
            middle = (low + high) // 2
            if self.is_enough(self.measure(choices[middle]())):
                high = middle
            else:
                low = middle + 1
        return high
