"""Rehearse a board program for HiSilicon's NNIE on the PC. docs/simulator.md maps the SDK's calls to these."""

from ruyi.engine.simulator.blobs import Blob
from ruyi.engine.simulator.device import Device, Handle
from ruyi.engine.simulator.driver import run_model
from ruyi.engine.simulator.errors import CacheWarning, DeviceError, ErrorCode
from ruyi.engine.simulator.groups import ModelGroup, Runtime
from ruyi.engine.simulator.memory import Memory
from ruyi.engine.simulator.model import LoadedModel, Segment

__all__ = [
    "Blob",
    "CacheWarning",
    "Device",
    "DeviceError",
    "ErrorCode",
    "Handle",
    "LoadedModel",
    "Memory",
    "ModelGroup",
    "Runtime",
    "Segment",
    "run_model",
]
