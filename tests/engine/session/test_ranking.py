import threading
from dataclasses import replace

import pytest

from ruyi.engine.project.toml_file import read_project
from ruyi.engine.session.diagnosis import ranking
from ruyi.engine.session.diagnosis.diagnosing import diagnose
from ruyi.engine.session.session import Session
from ruyi.engine.support.progress import Cancelled
from tests.helpers.corpus import ROOT


@pytest.fixture
def session():
    project = read_project(ROOT / "projects" / "signs-broken")
    return Session.open(replace(project, samples=tuple(sorted(project.samples[0].glob("*.jpg"))[:4])))


def ranking_threads():
    return [thread for thread in threading.enumerate() if thread.name.startswith("ruyi-ranking")]


def test_side_by_side_gives_what_one_after_the_other_does(session):
    beside, budget = [], ranking.Budget(600)
    diagnosis, effects = ranking.diagnose_and_rank(session, lambda *_: beside.extend(ranking_threads()), budget=budget)
    assert beside and not ranking_threads()
    findings = diagnose(session, budget=budget).findings
    assert [(one.cause, one.severity, one.recovered) for one in diagnosis.findings] == [
        (one.cause, one.severity, one.recovered) for one in findings
    ]
    alone = ranking.measure_effects(session, budget=budget)
    assert [(one.tensor, one.cost()) for one in effects.ranked] == [(one.tensor, one.cost()) for one in alone.ranked]


def test_cancel_ends_the_ranking_too(session, monkeypatch):
    def endless(_, progress, *__):
        while True:
            progress("", 0, 0)

    def cancel(*_):
        if ranking_threads():
            raise Cancelled

    monkeypatch.setattr(ranking, "measure_effects", endless)
    with pytest.raises(Cancelled):
        ranking.diagnose_and_rank(session, cancel, budget=ranking.Budget(600))
    assert not ranking_threads()
