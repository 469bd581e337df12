from pathlib import Path

import numpy as np
import pytest

from ruyi.engine.formats.nnie.cfg import is_mapper_config, parse_config, read_config, with_setting
from ruyi.engine.formats.nnie.cfg_keys import KEYS
from ruyi.engine.formats.nnie.dot import read_dot, write_dot
from ruyi.engine.formats.nnie.netmem import read_netmem, write_netmem
from ruyi.engine.formats.nnie.sim_ini import SimulatorSettings, read_sim_ini, write_sim_ini
from ruyi.engine.formats.nnie.tables import read_boxes, read_channel_means, read_sequences, read_tensor_list
from ruyi.engine.formats.nnie.values import count_values, read_values, write_values
from ruyi.engine.formats.nnie.wk import read_wk
from ruyi.engine.support.errors import RuyiError
from tests.helpers.corpus import corpus, corpus_files

CFG = Path("net.cfg")


def saved(folder, name, text):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_a_cfg_as_people_save_it(tmp_path, encoding):
    text = (
        "# 旧的模型\r\n# [batch_num] 9\r\n\r\n[prototxt_file]  .\\模型\\a b#1.prototxt  # 注释\r\n"
        '[instructions_name] "out dir/net" ; name\r\n[batch_num]\t4;frames\r\n[rgb_order] rgb\r\n[mean_file] NULL'
    )
    config = read_config(saved(tmp_path, "net.cfg", text.encode(encoding)))
    assert {key: given[0].value for key, given in config.settings.items()} == {
        "prototxt_file": ".\\模型\\a b#1.prototxt",
        "instruction_name": "out dir/net",
        "batch_num": "4",
        "RGB_order": "RGB",
        "mean_file": "null",
    }
    assert config.get("batch_num").line == 6
    assert not config.problems


def test_every_mistake_in_a_cfg_is_reported_with_its_line():
    with pytest.raises(RuyiError) as caught:
        parse_config("[batch_num] 300\n[image_type] 2\nnet_type 0\n[data_scale] nan\n[image_list]\n[norm_typ] 1", CFG)
    assert [problem.line for problem in caught.value.problems] == [1, 2, 3, 4, 5, 6]
    assert "Did you mean [norm_type]" in str(caught.value)


def test_a_repeated_key_warns_unless_it_is_one_per_input():
    config = parse_config("[batch_num] 1\n[batch_num] 2\n[image_type] 1\n[image_type] 0", CFG)
    assert (config.integer("batch_num"), config.integer("image_type", 0), config.integer("image_type", 1)) == (2, 1, 0)
    assert [problem.line for problem in config.problems] == [2]


def test_every_default_is_a_valid_value():
    text = "\n".join(f"[{key.name}] {key.default}" for key in KEYS.values() if key.default)
    assert len(parse_config(text, CFG).settings) == text.count("[")


def test_editing_keeps_comments():
    text = "# mine\n[batch_num] 1  # frames\n[image_type] 1\n[image_type] 1"
    text = with_setting(with_setting(with_setting(text, "batch_num", "8"), "image_type", "3", 1), "net_type", "2")
    assert text == "# mine\n[batch_num] 8  # frames\n[image_type] 1\n[image_type] 3\n[net_type] 2\n"


@pytest.mark.parametrize(
    ("text", "word"), [("[net]\nbatch=1\n[convolutional]\n", "Darknet"), ("cpu_node{\n}", "Tengine")]
)
def test_other_tools_cfgs_are_recognised(tmp_path, text, word):
    path = saved(tmp_path, "other.cfg", text)
    assert not is_mapper_config(path)
    with pytest.raises(RuyiError, match=word):
        read_config(path)


@pytest.mark.parametrize("path", corpus_files("nnie/**/*.cfg"))
def test_real_cfgs(path):
    assert is_mapper_config(path) == ("lookalikes" not in path.parent.name)
    if is_mapper_config(path):
        config = read_config(path)
        assert config.get("prototxt_file").value.endswith(".prototxt")
        assert not config.problems


def test_tables_of_numbers(tmp_path):
    assert read_channel_means(saved(tmp_path, "m", "\ufeff104 # B\r\n\r\n117.5\r\n123"), 3) == (104, 117.5, 123)
    assert read_tensor_list(saved(tmp_path, "t", "1,2, 3 4\n5 6 7 8,\n"), (1, 2, 2)).shape == (2, 1, 2, 2)
    assert read_sequences(saved(tmp_path, "s", "1 2\n3 4\n5 6\n0 0\n"), 2, 2)[1].tolist() == [[5, 6], [0, 0]]
    assert read_boxes(saved(tmp_path, "b", "1 0 0 4 4\n1 1 1 5 5"), 2)[1].shape == (2, 4)


@pytest.mark.parametrize(
    ("text", "read", "line"),
    [
        ("104,5\n117,5\n123,5", lambda path: read_channel_means(path, 3), None),
        ("1 2\n1 2 3", lambda path: read_tensor_list(path, (2,)), 2),
        ("cat.jpg", lambda path: read_tensor_list(path, (1,)), 1),
        ("1 2\n3 4\n5 6", lambda path: read_sequences(path, 2, 2), None),
        ("0 0 0 4 4\n2 0 0 4 4", lambda path: read_boxes(path, 2), 2),
    ],
)
def test_faulty_tables_name_the_line(tmp_path, text, read, line):
    with pytest.raises(RuyiError) as caught:
        read(saved(tmp_path, "table.txt", text))
    assert (caught.value.path.name, caught.value.line) == ("table.txt", line)


def test_sim_ini(tmp_path):
    path = saved(tmp_path, "nnie_sim.ini", "#== CONFIG ==\r\n[LAYER_LINEAR_PRINT_EN] \r\n1\r\n[CUDA_CALC_EN]\r\n0")
    assert read_sim_ini(path) == SimulatorSettings(dump_layers=True)
    write_sim_ini(path, SimulatorSettings(performance=True))
    assert read_sim_ini(path) == SimulatorSettings(performance=True)
    with pytest.raises(RuyiError, match=r":1: \[OPEN_INSTSIM\] is not followed"):
        read_sim_ini(saved(tmp_path, "bad.ini", "[OPEN_INSTSIM]\n[OPEN_PERFSIM]\n1"))


@pytest.mark.parametrize("path", corpus_files("nnie/**/*nnie_sim.ini"))
def test_real_sim_inis(path):
    assert sum(vars(read_sim_ini(path)).values()) == path.read_text(encoding="utf-8").split().count("1")


@pytest.mark.parametrize(
    "name",
    [
        "mapper_quant/conv7_2_mbox_loc_output0_4_5_5_quant.linear.hex",
        "mapper_quant/conv7_2_input0_128_5_5_quant.nonlinear.hex",
        "mapper_quant/conv7_2_input0_128_5_5_anti_quant.float",
        "mapper_quant/conv1_sq_weight.hex",
        "mapper_quant/conv1_sq_bias.hex",
        "mapper_param/conv1_sq_blob0_weight.float",
    ],
)
def test_the_vendors_dumps_are_written_back_byte_for_byte(tmp_path, name):
    path = corpus(f"nnie/sfd_project/{name}")
    write_values(tmp_path / path.name, read_values(path))
    assert (tmp_path / path.name).read_bytes() == path.read_bytes()


@pytest.mark.parametrize("read", [read_values, count_values])
@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("a.linear.hex", "00000001\n00000002\n0000", 3),
        ("a.linear.hex", "00000001\n00000002\n", 2),
        ("a.linear.hex", "00000001\n" * 5, 4),
        ("a.linear.hex", "00000001\n\nSegfault\n00000002\n", 3),
        ("a.linear.hex", "00000001\nadd\n00000002\n", 2),
        ("a.linear.hex", "00000001\n100000000\n00000002\n", 2),
        ("a.float", "1.0\n2.0 3.0\n4.0\n", 2),
        ("a.float", f"{1:.18e}\n{2:.18e}\n3.000", 3),
    ],
)
def test_damaged_dumps_name_the_line(tmp_path, read, name, text, line):
    with pytest.raises(RuyiError) as caught:
        read(saved(tmp_path, name, text), 3)
    assert caught.value.line == line


def test_dumps_from_windows_and_from_plain_printf(tmp_path):
    assert read_values(saved(tmp_path, "a.linear.hex", "FFFFF000\r\n00001000\r\n\r\n")).tolist() == [-4096, 4096]
    assert read_values(saved(tmp_path, "b.linear.hex", "fffff000\n0\n1000")).tolist() == [-4096, 0, 4096]
    assert np.isnan(read_values(saved(tmp_path, "c.float", "-nan\n1e3\n"))).tolist() == [True, False]


@pytest.mark.parametrize("path", corpus_files("nnie/**/*.wk"))
def test_real_wks(path):
    wk = read_wk(path)
    assert wk.crc_ok and not wk.problems
    assert [node.blob_type for node in wk.segments[0].inputs] == ["U8"]
    assert wk.functional or max(layer.offset + layer.size for layer in wk.memory_map) == wk.temp_buffer_bytes


def test_a_wk_agrees_with_the_mappers_graph(tmp_path):
    project = corpus("nnie/sfd_project")
    wk, dot = read_wk(project / "sfd_simulator_inst.wk"), read_dot(project / "cnn_net_tree.dot")
    assert (wk.nnie_version, wk.mapper_version, wk.chips) == ("1.1", "1.1.2.0_B050", ("hi3559a",))
    assert (len(wk.layers), len(dot)) == (81, 91)
    assert all((dot[layer.id].type, dot[layer.id].output_shape) == (layer.type, layer.shape) for layer in wk.layers)
    assert read_wk(project / "sfd_simulator_func.wk").segments[0].outputs == wk.segments[0].outputs
    write_dot(tmp_path / "again.dot", dot)
    assert read_dot(tmp_path / "again.dot") == dot


def test_the_mappers_memory_list_agrees_with_the_wk(tmp_path):
    path = corpus("nnie/sfd_project/netmem_info.data")
    rows, wk = read_netmem(path), read_wk(path.with_name("sfd_simulator_inst.wk"))
    assert all(rows[layer.id].offset == layer.offset for layer in wk.memory_map)
    assert [row.type for row in rows if row.offset is None] == [45] * 12
    write_netmem(tmp_path / "again", rows)
    assert (tmp_path / "again").read_bytes() == path.read_bytes()


def test_damaged_wks(tmp_path):
    data = corpus("nnie/wk/inst_mnist_cycle_nnie12.wk").read_bytes()
    flipped = read_wk(saved(tmp_path, "a.wk", data[:5000] + bytes([data[5000] ^ 1]) + data[5001:]))
    assert not flipped.crc_ok and "checksum" in flipped.problems[0].message
    assert flipped.segments[0].outputs[0].shape == (1, 1, 10)
    assert "cut off at byte 5,000" in read_wk(saved(tmp_path, "b.wk", data[:5000])).problems[0].message
    with pytest.raises(RuyiError, match="ends at byte 230"):
        read_wk(saved(tmp_path, "c.wk", data[:230]))


def test_what_is_no_wk_is_refused(tmp_path):
    with pytest.raises(RuyiError, match="not an NNIE"):
        read_wk(saved(tmp_path, "a.wk", bytes(range(256))))
