"""The Edge TPU as a target that is only checked: the compiler for it is Google's."""

from pathlib import Path

from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.graph import Model
from ruyi.engine.mapper.calibrate import Calibrator
from ruyi.engine.mapper.edgetpu.checks import check, cpu_fallback
from ruyi.engine.mapper.job import MapOptions, Mapped
from ruyi.engine.mapper.target import Target
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.progress import Progress

__all__ = ["SUFFIX", "check", "cpu_fallback", "map_model", "write"]

SUFFIX = ".tflite"


def _only_checked(model: Model) -> RuyiError:
    hint = "Map it for tflite-int8, check that with `ruyi info --target edgetpu`, and give it to edgetpu_compiler."
    return RuyiError("Ruyi checks models for the Edge TPU but does not compile them", hint, model.path)


def map_model(
    model: Model, target: Target, samples: SampleSet, options: MapOptions, progress: Progress, calibrator: Calibrator
) -> Mapped:
    raise _only_checked(model)


def write(model: Model, path: Path) -> None:
    raise _only_checked(model)
