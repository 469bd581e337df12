import pickle
import shutil

import numpy as np
import pytest

from ruyi.engine.graph import Node
from ruyi.engine.ops.resolver import AllOpsResolver
from ruyi.engine.project.toml_file import read_project
from ruyi.engine.project.trust import Untrusted
from ruyi.engine.session.session import Session
from ruyi.engine.simulator.compiler import build_plugin
from ruyi.engine.simulator.errors import PluginFailure
from ruyi.engine.simulator.native import load_library
from ruyi.engine.simulator.plugins import plugin_resolver
from ruyi.engine.support.errors import RuyiError
from ruyi.simulator import Device, DeviceError, ErrorCode, run_model
from tests.helpers.commands import ruyi
from tests.helpers.nnie import classifier, write_project
from tests.helpers.simulator import CHIP, custom_net, mapped, pixels

needs_compiler = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")

# Adds each value's channel to it, which shows the layout.
IN_PYTHON = "import numpy as np\n\ndef compute(x):\n    return x + np.arange(4, dtype='f').reshape(4, 1, 1)\n"
IN_C = """
    const RuyiTensor *in = &layer->inputs[0];
    size_t plane = (size_t)(in->shape[2] * in->shape[3]);
    for (size_t i = 0; i < in->size; ++i) layer->outputs[0].data[i] = in->data[i] + (float)(i / plane);
    return 0;
"""
CHANNELS = np.arange(4, dtype=np.float32).reshape(4, 1, 1)


@pytest.fixture(scope="module")
def net(tmp_path_factory):
    resolver = AllOpsResolver()
    resolver.add_custom("Custom", lambda x: x + CHANNELS)
    return mapped(tmp_path_factory.mktemp("net"), net=custom_net(), resolver=resolver)


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "cache")


def written(path, text):
    is_c = path.suffix != ".py"
    path.write_text(f'#include "ruyi_plugin.h"\nRUYI_PLUGIN(layer) {{\n{text}\n}}\n' if is_c else text, "utf-8")
    return path


def run_with(net, plugin, key="mine"):
    with Device(CHIP) as device:
        return run_model(device, device.load_model(net, {key: plugin} if plugin else None), pixels(2))


def assert_adds_channels(found):
    np.testing.assert_allclose(found["mine"], found["conv"] + CHANNELS, atol=1 / 4096)
    np.testing.assert_allclose(found["after"], np.abs(found["mine"]), rtol=0.1, atol=0.02)


@pytest.mark.parametrize("key", ["mine", "Custom"])
def test_a_function_or_a_python_file_by_name_or_type(net, tmp_path, key):
    assert_adds_channels(run_with(net, lambda x: x + CHANNELS, key))
    assert_adds_channels(run_with(net, written(tmp_path / "插件.py", IN_PYTHON), key))


@needs_compiler
@pytest.mark.parametrize("name", ["插件 one.c", "plugin.cpp"])
def test_c_as_a_source_and_as_a_library(net, tmp_path, name):
    if name.endswith("cpp") and not shutil.which("c++"):
        pytest.skip("needs a C++ compiler")
    source = written(tmp_path / name, IN_C)
    assert_adds_channels(run_with(net, source))
    library, problems = build_plugin(source, tmp_path / "built")
    assert not problems
    assert_adds_channels(run_with(net, library))
    assert pickle.loads(pickle.dumps(plugin_resolver({"mine": source}, [net.graph]))).find("Custom")


@pytest.mark.parametrize(
    ("name", "text", "said", "line"),
    [
        ("a.py", "def compute(x):\n    return 1 // 0\n", "'mine'.*ZeroDivisionError", 2),
        ("a.py", "def compute(x):\n    return x[0]\n", "'mine'.*returned 4x8x8.*1x4x8x8", None),
        ("a.py", "def compute(x):\n    pass\n", "'mine'.*returned 0 arrays", None),
        ("a.py", "def compute(x):\n    raise SystemExit\n", r"'mine'.*exit\(\)", 2),
        ("a.py", "\n\ndef compute(x)\n", "'mine' cannot be loaded: SyntaxError", 3),
        ("a.py", "x = 1\n", "no function for 'mine'", None),
        ("a.so", "", "cannot be loaded", None),
        ("a.rs", "", "no known kind", None),
        pytest.param("a.c", "return ruyi_fail(layer, layer->type);", "'mine'.*: Custom", None, marks=needs_compiler),
        pytest.param("a.c", "return 7;", "'mine'.*returned 7", None, marks=needs_compiler),
        pytest.param("a.c", "layer->outputs->data[256] = 1; return 0;", "past the 256", None, marks=needs_compiler),
        pytest.param("a.c", "__builtin_trap();", "'mine'.*crashed", None, marks=needs_compiler),
        pytest.param("a.c", "return missing;", "'mine' does not build", 3, marks=needs_compiler),
    ],
)
def test_a_faulty_plugin_names_its_layer_and_its_place(net, tmp_path, name, text, said, line):
    with pytest.raises(RuyiError, match=said) as caught:
        run_with(net, written(tmp_path / name, text))
    assert (caught.value.problems[0].path.name, caught.value.problems[0].line) == (name, line)


def test_a_missing_plugin_and_one_for_the_engines_layer(net):
    for plugin, key, code in ((None, "mine", ErrorCode.NOT_CONFIG), (abs, "conv", ErrorCode.ILLEGAL_PARAM)):
        with pytest.raises(DeviceError, match=f"'{key}'") as caught:
            run_with(net, plugin, key)
        assert caught.value.code == code


def test_a_plugin_can_replace_a_layer_that_is_marked_for_the_cpu(tmp_path):
    layers, blobs = classifier()
    layers[-1] = layers[-1].replace('name: "prob"', 'name: "prob_cpu"')
    found = run_with(mapped(tmp_path, net=(layers, blobs)), lambda x: -x, "prob_cpu")
    np.testing.assert_array_equal(*(sign * array for sign, array in zip((1, -1), found.values(), strict=True)))


def test_a_projects_code_runs_only_once_it_is_trusted(tmp_path):
    write_project(tmp_path, net=custom_net())
    witness = tmp_path / "ran"
    written(tmp_path / "mine.py", f"open({str(witness)!r}, 'w').close()\n{IN_PYTHON}")
    settings = 'version = 1\n[models]\nreference = "net.prototxt"\n[mapper]\nconfig = "net.cfg"\n'
    (tmp_path / "ruyi.toml").write_text(settings + '[plugins]\nmine = "mine.py"\n', encoding="utf-8")
    with pytest.raises(Untrusted):
        Session.open(read_project(tmp_path)).run()
    for command in ("run", "compare", "map"):
        result = ruyi(command, tmp_path)
        assert result.status == 2 and "not trusted" in result.err, command
    assert ruyi("info", tmp_path).status == ruyi("profile", tmp_path).status == 0
    assert not witness.exists()
    assert ruyi("run", tmp_path, "--trust").status == 0 and witness.exists()
    layers = ruyi("compare", tmp_path, "--json").json["layers"]
    assert layers[-1]["name"] == "after" and layers[-1]["sqnr_db"] > 25


@needs_compiler
def test_a_plugin_for_the_vendors_runtime_gets_rows_of_20_12(net, tmp_path):
    (source := tmp_path / "node.c").write_text(
        """#include "hi_plugin.h"
        HI_S32 HI_NodePlugin_Compute(const HI_NodePlugin_Operand_S *in, HI_U32 n, HI_NodePlugin_Operand_S *out,
                                     HI_U32 m, HI_NodePlugin_NodeParam_S *a, HI_NodePlugin_NodeParam_S *b) {
            for (int row = 0; row < in->stShape.s32C * in->stShape.s32H; ++row)
                for (int x = 0; x < in->stShape.s32W; ++x)
                    ((HI_S32 *)(HI_UL)(out->u64Offset + row * out->u32Stride))[x] =
                        ((HI_S32 *)(HI_UL)(in->u64Offset + row * in->u32Stride))[x] + row / in->stShape.s32H * 4096;
            return HI_SUCCESS;
        }""",
        "utf-8",
    )
    np.testing.assert_array_equal(run_with(net, source)["after"], run_with(net, lambda x: x + CHANNELS)["after"])


@needs_compiler
def test_a_proposal_plugin_gets_the_layers_settings_in_the_vendors_structure(tmp_path):
    (source := tmp_path / "proposal.c").write_text(
        """#include <string.h>
        #include "hi_plugin.h"
        #include "hi_runtime_comm.h"
        typedef struct {
            HI_RUNTIME_MEM_S anchors;
            HI_U32 width, height, net, ratio_count, scale_count;
            HI_FLOAT *ratios, *scales;
            HI_U32 regions, least;
            HI_FLOAT spatial, overlap, filter;
            HI_U32 top;
        } Settings;
        HI_S32 HI_NodePlugin_getNodeType(HI_CHAR type[], HI_U32 room) { strncpy(type, "Proposal", room); return 0; }
        HI_S32 HI_NodePlugin_Compute(const HI_NodePlugin_Operand_S *in, HI_U32 n, HI_NodePlugin_Operand_S *out,
                                     HI_U32 m, HI_NodePlugin_NodeParam_S *a, HI_NodePlugin_NodeParam_S *b) {
            Settings *s = a->pParam;
            HI_S32 *second_cell = (HI_S32 *)(HI_UL)s->anchors.u64VirAddr + 3 * 4;
            float said[] = {second_cell[0], second_cell[1], second_cell[2], second_cell[3], s->width, s->height,
                            s->ratios[2], s->scales[0], s->regions, s->spatial, s->overlap, s->top};
            for (int i = 0; i < 12; ++i) ((HI_S32 *)(HI_UL)out->u64Offset)[i] = said[i] * 4096;
            return n != 2;
        }""",
        "utf-8",
    )
    plugin = load_library(build_plugin(source, tmp_path)[0], source)
    attrs = {"stride": 16, "base_size": 16, "scales": (8,), "ratios": (0.5, 1, 2), "min_size": 16, "top_k": 70}
    node = Node("PROPOSAL", (0, 1, 2), (3,), attrs | {"nms_threshold": 0.5, "max_regions": 3}, source_op="Proposal")
    given = np.ones((1, 6, 2, 3)), np.ones((1, 12, 2, 3)), np.float32([[32, 48, 1]])
    (rows,) = plugin.bound(node, [(3, 5)])(*given)
    # Faster R-CNN's first anchor is (-84, -40, 99, 55).
    assert rows[:, 1:].tolist() == [[-68, -40, 115, 55], [48, 32, 2, 8], [3, 0.0625, 0.5, 70]]
    with pytest.raises(PluginFailure, match="ruyi_node_parameters"):
        plugin.bound(Node("Custom", (0, 1), (2,)), [(3, 5)])(*given[:2])


@needs_compiler
def test_a_plugin_can_take_its_settings_from_the_applications_own_code(tmp_path):
    (source := tmp_path / "node.c").write_text(
        """#include <string.h>
        #include "hi_plugin.h"
        HI_S32 ruyi_node_parameters(const HI_CHAR *layer, HI_NodePlugin_NodeParam_S *a, HI_NodePlugin_NodeParam_S *b) {
            static HI_S32 value;
            value += 4096 * strlen(layer);
            a->pParam = &value;
            return 0;
        }
        HI_S32 HI_NodePlugin_Compute(const HI_NodePlugin_Operand_S *in, HI_U32 n, HI_NodePlugin_Operand_S *out,
                                     HI_U32 m, HI_NodePlugin_NodeParam_S *a, HI_NodePlugin_NodeParam_S *b) {
            *(HI_S32 *)(HI_UL)out->u64Offset = *(HI_S32 *)a->pParam;
            return 0;
        }""",
        "utf-8",
    )
    compute = load_library(build_plugin(source, tmp_path)[0], source).bound(Node("X", (0,), (1,), name="abc"), [(1, 1)])
    assert [compute(np.ones((1, 1)))[0].item() for _ in range(2)] == [3, 3]


@needs_compiler
def test_the_vendors_proposal_gives_as_many_rows_of_four_corners_as_it_says(tmp_path):
    (source := tmp_path / "proposal.c").write_text(
        """#include "hi_plugin.h"
        HI_S32 HI_NodePlugin_Compute(const HI_NodePlugin_Operand_S *in, HI_U32 n, HI_NodePlugin_Operand_S *out,
                                     HI_U32 m, HI_NodePlugin_NodeParam_S *a, HI_NodePlugin_NodeParam_S *b) {
            for (int i = 0; i < 12; ++i) ((HI_S32 *)(HI_UL)out->u64Offset)[i] = (i + 1) * 4096;
            out->stShape.s32H = 2;
            return HI_SUCCESS;
        }""",
        "utf-8",
    )
    plugin = load_library(build_plugin(source, tmp_path)[0], source)
    (rows,) = plugin.bound(Node("PROPOSAL", (0,), (1,), source_op="Proposal"), [(3, 5)])(np.ones((1, 2, 3, 3)))
    assert rows.tolist() == [[0, 1, 2, 3, 4], [0, 5, 6, 7, 8], [0] * 5]
