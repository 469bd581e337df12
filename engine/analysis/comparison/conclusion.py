"""Makes the layers' marks agree with the verdict on the result.

A layer's own figures say where to look. Only the result says whether there is anything to look for.
"""

from collections.abc import Mapping
from dataclasses import replace

from ruyi.engine.analysis.comparison.comparison import INPUT_OP, Comparison, LayerComparison
from ruyi.engine.analysis.comparison.layer_verdict import LayerVerdict, Level
from ruyi.engine.analysis.verdict import Verdict
from ruyi.engine.graph.traits import FIXED_RANGE
from ruyi.engine.support.phrases import phrase

_MOST_OF_THE_LOSS = 0.5
_HALF_DB = 3
_RIGHT_DB = 25


def concluded(comparison: Comparison, verdict: Verdict) -> Comparison:
    """The verdict may be of more samples than the comparison."""
    rows = [replace(row, overruled=None) if row.overruled else row for row in comparison.layers]
    harmless = _harmless_steps(rows)
    marks = {row.pair.candidate: LayerVerdict() for row in harmless if row.verdict.level != "ok"}
    marks |= _marks(replace(comparison, layers=tuple(row for row in rows if row not in harmless)), verdict)
    layers = (replace(row, overruled=marks[row.pair.candidate]) if row.pair.candidate in marks else row for row in rows)
    return replace(comparison, layers=tuple(layers), verdict=verdict)


def _harmless_steps(rows: list[LayerComparison]) -> set[LayerComparison]:
    """Steps of a spelled-out layer that is right as a whole. One may hold mere rounding, as a centred mean does."""
    right = {row.pair.candidate for row in rows if row.isolated and (row.isolated.sqnr_db or 0) >= _RIGHT_DB}
    steps = (row for row in rows if row.naming.result not in {None, row.pair.candidate})
    return {row for row in steps if row.naming.result in right and row.on_board is None}


def _marks(comparison: Comparison, verdict: Verdict) -> Mapping[int, LayerVerdict]:
    troubled = [row for row in comparison.layers if row.verdict.level != "ok"]
    if verdict.status == "sound":
        # A board that computes something else is at fault even where it gets away with it.
        return {row.pair.candidate: LayerVerdict() for row in troubled if row.on_board is None and not row.reordered}
    if verdict.status == "inconclusive":
        return {}
    if marks := {each.tensor: LayerVerdict("error", each.clause) for each in comparison.mismatches}:
        return marks
    level: Level = "error" if verdict.status == "broken" else "warning"
    last = max(comparison.layers, key=lambda row: row.own_loss, default=None)
    whole = sum(record.loss for record in comparison.records)
    if last is not None and last.own_loss > _MOST_OF_THE_LOSS * whole > 0 and last.verdict.level != "error":
        share = min(last.own_loss / whole, 1)
        reason = phrase("fed the reference input, it causes {0:.0%} of the loss by itself", share)
        return {last.pair.candidate: LayerVerdict(level, reason)}
    if troubled:
        return {}
    rows = comparison.layers
    if any(row.op == INPUT_OP and row.isolated is None for row in rows):
        # A carried state sends errors round again, so only a layer that adds more than it is given starts one.
        rows = tuple(filter(_makes_its_error, rows)) or rows
    if (noisiest := min(rows, key=_own_sqnr, default=None)) is None or _own_sqnr(noisiest) == float("inf"):
        return {}
    reason = phrase("no layer fails by itself, and this one is the noisiest, at {0:.1f} dB", _own_sqnr(noisiest))
    return {noisiest.pair.candidate: LayerVerdict("warning", reason)}


def _makes_its_error(row: LayerComparison) -> bool:
    """Alone, it has at least half of the error that is found there."""
    alone, found = row.isolated.sqnr_db if row.isolated else None, row.cumulative.sqnr_db
    is_measured = row.op != INPUT_OP and _own_sqnr(row) < float("inf")
    return is_measured and alone is not None and found is not None and alone <= found + _HALF_DB


def _own_sqnr(row: LayerComparison) -> float:
    """A fixed output scale may be coarser than all that a sample holds, so those layers are left out."""
    stats = row.isolated or row.cumulative
    faint = row.op in FIXED_RANGE and row.tensor.quantization is not None
    return float("inf") if stats.sqnr_db is None or faint else stats.sqnr_db
