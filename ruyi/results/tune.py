"""The result of `tune`."""

from collections.abc import Iterator
from typing import Any

from ruyi.engine.analysis.tuning import Figures, Point, TuningStep
from ruyi.engine.mapper.interface import interface_changes
from ruyi.engine.session.session import Session
from ruyi.engine.session.tuning import Tuning
from ruyi.results.records import problem_record
from ruyi.results.result import Block, Line, Result, Table, counted, preprocessing_remarks, verdict_line


class TuneResult(Result):
    """Its figures are from samples that chose nothing. `before` and `after` are output SQNR."""

    def __init__(self, session: Session, tuning: Tuning) -> None:
        self._tuning, tuned = tuning, tuning.tuned
        self.model, self.target = tuning.model, tuning.target
        self.verdict, self.lost, self.cancelled = tuned.after.verdict, tuned.after.lost, tuned.cancelled
        self.before, self.after = tuned.before.sqnr_db, tuned.after.sqnr_db
        self.share_16bit, self.layers_16bit = tuned.share_16bit, tuned.layers_16bit
        self.changes = interface_changes(session.reference.model, tuning.model)
        self.problems = tuple(dict.fromkeys([*session.project.problems, *tuned.mapped.problems]))
        self.remarks = preprocessing_remarks(session.build().sources()[1])

    def _record(self) -> dict[str, Any]:
        tuned = self._tuning.tuned
        return {
            "verdict": self.verdict.to_dict(),
            "verdict_before": tuned.before.verdict.to_dict(),
            "changes": self.changes,
            "output": self.model.path,
            "target": self.target,
            "before": self.before,
            "after": self.after,
            "worst": tuned.after.worst_sqnr_db,
            "lost": self.lost,
            "steps": [
                {
                    "name": step.name,
                    "kept": step.kept,
                    "gain_db": step.gain,
                    "sqnr_db": step.after and step.after.sqnr_db,
                    "lost": step.after and step.after.lost,
                    "loss_change": step.loss_change,
                    "detail": step.detail,
                }
                for step in tuned.steps
            ],
            "points": [
                {
                    "chosen": point is tuned.chosen,
                    "share_16bit": point.share_16bit,
                    "size": point.size,
                    "lost": point.figures.lost,
                    "sqnr_db": point.figures.sqnr_db,
                    "verdict": point.figures.verdict.to_dict(),
                }
                for point in tuned.points
            ],
            "share_16bit": tuned.share_16bit,
            "layers_16bit": tuned.layers_16bit,
            "held_out": tuned.held_out,
            "cancelled": tuned.cancelled,
            "files": self._tuning.files,
            "problems": [problem_record(problem) for problem in tuned.mapped.problems],
        }

    def blocks(self) -> Iterator[Block]:
        tuned, files = self._tuning.tuned, self._tuning.files
        yield from map(Line, self.changes)
        rows = [("plain mapping", "", "", "", *_figures(tuned.before)), *map(_step_row, tuned.steps)]
        levels = ["ok", *("ok" if step.kept else "note" for step in tuned.steps)]
        yield Table(("Step", "Result", "What", "Error", "Lost", "SQNR dB"), rows, 3, levels)
        if len(tuned.points) > 1:
            yield Line()
            rows = [_point_row(point, point is tuned.chosen) for point in tuned.points]
            yield Table(("", "Verdict", "16-bit MACs", "Bytes", "Lost", "SQNR dB"), rows, 2)
            yield Line("For another of these, give its share as --max-16bit-share.", "note")
        yield Line(
            f"Output SQNR went from {self.before:.1f} to {self.after:.1f} dB on "
            f"{counted(tuned.held_out, 'held-out sample')} (the worst has {tuned.after.worst_sqnr_db:.1f}), "
            f"with {tuned.share_16bit:.1%} of the MACs in 16-bit."
        )
        if self.model.path is not None:
            yield Line(f"Wrote {self.model.path} for {self.target}")
        if files:
            yield Line(f"For the vendor's mapper: {', '.join(map(str, files))}")
        yield verdict_line(self.verdict)


def _figures(figures: Figures) -> tuple[str, str]:
    return "" if figures.lost is None else f"{figures.lost:.1%}", f"{figures.sqnr_db:.1f}"


def _step_row(step: TuningStep) -> tuple[str, ...]:
    if step.after is None:
        return step.name, "skipped", step.detail, "", "", ""
    return step.name, "kept" if step.kept else "dropped", step.detail, f"{step.loss_change:+.0%}", *_figures(step.after)


def _point_row(point: Point, chosen: bool) -> tuple[str, ...]:
    costs = f"{point.share_16bit:.1%}", f"{point.size:,}"
    return "chosen" * chosen, point.figures.verdict.status, *costs, *_figures(point.figures)
