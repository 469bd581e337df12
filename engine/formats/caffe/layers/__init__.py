"""One function for each type of Caffe layer. Importing this package registers them all."""

from ruyi.engine.formats.caffe.layers import detection, pointwise, recurrent, shapes, windows

__all__ = ["detection", "pointwise", "recurrent", "shapes", "windows"]
