"""The Diff panel."""

from ruyi.widgets.panel import PanelSpec
from ruyi.widgets.text import QT_TRANSLATE_NOOP

_IN = "ruyi.widgets.panels.diff."

PANELS = (
    PanelSpec(
        "diff", QT_TRANSLATE_NOOP("Panels", "Diff"), "bottom", _IN + "panel:DiffPanel", _IN + "setup:set_up", open=False
    ),
)
