"""The mapper for ONNX targets. It has the stages of the TFLite one, and puts the plan into the source's own graph."""

from dataclasses import replace

from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.formats.onnx.writer import write_onnx as write
from ruyi.engine.graph import Model
from ruyi.engine.mapper.calibrate import Calibrator
from ruyi.engine.mapper.job import MapOptions, Mapped, whole_segment
from ruyi.engine.mapper.onnx.plan import float_notes, make_plan
from ruyi.engine.mapper.onnx.prepare import check, prepare
from ruyi.engine.mapper.onnx.quantize import quantize
from ruyi.engine.mapper.rewriter import Keep
from ruyi.engine.mapper.target import Target
from ruyi.engine.mapper.tflite.overrides import check_options, needs_histograms, ranged_tensors
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress

__all__ = ["SUFFIX", "check", "finish", "float_notes", "make_plan", "map_model", "prepare", "quantize", "write"]

SUFFIX = ".onnx"


def map_model(
    model: Model, target: Target, samples: SampleSet, options: MapOptions, progress: Progress, calibrator: Calibrator
) -> Mapped:
    progress(phrase("Optimizing"), 0, 0)
    check_options(model, options)
    prepared, warnings = prepare(model, target, Keep(ranged_tensors(model, options)))
    calibration = calibrator(prepared, samples, progress, histograms=needs_histograms(options))
    plan = make_plan(prepared, calibration, target, options, samples)
    problems = (*warnings, *calibration.warnings(prepared), *float_notes(prepared, plan, options, model))
    return replace(finish(quantize(prepared, plan, progress)), problems=problems)


def finish(quantized: Model) -> Mapped:
    return Mapped(quantized, (whole_segment(quantized),))
