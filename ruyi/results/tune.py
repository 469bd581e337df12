"""The result of `tune`."""

from collections.abc import Iterator
from typing import Any

from ruyi.engine.analysis.tuning import Step
from ruyi.engine.session.session import Session
from ruyi.engine.session.tuning import Tuning
from ruyi.results.records import problem_record
from ruyi.results.result import Block, Line, Result, Table, counted, preprocessing_remarks


class TuneResult(Result):
    def __init__(self, session: Session, tuning: Tuning) -> None:
        self._tuning, tuned = tuning, tuning.tuned
        self.model, self.target = tuning.model, tuning.target
        self.before, self.after = tuned.before, tuned.after
        self.share_16bit, self.layers_16bit = tuned.share_16bit, tuned.layers_16bit
        self.problems = tuple(dict.fromkeys([*session.project.problems, *tuned.mapped.problems]))
        self.remarks = preprocessing_remarks(session.build().sources()[1])

    def _record(self) -> dict[str, Any]:
        tuned = self._tuning.tuned
        return {
            "output": self.model.path,
            "target": self.target,
            "before": tuned.before,
            "after": tuned.after,
            "steps": [
                {
                    "name": step.name,
                    "kept": step.kept,
                    "gain_db": step.gain,
                    "sqnr_db": step.after,
                    "detail": step.detail,
                }
                for step in tuned.steps
            ],
            "share_16bit": tuned.share_16bit,
            "layers_16bit": tuned.layers_16bit,
            "held_out": tuned.held_out,
            "files": self._tuning.files,
            "problems": [problem_record(problem) for problem in tuned.mapped.problems],
        }

    def blocks(self) -> Iterator[Block]:
        tuned, files = self._tuning.tuned, self._tuning.files
        levels = ["ok" if step.kept else "note" for step in tuned.steps]
        yield Table(("Step", "Result", "What", "Gain dB", "SQNR dB"), [_row(step) for step in tuned.steps], 3, levels)
        yield Line(
            f"Output SQNR went from {tuned.before:.1f} to {tuned.after:.1f} dB on "
            f"{counted(tuned.held_out, 'held-out sample')}, with {tuned.share_16bit:.1%} of the MACs in 16-bit."
        )
        if self.model.path is not None:
            yield Line(f"Wrote {self.model.path} for {self.target}")
        if files:
            yield Line(f"For the vendor's mapper: {', '.join(map(str, files))}")


def _row(step: Step) -> tuple[str, ...]:
    if step.after is None:
        return step.name, "skipped", step.detail, "", ""
    return step.name, "kept" if step.kept else "dropped", step.detail, f"{step.gain:+.2f}", f"{step.after:.1f}"
