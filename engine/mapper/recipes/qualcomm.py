"""Activation encodings for `--quantization_overrides` of Qualcomm's converters, in AIMET's version 0.6.1."""

import json

from ruyi.engine.mapper.recipes.decisions import Decisions, Draft, Range


def for_qualcomm(decisions: Decisions) -> Draft:
    entries = {name: _encoding(found) for name, found in decisions.ranges.items()}
    ranges = decisions.ranges_before_clamps()
    wider = {}
    for layer in (layer for layer in decisions.layers if layer.on_npu != "int8"):
        wider[layer.name] = "float16" if layer.on_npu == "float" else "int16"
        for name in layer.outputs:
            if layer.on_npu == "float":
                entries[name] = {"bitwidth": 16, "dtype": "float"}
            else:
                entries[name] = _encoding(ranges[name]) if name in ranges else {"bitwidth": 16, "dtype": "int"}
    activations = {name: [entry] for name, entry in entries.items()}
    content = {"activation_encodings": activations, "param_encodings": {}, "version": "0.6.1"}
    return Draft(json.dumps(content, indent=4) + "\n", wider, sum("scale" in entry for entry in entries.values()))


def _encoding(found: Range) -> dict[str, object]:
    """real = (unsigned integer + offset) * scale."""
    return {
        "bitwidth": found.bits,
        "dtype": "int",
        "is_symmetric": str(found.steps_below_zero == 2 ** (found.bits - 1)),
        "max": found.high,
        "min": found.low,
        "offset": -found.steps_below_zero,
        "scale": found.scale,
    }
