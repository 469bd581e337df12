from ruyi.widgets.panel import PanelSpec
from ruyi.widgets.text import QT_TRANSLATE_NOOP

_IN = "ruyi.widgets.panels.board."

PANELS = (
    PanelSpec(
        "board",
        QT_TRANSLATE_NOOP("Panels", "Board"),
        "bottom",
        _IN + "three_way:BoardPanel",
        setup=_IN + "setup:set_up",
        open=False,
    ),
    PanelSpec(
        "wk", QT_TRANSLATE_NOOP("Panels", "Compiled Model"), "centre", _IN + "wk:WkPanel", open=False, comes_back=False
    ),
    PanelSpec(
        "buffer",
        QT_TRANSLATE_NOOP("Panels", "Raw Picture"),
        "centre",
        _IN + "buffer:BufferPanel",
        open=False,
        comes_back=False,
    ),
    PanelSpec(
        "studio",
        QT_TRANSLATE_NOOP("Panels", "Import"),
        "centre",
        _IN + "studio:StudioPanel",
        open=False,
        comes_back=False,
    ),
)
