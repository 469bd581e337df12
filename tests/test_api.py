"""The functions that do the whole job, and the commands that call them."""

import json
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import ruyi
from tests.helpers import commands
from tests.helpers.corpus import ROOT
from tests.helpers.window import small_input, small_model

SIGNS = ROOT / "projects" / "signs"


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small_model(tmp_path / "good.tflite"), small_model(tmp_path / "bad.tflite", bias_fault=50)
    return np.load(small_input(tmp_path / "x.npy", count=8))


@pytest.mark.parametrize(
    ("words", "call"),
    [
        ("compare good.tflite bad.tflite -i x.npy", lambda: ruyi.compare("good.tflite", "bad.tflite", "x.npy")),
        ("diagnose good.tflite bad.tflite -i x.npy", lambda: ruyi.diagnose("good.tflite", "bad.tflite", "x.npy")),
        ("eval good.tflite bad.tflite -i x.npy", lambda: ruyi.evaluate(["good.tflite", "bad.tflite"], "x.npy")),
        (
            "map good.tflite --calibration x.npy -o q.tflite --per-tensor",
            lambda: ruyi.quantize("good.tflite", "x.npy", output="q.tflite", per_tensor=True),
        ),
        (
            "tune good.tflite --calibration x.npy -o q.tflite",
            lambda: ruyi.tune("good.tflite", calibration="x.npy", output="q.tflite"),
        ),
    ],
    ids=lambda value: value.split()[0] if isinstance(value, str) else "",
)
def test_a_result_is_what_its_command_prints(files, words, call):
    result = call()
    assert result.to_dict() == commands.ruyi(*words.split(), "--json").json == json.loads(json.dumps(result.to_dict()))
    printed = [line.rstrip() for line in commands.ruyi(*words.split()).out.splitlines()]
    assert str(result).splitlines()[: len(printed)] == printed and repr(result) == str(result)


def test_models_and_arrays_in_memory_give_what_their_files_give(files, tmp_path):
    before = set(tmp_path.iterdir())
    quantized = ruyi.quantize(ruyi.load("good.tflite"), files)
    tuned = ruyi.tune("good.tflite", list(files))
    assert set(tmp_path.iterdir()) == before and quantized.path is None and tuned.model.is_quantized
    ruyi.quantize("good.tflite", "x.npy", output="q.tflite")
    wanted = [layer.sqnr_db for layer in ruyi.compare("good.tflite", "q.tflite", "x.npy").layers]
    name = quantized.inputs[0].name
    for samples in (files, list(files), {name: files}):
        found = ruyi.compare(ruyi.load("good.tflite"), quantized, samples)
        assert found.samples == len(files) and [layer.sqnr_db for layer in found.layers] == pytest.approx(wanted)


def test_a_quantized_result_is_a_model(files):
    quantized = ruyi.quantize("good.tflite", files)
    tensor = quantized.inputs[0]
    assert isinstance(quantized, ruyi.Model) and type(replace(quantized, path=None)) is ruyi.Model
    assert ruyi.Interpreter(quantized).run(np.zeros(tensor.source_shape, tensor.dtype)).outputs
    assert pickle.loads(pickle.dumps(quantized)).target == "tflite-int8"


def test_pictures_as_arrays_are_prepared_as_their_files_are(tmp_path):
    photo = Image.open(SIGNS / "test" / "street_00.jpg")
    photo.save(tmp_path / "photo.png")
    pair = SIGNS / "signs_float.tflite", ROOT / "projects" / "signs-broken" / "signs_broken.tflite"
    from_file, from_array = (
        ruyi.compare(*pair, sample, mean=0, scale="1/255") for sample in (tmp_path / "photo.png", np.array(photo))
    )
    assert [layer.cosine for layer in from_array.layers] == [layer.cosine for layer in from_file.layers]


def test_names_stay_text_in_a_notebook(files):
    shutil.copy("bad.tflite", "bad&'b.tflite")
    page = ruyi.evaluate(["good.tflite", "bad&'b.tflite"], files)._repr_html_()
    assert "<table>" in page and "bad&amp;&#x27;b.tflite" in page


@pytest.mark.parametrize(
    ("samples", "options", "error", "words"),
    [
        (None, {"meen": 0}, TypeError, "did you mean 'mean'"),
        (None, {"resize": "squash"}, ruyi.RuyiError, "stretch, letterbox, crop"),
        (None, {"scale": [1, float("nan")]}, ruyi.RuyiError, "--scale"),
        (np.zeros((3, 5), np.float32), {}, ruyi.RuyiError, "the array 'samples'"),
        ([object()], {}, ruyi.RuyiError, "no array of numbers"),
    ],
)
def test_a_wrong_argument_is_named(files, samples, options, error, words):
    with pytest.raises(error, match=words):
        ruyi.compare("good.tflite", "bad.tflite", samples, **options)


def test_verbose_logs_the_steps(files):
    words = [sys.executable, "-m", "ruyi", "compare", "good.tflite", "bad.tflite", "-i", "x.npy", "--verbose"]
    assert "ruyi: Comparing" in subprocess.run(words, capture_output=True, encoding="utf-8", check=True).stderr
