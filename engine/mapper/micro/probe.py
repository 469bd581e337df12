"""The probe's header, and a firmware `main` with a known-answer test."""

import math
import zlib
from collections.abc import Sequence
from pathlib import Path
from string import Template

from ruyi.engine.formats.c_array import array_name, c_bytes, c_identifier, tflite_bytes, write_c_array
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.formats.probe_log import SMALL_BYTES, Checksum, noise_input, tolerance_of
from ruyi.engine.graph import Array, Model
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.interpreter.arena.estimate import estimate_arena
from ruyi.engine.interpreter.arena.plan import tflm_plan
from ruyi.engine.interpreter.arena.planner import aligned
from ruyi.engine.mapper.micro.firmware import resolver_code, resolver_stem
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_bytes, write_together
from ruyi.engine.support.shipped import resource
from ruyi.engine.support.writes import place_for, rewriting

_ARENA_MARGIN = 1.25
_NOISE = """// Ruyi makes the same noise, so it takes no flash.
void Fill(TfLiteTensor* tensor, size_t) {
  const bool narrow = tensor->type == kTfLiteInt8 || tensor->type == kTfLiteUInt8 || tensor->type == kTfLiteInt16;
  for (size_t i = 0; i < tensor->bytes; ++i) tensor->data.uint8[i] = narrow ? ruyi::NoiseByte(i) : 0;
  for (size_t i = 0; tensor->type == kTfLiteFloat32 && i < tensor->bytes / sizeof(float); ++i)
    tensor->data.f[i] = ruyi::NoiseByte(i) / 128.0f - 1;
}"""
_COPY = "void Fill(TfLiteTensor* tensor, size_t slot) { std::memcpy(tensor->data.data, kInputs[slot], tensor->bytes); }"
_VARIABLES = """,
      tflite::MicroResourceVariables::Create(tflite::MicroAllocator::Create(variables, sizeof variables), {0})"""


def write_probe(model: Model, folder: Path, stimulus: Stimulus | None = None) -> list[Path]:
    """The known-answer test runs on `stimulus`, or else on noise."""
    if model.format != "tflite":
        raise RuyiError("this is not a TFLite model", "Make one with `ruyi map`, and export that.", model.path)
    graph, data, stem = model.graph, tflite_bytes(model), c_identifier(Path(model.name).stem)
    if not (graph.nodes and graph.inputs and graph.outputs):
        raise RuyiError("the model has no layer, input or output to probe", path=model.path)
    resolver = resolver_code(model, stem)
    inputs = stimulus.inputs(model) if stimulus else [noise_input(tensor) for tensor in model.inputs]
    outputs = [blob.array for blob in Interpreter(model, "tflm").run(*inputs).outputs]
    nodes = [(each, node) for each in model.graphs for node in each.nodes]
    handles = sum(node.op == "VAR_HANDLE" for _, node in nodes)
    fill = _embedded(inputs) if stimulus else _NOISE
    if handles:
        fill = f"alignas(16) uint8_t variables[{1024 + 256 * handles}];\n\n{fill}"
    facts = {
        "model": f"{stem}.tflite",
        "stem": stem,
        "small": SMALL_BYTES,
        "op_kinds": len({node.op for _, node in nodes}),
        "nodes": len(graph.nodes),
        "model_checksum": f"0x{zlib.crc32(data):08x}",
        "inputs": ", ".join(map(str, graph.inputs)),
        "outputs": ", ".join(map(str, graph.outputs)),
        "input_words": f"the sample {c_identifier(stimulus.name)}" if stimulus else "noise",
        "arena": aligned(math.ceil(estimate_arena(model, tflm_plan(model)).needed * _ARENA_MARGIN), 1024),
        "answers": "\n".join(map(_answer, outputs)),
        "fill": fill,
        "resolver": resolver_stem(stem),
        "array": array_name(model),
        "variables": _VARIABLES.format(handles) if handles else "",
    }
    files = {folder / f"{stem}_op_resolver.h": resolver.encode()}
    for name in ("ruyi_probe.h", "main.cc"):
        files[folder / name] = Template(resource("probe", name).read_text("utf-8")).substitute(facts).encode()
    array = folder / f"{stem}_model_data.cc"
    if (main := folder / "main.cc").is_file() and b"RunKnownAnswerTest() {" not in read_bytes(main, allow_empty=True):
        raise RuyiError("this file is not Ruyi's, and would be replaced", "Name another folder with -o.", main)
    place_for(array)
    with rewriting():
        write_together(files)
    return [*files, *write_c_array(data, array, array_name(model))]


def _embedded(inputs: Sequence[Array]) -> str:
    arrays = [
        f"const uint8_t kInput{slot}[] = {{\n{c_bytes(array.tobytes())}\n}};" for slot, array in enumerate(inputs)
    ]
    names = ", ".join(f"kInput{slot}" for slot in range(len(inputs)))
    return "\n".join([*arrays, f"const uint8_t* const kInputs[] = {{{names}}};", "", _COPY])


def _answer(array: Array) -> str:
    checksum = Checksum.of(array)
    if checksum.signed_sum is None or not math.isfinite(checksum.signed_sum):
        return f"  {{0x{checksum.crc:08x}u, 0, 0}},"
    return f"  {{0x{checksum.crc:08x}u, {checksum.signed_sum:.8e}f, {tolerance_of(array):.3e}f}},"
