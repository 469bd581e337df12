"""One function for each type of ONNX node. Importing this package registers them all."""

from ruyi.engine.formats.onnx.nodes import (
    features,
    fused,
    pointwise,
    quantization,
    recurrent,
    resize,
    shapes,
    statistics,
    windows,
)

__all__ = ["features", "fused", "pointwise", "quantization", "recurrent", "resize", "shapes", "statistics", "windows"]
