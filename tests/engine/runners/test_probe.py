"""A probe's log as a dump.

The logs in `fixtures/probe/` are what `export probe` printed when built with the sources of TFLite Micro (90b983c2) on
x86-64. For `wrong_conv`, its convolution left out the last of 16 input channels, which only `conv3` has.
"""

import contextlib
import os
import sys
import threading
import zlib
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest

from ruyi import Interpreter, load
from ruyi.engine.formats import serial_port
from ruyi.engine.formats.probe_log import noise_input
from ruyi.engine.formats.serial_port import Port
from tests.helpers.commands import ruyi
from tests.helpers.corpus import ROOT

LOGS, GESTURE = ROOT / "tests" / "fixtures" / "probe", ROOT / "projects" / "gesture"
MODEL = LOGS / "gesture.tflite"


def lines_of(name):
    return (LOGS / f"{name}.log").read_text("ascii").splitlines()


def saved(folder, lines, encoding="utf-8"):
    (path := folder / "串口.txt").write_bytes("\r\n".join(lines).encode(encoding))
    return path


def signed(text):
    return f"{text}*{zlib.crc32(text.encode()):08x}"


def compared(log, *flags, model=MODEL):
    return ruyi("compare", model, log, "--json", *flags).json


def causes(result):
    return {problem["cause"] for problem in result["problems"]}


def test_a_right_board_is_exact_in_every_layer():
    result = compared(LOGS / "right.log")
    assert [layer["max_abs_error"] for layer in result["layers"]] == [0] * 12
    assert (result["first_departure"], result["verdict"]["status"], result["problems"]) == (None, "sound", [])


def test_floats_agree_but_for_rounding():
    result = compared(LOGS / "float.log", model=GESTURE / "gesture_float.tflite")
    assert len(result["layers"]) == 12 and result["first_departure"] is None


def test_the_first_wrong_layer_is_named_with_the_way_to_dump_it():
    result = compared(LOGS / "wrong_conv.log")
    (wrong,) = [layer for layer in result["layers"] if layer["verdict"] == "error"]
    assert (result["first_departure"], wrong["name"], wrong["cosine"]) == ("conv3", "conv3", None)
    assert "RUYI_PROBE_DUMP=13" in wrong["reason"]
    assert ruyi("compare", MODEL, LOGS / "wrong_conv.log", "--fail-below", 0.1).status == 1


@pytest.mark.parametrize(("log", "said"), [("wrong_conv", "checksum differs"), ("wrong_conv_dumped", "32 steps")])
@pytest.mark.parametrize("beside_float", [False, True])
def test_diagnosis_blames_that_layer_alone(log, said, beside_float):
    pair = [GESTURE / "gesture_float.tflite", MODEL, "-i", GESTURE / "test", "--no-effects", "--board"]
    findings = ruyi("diagnose", *(pair if beside_float else [MODEL]), LOGS / f"{log}.log", "--json").json["findings"]
    (finding,) = [finding for finding in findings if finding["severity"] != "note"]
    assert (finding["cause"], finding["layer"], finding["other_layers"]) == ("target-kernel", "conv3", [])
    assert said in finding["evidence"]["summary"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_log_as_terminals_save_it(tmp_path, encoding):
    boot = ["ets Jun  8 2016 00:22:57", "rst:0x1 (POWERON_RESET),boot:0x13 \x00\xff", "启动"]
    dressed = [
        f"[12:00:{n:02}.123] \x1b[0;32mI ({n}) tflm: {line}\x1b[0m" for n, line in enumerate(lines_of("wrong_conv"))
    ]
    assert compared(saved(tmp_path, boot + dressed, encoding)) == compared(saved(tmp_path, lines_of("wrong_conv")))


def test_no_damage_to_a_line_makes_a_wrong_layer(tmp_path):
    lines, random = lines_of("right")[:-1], np.random.default_rng(0)
    for number, line in enumerate(lines):
        place = int(random.integers(len(line)))
        damaged = line[:place] + ("1" if line[place] == "0" else "0") + line[place + 1 :]
        result = compared(saved(tmp_path, [*lines[:number], damaged, *lines[number + 1 :]]))
        assert result["first_departure"] is None and causes(result) == {"damaged-line"}
        assert result["problems"][0]["line"] == number + 1


def test_a_lost_line_before_the_wrong_layer_leaves_both_in_doubt(tmp_path):
    result = compared(saved(tmp_path, [line for line in lines_of("wrong_conv") if " T 0 a " not in line]))
    assert "unless the fault is in 'pool2'" in next(row["reason"] for row in result["layers"] if row["name"] == "conv3")


def test_a_log_that_stops_is_no_all_clear(tmp_path):
    result = compared(saved(tmp_path, lines_of("right")[:11]))
    assert result["verdict"]["status"] == "inconclusive" and "stops before 'conv2'" in result["problems"][0]["message"]
    pair = [GESTURE / "gesture_float.tflite", MODEL, "-i", GESTURE / "test", "--json"]
    for command in (["compare"], ["diagnose", "--no-effects"]):
        result = ruyi(*command, *pair, "--board", saved(tmp_path, lines_of("right")[:11])).json
        assert result["verdict"]["status"] == "inconclusive"


def test_a_kernels_error_and_another_model_file_are_told(tmp_path):
    lines = lines_of("right")
    failed = compared(saved(tmp_path, [*lines[:11], signed("RUYI1 F 0 3"), signed("RUYI1 E 0")]))
    assert failed["first_departure"] == "conv2"
    assert causes(compared(saved(tmp_path, [signed("RUYI1 B 0 1"), *lines[1:]]))) == {"other-model"}
    assert "not those of" in ruyi("compare", GESTURE / "gesture_float.tflite", LOGS / "right.log").err


def test_the_last_run_counts_and_one_that_differs_is_told(tmp_path):
    result = compared(saved(tmp_path, lines_of("wrong_conv") + lines_of("right")))
    assert result["first_departure"] is None and "unrepeatable" in causes(result)
    assert result["verdict"]["status"] == "sound"
    spoilt_later = compared(saved(tmp_path, lines_of("right") + lines_of("wrong_conv")[:-3]))
    assert spoilt_later["verdict"]["status"] == "inconclusive" and "a later run" in spoilt_later["verdict"]["summary"]


def checksums_of(trace):
    for index in (*trace.graph.inputs, *trace.graph.producers):
        yield signed(
            f"RUYI1 T 0 {index:x} {trace.arrays[index].nbytes:x} {zlib.crc32(trace.arrays[index].tobytes()):x}"
        )
    yield signed("RUYI1 E 0")


def test_the_input_is_found_among_the_samples_or_asked_for(tmp_path):
    model = load(MODEL)
    samples = np.stack([np.roll(noise_input(model.inputs[0])[0], shift, 0) for shift in (1, 2, 3)])
    np.save(tmp_path / "x.npy", samples)
    log = saved(tmp_path, list(checksums_of(Interpreter(model).run(samples[1:2]))))
    assert "RUYI_PROBE_DUMP=0" in ruyi("compare", MODEL, log).err
    result = compared(log, "-i", tmp_path / "x.npy")
    assert [layer["max_abs_error"] for layer in result["layers"]] == [0] * 12


def test_a_board_that_rounds_as_another_runtime_is_no_wrong_kernel(tmp_path):
    model = load(MODEL)
    log = saved(tmp_path, list(checksums_of(Interpreter(model, "xnnpack").run(noise_input(model.inputs[0])))))
    result = compared(log)
    assert len(result["layers"]) == 12 and any(layer["max_abs_error"] for layer in result["layers"])
    assert "error" not in {layer["verdict"] for layer in result["layers"]}


def test_the_export_fits_the_model_and_spares_the_users_main(tmp_path):
    result = ruyi("export", "probe", MODEL, "-o", tmp_path, "--json").json
    assert len(result["files"]) == 5 and "$" not in (tmp_path / "ruyi_probe.h").read_text("utf-8")
    # The real runtime gave this checksum of the output.
    assert "0xa5156a7cu" in (tmp_path / "main.cc").read_text("utf-8") and "15 6 a5156a7c" in lines_of("right")[-4]
    (tmp_path / "main.cc").write_text("int main() {}", "utf-8")
    assert "not Ruyi's" in ruyi("export", "probe", MODEL, "-o", tmp_path).err


@pytest.fixture
def terminal(monkeypatch, tmp_path):
    """A pseudo-terminal whose far end repeats these bytes, as a board that keeps being reset would."""
    if sys.platform == "win32":
        pytest.skip("needs a pseudo-terminal")
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path)
    (board, port), stop, threads = os.openpty(), threading.Event(), []
    os.set_blocking(board, False)

    def send(data):
        while not stop.wait(0.05):
            with contextlib.suppress(BlockingIOError):
                os.write(board, data)

    def start(data):
        threads.append(threading.Thread(target=send, args=(data,)))
        threads[-1].start()
        return os.ttyname(port)

    yield start
    stop.set()
    for thread in threads:
        thread.join()
    os.close(board)
    os.close(port)


def test_live_from_a_serial_port(terminal, tmp_path):
    name = terminal((LOGS / "wrong_conv.log").read_bytes())
    assert compared(f"{name}@921600")["first_departure"] == "conv3"
    (kept,) = (tmp_path / "logs").iterdir()
    assert compared(kept)["first_departure"] == "conv3"


def test_a_port_without_the_probe_says_what_to_check(terminal, monkeypatch):
    monkeypatch.setattr(serial_port, "PATIENCE_SECONDS", 0.3)
    assert "baud rate: it was 115200" in ruyi("compare", MODEL, terminal(b"\xf8\x80\x00\n")).err


def test_a_windows_device_path_names_a_port():
    assert Port.named(Path(str(PureWindowsPath(r"\\.\COM10@9600")))) == Port(r"\\.\COM10", 9600)
