"""Every op's random cases, and the types that each runtime runs it in."""

import tomllib
from importlib.resources import files

from tests.helpers import op_cases_computing, op_cases_models, op_cases_moving  # noqa: F401  (They fill CASES.)
from tests.helpers.op_draws import CASES

_ALL = "float32 int8 uint8 int16 int32 int64 uint32 bool"
_OPS_BY_LITERT_TYPES = {
    "bool": "LOGICAL_AND LOGICAL_NOT LOGICAL_OR REDUCE_ALL REDUCE_ANY",
    "complex64": "COMPLEX_ABS IMAG REAL",
    "float32": (
        "ATAN2 CEIL CONV_3D CONV_3D_TRANSPOSE COS FAKE_QUANT FLOOR LOCAL_RESPONSE_NORMALIZATION NON_MAX_SUPPRESSION_V4 "
        "NON_MAX_SUPPRESSION_V5 RFFT2D RNN ROUND SIN SQUARE UNIDIRECTIONAL_SEQUENCE_RNN"
    ),
    "float32 int32": "ADD_N POW SEGMENT_SUM SIGN",
    "float32 int32 int64": "CUMSUM RANGE ZEROS_LIKE",
    "float32 int8": "ELU LSTM SVDF UNIDIRECTIONAL_SEQUENCE_LSTM",
    "float32 int8 int16": "EXP LOG RSQRT SQRT",
    "float32 int8 int16 int32": "ABS FLOOR_DIV",
    "float32 int8 int16 int32 int64": "FLOOR_MOD NEG",
    "float32 int8 int16 int32 int64 bool": "REDUCE_PROD",
    "float32 int8 int32": "SQUARED_DIFFERENCE",
    "float32 int8 uint8": "HARD_SWISH L2_NORMALIZATION LOG_SOFTMAX RELU_0_TO_1 RELU_N1_TO_1",
    "float32 int8 uint8 int16": "GELU LEAKY_RELU LOGISTIC PRELU RELU RELU6 RESIZE_BILINEAR SOFTMAX TANH",
    "float32 int8 uint8 int16 int32": "DIV QUANTIZE",
    "float32 int8 uint8 int16 int32 bool": "UNPACK",
    "float32 int8 uint8 int16 int32 int64": (
        "GREATER GREATER_EQUAL LESS LESS_EQUAL MAXIMUM MEAN MINIMUM SPLIT SPLIT_V TOPK_V2 UNIQUE"
    ),
    "float32 int8 uint8 int16 int32 int64 bool": (
        "EQUAL GATHER GATHER_ND NOT_EQUAL REDUCE_MAX REDUCE_MIN REVERSE_V2 SUM"
    ),
    "float32 int8 uint8 int16 int32 int64 uint32": "PACK",
    _ALL: (
        "BATCH_TO_SPACE_ND BITCAST BROADCAST_TO CAST CONCATENATION DYNAMIC_UPDATE_SLICE EMBEDDING_LOOKUP "
        "EXPAND_DIMS FILL MIRROR_PAD RANK RESHAPE SELECT SELECT_V2 SHAPE SLICE SPACE_TO_BATCH_ND SQUEEZE "
        "STRIDED_SLICE TILE TRANSPOSE"
    ),
    "float32 int8 uint8 int16 int32 uint32 bool": "RESIZE_NEAREST_NEIGHBOR",
    "float32 int8 uint8 int32 bool": "ARG_MAX ARG_MIN",
    "float32 int8 uint8 int32 int64": "DEPTH_TO_SPACE SPACE_TO_DEPTH SPARSE_TO_DENSE",
    "float32 int8 uint8 int32 int64 bool": "ONE_HOT SCATTER_ND",
    "float32 int8 uint8 int32 int64 uint32 bool": "WHERE",
    "float32 uint8": "TFLite_Detection_PostProcess",
    "float32 uint8 int16 int32 int64": "REVERSE_SEQUENCE",
    "int32 int64": "BROADCAST_ARGS",
    "int8 uint8 int16 float16": "DEQUANTIZE",
    "int8 uint8 int16 int32 uint32": "BITWISE_XOR RIGHT_SHIFT",
}

MICRO_OPS = tomllib.loads((files("ruyi.resources") / "targets" / "tflite-micro-ops.toml").read_text("utf-8"))
TYPES = {
    "litert": {op: types.split() for types, ops in _OPS_BY_LITERT_TYPES.items() for op in ops.split()},
    "tflm": {op: entry.get("types", _ALL.split()) for op, entry in MICRO_OPS.items() if op in CASES},
}
