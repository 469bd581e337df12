"""The mapper for TFLite targets. Each stage can be called alone, and a changed plan needs no new calibration:

prepared, warnings = prepare(model, target)
calibration = calibrate(prepared, samples)
plan = make_plan(prepared, calibration, target, options, samples)
quantized = quantize(prepared, plan)  # Runs as it is; `finish` makes it what its file will hold.
"""

from dataclasses import replace

from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.formats.tflite import parse_tflite, serialize_tflite
from ruyi.engine.formats.tflite import write_tflite as write
from ruyi.engine.graph import Model
from ruyi.engine.interpreter.soundness import require_sound_nodes
from ruyi.engine.mapper.calibrate import Calibrator
from ruyi.engine.mapper.job import MapOptions, Mapped, whole_segment
from ruyi.engine.mapper.optimize import join_gelus, optimize, record_origins
from ruyi.engine.mapper.optimize.decompositions import inline_decompositions
from ruyi.engine.mapper.optimize.no_ops import without_half_rounding
from ruyi.engine.mapper.rewriter import NOTHING, Keep
from ruyi.engine.mapper.target import Target
from ruyi.engine.mapper.tflite.check import check, micro_warnings, require_mappable
from ruyi.engine.mapper.tflite.lower import lower
from ruyi.engine.mapper.tflite.overrides import check_options, needs_histograms, ranged_tensors
from ruyi.engine.mapper.tflite.plan import Plan, TensorPlan, WeightCodes, float_notes, make_plan
from ruyi.engine.mapper.tflite.quantize import quantize
from ruyi.engine.mapper.tflite.tails import cut_tails
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress

__all__ = [
    "SUFFIX",
    "Plan",
    "TensorPlan",
    "WeightCodes",
    "check",
    "finish",
    "float_notes",
    "make_plan",
    "map_model",
    "prepare",
    "quantize",
    "write",
]

SUFFIX = ".tflite"
# Other entries, such as a memory plan or the oldest runtime that will do, are about the float model only.
_LASTING_METADATA = ("TFLITE_METADATA", "ruyi.")


def map_model(
    model: Model, target: Target, samples: SampleSet, options: MapOptions, progress: Progress, calibrator: Calibrator
) -> Mapped:
    progress(phrase("Optimizing"), 0, 0)
    check_options(model, options)
    prepared, warnings = prepare(model, target, Keep(ranged_tensors(model, options)))
    calibration = calibrator(prepared, samples, progress, histograms=needs_histograms(options))
    plan = make_plan(prepared, calibration, target, options, samples)
    problems = (*warnings, *calibration.warnings(prepared), *float_notes(prepared, plan, options, model))
    mapped = finish(quantize(prepared, plan, progress))
    return replace(mapped, problems=(*problems, *mapped.problems))


def prepare(model: Model, target: Target, keep: Keep = NOTHING) -> tuple[Model, list[Problem]]:
    """The float model, optimized and in TFLite's own ops, with warnings about what was left out of it."""
    require_sound_nodes(model)
    model = without_half_rounding(inline_decompositions(model))
    require_mappable(model, target)
    model, warnings = cut_tails(record_origins(model), target)
    # What the reader found is reported with the source, and may concern layers that have been cut off.
    model = join_gelus(replace(model, problems=()), approximate=bool(target.settings["ops"].get("GELU")))
    prepared = lower(optimize(model, keep, explicit_padding=False), target)
    if _can_be_resized(model) and not _can_be_resized(prepared):
        message = phrase("its open sizes are now fixed, since it works out shapes as it runs")
        warnings = [*warnings, Problem("note", message, phrase("Give it one sample at a time."), model.path)]
    return prepared, warnings


def _can_be_resized(model: Model) -> bool:
    return any(-1 in tensor.extras.get("shape_signature", ()) for tensor in model.inputs)


def finish(quantized: Model) -> Mapped:
    """The model exactly as reading its file will give it."""
    metadata = {name: data for name, data in quantized.metadata.items() if name.startswith(_LASTING_METADATA)}
    extras = {name: value for name, value in quantized.extras.items() if name in {"signatures", "attachments"}}
    model = parse_tflite(serialize_tflite(replace(quantized, metadata=metadata, extras=extras)))
    return Mapped(model, (whole_segment(model),), tuple(micro_warnings(model)))
