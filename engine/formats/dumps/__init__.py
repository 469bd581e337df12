"""Tensors from Ruyi, from a toolchain or from any board, as traces."""

from ruyi.engine.formats.dumps.places import is_dump, is_dump_folder, parts_of, sample_folders
from ruyi.engine.formats.dumps.reader import Dump, read_dump
from ruyi.engine.formats.dumps.writer import DUMP_FORMATS, DumpFormat, write_dump, write_dumps

__all__ = [
    "DUMP_FORMATS",
    "Dump",
    "DumpFormat",
    "is_dump",
    "is_dump_folder",
    "parts_of",
    "read_dump",
    "sample_folders",
    "write_dump",
    "write_dumps",
]
