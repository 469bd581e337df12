"""The structs of the headers in `resources/sdk/include/`."""

from ctypes import Structure, Union, c_char, c_uint16, c_uint32, c_uint64
from typing import Any

NAME_BYTES = 32


def _words(names: str) -> list[tuple[str, Any]]:
    return [(name, c_uint32) for name in names.split()]


class MemInfo(Structure):
    _fields_ = (("physical", c_uint64), ("address", c_uint64), ("size", c_uint32))


class _Frame(Structure):
    _fields_ = _words("width height channels")


class _Sequence(Structure):
    _fields_ = (("width", c_uint32), ("steps_address", c_uint64))


class _Shape(Union):
    _fields_ = (("frame", _Frame), ("sequence", _Sequence))


class BlobInfo(Structure):
    _fields_ = (
        *_words("type stride"),
        ("address", c_uint64),
        ("physical", c_uint64),
        ("count", c_uint32),
        ("shape", _Shape),
    )


class NodeInfo(Structure):
    _fields_ = (*_words("type width height channels id"), ("name", c_char * NAME_BYTES))


class RoiInfo(Structure):
    _fields_ = (
        *_words("source_height source_width source_channels height width channels"),
        ("ram", c_uint32 * 6),
        *_words("most_boxes spatial_scale ping_pong total_ping_pong wide position_sensitive"),
        ("name", c_char * NAME_BYTES),
    )


class SegmentInfo(Structure):
    _fields_ = (
        ("net_type", c_uint32),
        *((name, c_uint16) for name in ("input_count", "output_count", "roi_count", "most_steps")),
        *_words("model_number instruction_bytes"),
        ("inputs", NodeInfo * 16),
        ("outputs", NodeInfo * 16),
        ("rois", c_uint32 * 2),
    )


class ModelInfo(Structure):
    _fields_ = (
        *_words("run_mode temp_size segment_count"),
        ("segments", SegmentInfo * 8),
        ("rois", RoiInfo * 4),
        ("base", MemInfo),
    )


class Control(Structure):
    _fields_ = (*_words("input_count output_count segment core"), ("temp", MemInfo), ("task", MemInfo))


class BoxControl(Structure):
    _fields_ = (*_words("input_count output_count box_count segment core"), ("temp", MemInfo), ("task", MemInfo))


class PoolConfig(Structure):
    _fields_ = (("block_size", c_uint64), *_words("block_count remap"), ("zone", c_char * NAME_BYTES))


class PoolsConfig(Structure):
    _fields_ = (("most_pools", c_uint32), ("pools", PoolConfig * 16))
