"""The keys of a mapper configuration, as a table that both the parser and a form are built from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Key:
    name: str
    kind: Literal["file", "text", "choice", "integer", "number"]
    help: str
    default: str = ""
    values: Mapping[str, str] = field(default_factory=dict)
    """Of a choice: each value, and what it means."""
    bounds: tuple[float, float] | None = None
    repeats: Literal["", "input", "roi"] = ""
    """Given once for each input of the net, or for each ROI layer."""


_NORM_TYPES = {
    "0": "none",
    "1": "minus the mean image",
    "2": "minus the channel means",
    "3": "times data_scale",
    "4": "minus the mean image, times data_scale",
    "5": "minus the channel means, times data_scale",
}

KEYS: Mapping[str, Key] = {
    key.name: key
    for key in (
        Key("prototxt_file", "file", "The network: a deploy prototxt, or an ONNX or TFLite file."),
        Key("caffemodel_file", "file", "The prototxt's trained weights."),
        Key("instruction_name", "text", "Where the package goes, without its suffix.", "inst"),
        Key(
            "net_type",
            "choice",
            "The kind of network. It is checked against the layers, which decide.",
            "0",
            {"0": "plain CNN", "1": "with ROI or PSROI pooling", "2": "with LSTM or RNN"},
        ),
        Key(
            "is_simulation",
            "choice",
            "What the package is for. It is recorded, and changes no result.",
            "0",
            {"0": "the chip and both simulators", "1": "the functional simulator only"},
        ),
        Key(
            "compile_mode",
            "choice",
            "The width of the logarithmic codes.",
            "0",
            {"0": "8-bit", "1": "16-bit", "2": "16-bit on layers whose names end in _hp"},
        ),
        Key("batch_num", "integer", "The most frames in one forward call; 0 means 1.", "256", bounds=(0, 256)),
        Key("sparse_rate", "number", "The share of fully connected weights set to zero.", "0", bounds=(0, 1)),
        Key(
            "compress_mode",
            "choice",
            "Whether the chip's weights are packed. It is recorded, and changes no result.",
            "0",
            {"0": "packed", "1": "not packed"},
        ),
        Key("internal_stride", "choice", "The alignment of rows, in bytes.", "16", {"16": "DDR3", "32": "DDR4"}),
        Key(
            "log_level",
            "choice",
            "What is written beside the package. Without this key, nothing is.",
            "",
            {"0": "the steps", "1": "also the segments", "2": "also the graph", "3": "also weights and dumps"},
        ),
        Key("is_check_prototxt", "choice", "Whether to stop after the check.", "0", {"0": "map", "1": "check only"}),
        Key("max_roi_frame_cnt", "integer", "The most boxes that an ROI layer is given.", "300", bounds=(1, 5000)),
        Key("roi_coordinate_file", "file", "Calibration boxes, as rows of: image x0 y0 x1 y1.", repeats="roi"),
        Key("recurrent_tmax", "integer", "The most steps in a sequence.", "1024", bounds=(1, 1024)),
        Key("gfpq_param_file", "file", "Ranges from training, in a format that is not public. It changes nothing."),
        Key("image_list", "file", "Calibration data: an image's path, or a whole tensor, a line.", repeats="input"),
        Key(
            "image_type",
            "choice",
            "What the board program gives this input.",
            "1",
            {"0": "20.12 tensor", "1": "8-bit grey or planar colour", "3": "YVU420SP", "5": "YVU422SP"},
            repeats="input",
        ),
        Key("norm_type", "choice", "What the chip does to the pixels.", "0", _NORM_TYPES, repeats="input"),
        Key("mean_file", "file", "A binaryproto mean image, or one mean a line.", "null", repeats="input"),
        Key("data_scale", "number", "What pixels are multiplied by.", "0.00390625", {}, (1 / 4096, 3.4e38), "input"),
        Key(
            "RGB_order",
            "choice",
            "The order of channels that the network takes.",
            "BGR",
            {"BGR": "blue first", "RGB": "red first"},
            repeats="input",
        ),
    )
}

OTHER_SPELLINGS = {"instructions_name": "instruction_name", "align_bytes": "internal_stride"}
