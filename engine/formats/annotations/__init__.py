"""Boxes and classes in files: COCO JSON, Pascal VOC, YOLO text, the vendor's `_detResult.txt`, and label lists."""

from ruyi.engine.formats.annotations.files import FORMATS, find_format, read_annotations, write_annotations
from ruyi.engine.formats.annotations.records import Annotations, Mark, Sheet

__all__ = ["FORMATS", "Annotations", "Mark", "Sheet", "find_format", "read_annotations", "write_annotations"]
