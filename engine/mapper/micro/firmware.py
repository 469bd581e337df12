"""What goes into a firmware build beside the model."""

from dataclasses import replace

from ruyi.engine.formats.c_array import c_identifier, c_string
from ruyi.engine.graph import Model
from ruyi.engine.interpreter.arena import ArenaPlan
from ruyi.engine.interpreter.arena.offline import ENTRY, offline_entry
from ruyi.engine.mapper.micro.limits import micro_ops
from ruyi.engine.support.errors import RuyiError


def with_offline_plan(model: Model, plan: ArenaPlan) -> Model:
    return replace(model, metadata={**model.metadata, ENTRY: offline_entry(model, plan.tensor_offsets)})


def resolver_stem(name: str) -> str:
    return "".join(part[:1].upper() + part[1:] for part in c_identifier(name).split("_"))


def resolver_code(model: Model, name: str) -> str:
    """A C++ header that registers just the model's ops. For a custom op it declares the function that you supply."""
    nodes = {node.op: node for graph in model.graphs for node in graph.nodes}
    foreign = sorted(nodes.keys() - micro_ops().keys())
    if lacking := [op for op in foreign if nodes[op].custom_options is None]:
        hint = "No resolver can register them: replace those layers, or cut the model before them."
        raise RuyiError(f"TFLite Micro has no {', '.join(lacking)}", hint, model.path)
    custom = {op: f"Register_{c_identifier(op).upper()}" for op in foreign}
    calls = [f"{micro_ops()[op]['method']}()" for op in sorted(nodes.keys() - custom.keys())]
    calls += [f"AddCustom({c_string(op)}, {function}())" for op, function in custom.items()]
    stem = resolver_stem(name)
    guard = f"{c_identifier(name).upper()}_OP_RESOLVER_H_"
    yours = [f"TFLMRegistration* {function}();  // Yours to define." for function in custom.values()]
    lines = [
        f"#ifndef {guard}",
        f"#define {guard}",
        "",
        '#include "tensorflow/lite/micro/micro_mutable_op_resolver.h"',
        "",
        *([*yours, ""] if yours else []),
        f"using {stem}OpResolver = tflite::MicroMutableOpResolver<{max(len(calls), 1)}>;",
        "",
        f"inline TfLiteStatus Register{stem}Ops({stem}OpResolver& resolver) {{",
        *(f"  TF_LITE_ENSURE_STATUS(resolver.{call});" for call in calls),
        "  return kTfLiteOk;",
        "}",
        "",
        "#endif",
    ]
    return "\n".join(lines) + "\n"
