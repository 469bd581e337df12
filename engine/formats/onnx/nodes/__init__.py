"""One function for each type of ONNX node. Importing this package registers them all."""

from ruyi.engine.formats.onnx.nodes import pointwise, quantization, recurrent, resize, shapes, statistics, windows

__all__ = ["pointwise", "quantization", "recurrent", "resize", "shapes", "statistics", "windows"]
