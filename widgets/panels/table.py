"""The window's panels, in the order of their tabs. A new panel is one entry here."""

from ruyi.widgets.panel import PanelSpec
from ruyi.widgets.parts.text import QT_TRANSLATE_NOOP

_IN = "ruyi.widgets.panels."

_PANELS_BY_PAGE = {
    "board-files": ("board", "wk", "buffer"),
    "comparison": ("comparison",),
    "cost": ("performance",),
    "debugging": ("breakpoints", "watches", "diff"),
    "detection": ("detections", "box"),
    "diagnosis": ("findings",),
    "edgetpu": ("executable",),
    "editor": ("editor", "output", "console"),
    "evaluation": ("evaluation",),
    "micro": ("memory",),
    "projects": ("project", "history"),
    "ruyistudio": ("studio",),
    "tuning": ("tuning", "whatif", "arithmetic"),
    "tutorial": ("welcome",),
}
MANUAL_PAGES = {panel: page for page, panels in _PANELS_BY_PAGE.items() for panel in panels}
"""The page in `docs/` that a panel's help opens. The others are described on the window's own."""

PANELS: tuple[PanelSpec, ...] = (
    PanelSpec("graph", QT_TRANSLATE_NOOP("Panels", "Graph"), "centre", _IN + "graph.panel:GraphPanel"),
    PanelSpec(
        "detections", QT_TRANSLATE_NOOP("Panels", "Detections"), "centre", _IN + "detections.panel:DetectionsPanel"
    ),
    PanelSpec(
        "timeline",
        QT_TRANSLATE_NOOP("Panels", "Timeline"),
        "centre",
        _IN + "timeline.panel:TimelinePanel",
        setup=_IN + "timeline.setup:set_up",
        open=False,
        comes_back=False,
    ),
    PanelSpec(
        "memory",
        QT_TRANSLATE_NOOP("Panels", "Memory"),
        "centre",
        _IN + "memory.panel:MemoryPanel",
        setup=_IN + "memory.setup:set_up",
    ),
    PanelSpec(
        "executable",
        QT_TRANSLATE_NOOP("Panels", "Executable"),
        "centre",
        _IN + "executable.panel:ExecutablePanel",
        setup=_IN + "executable.setup:set_up",
        open=False,
    ),
    PanelSpec("project", QT_TRANSLATE_NOOP("Panels", "Project"), "left", _IN + "project:ProjectPanel"),
    PanelSpec("layers", QT_TRANSLATE_NOOP("Panels", "Layers"), "left-lower", _IN + "layers:LayersPanel"),
    PanelSpec("blob", QT_TRANSLATE_NOOP("Panels", "Blob"), "right", _IN + "blob.panel:BlobPanel"),
    PanelSpec("node", QT_TRANSLATE_NOOP("Panels", "Node"), "right-lower", _IN + "node:NodePanel"),
    PanelSpec(
        "comparison",
        QT_TRANSLATE_NOOP("Panels", "Comparison"),
        "bottom",
        _IN + "comparison.panel:ComparisonPanel",
        setup=_IN + "comparison.setup:set_up",
    ),
    PanelSpec(
        "findings",
        QT_TRANSLATE_NOOP("Panels", "Diagnosis"),
        "bottom",
        _IN + "diagnosis.panel:DiagnosisPanel",
        setup=_IN + "diagnosis.commands:DiagnosisCommands",
    ),
    PanelSpec(
        "problems",
        QT_TRANSLATE_NOOP("Panels", "Problems"),
        "bottom",
        _IN + "problems:ProblemsPanel",
        setup=_IN + "problems:come_forward",
    ),
    PanelSpec(
        "whatif",
        QT_TRANSLATE_NOOP("Panels", "What-If"),
        "bottom",
        _IN + "whatif.panel:WhatIfPanel",
        setup=_IN + "whatif.commands:WhatIfCommands",
        open=False,
    ),
    PanelSpec(
        "tuning",
        QT_TRANSLATE_NOOP("Panels", "Tuning"),
        "bottom",
        _IN + "tuning.panel:TuningPanel",
        setup=_IN + "tuning.commands:TuningCommands",
        open=False,
    ),
    PanelSpec(
        "arithmetic",
        QT_TRANSLATE_NOOP("Panels", "Arithmetic"),
        "bottom",
        _IN + "arithmetic.panel:ArithmeticPanel",
        open=False,
    ),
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
    PanelSpec(
        "performance",
        QT_TRANSLATE_NOOP("Panels", "Performance"),
        "centre",
        _IN + "performance.panel:PerformancePanel",
        setup=_IN + "performance.setup:set_up",
        open=False,
    ),
    PanelSpec(
        "board",
        QT_TRANSLATE_NOOP("Panels", "Board"),
        "bottom",
        _IN + "board.three_way:BoardPanel",
        setup=_IN + "board.setup:set_up",
        open=False,
    ),
    PanelSpec(
        "wk",
        QT_TRANSLATE_NOOP("Panels", "Compiled Model"),
        "centre",
        _IN + "board.wk:WkPanel",
        open=False,
        comes_back=False,
    ),
    PanelSpec(
        "buffer",
        QT_TRANSLATE_NOOP("Panels", "Raw Picture"),
        "centre",
        _IN + "board.buffer:BufferPanel",
        open=False,
        comes_back=False,
    ),
    PanelSpec(
        "studio",
        QT_TRANSLATE_NOOP("Panels", "Import"),
        "centre",
        _IN + "board.studio:StudioPanel",
        open=False,
        comes_back=False,
    ),
    PanelSpec(
        "editor",
        QT_TRANSLATE_NOOP("Panels", "Editor"),
        "centre",
        _IN + "editor.panel:EditorPanel",
        setup=_IN + "editor.setup:set_up",
        open=False,
    ),
    PanelSpec(
        "output",
        QT_TRANSLATE_NOOP("Panels", "Output"),
        "bottom",
        _IN + "console.output:OutputPanel",
        setup=_IN + "console.scripts:set_up",
        open=False,
    ),
    PanelSpec(
        "calls",
        QT_TRANSLATE_NOOP("Panels", "Calls"),
        "bottom",
        _IN + "program.calls:CallsPanel",
        setup=_IN + "program.setup:set_up",
        open=False,
        comes_back=False,
    ),
    PanelSpec(
        "console", QT_TRANSLATE_NOOP("Panels", "Console"), "bottom", _IN + "console.panel:ConsolePanel", open=False
    ),
    PanelSpec(
        "breakpoints",
        QT_TRANSLATE_NOOP("Panels", "Breakpoints"),
        "bottom",
        _IN + "debugging.breakpoints:BreakpointsPanel",
        setup=_IN + "debugging.setup:DebugCommands",
        open=False,
    ),
    PanelSpec(
        "watches", QT_TRANSLATE_NOOP("Panels", "Watches"), "bottom", _IN + "debugging.watches:WatchesPanel", open=False
    ),
    PanelSpec(
        "diff",
        QT_TRANSLATE_NOOP("Panels", "Diff"),
        "bottom",
        _IN + "diff.panel:DiffPanel",
        setup=_IN + "diff.setup:set_up",
        open=False,
    ),
    PanelSpec(
        "history",
        QT_TRANSLATE_NOOP("Panels", "History"),
        "centre",
        _IN + "welcome.history:HistoryPanel",
        setup=_IN + "welcome.recorder:HistoryRecorder",
        open=False,
    ),
    PanelSpec(
        "welcome", QT_TRANSLATE_NOOP("Panels", "Welcome"), "centre", _IN + "welcome.page:WelcomePanel", open=False
    ),
)
