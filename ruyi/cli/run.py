"""`ruyi run`."""

from collections import deque
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, cast

import numpy as np
import typer

from ruyi.arguments import Options, project_from
from ruyi.cli import options, output
from ruyi.engine.formats.dumps.writer import sample_folder_name, write_dumps
from ruyi.engine.formats.labels import label_of
from ruyi.engine.graph import format_shape
from ruyi.engine.interpreter import Blob, Trace
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.progress import Progress
from ruyi.results.records import problem_record, tensor_record

_TOP = 5


class DumpFormat(StrEnum):
    npy = "npy"
    nnie = "nnie"


@options.with_feed
def run(
    path: options.ModelPath,
    inputs: options.Inputs = None,
    dump: Annotated[
        Path | None, typer.Option(help="Write every tensor here; several samples get a folder each.")
    ] = None,
    dump_format: Annotated[DumpFormat, typer.Option(case_sensitive=False)] = DumpFormat.npy,
    order: options.Order = None,
    mean: options.Mean = None,
    scale: options.Scale = None,
    resize: options.Resize = None,
    weights: options.Weights = None,
    input_shapes: options.InputShapes = None,
    signature: options.Signature = None,
    labels: options.Labels = None,
    runner: options.RunnerName = None,
    profile: options.ProfileName = None,
    threads: options.Threads = 1,
    trusted: options.Trust = False,
    as_json: options.Json = False,
    **feed: Any,
) -> None:
    """Run a model and print its outputs."""
    given = Options(
        order=order,
        mean=mean,
        scale=scale,
        resize=resize,
        weights=weights,
        input_shape=input_shapes,
        signature=signature,
        trust=trusted,
        labels=labels,
        runner=runner,
        profile=profile,
    ) | cast(Options, feed)
    project = project_from(path, None, inputs, given)
    session = Session.open(project, threads=threads)
    samples = session.runnable_samples()
    output.tell_preprocessing(samples)
    skipped: list[Problem] = []
    records: list[dict[str, Any]] = []
    lines = []

    def runs(progress: Progress) -> Iterator[tuple[str, Trace]]:
        for number, stimulus in enumerate(samples.readable(skipped, "Running", progress)):
            trace = session.reference.run(stimulus)
            yield "" if len(samples) == 1 else sample_folder_name(number, stimulus.name), trace
            for blob in trace.outputs:
                if as_json:
                    record = {**tensor_record(blob.tensor), "shape": blob.shape}
                    records.append({**record, "sample": stimulus.name, "values": blob.real})
                else:
                    lines.append(f"{stimulus.name}: {_summary(blob, session.labels)}")

    with output.progress_bar() as progress:
        if dump is None:
            deque(runs(progress), maxlen=0)
        else:
            write_dumps(runs(progress), dump, dump_format.value, progress)
    problems = list(dict.fromkeys([*session.problems, *skipped]))
    output.tell_problems(problems)
    if as_json:
        output.print_json({"outputs": records, "dump": dump, "problems": [*map(problem_record, problems)]})
    else:
        output.say("\n".join([*lines, *([f"Wrote every tensor to {dump}"] if dump else [])]))


def _summary(blob: Blob, labels: tuple[str, ...]) -> str:
    values, head = blob.real, f"{blob.name} {format_shape(blob.shape)} {blob.tensor.type_name}"
    if not values.size:
        return f"{head}, empty"
    flat = values.reshape(-1)
    if values.size == max(values.shape, default=1):
        names = labels if len(labels) == flat.size else ()
        best = np.argsort(-flat, kind="stable")[:_TOP]
        return f"{head}, highest: " + ", ".join(f"{label_of(names, int(index))} = {flat[index]:.4g}" for index in best)
    with np.errstate(all="ignore"):
        return f"{head}, from {flat.min():.4g} to {flat.max():.4g}, mean {flat.mean():.4g}"
