"""The keys of the files in `resources/targets/`, whose comments say what each means."""

from typing import NotRequired, TypedDict

from ruyi.engine.mapper.job import Activations, Precision


class IntegerOp(TypedDict, total=False):
    int8: int
    int16: int
    same_scale: bool
    fixed: dict[str, tuple[float, int]]


class MicroOp(TypedDict):
    method: str
    types: NotRequired[list[str]]
    input: NotRequired[int]


class NnieLimits(TypedDict):
    segments: int
    segment_inputs: int
    segment_outputs: int
    segment_roi_layers: int
    roi_layers: int
    name_bytes: int
    image_sides: list[int]
    width: int
    window: int
    group: int
    rank: int
    powers: list[float]
    permute_order: list[int]


class NnieCost(TypedDict):
    lanes: list[int]
    clock_mhz: float
    ddr_gb_per_second: float
    ddr_share: float
    values_per_cycle: int
    slow_values_per_cycle: int
    slow_ops: list[str]
    layer_cycles: int
    roi_bin_cycles: int


class NnieLayers(TypedDict):
    caffe: list[str]
    ops: list[str]
    wide_inputs: list[str]
    activations: list[str]
    composed: dict[str, str]
    renamed: dict[str, str]
    instead: dict[str, str]


class LinearSettings(TypedDict, total=False):
    precision: Precision
    activations: Activations
    int32_biases: bool
    headroom: dict[str, float]
    cut_before: list[str]
    ops: dict[str, IntegerOp]


class NnieSettings(TypedDict, total=False):
    nnie_version: str
    cores: int
    limits: NnieLimits
    cost: NnieCost
    layers: NnieLayers


class EdgeTpuSettings(TypedDict, total=False):
    types: list[str]
    large_dimensions: int
    softmax_elements: int
    reduced_channel_multiple: int
    newest_op: str
    newest_versions: dict[str, int]
    op_rules: dict[str, list[str]]


class TargetSettings(LinearSettings, NnieSettings, EdgeTpuSettings, total=False):
    """A target has the keys of its own family."""

    extends: str
    family: str
    description: str
