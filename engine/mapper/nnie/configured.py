"""Mapping as a `.cfg` says: what the command line and the window call."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.formats.inputs.listing import locate
from ruyi.engine.formats.nnie.cfg import Config, read_config
from ruyi.engine.formats.nnie.cfg_keys import KEYS
from ruyi.engine.graph import Model
from ruyi.engine.mapper.job import MapOptions, Mapped
from ruyi.engine.mapper.nnie.mapping import refuse_errors
from ruyi.engine.mapper.nnie.mark import mark_prototxt
from ruyi.engine.mapper.nnie.opened import (
    CHANNEL_MEANS,
    MEAN_IMAGE,
    SCALED,
    OpenedConfig,
    box_inputs,
    open_config,
    open_files,
    refuse_missing,
)
from ruyi.engine.mapper.nnie.placement import RECURRENT_OPS, has_mark, net_type_of
from ruyi.engine.mapper.nnie.settings import settings_of, with_settings
from ruyi.engine.mapper.pipeline import check_model, map_model, output_suffix
from ruyi.engine.mapper.target import Target, load_target
from ruyi.engine.ops.resolver import MutableOpResolver
from ruyi.engine.support.errors import Problem, RuyiError, Severity
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress

__all__ = ["DEFAULT_CHIP", "KEYS", "ConfiguredResult", "OpenedConfig", "map_config", "mark_prototxt", "open_config"]

DEFAULT_CHIP = "hi3559a"
"""A configuration names no chip."""

_LONGEST_OUTPUT_NAME = 119


@dataclass(frozen=True)
class ConfiguredResult:
    mapped: Mapped | None
    """None where the file asks only for a check."""
    output: Path
    """Where the file says that the result goes. Nothing has been written."""
    problems: tuple[Problem, ...]
    """Every warning and note, those of `mapped` too. Errors are raised."""
    target: Target


def map_config(
    path: Path,
    target: Target | None = None,
    progress: Progress = no_progress,
    *,
    samples: SampleSet | None = None,
    options: MapOptions | None = None,
    resolver: MutableOpResolver | None = None,
    scheduler: str | None = None,
) -> ConfiguredResult:
    """`samples` replace the image list; their pictures are still preprocessed as the file says."""
    target, config = target or load_target(DEFAULT_CHIP), read_config(path)
    check_only = config.integer("is_check_prototxt") == 1
    data = ["image_list", "roi_coordinate_file"] if samples is None else []
    refuse_missing(config, ["prototxt_file", *([] if check_only else ["caffemodel_file", "mean_file", *data])])
    progress(phrase("Reading the model"), 0, 0)
    opened = open_files(config, with_means=not check_only)
    model = with_settings(opened.model, replace(settings_of(opened.model), resolver=resolver))
    problems = [*config.problems, *_key_problems(config, model)]
    problems += [problem for problem in model.problems if not (check_only and problem.cause == "no-weights")]
    output = output_path(config, output_suffix(target))
    if check_only or any(problem.severity == "error" for problem in problems):
        problems += check_model(model, target)
        refuse_errors(problems, model, target)
        return ConfiguredResult(None, output, tuple(problems), target)
    samples = opened.samples if samples is None else replace(samples, preprocessing=opened.preprocessing)
    mapped = map_model(model, target, replace(samples, scheduler=scheduler or samples.scheduler), options, progress)
    return ConfiguredResult(mapped, output, (*problems, *mapped.problems), target)


def output_path(config: Config, suffix: str) -> Path:
    """Relative to whichever folder the prototxt's path is relative to."""
    setting, network = config.get("instruction_name"), config.get("prototxt_file").value.replace("\\", "/")
    written = setting.value.replace("\\", "/").removesuffix(".wk").removesuffix(suffix)
    if written.endswith("/") or Path(written).name in {"", ".."}:
        raise RuyiError("[instruction_name] names a folder", "Add the package's name.", config.path, setting.line)
    if written[1:3] == ":/" and not Path(written).is_absolute():
        written = Path(written).name  # A drive of another machine.
    from_here = not (config.path.parent / network).exists() and locate(network, config.path) is not None
    return (Path() if from_here else config.path.parent) / f"{written}{suffix}"


def _key_problems(config: Config, model: Model) -> Iterator[Problem]:
    """Keys that contradict each other or the net, and keys that change nothing."""

    def problem(severity: Severity, key: str, message: str, hint: str = "", position: int = 0) -> Problem:
        cause = "idle-key" if severity == "note" else "configuration"
        return Problem(severity, f"[{key}] {message}", hint, config.path, config.get(key, position).line, cause=cause)

    def changed(key: str) -> bool:
        return any(setting.value != KEYS[key].default for setting in config.given(key))

    ops, regions = {node.op for node in model.graph.nodes}, box_inputs(model)
    net_type = net_type_of(takes_boxes=bool(regions), recurrent=bool(ops & RECURRENT_OPS))
    if config.integer("net_type") != net_type:
        meaning = KEYS["net_type"].values[str(net_type)]
        hint = f"The layers decide here; the vendor's mapper needs {net_type} ({meaning})."
        yield problem("warning", "net_type", "does not fit the net", hint)
    if len(config.get("instruction_name").value) > _LONGEST_OUTPUT_NAME:
        yield problem(
            "warning", "instruction_name", "is too long for the vendor's mapper", "Keep it under 120 characters."
        )
    given_boxes = len(config.given("roi_coordinate_file"))
    if regions and given_boxes not in {0, 1, len(regions)}:
        message = f"is given {given_boxes} times for {len(regions)} ROI layers"
        yield problem("error", "roi_coordinate_file", message, "Give one for each.")
    unlisted = len(config.given("image_list")) < len(model.inputs) and not set(regions).isdisjoint(model.graph.inputs)
    if unlisted and not given_boxes and not config.integer("is_check_prototxt"):
        yield problem("error", "roi_coordinate_file", "is missing", "The net takes boxes: give some to calibrate on.")

    groups = range(max(len(config.given("image_list")), 1))
    for key in (key for key in KEYS if KEYS[key].repeats == "input" and len(config.given(key)) > len(model.inputs)):
        message = "is given more often than the net has inputs, and the first value counts"
        yield problem("warning", key, message, "Keep one for each input.", len(model.inputs))
    norm_types = {config.integer("norm_type", group) for group in groups}
    for group in groups:
        if config.integer("image_type", group) == 0 and config.integer("norm_type", group) != 0:
            message = "must be 0 for [image_type] 0"
            yield problem("error", "norm_type", message, "Put preprocessed values in the list.", group)
    marked = any(has_mark(node.name, "_hp") for node in model.graph.nodes)
    colour = any(config.integer("image_type", group) for group in groups)
    for key, idle, reason in (
        ("compile_mode", config.integer("compile_mode") == 2 and not marked, "no layer's name ends in _hp"),
        ("sparse_rate", config.number("sparse_rate") and "FULLY_CONNECTED" not in ops, "no layer is fully connected"),
        ("data_scale", changed("data_scale") and norm_types.isdisjoint(SCALED), "[norm_type] does not scale"),
        (
            "mean_file",
            changed("mean_file") and norm_types.isdisjoint(MEAN_IMAGE | CHANNEL_MEANS),
            "[norm_type] subtracts no mean",
        ),
        ("RGB_order", changed("RGB_order") and not colour, "no input is an image"),
        ("roi_coordinate_file", given_boxes and not regions, "the net has no ROI layer"),
        ("max_roi_frame_cnt", changed("max_roi_frame_cnt") and not regions, "the net has no ROI layer"),
        ("recurrent_tmax", changed("recurrent_tmax") and not ops & RECURRENT_OPS, "the net has no recurrent layer"),
        (
            "gfpq_param_file",
            config.given("gfpq_param_file"),
            "its format is not public, so calibration sets the ranges",
        ),
        ("compress_mode", changed("compress_mode"), "packing alters no value, so it is only recorded"),
        ("is_simulation", changed("is_simulation"), "one package serves both simulators, so it is only recorded"),
    ):
        if idle:
            yield problem("note", key, f"changes nothing here: {reason}")
