"""`ruyi diagnose`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from ruyi.cli import options, output
from ruyi.engine.analysis.diagnosis import Finding, finding_record
from ruyi.engine.analysis.sensitivity.effect import FIGURES, Effects, LayerEffect
from ruyi.engine.session.diagnosis import diagnosing
from ruyi.engine.session.session import Session


class Figure(StrEnum):
    result = "result"
    weights = "weights"
    activations = "activations"
    rounding = "rounding"
    clipping = "clipping"


class Level(StrEnum):
    error = "error"
    warning = "warning"


def diagnose(
    reference: Annotated[Path, typer.Argument(help="The float model, a project, or the model that a dump is of.")],
    candidate: Annotated[Path | None, typer.Argument(help="The quantized model, or a dump folder.")] = None,
    inputs: options.Inputs = None,
    candidate_input: Annotated[
        Path | None, typer.Option(metavar="RAW", help="The first sample as the application sent it: bytes or .npy.")
    ] = None,
    board: Annotated[Path | None, typer.Option(metavar="DIR", help="A board's dumps of the candidate.")] = None,
    report: Annotated[
        Path | None, typer.Option(help="Write a page with findings (.html), or the table of layers (.csv).")
    ] = None,
    fail_on: Annotated[Level | None, typer.Option(help="Exit with 1 on a finding this severe or worse.")] = None,
    repair: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the model with its faults mended.")] = None,
    target: options.TargetName = None,
    arena_size: Annotated[int | None, typer.Option(min=1, help="The firmware's tensor arena, in bytes.")] = None,
    effects: Annotated[bool, typer.Option(help="Rank the layers by their effect on the result.")] = True,
    rank_by: Annotated[Figure, typer.Option(help="The part of the error to rank them by.")] = Figure.result,
    top: Annotated[int, typer.Option(min=1, help="How many of them to print.")] = 5,
    order: options.Order = None,
    mean: options.Mean = None,
    scale: options.Scale = None,
    resize: options.Resize = None,
    weights: options.Weights = None,
    input_shapes: options.InputShapes = None,
    profile: options.ProfileName = None,
    reference_profile: options.ReferenceProfile = None,
    candidate_profile: options.CandidateProfile = None,
    trusted: options.Trust = False,
    as_json: options.Json = False,
) -> None:
    """Say why a quantized model or a board departs from its reference, and what fixes it."""
    project = options.project_from(
        reference,
        candidate,
        inputs=inputs,
        image=options.image_options(order, mean, scale, resize),
        input_shapes=input_shapes,
        profile=profile,
        weights=weights,
        target=target,
        board=board,
        trusted=trusted,
        reference_profile=reference_profile,
        candidate_profile=candidate_profile,
    )
    if report is not None:
        from ruyi.engine.session.diagnosis import reporting

        reporting.check_report_name(report)
    session = Session.open(project)
    with output.working() as progress:
        session = session.mapped(progress) if session.needs_mapping else session
        diagnosis = diagnosing.diagnose(session, progress, candidate_input, arena_size)
        ranking = diagnosing.measure_effects(session, progress) if effects else None
        if report is not None:
            comparison = session.compare_all(progress) if reporting.can_compare(session) else None
            reporting.write_report(report, session, comparison, progress, diagnosis, ranking)
    output.tell_preprocessing(session.samples)
    causes = {finding.cause for finding in diagnosis.findings} - {"unsupported-op"}  # Ruyi's lack is not the target's.
    problems = [p for p in dict.fromkeys([*session.problems, *diagnosis.problems]) if p.cause not in causes]
    output.tell_problems(problems)
    if not as_json:
        _print(diagnosis, ranking, rank_by, top)
    if report is not None:
        output.tell(f"Wrote {report}")
    if repair is not None:
        diagnosing.write_repaired(session, diagnosis, repair)
        output.tell(f"Wrote {repair}. Check it with `ruyi diagnose` and `ruyi eval`.")
    if as_json:
        output.print_json(
            {
                "findings": [finding_record(finding) for finding in diagnosis.findings],
                "samples": diagnosis.samples,
                "effects": _effect_records(ranking, rank_by) if ranking else [],
                "repaired": repair,
                "problems": [output.problem_record(problem) for problem in problems],
            }
        )
    if fail_on is not None and any(finding.severity in {"error", fail_on} for finding in diagnosis.findings):
        raise typer.Exit(output.THRESHOLD_MISSED)


def _effect_records(effects: Effects, rank_by: Figure) -> list[dict[str, Any]]:
    def figures(layer: LayerEffect) -> dict[str, float]:
        return {f"{name}_sqnr_db": layer.sqnr_db(*parts) for name, parts in FIGURES.items()}

    ranked = effects.ranked_by(*FIGURES[rank_by])
    return [{"name": layer.name, "op": layer.op, "share": effects.share(layer), **figures(layer)} for layer in ranked]


def _print(diagnosis: diagnosing.Diagnosis, effects: Effects | None, rank_by: Figure, top: int) -> None:
    for finding in diagnosis.findings:
        _print_finding(finding)
    if effects is not None:
        output.say("The layers that cost the result most, as its SQNR in dB with only that error:")
        rows = [
            [layer.label, layer.op, f"{effects.share(layer):.0%}"] + [layer.text(*parts) for parts in FIGURES.values()]
            for layer in effects.ranked_by(*FIGURES[rank_by])[:top]
        ]
        output.print_table(["Layer", "Op", "Share", *map(str.capitalize, FIGURES)], rows, text_columns=2)
        if effects.omitted:
            output.say(f"Only the {len(effects.layers)} layers with the largest error of their own were measured.")
        output.say()
    counts = {level: sum(f.severity == level for f in diagnosis.findings) for level in ("error", "warning", "note")}
    found = ", ".join(output.counted(count, level) for level, count in counts.items() if count)
    basis = f"on {output.counted(diagnosis.samples, 'sample')}" if diagnosis.samples else "without data"
    output.say(f"{found or 'No fault found'}, {basis}.")


def _print_finding(finding: Finding) -> None:
    place = f" at {finding.place.label}" if finding.place.label else ""
    output.say(f"{finding.severity}: {finding.cause}{place}", output.STYLES[finding.severity])
    output.say(f"  {finding.evidence.summary}")
    output.say(f"  Why: {finding.explanation}")
    if confirmation := finding.confirmation:
        output.say(f"  {'Confirmed' if confirmation.helped else 'Tried'}: {confirmation}")
    output.say(f"  Fix: {finding.fix}\n")
