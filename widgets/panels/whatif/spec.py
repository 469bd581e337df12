"""The What-If, Tuning and Arithmetic panels."""

from ruyi.widgets.panel import PanelSpec
from ruyi.widgets.text import QT_TRANSLATE_NOOP

_IN = "ruyi.widgets.panels."

PANELS = (
    PanelSpec(
        "whatif",
        QT_TRANSLATE_NOOP("Panels", "What-If"),
        "bottom",
        _IN + "whatif.panel:WhatIfPanel",
        _IN + "whatif.commands:WhatIfCommands",
        open=False,
    ),
    PanelSpec(
        "tuning",
        QT_TRANSLATE_NOOP("Panels", "Tuning"),
        "bottom",
        _IN + "whatif.report:TuningPanel",
        _IN + "whatif.tuner:Tuner",
        open=False,
    ),
    PanelSpec(
        "arithmetic",
        QT_TRANSLATE_NOOP("Panels", "Arithmetic"),
        "bottom",
        _IN + "arithmetic.panel:ArithmeticPanel",
        open=False,
    ),
)
