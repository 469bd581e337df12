"""`ruyi tune`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ruyi.cli import options, output
from ruyi.engine.analysis.tuning import Goal, Step
from ruyi.engine.session.session import Session
from ruyi.engine.session.tuning import Tuning, tune_session, tuned_path


def tune(
    path: Annotated[
        Path, typer.Argument(metavar="MODEL|CFG", help="A float model, an NNIE .cfg, or a project folder.")
    ],
    calibration: options.Calibration = None,
    target: options.TargetName = None,
    destination: Annotated[Path | None, typer.Option("--output", "-o", help="The file to write.")] = None,
    max_16bit_share: Annotated[
        float | None, typer.Option("--max-16bit-share", metavar="F", help="The share of MACs that may be 16-bit.")
    ] = None,
    target_sqnr: Annotated[
        float | None, typer.Option(metavar="DB", help="Use the fewest 16-bit layers that reach this output SQNR.")
    ] = None,
    per_tensor: Annotated[bool, typer.Option("--per-tensor", help="One weight scale for each layer.")] = False,
    order: options.Order = None,
    mean: options.Mean = None,
    scale: options.Scale = None,
    resize: options.Resize = None,
    weights: options.Weights = None,
    input_shapes: options.InputShapes = None,
    scheduler: options.Scheduler = None,
    trusted: options.Trust = False,
    as_json: options.Json = False,
) -> None:
    """Quantize a float model, keeping each change that brings it closer to float on held-out samples."""
    project = options.project_from(
        path,
        calibration=calibration,
        image=options.image_options(order, mean, scale, resize),
        input_shapes=input_shapes,
        weights=weights,
        target=target,
        scheduler=scheduler,
        trusted=trusted,
    )
    chosen = replace(project.map_options, per_channel=project.map_options.per_channel and not per_tensor)
    session = Session.open(replace(project, candidate=None, map_options=chosen))
    if destination is None and project.file is None:
        destination = Path(tuned_path(session).name)
    output.tell_preprocessing(session.build().sources()[1])
    with output.working() as progress:
        tuning = tune_session(session, Goal(max_16bit_share, target_sqnr), destination, progress)
    output.tell_problems([*project.problems, *tuning.tuned.mapped.problems])
    (_print_json if as_json else _print_report)(tuning)
    if target_sqnr is not None and tuning.tuned.after < target_sqnr:
        output.tell(f"The target of {target_sqnr:g} dB was missed: tuning reached {tuning.tuned.after:.1f} dB.")
        raise typer.Exit(1)


def _print_json(tuning: Tuning) -> None:
    tuned = tuning.tuned
    output.print_json(
        {
            "output": tuning.model.path,
            "target": tuning.target,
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
            "files": tuning.files,
            "problems": [output.problem_record(problem) for problem in tuned.mapped.problems],
        }
    )


def _print_report(tuning: Tuning) -> None:
    tuned = tuning.tuned
    styles = ["" if step.kept else "dim" for step in tuned.steps]
    titles = ("Step", "Result", "What", "Gain dB", "SQNR dB")
    output.print_table(titles, map(_row, tuned.steps), text_columns=3, styles=styles)
    output.say(
        f"Output SQNR went from {tuned.before:.1f} to {tuned.after:.1f} dB on {tuned.held_out} held-out "
        f"sample{'s' * (tuned.held_out != 1)}, with {tuned.share_16bit:.1%} of the MACs in 16-bit."
    )
    output.say(f"Wrote {tuning.model.path} for {tuning.target}")
    if tuning.files:
        output.say(f"For the vendor's mapper: {', '.join(str(file) for file in tuning.files)}")


def _row(step: Step) -> tuple[str, ...]:
    if step.after is None:
        return step.name, "skipped", step.detail, "", ""
    return step.name, "kept" if step.kept else "dropped", step.detail, f"{step.gain:+.2f}", f"{step.after:.1f}"
