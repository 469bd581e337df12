from ruyi.widgets.panel import PanelSpec
from ruyi.widgets.text import QT_TRANSLATE_NOOP

_IN = "ruyi.widgets.panels.console."

PANELS = (
    PanelSpec(
        "output",
        QT_TRANSLATE_NOOP("Panels", "Output"),
        "bottom",
        _IN + "output:OutputPanel",
        _IN + "runner:set_up",
        open=False,
    ),
    PanelSpec("console", QT_TRANSLATE_NOOP("Panels", "Console"), "bottom", _IN + "panel:ConsolePanel", open=False),
)
