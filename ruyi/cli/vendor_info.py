"""`ruyi info` for the vendor's own files: a `.wk`, and a RuyiStudio project."""

from dataclasses import asdict
from typing import Any

from ruyi.cli import output
from ruyi.engine.formats.nnie.wk import Wk, WkNode
from ruyi.engine.graph import format_shape
from ruyi.engine.mapper.target import load_target
from ruyi.engine.project.studio import StudioImport
from ruyi.engine.support.errors import Problem
from ruyi.results.records import problem_record


def describe_wk(wk: Wk, target: str | None, as_json: bool) -> None:
    problems = [*wk.problems, *(_refusals(wk, target) if target else ())]
    if as_json:
        output.print_json({**_wk_record(wk), "problems": [problem_record(problem) for problem in problems]})
        return
    output.say(f"{wk.path.name}: wk, NNIE {wk.nnie_version or 'of unknown version'}, {len(wk.layers)} layers", "bold")
    runs_on = "the vendor's functional simulator only" if wk.functional else ", ".join(wk.chips) or "not stated"
    for title, text in (
        ("checksum", "correct" if wk.crc_ok else "WRONG"),
        ("runs on", runs_on),
        ("mapper", f"{wk.mapper_version or 'not stated'}, built {wk.mapper_build}"),
        ("temp buffer", f"{wk.temp_buffer_bytes:,} bytes, rows aligned to {wk.alignment}"),
    ):
        output.say(f"{title:13}{text}")
    for number, segment in enumerate(wk.segments):
        output.say(f"segment {number}    {segment.kind}")
        for role, nodes in (("input", segment.inputs), ("output", segment.outputs)):
            for node in nodes:
                output.say(f"  {role:11}{node.name}: {format_shape(node.shape)} {node.blob_type}")
    if wk.layers:
        output.say()
        rows = (
            [
                *(f"{row.segment}/{row.id}", row.type_name, format_shape(row.shape)),
                *(f"{number:,}" for number in (row.value_bytes, row.stride, row.delta)),
                *(f"{number:,}" if row.size else "" for number in (row.offset, row.size)),
            ]
            for row in wk.layers
        )
        titles = ["segment/id", "type", "output", "bytes a value", "stride", "delta", "offset", "size"]
        output.print_table(titles, rows, text_columns=3)
    output.say_problems(problems, target)


def _refusals(wk: Wk, name: str) -> list[Problem]:
    target = load_target(name)
    own, hint = target.settings.get("nnie_version"), "Compile it again with the vendor's mapper for that chip."
    if target.name in wk.chips:
        return []
    if own is None:
        message, hint = f"{target.name} is not an NNIE chip", "Give the source model instead."
    elif wk.functional:
        message, hint = "it is for the functional simulator, and no chip loads it", "Set [is_simulation] to 0."
    elif not wk.nnie_version:
        return [Problem("warning", "it does not say which NNIE it is for", path=wk.path, cause="nnie-version")]
    else:
        message = f"it is for NNIE {wk.nnie_version}, and {target.name} has NNIE {own}"
    return [Problem("error", message, hint, wk.path, cause="nnie-version")]


def _node_record(node: WkNode) -> dict[str, Any]:
    is_picture = node.blob_type.startswith(("U8", "YVU"))
    return {"name": node.name, "shape": node.shape, "dtype": "uint8" if is_picture else "int32", "type": node.blob_type}


def _wk_record(wk: Wk) -> dict[str, Any]:
    written = {node.name for segment in wk.segments for node in segment.outputs}
    read = {node.name for segment in wk.segments[1:] for node in segment.inputs}
    inputs = dict.fromkeys(node for segment in wk.segments for node in segment.inputs)
    return {
        "format": "wk",
        "inputs": [_node_record(node) for node in inputs if node in wk.segments[0].inputs or node.name not in written],
        "outputs": [_node_record(node) for part in wk.segments for node in part.outputs if node.name not in read],
        "nodes": [
            {
                "name": f"seg{layer.segment}_layer{layer.id}",
                "op": layer.type_name,
                **{key: getattr(layer, key) for key in ("shape", "value_bytes", "stride", "delta", "size")},
                "offset": layer.offset if layer.size else None,
            }
            for layer in wk.layers
        ],
        "segments": [
            {
                "inputs": [_node_record(node) for node in segment.inputs],
                "outputs": [_node_record(node) for node in segment.outputs],
                "net_type": segment.net_type,
                "roi_layers": segment.roi_layers,
            }
            for segment in wk.segments
        ],
        "temp_buffer_bytes": wk.temp_buffer_bytes,
        "crc_ok": wk.crc_ok,
        "functional": wk.functional,
        "nnie_version": wk.nnie_version or None,
        "mapper_version": wk.mapper_version or None,
        "chips": wk.chips,
    }


def studio_records(found: StudioImport) -> list[dict[str, Any]]:
    return [asdict(item) for item in found.items]


def print_studio(found: StudioImport) -> None:
    output.say(f"{found.folder}: a RuyiStudio project", "bold")
    rows = [[item.status, item.what, item.name, item.remark] for item in found.items]
    levels = ["ok" if item.status == "found" else "warning" for item in found.items]
    output.print_table(["", "what", "file", ""], rows, text_columns=4, levels=levels)
    output.say()
