"""One score for each class.

Where the reference's chances are right, choosing another class loses the difference between the two chances. That is
what is counted, so a near tie costs next to nothing.
"""

from dataclasses import replace

import numpy as np

from ruyi.engine.detection.heads.maths import last_ops, sigmoid, softmax
from ruyi.engine.detection.readings import choice_output
from ruyi.engine.graph import Array, Graph
from ruyi.engine.graph.traits import LINEAR, PROBABILITIES
from ruyi.engine.support.phrases import phrase
from ruyi.engine.tasks.blind_spots import Answer, chosen_answers, confidences, separate_answers, sketch
from ruyi.engine.tasks.masked_scores import LOGIT_MARGIN
from ruyi.engine.tasks.measures import ANSWERS, SCORES, SIGNAL
from ruyi.engine.tasks.signal import Signal, noise_tally, signal_loss
from ruyi.engine.tasks.task import Outputs, Record, Tally, Task

_LEADERS = 5
_FLOOR = 1 / 256
"""One step of a quantized softmax. Chances below it are all alike."""
_UNDECIDED = 3.0
"""The ratio of the best chance to the worst under which scores do not look like a trained classifier's."""
_MOST_TAGS = 500
"""More classes are a vocabulary."""
_CHANCE_SLACK = 0.02
_FAR_OUTSIDE = 0.25


class Classes(Task):
    name = "classes"
    measure = ANSWERS
    mask_margin = LOGIT_MARGIN

    def __init__(self, graph: Graph, place: int = 0, *, multilabel: bool = False) -> None:
        """Outputs at other places are signals. With `multilabel`, each score is a question of its own."""
        super().__init__(graph)
        self._label: int | None = None
        """The place of the best class's number, where its chances are an output too."""
        ends, choice = [last_ops(graph, output) for output in graph.outputs], choice_output(graph)
        if graph.outputs[place] == choice and self.tensors[place].size == 1 and {"SOFTMAX"} in ends:
            self._label, place = place, ends.index({"SOFTMAX"})
        self._place, self._others, self._ops = place, Signal(graph), ends[place]
        self._is_ranking = graph.outputs[place] == choice
        self._multilabel = multilabel or self._ops == {"LOGISTIC"}
        self.name = "multilabel" if multilabel else self.name

    def _compare(self, reference: Outputs, candidate: Outputs) -> Record:
        places = [at for at in range(len(reference)) if at not in {self._place, self._label}]
        rest = self._others.record_of(places, reference, candidate)
        if (at := self._label) is not None:
            changed = float(reference[at].flat[0] != candidate[at].flat[0])
            tally = Tally(ANSWERS, changed, 1, self.tensors[at].name)
            rest = replace(rest, tallies=(*rest.tallies, tally), loss=rest.loss + changed / 2)
        one, other = reference[self._place], candidate[self._place]
        if self._ops == {"ARG_MAX"} or self._is_ranking:
            # Behind the best class come near ties, whose order tells nothing.
            changed = float(one.flat[0] != other.flat[0] if self._is_ranking else np.mean(one != other))
            changes = Tally(ANSWERS, changed, 1), *rest.tallies
            return replace(rest, tallies=changes, loss=changed, answer=int(one.flat[0]))
        width = next((length for length in reversed(one.shape) if length > 1), 1)
        one, other = one.reshape(-1, width), other.reshape(-1, width)
        if self.name == "multilabel" and are_logits(one.reshape(-1, 1), self._ops):
            one, other = sigmoid(one), sigmoid(other)
        answers = self._answers(one, other)  # Of every token, or the commonest class would seem never to be kept.
        if len(self.tensors[self._place].shape) == 3 and len(one) > 1 and self.name == "classes":
            one, other = _telling_tokens(one, other)
        logits = self.name == "classes" and are_logits(one, self._ops)
        expected, actual = chances(one, logits), chances(other, logits)
        name = self.tensors[self._place].name
        # A lone score is held against a threshold, which may lie far from a half.
        sketches = (sketch(name, one, other),) if width == 1 else ()
        sure = confidences("", expected[0, -width:], actual[0, -width:], int(width == 1)) if len(one) == 1 else ()
        if self._multilabel and width > 1:
            # Several classes may hold at once, so each that matters is a question of its own.
            asked = np.maximum(one, other).ravel() >= min(0.25, one.max())
            expected, actual = (chances(side.reshape(-1, 1)[asked], logits=False) for side in (one, other))
        distance = float(np.mean([_leaders_distance(*rows) for rows in zip(expected, actual, strict=True)]))
        best, lost = float(expected.max(axis=1).mean()), float(regret(expected, actual).mean())
        moved = np.abs(expected - actual if logits else one - other).max()
        tallies = [Tally(ANSWERS, min((lost + distance) / 2, best), best), Tally(SCORES, min(float(moved), 1), 1)]
        if width > 2 and (expected.max(axis=1) < _UNDECIDED * expected.min(axis=1)).all():
            part = phrase("the output '{0}'", name)
            tallies.append(noise_tally(one - one.mean(), other - one.mean(), part, fallback=True))
        # A confident answer hides the error in its scores, which other samples would show.
        hidden = signal_loss([noise_tally(_evidence(one, logits), _evidence(other, logits), "")])
        loss = distance + 0.1 * hidden + rest.loss
        noise = logit_tally(one, other) if logits else None
        fault = "" if logits else impossible_chances(one, other)
        loss += bool(fault)
        return Record(
            (*tallies, *rest.tallies),
            loss,
            answer=int(expected[0].argmax()),
            logits=noise,
            fault=fault,
            answers=answers + rest.answers,
            confidences=sure + rest.confidences,
            sketches=sketches + rest.sketches,
            hidden=rest.hidden,
        )

    def _answers(self, one: Array, other: Array) -> tuple[Answer, ...]:
        rows, width = one.shape
        if self._multilabel and width > 1:
            return separate_answers(self.tensors[self._place].name, one, other)
        if rows > 1 and width > _MOST_TAGS:
            return ()
        logits = self.name == "classes" and are_logits(one, self._ops)
        return chosen_answers(chances(one, logits), chances(other, logits))


def _telling_tokens(expected: Array, actual: Array) -> tuple[Array, Array]:
    """Rows of zeros are tokens that a mask hides. A tagger's commonest class, "no entity", must not hide the others."""
    if (kept := expected.any(axis=1)).any():
        expected, actual = expected[kept], actual[kept]
    if expected.shape[1] > _MOST_TAGS:
        return expected, actual
    wanted, found = expected.argmax(axis=1), actual.argmax(axis=1)
    usual = np.bincount(wanted).argmax()
    kept = (wanted != usual) | (found != usual)
    return (expected[kept], actual[kept]) if kept.any() else (expected, actual)


def impossible_chances(expected: Array, actual: Array) -> str:
    low, high = float(actual.min()), float(actual.max())
    if low >= min(float(expected.min()), 0) - _FAR_OUTSIDE and high <= max(float(expected.max()), 1) + _FAR_OUTSIDE:
        return ""
    return phrase("the candidate's probabilities reach from {0:.3g} to {1:.3g}", low, high)


@np.errstate(all="ignore")
def logit_tally(expected: Array, actual: Array) -> Tally:
    """A softmax ignores what is added to all its inputs, and hardly minds that the largest are clipped."""
    one, other = (np.arcsinh(side - side.mean() if side.size > 1 else side) for side in (expected, actual))
    error = float(np.square(other - one, dtype=np.float64).sum())
    return Tally(SIGNAL, error, max(float(np.square(one, dtype=np.float64).sum()), 1))


def are_logits(scores: Array, last: set[str]) -> bool:
    """The classes are on the last axis, and `last` has the ops that computed them."""
    if last and last <= PROBABILITIES:
        return False
    if scores.shape[-1] == 1 and last and last <= LINEAR:
        return True  # One that happens to lie between 0 and 1 is a logit like the others.
    within = scores.min() >= 0 and scores.max() <= 1 + _CHANCE_SLACK
    adding_up = scores.shape[-1] == 1 or np.allclose(scores.sum(axis=-1), 1, atol=_CHANCE_SLACK)
    return not (within and (adding_up or not last))


def chances(scores: Array, logits: bool) -> Array:
    """A lone score is the chance of class 1."""
    scores = scores.astype(np.float64)
    if scores.shape[-1] == 1:
        chance = sigmoid(scores) if logits else scores.clip(0, 1)
        return np.concatenate([1 - chance, chance], axis=-1)
    return softmax(scores) if logits else scores.clip(0, 1)


def regret(expected: Array, actual: Array) -> Array:
    """For each row, how much less likely the reference finds the candidate's choice than its own."""
    chosen = np.take_along_axis(expected, actual.argmax(axis=-1)[..., None], axis=-1)[..., 0]
    return np.asarray(expected.max(axis=-1) - chosen)


def hellinger(expected: Array, actual: Array) -> Array:
    """Twice the squared Hellinger distance of each row. For small errors, that is the regret to be expected."""
    return np.asarray(np.square(np.sqrt(expected + _FLOOR) - np.sqrt(actual + _FLOOR)).sum(axis=-1))


def _leaders_distance(expected: Array, actual: Array) -> float:
    """Leaves out the many unlikely classes, which a quantized softmax rounds to zero."""
    leaders = np.union1d(np.argsort(-expected)[:_LEADERS], np.argsort(-actual)[:_LEADERS])
    return float(hellinger(expected[leaders], actual[leaders]))


def _evidence(scores: Array, logits: bool) -> Array:
    return scores if logits else np.sqrt(scores.clip(0) + _FLOOR)
