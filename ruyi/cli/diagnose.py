"""`ruyi diagnose`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from ruyi.cli import options, output
from ruyi.engine.analysis.diagnosis import Finding, finding_record
from ruyi.engine.analysis.effect import Effects, LayerEffect, Part
from ruyi.engine.debugger import diagnosing
from ruyi.engine.debugger.session import Session

_RANKED_ROWS = 5
_PARTS: dict[str, tuple[str, tuple[Part, ...]]] = {
    "sqnr_db": ("Result dB", ()),
    "weights_sqnr_db": ("Weights", ("weights",)),
    "activations_sqnr_db": ("Activations", ("rounding", "clipping")),
    "rounding_sqnr_db": ("Rounding", ("rounding",)),
    "clipping_sqnr_db": ("Clipping", ("clipping",)),
}


def diagnose(
    reference: Annotated[Path, typer.Argument(help="The float model, a project, or the model that a dump is of.")],
    candidate: Annotated[Path | None, typer.Argument(help="The quantized model, or a dump folder.")] = None,
    inputs: options.Inputs = None,
    candidate_input: Annotated[
        Path | None, typer.Option(metavar="RAW", help="The first sample as the application sent it: bytes or .npy.")
    ] = None,
    repair: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the model with its faults mended.")] = None,
    target: options.TargetName = None,
    arena_size: Annotated[int | None, typer.Option(min=1, help="The firmware's tensor arena, in bytes.")] = None,
    effects: Annotated[bool, typer.Option(help="Rank the layers by their effect on the result.")] = True,
    order: options.Order = None,
    mean: options.Mean = None,
    scale: options.Scale = None,
    resize: options.Resize = None,
    weights: options.Weights = None,
    input_shapes: options.InputShapes = None,
    profile: options.ProfileName = None,
    reference_profile: Annotated[str | None, typer.Option(help="--profile for the reference alone.")] = None,
    candidate_profile: Annotated[str | None, typer.Option(help="--profile for the candidate alone.")] = None,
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
        reference_profile=reference_profile,
        candidate_profile=candidate_profile,
    )
    session = Session.open(project)
    if (
        session.candidate is None
        and not session.needs_mapping
        and project.reference_profile != project.candidate_profile
    ):
        session = replace(session, candidate=replace(session.reference, profile=project.candidate_profile))
    with output.working() as progress:
        session = session.mapped(progress) if session.needs_mapping else session
        diagnosis = diagnosing.diagnose(session, progress, candidate_input, arena_size)
        ranking = diagnosing.measure_effects(session, progress) if effects else None
    output.tell_preprocessing(session.samples)
    causes = {finding.cause for finding in diagnosis.findings} - {"unsupported-op"}  # Ruyi's lack is not the target's.
    problems = [p for p in dict.fromkeys([*session.problems, *diagnosis.problems]) if p.cause not in causes]
    output.tell_problems(problems)
    if not as_json:
        _print(diagnosis, ranking)
    if repair is not None:
        diagnosing.write_repaired(session, diagnosis, repair)
        output.tell(f"Wrote {repair}. Check it with `ruyi diagnose` and `ruyi eval`.")
    if as_json:
        output.print_json(
            {
                "findings": [finding_record(finding) for finding in diagnosis.findings],
                "samples": diagnosis.samples,
                "effects": [_effect_record(ranking, layer) for layer in ranking.ranked] if ranking else [],
                "repaired": repair,
                "problems": [output.problem_record(problem) for problem in problems],
            }
        )


def _effect_record(effects: Effects, layer: LayerEffect) -> dict[str, Any]:
    figures = {key: layer.sqnr_db(*parts) for key, (_, parts) in _PARTS.items()}
    return {"name": layer.name, "op": layer.op, "share": effects.share(layer), **figures}


def _print(diagnosis: diagnosing.Diagnosis, effects: Effects | None) -> None:
    for finding in diagnosis.findings:
        _print_finding(finding)
    if effects is not None:
        output.say("The layers that cost the result most, as its SQNR with only that error:")
        rows = [
            [layer.label, layer.op, f"{effects.share(layer):.0%}"]
            + [f"{sqnr:.1f}" if (sqnr := layer.sqnr_db(*parts)) < 100 else "-" for _, parts in _PARTS.values()]
            for layer in effects.ranked[:_RANKED_ROWS]
        ]
        output.print_table(["Layer", "Op", "Share", *(title for title, _ in _PARTS.values())], rows, text_columns=2)
        output.say()
    counts = {level: sum(f.severity == level for f in diagnosis.findings) for level in ("error", "warning", "note")}
    found = ", ".join(f"{count} {level}{'s' * (count != 1)}" for level, count in counts.items() if count)
    basis = f"on {diagnosis.samples} sample{'s' * (diagnosis.samples != 1)}" if diagnosis.samples else "without data"
    output.say(f"{found or 'No fault found'}, {basis}.")


def _print_finding(finding: Finding) -> None:
    place = f" at {finding.place.label}" if finding.place.label else ""
    output.say(f"{finding.severity}: {finding.cause}{place}", output.STYLES[finding.severity])
    output.say(f"  {finding.evidence.summary}")
    output.say(f"  Why: {finding.explanation}")
    if confirmation := finding.confirmation:
        output.say(f"  {'Confirmed' if confirmation.after > confirmation.before else 'Tried'}: {confirmation}")
    output.say(f"  Fix: {finding.fix}\n")
