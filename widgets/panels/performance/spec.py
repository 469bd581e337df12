from ruyi.widgets.panel import PanelSpec
from ruyi.widgets.text import QT_TRANSLATE_NOOP

_IN = "ruyi.widgets.panels.performance."

PANELS = (
    PanelSpec(
        "performance",
        QT_TRANSLATE_NOOP("Panels", "Performance"),
        "centre",
        _IN + "panel:PerformancePanel",
        setup=_IN + "setup:set_up",
        open=False,
    ),
)
