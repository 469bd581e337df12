"""Caffe: `.prototxt`, `.caffemodel` and `.binaryproto`."""

from ruyi.engine.formats.caffe.binary import read_binaryproto
from ruyi.engine.formats.caffe.network import CaffeLayer
from ruyi.engine.formats.caffe.reader import read_caffe

__all__ = ["CaffeLayer", "read_binaryproto", "read_caffe"]
