"""`ruyi edgetpu`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from ruyi.arguments import Options, project_from
from ruyi.cli import options, output
from ruyi.engine.formats.dumps import write_dump
from ruyi.engine.formats.edgetpu import (
    Addresses,
    Executable,
    Package,
    compiled_of,
    cpu_ops,
    device_nodes,
    link,
    read_packages,
)
from ruyi.engine.formats.edgetpu.buffers import captured_trace, device_inputs, find_layer
from ruyi.engine.formats.edgetpu.export import Linked, describe_executable, export_packages
from ruyi.engine.formats.edgetpu.linking import parse_address
from ruyi.engine.formats.edgetpu.package import DeviceLayer
from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.formats.load import load_model
from ruyi.engine.graph import Model, format_shape
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.mapper.edgetpu import cpu_fallback
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import write_bytes
from ruyi.engine.support.names import file_safe, short_labels
from ruyi.results.records import problem_record


def _option(metavar: str, panel: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, rich_help_panel=panel, help=text)


_LINK, _BUFFERS = "Linking", "Device buffers"
_EACH = "A layer's name or position, and an address for each batch item. May be repeated."


def edgetpu(
    path: options.ModelPath,
    twin: Annotated[Path | None, typer.Option(help="The uncompiled model: list where each layer runs.")] = None,
    beside: Annotated[Path | None, typer.Option(help="Another compiled model: do the two share a cache?")] = None,
    export: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write chunks, parameters, package.json and package.h.")
    ] = None,
    op: Annotated[int, typer.Option(min=0, help="Of several compiled ops, the one to link or to exchange with.")] = 0,
    parameters: Annotated[str | None, _option("ADDRESS", _LINK, "Where the parameters are.")] = None,
    cached_parameters: Annotated[
        str | None, _option("ADDRESS", _LINK, "Where the caching executable's own are; by default --parameters.")
    ] = None,
    scratch: Annotated[str | None, _option("ADDRESS", _LINK, "Where the scratch is.")] = None,
    input_address: Annotated[list[str] | None, _option("LAYER=ADDRESS,...", _LINK, _EACH)] = None,
    output_address: Annotated[list[str] | None, _option("LAYER=ADDRESS,...", _LINK, _EACH)] = None,
    captured: Annotated[list[str] | None, _option("LAYER=FILE", _BUFFERS, "A raw output. May be repeated.")] = None,
    dump: Annotated[Path | None, _option("DIR", _BUFFERS, "Write the captured outputs here as tensors.")] = None,
    sample: Annotated[Path | None, _option("X", _BUFFERS, "One sample, in any form.", "--input", "-i")] = None,
    prepare: Annotated[Path | None, _option("DIR", _BUFFERS, "Write the sample here as the device takes it.")] = None,
    order: options.Order = None,
    mean: options.Mean = None,
    scale: options.Scale = None,
    resize: options.Resize = None,
    as_json: options.Json = False,
) -> None:
    """Show, link and export a model compiled for the Edge TPU, and convert its device buffers."""
    for pair, first, second in (("--captured and --dump", captured, dump), ("--input and --prepare", sample, prepare)):
        if (first is None) != (second is None):
            raise RuyiError(f"{pair} go together", "Give both.")
    image = Options(order=order, mean=mean, scale=scale, resize=resize)
    session = Session.open(project_from(path, None, sample, image))
    model = next(filter(None, (compiled_of(side.model) for side in session.sides[::-1])), session.reference.model)
    packages = read_packages(model)
    if op >= len(packages):
        raise RuyiError(f"--op is {op}, but it has {len(packages)} compiled ops", "Count from 0.", model.path)
    package, main = packages[op], packages[op].main
    uncompiled = load_model(twin) if twin else None
    facts: dict[str, Any] = {"placement": _placement(model, uncompiled)} if uncompiled else {}
    if beside:
        facts["shares_token"] = package.shares_token(read_packages(load_model(beside))[0])
    linked: Linked = {}
    if parameters or cached_parameters or scratch or input_address or output_address:
        inputs, outputs = _by_layer(main.inputs, input_address), _by_layer(main.outputs, output_address)
        addresses = Addresses(_address(parameters), _address(scratch), inputs, outputs)
        caching = replace(addresses, parameters=_address(cached_parameters or parameters))
        linked = {
            executable: link(executable, caching if executable.type == "PARAMETER_CACHING" else addresses, model.path)
            for executable in package.executables
        }
    written: list[Path] = []
    if captured and dump:
        files = {key: Path(file) for key, _, file in (text.rpartition("=") for text in captured)}
        write_dump(captured_trace(model, package, files), dump)
        written.append(dump)
    if prepare:
        written += _prepare(model, session.samples, package, prepare)
    if export:
        written += export_packages(packages, export, Path(model.name).stem, linked)
    problems = cpu_fallback(model)
    if as_json:
        records = [problem_record(problem, model.graph) for problem in problems]
        output.print_json({**_record(model, packages, linked), **facts, "files": written, "problems": records})
        return
    _print(model, packages, facts)
    for problem in problems:
        output.say(f"{problem.severity}: {problem}", output.STYLES[problem.severity])
    if linked:
        output.say("Every field is linked." + ("" if export else " Add --export DIR to write the chunks."))
    for file in written:
        output.say(f"Wrote {file}")


def _address(text: str | None) -> int | None:
    return None if text is None else parse_address(text)


def _by_layer(layers: Sequence[DeviceLayer], given: Sequence[str] | None) -> dict[str, list[int]]:
    parts = (text.rpartition("=") for text in given or ())
    return {find_layer(layers, key).name: [*map(parse_address, values.split(","))] for key, _, values in parts}


def _placement(model: Model, twin: Model) -> list[dict[str, str]]:
    on_device = device_nodes(model, twin)
    return [
        {"name": layer.name, "op": layer.op, "device": "edgetpu" if layer.node in on_device else "cpu"}
        for layer in layers_of(twin.graph).layers
    ]


def _prepare(model: Model, samples: SampleSet | None, package: Package, folder: Path) -> list[Path]:
    if samples is None or len(samples) != 1:
        raise RuyiError(f"--input holds {len(samples or ())} samples", "Give just one.")
    output.tell_preprocessing(samples)
    buffers = device_inputs(model, package, samples.read(0).inputs(model))
    files = {folder / f"input{slot}_{file_safe(name)}.bin": data for slot, (name, data) in enumerate(buffers.items())}
    for file, data in files.items():
        write_bytes(file, data)
    return list(files)


def _record(model: Model, packages: Sequence[Package], linked: Linked) -> dict[str, Any]:
    return {
        "cpu_ops": cpu_ops(model),
        "executables": [
            describe_executable(executable, linked.get(executable, ())) | {"node": package.node}
            for package in packages
            for executable in package.executables
        ],
        "min_runtime_version": max(package.min_runtime_version for package in packages),
        "cached_parameter_bytes": sum(package.cached_bytes for package in packages),
        "streamed_parameter_bytes": sum(package.streamed_bytes for package in packages),
    }


def _print(model: Model, packages: Sequence[Package], facts: dict[str, Any]) -> None:
    for package in packages:
        output.say(f"{model.name}, node {package.node}: needs runtime {package.min_runtime_version} or later", "bold")
        titles = ("executable", "caching token", "chunks", "instruction bytes", "fields", "parameters", "scratch")
        output.print_table(titles, map(_row, package.executables), text_columns=2)
        for role, layers in (("input", package.main.inputs), ("output", package.main.outputs)):
            for position, layer in enumerate(layers):
                form = f"{format_shape(layer.shape)} {layer.data_type.name} in {layer.size_bytes:,} bytes"
                output.say(f"{role} {position}  {layer.name}: {form}")
        output.say(f"Parameters: {package.cached_bytes:,} bytes cached, {package.streamed_bytes:,} sent on every run.")
    if "shares_token" in facts:
        verdict = "share a caching token" if facts["shares_token"] else "share no token, so each evicts the other"
        output.say(f"The two models {verdict}.")
    if "placement" in facts:
        placed = zip(facts["placement"], short_labels([layer["name"] for layer in facts["placement"]]), strict=True)
        rows = ([layer["device"], layer["op"], label] for layer, label in placed)
        output.print_table(("runs on", "op", "layer"), rows, text_columns=3)
    if not cpu_ops(model):
        output.say("Every op runs on the Edge TPU.")


def _row(executable: Executable) -> list[str]:
    chunks = executable.chunks
    sizes = (len(chunks), sum(len(chunk.data) for chunk in chunks), sum(len(chunk.fields) for chunk in chunks))
    figures = (*sizes, len(executable.parameters), executable.scratch_bytes)
    return [executable.type, f"{executable.caching_token:#018x}", *(f"{figure:,}" for figure in figures)]
