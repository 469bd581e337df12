"""The commands that open the Diff panel."""

from ruyi.engine.views.state import State
from ruyi.widgets.parts.text import translate
from ruyi.widgets.services.actions import Command
from ruyi.widgets.workbench import Workbench


def has_two_models(state: State) -> bool:
    return bool(state.session and state.session.candidate and all(not side.recorded for side in state.session.sides))


def set_up(bench: Workbench) -> None:
    bench.actions.add(
        Command(
            "diff.reference",
            translate("Diff", "&Diff with the Reference"),
            lambda: bench.show_panel("diff").compare_with(None),
            "tools/diff",
            enabled=has_two_models,
        ),
        Command(
            "diff.file",
            translate("Diff", "Diff with &Another Model…"),
            lambda: bench.show_panel("diff").choose_file(),
            "tools/diff",
            icon="file-compare",
            enabled=lambda state: state.layers and not state.callers,
        ),
    )
