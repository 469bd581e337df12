"""Folders of tensors, from Ruyi, from the vendor's tools or from any board, as traces."""

from ruyi.engine.formats.dumps.reader import Dump, is_dump_folder, read_dump, sample_folders
from ruyi.engine.formats.dumps.writer import DUMP_FORMATS, DumpFormat, write_dump

__all__ = ["DUMP_FORMATS", "Dump", "DumpFormat", "is_dump_folder", "read_dump", "sample_folders", "write_dump"]
