"""The Breakpoints and Watches panels."""

from ruyi.widgets.panel import PanelSpec
from ruyi.widgets.text import QT_TRANSLATE_NOOP

_IN = "ruyi.widgets.panels.debugging."

PANELS = (
    PanelSpec(
        "breakpoints",
        QT_TRANSLATE_NOOP("Panels", "Breakpoints"),
        "bottom",
        _IN + "breakpoints:BreakpointsPanel",
        _IN + "setup:DebugCommands",
        open=False,
    ),
    PanelSpec("watches", QT_TRANSLATE_NOOP("Panels", "Watches"), "bottom", _IN + "watches:WatchesPanel", open=False),
)
