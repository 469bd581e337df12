"""The keys of a mapper configuration, as a table that both the parser and a form are built from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from ruyi.engine.support.phrases import phrase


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
    "0": phrase("none"),
    "1": phrase("minus the mean image"),
    "2": phrase("minus the channel means"),
    "3": phrase("times data_scale"),
    "4": phrase("minus the mean image, times data_scale"),
    "5": phrase("minus the channel means, times data_scale"),
}

KEYS: Mapping[str, Key] = {
    key.name: key
    for key in (
        Key("prototxt_file", "file", phrase("The network: a deploy prototxt, or an ONNX or TFLite file.")),
        Key("caffemodel_file", "file", phrase("The prototxt's trained weights.")),
        Key("instruction_name", "text", phrase("Where the package goes, without its suffix."), "inst"),
        Key(
            "net_type",
            "choice",
            phrase("The kind of network. It is checked against the layers, which decide."),
            "0",
            {"0": phrase("plain CNN"), "1": phrase("with ROI or PSROI pooling"), "2": phrase("with LSTM or RNN")},
        ),
        Key(
            "is_simulation",
            "choice",
            phrase("What the package is for. It is recorded, and changes no result."),
            "0",
            {"0": phrase("the chip and both simulators"), "1": phrase("the functional simulator only")},
        ),
        Key(
            "compile_mode",
            "choice",
            phrase("The width of the logarithmic values."),
            "0",
            {"0": phrase("8-bit"), "1": phrase("16-bit"), "2": phrase("16-bit on layers whose names end in _hp")},
        ),
        Key("batch_num", "integer", phrase("The most frames in one forward call; 0 means 1."), "256", bounds=(0, 256)),
        Key("sparse_rate", "number", phrase("The share of fully connected weights set to zero."), "0", bounds=(0, 1)),
        Key(
            "compress_mode",
            "choice",
            phrase("Whether the chip's weights are packed. It is recorded, and changes no result."),
            "0",
            {"0": phrase("packed"), "1": phrase("not packed")},
        ),
        Key(
            "internal_stride", "choice", phrase("The alignment of rows, in bytes."), "16", {"16": "DDR3", "32": "DDR4"}
        ),
        Key(
            "log_level",
            "choice",
            phrase("What is written beside the package. Without this key, nothing is."),
            "",
            {
                "0": phrase("the steps"),
                "1": phrase("also the segments"),
                "2": phrase("also the graph"),
                "3": phrase("also weights and dumps"),
            },
        ),
        Key(
            "is_check_prototxt",
            "choice",
            phrase("Whether to stop after the check."),
            "0",
            {"0": phrase("map"), "1": phrase("check only")},
        ),
        Key(
            "max_roi_frame_cnt",
            "integer",
            phrase("The most boxes that an ROI layer is given."),
            "300",
            bounds=(1, 5000),
        ),
        Key("roi_coordinate_file", "file", phrase("Calibration boxes, as rows of: image x0 y0 x1 y1."), repeats="roi"),
        Key("recurrent_tmax", "integer", phrase("The most steps in a sequence."), "1024", bounds=(1, 1024)),
        Key(
            "gfpq_param_file",
            "file",
            phrase("Ranges from training, in a format that is not public. It changes nothing."),
        ),
        Key(
            "image_list",
            "file",
            phrase("Calibration data: an image's path, or a whole tensor, a line."),
            repeats="input",
        ),
        Key(
            "image_type",
            "choice",
            phrase("What the board program gives this input."),
            "1",
            {"0": phrase("20.12 tensor"), "1": phrase("8-bit grey or planar colour"), "3": "YVU420SP", "5": "YVU422SP"},
            repeats="input",
        ),
        Key("norm_type", "choice", phrase("What the chip does to the pixels."), "0", _NORM_TYPES, repeats="input"),
        Key("mean_file", "file", phrase("A binaryproto mean image, or one mean a line."), "null", repeats="input"),
        Key(
            "data_scale",
            "number",
            phrase("What pixels are multiplied by."),
            "0.00390625",
            {},
            (1 / 4096, 3.4e38),
            "input",
        ),
        Key(
            "RGB_order",
            "choice",
            phrase("The order of channels that the network takes."),
            "BGR",
            {"BGR": phrase("blue first"), "RGB": phrase("red first")},
            repeats="input",
        ),
    )
}

OTHER_SPELLINGS = {"instructions_name": "instruction_name", "align_bytes": "internal_stride"}
