"""Annotation and label files as people and their tools save them."""

import json
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from ruyi.engine.formats.annotations import FORMATS, Annotations, Mark, Sheet, read_annotations, write_annotations
from ruyi.engine.formats.annotations.classes import read_classes
from ruyi.engine.formats.annotations.det_result import AmbiguousOrder
from ruyi.engine.formats.inputs.samples import Sample
from ruyi.engine.formats.labels import read_labels
from ruyi.engine.support.errors import RuyiError
from tests.helpers.corpus import corpus

NAMES = ("猫", "traffic light", "狗")
VOC = """<?xml version="1.0" encoding="utf-8"?>
<annotation verified="yes">
  <size><width>64</width><height>48</height></size>
  <object>
    <name>{}</name><pose>Left</pose><difficult>1</difficult>
    <bndbox><xmin>16</xmin><ymin>12</ymin><xmax>{}</xmax><ymax>36</ymax></bndbox>
  </object>
</annotation>
"""
COCO = {
    "info": {"year": 2020},
    "images": [{"id": 5, "file_name": "a.jpg", "width": 64, "height": 48, "license": 4}],
    "annotations": [{"id": 9, "image_id": 5, "category_id": 3, "bbox": [16, 12, 32, 24], "area": 768, "own": [1]}],
    "categories": [{"id": 3, "name": "狗", "supercategory": "animal"}],
}
FILES = {
    "a.json": json.dumps(COCO, indent=1, ensure_ascii=False),
    "a.xml": VOC.format("狗", 48),
    "a.txt": "2 0.5 0.5 0.5 0.5\n",
    "a_detResult.txt": "64  48\na  2  0.9  16  12  48  36\n",
}
SAVINGS = [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("gbk", " \r\n\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]


def saved(folder, name, text, encoding="utf-8", ending="\n"):
    (folder / name).write_bytes(text.replace("\n", ending).encode(encoding))
    return folder / name


@pytest.mark.parametrize(("encoding", "ending"), SAVINGS)
@pytest.mark.parametrize("name", FILES)
def test_one_box_in_each_format_and_encoding(tmp_path, name, encoding, ending):
    found = read_annotations(saved(tmp_path, name, FILES[name], encoding, ending), NAMES)
    (mark,) = found.sheet_of("photos\\A.JPG").sized((64, 48)).marks
    assert (mark.box, found.label(mark.category), found.problems) == ((16, 12, 48, 36), "狗", ())


@pytest.mark.parametrize(
    "line",
    [
        "2\t.5\t.5\t5e-1\t0.5",
        "2,0.5,0.5,0.5,0.5",
        "2;0,5;0,5;0,5;0,5",
        "2.0 0,5 0,5 0,5 0,5 # x",
        "2 .25 .25 .75 .25 .75 .75",
    ],
)
def test_yolo_lines(tmp_path, line):
    (mark,) = read_annotations(saved(tmp_path, "a.txt", line)).sheets["a"].marks
    assert (mark.category, mark.box) == (2, (0.25, 0.25, 0.75, 0.75))


@pytest.mark.parametrize(
    ("name", "text", "line", "message"),
    [
        ("a.txt", "0 .5 .5 .1 .1\n\n0 .9 .5 .4 .1\n", 3, "outside its image"),
        ("a.txt", "0 .5 .5 .1 .1\n7 .5 .5 .1 .1\n", 2, "class 7 is unknown"),
        ("a.xml", VOC.format("狗", 99), 4, "outside its image of 64x48"),
        ("a.xml", VOC.format("yeti", 48), 4, "class 'yeti' is unknown"),
        ("a.json", FILES["a.json"].replace("   32,", "   320,"), 19, "outside its image"),
        ("a.json", FILES["a.json"].replace('"category_id": 3', '"category_id": 8'), 19, "class 8 is unknown"),
        ("a_detResult.txt", "64 48\na 1 0.9 16 12 48 36\na 9 0.9 16 12 48 36\n", 3, "class 9 is unknown"),
    ],
)
def test_a_doubtful_box_is_reported_with_its_line(tmp_path, name, text, line, message):
    (problem,) = read_annotations(saved(tmp_path, name, text), NAMES).problems
    assert (problem.path.name, problem.line) == (name, line)
    assert message in problem.message


@pytest.mark.parametrize(
    ("name", "text", "line", "message"),
    [
        ("a.txt", "0 .5 .5 .1 .1\n0 .5 .5\n", 2, "is not a box"),
        ("a.txt", "0 100 120 30 40\n", 1, "in pixels"),
        ("a.xml", VOC.format("狗", "wide"), 4, "not four numbers"),
        ("a.xml", VOC.format("<", 48), 5, "not valid XML"),
        ("a.json", '{\n"images": [,]}', 2, "not valid JSON"),
        ("a.json", '{"boxes": []}', None, "not a COCO file"),
        ("a_detResult.txt", "64 48\na 1 0.9 16 12\n", 2, "does not belong"),
    ],
)
def test_a_broken_file_is_refused_with_its_line(tmp_path, name, text, line, message):
    with pytest.raises(RuyiError, match=message) as caught:
        read_annotations(saved(tmp_path, name, text))
    assert (caught.value.path.name, caught.value.line) == (name, line)


@pytest.mark.parametrize("kind", FORMATS)
def test_what_is_written_reads_back(tmp_path, kind):
    marks = (Mark((10, 5, 30, 20), 2, 0.75), Mark((1, 2, 60, 40), 0, 0.5))
    sheets = {name: Sheet(name, marks, (64, 48)) for name in ("街 1.jpg", "../out.jpg")}
    path = tmp_path / "inner" / ("b.json" if kind == "coco" else "b")
    write_annotations(Annotations(kind, path, dict(enumerate(NAMES)), sheets))
    found = read_annotations(path, NAMES if kind == "detresult" else ())
    again = found.sheet_of("街 1.jpg").sized((64, 48)).marks
    assert [(found.label(mark.category), mark.score) for mark in again] == [("狗", 0.75), ("猫", 0.5)]
    np.testing.assert_allclose([mark.box for mark in again], [mark.box for mark in marks], atol=1e-3)
    assert all(file.is_relative_to(path) for file in tmp_path.rglob("*") if file.is_file())


def moved(annotations):
    ((name, sheet),) = annotations.sheets.items()
    sheet = sheet.sized((64, 48))
    sheets = {name: replace(sheet, marks=(replace(sheet.marks[0], box=(0, 12, 48, 36)),))}
    write_annotations(replace(annotations, sheets=sheets))


def test_a_save_keeps_the_fields_that_mean_nothing_to_us(tmp_path):
    moved(read_annotations(path := saved(tmp_path, "a.json", FILES["a.json"])))
    record = {**COCO["annotations"][0], "bbox": [0, 12, 48, 24], "area": 48 * 24}
    assert json.loads(path.read_text(encoding="utf-8")) == {**COCO, "annotations": [record]}
    moved(read_annotations(path := saved(tmp_path, "a.xml", FILES["a.xml"], "gbk")))
    for part in ('verified="yes"', "<pose>Left</pose>", "<difficult>1<", "<xmin>0<", "狗"):
        assert part in path.read_text(encoding="utf-8")
    moved(read_annotations(path := saved(tmp_path, "a.txt", "# by me\n2 .5 .5 .5 .5 .4 .4 2 # pose\n")))
    assert path.read_text(encoding="utf-8") == "# by me\n2 0.375000 0.500000 0.750000 0.500000 .4 .4 2 # pose\n"


def test_the_order_of_a_result_files_coordinates(tmp_path):
    def boxes(row, order=None):
        found = read_annotations(saved(tmp_path, "a_detResult.txt", f"64 48\n{row}\n"), box_order=order)
        return found.sheets["a"].marks[0].box

    assert boxes("a 1 0.9 30 10 50 20") == boxes("my cat.jpg 1 0.9 30 50 10 20") == boxes("1 0.9 30 10 50 20")
    with pytest.raises(AmbiguousOrder):
        boxes("a 1 0.9 1 2 30 40")
    assert boxes("a 1 0.9 1 2 30 40", "xxyy") == (1, 30, 2, 40)


def test_the_vendors_own_result_file():
    found = read_annotations(corpus("nnie/sfd_project/sim_out/result_ssd/_detResult.txt"))
    assert found.sheet_of("1.jpg").marks == (Mark((212, 125, 456, 426), 1, 0.99511719),)


@pytest.mark.parametrize(("encoding", "ending"), SAVINGS)
@pytest.mark.parametrize(
    "text",
    [
        "猫\ntraffic light\n狗",
        "0 猫\n1  traffic light\n2\t狗\n",
        "2: 狗\n0: 猫\n1: traffic light\n",
        "# classes\n猫\ntraffic light\n狗\n",
        'id,name\n0,猫\n1,"traffic light"\n2,狗\n,\n',
        'sep=;\nOur classes;\n"id";"name"\n"0";"猫"\n"1";"traffic light"\n"2";"狗"\n',
        "name,id\n猫,0\ntraffic light,1\n狗,2\n",
        '["猫", "traffic light", "狗"]',
        "{0: '猫', 1: 'traffic light', 2: '狗'}",
        "nc: 3\nnames:\n  0: 猫\n  1: traffic light\n  2: 狗\n",
        "names: [猫, traffic light, '狗']\n",
    ],
)
def test_label_lists(tmp_path, text, encoding, ending):
    assert read_labels(saved(tmp_path, "labels.txt", text, encoding, ending)) == NAMES


@pytest.mark.parametrize(
    "names", [("30 km/h", "50 km/h"), ("background", "1 euro", "2 euro"), ("0", "1", "2"), ("tench, Tinca", "#", "a")]
)
def test_names_that_only_look_like_something_else(tmp_path, names):
    assert read_labels(saved(tmp_path, "labels.txt", "\n".join(names))) == names


@pytest.mark.parametrize(
    "text",
    [
        "2\n1\n",
        "label\n狗\nTraffic_Light\n",
        'Report,,\nremark,class,file name\n1,2,a.png\n"x, y",1,b c.png\n',
        "b c.png 1\nphotos\\a.png 2\n",
        'image;label\n"a";"狗"\n"b c.png";"traffic light"\n;\n',
    ],
)
def test_a_classifiers_true_classes(tmp_path, text):
    samples = [Sample(name, Path("photos", name)) for name in ("a.png", "b c.png")]
    found = read_classes(saved(tmp_path, "truth.csv", text, "gbk", "\r\n"), samples, NAMES)
    assert (found.classes, found.problems) == ((2, 1), ())


def test_brackets_nested_beyond_any_parser_are_one_odd_label(tmp_path):
    path = tmp_path / "data.yaml"
    path.write_text(f"names: {'[' * 100_000}cat]", encoding="utf-8")
    assert [label.lstrip("[") for label in read_labels(path)] == ["cat"]


@pytest.mark.parametrize(
    ("text", "classes", "warned"),
    [
        (",filename,label\n0,a.png,2\n1,b.png,0\n", (2, 0), False),
        ("note,filename,label\r\n,a.png,2\r\nblurred,b.png,0\r\n", (2, 0), False),
        ("a.png,2\nb.png,0\na.png,2\n", (2, 0), False),
        ("a.png,2\nb.png,0\na.png,1\n", (None, 0), True),
    ],
)
def test_lists_of_classes_with_empty_first_cells_or_repeated_images(tmp_path, text, classes, warned):
    (path := tmp_path / "truth.csv").write_bytes(text.encode())
    found = read_classes(path, [Sample(name, tmp_path / name) for name in ("a.png", "b.png")])
    assert (found.classes, bool(found.problems)) == (classes, warned)


@pytest.mark.parametrize(("other", "system"), [("shot.jpeg", "linux"), ("Shot.jpg", "darwin")])
def test_two_images_never_share_a_file_of_boxes(tmp_path, monkeypatch, other, system):
    sheets = {name: Sheet(name, (Mark((0, 0, 5, 5), 0),), (10, 10)) for name in ("shot.jpg", other)}
    with monkeypatch.context() as patch, pytest.raises(RuyiError, match="would share one file"):
        patch.setattr("ruyi.engine.support.names.sys", SimpleNamespace(platform=system))
        write_annotations(Annotations("yolo", tmp_path / "labels", {0: "cat"}, sheets))
    assert not (tmp_path / "labels").exists()
