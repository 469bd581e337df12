"""What users' scripts rely on. Options and keys may be added, but nothing here may be renamed or taken away."""

import contextlib
import inspect

import numpy as np
import pytest
from typer.main import get_command

import ruyi as package
from ruyi import edgetpu, simulator
from ruyi.app import build_app
from ruyi.engine.formats.tflite import write_tflite
from ruyi.engine.graph import Quantization
from tests.helpers.commands import copy_sample, ruyi
from tests.helpers.corpus import corpus
from tests.helpers.edgetpu import compiled_model
from tests.helpers.window import small_input, small_model

IMAGES = "--order --mean --scale --resize"
OPTIONS = {
    "open": f"--screenshot --input -i {IMAGES} --json",
    "info": "--target --weights --input-shape --json",
    "run": f"--input -i --dump --dump-format {IMAGES} --weights --input-shape --labels --profile --threads "
    "--trust --json",
    "map": f"--calibration --target --output -o --method --per-tensor --layer --mark {IMAGES} --weights "
    "--input-shape --scheduler --trust --json",
    "compare": f"--input -i --board --fail-below --report {IMAGES} --weights --input-shape --profile "
    "--reference-profile --candidate-profile --scheduler --trust --json",
    "diagnose": "--input -i --candidate-input --board --report --fail-on --repair --target --arena-size --effects "
    f"--no-effects --rank-by --top {IMAGES} --weights --input-shape --profile --reference-profile "
    "--candidate-profile --trust --json",
    "tune": f"--calibration --target --output -o --max-16bit-share --target-sqnr --per-tensor {IMAGES} --weights "
    "--input-shape --scheduler --trust --json",
    "detect": "--input -i --decoder --output -o --format --score --iou --agnostic --per-class --anchors "
    f"--box-order --trust {IMAGES} --weights --input-shape --labels --profile --list-decoders --json",
    "eval": "--input -i --truth --fail-below --label-offset --decoder --score --iou --agnostic --per-class "
    f"--anchors --box-order --trust {IMAGES} --weights --input-shape --labels --profile --scheduler "
    "--json",
    "profile": "--target --arena-size --weights --input-shape --profile --threads --trust --json",
    "export": "--output -o --name --json",
    "convert": "--size --format --stride --resize --json",
    "edgetpu": "--twin --beside --export --op --parameters --cached-parameters --scratch --input-address "
    f"--output-address --captured --dump --input -i --prepare {IMAGES} --json",
}
KEYS = {
    "info good.tflite": "format problems inputs.name inputs.shape inputs.dtype outputs.name outputs.shape "
    "outputs.dtype nodes.name nodes.op",
    "run good.tflite --input x.npy": "outputs.name outputs.values",
    "map good.tflite --calibration x.npy -o mapped.tflite": "output segments",
    "compare good.tflite bad.tflite --input x.npy": "samples unpaired layers.name layers.cosine layers.sqnr_db "
    "layers.isolated_sqnr_db layers.max_abs_error",
    "diagnose good.tflite bad.tflite --input x.npy": "findings.cause findings.severity findings.layer "
    "findings.evidence findings.fix",
    "tune good.tflite --calibration x.npy -o tuned.tflite": "output before after steps share_16bit",
    "detect signs --input signs/test/street_00.jpg": "detections.image detections.label "
    "detections.score detections.box",
    "eval signs --input signs/test/street_00.jpg --truth signs/test/boxes.json": "models.map50 models.map",
    "eval gesture": "models.top1",
    "profile good.tflite": "layers arena.tflm_head arena.best_head",
    "export resolver good.tflite": "output files",
    "edgetpu compiled.tflite": "cpu_ops executables.type executables.parameter_bytes executables.scratch_bytes "
    "executables.chunks.bytes executables.chunks.fields",
}


def test_the_names_in_the_package():
    assert " ".join(package.__all__) == (
        "AllOpsResolver Blob ErrorReporter Interpreter Model MutableOpResolver RuyiError Trace load"
    )
    assert " ".join(edgetpu.__all__) == "Addresses link read_packages"
    assert " ".join(simulator.__all__) == (
        "Blob CacheWarning Device DeviceError ErrorCode Handle LoadedModel Memory ModelGroup Runtime Segment run_model"
    )
    assert all(getattr(module, name) for module in (package, edgetpu, simulator) for name in module.__all__)


def test_the_signatures():
    def parameters(function):
        return " ".join(inspect.signature(function).parameters)

    assert parameters(package.load).startswith("path weights input_shapes")
    assert parameters(package.Interpreter).startswith(
        "model profile threads resolver reporter arena_size memory_budget"
    )


def test_the_members(tmp_path):
    model = package.load(small_model(tmp_path / "net.tflite"))
    interpreter = package.Interpreter(model)
    trace = interpreter.run(np.zeros(model.inputs[0].source_shape, np.float32))
    error = package.RuyiError("a cause")
    for owner, members in (
        (model, "format path inputs outputs problems"),
        (model.inputs[0], "name source_shape dtype quantization"),
        (Quantization.of(0.5), "scales zero_points"),
        (interpreter, "run start step step_back seek resume assign reset position finished trace"),
        (interpreter.step_back(), "op name"),
        (trace, "inputs outputs items"),
        (trace.outputs[0], "raw real name shape"),
        (error, "path line cause hint problems"),
        (error.problems[0], "severity message hint cause"),
        (package.MutableOpResolver(), "add add_custom"),
    ):
        assert set(members.split()) <= set(dir(owner)), owner


def test_the_commands_and_their_options():
    commands = get_command(build_app()).commands
    assert commands.keys() == OPTIONS.keys()
    for name, options in OPTIONS.items():
        flags = {flag for parameter in commands[name].params for flag in (*parameter.opts, *parameter.secondary_opts)}
        assert set(options.split()) <= flags, name


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("surface")
    small_model(folder / "good.tflite")
    small_model(folder / "bad.tflite", bias_fault=50)
    small_input(folder / "x.npy", count=6)
    write_tflite(compiled_model(), folder / "compiled.tflite")
    for name in ("signs", "gesture"):
        copy_sample(name, folder)
    return folder


def assert_has(result, keys):
    for path in keys.split():
        value = result.json
        for key in path.split("."):
            record = value[0] if isinstance(value, list) else value
            assert key in record, path
            value = record[key]


@pytest.mark.parametrize("command", KEYS)
def test_the_json_keys(files, command):
    with contextlib.chdir(files):
        assert_has(ruyi(*command.split(), "--json"), KEYS[command])


def test_the_json_keys_for_a_wk():
    result = ruyi("info", corpus("nnie/wk/p_33_inst.wk"), "--json")
    assert_has(result, "format inputs outputs nodes problems segments.inputs segments.outputs temp_buffer_bytes crc_ok")
