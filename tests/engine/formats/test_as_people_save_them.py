"""Each text format gives the clean file's result however it was saved, or says why it cannot."""

import io
import unicodedata

import numpy as np
import pytest
from PIL import Image

from ruyi.engine.formats.c_array import c_bytes, tflite_bytes
from ruyi.engine.formats.dumps import read_dump
from ruyi.engine.formats.inputs import open_samples
from ruyi.engine.formats.inputs.images import read_image
from ruyi.engine.formats.inputs.listing import files_listed, locate
from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.nnie.cfg import read_config
from ruyi.engine.formats.nnie.sim_ini import read_sim_ini
from ruyi.engine.formats.nnie.tables import read_channel_means
from ruyi.engine.formats.tflite import serialize_tflite
from ruyi.engine.support.errors import RuyiError
from tests.helpers.caffe import layer_text, write_net
from tests.helpers.micro import residual

MODEL = serialize_tflite(residual())
SAVES = {
    "clean": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "chinese-windows": lambda text: text.replace("\n", "\r\n").encode("gbk"),
    "old-mac": lambda text: text.replace("\n", "\r").encode(),
    "mixed-line-ends": lambda text: text.replace("\n", "\r\n", 1).encode(),
    "no-last-line-end": lambda text: text.rstrip().encode(),
    "blank-lines": lambda text: f"\n{text}\n \n".replace("\n", "\n\n", 2).encode(),
    "indented-and-padded": lambda text: text.replace("\n", " \n\t").encode(),
}


def listed(path):
    for name in ("图片.png", "b.png"):
        path.with_name(name).touch()
    return [found.name for found in files_listed(path)]


def dumped(path):
    (blob,) = read_dump(path.parent).trace.values()
    return blob.real.ravel().tolist()


FORMATS = {
    "net.cfg": (
        "# 配置\n[prototxt_file] 模型/net.prototxt\n[norm_type] 3\n",
        lambda path: [settings[0].value for settings in read_config(path).settings.values()],
        ["模型/net.prototxt", "3"],
    ),
    "net.prototxt": (
        '# 网络\ninput: "图像"\ninput_shape { dim: 1\ndim: 5 }\nlayer { type: "ReLU"\nbottom: "图像" top: "y" }\n',
        lambda path: [(tensor.name, tensor.shape) for tensor in load_model(path).graph.tensors],
        [("图像", (1, 5)), ("y", (1, 5))],
    ),
    "net.cc": (
        f"// 模型\nconst unsigned char net[] = {{\n{c_bytes(MODEL)}\n}};\n",
        lambda path: tflite_bytes(load_model(path)),
        MODEL,
    ),
    "images.txt": ("图片.png\nb.png\n", listed, ["图片.png", "b.png"]),
    "mean.txt": ("104.5\n117\n123\n", lambda path: read_channel_means(path, 3), (104.5, 117, 123)),
    "nnie_sim.ini": ("[OPEN_INSTSIM]\n1\n[CUDA_CALC_EN]\n0\n", lambda path: read_sim_ini(path).instructions, True),
    "fc_output0_3_1_1_caffe.linear.float": ("1.5\n-2.25\n3.0\n", dumped, [1.5, -2.25, 3]),
    "fc_output0_3_1_1_quant.linear.hex": ("00001800\nffffdc00\n00003000\n", dumped, [1.5, -2.25, 3]),
}


@pytest.mark.parametrize("save", SAVES)
@pytest.mark.parametrize("name", FORMATS)
def test_any_encoding_line_end_and_spacing(tmp_path, name, save):
    text, read, expected = FORMATS[name]
    (tmp_path / name).write_bytes(SAVES[save](text))
    assert read(tmp_path / name) == expected


@pytest.mark.parametrize("name", FORMATS)
def test_a_name_in_capitals_in_a_folder_of_another_script(tmp_path, name):
    text, read, expected = FORMATS[name]
    path = tmp_path / "资料 (2)" / name.upper()
    path.parent.mkdir()
    path.write_text(text, "utf-8")
    assert read(path) == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("images.txt", "图片.png;0\nb.png;1\n;\n"),
        ("images.txt", '"图片.png","0"\n"b.png","1"\n'),
        ("images.txt", "图片.png\t0\tstop sign\nb.png,\n"),
        ("images.txt", "图片.png 0.0\nb.png -1 # unknown\n"),
        ("images.txt", "图片.PNG 0\n.\\B.PNG\n"),
        ("mean.txt", "１０４．５，117，123"),
        ("mean.txt", "[104.5, 117, 1.23e2]"),
        ("mean.txt", '"104.5";"117";"123"'),
        ("net.cfg", '[Prototxt_File]\t"模型/net.prototxt"\n【norm_type】= ３ # scale\n'),
        ("fc_output0_3_1_1_caffe.linear.float", "# fc\n1.5,\n-2.25,\n3,\n"),
        ("fc_output0_3_1_1_quant.linear.hex", "0x00001800,\n0xFFFFDC00,\n0x00003000\n"),
    ],
)
def test_other_separators_quotes_and_letter_case(tmp_path, name, text):
    _, read, expected = FORMATS[name]
    (tmp_path / name).write_text(text, "utf-8")
    found = read(tmp_path / name)
    # Where the file system ignores case, a name stays as it was written.
    assert ([item.lower() for item in found] if name == "images.txt" else found) == expected


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("mean.txt", "104,5\n117,0\n123,0\n", "6 numbers.*a point for decimals"),
        ("mean.txt", "Means\n104.5\n117\n123\n", r"mean\.txt:1: 'Means' is not"),
        ("net.cfg", "[prototxt_file] a\n[data_scale] 0,0039\n", r"net\.cfg:2: .*cannot be '0,0039'"),
        ("images.txt", "file,label\nb.png,1\n", r"images\.txt:1: no such file"),
        ("fc_output0_3_1_1_caffe.linear.float", "1,5\n-2,25\n3,0\n", r"float:1: '1,5' is not a number"),
    ],
)
def test_what_is_ambiguous_is_refused(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text, "utf-8")
    with pytest.raises(RuyiError, match=cause):
        FORMATS[name][1](tmp_path / name)


def test_a_path_is_found_as_windows_and_macos_would_find_it(tmp_path):
    real = tmp_path / "Data" / unicodedata.normalize("NFD", "café.png")
    real.parent.mkdir()
    real.touch()
    assert locate("data\\Café.png", tmp_path / "list.txt").samefile(real)
    assert locate("data\\cafe.png", tmp_path / "list.txt") is None


def test_a_name_that_fits_two_files_is_not_guessed(tmp_path):
    for name in ("ab.png", "AB.png"):
        (tmp_path / name).touch()
    if len(list(tmp_path.iterdir())) == 1:
        pytest.skip("this file system ignores case")
    assert locate("Ab.png", tmp_path / "list.txt") is None


def test_a_prototxt_in_capitals_finds_its_weights(tmp_path):
    dense = layer_text("InnerProduct", "inner_product_param { num_output: 2 bias_term: false }")
    write_net(tmp_path, {"data": (1, 3)}, dense, {"it": [np.ones((2, 3), np.float32)]})
    for name in ("net.prototxt", "net.caffemodel"):
        (tmp_path / name).rename(tmp_path / name.upper())
    assert load_model(tmp_path / "NET.PROTOTXT").problems == ()


def test_a_table_of_the_inputs_very_size_is_not_taken_for_raw_bytes(tmp_path):
    model = residual()
    (tmp_path / "x.csv").write_bytes((b"1," * model.inputs[0].nbytes)[: model.inputs[0].nbytes])
    for stimulus in open_samples(tmp_path / "x.csv", [model]).readable([], ""):
        assert (stimulus.inputs(model)[0] == 1).all()


def gradient():
    rows, columns = np.mgrid[:24, :32]
    return Image.fromarray(np.dstack([columns * 8, rows * 10, 255 - columns * 4 - rows]).astype(np.uint8))


@pytest.mark.parametrize(
    "kind", ["1.png", "L.jpg", "LA.png", "P.png", "P.gif", "P.bmp", "RGBA.png", "RGBA.tif", "CMYK.jpg", "CMYK.tif"]
)
def test_images_of_every_mode_read_as_pillow_shows_them(tmp_path, kind):
    mode, path = kind.partition(".")[0], tmp_path / f"图 {kind.upper()}"
    image = gradient().convert(mode)
    if "A" in mode:
        image.putalpha(100)
    image.save(path)
    with Image.open(path) as saved:
        # The two libraries round CMYK differently.
        np.testing.assert_allclose(read_image(path), np.array(saved.convert("RGB"), int), atol=2 * (mode == "CMYK"))


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
def test_exif_rotation_is_honoured(tmp_path, suffix):
    turned = Image.Exif()
    turned[0x112] = 6
    gradient().save(tmp_path / f"plain.{suffix}")
    gradient().save(tmp_path / f"turned.{suffix}", exif=turned)
    expected = np.rot90(read_image(tmp_path / f"plain.{suffix}"), -1)
    np.testing.assert_array_equal(read_image(tmp_path / f"turned.{suffix}"), expected)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "BMP", "WEBP"])
def test_a_cut_image_is_refused_and_not_filled_with_grey(tmp_path, kind):
    stream = io.BytesIO()
    gradient().resize((320, 240)).save(stream, kind)
    (tmp_path / "cut.img").write_bytes(stream.getvalue()[: stream.tell() * 2 // 3])
    with pytest.raises(RuyiError, match=r"cut\.img.*cut off"):
        read_image(tmp_path / "cut.img")
