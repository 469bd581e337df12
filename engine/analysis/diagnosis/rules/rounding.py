"""Another rule for rounding the accumulator, which is usually harmless."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ruyi.engine.analysis.board.limits import PROFILE_LEAVES
from ruyi.engine.analysis.diagnosis import pictures
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Confirmation, Finding
from ruyi.engine.analysis.diagnosis.shared import board_finding
from ruyi.engine.ops.profiles import PROFILES
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("rounding")


def find(case: Case) -> Iterator[Finding]:
    # A kernel that is wrong is often a little wrong in other layers, which is no news.
    if not (found := case.divergences(CAUSE)) or case.divergences("target-kernel"):
        return
    explanation = phrase(
        "Runtimes scale the accumulator with different rounding rules. Each is as accurate as the others, but a "
        "difference of one step grows through the network, so outputs are not identical."
    )
    fix = phrase("Treat it as benign, and compare with a tolerance.")
    finding = replace(board_finding(case, found, explanation, fix), severity="note")
    shares = [divergence.check.differing for divergence in found]
    labels = [case.place_of_check(divergence.check).label or "" for divergence in found]
    finding = replace(finding, picture=pictures.bars(phrase("Share of values that differ"), shares, labels=labels))
    if any(divergence.is_doubtful for divergence in found):
        fix = phrase("That is more than other runtimes differ by. Dump the tensors in between, to check each layer.")
        finding = replace(finding, fix=fix)
    if any(divergence.truncates for divergence in found):
        fix = phrase("So many values differ that the board may truncate instead of rounding. Check its requantization.")
        finding = replace(finding, severity="warning", fix=fix)
    before = _agreement(case, case.runner.profile) if case.graph.nodes else 100.0
    scores = {name: _agreement(case, name) for name in PROFILES if name != case.runner.profile and before < 100}
    if scores and 100 - scores[best := max(scores, key=scores.__getitem__)] < (100 - before) * PROFILE_LEAVES:
        action = phrase("With the {0} profile", best)
        finding = replace(
            finding,
            fix=phrase("The board rounds as the {0} profile does, so simulate it with that profile.", best),
            confirmation=Confirmation(
                action, before, scores[best], phrase("share of identical values in these layers"), "%"
            ),
        )
    yield finding


def _agreement(case: Case, profile: str) -> float:
    checks = [divergence.check for divergence in case.divergences(CAUSE)]
    runner = replace(case.runner.simulation, profile=profile)
    if case.board is None or not runner.can_run:
        return 0.0
    values = case.board.layers.values
    runs = [runner.run_span(check.span.nodes, {t: values[t] for t in check.span.sources}) for check in checks]
    same = sum(np.count_nonzero(run[check.index] == check.actual) for run, check in zip(runs, checks, strict=True))
    return float(100 * same / sum(check.actual.size for check in checks))
