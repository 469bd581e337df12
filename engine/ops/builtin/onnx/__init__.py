"""ONNX's ops that no few TFLite ops can express. They keep their ONNX names, attributes and axes."""

from ruyi.engine.ops.builtin.onnx import attention, elements, indexing, sampling, signals, windows

__all__ = ["attention", "elements", "indexing", "sampling", "signals", "windows"]
