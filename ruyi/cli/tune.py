"""`ruyi tune`."""

from pathlib import Path
from typing import Annotated, Any, cast

import typer

from ruyi.api import mapping_session, tune_project
from ruyi.arguments import Options
from ruyi.cli import options, output
from ruyi.engine.analysis.tuning import Goal
from ruyi.engine.session.tuning import tuned_path


@options.with_feed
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
    **feed: Any,
) -> None:
    """Quantize a float model, keeping each change that brings it closer to float on held-out samples."""
    given = Options(
        order=order,
        mean=mean,
        scale=scale,
        resize=resize,
        weights=weights,
        input_shape=input_shapes,
        trust=trusted,
        target=target,
        per_tensor=per_tensor,
        scheduler=scheduler,
    ) | cast(Options, feed)
    session = mapping_session(path, calibration, given)
    if destination is None and session.project.file is None:
        destination = Path(tuned_path(session).name)
    with output.progress_bar() as progress:
        result = tune_project(session, Goal(max_16bit_share, target_sqnr), destination, progress)
    output.show(result, as_json)
    if target_sqnr is not None and result.after < target_sqnr:
        output.fail_if(f"The target of {target_sqnr:g} dB was missed: tuning reached {result.after:.1f} dB.")
