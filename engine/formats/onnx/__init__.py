"""ONNX: float, QDQ and QOperator files. Importing this loads the `onnx` package, which is slow."""

from ruyi.engine.formats.onnx.reader import read_onnx

__all__ = ["read_onnx"]
