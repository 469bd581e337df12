"""Arithmetic profiles: which runtime's rounding the interpreter imitates."""

from dataclasses import dataclass

from ruyi.engine.graph import Model
from ruyi.engine.kernels.rounding import Rounding
from ruyi.engine.support.errors import RuyiError


@dataclass(frozen=True)
class Profile:
    name: str
    convolution: Rounding
    fully_connected: Rounding
    fully_connected_int16: Rounding
    fallback: Rounding = Rounding.DOUBLE
    """For the layers that XNNPACK hands back to LiteRT: int4 convolutions, int16 with an int32 bias and a few more."""
    micro: bool = False
    """Follow TFLite Micro in the other ops where it parts from LiteRT."""
    in_float: bool = False
    """Round as ONNX specifies: the other ops compute on real values, and ties go to even."""
    caveat: str = ""
    """Shown wherever results are, when the imitation is not exact for every op."""


_UP = Rounding.DOUBLE_UP
_APPROXIMATE = "exact for convolution and fully connected layers; other ops are approximate"

PROFILES = {
    profile.name: profile
    for profile in (
        Profile("tflm", Rounding.DOUBLE, Rounding.DOUBLE, Rounding.Q15, micro=True),
        Profile("litert", Rounding.DOUBLE, Rounding.F64, Rounding.F64),
        Profile("litert-optimized", _UP, _UP, Rounding.F64, fallback=_UP, caveat=_APPROXIMATE),
        Profile("xnnpack", Rounding.F32, Rounding.F32, Rounding.F64, fallback=_UP, caveat=_APPROXIMATE),
        Profile("onnxruntime", Rounding.F32, Rounding.F32, Rounding.F64, fallback=Rounding.F32, in_float=True),
    )
}
DEFAULT_PROFILE = "tflm"


def default_profile(model: Model) -> str:
    """The arithmetic of the runtime that files of the model's format are made for."""
    return "onnxruntime" if model.format == "onnx" else DEFAULT_PROFILE


def find_profile(name: str) -> Profile:
    if name not in PROFILES:
        raise RuyiError(f"there is no arithmetic profile '{name}'", f"Choose one of {', '.join(PROFILES)}.")
    return PROFILES[name]
