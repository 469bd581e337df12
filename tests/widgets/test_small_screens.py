"""Every layout and panel on three screens, in both languages."""

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from ruyi.widgets.panels.table import PANELS
from ruyi.widgets.parts.language import install_language
from ruyi.widgets.shell.layouts import LAYOUTS
from tests.helpers.fitting import misfits
from tests.helpers.shell import rest, small_project, trigger
from tests.helpers.window import drop

# Qt lays out in points, so 1920x1080 at scale 2 is the last. The largest is first, as a layout saved there would be.
SCREENS = ((1920, 1080), (1366, 768), (960, 540))


@pytest.fixture(params=["en", "zh_CN"])
def language(request, qapp):
    translators = install_language(request.param)
    yield
    for translator in translators:
        qapp.removeTranslator(translator)


def test_nothing_overlaps_or_is_cut(language, window, tmp_path):
    drop(window, small_project(tmp_path / "small", count=6))
    window.bench.analyses.compare_all()
    for command in ("diagnosis.run", "evaluation.run"):
        trigger(window, command)
    found = {}

    def look(place, widget):
        rest(window)
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)  # Tab bars that Qt has replaced.
        QApplication.processEvents()
        found.update(dict.fromkeys(misfits(widget), f"{place} at {window.width()}"))

    for screen in SCREENS:
        window.resize(*screen)
        for name in LAYOUTS:
            window.layouts.choose(name)
            look(name, window)
            assert (window.width(), window.height()) == screen
            assert window.centralWidget().width() > 0.38 * window.width(), name
            assert window.pickers.isVisible()
        window.layouts.choose("compare")
        for spec in PANELS:
            panel = window.panel(spec.id)
            # At scale 2, a panel that is no part of the layout may have to scroll.
            look(spec.id, panel if screen == SCREENS[-1] else window.docking.hosts[spec.id])
        window.layouts.reset()
    assert not found, "\n".join(f"{place}: {misfit}" for misfit, place in found.items())


def test_the_check_sees_what_does_not_fit(broken_pair):
    scope = broken_pair.panel("comparison").scope
    scope.all_samples.setGeometry(scope.this_sample.geometry().adjusted(0, 0, -50, 0))
    assert {text.split()[-1] for text in misfits(scope)} == {"cut", "samples'"}
