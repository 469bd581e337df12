"""The window's panels, in the order of their tabs. A new panel is one line here."""

import importlib
from pathlib import Path

from ruyi.widgets.panel import PanelSpec
from ruyi.widgets.text import QT_TRANSLATE_NOOP

_IN = "ruyi.widgets.panels."

PANELS: tuple[PanelSpec, ...] = (
    PanelSpec("graph", QT_TRANSLATE_NOOP("Panels", "Graph"), "centre", _IN + "graph.panel:GraphPanel"),
    PanelSpec(
        "detections", QT_TRANSLATE_NOOP("Panels", "Detections"), "centre", _IN + "detections.panel:DetectionsPanel"
    ),
    PanelSpec(
        "memory",
        QT_TRANSLATE_NOOP("Panels", "Memory"),
        "centre",
        _IN + "memory.panel:MemoryPanel",
        _IN + "memory.setup:set_up",
    ),
    PanelSpec(
        "executable",
        QT_TRANSLATE_NOOP("Panels", "Executable"),
        "centre",
        _IN + "executable.panel:ExecutablePanel",
        _IN + "executable.setup:set_up",
        open=False,
    ),
    PanelSpec("project", QT_TRANSLATE_NOOP("Panels", "Project"), "left", _IN + "project:ProjectPanel"),
    PanelSpec("layers", QT_TRANSLATE_NOOP("Panels", "Layers"), "left-lower", _IN + "layers:LayersPanel"),
    PanelSpec("blob", QT_TRANSLATE_NOOP("Panels", "Blob"), "right", _IN + "blob.panel:BlobPanel"),
    PanelSpec("node", QT_TRANSLATE_NOOP("Panels", "Node"), "right-lower", _IN + "node:NodePanel"),
    PanelSpec(
        "comparison", QT_TRANSLATE_NOOP("Panels", "Comparison"), "bottom", _IN + "comparison.panel:ComparisonPanel"
    ),
    PanelSpec(
        "findings",
        QT_TRANSLATE_NOOP("Panels", "Findings"),
        "bottom",
        _IN + "findings.panel:FindingsPanel",
        _IN + "findings.examiner:set_up",
    ),
    PanelSpec(
        "problems",
        QT_TRANSLATE_NOOP("Panels", "Problems"),
        "bottom",
        _IN + "problems:ProblemsPanel",
        setup=_IN + "problems:come_forward",
    ),
)

for _name in (
    "findings",
    "whatif",
    "evaluation",
    "performance",
    "board",
    "editor",
    "console",
    "debugging",
    "diff",
    "welcome",
):
    if (Path(__file__).parent / _name / "spec.py").exists():
        PANELS += importlib.import_module(f"{_IN}{_name}.spec").PANELS
