"""A board that is given beside a sound pair of models has a say in the verdict, wherever its fault lies."""

import numpy as np
import pytest

from tests.helpers.commands import ruyi
from tests.helpers.onnx_models import node, run_onnxruntime, write_model
from tests.helpers.oracles import run_litert
from tests.helpers.subjects import signs_subject

SHAPE = [1, 64]


@pytest.fixture
def board(tmp_path):
    """Gives the arguments for a board that quantizes its input with this scale, where the model has 0.03."""
    random = np.random.default_rng(0)
    codes = random.integers(-60, 60, (64, 64)).astype(np.int8)
    constants = {"k": codes, "ks": np.array(0.01, np.float32), "z": np.array(0, np.int8)}
    constants |= {"s": np.array(0.03, np.float32), "ys": np.array(0.1, np.float32)}
    nodes = [
        node("QuantizeLinear", "x,s,z", "q"),
        node("DequantizeLinear", "q,s,z", "d"),
        node("DequantizeLinear", "k,ks,z", "w"),
        node("MatMul", "d,w", "p"),
        node("QuantizeLinear", "p,ys,z", "pq"),
        node("DequantizeLinear", "pq,ys,z", "y"),
    ]
    weights = {"w": codes * np.float32(0.01)}
    reference = write_model(tmp_path / "float.onnx", [node("MatMul", "x,w", "y")], {"x": SHAPE}, weights)
    candidate = write_model(tmp_path / "int8.onnx", nodes, {"x": SHAPE}, constants)
    np.save(tmp_path / "rows.npy", rows := random.uniform(-1.8, 1.8, (30, 64)).astype(np.float32))

    def arguments(scale):
        for number, x in enumerate(rows[:, None]):
            (folder := tmp_path / "dump" / f"{number:02}").mkdir(parents=True)
            np.save(folder / "q.npy", q := np.rint(x / scale).clip(-128, 127).astype(np.int8))
            np.save(folder / "y.npy", run_onnxruntime(candidate, {"x": q * np.float32(0.03)})["y"])
        return reference, candidate, "--board", tmp_path / "dump", "--input", tmp_path / "rows.npy", "--json"

    return arguments


@pytest.mark.parametrize("command", ["compare", "diagnose"])
@pytest.mark.parametrize(("scale", "status"), [(0.03, "sound"), (0.09, "broken")])
def test_a_fault_inside_a_layer_is_no_all_clear(board, command, scale, status):
    result = ruyi(command, *board(scale)).json
    assert result["verdict"]["status"] == status
    assert command == "diagnose" or result["board"]["first_departure"] == (None if status == "sound" else "q")


def test_a_wrong_input_that_only_the_outputs_show_is_no_rounding(tmp_path):
    signs, dump = signs_subject(tmp_path), tmp_path / "dump"
    model = signs.quantized
    arrays = run_litert(signs.sound_path.read_bytes(), [model.inputs[0].from_real(signs.real_input[..., ::-1])])
    dump.mkdir()
    for output in model.graph.outputs:
        np.save(dump / f"t{output}.npy", arrays[output])
    arguments = *signs.arguments(signs.float_path, signs.sound_path), "--board", dump
    assert "another input" in (said := ruyi("compare", *arguments).out) and "but for rounding" not in said
    assert sum("board-input" in line for line in said.splitlines()) == 1
