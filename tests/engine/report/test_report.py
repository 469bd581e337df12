from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

from ruyi.engine.analysis.diagnosis import pictures
from ruyi.engine.formats.tflite import write_tflite
from ruyi.engine.report.charts import picture_svg
from tests.helpers.commands import copy_sample, ruyi
from tests.helpers.corpus import corpus
from tests.helpers.tiny import noise_for, two_branch_net

HOSTILE = '<script>"&'
NOISE = np.random.default_rng(0).normal(size=400)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name.endswith(("src", "href"))]

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize(
    ("picture", "shape", "count"),
    [
        (pictures.bars(HOSTILE, [1, 0, 3e30], {2}, limit=2**31, logarithmic=True), "rect", 3),
        (pictures.bars(HOSTILE, [0, 0]), "rect", 2),
        (pictures.histogram(HOSTILE, np.array([0, 0, 5, np.nan]), [1]), "rect", 2),
        (pictures.scatter(HOSTILE, "x", "y", NOISE, NOISE * 2, (2, 0)), "circle", 400),
        (pictures.Matrix(HOSTILE, ("a", "b"), ("c",), ((1.0,), (np.nan,))), "rect", 2),
        (pictures.images(HOSTILE, dict.fromkeys("ab", NOISE.reshape(20, 20, 1))), "image", 2),
    ],
)
def test_each_kind_of_picture_is_sound_svg(picture, shape, count):
    root = ElementTree.fromstring(picture_svg(picture))
    assert (root[0].text, len(root.findall(f"{{*}}{shape}"))) == (HOSTILE, count)
    assert not any(value in {"nan", "inf"} for element in root for value in element.attrib.values())


def test_names_stay_text(tmp_path):
    model, report = two_branch_net(prefix=HOSTILE), tmp_path / "out.html"
    write_tflite(model, tmp_path / "a.tflite")
    np.save(tmp_path / "x.npy", noise_for(model))
    assert ruyi("compare", *[tmp_path / "a.tflite"] * 2, "--input", tmp_path / "x.npy", "--report", report).status == 0
    page = Page(report)
    assert f"{HOSTILE}stem" in page.text and "script" not in page.tags


def test_the_page_is_self_contained_and_shows_boxes(tmp_path):
    signs = copy_sample("signs", tmp_path)
    assert (
        ruyi("compare", signs, "--input", signs / "test" / "street_00.jpg", "--report", tmp_path / "out.html").status
        == 0
    )
    page = Page(tmp_path / "out.html")
    assert page.links and all(link.startswith("data:image/") for link in page.links)
    assert "street_00.jpg: 3 in the reference, 3 in the candidate" in page.text and page.tags.count("tr") == 11 + 31


def test_the_page_has_the_finding_and_its_picture(tmp_path):
    models = [corpus(f"tflite/swift_yolo_person_{kind}.tflite") for kind in ("float", "int8")]
    ruyi("compare", *models, "--input", corpus("tflite/inputs/grace_hopper.bmp"), "--report", tmp_path / "out.html")
    page = Page(tmp_path / "out.html")
    assert "Error: bias-overflow at fuse_transform_54" in page.text and page.tags.count("svg") >= 2


def test_a_wrong_name_is_refused_before_any_work(tmp_path):
    result = ruyi("compare", "missing.tflite", "--report", tmp_path / "out.pdf")
    assert result.status == 2 and ".html or .csv" in result.err
