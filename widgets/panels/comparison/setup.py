"""The choice of whose names the tables show."""

from ruyi.widgets.parts.text import translate
from ruyi.widgets.services.actions import Command
from ruyi.widgets.workbench import Workbench


def set_up(bench: Workbench) -> None:
    bench.actions.add(
        Command(
            "view.reference-names",
            translate("Comparison", "Re&ference's Names in Tables"),
            lambda: bench.store.update(reference_names=not bench.state.reference_names),
            "view/names",
            enabled=lambda state: state.comparison,
            checked=lambda state: state.reference_names,
        )
    )
    bench.memory.keep(
        "reference_names",
        lambda: bench.state.reference_names,
        lambda on: bench.store.update(reference_names=on is True),
    )
