"""The result of `quantize`."""

from collections.abc import Iterator
from dataclasses import asdict, fields
from typing import Any

from ruyi.engine.analysis.verdict import Verdict
from ruyi.engine.graph import Model
from ruyi.engine.mapper.interface import interface_changes
from ruyi.engine.project.building import Build, BuildResult
from ruyi.engine.session.session import Session
from ruyi.results.records import problem_record
from ruyi.results.result import Block, Line, Result, preprocessing_remarks, verdict_line


class QuantizeResult(Result, Model):
    """The quantized model, with what mapping it found. Where a `.cfg` asks only for a check, it is the float one."""

    def __new__(cls, *arguments: Any, **changed: Any) -> Any:
        """`dataclasses.replace` gives a plain model, since the figures would not hold for a changed one."""
        return Model(**changed) if changed else super().__new__(cls)

    def __init__(self, session: Session, build: Build, outcome: BuildResult, verdict: Verdict | None) -> None:
        self.verdict = verdict
        self.model = outcome.model or build.reference
        self.changes = interface_changes(build.reference, self.model)
        self.target = build.target.name
        self._outcome, self._written = outcome, outcome.model.path if outcome.model else None
        self.remarks = preprocessing_remarks(build.calibration) if session.project.config is None else ()
        own = {field.name: getattr(self.model, field.name) for field in fields(Model)}
        vars(self).update(own, problems=tuple(dict.fromkeys([*session.project.problems, *outcome.problems])))

    def _record(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict.to_dict() if self.verdict else None,
            "changes": self.changes,
            "output": self._written,
            "target": self.target,
            "segments": [asdict(segment) for segment in self._outcome.segments],
            "problems": [problem_record(problem) for problem in self._outcome.problems],
        }

    def blocks(self) -> Iterator[Block]:
        if self._outcome.model is None:
            yield Line(f"The network fits {self.target}. The .cfg asks only for this check, so nothing was written.")
            return
        if self.verdict is not None:
            yield verdict_line(self.verdict)
        yield from map(Line, self.changes)
        segments = self._outcome.segments
        for number, segment in enumerate(segments if len(segments) > 1 else ()):
            layers, outputs = len(segment.layers), ", ".join(segment.outputs)
            yield Line(f"segment {number} on {segment.device}: {layers} layers, to {outputs}")
        if self._written is None:
            yield Line(f"Quantized for {self.target}. Write it with ruyi.save.")
        else:
            yield Line(f"Wrote {self._written} for {self.target} ({self._written.stat().st_size:,} bytes)")
