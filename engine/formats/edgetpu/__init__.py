"""Models compiled for the Edge TPU: the package inside their custom op, and what a driver does with it."""

from ruyi.engine.formats.edgetpu.linking import Addresses, link
from ruyi.engine.formats.edgetpu.package import CUSTOM_OP, Executable, Package, cpu_ops, is_compiled
from ruyi.engine.formats.edgetpu.reader import read_packages
from ruyi.engine.formats.edgetpu.twin import compiled_of, device_nodes, runnable, stand_in

__all__ = [
    "CUSTOM_OP",
    "Addresses",
    "Executable",
    "Package",
    "compiled_of",
    "cpu_ops",
    "device_nodes",
    "is_compiled",
    "link",
    "read_packages",
    "runnable",
    "stand_in",
]
