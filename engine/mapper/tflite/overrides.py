"""Finding the layers that a user's overrides name."""

import difflib
from collections.abc import Iterator

from ruyi.engine.graph import Model, Node
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.mapper.distribution import check_method
from ruyi.engine.mapper.job import PRECISIONS, LayerOverride, MapOptions
from ruyi.engine.support.errors import Problem, RuyiError


def check_options(source: Model, options: MapOptions) -> None:
    check_method(options.method, options.percentile)
    names = {name for node in source.graph.nodes for name in _names(node)}
    problems = []
    for name, override in options.overrides.items():
        check_method(override.method or options.method, options.percentile)
        faults = _faults(name, override) if name in names else [_unknown(source, name, names)]
        problems += [Problem("error", message, hint) for message, hint in faults]
    if len(problems) == 1:
        raise RuyiError(problems[0].message, problems[0].hint, source.path)
    if problems:
        raise RuyiError.from_problems("the layer overrides do not fit the model", problems, source.path)


def needs_histograms(options: MapOptions) -> bool:
    return not {options.method, *(override.method for override in options.overrides.values())} <= {"minmax", None}


def ranged_tensors(source: Model, options: MapOptions) -> frozenset[str]:
    """The outputs that the user gave a range. They must survive, as the range would not fit what they fold into."""
    graph = source.graph
    nodes = (node for node in graph.nodes if override_of(node, options).range)
    tensors = (graph.tensors[tensor] for node in nodes for tensor in node.outputs)
    return frozenset(tensor.name for tensor in tensors if not tensor.internal)


def override_of(node: Node, options: MapOptions) -> LayerOverride:
    """Of layers that were merged into the node, the widest precision and the last method and range count."""
    found = [options.overrides[name] for name in _names(node) if name in options.overrides]
    return LayerOverride(
        max((one.precision for one in found if one.precision), key=PRECISIONS.index, default=None),
        next((one.method for one in reversed(found) if one.method), None),
        next((one.range for one in reversed(found) if one.range), None),
    )


def _names(node: Node) -> tuple[str, ...]:
    return node.name, *node.sources


def _faults(name: str, override: LayerOverride) -> Iterator[tuple[str, str]]:
    if override.precision not in (None, *PRECISIONS):
        yield f"layer '{name}' is given the precision '{override.precision}'", f"Choose {', '.join(PRECISIONS)}."
    try:
        override.check_range(name)
    except RuyiError as error:
        yield error.cause, error.hint


def _unknown(source: Model, name: str, names: set[str]) -> tuple[str, str]:
    close = [layer.name for layer in layers_of(source.graph).layers if layer.label == name]
    close += difflib.get_close_matches(name, sorted(names))
    close += [other for other in sorted(names) if name.casefold() in other.casefold()]
    quoted = " or ".join(f"'{other}'" for other in list(dict.fromkeys(close))[:3])
    return f"there is no layer '{name}'", f"Did you mean {quoted}?" if close else "`ruyi info` lists the layers."
