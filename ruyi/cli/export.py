"""`ruyi export`."""

from collections import Counter
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from ruyi.arguments import Options, project_from
from ruyi.cli import options, output
from ruyi.engine.formats.c_array import (
    HEADER_SUFFIXES,
    SOURCE_SUFFIXES,
    array_name,
    c_identifier,
    tflite_bytes,
    write_c_array,
)
from ruyi.engine.formats.save import require_suffix, save_model
from ruyi.engine.formats.tflite import serialize_tflite
from ruyi.engine.graph import Model, format_shape
from ruyi.engine.interpreter.arena import best_plan
from ruyi.engine.mapper.micro import check_micro, resolver_code, with_offline_plan
from ruyi.engine.mapper.micro.probe import write_probe
from ruyi.engine.mapper.recipes.tools import TOOLS
from ruyi.engine.session.session import Session
from ruyi.engine.simulator.sdk.library import write_sdk
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import write_text
from ruyi.results.records import problem_record


class Product(StrEnum):
    c_array = "c-array"
    resolver = "resolver"
    plan = "plan"
    probe = "probe"
    caffe = "caffe"
    sdk = "sdk"
    recipe = "recipe"


_ENDINGS = {Product.c_array: "_model_data.cc", Product.resolver: "_op_resolver.h", Product.plan: "_planned.tflite"}


def export(
    product: Annotated[
        Product,
        typer.Argument(
            metavar="|".join(Product),
            case_sensitive=False,
            help="For TFLite Micro: the model as a C array, the C++ that registers its ops, the model with a smaller "
            "arena, or a probe of each layer. For NNIE: a Caffe net for the vendor's mapper, or the simulator's C "
            "library. For another tool's quantizer: a recipe of precisions and ranges.",
        ),
    ],
    path: Annotated[
        Path | None, typer.Argument(metavar="[MODEL]", help="A model file or a project. The sdk needs none.")
    ] = None,
    destination: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The file or folder to write; by default one in the current folder."),
    ] = None,
    name: Annotated[str | None, typer.Option(help="The C array's name; by default g_<model>_model_data.")] = None,
    inputs: options.Inputs = None,
    target: Annotated[
        str | None, typer.Option(help="For caffe: the NNIE chip. For recipe: what the model is mapped to.")
    ] = None,
    tool: Annotated[
        str | None, typer.Option("--for", metavar="TOOL", help=f"For recipe: one of {', '.join(TOOLS)}.")
    ] = None,
    candidate: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For recipe: the mapped or tuned model that has the decisions.")
    ] = None,
    cfg: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For an RKNN recipe: the .quantization.cfg to start from.")
    ] = None,
    calibration: options.Calibration = None,
    standard: Annotated[
        bool,
        typer.Option("--standard-layers", help="For caffe: no DepthwiseConv or Upsample, so that OpenCV reads it."),
    ] = False,
    order: options.Order = None,
    mean: options.Mean = None,
    scale: options.Scale = None,
    resize: options.Resize = None,
    weights: options.Weights = None,
    input_shapes: options.InputShapes = None,
    signature: options.Signature = None,
    as_json: options.Json = False,
) -> None:
    """Write what a board's program or firmware needs, or a recipe for another quantizer."""
    if product is Product.sdk:
        if path is not None:
            raise RuyiError("the sdk is the same for every model", "Leave the model out, and name a folder with -o.")
        _export_sdk(destination or Path("ruyi_sdk"), as_json)
    elif path is None:
        raise RuyiError(f"`ruyi export {product}` needs a model", "Name its file, or a project.")
    else:
        given = Options(
            order=order,
            mean=mean,
            scale=scale,
            resize=resize,
            weights=weights,
            input_shape=input_shapes,
            signature=signature,
        )
        given |= Options(calibration=calibration, target=target if product is Product.recipe else None)
        session = Session.open(project_from(path, candidate, inputs, given))
        if product is Product.recipe:
            _export_recipe(session, tool, destination, cfg, as_json)
        elif product is Product.caffe:
            _export_caffe(session, target, destination, standard, as_json)
        elif product is Product.probe:
            _export_probe(session, destination, as_json)
        else:
            _export_for_micro(product, session.sides[-1].model, destination, name, as_json)


def _export_caffe(session: Session, chip: str | None, folder: Path | None, standard: bool, as_json: bool) -> None:
    from ruyi.engine.session.exporting import export_as_caffe

    folder = folder or Path(f"{Path(session.reference.model.name).stem}_caffe")
    with output.progress_bar() as progress:
        done = export_as_caffe(session, folder, progress, chip, standard=standard)
    output.tell_problems(done.problems)
    if as_json:
        problems = [problem_record(problem) for problem in done.problems]
        output.print_json({"output": folder, **asdict(done), "problems": problems})
        return
    output.say(f"Wrote {', '.join(file.name for file in done.files)} to {folder}")
    for blob in done.outputs:
        output.say(f"output {blob.name}: {format_shape(blob.shape)}")
    if done.left_out:
        output.say(f"Left out: {len(done.left_out)} layers, from {done.left_out[0]} on.")
    output.say(f"Checked against the model: the largest difference is {done.difference:.1g} of an output's range.")


def _export_recipe(session: Session, name: str | None, file: Path | None, cfg: Path | None, as_json: bool) -> None:
    from ruyi.engine.session.recipes import export_recipe

    if (tool := TOOLS.get((name or "").strip().lower())) is None:
        cause = f"--for is '{name}'" if name else "a recipe is for one tool"
        raise RuyiError(cause, f"Give --for one of {', '.join(TOOLS)}.")
    with output.progress_bar() as progress:
        done = export_recipe(session, tool, file or Path(tool.file_name(session.reference.model.name)), progress, cfg)
    output.tell_problems(done.problems)
    if as_json:
        facts = {"tool": tool.name, "run_in_tool": tool.proven, "problems": list(map(problem_record, done.problems))}
        output.print_json({"output": done.files[0], **asdict(done), **facts})
        return
    counts = ", ".join(f"{count} layers in {word}" for word, count in Counter(done.wider.values()).items())
    output.say(f"Wrote {' and '.join(map(str, done.files))}: {counts or 'no layer wider'}, {done.ranges} ranges")
    output.say(tool.usage)


def _export_probe(session: Session, folder: Path | None, as_json: bool) -> None:
    with output.progress_bar() as progress:
        session = session.mapped(progress) if session.needs_mapping else session
        model = session.sides[-1].model
        folder = folder or Path(f"{c_identifier(Path(model.name).stem)}_probe")
        files = write_probe(model, folder, session.samples.read(0) if session.samples else None)
    output.tell_problems(problems := check_micro(model))
    if as_json:
        records = [problem_record(problem, model.graph) for problem in problems]
        output.print_json({"output": folder, "files": files, "problems": records})
        return
    output.say(f"Wrote {', '.join(file.name for file in files)} to {folder}")
    output.say("Build them into your firmware, and give `ruyi compare` the model and what the board prints.")


def _export_sdk(folder: Path, as_json: bool) -> None:
    files = write_sdk(folder)
    if as_json:
        output.print_json({"output": folder, "files": files, "problems": []})
    else:
        output.say(f"Wrote {len(files)} files to {folder}. Build your program with them, as in:")
        output.say(f"  cc -g -I {folder / 'include'} main.c {folder / 'src' / '*.c'} -pthread")


def _export_for_micro(
    product: Product, model: Model, destination: Path | None, name: str | None, as_json: bool
) -> None:
    if model.format != "tflite" or model.path is None:
        raise RuyiError("this is not a TFLite model", "Make one with `ruyi map`, and export that.", model.path)
    stem = c_identifier(model.path.stem)
    destination = destination or Path(stem + _ENDINGS[product])
    name = name or array_name(model)
    facts: dict[str, Any] = {}
    files = [destination]
    if product is Product.c_array:
        files = write_c_array(tflite_bytes(model), destination, name)
    elif product is Product.resolver:
        require_suffix(destination, ".h")
        write_text(destination, resolver_code(model, stem))
    else:
        model, facts = _planned(model)
        if destination.suffix.lower() in (*HEADER_SUFFIXES, *SOURCE_SUFFIXES):
            files = write_c_array(serialize_tflite(model), destination, name)
        else:
            save_model(model, destination)
    problems = check_micro(model)
    output.tell_problems(problems)
    if as_json:
        records = [problem_record(problem, model.graph) for problem in problems]
        output.print_json({"output": destination, "files": files, **facts, "problems": records})
        return
    output.say(f"Wrote {' and '.join(map(str, files))}")
    if facts:
        output.say(f"Its arena's head is {facts['best_head']:,} bytes; the lower bound is {facts['lower_bound']:,}.")


def _planned(model: Model) -> tuple[Model, dict[str, Any]]:
    with output.progress_bar() as progress:
        plan = best_plan(model, progress)
    return with_offline_plan(model, plan), {"best_head": plan.head, "lower_bound": plan.lower_bound}
