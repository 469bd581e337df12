"""An edit of the `.quantization.cfg` that RKNN's `hybrid_quantization_step1` wrote."""

import re
import statistics
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from ruyi.engine.mapper.recipes.decisions import Decisions, Draft, Range
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.files import read_text
from ruyi.engine.support.phrases import phrase

_LAYERS, _TENSORS = "custom_quantize_layers", "quantize_parameters"
_FUSION = re.compile(r"(_mm|_conv|_add|_sw|_rs|-rs)+$")
"""What RKNN puts after a tensor's name for a step that it has made of that tensor's layer."""
_MOST_MISMATCH = 2.5
_WHICH = "Give the .quantization.cfg that hybrid_quantization_step1 wrote for this model."


def for_rknn(decisions: Decisions, path: Path) -> Draft:
    content = _read(path)
    tensors, custom, known = content[_TENSORS], content[_LAYERS], decisions.source.graph.names
    stems = {name: name if name in known else _FUSION.sub("", name) for name in tensors}
    if 4 * sum(stem in known for stem in stems.values()) <= len(stems):
        raise RuyiError(f"few of its tensors are those of {decisions.source.name}", _WHICH, path)
    wider, missing = {}, []
    for layer in (layer for layer in decisions.layers if layer.on_npu != "int8"):
        names = [name for name, stem in stems.items() if stem in layer.outputs]
        beyond_half = any(_reach(tensors[name]) > float(np.finfo(np.float16).max) for name in names)
        if names:
            wider[layer.name] = "int16" if layer.on_npu == "int16" or beyond_half else "float16"
            custom.update(dict.fromkeys(names, wider[layer.name]))
        else:
            missing.append(layer.name)
    problems = []
    if missing:
        message = phrase("it has no tensor for {0} of the layers to widen, '{1}' the first", len(missing), missing[0])
        hint = phrase("RKNN has fused or renamed them. Check their neighbours in its accuracy analysis.")
        problems.append(Problem("warning", message, hint, path, cause="not-widened"))
    ranges = {
        name: found
        for name, found in decisions.ranges_before_clamps().items()
        if found.bits == 8 and name not in custom and _has_one_range(tensors.get(name))
    }
    if not 1 / _MOST_MISMATCH < (ratio := _width_ratio(ranges, tensors)) < _MOST_MISMATCH:
        message = phrase("Ruyi's ranges are {0:.3g} times as wide as those in it, so they are left out", ratio)
        hint = phrase("Check that both were given the same mean, scale and kind of samples.")
        problems.append(Problem("warning", message, hint, path, cause="other-calibration"))
        ranges = {}
    for name, found in ranges.items():
        # The toolkit works out the scale again, and refuses an edited one.
        tensors[name] = tensors[name] | {"min": [found.low], "max": [found.high]}
    return Draft(yaml.safe_dump(content, sort_keys=False), wider, len(ranges), tuple(problems))


def _read(path: Path) -> dict[str, Any]:
    try:
        content = yaml.safe_load(read_text(path))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise RuyiError("this is not valid YAML", _WHICH, path, mark and mark.line + 1) from None
    if not isinstance(content, dict) or not isinstance(content.get(_TENSORS), dict):
        raise RuyiError(f"it has no {_TENSORS}", _WHICH, path)
    if not isinstance(custom := content.get(_LAYERS) or {}, dict):
        raise RuyiError(f"its {_LAYERS} is not a mapping", "Write each line as NAME: float16, with the space.", path)
    # A name such as 758 is a number to YAML once its quotes are lost.
    sections = {_LAYERS: custom, _TENSORS: content[_TENSORS]}
    return content | {key: {str(name): entry for name, entry in found.items()} for key, found in sections.items()}


def _numbers(entry: object, key: str) -> list[float]:
    found = entry.get(key) if isinstance(entry, dict) else None
    return [value for value in found if isinstance(value, int | float)] if isinstance(found, list) else []


def _reach(entry: object) -> float:
    return max(map(abs, (*_numbers(entry, "ori_min"), *_numbers(entry, "ori_max"))), default=0.0)


def _has_one_range(entry: object) -> bool:
    """The model's own inputs and outputs are listed as float32, and are left as they are."""
    is_narrow = isinstance(entry, dict) and entry.get("dtype") in ("int8", "uint8")
    return is_narrow and len(_numbers(entry, "min")) == len(_numbers(entry, "max")) == 1


def _width_ratio(ranges: Mapping[str, Range], tensors: Mapping[str, Any]) -> float:
    widths = {name: _numbers(tensors[name], "max")[0] - _numbers(tensors[name], "min")[0] for name in ranges}
    ratios = [(ranges[name].high - ranges[name].low) / width for name, width in widths.items() if width > 0]
    return statistics.median(ratios or [1.0])
