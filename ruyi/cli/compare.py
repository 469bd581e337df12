"""`ruyi compare`."""

from pathlib import Path
from typing import Annotated

import typer

from ruyi.cli import options, output
from ruyi.cli.board import BoardReport
from ruyi.engine.analysis.comparison.comparison import Comparison, LayerComparison
from ruyi.engine.analysis.comparison.table import COLUMNS, layer_record
from ruyi.engine.session.session import Session

_SHOWN = ("cosine", "sqnr_db", "isolated_sqnr_db", "max_abs_error", "saturated_share")
_MARKS = {"error": "!! ", "warning": "! ", "ok": ""}
_MOST_NAMED = 8


def compare(
    reference: Annotated[Path, typer.Argument(help="The float model, a dump folder, or a project folder.")],
    candidate: Annotated[Path | None, typer.Argument(help="The quantized model, or a dump folder.")] = None,
    inputs: options.Inputs = None,
    board: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A board's dumps, to hold against both float and simulation.")
    ] = None,
    fail_below: Annotated[
        float | None, typer.Option(metavar="COSINE", help="Exit with 1 if any layer's cosine is lower.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(help="Write a page with findings (.html), or the table (.csv).")
    ] = None,
    order: options.Order = None,
    mean: options.Mean = None,
    scale: options.Scale = None,
    resize: options.Resize = None,
    weights: options.Weights = None,
    input_shapes: options.InputShapes = None,
    profile: options.ProfileName = None,
    reference_profile: options.ReferenceProfile = None,
    candidate_profile: options.CandidateProfile = None,
    scheduler: options.Scheduler = None,
    trusted: options.Trust = False,
    as_json: options.Json = False,
) -> None:
    """Compare two models layer by layer, one model under two profiles, or either with a board's dumps."""
    project = options.project_from(
        reference,
        candidate,
        inputs=inputs,
        image=options.image_options(order, mean, scale, resize),
        input_shapes=input_shapes,
        profile=profile,
        weights=weights,
        board=board,
        trusted=trusted,
        scheduler=scheduler,
        reference_profile=reference_profile,
        candidate_profile=candidate_profile,
    )
    if report is not None:
        from ruyi.engine.session.diagnosis import reporting

        reporting.check_report_name(report)
    session = Session.open(project)
    if not session.needs_mapping and project.board is None:
        session.require_pair()
    with output.working() as progress:
        session = session.mapped(progress) if session.needs_mapping else session
        on_board = BoardReport(session.compare_board()) if project.board else None
        is_pair = session.candidate is not None
        session = session if is_pair else session.against_board()
        comparison = session.compare_all(progress)
        if report is not None:
            reporting.write_report(report, session, comparison, progress)
    output.tell_preprocessing(session.samples)
    problems = list(dict.fromkeys([*session.problems, *comparison.problems]))
    output.tell_problems(problems)
    if report is not None:
        output.tell(f"Wrote {report}")
    if as_json:
        departure = comparison.first_departure
        output.print_json(
            {
                "samples": comparison.samples,
                "skipped": comparison.skipped,
                "layers": [
                    {**layer_record(layer), "worst_samples": _worst_samples(layer, session)}
                    for layer in comparison.layers
                ],
                "unpaired": [
                    {"name": entry.name, "side": entry.side, "op": entry.op, "reason": entry.reason}
                    for entry in comparison.unpaired
                ],
                "related": comparison.pairing.related,
                "first_departure": departure.name if departure else None,
                **({"board": on_board.record} if on_board else {}),
                "problems": [output.problem_record(problem) for problem in problems],
            }
        )
    else:
        if is_pair:
            _print(comparison)
        if on_board:
            on_board.print()
    if fail_below is None:
        return
    if missed := _missed(comparison, fail_below) or (on_board.missed(fail_below) if on_board else ""):
        output.tell(missed, "bold red")
        raise typer.Exit(output.THRESHOLD_MISSED)


def _worst_samples(layer: LayerComparison, session: Session) -> list[str]:
    return [session.samples.samples[index].name for _, index in layer.worst_samples] if session.samples else []


def _print(comparison: Comparison) -> None:
    columns = [COLUMNS[key] for key in _SHOWN]
    rows = [
        [
            _MARKS[layer.verdict.level]
            + layer.label
            + (f" ({state})" if (state := layer.cumulative.condition) else ""),
            layer.op,
            *(column.text(layer) for column in columns),
        ]
        for layer in comparison.layers
    ]
    styles = [output.STYLES[layer.verdict.level] for layer in comparison.layers]
    output.print_table(["Layer", "Op", *(column.title for column in columns)], rows, text_columns=2, styles=styles)
    skipped = f"; {comparison.skipped} could not be read" if comparison.skipped else ""
    output.say(f"\n{len(rows)} tensors compared on {output.counted(comparison.samples, 'sample')}{skipped}.")
    unpaired: dict[str, list[str]] = {}
    for entry in comparison.unpaired:
        title = f"Unpaired in the {entry.side}" if entry.reason == "no counterpart" else f"Unpaired ({entry.reason})"
        unpaired.setdefault(title, []).append(entry.name)
    for title, names in unpaired.items():
        more = f" and {len(names) - _MOST_NAMED} more (see --json)" if names[_MOST_NAMED:] else ""
        output.say(f"{title}: {', '.join(names[:_MOST_NAMED])}{more}")
    if not comparison.pairing.related:
        output.say("These models are unrelated: their weights differ.", output.STYLES["warning"])
    elif departure := comparison.first_departure:
        verdict = departure.verdict
        place = f"{departure.label} ({departure.op})" if departure.op else departure.label
        output.say(f"First departure at {place}: {verdict.reason}.", output.STYLES[verdict.level])
    else:
        output.say("No layer departs from the reference.")


def _missed(comparison: Comparison, lowest: float) -> str:
    """A layer without a cosine fails too, unless both sides are equally blank."""
    if not comparison.pairing.related:
        return "The models are unrelated, so --fail-below cannot be met."
    if any(problem.cause == "cancelled" for problem in comparison.problems):
        return "The comparison was stopped, so --fail-below cannot be met."
    below = [
        layer
        for layer in comparison.layers
        if layer.cumulative.condition not in {"all zero", "empty"}
        and (layer.cumulative.cosine is None or layer.cumulative.cosine < lowest)
    ]
    return f"{len(below)} layers are below a cosine of {lowest:g}; the first is {below[0].label}." if below else ""
