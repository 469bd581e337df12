import contextlib
import pickle
import threading
from pathlib import Path

import numpy as np
import pytest

from ruyi.engine.formats.dumps import read_dump
from ruyi.engine.formats.package import write_package
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.simulator import device as device_module
from ruyi.simulator import Blob, CacheWarning, Device, DeviceError, Memory, run_model
from tests.helpers.simulator import CHIP, call_for, mapped, pixels

pytestmark = pytest.mark.filterwarnings("error::ruyi.simulator.CacheWarning")


@pytest.fixture(scope="module")
def net(tmp_path_factory):
    return mapped(tmp_path_factory.mktemp("net"), "[batch_num] 4\n")


@pytest.fixture
def device():
    with Device(CHIP) as opened:
        yield opened


@pytest.fixture
def model(device, net):
    return device.load_model(net)


@pytest.fixture
def gate(device, monkeypatch):
    """The engine stands still until this is set."""
    event, evaluate = threading.Event(), device_module.evaluate
    monkeypatch.setattr(device_module, "evaluate", lambda *given: event.wait(30) and evaluate(*given))
    yield event
    event.set()


@contextlib.contextmanager
def refused(code, said=""):
    with pytest.raises(DeviceError, match=said or None) as caught:
        yield
    assert caught.value.code == 0xA0338000 + code


def interpreted(net, planes):
    return Interpreter(net).run(planes.astype(np.float32) / 256)


@pytest.mark.parametrize("align", [16, 32, 256])
def test_a_batch_gives_the_interpreters_results_at_any_stride(device, model, net, align):
    call = call_for(model, pixels(4), 4, align=align)
    assert device.query(device.forward(**call))
    expected = np.concatenate([interpreted(net, frame[None]).outputs[0].real for frame in pixels(4)])
    np.testing.assert_array_equal(call["outputs"][0].read(), expected)
    assert len(np.unique(expected, axis=0)) == 4


def test_run_model_cuts_a_long_batch_into_calls(device, model, net):
    found = run_model(device, model, pixels(9))["prob"]
    assert found.shape == (9, 5)
    np.testing.assert_array_equal(found[8:], interpreted(net, pixels(9)[8:]).outputs[0].real)
    np.testing.assert_array_equal(run_model(device, model, pixels(9).transpose(0, 2, 3, 1))["prob"], found)
    np.testing.assert_array_equal(run_model(device, model, pixels(9)[0].transpose(1, 2, 0))["prob"], found[:1])
    with refused(0x03, "frames of 3x8x8, not 8x3x8"):
        run_model(device, model, np.zeros((8, 3, 8), np.uint8))


def test_instruction_mode_adds_a_cost_to_the_same_results(device, model, net):
    with Device(CHIP, "instruction") as other:
        calls = call_for(model), call_for(other.load_model(net))
        handles = device.forward(**calls[0]), other.forward(**calls[1])
        assert device.query(handles[0]) and other.query(handles[1])
    np.testing.assert_array_equal(*(call["outputs"][0].bytes for call in calls))
    assert handles[0].cost is None
    assert handles[1].cost.macs == 8 * 8 * 4 * 9 * (3 + 4) + 256 * 5


def test_forward_returns_before_the_work_is_done(device, model, gate):
    call = call_for(model)
    handle = device.forward(**call)
    assert device.query(handle, 0) is False
    with refused(0x41):
        device.query(handle, 5)
    assert not call["outputs"][0].read().any()
    gate.set()
    assert device.query(handle, 30_000) and device.query(handle, 0)
    assert call["outputs"][0].read().sum() == pytest.approx(1, abs=0.01)


def test_two_cores_work_at_once(device, model, monkeypatch):
    both, evaluate = threading.Barrier(2, timeout=30), device_module.evaluate
    monkeypatch.setattr(device_module, "evaluate", lambda *given: (both.wait(), evaluate(*given))[1])
    calls = call_for(model), call_for(model)
    assert all(map(device.query, [device.forward(**call, core=core) for core, call in enumerate(calls)]))
    np.testing.assert_array_equal(*(call["outputs"][0].read() for call in calls))


def test_buffers_and_the_model_are_busy_until_the_query(device, model):
    first, second = call_for(model), call_for(model)
    device.add_task_buffer(first["task"])
    device.forward(**first)
    for misuse in (
        lambda: device.forward(**second | {"task": first["task"]}),
        lambda: device.forward(**second | {"temp": first["temp"]}, core=1),
        lambda: device.remove_task_buffer(first["task"]),
        lambda: device.unload_model(model),
    ):
        with refused(0x12, "in use by task 0"):
            misuse()
    # A core works in order, so its tasks may share a temp buffer, and the last one's query ends them all.
    device.query(device.forward(**second | {"temp": first["temp"]}))
    device.remove_task_buffer(first["task"])
    device.unload_model(model)
    with refused(0x05):
        device.forward(**first)


def test_the_engine_reads_what_was_last_flushed(device, model, net):
    call = call_for(model, pixels(seed=1))
    call["inputs"][0].write(pixels(seed=2))
    with pytest.warns(CacheWarning, match="'data' was written but not flushed") as caught:
        device.query(device.forward(**call))
    assert Path(caught[0].filename) == Path(__file__)
    np.testing.assert_array_equal(call["outputs"][0].read(), interpreted(net, pixels(seed=1)).outputs[0].real)


def test_a_dirty_output_and_one_that_another_core_writes_are_reported(device, model):
    first = call_for(model)
    first["outputs"][0].write(np.ones(5))
    with pytest.warns(CacheWarning, match="may overwrite the result"):
        device.forward(**first)
    with pytest.warns(CacheWarning, match="task 0 may still be writing 'prob'"):
        device.forward(**call_for(model) | {"outputs": first["outputs"]}, core=1)


def test_uncached_blobs_need_no_flush(device, model, net):
    call = call_for(model, cached=False)
    call["inputs"][0].write(pixels(seed=2))
    device.query(device.forward(**call))
    np.testing.assert_array_equal(call["outputs"][0].read(), interpreted(net, pixels(seed=2)).outputs[0].real)


@pytest.mark.parametrize(
    ("change", "code", "said"),
    [
        ({"core": 2}, 0x01, "no core 2"),
        ({"segment": 0}, 0x06, "not a segment"),
        ({"task": None}, 0x06, "task buffer"),
        ({"inputs": [None]}, 0x06, "not a Blob"),
        ({"task": Memory(16)}, 0x03, "task buffer has 16 bytes"),
        ({"temp": Memory(16)}, 0x03, "temp buffer has 16 bytes"),
        ({"inputs": []}, 0x03, "0 input blobs"),
        ({"outputs": Blob("VEC_S32", width=5)}, 0x03, "in lists"),
        ({"inputs": [Blob("U8", channels=3, height=8, width=9)]}, 0x03, "'data' has frames of U8 3x8x8"),
        ({"inputs": [Blob("S32", channels=3, height=8, width=8)]}, 0x03, "'data' has frames of U8"),
        ({"outputs": [Blob("VEC_S32", width=5, count=2)]}, 0x03, "count"),
        ({"inputs": [Blob("U8", count=5, channels=3, height=8, width=8)]}, 0x03, "mapped for 4"),
    ],
)
def test_a_wrong_forward_call_has_the_sdks_code(device, model, change, code, said):
    with refused(code, said):
        device.forward(**call_for(model) | change)


def test_other_misuse_has_the_sdks_code(device, model):
    call = call_for(model)
    for code, misuse in (
        (0x03, lambda: model.task_buffer_sizes(257)),
        (0x03, lambda: model.task_buffer_sizes(1, 301)),
        (0x03, lambda: device.forward_with_boxes(**call, boxes=[])),
        (0x03, lambda: device.query(device.forward(**call), -2)),
        (0x06, lambda: device.query(7)),
        (0x06, lambda: device.load_model(None)),
        (0x03, lambda: Device(CHIP, "cycle")),
        (0x03, lambda: Memory(0)),
    ):
        with refused(code):
            misuse()
    device.close()
    with refused(0x10):
        device.forward(**call)


def test_the_table_of_task_buffers(device):
    buffers = [Memory(16) for _ in range(33)]
    for buffer in buffers[:32]:
        device.add_task_buffer(buffer)
    for code, misuse, buffer in (
        (0x04, device.add_task_buffer, buffers[0]),
        (0x0F, device.add_task_buffer, buffers[32]),
        (0x05, device.remove_task_buffer, buffers[32]),
    ):
        with refused(code):
            misuse(buffer)


def test_packages_that_do_not_load(device, net, tmp_path):
    write_package(net, path := tmp_path / "网.rwk")
    assert [port.name for port in device.load_model(str(path)).outputs] == ["prob"]
    with Device("hi3516dv300") as other, refused(0x08, r"mapped for NNIE 1\.1"):
        other.load_model(path)
    path.write_bytes(path.read_bytes()[:-9])
    for code, name in ((0x44, "网.rwk"), (0x43, "none.rwk"), (0x08, "vendor.wk")):
        with refused(code, name):
            device.load_model(tmp_path / name)


def test_an_error_keeps_its_code_between_processes():
    with pytest.raises(DeviceError) as caught:
        Memory(0)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.code, str(copy)) == (caught.value.code, str(caught.value))


@pytest.mark.parametrize(("flag", "mode"), [(0, "functional"), (1, "instruction")])
def test_the_ini_file_sets_the_mode_and_asks_for_each_layers_dump(net, tmp_path, flag, mode):
    ini = tmp_path / "nnie_sim.ini"
    ini.write_text(f"# banner\n[LAYER_LINEAR_PRINT_EN]\n1\n[OPEN_INSTSIM]\n{flag} ", encoding="utf-8")
    with Device(CHIP, ini=ini) as device:
        assert device.mode == mode
        run_model(device, device.load_model(net), pixels())
    folder = tmp_path / f"{mode[:4]}_layer_output_linear"
    assert (folder / f"seg0_layer0_output0_{mode[:4]}.linear.hex").is_file()
    dump, expected = read_dump(folder, net), interpreted(net, pixels())
    assert not dump.problems and len(dump.trace.arrays) == 5
    for tensor, array in dump.trace.arrays.items():
        # The chip rounds the pixels to its own number format, in steps of 4%.
        np.testing.assert_allclose(array, expected.arrays[tensor], rtol=0.025 * (tensor in net.graph.inputs), atol=0)
