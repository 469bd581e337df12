"""The welcome page and the history of runs."""

from ruyi.widgets.panel import PanelSpec
from ruyi.widgets.text import QT_TRANSLATE_NOOP

_IN = "ruyi.widgets.panels.welcome."

PANELS = (
    PanelSpec(
        "history",
        QT_TRANSLATE_NOOP("Panels", "History"),
        "centre",
        _IN + "history:HistoryPanel",
        _IN + "recorder:Recorder",
        open=False,
    ),
    PanelSpec("welcome", QT_TRANSLATE_NOOP("Panels", "Welcome"), "centre", _IN + "page:WelcomePanel", open=False),
)
