"""Sound files to start from, for the formats of which the project keeps too few. Each function fills a folder."""

import json
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from ruyi.engine.formats.c_array import write_c_array
from ruyi.engine.formats.inputs.images import write_image
from ruyi.engine.formats.nnie.netmem import Allocation, write_netmem
from ruyi.engine.formats.nnie.values import write_values
from ruyi.engine.formats.tflite import serialize_tflite

INPUT_SHAPE = (1, 4, 6, 3)

_COCO = {
    "images": [{"id": 1, "file_name": "a.jpg", "width": 64, "height": 48}],
    "categories": [{"id": 1, "name": "stop"}, {"id": 3, "name": "yield"}],
    "annotations": [
        {"id": 1, "image_id": 1, "category_id": 1, "bbox": [4, 5, 20.5, 10], "area": 205, "iscrowd": 0},
        {"id": 2, "image_id": 1, "category_id": 3, "bbox": [9, 9, 8, 8], "score": 0.5},
    ],
}
_VOC = """<annotation>
<filename>a.jpg</filename>
<size><width>64</width>
<height>48</height></size>
<object>
<name>stop</name>
<difficult>0</difficult>
<bndbox>
<xmin>4</xmin>
<ymin>5</ymin>
<xmax>24</xmax>
<ymax>15</ymax>
</bndbox>
</object>
</annotation>
"""
_GROUP = """name: "tracker"
priority: 1
max_tmpbuf_size_mb: 64
input { name: "data" }
model {
  name: "finder"
  bottom: { name: "data" }
  top: { name: "boxes" report_flag: true }
  cops: { name: "proposal" }
}
connector {
  name: "cut"
  bottom: { name: "data" frame_depend: -1 }
  bottom: { name: "finder.boxes" }
  top: { name: "crops" type: "U8" shape { dim: 1 dim: 3 dim: 8 dim: 8 } }
}
"""
_CVAT = """<annotations><meta><task><labels><label><name>stop</name></label></labels></task></meta>
<image name="a.png" width="64" height="48">
<box label="stop" xtl="4" ytl="5" xbr="24" ybr="15" rotation="10"/>
<polygon label="yield" points="1,2;9,2;5,8"/>
<ellipse label="stop" cx="9" cy="9" rx="3" ry="2"/>
</image></annotations>
"""
_LABELME = {
    "shapes": [{"label": "stop", "points": [[4, 5], [9, 9]], "shape_type": kind} for kind in ("rectangle", "circle")],
    "imagePath": "a.png",
    "imageWidth": 64,
    "imageHeight": 48,
}
_TEXTS = {
    "tool-cvat.xml": _CVAT,
    "tool-labelme.json": json.dumps(_LABELME, indent=1),
    "data.yaml": "path: .\ntrain: [.]\nval: .\nkpt_shape: [2, 2]\nnames:\n  0: stop\n",
    "recording.csv": "Logger\ntime,x,y,label\n" + "".join(f"{n}0,0.{n},-{n}.5,walk\n" for n in range(10)),
    "recording.dat": "".join(f"0.{n} -{n}e-3\n" for n in range(10)),
    "classes-one-hot.csv": "filename, stop, yield\na.png, 0, 1\nb.png, 1, 0\n",
    "dump-values.txt": "0.5\n-1e-3\n2.25\n7\n",
    "ranges.encodings": json.dumps({"encodings": [{"name": "a", "output_dtype": "uint8", "y_scale": 0.5}]}, indent=1),
    "coco.json": json.dumps(_COCO, indent=1),
    "voc.xml": _VOC,
    "yolo.txt": "0 0.5 0.5 0.25 0.25\n# a note\n1 0.2 0.3 0.1 0.1 0.9\n",
    "a_detResult.txt": "64  48\na  1  0.90000000  4  5  24  15\na  2  0.50000000  9  9  17  17\n",
    "labels-plain.txt": "0 background\n1 stop sign\n2 yield\n",
    "labels-map.txt": 'item {\n  id: 1\n  name: "stop"\n}\nitem {\n  id: 2\n  display_name: "yield"\n}\n',
    "labels-yaml.txt": "nc: 2\nnames:\n  0: stop\n  1: yield\n",
    "labels-json.txt": '{\n"0": "stop",\n"1": "yield"\n}\n',
    "list.txt": '# calibration\na.png 1\n"b.png"\n.\\a.png, 0 # again\n',
    "classes.csv": "image,class\na.png,1\nb.png,yield\n",
    "table.txt": "0 1 2 30.5 40\n1, 2, 3, 4e1, 50 # a note\n",
    "net.modelgroup": _GROUP,
    "nnie_sim.ini": "#===== CONFIG =====\n[LAYER_LINEAR_PRINT_EN]\n1\n[CUDA_CALC_EN]\n0\n",
}


def _helper(name: str) -> Any:
    """The tests know how to build a model of each op. They are untyped, so mypy must not follow them."""
    return import_module(f"tests.{name}")


def small_files(folder: Path) -> None:
    for subtype in ("PCM_16", "FLOAT"):
        soundfile.write(folder / f"{subtype}.wav", np.sin(np.arange(300) / 5), 8000, subtype)
    for name, text in _TEXTS.items():
        (folder / name).write_text(text, "utf-8")
    values = np.random.default_rng(0).random(INPUT_SHAPE, np.float32)
    for name in ("a.png", "b.png"):
        write_image(folder / name, (255 * values[0]).astype(np.uint8))
    np.save(folder / "x.npy", values)
    np.savez(folder / "x.npz", x=values)
    write_values(folder / "conv_output0_3_4_6_caffe.linear.float", values)
    write_values(folder / "conv_output0_3_4_6_quant.linear.hex", (4096 * values - 2000).astype(np.int32))
    write_values(folder / "conv_output0_3_4_6_quant.nonlinear.hex", (255 * values).astype(np.uint8))
    write_netmem(folder / "netmem_info.data", [Allocation(0, 1, 0, 64), Allocation(1, 2, None, 16)])
    # Protobuf's fields 1 to 4 are the shape, and field 5 the values.
    (folder / "mean.binaryproto").write_bytes(b"\x08\x01\x10\x03\x18\x02\x20\x02\x2a\x30" + values.tobytes()[:48])


def one_op_tflite(folder: Path) -> None:
    """A model for each op in each type that LiteRT runs it in, and several for the ops that have weights."""
    cases, weighted = _helper("helpers.op_cases"), _helper("helpers.weighted_models")
    models = _helper("helpers.micro").scratch_models()
    models["variables"] = _helper("helpers.stateful_models").running_total()
    for seed in range(20):
        models[f"net{seed}"] = _helper("helpers.tiny").two_branch_net(seed, fused=seed % 2, padded=seed % 3 == 0)
    for seed, kind in enumerate([*weighted.KINDS, *["float32"] * 8]):
        for op in ("CONV_2D", "DEPTHWISE_CONV_2D"):
            models[f"{op}{seed}"] = weighted.convolution_model(seed, op, kind)
        models[f"FULLY_CONNECTED{seed}"] = weighted.fully_connected_model(seed, kind)
        models[f"TRANSPOSE_CONV{seed}"] = weighted.transposed_model(seed, kind)
    for op, types in cases.TYPES["litert"].items():
        for dtype in types:
            draw = _helper("helpers.op_draws").Draw(op, dtype, 0)
            cases.CASES[op](draw)
            models[f"{op}_{dtype}"] = draw.model()
    for name, model in models.items():
        (folder / f"{name}.tflite").write_bytes(serialize_tflite(model))


def newer_tflite(folder: Path) -> None:
    features, files = _helper("engine.formats.test_tflite_features"), _helper("helpers.litert_files")
    for number, case in enumerate(features.NARROW[::4]):
        (folder / f"narrow{number}.tflite").write_bytes(features.narrow_model(*case)[0])
    for number, case in enumerate(features.SEQUENCES[::3]):
        (folder / f"bidirectional{number}.tflite").write_bytes(features.bidirectional(*case))
    for write in (features.composites, files.two_signatures, files.open_sized):
        write(folder / f"{write.__name__}.tflite")


def one_node_onnx(folder: Path) -> None:
    nodes = _helper("engine.formats.onnx.test_onnx_nodes")
    for number, case in enumerate([*nodes.CASES, *_helper("engine.formats.onnx.test_onnx_runtime_ops").CASES]):
        nodes.write_case(folder / f"{number:03}_{case.id}.onnx", *case.values)


def c_arrays(folder: Path) -> None:
    data = serialize_tflite(_helper("helpers.edgetpu").twin_model())
    write_c_array(data, folder / "listed.cc", "g_model")
    lines = ("".join(f"\\x{byte:02x}" for byte in data[start : start + 16]) for start in range(0, len(data), 16))
    literals = "\n".join(f'"{line}"' for line in lines)
    (folder / "quoted.cc").write_text(f"/* A model. */\nconst char model[{len(data) + 1}] =\n{literals};\n", "utf-8")


def nnie_project(folder: Path) -> None:
    small_files(folder)
    (folder / "images.txt").write_text("a.png\nb.png\n", "utf-8")
    (folder / "mean.txt").write_text("104\n117\n123\n", "utf-8")
    keys = (
        "[image_list] images.txt\n[image_type] 1\n[norm_type] 5\n[mean_file] mean.txt\n[data_scale] 0.0039\n"
        "[RGB_order] BGR\n[net_type] 0\n[batch_num] 1\n[sparse_rate] 0.5\n[compile_mode] 0\n[log_level] 0\n"
        "[internal_stride] 16\n[instruction_name] out\n[is_check_prototxt] 0\n"
    )
    _helper("helpers.nnie").write_project(folder, inputs=keys)


def edgetpu_package(folder: Path) -> None:
    (folder / "small_edgetpu.tflite").write_bytes(serialize_tflite(_helper("helpers.edgetpu").compiled_model()))
