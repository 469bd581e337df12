import numpy as np
import pytest

from ruyi.engine.analysis.evaluation.precision import average_precision
from ruyi.engine.analysis.evaluation.uncertainty import accuracy_difference, precision_differences, resampled_ap
from ruyi.engine.formats.annotations import Mark


def images_of(random, count, found):
    """Two objects in each image. A model finds this share of them, and adds a false box."""
    marks, images = [Mark((0, 0, 10, 10), 1), Mark((20, 20, 30, 30), 1)], []
    for _ in range(count):
        boxes = [mark.box for mark in marks if random.random() < found] + [(50, 50, 60, 60)]
        images.append((np.array([(*box, random.random(), 1) for box in boxes]), marks))
    return images


def test_a_weighted_image_counts_as_its_copies_do():
    random = np.random.default_rng(0)
    images, weights = images_of(random, 12, 0.7), random.multinomial(12, np.full(12, 1 / 12), 5)
    copies = [[image for image, times in zip(images, row, strict=True) for _ in range(times)] for row in weights]
    expected = [average_precision(each, {1}).mean.ap50 for each in copies]
    assert resampled_ap(average_precision(images, {1}).rankings[1], weights) == pytest.approx(expected)


def test_the_margin_is_the_spread_over_data_sets():
    random = np.random.default_rng(1)

    def difference(count):
        models = (average_precision(images_of(random, count, found), {1}) for found in (0.9, 0.6))
        return precision_differences(*models, count)[None]

    found = [difference(20) for _ in range(30)]
    spread = 1.96 * np.std([each.value for each in found])
    assert np.mean([each.margin for each in found]) == pytest.approx(spread, rel=0.3)
    assert difference(4).margin is None


def test_few_flips_are_no_clear_difference():
    assert not accuracy_difference([True] * 50, [False] + [True] * 49).is_clear
    assert accuracy_difference([True] * 50, [False] * 10 + [True] * 40).is_clear
    assert accuracy_difference([True] * 50, [True] * 50).margin > 0
