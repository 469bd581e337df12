from ruyi.widgets.panel import PanelSpec
from ruyi.widgets.text import QT_TRANSLATE_NOOP

_IN = "ruyi.widgets.panels."

PANELS = (
    PanelSpec(
        "evaluation",
        QT_TRANSLATE_NOOP("Panels", "Evaluation"),
        "centre",
        _IN + "evaluation.panel:EvaluationPanel",
        setup=_IN + "evaluation.setup:set_up",
        open=False,
    ),
    PanelSpec(
        "box",
        QT_TRANSLATE_NOOP("Panels", "Box"),
        "bottom",
        _IN + "detections.trail:BoxPanel",
        setup=_IN + "detections.setup:set_up",
        open=False,
    ),
)
