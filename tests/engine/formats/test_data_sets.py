"""Data sets as their tools save them."""

import json
from pathlib import Path

import numpy as np
import pytest

from ruyi.engine.analysis.evaluation.precision import average_precision
from ruyi.engine.formats.annotations import Mark, read_annotations, write_annotations
from ruyi.engine.formats.annotations.classes import read_classes
from ruyi.engine.formats.annotations.files import converted
from ruyi.engine.formats.inputs import open_samples
from ruyi.engine.formats.inputs.images import write_image
from ruyi.engine.project.opening import open_project
from ruyi.engine.support.errors import RuyiError
from tests.helpers.corpus import corpus

PROJECTS = Path(__file__).parents[3] / "projects"
BOX = "1 0.5 0.5 0.5 0.25\n"
CVAT = """<?xml version="1.0"?><annotations><version>1.1</version>
<meta><task><labels><label><name>dog</name></label><label><name>cat</name></label></labels></task></meta>
<image id="0" name="b.png" width="40" height="40"><box label="cat" xtl="15" ytl="10" xbr="25" ybr="30" rotation="90"/>
<points label="cat" points="1,1"/></image></annotations>"""
LABELME = {
    "shapes": [{"label": "cat", "points": [[30, 25], [10, 15]], "shape_type": "rectangle"}],
    "imagePath": "..\\b.png",
    "imageWidth": 40,
    "imageHeight": 40,
}
COCO = {
    "images": [{"id": 1, "file_name": "b.png"}],
    "annotations": [{"id": 1, "image_id": 1, "category_id": 7, "bbox": [10, 15, 20, 10]}],
    "categories": [{"id": 7, "name": "cat"}],
}
VOC = """<annotation><filename>b.png</filename><object><name>cat</name>
<bndbox><xmin>10</xmin><ymin>15</ymin><xmax>30</xmax><ymax>25</ymax></bndbox></object></annotation>"""
YOLO = {"images/train/a.png": "", "images/val/b.png": "", "labels/train/a.txt": "", "labels/val/b.txt": BOX}
NAMES = "names: [no, cat]\n"
LAYOUTS = {
    "ultralytics": {
        **YOLO,
        "pets.yml": f"path: ../datasets/pets\ntrain: images/train\nval: images/val\ntest:\n{NAMES}",
    },
    "moved": {**YOLO, "data.yaml": f"train: /content/pets/images/train\nval: C:\\pets\\images\\val\n{NAMES}"},
    "lists": {
        **YOLO,
        "t.txt": "./images/train/a.png",
        "v.txt": "./images/val/b.png",
        "data.yaml": f"train: t.txt\nval: [v.txt]\n{NAMES}",
    },
    "roboflow-yolo": {
        "train/images/a.png": "",
        "valid/images/b.png": "",
        "valid/labels/b.txt": BOX,
        "README.roboflow.txt": "Exported",
        "data.yaml": f"train: ../train/images\nval: ../valid/images\ntest: ../test/images\n{NAMES}",
    },
    "roboflow-darknet": {"train/a.png": "", "valid/b.png": "", "valid/b.txt": BOX, "valid/_darknet.labels": "dog\ncat"},
    "roboflow-coco": {"train/a.png": "", "valid/b.png": "", "valid/_annotations.coco.json": json.dumps(COCO)},
    "coco": {
        "train2017/a.png": "",
        "val2017/b.png": "",
        "annotations/captions_val2017.json": "{}",
        "annotations/instances_train2017.json": "{}",
        "annotations/instances_val2017.json": json.dumps(COCO),
    },
    "cvat-yolo": {
        "obj_Train_data/a.png": "",
        "obj_Validation_data/b.png": "",
        "obj_Validation_data/b.txt": BOX,
        "obj.names": "dog\ncat",
    },
    "cvat": {"images/b.png": "", "annotations.xml": CVAT},
    "labelme": {"b.png": "", "b.json": json.dumps(LABELME)},
    "voc": {"JPEGImages/b.png": "", "SegmentationClass/b.png": "", "Annotations/b.xml": VOC},
}


def lay_out(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith(".png"):
            write_image(root / name, np.zeros((40, 40, 3), np.uint8))
        else:
            (root / name).write_text(text, encoding="utf-8")
    return root


def names(samples):
    return [sample.name for sample in samples.samples]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_data_set_gives_its_splits_and_boxes_from_its_root_or_its_yaml(tmp_path, layout):
    root = lay_out(tmp_path / "数据", LAYOUTS[layout])
    for source in (root, *root.glob("*.y*ml")):
        assert names(open_samples(source, [])) == ["b.png"]
        split = any(name.endswith("a.png") for name in LAYOUTS[layout])
        assert names(open_samples(source, [], calibrating=True)) == ["a.png" if split else "b.png"]
        truth = read_annotations(source)
        (mark,) = truth.sheet_of("b.png").sized((40, 40)).marks
        assert (truth.label(mark.category), mark.box) == ("cat", pytest.approx((10, 15, 30, 25)))


def test_a_split_can_be_named_and_the_truth_follows_the_samples(tmp_path):
    root = lay_out(tmp_path / "pets", LAYOUTS["ultralytics"])
    samples = open_samples(tmp_path / "pets@train", [])
    assert (names(samples), samples.problems) == (["a.png"], ())
    assert list(read_annotations(root, image=samples.samples[0].path).sheets) == ["a"]
    assert "'val' split" in open_samples(root, []).problems[0].message
    with pytest.raises(RuyiError, match=r"no split 'test'.*train, val"):
        open_samples(tmp_path / "pets@test", [])


def test_coco128_opens_from_its_root():
    root = corpus("images/coco128/config.yaml").parent
    samples, truth = open_samples(root, []), read_annotations(root)
    assert {sample.path.parent.name for sample in samples.samples} == {"val2017"} == {truth.path.name}
    assert truth.label(2) == "car"


def test_a_dropped_data_set_measures_and_calibrates(tmp_path):
    yaml = lay_out(tmp_path, LAYOUTS["ultralytics"]) / "pets.yml"
    project = open_project([yaml, PROJECTS / "signs" / "signs_float.tflite"])
    assert (project.samples, project.calibration, project.truth) == ((yaml,), (yaml,), yaml)


def test_class_names_come_from_a_yaml_of_any_name(tmp_path):
    assert read_annotations(lay_out(tmp_path, LAYOUTS["ultralytics"]) / "labels/val").classes == {0: "no", 1: "cat"}


@pytest.mark.parametrize("described", [True, False])
def test_keypoints_of_two_numbers_are_no_polygon(tmp_path, described):
    files = {"labels/a.txt": "0 0.3 0.6 0.2 0.4 0.25 0.5 0.35 0.7 0 0 0.3 0.45"}
    lay_out(tmp_path, files | ({"x.yaml": "kpt_shape: [4, 2]\nnames: [cat]"} if described else {}))
    truth = read_annotations(tmp_path / "labels")
    assert truth.sheets["a"].marks[0].box == pytest.approx((0.2, 0.4, 0.4, 0.8))
    assert bool(truth.problems) != described


def test_a_stray_picture_hides_no_class_folder_and_deeper_pictures_count(tmp_path):
    lay_out(tmp_path, dict.fromkeys(["cover.png", "car/1.png", "train/1.png", "train/night/2.png", "car/3.heic"], ""))
    samples = open_samples(tmp_path, [])
    assert names(samples) == ["car/1.png", "cover.png", "train/1.png", "train/night/2.png"]
    assert "1 left out: car/3.heic" in samples.problems[0].message
    assert read_classes(tmp_path, samples.samples, ["train", "car"]).classes == (1, None, 0, 0)


def test_pictures_beside_a_folder_named_test_are_not_hidden(tmp_path):
    samples = open_samples(lay_out(tmp_path, dict.fromkeys(["1.png", "test/2.png", "test/3.png"], "")), [])
    assert names(samples) == ["1.png", "test/2.png", "test/3.png"]
    assert "2 of the 3 files that are taken lie in its subfolders" in samples.problems[0].message


def test_several_subfolders_of_results_are_left_out(tmp_path):
    files = [f"{folder}{number}.png" for folder in ("", "float/", "int8/") for number in (1, 2)]
    assert names(open_samples(lay_out(tmp_path, dict.fromkeys(files, "")), [])) == ["1.png", "2.png"]


def test_a_subfolder_of_results_is_left_out_and_counted(tmp_path):
    samples = open_samples(lay_out(tmp_path, dict.fromkeys(["1.png", "2.png", "out/1.png", "out/2.png"], "")), [])
    assert (names(samples), "2 left out" in samples.problems[0].message) == (["1.png", "2.png"], True)


@pytest.mark.parametrize(
    "text",
    ["0,0,1\n1,0,0\n", "0.0e+00 0.0e+00 1.0e+00\n1.0e+00 0 0\n", "filename, fox, cat, dog\n2.png, 0,1,0\n1.png, 1,0,0"],
)
def test_one_hot_tables_are_labels(tmp_path, text):
    samples = open_samples(lay_out(tmp_path, {"1.png": "", "2.png": "", "y.csv": text}), [])
    assert read_classes(tmp_path / "y.csv", samples.samples, ["cat", "dog", "fox"]).classes == (2, 0)


def test_any_number_of_boxes_on_a_difficult_object_count_neither_way():
    marks = [Mark((0, 0, 10, 10), 0, difficult=True), Mark((50, 50, 60, 60), 0)]
    found = np.array([[0, 0, 10, 10, 0.9, 0], [0, 0, 10, 10, 0.8, 0], [50, 50, 60, 60, 0.7, 0]])
    assert average_precision([(found, marks)], [0]).mean.ap == 1


def test_voc_to_coco_keeps_the_images_extension(tmp_path):
    write_annotations(converted(read_annotations(lay_out(tmp_path, {"b.xml": VOC})), "coco", tmp_path / "c.json"))
    assert json.loads((tmp_path / "c.json").read_bytes())["images"][0]["file_name"] == "b.png"
