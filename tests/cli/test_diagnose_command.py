import numpy as np
import pytest

from tests.helpers import faults
from tests.helpers.commands import ruyi
from tests.helpers.corpus import ROOT
from tests.helpers.subjects import SIGNS, signs_subject

BROKEN = ROOT / "projects" / "signs-broken"
ONE = "--input", SIGNS / "test" / "street_00.jpg"


@pytest.fixture(scope="module")
def signs(tmp_path_factory):
    return signs_subject(tmp_path_factory.mktemp("路标"))


@pytest.mark.parametrize(("figure", "worst"), [("weights", "stem"), ("clipping", "block3/depthwise")])
def test_layers_are_ranked_by_any_part_of_their_error(figure, worst):
    lines = ruyi("diagnose", BROKEN, *ONE, "--rank-by", figure, "--top", 2).out.splitlines()
    table = lines[next(place for place, line in enumerate(lines) if line.startswith("Layer")) + 2 : -2]
    assert len(table) == 2 and table[0].split()[0] == worst


def test_fail_on_makes_it_a_gate(signs):
    ((_, warned), *_) = faults.bias_scale(signs)
    assert [ruyi("diagnose", *warned, "--no-effects", "--fail-on", level).status for level in ("error", "warning")] == [
        0,
        1,
    ]
    assert [
        ruyi("diagnose", BROKEN, *ONE, "--no-effects", *gate).status for gate in ([], ["--fail-on", "warning"])
    ] == [0, 1]


def test_the_report_holds_what_only_diagnose_is_told(signs, tmp_path):
    arguments = signs.sent(signs.real_input[..., ::-1], real=True)
    for name in ("out.html", "out.csv"):
        assert ruyi("diagnose", *arguments, "--report", tmp_path / name).status == 0
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert "channel-order at image" in page and "Effect on the result" in page
    assert len((tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines()) == 31


def test_a_model_alone_gets_a_page_but_no_table(signs, tmp_path):
    ((_, (_, candidate, *_)), *_) = faults.bias_overflow(signs)
    assert ruyi("diagnose", candidate, "--report", tmp_path / "out.html").status == 0
    assert "bias-overflow at" in (tmp_path / "out.html").read_text(encoding="utf-8")
    refused = ruyi("diagnose", candidate, "--report", tmp_path / "out.csv")
    assert refused.status == 2 and "no table of layers" in refused.err


@pytest.mark.parametrize("times", [1, 2])
def test_one_model_under_two_profiles(signs, times, tmp_path):
    arguments = *[signs.sound_path] * times, *ONE, "--candidate-profile", "xnnpack"
    answer = ruyi("diagnose", *arguments, "--json", "--report", tmp_path / "out.html").json
    (finding,) = answer["findings"]
    assert (finding["cause"], finding["severity"], answer["effects"]) == ("rounding", "note", [])
    layers = ruyi("compare", *arguments, "--json").json["layers"]
    assert finding["layer"] == next(layer["name"] for layer in layers if layer["max_abs_error"])


def test_a_model_with_nothing_to_hold_it_against_says_so(signs):
    result = ruyi("diagnose", signs.sound_path, *ONE)
    assert "nothing to hold it against" in result.err and "without data" in result.out


def test_a_board_is_diagnosed_beside_the_pair_on_the_sample_that_it_ran(signs):
    early, late = signs.layer(0.2), signs.layer(0.7)
    spoil = {early.index: lambda codes: codes // 2, late.index: lambda codes: codes.transpose(0, 2, 1, 3)}
    pictures = [word for path in sorted(signs.image.parent.glob("*.jpg"))[2:5] for word in ("--input", path)]
    arguments = signs.arguments(signs.float_path, signs.sound_path)
    board = signs.dumped(signs.quantized, spoil)
    found = faults.alarms(*arguments[:2], *arguments[4:], *pictures, "--board", board)
    assert found == [("target-kernel", early.output.name), ("layout", late.output.name)]


def test_repair_never_replaces_a_model_and_needs_a_fault(signs, tmp_path):
    ((_, arguments), *_) = faults.bias_scale(signs)
    before = arguments[1].read_bytes()
    result = ruyi("diagnose", *arguments, "--no-effects", "--repair", arguments[1])
    assert (result.status, arguments[1].read_bytes()) == (2, before)
    result = ruyi("diagnose", signs.sound_path, "--repair", tmp_path / "out.tflite")
    assert result.status == 2 and "nothing was found" in result.err and not (tmp_path / "out.tflite").exists()


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [("short.bin", bytes(100), "holds 100 values"), ("a.png", b"x", "not an input buffer"), ("a.npy", b"x", "a.npy")],
)
def test_a_sent_input_that_cannot_be_one_is_refused(signs, tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    result = ruyi("diagnose", signs.sound_path, *ONE, "--candidate-input", tmp_path / name)
    assert result.status == 2 and name in result.err and words in result.err


@pytest.mark.parametrize("filler", [0.0, np.nan, np.inf])
def test_a_blank_sent_input_is_an_alarm(signs, filler):
    blank = np.full(signs.real_input.shape, filler, np.float32)
    assert faults.alarms(signs.float_path, *ONE, "--candidate-input", signs.array(blank))
