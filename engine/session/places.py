"""How the user names a layer, or part of a tensor, in words that outlast a rebuild of the model."""

import re
from collections import Counter
from functools import lru_cache

from ruyi.engine.graph import Graph, Shape, format_shape
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.phrases import phrase

Index = tuple[int | slice, ...]

_NUMBER = r"\s*(-?[0-9]{1,12})?\s*"
_PART = re.compile(rf"{_NUMBER}(:{_NUMBER}(?::{_NUMBER})?)?")
_HOW = phrase("Write an index as NumPy does, such as [0, 2:5, :, 3] or [..., 3].")


@lru_cache(maxsize=8)
def layer_keys(graph: Graph) -> dict[str, int]:
    """Key -> layer, in running order. A key is the layer's name, numbered from the second layer that bears it."""
    seen, keys = Counter[str](), dict[str, int]()
    for layer in layers_of(graph).layers:
        key = layer.name
        while key in keys:
            seen[layer.name] += 1
            key = f"{layer.name} ({seen[layer.name] + 1})"
        keys[key] = layer.index
    return keys


def layer_key(graph: Graph, layer: int) -> str:
    return list(layer_keys(graph))[layer]


def parse_index(text: str, shape: Shape) -> Index:
    """One entry for each axis. No text is the whole tensor."""
    inner = text.strip().removeprefix("[").removesuffix("]").strip().removesuffix(",")
    parts = [part.strip() for part in inner.split(",")] if inner else []
    if "..." in parts:
        place = parts.index("...")
        parts[place : place + 1] = [":"] * (len(shape) - len(parts) + 1)
    if len(parts) > len(shape):
        raise RuyiError(f"[{inner}] has {len(parts)} axes, but the tensor is {format_shape(shape)}", _HOW)
    parts += [":"] * (len(shape) - len(parts))
    return tuple(_axis_index(part, axis, shape) for axis, part in enumerate(parts))


def _axis_index(part: str, axis: int, shape: Shape) -> int | slice:
    match = _PART.fullmatch(part)
    if not part or match is None or (match[4] and not int(match[4])):
        raise RuyiError(f"'{part}' is not an index", _HOW)
    start, stop, step = (None if match[group] is None else int(match[group]) for group in (1, 3, 4))
    index = start if start is not None and not match[2] else slice(start, stop, step)
    length = shape[axis]
    if not (-length <= index < length if isinstance(index, int) else range(length)[index] or not length):
        raise RuyiError(f"{part} is outside axis {axis} of {format_shape(shape)}", "Indices count from 0.")
    return index
