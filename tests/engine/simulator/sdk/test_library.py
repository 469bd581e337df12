"""The C library, through a program that a user could have written. The Python simulator gives the right values."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from ruyi.engine.formats.dumps import read_dump
from ruyi.engine.formats.package import read_package, write_package
from ruyi.engine.ops.resolver import AllOpsResolver
from ruyi.engine.simulator.sdk.journal import read_record, start_record
from ruyi.engine.support.errors import RuyiError
from ruyi.simulator import Device, run_model
from tests.helpers.commands import ruyi
from tests.helpers.nnie import conv, layer, normal
from tests.helpers.simulator import CHIP, custom_net, mapped

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")

SOURCE = Path(__file__).with_name("board_program.c")
PLANES = (np.arange(2 * 3 * 8 * 8) * 7 % 251).astype(np.uint8).reshape(2, 3, 8, 8)


def nets(folder):
    resolver = AllOpsResolver()
    resolver.add_custom("Custom", lambda x: x)
    yield "plain", mapped(folder, net=custom_net(), resolver=resolver)
    pooled = "roi_pooling_param { pooled_h: 2 pooled_w: 2 spatial_scale: 1 }"
    layers = [conv("conv", "data"), layer("ROIPooling", "pool", "conv", "rois", params=pooled)]
    (folder / "boxes.txt").write_text("0 0 0 7 7\n", "utf-8")
    keys = f"[net_type] 1\n[roi_coordinate_file] {folder / 'boxes.txt'}\n"
    shapes = {"data": (1, 3, 8, 8), "rois": (2, 5)}
    yield "regions", mapped(folder, keys, (layers, {"conv": [normal(4, 3, 3, 3), normal(4)]}), shapes=shapes)
    np.savetxt(folder / "steps.txt", normal(40, 4))
    lstm = [layer("LSTM", "lstm", "data", "cont", params="recurrent_param { num_output: 3 }")]
    net, shapes = (lstm, {"lstm": [normal(12, 4), normal(12), normal(12, 3)]}), {"data": (4, 1, 4), "cont": (4, 1)}
    yield (
        "steps",
        mapped(folder, net=net, shapes=shapes, inputs="[image_list] steps.txt\n[image_type] 0\n[net_type] 2\n"),
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Where the program has run, built from an export as a user's own build would."""
    with contextlib.chdir(folder := tmp_path_factory.mktemp("板 program")):
        for name, net in nets(folder):
            write_package(net, folder / f"{name}.rwk")
        assert ruyi("export", "sdk", "-o", "sdk").status == 0
        strict = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-Wno-overlength-strings"]
        library = sorted(Path("sdk/src").glob("*.c"))
        subprocess.run(["cc", *strict, "-Isdk/include", SOURCE, *library, "-pthread", "-oprogram"], check=True)
        subprocess.run([folder / "program"], env=os.environ | {"RUYI_RECORD": "record"}, check=True, timeout=600)
    return folder


def saved(folder, name, shape):
    rows = np.fromfile(folder / f"{name}.bin", np.int32).reshape(int(np.prod(shape[:-1])), -1)
    return rows[:, : shape[-1]].reshape(shape) / 4096


def expected(folder, name, *inputs, **plugins):
    with Device(CHIP) as device:
        return run_model(device, device.load_model(folder / f"{name}.rwk", plugins), *inputs)


def test_each_misuse_is_reported_at_its_line_and_nothing_else_is(folder):
    lines = SOURCE.read_text("utf-8").splitlines()
    wanted = {n: line.split("/* says: ")[1][:-3] for n, line in enumerate(lines, 1) if "/* says: " in line}
    problems = read_record(folder / "record").problems
    assert [problem.cause for problem in problems if problem.line is None] == ["not-mmz"]
    located = [problem for problem in problems if problem.line]
    assert sorted(problem.line for problem in located) == list(wanted)
    for problem in located:
        assert problem.path == SOURCE and problem.message.startswith("HI_MPI_")
        assert wanted[problem.line] in problem.message


def test_the_engine_reads_what_was_flushed_and_answers_when_queried(folder):
    right, stale = (expected(folder, "plain", planes, mine=lambda x: x) for planes in (PLANES, 0 * PLANES))
    shape = right["conv"].shape
    for name in ("right", "pooled", "heap"):
        np.testing.assert_array_equal(saved(folder, name, shape), right["conv"])
    for name in ("stale", "early"):
        np.testing.assert_array_equal(saved(folder, name, shape), stale["conv"])
    np.testing.assert_array_equal(saved(folder, "chained", shape), right["after"])
    assert not np.array_equal(right["conv"], stale["conv"])


def test_boxes_and_sequences(folder):
    pooled = expected(folder, "regions", PLANES[:1], [[0, 0, 3, 3], [2, 1, 7, 6]])["pool"]
    np.testing.assert_array_equal(saved(folder, "regions", pooled.shape), pooled)
    steps = np.arange(20, dtype=np.float32).reshape(5, 4) / 32
    parts = [expected(folder, "steps", part, part[:, 0])["lstm"] for part in (steps[:2], steps[2:])]
    np.testing.assert_array_equal(saved(folder, "steps", (5, 3)), np.concatenate(parts))


def test_the_record_has_the_bytes_that_the_engine_read(folder):
    stale, _, _, second, *_ = read_record(folder / "record").calls
    assert (second.number, second.frame, second.inputs) == (2, 1, "U8 2x3x8x8, stride 32")
    sent = [np.fromfile(call.sample, np.uint8).reshape(3, 8, 32)[..., :8] for call in (stale, second)]
    np.testing.assert_array_equal(sent, [0 * PLANES[1], PLANES[1]])
    dump = read_dump(second.dump, read_package(second.package))
    np.testing.assert_array_equal(dump.trace["conv"].real[0], saved(folder, "right", (2, 4, 8, 8))[1])


def test_a_record_and_an_export_replace_only_their_own_files(tmp_path):
    (tmp_path / "call-1.txt").write_text("mine", "utf-8")
    with pytest.raises(RuyiError, match="in the way"):
        start_record(tmp_path)
    assert [ruyi("export", "sdk", "-o", tmp_path).status for _ in range(2)] == [0, 0]
    (header := tmp_path / "include" / "mpi_nnie.h").write_text("the vendor's", "utf-8")
    assert "not Ruyi's" in ruyi("export", "sdk", "-o", tmp_path).err
    assert header.read_text("utf-8") == "the vendor's"
