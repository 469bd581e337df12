import pytest

from benchmarks.cost import PUBLISHED
from ruyi.engine.formats.caffe import read_caffe
from ruyi.engine.mapper.target import load_target
from ruyi.engine.simulator.cost import estimate_cost
from ruyi.engine.support.errors import RuyiError
from tests.helpers.caffe import write_net
from tests.helpers.commands import ruyi
from tests.helpers.corpus import ROOT, corpus
from tests.helpers.nnie import conv, layer
from tests.helpers.simulator import mapped

START = 1000


def cost(folder, layers, shape=(1, 64, 64, 64), chip="hi3516dv300"):
    return estimate_cost(read_caffe(write_net(folder, {"data": shape}, "".join(layers))), load_target(chip))


def test_a_convolution_that_fills_the_lanes_by_hand(tmp_path):
    layers = [conv("a", "data", 64), layer("ReLU", "relu", "a", top="a"), conv("b", "a", 64), conv("c", "b", 64)]
    net, macs = cost(tmp_path, layers), 64**4 * 9
    middle = next(one for one in net.layers if one.name == "b")
    assert (middle.macs, middle.cycles, middle.bound) == (macs, macs // 1024 + START, "compute")
    assert middle.ddr_bytes == 2 * 64**3 + 64 * 64 * 9 + 64
    assert middle.milliseconds == pytest.approx(middle.cycles / 500_000)
    assert 0.99 < middle.utilisation < 1
    assert (net.macs, net.cycles) == (3 * macs, sum(one.cycles for one in net.layers))
    assert net.frames_per_second == pytest.approx(1000 / net.milliseconds)


def test_idle_lanes_groups_and_sixteen_bits_take_longer(tmp_path):
    def cycles(name="b", filters=64, extra=""):
        middle = conv(name, "a", filters, top="b", extra=f"kernel_size: 3 pad: 1 {extra}")
        return cost(tmp_path, [conv("a", "data", 64), middle, conv("c", "b")]).layers[1].cycles

    assert cycles(filters=61) == cycles() > cycles(filters=60)
    assert cycles("b_hp") - START == 2 * (cycles() - START)
    assert cycles(extra="group: 64") > cycles()


def test_a_large_dense_layer_waits_for_memory_which_the_cores_share(tmp_path):
    dense = layer("InnerProduct", "fc", "data", params="inner_product_param { num_output: 1024 }")
    net = cost(tmp_path, [dense], (1, 4096, 1, 1), "hi3559a")
    assert net.bound == "memory"
    assert net.frames_per_second == pytest.approx(21e9 * 0.6 / net.ddr_bytes)
    assert cost(tmp_path, [conv("a", "data", 256)], (1, 256, 32, 32), "hi3559a").frames_per_second == pytest.approx(
        2 * 840e6 / (256 * 256 * 32 * 32 * 9 // 1024 + START)
    )


def test_a_net_costs_the_same_before_and_after_mapping(tmp_path):
    package, chip = mapped(tmp_path), load_target("hi3559a")
    before, after = (estimate_cost(net, chip) for net in (read_caffe(tmp_path / "net.prototxt"), package))
    assert (before.macs, before.cycles, before.ddr_bytes) == (after.macs, after.cycles, after.ddr_bytes)
    with pytest.raises(RuyiError, match="not an NNIE chip"):
        estimate_cost(package, load_target("tflite-int8"))


@pytest.mark.parametrize("report", PUBLISHED, ids=lambda report: report.title)
def test_the_docs_state_the_ratios_to_the_published_timings(report):
    corpus("nnie")
    ratio = report.estimate() / report.milliseconds
    page = (ROOT / "docs" / "nnie-mapper.md").read_text("utf-8").splitlines()
    assert next(line for line in page if line.startswith(f"| {report.title} |")).endswith(f"| {ratio:.2f} |")
    assert 0.5 < ratio < 2


def test_profile_labels_its_figures_as_estimates():
    command = "profile", ROOT / "projects" / "digits" / "digits.prototxt", "--target", "hi3516cv500"
    record = ruyi(*command, "--json").json
    assert [segment["device"] for segment in record["segments"]] == ["nnie", "cpu", "nnie"]
    assert record["estimate"]["cycles"] == sum(row["cycles"] or 0 for row in record["layers"]) > 0
    assert next(row for row in record["layers"] if row["name"] == "pool2_cpu")["estimated_ms"] is None
    assert "estimates, not measurements; CPU layers are not timed" in ruyi(*command).out
