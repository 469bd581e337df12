from dataclasses import replace

import numpy as np
import pytest

from ruyi.engine.project.toml_file import read_project
from ruyi.engine.session.session import Session
from tests.helpers.cluster import loopback_cluster
from tests.helpers.commands import copy_sample, ruyi


@pytest.fixture(scope="module")
def signs(tmp_path_factory):
    return copy_sample("signs", tmp_path_factory.mktemp("project"))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with loopback_cluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running


def test_compare_gives_the_same_on_a_cluster(signs, cluster):
    assert ruyi("compare", signs, "--scheduler", cluster[0], "--json").json == ruyi("compare", signs, "--json").json


def test_a_killed_worker_changes_nothing(signs, cluster):
    address, workers = cluster

    def kill_one(what, done, total):
        if done >= 8:
            workers[0].kill()

    project = read_project(signs)
    expected = Session.open(project).mapped().compare_all()
    actual = Session.open(replace(project, scheduler=address)).mapped().compare_all(kill_one)
    assert workers[0].wait(10) is not None and actual.samples == 40
    for one, other in zip(actual.layers, expected.layers, strict=True):
        np.testing.assert_array_equal(one.cumulative.sums, other.cumulative.sums)
