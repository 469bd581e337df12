"""The TFLite schema's names for types, ops and options, found through its generated bindings."""

import importlib
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

import flatbuffers
import numpy as np
import tflite

IDENTIFIER = b"TFL3"


def _names(enum: Any) -> dict[int, str]:
    return {value: name for name, value in vars(enum).items() if not name.startswith("_")}


OP_NAMES = _names(tflite.BuiltinOperator)
OP_CODES = {name: code for code, name in OP_NAMES.items()}
TYPE_NAMES = _names(tflite.TensorType) | {19: "INT2", 20: "UINT4"}
TYPE_CODES = {name: code for code, name in TYPE_NAMES.items()}
_OPTION_TABLES = _names(tflite.BuiltinOptions)
COMPOSITE = "STABLEHLO_COMPOSITE"
"""The one op with options of the schema's second union that Ruyi reads and writes."""

STAND_IN_DTYPES = {
    "INT2": "int8",
    "INT4": "int8",
    "UINT4": "uint8",
    "RESOURCE": "int32",
    "STRING": "uint8",
    "VARIANT": "uint8",
    "BFLOAT16": "uint16",
}
"""What holds the types that NumPy lacks."""

_ENUM_FIELDS = {
    "padding": _names(tflite.Padding),
    "fused_activation_function": _names(tflite.ActivationFunctionType),
    "mode": _names(tflite.MirrorPadMode),
    "weights_format": _names(tflite.FullyConnectedOptionsWeightsFormat),
    **dict.fromkeys(
        ("quantized_bias_type", "in_data_type", "out_data_type", "output_type", "out_type", "idx_out_type"), TYPE_NAMES
    ),
}

_VECTOR_TYPES = {"boundaries": "float32", "composite_attributes": "uint8"}

# Where the table's name is not the op's without its underscores.
_TABLE_OF_OP = {
    **dict.fromkeys(("AVERAGE_POOL_2D", "L2_POOL_2D", "MAX_POOL_2D"), "Pool2DOptions"),
    **dict.fromkeys(
        ("MEAN", "REDUCE_ALL", "REDUCE_ANY", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD", "SUM"), "ReducerOptions"
    ),
    **dict.fromkeys(("MAXIMUM", "MINIMUM"), "MaximumMinimumOptions"),
    **dict.fromkeys(("MULTINOMIAL", "RANDOM_STANDARD_NORMAL", "RANDOM_UNIFORM"), "RandomOptions"),
    COMPOSITE: "StableHLOCompositeOptions",
    "CONV_3D_TRANSPOSE": "Conv3DOptions",
    "L2_NORMALIZATION": "L2NormOptions",
    "UNIDIRECTIONAL_SEQUENCE_RNN": "SequenceRNNOptions",
}
_TABLES_BY_LOWER_NAME = {table.lower(): table for table in _OPTION_TABLES.values()}


def dtype_of(type_name: str) -> np.dtype[Any]:
    return np.dtype(STAND_IN_DTYPES.get(type_name, type_name.lower()))


def option_fields(op: str) -> Mapping[str, str]:
    """The attributes that a file can hold for this op, each with its name in the schema."""
    table = _table_of(op)
    return _fields(table) if table else {}


def read_options(operator: Any) -> dict[str, Any]:
    table, position = _OPTION_TABLES.get(operator.BuiltinOptionsType(), "NONE"), operator.BuiltinOptions()
    if operator.BuiltinOptions2Type() == tflite.BuiltinOptions2.StableHLOCompositeOptions:
        table, position = _TABLE_OF_OP[COMPOSITE], operator.BuiltinOptions2()
    if table == "NONE" or position is None:
        return {}
    options = getattr(tflite, table)()
    options.Init(position.Bytes, position.Pos)
    attrs: dict[str, Any] = {}
    for name, field in _fields(table).items():
        if hasattr(options, f"{field}AsNumpy"):
            if not getattr(options, f"{field}IsNone")():
                attrs[name] = tuple(getattr(options, f"{field}AsNumpy")().tolist())
        elif (value := getattr(options, field)()) is not None:
            if isinstance(value, bytes):
                value = value.decode("utf-8", "replace")
            attrs[name] = _ENUM_FIELDS[name].get(value, value) if name in _ENUM_FIELDS else value
    return attrs


def write_options(builder: flatbuffers.Builder, op: str, attrs: Mapping[str, Any]) -> tuple[int, int]:
    """The options' union tag and offset, both 0 where the op has none. Raises ValueError for a foreign attribute."""
    fields = option_fields(op)
    if foreign := sorted(attrs.keys() - fields.keys()):
        raise ValueError(f"TFLite has no attribute {', '.join(foreign)} for it")
    table = _table_of(op)
    if table is None or (fields and not attrs and op in {"CAST", "RESHAPE"}):
        return 0, 0
    values = {}
    for name, value in attrs.items():
        # These are written as offsets, and a bare number would be taken for one.
        is_offset = name == "name" or hasattr(getattr(tflite, table), f"{fields[name]}AsNumpy")
        if is_offset and not isinstance(value, str | tuple | list):
            raise ValueError(f"its {name} cannot be {value}")
        if name in _ENUM_FIELDS and isinstance(value, str):
            codes = {label: code for code, label in _ENUM_FIELDS[name].items()}
            if value not in codes:
                raise ValueError(f"TFLite has no {name} {value}")
            value = codes[value]
        elif isinstance(value, str):
            value = builder.CreateString(value)
        elif isinstance(value, tuple | list):
            value = builder.CreateNumpyVector(np.array(value, _VECTOR_TYPES.get(name, "int32")))
        values[fields[name]] = value
    union = tflite.BuiltinOptions2 if op == COMPOSITE else tflite.BuiltinOptions
    return getattr(union, table), write_table(builder, table, **values)


def write_table(builder: flatbuffers.Builder, table: str, **fields: Any) -> int:
    """Fields are named as in the bindings; those that are None are left out."""
    module = importlib.import_module(f"tflite.{table}")
    getattr(module, f"{table}Start")(builder)
    for name, value in fields.items():
        if value is not None:
            getattr(module, f"{table}Add{name}")(builder, value)
    return int(getattr(module, f"{table}End")(builder))


def write_offsets(builder: flatbuffers.Builder, offsets: list[int]) -> int:
    builder.StartVector(4, len(offsets), 4)
    for offset in reversed(offsets):
        builder.PrependUOffsetTRelative(offset)
    return int(builder.EndVector())


def _table_of(op: str) -> str | None:
    return _TABLE_OF_OP.get(op) or _TABLES_BY_LOWER_NAME.get(op.replace("_", "").lower() + "options")


@cache
def _fields(table: str) -> dict[str, str]:
    prefix = f"{table}Add"
    module = importlib.import_module(f"tflite.{table}")
    fields = [name.removeprefix(prefix) for name in vars(module) if name.startswith(prefix)]
    return {re.sub(r"(?<!^)(?=[A-Z])", "_", field).lower(): field for field in fields}
