"""Quantizing with onnxruntime or NNCF. It imports nothing of Ruyi's, so it can run in another environment.

python peer_quantizers.py TOOL MODEL SAMPLES.npz OUTPUT TAIL_PATTERN [transformer]
"""

import re
import sys
from typing import Any

import numpy as np
import onnx


def _onnxruntime(
    model: onnx.ModelProto, feeds: list[dict[str, Any]], output: str, tail: list[str], transformer: bool
) -> None:
    """With a scale for each channel. Of a transformer, only the matrix products, as its guide advises."""
    from onnxruntime import quantization  # type: ignore[import-untyped, unused-ignore]

    waiting = iter(feeds)
    reader = type("Reader", (quantization.CalibrationDataReader,), {"get_next": lambda _: next(waiting, None)})()
    ops = ["MatMul"] if transformer else None
    quantization.quantize_static(
        model, output, reader, per_channel=True, nodes_to_exclude=tail, op_types_to_quantize=ops
    )


def _nncf(model: onnx.ModelProto, feeds: list[dict[str, Any]], output: str, tail: list[str], transformer: bool) -> None:
    import nncf  # type: ignore[import-not-found, unused-ignore]

    quantized = nncf.quantize(
        model,
        nncf.Dataset(feeds),
        preset=nncf.QuantizationPreset.MIXED,
        subset_size=len(feeds),
        model_type=nncf.ModelType.TRANSFORMER if transformer else None,
        ignored_scope=nncf.IgnoredScope(names=tail, validate=False),
    )
    onnx.save(quantized, output)


def main(tool: str, path: str, samples: str, output: str, pattern: str, *flags: str) -> None:
    model = onnx.load(path)
    if max(entry.version for entry in model.opset_import if not entry.domain) < 13:
        model = onnx.version_converter.convert_version(model, 13)
    with np.load(samples) as archive:
        arrays = dict(archive)
    feeds = [dict(zip(arrays, values, strict=True)) for values in zip(*arrays.values(), strict=True)]
    tail = [node.name for node in model.graph.node if pattern and re.match(pattern, node.name)]
    {"onnxruntime": _onnxruntime, "nncf": _nncf}[tool](model, feeds, output, tail, "transformer" in flags)


if __name__ == "__main__":
    main(*sys.argv[1:])
