"""The result of `compare`."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ruyi.engine.analysis.board.table import BOARD_COLUMNS, board_record
from ruyi.engine.analysis.board.three_way import ThreeWay
from ruyi.engine.analysis.comparison.comparison import Comparison, LayerComparison
from ruyi.engine.analysis.comparison.metrics import Stats
from ruyi.engine.analysis.comparison.table import COLUMNS, layer_record
from ruyi.engine.analysis.drift import Drift
from ruyi.engine.analysis.over_samples import NOT_FINITE
from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.session.session import Session
from ruyi.results.records import problem_record
from ruyi.results.result import Block, Line, Result, Table, counted, preprocessing_remarks, verdict_line

_SHOWN = ("cosine", "sqnr_db", "isolated_sqnr_db", "max_abs_error", "saturated_share")
_MARKS = {"error": "!! ", "warning": "! ", "ok": ""}
_MOST_NAMED = 8
_SCREENFUL = 20
"""After a longer table the verdict has scrolled away, and is said again."""


@dataclass(frozen=True)
class LayerFigures:
    """One row of the table. A figure that the values do not define is None."""

    name: str
    candidate_name: str
    op: str
    cosine: float | None
    sqnr_db: float | None
    isolated_sqnr_db: float | None
    max_abs_error: float | None
    relative_distance: float | None
    saturated_share: float | None
    reference_mean: float | None
    candidate_mean: float | None
    reference_std: float | None
    candidate_std: float | None
    isolated_cosine: float | None
    isolated_max_abs_error: float | None
    isolated_relative_distance: float | None
    isolated_saturated_share: float | None
    isolated_candidate_mean: float | None
    isolated_candidate_std: float | None
    condition: str
    verdict: str
    reason: str
    layout_difference: bool
    worst_samples: list[str]
    part_of: str = ""


class CompareResult(Result):
    def __init__(
        self,
        session: Session,
        comparison: Comparison,
        board: ThreeWay | None,
        *,
        is_pair: bool,
        report: Path | None,
        drift: Drift | None = None,
        reference_names: bool = False,
        unfold: bool = False,
    ) -> None:
        """Unless it `is_pair`, the comparison is of one model with its board."""
        self._comparison, self._board, self._is_pair = comparison, board, is_pair
        self._drift, self._samples = drift, session.samples
        self._reference_names, self._unfold = reference_names, unfold
        self.verdict = comparison.verdict
        self.samples = comparison.samples
        first = comparison.first_departure
        self.first_departure = first.name if first else None
        self.problems = tuple(dict.fromkeys([*session.problems, *comparison.problems]))
        self.remarks = (*preprocessing_remarks(session.samples), *([f"Wrote {report}"] if report else []))

    @cached_property
    def layers(self) -> list[LayerFigures]:
        return [_figures(layer, self._samples) for layer in self._comparison.layers]

    def _record(self) -> dict[str, Any]:
        comparison = self._comparison
        return {
            "verdict": self.verdict.to_dict(),
            "samples": self.samples,
            "skipped": comparison.skipped,
            "layers": [asdict(layer) for layer in self.layers],
            "unpaired": [
                {"name": entry.name, "side": entry.side, "op": entry.op, "reason": entry.reason}
                for entry in comparison.unpaired
            ],
            "related": comparison.pairing.related,
            "first_departure": self.first_departure,
            **({"board": _board_record(self._board)} if self._board else {}),
            **({"drift": _drift_record(self._drift, self._samples)} if self._drift and self._samples else {}),
            "problems": [problem_record(problem) for problem in self.problems],
        }

    def blocks(self) -> Iterator[Block]:
        yield from (verdict_line(self.verdict), Line())
        if self._is_pair:
            yield from _layer_blocks(self._comparison, by_reference=self._reference_names, unfold=self._unfold)
        if self._drift:
            yield Line(self._drift.describe())
        if self._board:
            yield from _board_blocks(self._board)

    def missed(self, lowest: float) -> str:
        """Why `--fail-below` is not met, if it is not."""
        if not self._comparison.pairing.related:
            return "The models are unrelated, so --fail-below cannot be met."
        if any(problem.cause == "cancelled" for problem in self.problems):
            return "The comparison was stopped, so --fail-below cannot be met."
        if any(problem.cause == NOT_FINITE for problem in self.problems):
            return "The reference gives NaN or infinity, so --fail-below cannot be met."
        if below := [row.label for row in self._comparison.layers if _is_below(row.cumulative, lowest)]:
            return f"{len(below)} layers are below a cosine of {lowest:g}; the first is {below[0]}."
        on_board = self._board.layers if self._board else ()
        below = [row.label for row in on_board if _is_below(row.to_simulation, lowest)]
        text = f"{len(below)} of the board's layers are below a cosine of {lowest:g} to the simulation"
        return f"{text}; the first is {below[0]}." if below else ""


def _is_below(stats: Stats, lowest: float) -> bool:
    """A layer without a cosine is too, unless both sides are equally blank. Indices go by how many are equal."""
    if stats.unequal:
        return 1 - stats.unequal / stats.size < lowest
    return (
        stats.condition not in {"all zero", "empty"} and (-math.inf if stats.cosine is None else stats.cosine) < lowest
    )


def _figures(layer: LayerComparison, samples: SampleSet | None) -> LayerFigures:
    record: dict[str, Any] = {
        key: str(value) if isinstance(value, str) else value for key, value in layer_record(layer).items()
    }
    worst = [samples.samples[index].name for _, index in layer.worst_samples] if samples else []
    return LayerFigures(**record, worst_samples=worst)


def _layer_blocks(comparison: Comparison, *, by_reference: bool, unfold: bool) -> Iterator[Block]:
    columns, layers = [COLUMNS[key] for key in _SHOWN], comparison.layers if unfold else comparison.folded
    rows = [
        [
            _MARKS[layer.verdict.level]
            + layer.called(by_reference=by_reference)
            + (f" ({state})" if (state := layer.cumulative.condition) else ""),
            layer.title,
            *(column.text(layer) for column in columns),
        ]
        for layer in layers
    ]
    levels = [layer.verdict.level for layer in layers]
    yield Table(["Layer", "Op", *(column.title for column in columns)], rows, 2, levels)
    skipped = f"; {comparison.skipped} could not be read" if comparison.skipped else ""
    yield Line(f"\n{len(comparison.layers)} tensors compared on {counted(comparison.samples, 'sample')}{skipped}.")
    if hidden := len(comparison.layers) - len(rows):
        yield Line(f"{hidden} of them lie inside layers that the file spells out; --unfold lists them.", "note")
    unpaired: dict[str, list[str]] = {}
    for entry in comparison.unpaired:
        title = f"Unpaired in the {entry.side}" if entry.reason == "no counterpart" else f"Unpaired ({entry.reason})"
        unpaired.setdefault(title, []).append(entry.name)
    for title, names in unpaired.items():
        more = f" and {len(names) - _MOST_NAMED} more (see --json)" if names[_MOST_NAMED:] else ""
        yield Line(f"{title}: {', '.join(names[:_MOST_NAMED])}{more}")
    if not comparison.pairing.related:
        yield Line("These models are unrelated: their weights differ.", "warning")
    elif first := comparison.first_departure:
        label = first.called(by_reference=by_reference)
        place = f"{label} ({first.title})" if first.title else label
        yield Line(f"First divergence at {place}: {first.verdict.reason}.", first.verdict.level)
    elif comparison.verdict.status == "sound":
        yield Line("No layer diverges from the reference.")
    if len(rows) > _SCREENFUL:
        yield verdict_line(comparison.verdict)


def _drift_record(drift: Drift, samples: SampleSet) -> dict[str, Any]:
    first, last = drift.quarters_db()
    results, states = drift.errors(lambda frame: frame.result), drift.errors(lambda frame: frame.state)
    return {
        "sqnr_db": drift.sqnr_db,
        "sqnr_from_reference_state_db": drift.alone_sqnr_db,
        "first_quarter_db": first,
        "last_quarter_db": last,
        "steps": [
            {
                "sample": samples.samples[frame.index].name,
                "seconds": frame.seconds,
                "result_error": None if results is None else results[place],
                "state_error": None if states is None else states[place],
            }
            for place, frame in enumerate(drift.frames)
        ],
    }


def _board_record(board: ThreeWay) -> dict[str, Any]:
    first = board.board_departure
    return {
        "sample": board.sample or None,
        "samples": board.samples,
        "layers": [board_record(layer) for layer in board.layers],
        "not_dumped": board.missing,
        "first_departure": first.name if first else None,
        "cause": first.cause if first else None,
        "conclusions": [text for _, text in board.conclusions()],
    }


def _board_blocks(board: ThreeWay) -> Iterator[Block]:
    columns = [c for c in BOARD_COLUMNS.values() if any(c.value(row) is not None for row in board.layers)]
    sides = "Float, simulation" if any(row.quantization for row in board.layers) else "Simulation"
    samples = counted(board.samples, "sample") if board.samples > 1 else board.sample
    yield Line(f"\n{sides} and board{f' on {samples}' if samples else ''}, as SQNR in dB", "title")
    rows = [[row.label, row.op, row.cause, *(column.text(row) for column in columns)] for row in board.rows]
    yield Table(["Layer", "Op", "Cause", *(c.title for c in columns)], rows, 3, [row.level for row in board.rows])
    if board.missing:
        yield Line(f"The board did not dump {board.missing} of the {board.missing + len(board.layers)} tensors.")
    yield from (Line(text, level) for level, text in board.conclusions())
