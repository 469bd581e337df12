"""The files in which toolchains say how they quantized each tensor."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ruyi.engine.formats.dumps.trace import ToolRange
from ruyi.engine.formats.nnie.naming import comparable
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.files import read_text
from ruyi.engine.support.phrases import phrase

_MOST_FILES = 8
Named = Iterator[tuple[str, ToolRange]]


def ranges_near(
    places: list[Path], patterns: tuple[str, ...], read: Callable[[str], Named], problems: list[Problem]
) -> dict[str, tuple[ToolRange, ...]]:
    """By `comparable` name, from every such file in these folders. The dumped values tell which is of this run."""
    found: dict[str, dict[ToolRange, None]] = defaultdict(dict)
    files = [path for place in places for pattern in patterns for path in sorted(place.glob(pattern))]
    for path in files[:_MOST_FILES]:
        try:
            for name, one in read(read_text(path)):
                if 0 < one.step < np.inf:
                    found[comparable(name)][one] = None
        except (RuyiError, ValueError, KeyError, TypeError, IndexError, AttributeError, OverflowError, RecursionError):
            message = phrase("its ranges cannot be read, so Ruyi goes by the dumped values alone")
            problems.append(Problem("warning", message, phrase("Have the toolchain write it again."), path))
    return {name: tuple(ranges) for name, ranges in found.items()}


def rknn_ranges(text: str) -> Named:
    import yaml

    try:
        parameters = yaml.safe_load(text)["quantize_parameters"]
    except yaml.YAMLError as error:
        raise ValueError from error
    for name, given in parameters.items():
        if len(given["scale"]) == 1 and "int" in given["dtype"]:
            yield str(name), _of_type(given["dtype"], given["scale"][0], given["zero_point"][0])


def qualcomm_ranges(text: str) -> Named:
    """The three versions of AIMET's encodings, and the converter's `_net.json`."""
    top = json.loads(text)
    for name, tensor in top.get("graph", {}).get("tensors", {}).items():
        given = tensor.get("quant_params", {}).get("scale_offset", {})
        if given.get("bitwidth"):
            yield name, _with_offset(given["bitwidth"], given["scale"], given["offset"])
    for given in top.get("encodings", ()):
        if np.size(given.get("y_scale", ())) == 1 and given["output_dtype"].removeprefix("u") in {"int8", "int16"}:
            scale, zero_point = (np.ravel(given.get(key, 0))[0] for key in ("y_scale", "y_zero_point"))
            yield given["name"], _of_type(given["output_dtype"], scale, zero_point)
    activations = top.get("activation_encodings", ())
    for given in activations if isinstance(activations, list) else ():
        if len(given.get("scale", ())) == 1:
            yield given["name"], _with_offset(given["bw"], given["scale"][0], given["offset"][0])
    for name, channels in activations.items() if isinstance(activations, dict) else ():
        if len(channels) == 1 and "scale" in (given := channels[0]):
            yield name, _with_offset(given["bitwidth"], given["scale"], given["offset"])


def _of_type(type_name: str, scale: Any, zero_point: Any) -> ToolRange:
    integers, step = np.iinfo(np.dtype(type_name)), float(scale)
    return ToolRange((integers.min - int(zero_point)) * step, (integers.max - int(zero_point)) * step, step)


def _with_offset(bits: Any, scale: Any, offset: Any) -> ToolRange:
    """x = (q + offset) * scale, with q unsigned."""
    step = float(scale)
    return ToolRange(float(offset) * step, (2.0 ** float(bits) - 1 + float(offset)) * step, step)
