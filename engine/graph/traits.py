"""What each op is like, whatever the target. What one chip or runtime accepts stands with that target."""

import math
from dataclasses import dataclass

from ruyi.engine.graph.model import OMITTED, Node


@dataclass(frozen=True)
class Slots:
    source: int
    weights: int
    bias: int
    channel_axis: int
    """The axis of the weights that runs over the output's channels."""

    def bias_of(self, node: Node) -> int:
        return node.inputs[self.bias] if self.bias < len(node.inputs) else OMITTED

    def inputs(self, node: Node, weights: int, bias: int) -> tuple[int, ...]:
        """The node's inputs with other weights and another bias."""
        inputs = [*node.inputs[: self.bias], bias]
        inputs[self.weights] = weights
        return tuple(inputs)

    def channel_shape(self, rank: int) -> tuple[int, ...]:
        """Makes one value for each channel broadcast against the weights."""
        return tuple(-1 if axis == self.channel_axis else 1 for axis in range(rank))


@dataclass(frozen=True)
class FixedRange:
    low: float
    high: float
    scale: float
    zero_point: int
    """With `scale`, what TFLite requires of an int8 output."""


WEIGHTED = {
    "CONV_2D": Slots(0, 1, 2, 0),
    "DEPTHWISE_CONV_2D": Slots(0, 1, 2, 3),
    "FULLY_CONNECTED": Slots(0, 1, 2, 0),
    "TRANSPOSE_CONV": Slots(2, 1, 3, 0),
}
"""They have weights and a bias."""
CONVOLUTIONS = frozenset(WEIGHTED) - {"FULLY_CONNECTED"}
DOT_PRODUCTS = frozenset(WEIGHTED) - {"TRANSPOSE_CONV"}
"""Each output value is one row of weights times one patch of the input."""

FIXED_RANGE = {
    "LOGISTIC": FixedRange(0.0, 1.0, 1 / 256, -128),
    "LOG_SOFTMAX": FixedRange(-math.inf, 0.0, 1 / 16, 127),
    "SOFTMAX": FixedRange(0.0, 1.0, 1 / 256, -128),
    "TANH": FixedRange(-1.0, 1.0, 1 / 128, 0),
}
"""Their output's range does not depend on the data."""
PROBABILITIES = frozenset({"LOGISTIC", "SOFTMAX"})
CHOOSING = frozenset(
    {"ARG_MAX", "ARG_MIN", "DETECTION_OUTPUT", "PROPOSAL", "TFLite_Detection_PostProcess", "YOLO_DETECTION_OUTPUT"}
)
"""They pick winners, so a small error changes their output either wholly or not at all."""
CLAMPS = {"RELU": (0.0, math.inf), "RELU6": (0.0, 6.0), "RELU_N1_TO_1": (-1.0, 1.0), "RELU_0_TO_1": (0.0, 1.0)}
"""The lowest and the highest value that each lets through."""
ARITHMETIC = frozenset({"ADD", "DIV", "MUL", "SUB"})
LINEAR = frozenset({*WEIGHTED, "ADD", "AVERAGE_POOL_2D", "BATCH_MATMUL", "MEAN", "RESIZE_BILINEAR"})
"""Those that logits come from."""

CONVERSIONS = frozenset({"DEQUANTIZE", "NNIE_DECODE", "NNIE_ENCODE", "QUANTIZE"})
"""They change only how values are stored."""
RESHAPING = frozenset({"EXPAND_DIMS", "RESHAPE", "SQUEEZE"})
SLICING = frozenset({"SLICE", "SPLIT", "SPLIT_V", "STRIDED_SLICE"})
JOINING = frozenset({"CONCATENATION", "PACK"})
PADDING = frozenset({"PAD", "PADV2"})
_BLOCKS = frozenset({"BATCH_TO_SPACE_ND", "DEPTH_TO_SPACE", "SPACE_TO_BATCH_ND", "SPACE_TO_DEPTH"})
REARRANGING = RESHAPING | SLICING | _BLOCKS | {"GATHER", "TILE", "TRANSPOSE", "UNPACK"}
"""They put the values of one tensor in other places."""
SELECTING = frozenset({"MAX_POOL_2D", "REDUCE_MAX", "REDUCE_MIN", "RESIZE_NEAREST_NEIGHBOR"})
MOVING = REARRANGING | JOINING | PADDING | SELECTING | {"MIRROR_PAD"}
"""Their output holds only values that their input had."""
SCALE_KEEPING = MOVING | {"AVERAGE_POOL_2D", "MAXIMUM", "MINIMUM", "RESIZE_BILINEAR"}
"""Their integer kernels work on the quantized values as they are."""

LSTMS = frozenset({"LSTM", "UNIDIRECTIONAL_SEQUENCE_LSTM"})
"""Their 24 inputs are laid out alike."""
RECURRENT = LSTMS | {"SEQUENCE_GRU", "SEQUENCE_LSTM", "SEQUENCE_RNN", "UNIDIRECTIONAL_SEQUENCE_RNN"}

SHAPE_ONLY = frozenset({"PRIOR_BOX", "RANK", "SHAPE", "ZEROS_LIKE"})
"""They read their input's shape and none of its values."""
ROI_OPS = frozenset({"PSROI_POOL", "ROI_POOL"})

DIVIDING = frozenset({"DIV", "L2_NORMALIZATION", "LOCAL_RESPONSE_NORMALIZATION", "LOG", "POW", "RSQRT"})
"""They may make infinity of a zero."""
SELF_QUANTIZING = frozenset(
    {
        "ConvInteger",
        "DynamicQuantizeLSTM",
        "DynamicQuantizeMatMul",
        "GatherBlockQuantized",
        "MatMulInteger",
        "MatMulIntegerToFloat",
        "MatMulNBits",
        "QAttention",
        "QEmbedLayerNormalization",
    }
)
"""ONNX ops that compute with quantized values, though none of their tensors has a scale."""
