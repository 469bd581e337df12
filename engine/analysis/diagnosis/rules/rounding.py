"""Another rule for rounding the accumulator, which is usually harmless."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ruyi.engine.analysis.diagnosis import pictures
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Confirmation, Finding
from ruyi.engine.analysis.diagnosis.shared import board_finding
from ruyi.engine.graph.traits import WEIGHTED
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.ops.profiles import PROFILES
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("rounding")
_BIASED_SHARE = 0.2
"""Rules that round to the nearest differ on a few percent at most. One that truncates differs on half."""


def find(case: Case) -> Iterator[Finding]:
    # A kernel that is wrong is often a little wrong in other layers, which is no news.
    if not (found := case.departures(CAUSE)) or case.departures("target-kernel"):
        return
    explanation = phrase(
        "Runtimes scale the accumulator with different rounding rules. Each is as accurate as the others, but a "
        "difference of one step grows through the network, so outputs are not identical."
    )
    fix = phrase("Treat it as benign, and compare with a tolerance.")
    finding = replace(board_finding(case, found, explanation, fix), severity="note")
    alone = [d.check for d in found if sum(case.graph.nodes[node].op in WEIGHTED for node in d.check.span.nodes) == 1]
    shares = [departure.check.differing for departure in found]
    labels = [case.place(departure.check.index).label or "" for departure in found]
    finding = replace(finding, picture=pictures.bars(phrase("Share of values that differ"), shares, labels=labels))
    if any(check.differing > _BIASED_SHARE and check.values.size >= 100 for check in alone):
        fix = phrase("So many values differ that the board may truncate instead of rounding. Check its requantization.")
        finding = replace(finding, severity="warning", fix=fix)
    before = _agreement(case, case.profile) if case.graph.nodes else 100.0
    scores = {name: _agreement(case, name) for name in PROFILES if name != case.profile and before < 100}
    if scores and scores[best := max(scores, key=scores.__getitem__)] > 100 - (100 - before) / 4:
        action = phrase("With the {0} profile", best)
        finding = replace(
            finding,
            fix=phrase("The board rounds as the {0} profile does: simulate it with --profile {0}.", best),
            confirmation=Confirmation(
                action, before, scores[best], phrase("share of identical values in these layers"), "%"
            ),
        )
    yield finding


def _agreement(case: Case, profile: str) -> float:
    checks = [departure.check for departure in case.departures(CAUSE)]
    try:
        interpreter = Interpreter(case.model, profile)
        runs = [interpreter.evaluate(c.span.nodes, {t: case.board.values[t] for t in c.span.sources}) for c in checks]
    except RuyiError:
        return 0.0
    same = sum(np.count_nonzero(run[check.index] == check.actual) for run, check in zip(runs, checks, strict=True))
    return float(100 * same / sum(check.actual.size for check in checks))
