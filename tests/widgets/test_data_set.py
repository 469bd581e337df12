from ruyi.engine.support.progress import Cancelled
from tests.helpers.window import click, settle


def test_all_samples_are_compared_and_the_worst_is_one_click_away(broken_pair):
    window, panel = broken_pair, broken_pair.panel("comparison")
    one = panel.table.current.cumulative.size
    panel.scope.all_samples.click()
    settle(window)
    row = panel.table.current
    assert (row.name, row.cumulative.size, panel.scope.all_samples.isChecked()) == ("second", 3 * one, True)
    click(panel.scope.worst[1], panel.scope.worst[1].rect().center())
    settle(window)
    assert window.bench.state.outcome.sample == row.worst_samples[1][1]
    panel.scope.this_sample.click()
    assert panel.table.current.cumulative.sqnr_db == row.worst_samples[1][0]


def test_cancel_delivers_what_a_job_had_done(window, qtbot):
    started, answers = [], []

    def job(progress):
        try:
            while True:
                progress("Counting", 0, 0)
                started[:] = [True]
        except Cancelled:
            return "half"

    window.bench.worker.submit("count", "Counting", job, answers.append, keeps_part=True)
    qtbot.waitUntil(lambda: bool(started))
    window.bench.worker.cancel()
    settle(window)
    assert answers == ["half"]
