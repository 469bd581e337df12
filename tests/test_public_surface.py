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
from ruyi.engine.runners.catalogue import ENTRY_POINT_GROUP, runner_names
from tests.helpers.commands import copy_sample, ruyi
from tests.helpers.corpus import corpus
from tests.helpers.edgetpu import compiled_model
from tests.helpers.window import small_input, small_model

IMAGES = "--order --mean --scale --resize"
OPTIONS = {
    "open": f"--screenshot --input -i {IMAGES} --json",
    "info": "--target --weights --input-shape --signature --json",
    "run": "--runner --encoding --signature "
    f"--input -i --dump --dump-format {IMAGES} --weights --input-shape --labels --profile --threads "
    "--trust --json",
    "map": f"--calibration --target --output -o --method --per-tensor --layer --mark {IMAGES} --weights "
    "--activations --power-of-two --keep-wider --no-keep-wider --decoder --anchors "
    "--task --fail-on --input-shape --scheduler --trust --json",
    "compare": "--decoder --anchors --signature --runner --reference-runner --candidate-runner "
    f"--input -i --board --task --fail-on --fail-below --report {IMAGES} --weights --input-shape --profile "
    "--reference-profile --candidate-profile --scheduler --trust --json",
    "diagnose": "--decoder --anchors --runner --reference-runner --candidate-runner "
    "--input -i --candidate-input --board --report --fail-on --repair --target --arena-size --effects "
    f"--no-effects --rank-by --top {IMAGES} --weights --input-shape --profile --reference-profile "
    "--candidate-profile --trust --json",
    "tune": f"--calibration --target --output -o --max-16bit-share --target-sqnr --per-tensor {IMAGES} --weights "
    "--max-loss --activations --power-of-two --keep-wider --no-keep-wider --task --fail-on "
    "--decoder --anchors --input-shape --scheduler --trust --json",
    "detect": "--runner --reference-runner --candidate-runner "
    "--input -i --decoder --output -o --format --score --iou --agnostic --per-class --anchors "
    f"--box-order --trust {IMAGES} --weights --input-shape --labels --profile --list-decoders --json",
    "eval": "--runner --reference-runner --candidate-runner "
    "--input -i --truth --fail-below --label-offset --decoder --score --iou --agnostic --per-class "
    f"--anchors --box-order --trust {IMAGES} --weights --input-shape --labels --profile --scheduler "
    "--json",
    "profile": "--target --arena-size --weights --input-shape --profile --threads --trust --json",
    "export": f"--output -o --name --input -i --target --calibration --standard-layers {IMAGES} --weights "
    "--for --candidate --cfg --input-shape --json",
    "simulate": "--include -I --library -l --define -D --target --record --trust",
    "convert": "--size --format --stride --resize --json",
    "edgetpu": "--twin --beside --export --op --parameters --cached-parameters --scratch --input-address "
    f"--output-address --captured --dump --input -i --prepare {IMAGES} --json",
}
# Each line names keys of the whole answer, or of the record before its colon.
KEYS = {
    "info good.tflite": [
        "format problems",
        "inputs: name shape dtype",
        "outputs: name shape dtype",
        "nodes: name op",
    ],
    "run good.tflite --input x.npy": [
        "dump",
        "outputs: name shape dtype sample values",
    ],
    "map good.tflite --calibration x.npy -o mapped.tflite": [
        "output target",
        "segments: device layers inputs outputs",
        "problems: severity cause message hint file line layer",
    ],
    "compare good.tflite bad.tflite --input x.npy": [
        "samples skipped unpaired related first_departure problems",
        "verdict: status task metric value interval samples summary",
        "layers: name candidate_name op cosine sqnr_db max_abs_error relative_distance saturated_share",
        "layers: reference_mean candidate_mean reference_std candidate_std",
        "layers: isolated_sqnr_db isolated_cosine isolated_max_abs_error isolated_relative_distance",
        "layers: isolated_saturated_share isolated_candidate_mean isolated_candidate_std",
        "layers: condition verdict reason layout_difference worst_samples",
    ],
    "diagnose good.tflite bad.tflite --input x.npy": [
        "samples repaired problems",
        "findings: cause severity layer other_layers explanation fix repairable",
        "findings.evidence: summary",
        "findings.confirmation: summary helped before after unit",
        "findings.picture: kind title x_label y_label x y",
        "effects: name op share result_sqnr_db weights_sqnr_db activations_sqnr_db rounding_sqnr_db clipping_sqnr_db",
    ],
    "tune good.tflite --calibration x.npy -o tuned.tflite": [
        "output target before after share_16bit layers_16bit held_out files problems",
        "steps: name kept gain_db sqnr_db detail",
    ],
    "detect signs --input signs/test/street_00.jpg": [
        "problems output",
        "detections: image label class score box",
        "reference_detections: image label class score box",
        "fates: lost new relabelled shifted kept",
    ],
    "eval signs --input signs/test/street_00.jpg --truth signs/test/boxes.json": [
        "samples truth problems",
        "models: name map50 map",
        "models.classes: category label objects ap50 ap precision50",
    ],
    "eval gesture": [
        "models: top1 top5",
        "models.confusion: classes labels counts",
    ],
    "profile good.tflite": [
        "model problems",
        "layers: name op macs parameters parameter_bytes live_bytes time_ms",
        "total: macs parameters parameter_bytes time_ms",
        "arena: tflm_head best_head lower_bound offline_plan estimated_tail estimated_total estimated_needed",
    ],
    "export resolver good.tflite": [
        "output files problems",
    ],
    "edgetpu compiled.tflite": [
        "cpu_ops min_runtime_version cached_parameter_bytes streamed_parameter_bytes files problems",
        "executables: type chip batch_size parameter_bytes scratch_bytes caching_token dma_complete node",
        "executables.chunks: bytes fields sha256",
        "executables.inputs: name bytes yxz type zero_point scale execution_count",
        "executables.outputs: name bytes yxz type zero_point scale execution_count",
        "executables.relocations: chunk offset_bit buffer name batch half",
        "executables.dma: kind direction index",
    ],
}


def test_the_names_in_the_package():
    assert " ".join(package.__all__) == (
        "AllOpsResolver Blob ErrorReporter Interpreter Model MutableOpResolver RuyiError Trace "
        "compare diagnose evaluate load quantize save tune"
    )
    assert " ".join(edgetpu.__all__) == "Addresses link read_packages"
    assert " ".join(simulator.__all__) == (
        "Blob CacheWarning Device DeviceError ErrorCode Handle LoadedModel Memory ModelGroup Runtime Segment run_model"
    )
    assert all(getattr(module, name) for module in (package, edgetpu, simulator) for name in module.__all__)


def test_the_signatures():
    def parameters(function):
        return " ".join(inspect.signature(function).parameters)

    assert parameters(package.load).startswith("path weights input_shapes signature")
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


def test_the_runners():
    assert runner_names()[:5] == ["ruyi", "onnxruntime", "litert", "litert-reference", "tflite-micro"]
    assert ENTRY_POINT_GROUP == "ruyi.runners"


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


def assert_has(result, lines):
    answer = result.json
    for line in lines:
        path, _, keys = line.rpartition(":")
        record = answer
        for key in path.split(".") if path else ():
            record = record[key][0] if isinstance(record[key], list) else record[key]
        assert set(keys.split()) <= record.keys(), path


@pytest.mark.parametrize("command", KEYS)
def test_the_json_keys(files, command):
    with contextlib.chdir(files):
        assert_has(ruyi(*command.split(), "--json"), KEYS[command])


def test_the_json_keys_for_a_wk():
    result = ruyi("info", corpus("nnie/wk/p_33_inst.wk"), "--json")
    assert_has(result, ["format inputs outputs nodes problems temp_buffer_bytes crc_ok", "segments: inputs outputs"])
