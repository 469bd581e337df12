"""The result of `diagnose`."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ruyi.engine.analysis.diagnosis import Finding, finding_record
from ruyi.engine.analysis.sensitivity.effect import FIGURES, Effects, LayerEffect
from ruyi.engine.graph import Model
from ruyi.engine.session.diagnosis.diagnosing import Diagnosis
from ruyi.engine.session.diagnosis.fixing import Repaired, write_repaired
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import Problem
from ruyi.results.records import problem_record
from ruyi.results.result import Block, Line, Result, Table, counted, preprocessing_remarks, verdict_line

_MOST_NAMED = 6


class DiagnoseResult(Result):
    def __init__(
        self,
        session: Session,
        diagnosis: Diagnosis,
        effects: Effects | None,
        *,
        rank_by: str,
        top: int,
        report: Path | None,
        reference_names: bool = False,
    ) -> None:
        namings = session.pair.comparator.namings if reference_names and session.pair else {}
        self._labels = {tensor: naming.reference_label for tensor, naming in namings.items()}
        self._session, self._diagnosis, self._effects, self._top = session, diagnosis, effects, top
        self._ranked = effects.ranked_by(*FIGURES[rank_by]) if effects else ()
        self._repaired: Repaired | None = None
        self.verdict, self.findings, self.samples = diagnosis.verdict, diagnosis.findings, diagnosis.samples
        causes = {finding.cause for finding in self.findings} - {"unsupported-op"}  # Ruyi's lack is not the target's.
        self.problems = tuple(
            p for p in dict.fromkeys([*session.problems, *diagnosis.problems]) if p.cause not in causes
        )
        self.remarks = (*preprocessing_remarks(session.samples), *([f"Wrote {report}"] if report else []))

    def repair(self, path: str | os.PathLike[str]) -> Model:
        """Write the candidate with every error and warning fixed that Ruyi can fix, and return it."""
        self._repaired = repaired = write_repaired(self._session, self._diagnosis, Path(path))
        now = f" {repaired.verdict.summary}." if repaired.verdict else ""
        size = f" With layers in float, it has {Path(path).stat().st_size:,} bytes." * repaired.has_float_layers
        then = "That is hardly better." if repaired.is_no_better else "Check it on other samples with `ruyi eval`."
        self.remarks += (f"Wrote {path}.{size}{now} {then}",)
        hint = "The application must use the new values."
        self.problems += tuple(
            Problem("warning", end, hint, Path(path), cause="new-interface") for end in repaired.new_ends
        )
        return repaired.model

    def _record(self) -> dict[str, Any]:
        repaired = self._repaired
        return {
            "verdict": self.verdict.to_dict(),
            "findings": [finding_record(finding) for finding in self.findings],
            "samples": self.samples,
            "effects": [_effect_record(self._effects, layer) for layer in self._ranked] if self._effects else [],
            "repaired": repaired.model.path if repaired else None,
            "repaired_verdict": repaired.verdict.to_dict() if repaired and repaired.verdict else None,
            "problems": [problem_record(problem) for problem in self.problems],
        }

    def blocks(self) -> Iterator[Block]:
        yield verdict_line(self.verdict)
        yield Line()
        for finding in self.findings:
            yield from _finding_lines(finding) if finding.stage != "target" else ()
        if (effects := self._effects) is not None:
            yield Line("The most sensitive layers, as the SQNR in dB before any final softmax with only that error:")
            rows = [
                [
                    self._labels.get(layer.tensor) or layer.label,
                    layer.op,
                    f"{effects.share(layer):.0%}",
                    *(layer.text(*parts) for parts in FIGURES.values()),
                ]
                for layer in self._ranked[: self._top]
            ]
            yield Table(["Layer", "Op", "Share", *map(str.capitalize, FIGURES)], rows, 2)
            if effects.omitted:
                yield Line(f"Only the {len(effects.layers)} layers with the largest error of their own were measured.")
            yield Line()
        if lacking := [finding for finding in self.findings if finding.stage == "target"]:
            yield Line("For the target, apart from accuracy:", "title")
            yield from (line for finding in lacking for line in _finding_lines(finding))
        counts = {level: sum(f.severity == level for f in self.findings) for level in ("error", "warning", "note")}
        found = ", ".join(counted(count, level) for level, count in counts.items() if count)
        basis = f"on {counted(self.samples, 'sample')}" if self.samples else "without data"
        nothing = "No fault found" if self.verdict.status == "sound" else "No finding, which is no all-clear"
        yield Line(f"{found or nothing}, {basis}.")


def _effect_record(effects: Effects, layer: LayerEffect) -> dict[str, Any]:
    figures = {f"{name}_sqnr_db": layer.sqnr_db(*parts) for name, parts in FIGURES.items()}
    return {"name": layer.name, "op": layer.op, "share": effects.share(layer), **figures}


def _finding_lines(finding: Finding) -> Iterator[Line]:
    place = f" at {finding.place.label}" if finding.place.label else ""
    yield Line(f"{finding.severity}: {finding.cause}{place}", finding.severity)
    yield Line(f"  {finding.evidence.summary}")
    if others := [place.label for place in finding.others if place.label]:
        yield Line(f"  Also at: {', '.join(others[:_MOST_NAMED])}{', …' * (len(others) > _MOST_NAMED)}")
    yield Line(f"  Why: {finding.explanation}")
    if confirmation := finding.confirmation:
        yield Line(f"  {'Confirmed' if confirmation.helped else 'Tried'}: {confirmation}")
    repaired = " `--repair FILE` does it." if finding.repairable and finding.is_worth_fixing else ""
    yield Line(f"  Fix: {finding.fix}{repaired}\n")
