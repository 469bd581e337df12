from ruyi.widgets.panel import PanelSpec
from ruyi.widgets.text import QT_TRANSLATE_NOOP

_IN = "ruyi.widgets.panels.editor."

PANELS = (
    PanelSpec(
        "editor",
        QT_TRANSLATE_NOOP("Panels", "Editor"),
        "centre",
        _IN + "panel:EditorPanel",
        _IN + "setup:set_up",
        open=False,
    ),
)
