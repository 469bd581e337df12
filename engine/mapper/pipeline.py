"""The mapper's front door: hands a model to the family of its target."""

import importlib
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, cast

from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.formats.inputs.conventions import with_preprocessing
from ruyi.engine.formats.save import require_suffix
from ruyi.engine.graph import Model
from ruyi.engine.mapper.calibrate import Calibration, Calibrator, calibrate
from ruyi.engine.mapper.job import MapOptions, Mapped
from ruyi.engine.mapper.optimize.no_ops import without_half_rounding
from ruyi.engine.mapper.rewriter import Keep
from ruyi.engine.mapper.target import Target
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.progress import Progress, no_progress

if TYPE_CHECKING:
    from ruyi.engine.mapper.tflite import Plan


class Family(Protocol):
    """What the package `engine/mapper/<family>/` provides."""

    SUFFIX: str

    def check(self, model: Model, target: Target) -> list[Problem]: ...

    def map_model(
        self,
        model: Model,
        target: Target,
        samples: SampleSet,
        options: MapOptions,
        progress: Progress,
        calibrator: Calibrator,
    ) -> Mapped: ...

    def write(self, model: Model, path: Path) -> None: ...


class LinearFamily(Family, Protocol):
    """One whose integers are linear. Its stages can be called alone, and a changed plan needs no new calibration."""

    def prepare(self, model: Model, target: Target, keep: Keep) -> tuple[Model, list[Problem]]: ...

    def make_plan(
        self, model: Model, calibration: Calibration, target: Target, options: MapOptions, samples: SampleSet
    ) -> "Plan": ...

    def quantize(self, model: Model, plan: "Plan", progress: Progress) -> Model: ...

    def finish(self, quantized: Model) -> Mapped: ...

    def float_notes(self, model: Model, plan: "Plan", options: MapOptions, source: Model) -> list[Problem]: ...


def linear_family(target: Target) -> LinearFamily | None:
    return cast(LinearFamily, _family(target)) if target.family in {"tflite", "onnx"} else None


def _family(target: Target) -> Family:
    return cast(Family, importlib.import_module(f"ruyi.engine.mapper.{target.family}"))


def check_model(model: Model, target: Target) -> list[Problem]:
    """Everything that would keep the model off the target. Needs neither weights nor data."""
    return _family(target).check(without_half_rounding(model), target)


def map_model(
    model: Model,
    target: Target,
    samples: SampleSet,
    options: MapOptions | None = None,
    progress: Progress = no_progress,
    calibrator: Calibrator = calibrate,
) -> Mapped:
    model = without_half_rounding(model)
    options = options or MapOptions()
    check_for_target(options, target)
    return with_notes(_family(target).map_model(model, target, samples, options, progress, calibrator), target, samples)


def check_for_target(options: MapOptions, target: Target) -> None:
    if target.family != "onnx" and (options.activations not in {None, "signed"} or options.power_of_two):
        cause = f"{target.name} fixes how activations are stored and what their scales may be"
        raise RuyiError(cause, "Unsigned and symmetric activations and power-of-two scales are for the ONNX targets.")


def with_notes(mapped: Mapped, target: Target, samples: SampleSet) -> Mapped:
    """The model remembers its target and the preprocessing that it was calibrated with."""
    result = replace(mapped.model, notes={**mapped.model.notes, "target": target.name})
    if samples.has_images:
        result = with_preprocessing(result, samples.preprocessing)
    return replace(mapped, model=result, problems=(*samples.problems, *mapped.problems))


def output_suffix(target: Target) -> str:
    return _family(target).SUFFIX


def write_mapped(model: Model, target: Target, path: Path) -> None:
    require_suffix(path, output_suffix(target))
    _family(target).write(model, path)
