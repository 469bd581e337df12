"""`ruyi map`."""

from dataclasses import asdict, replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ruyi.cli import options, output
from ruyi.engine.mapper.job import PRECISIONS, LayerOverride, MapOptions
from ruyi.engine.project.building import project_target
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import RuyiError


class MethodChoice(StrEnum):
    minmax = "minmax"
    percentile = "percentile"
    mse = "mse"
    kl = "kl"


def map_command(
    path: Annotated[
        Path, typer.Argument(metavar="MODEL|CFG", help="A float model, an NNIE .cfg, or a project folder.")
    ],
    calibration: options.Calibration = None,
    target: options.TargetName = None,
    destination: Annotated[Path | None, typer.Option("--output", "-o", help="The file to write.")] = None,
    method: Annotated[MethodChoice | None, typer.Option(help="How ranges are chosen.", case_sensitive=False)] = None,
    per_tensor: Annotated[bool, typer.Option("--per-tensor", help="One weight scale for each layer.")] = False,
    layers: Annotated[
        list[str] | None, typer.Option("--layer", metavar="NAME=int16|float", help="Keep one layer more precise.")
    ] = None,
    mark: Annotated[
        bool, typer.Option("--mark", help="Only write a prototxt with unsupported layers made Custom.")
    ] = False,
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
    """Quantize a float model for a target."""
    image = options.image_options(order, mean, scale, resize)
    project = options.project_from(
        path,
        calibration=calibration,
        image=image,
        input_shapes=input_shapes,
        weights=weights,
        target=target,
        scheduler=scheduler,
        trusted=trusted,
    )
    chosen = _map_options(project.map_options, method, per_tensor, layers or [])
    session = Session.open(replace(project, candidate=None, map_options=chosen))
    if mark:
        _mark(session, destination, as_json)
        return
    build = session.build()
    destination = destination or build.default_destination()
    if project.config is None:
        output.tell_preprocessing(build.calibration)
    with output.working() as progress:
        outcome = build.run(progress, destination)
    output.tell_problems([*project.problems, *outcome.problems])
    written = outcome.model.path if outcome.model else None
    if as_json:
        output.print_json(
            {
                "output": written,
                "target": build.target.name,
                "segments": [asdict(segment) for segment in outcome.segments],
                "problems": [output.problem_record(problem) for problem in outcome.problems],
            }
        )
    elif written is None:
        output.say(f"The network fits {build.target.name}. The .cfg asks only for this check, so nothing was written.")
    else:
        for number, segment in enumerate(outcome.segments if len(outcome.segments) > 1 else ()):
            output.say(
                f"segment {number} on {segment.device}: {len(segment.layers)} layers, to {', '.join(segment.outputs)}"
            )
        output.say(f"Wrote {written} for {build.target.name} ({written.stat().st_size:,} bytes)")


def _map_options(base: MapOptions, method: MethodChoice | None, per_tensor: bool, layers: list[str]) -> MapOptions:
    overrides = dict(base.overrides)
    for text in layers:
        name, _, word = text.rpartition("=")
        precision = next((precision for precision in PRECISIONS if precision == word.strip().lower()), None)
        if not name or precision is None:
            raise RuyiError(f"--layer is '{text}'", f"Give a layer's name, = and one of {', '.join(PRECISIONS)}.")
        overrides[name] = replace(overrides.get(name, LayerOverride()), precision=precision)
    per_channel = base.per_channel and not per_tensor
    return replace(base, method=method.value if method else base.method, per_channel=per_channel, overrides=overrides)


def _mark(session: Session, destination: Path | None, as_json: bool) -> None:
    from ruyi.engine.mapper.nnie.mark import mark_prototxt
    from ruyi.engine.support.files import write_text

    model, target = session.reference.model, project_target(session.project)
    if model.format != "caffe" or model.path is None or target.family != "nnie":
        raise RuyiError("--mark is for a prototxt and an NNIE target", "Add --target hi3559a, for example.", model.path)
    destination = destination or Path(f"{model.path.stem}_marked.prototxt")
    write_text(destination, mark_prototxt(model.path, target))
    if as_json:
        output.print_json({"output": destination, "target": target.name, "segments": [], "problems": []})
    else:
        output.say(f"Wrote {destination}")
