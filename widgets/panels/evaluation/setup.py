"""What exists before the Evaluation panel does: the command that starts it."""

from ruyi.widgets.parts.text import translate
from ruyi.widgets.services.actions import Command
from ruyi.widgets.workbench import Workbench


def set_up(bench: Workbench) -> None:
    command = Command(
        "evaluation.run",
        translate("Evaluation", "E&valuate on All Samples"),
        lambda: bench.show_panel("evaluation").evaluate(),
        "tools/boxes",
        icon="chart-line",
        enabled=lambda state: state.samples and not state.callers,
    )
    bench.actions.add(command)
