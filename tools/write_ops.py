"""python -m tools.write_ops writes docs/ops.md from the op registry, the readers' tables and the targets."""

import textwrap
from collections.abc import Iterable
from pathlib import Path

from ruyi.engine.formats.caffe.context import TRANSLATIONS as CAFFE_LAYERS
from ruyi.engine.formats.onnx.context import TRANSLATIONS as ONNX_TRANSLATIONS
from ruyi.engine.formats.onnx.control_flow import CONTROL_FLOW
from ruyi.engine.formats.tflite.schema import OP_CODES
from ruyi.engine.formats.translation.emitter import INVALID_LAYER
from ruyi.engine.mapper.micro.limits import micro_ops
from ruyi.engine.mapper.target import load_target
from ruyi.engine.ops.builtin.onnx.table import ONNX_OPS
from ruyi.engine.ops.resolver import AllOpsResolver

PAGE = Path(__file__).resolve().parents[1] / "docs" / "ops.md"

_TEMPLATE = """\
# Supported ops

`python -m tools.write_ops` writes this page from the op registry. To learn what stops one model, run
`ruyi info MODEL --target TARGET`. A model with other ops still opens, and runs once you
[register them](micro.md#as-a-library).

## TFLite ops

Ruyi runs these {builtin_count} builtins and {custom_count} custom ops. [Arithmetic](runtimes.md) says how exactly.

The table gives the types that TFLite Micro's portable kernel takes, the integer types that `ruyi map` gives the op for
a TFLite target, and whether Coral's published table lists it.

| Op | TFLite Micro | Mapped to | Edge TPU |
|---|---|---|---|
{rows}

Ruyi also runs these, which are not in TFLite Micro or Coral's table, and are never mapped to integers:

{others}

### Not run

TFLite Micro has these custom ops, and Ruyi does not:

{micro_only}

Nor does it run the `STABLEHLO_` builtins, or these:

{missing}

## Ruyi's own ops

The Caffe and ONNX readers and the NNIE mapper use these where TFLite has nothing equal:

{own}

## Caffe layers

[Model formats](formats.md#caffe) says where Ruyi differs from Caffe.

{caffe}

## ONNX ops

[Model formats](formats.md#onnx) lists the QOperator ops. These are translated into the ops above:

{onnx}

These run as they are, and no mapper takes them:

{onnx_only}
"""
_NO_OPS = frozenset({"CUSTOM", "DELEGATE", "PLACEHOLDER_FOR_GREATER_OP_CODES"})


def _listed(names: Iterable[str]) -> str:
    return textwrap.fill(", ".join(f"`{name}`" for name in sorted(names, key=str.lower)) + ".", 120)


def render() -> str:
    ops, micro = set(AllOpsResolver()) - ONNX_OPS.keys(), micro_ops()
    integer, edgetpu = load_target("tflite-int8").settings["ops"], load_target("edgetpu").settings["op_rules"]
    builtins = ops & OP_CODES.keys()
    # Only files' own custom ops have names in mixed case.
    custom = {op for op in ops - builtins if op in micro or not op.isupper()}
    deployable = {*micro, *integer, *edgetpu}

    def row(op: str) -> str:
        types = ", ".join(micro[op].get("types", ["any"])) if op in micro else ""
        mapped = ", ".join(precision for precision in ("int8", "int16") if precision in integer.get(op, ()))
        return f"| `{op}` | {types} | {mapped} | {'yes' if op in edgetpu else ''} |"

    return _TEMPLATE.format(
        builtin_count=len(builtins),
        custom_count=len(custom),
        rows="\n".join(row(op) for op in (*sorted(builtins), *sorted(custom)) if op in deployable),
        others=_listed((builtins | custom) - deployable),
        micro_only=_listed(micro.keys() - ops),
        missing=_listed(op for op in OP_CODES.keys() - ops - _NO_OPS if not op.startswith("STABLEHLO_")),
        own=_listed(ops - builtins - custom - {INVALID_LAYER}),
        caffe=_listed(CAFFE_LAYERS),
        onnx=_listed(ONNX_TRANSLATIONS),
        onnx_only=_listed((ONNX_OPS.keys() | CONTROL_FLOW.keys()) - ONNX_TRANSLATIONS.keys()),
    )


if __name__ == "__main__":
    PAGE.write_text(render(), "utf-8", newline="\n")
