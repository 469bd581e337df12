import numpy as np
import pytest

from ruyi.engine.analysis.evaluation.accuracy import accuracy_of
from ruyi.engine.analysis.evaluation.class_mapping import map_classes
from ruyi.engine.analysis.evaluation.precision import average_precision
from ruyi.engine.formats.annotations import Annotations, Mark
from tests.helpers.boxes import coco_precision


@pytest.mark.parametrize("seed", range(8))
def test_equals_pycocotools_with_crowds_ties_and_empty_images(seed):
    random, images, truth, results = np.random.default_rng(seed), [], [], []
    for image in range(12):
        true = random.integers(1, 30, (random.integers(0, 7), 5)).tolist()
        marks = [Mark((x, y, x + w, y + h), c % 3, crowd=random.random() < 0.2) for x, y, w, h, c in true]
        near = [np.add(one, [*random.integers(0, 3, 4), 0]).tolist() for one in true for _ in range(random.integers(3))]
        found = [
            (*one, random.integers(1, 6) / 5)
            for one in near + random.integers(1, 30, (400 * (image == 3) + 2, 5)).tolist()
        ]
        images.append((np.array([(x, y, x + w, y + h, score, c % 3) for x, y, w, h, c, score in found]), marks))
        results += [{"image_id": image, "bbox": one[:4], "category_id": one[4] % 3, "score": one[5]} for one in found]
        for one, mark in zip(true, marks, strict=True):
            record = {"id": len(truth) + 1, "image_id": image, "bbox": one[:4], "area": one[2] * one[3]}
            truth.append({**record, "category_id": mark.category, "iscrowd": int(mark.crowd)})
    root = {"images": [{"id": key} for key in range(12)], "categories": [{"id": key} for key in range(3)]}
    expected = coco_precision({**root, "annotations": truth}, results)
    ours = average_precision(images, range(3))
    assert ours.classes.keys() == expected.keys()
    for category, curves in expected.items():
        np.testing.assert_allclose(ours.classes[category].curves, curves, atol=1e-9)


def test_accuracy_and_its_confusion_matrix():
    accuracy = accuracy_of([[0, 1], [2, 1], [2, 0], [0, 1, 3, 4, 5, 2]], [0, 1, 2, 2])
    assert (accuracy.top1, accuracy.top5) == (0.5, 0.75)
    assert accuracy.matrix(accuracy.classes).tolist() == [[1, 0, 0], [0, 0, 1], [1, 0, 1]]


def test_classes_are_mapped_by_name_and_else_by_place(tmp_path):
    truth = Annotations("coco", tmp_path, {3: "Couch", 7: "potted plant"})
    assert map_classes(("background", "pottedplant", "sofa"), 3, True, truth).categories == {1: 7, 2: 3}
    unnamed, other_names = map_classes((), 2, False, truth), map_classes(("a", "b"), 2, False, truth)
    assert (unnamed.categories, unnamed.sure, other_names.sure) == ({0: 3, 1: 7}, True, False)
