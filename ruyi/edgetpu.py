"""Reading and linking compiled Edge TPU models. See docs/edgetpu.md."""

from ruyi.engine.formats.edgetpu import Addresses, link, read_packages

__all__ = ["Addresses", "link", "read_packages"]
