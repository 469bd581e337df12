"""`.tflite` files. Their ops and tensors map one to one onto a Model, and back."""

from ruyi.engine.formats.tflite.reader import parse_tflite, read_tflite
from ruyi.engine.formats.tflite.writer import serialize_tflite, write_tflite

__all__ = ["parse_tflite", "read_tflite", "serialize_tflite", "write_tflite"]
