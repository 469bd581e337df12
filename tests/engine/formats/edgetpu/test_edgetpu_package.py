import hashlib
import json
import random
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from ruyi.engine.formats.edgetpu import Addresses, cpu_ops, link, read_packages
from ruyi.engine.formats.edgetpu.buffers import source_indices
from ruyi.engine.formats.edgetpu.export import export_packages
from ruyi.engine.formats.edgetpu.linking import read_field, write_field
from ruyi.engine.formats.edgetpu.package import BUFFER_KINDS, BufferRef, Chunk, Field
from ruyi.engine.formats.edgetpu.reader import parse_package
from ruyi.engine.formats.tflite import read_tflite
from ruyi.engine.support.errors import RuyiError
from tests.helpers import edgetpu as made
from tests.helpers.corpus import corpus, corpus_files
from tests.helpers.micro import compile_and_run, residual

ADDRESSES = Addresses(0x1111_1111_FEDC_B000, 0x2222_2222_1234_5000, {"x": 0x33_7654_3000}, {"y": 2**64 - 1})


def package_of(*executables):
    return parse_package(made.options_of(made.package_bytes(*executables)))


def sha(data):
    return hashlib.sha256(data).hexdigest()


def layer_figures(layer, output):
    figures = {
        "name": layer.name,
        "size_bytes": layer.size_bytes,
        "yxz": list(layer.yxz),
        "data_type": layer.data_type.name,
        "zero_point": layer.zero_point,
        "dequantization_factor": layer.scale,
        "execution_count": layer.execution_count,
        "shape_ranges": [end for pair in layer.ranges for end in pair] or None,
    }
    if not output:
        return figures
    indices, tiling = source_indices(layer), layer.tiling
    return figures | {
        "has_layout": tiling is not None,
        "shape_info_slices": len(layer.slices) or None,
        "tiles_used": len(np.unique(np.add.outer(tiling.tile_of_y, tiling.tile_of_x))),
        "relayout_is_identity": np.array_equal(indices.ravel(), np.arange(indices.size)),
        "relayout_index_sha256": sha(indices.astype("<i4").tobytes()),
    }


def hint_line(hint):
    if hint.buffer:
        return f"DMA {hint.direction} {hint.buffer.kind} '{hint.buffer.name}' offset={hint.offset} size={hint.size}"
    return f"{hint.kind} {hint.direction}" + ("" if hint.kind == "FENCE" else f" {hint.index}")


def executable_figures(executable):
    inputs, outputs = (
        {layer.name: base + 0x1000000 * position for position, layer in enumerate(layers)}
        for layers, base in ((executable.inputs, 0x3333333376543000), (executable.outputs, 0x4444444489ABC000))
    )
    linked = link(executable, replace(ADDRESSES, inputs=inputs, outputs=outputs))
    kinds = [field.buffer.kind for chunk in executable.chunks for field in chunk.fields]
    moved = Counter()
    for hint in executable.hints:
        moved.update({hint.buffer.kind: hint.size} if hint.buffer else {})
    return {
        "type": executable.type,
        "bytes": executable.file_bytes,
        "name": executable.name,
        "chip": executable.chip,
        "batch_size": executable.batch_size,
        "scratch_bytes": executable.scratch_bytes,
        "parameter_bytes": len(executable.parameters),
        "serialized_model_bytes": executable.serialized_model_bytes,
        "parameter_caching_token": f"{executable.caching_token:#018x}",
        "estimated_cycles": executable.estimated_cycles,
        "estimated_cycles_64bit": executable.estimated_cycles_64bit,
        "used_narrow_memory_bytes_per_tile": executable.narrow_memory_per_tile,
        "bitstream_sizes": [len(chunk.data) for chunk in executable.chunks],
        "field_offset_counts": {kind: kinds.count(kind) for kind in BUFFER_KINDS},
        "fully_deterministic": executable.hints_complete,
        "dma_hint_counts": Counter(hint.buffer.kind if hint.buffer else hint.kind for hint in executable.hints),
        "dma_hint_bytes": moved,
        "dma_hints": [hint_line(hint) for hint in executable.hints],
        "input_layers": [layer_figures(layer, False) for layer in executable.inputs],
        "output_layers": [layer_figures(layer, True) for layer in executable.outputs],
        "bitstreams": [
            {
                "bytes": len(chunk.data),
                "sha256": sha(chunk.data),
                "linked_sha256": sha(patched),
                "field_offsets": [
                    {
                        "desc": f.buffer.kind,
                        "name": f.buffer.name,
                        "batch": f.buffer.batch,
                        "position": f.half,
                        "offset_bit": f.offset_bit,
                    }
                    for f in chunk.fields
                ],
            }
            for chunk, patched in zip(executable.chunks, linked, strict=True)
        ],
    }


@pytest.mark.parametrize("path", corpus_files("edgetpu/*_edgetpu.tflite"))
def test_every_figure_of_an_independent_parser_is_matched(path):
    expected = json.loads(corpus("edgetpu/expected.json").read_text(encoding="utf-8"))["files"][path.name]
    model = read_tflite(path)
    assert cpu_ops(model) == expected["cpu_ops"]
    for package, wanted in zip(read_packages(model), expected["custom_ops"], strict=True):
        node = model.graph.nodes[package.node]
        inputs, outputs = (
            [
                f"{t.name} {t.type_name}{list(t.shape)}".replace(", ", ",")
                for t in (model.graph.tensors[i] for i in group)
            ]
            for group in (node.inputs, node.outputs)
        )
        sizes = {
            key: {"bytes": size} for key, size in (package.options | {"4": package.file_bytes}).items() if key in "234"
        }
        assert wanted == {
            "op_index": package.node,
            "op_inputs": inputs,
            "op_outputs": outputs,
            "flexbuffer": package.options | sizes,
            "identifier": "DWN1",
            "min_runtime_version": package.min_runtime_version,
            "signature_bytes": package.signature_bytes,
            "keypair_version": package.keypair_version,
            "compiler_version": package.compiler_version,
            "virtual_chip_id": package.virtual_chip_id,
            "model_identifier": package.model_identifier,
            "executables": [executable_figures(executable) for executable in package.executables],
        }


def test_cached_and_streamed_parameters_and_shared_tokens():
    caching, execution = made.executable(made.CACHING), made.executable(made.EXECUTION)
    pair, alone = package_of(caching, execution), package_of(made.executable(token=0))
    assert (pair.main.type, pair.cached_bytes, pair.streamed_bytes) == ("EXECUTION_ONLY", 200, 40)
    all_three = package_of(caching, execution, made.executable())
    assert (all_three.main.type, all_three.cached_bytes) == ("STAND_ALONE", 0)
    assert pair.shares_token(all_three) and not pair.shares_token(alone) and not alone.shares_token(alone)


def test_the_drivers_own_example():
    data = bytearray(16)
    write_field(data, Field(BufferRef("SCRATCH"), False, 70), 0x89ABCDEF)
    assert data.hex() == "00" * 8 + "c07bf36a22" + "00" * 3


@pytest.mark.parametrize("first_bit", range(8))
@pytest.mark.parametrize("batch", [1, 3])
def test_linking_changes_each_field_and_no_other_bit(first_bit, batch):
    chance = random.Random(first_bit)
    executable = package_of(made.executable(batch=batch, first_bit=first_bit)).main
    x, y = ([chance.getrandbits(64) for _ in range(batch)] for _ in "xy")
    wanted = [chance.getrandbits(64), chance.getrandbits(64), *x, *y]
    (chunk,), (linked,) = executable.chunks, link(executable, Addresses(*wanted[:2], {"x": x}, {"y": y}))
    bits = np.unpackbits(np.frombuffer(chunk.data, np.uint8), bitorder="little")
    halves = np.array(wanted, "<u8").view("<u4")
    for index, half in enumerate(halves):
        bits[first_bit + 37 * index :][:32] = np.unpackbits(np.array([half], "<u4").view(np.uint8), bitorder="little")
    assert linked == np.packbits(bits, bitorder="little").tobytes()
    assert [read_field(linked, field) for field in chunk.fields] == halves.tolist()


def test_a_field_may_end_on_the_last_bit_but_not_past_it():
    executable = package_of(made.executable()).main

    def linked_at(bit):
        return link(
            replace(executable, chunks=(Chunk(bytes(8), (Field(BufferRef("OUTPUT", "y"), True, bit),)),)), ADDRESSES
        )

    assert linked_at(32) == [bytes(4) + b"\xff" * 4]
    for bit in (33, -1):
        with pytest.raises(RuyiError, match=f"upper half of output 'y' at bit {bit} lies outside chunk 0"):
            linked_at(bit)


def test_missing_and_oversized_addresses_name_their_fields():
    executable = package_of(made.executable(batch=2)).main
    with pytest.raises(RuyiError, match="no address was given for the lower half of input 'x', batch item 1") as raised:
        link(executable, replace(ADDRESSES, scratch=2**64))
    assert len(raised.value.problems) == 6 and "scratch at bit 80 of chunk 0 does not fit" in str(raised.value)


def test_a_buffer_of_no_size_needs_no_address():
    executable = package_of(made.executable(slots={4: 0})).main
    (chunk,), (linked,) = executable.chunks, link(executable, replace(ADDRESSES, scratch=None))
    changed = {
        field.buffer.kind for field in chunk.fields if read_field(linked, field) != read_field(chunk.data, field)
    }
    assert changed == {"PARAMETER", "INPUT", "OUTPUT"}


@pytest.mark.parametrize(
    ("executables", "fault"),
    [
        ([], "no executable"),
        ([made.executable()] * 2, "do not go together"),
        ([made.executable(), made.executable(made.CACHING)], "do not go together"),
        ([made.executable(slots={3: 0})], "batch size is 0"),
        ([made.executable(slots={5: []})], "sends chunk 0, but there are 0"),
        ([made.executable(size=30)], "output 'y' at bit 228 lies outside chunk 0"),
        ([made.executable(batch=2, slots={3: 1})], "batch item 1 .* does not have"),
        ([made.executable(slots={8: [made.layer("z")]})], "input 'x' .* does not have"),
        ([made.executable(slots={8: [made.layer("x", size=17)]})], "'x' is 2x3x3 SIGNED_FIXED_POINT8 in 17 bytes"),
        ([made.executable(slots={8: [made.layer("x", data_type=77)]})], "data type 77"),
        ([made.executable(slots={9: [made.layer("y", yxz=(3, 3, 1), output=made.tiled())]})], "does not cover"),
        ([made.executable(slots={13: np.int16(-1)})], "type of executable"),
    ],
)
def test_an_inconsistent_package_is_refused(executables, fault):
    with pytest.raises(RuyiError, match=fault):
        package_of(*executables)


def test_cut_off_or_damaged_bytes_give_only_clear_errors():
    whole = made.package_bytes(made.executable())
    for length in range(0, len(whole) - 16, 7):
        with pytest.raises(RuyiError, match=r"cut off|DWN1"):
            parse_package(made.options_of(whole[:length]))
    chance, options, refused = random.Random(0), made.options_of(whole), 600
    for _ in range(600):
        damaged = bytearray(options)
        damaged[chance.randrange(len(options)) if chance.random() < 0.9 else -chance.randint(1, 30)] = chance.randrange(
            256
        )
        with suppress(RuyiError):
            parse_package(bytes(damaged))
            refused -= 1
    assert 100 < refused < 600
    with pytest.raises(RuyiError, match="not compiled for the Edge TPU"):
        read_packages(residual())


DRIVER = """
#include <stdio.h>
#include <string.h>
#include "package.h"
int main(void) {
  const uint64_t addresses[] = {UINT64_MAX, 0x3376543000, 0x11111111FEDCB000, 0x2222222212345000};
  uint8_t chunk[256];
  memcpy(chunk, net_execution_only_chunks[0].data, net_execution_only_chunks[0].size);
  for (int i = 0; i < NET_EXECUTION_ONLY_RELOCATIONS; i++) {
    edgetpu_relocation field = net_execution_only_relocations[i];
    for (int j = 0, at = field.offset_bit; j < 32; j++, at++) {
      int bit = addresses[field.buffer] >> (32 * field.upper + j) & 1;
      chunk[at / 8] = (uint8_t)((chunk[at / 8] & ~(1 << at % 8)) | bit << at % 8);
    }
  }
  for (int i = 0; i < 256; i++) printf("%02x", chunk[i]);
  printf(" %d %s", net_execution_only_transfers[3].size, net_execution_only_outputs[0].name);
  return net_parameter_caching_parameters[199] - 199;
}
"""


@pytest.mark.parametrize("language", ["c", "c++"])
def test_a_driver_built_from_the_header_links_as_we_do(language, tmp_path):
    name = 'y"*/\\??/é'
    package = package_of(made.executable(made.EXECUTION, name=name), made.executable(made.CACHING))
    linked = link(package.main, replace(ADDRESSES, outputs={name: 2**64 - 1}))
    export_packages([package], tmp_path, "net", {package.main: linked})
    (driver := tmp_path / "driver.c").write_text(DRIVER, encoding="utf-8")
    assert compile_and_run(tmp_path, driver, language=language).decode() == f"{linked[0].hex()} 24 {name}"
    index = json.loads((tmp_path / "package.json").read_text(encoding="utf-8"))
    main, caching = index["executables"]
    assert (tmp_path / main["chunks"][0]["linked_file"]).read_bytes() == linked[0]
    assert (tmp_path / caching["parameter_file"]).read_bytes() == bytes(range(200))
    assert index["version"] == 1
    assert main["relocations"][5] == {
        "chunk": 0,
        "offset_bit": 191,
        "buffer": "INPUT",
        "name": "x",
        "batch": 0,
        "half": "UPPER",
    }
    assert [hint["kind"] for hint in main["dma"]] == ["INSTRUCTION", "DMA", "FENCE", "DMA", "INTERRUPT"]
