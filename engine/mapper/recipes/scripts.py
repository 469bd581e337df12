"""Recipes for the tools that take their settings as Python calls: onnxruntime and esp-ppq."""

from collections.abc import Iterable, Mapping
from string import Template

from ruyi.engine.formats.onnx.reader import nodes_by_name
from ruyi.engine.mapper.recipes.decisions import Decisions, Draft
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.shipped import resource


def for_onnxruntime(decisions: Decisions) -> Draft:
    """Layers go by their outputs, since a node's name may be missing or repeated, and fusions change it."""
    layers, ranges = decisions.layers, decisions.ranges_before_clamps()
    quantized = [layer for layer in layers if layer.multiplies and layer.precision != "float"]
    unrounded = {layer.op for layer in quantized} - {layer.op for layer in quantized if not layer.unrounded}
    if "MatMul" in unrounded and not any(layer.op == "Gemm" for layer in quantized):
        unrounded.add("Gemm")  # Its pre-processing makes one of a MatMul and its bias.
    text = _filled(
        "onnxruntime",
        layers=_table({name: layer.precision for layer in layers for name in layer.outputs}),
        ranges=_table({name: (found.dtype, found.scale, found.zero_point) for name, found in ranges.items()}),
        per_channel=repr(decisions.per_channel),
        unsigned=repr(any(found.dtype.startswith("u") for found in ranges.values())),
        unrounded=ascii(sorted(unrounded)),
    )
    return Draft(text, {layer.name: layer.precision for layer in layers if layer.precision != "int8"}, len(ranges))


def for_esp_ppq(decisions: Decisions) -> Draft:
    nodes = nodes_by_name(decisions.source)
    wanted = [layer.name for layer in decisions.layers if layer.on_npu != "int8"]
    named = [name for name in wanted if name in nodes and nodes[name].name]
    problems = [Problem("note", phrase("esp-ppq takes no ranges, and the recipe gives 16 bits in place of float"))]
    if nameless := [name for name in wanted if name not in named]:
        message = phrase("{0} layers, '{1}' the first, have no name and stay in 8 bits", len(nameless), nameless[0])
        hint = phrase("Give the model's nodes names, and export the recipe again.")
        problems.append(Problem("warning", message, hint, decisions.source.path, cause="not-widened"))
    text = _filled("esp_ppq", layers=_lines("[]", map(ascii, named)))
    return Draft(text, dict.fromkeys(named, "int16"), 0, tuple(problems))


def _filled(name: str, **literals: str) -> str:
    return Template(resource("recipes", f"{name}.txt").read_text("utf-8")).substitute(literals)


def _table(entries: Mapping[str, object]) -> str:
    return _lines("{}", (f"{name!a}: {value!a}" for name, value in entries.items()))


def _lines(brackets: str, entries: Iterable[str]) -> str:
    return "\n".join([brackets[0], *(f"    {entry}," for entry in entries), brackets[1]])
