"""Choosing among the signatures of a TFLite file."""

from PySide6.QtWidgets import QInputDialog

from ruyi.engine.views.state import State
from ruyi.widgets.parts.text import translate
from ruyi.widgets.workbench import Workbench


def signatures_to_choose(state: State) -> list[str]:
    """Those of the first model that has several."""
    models = (side.model for side in (state.session.sides if state.session else ()))
    return next((model.signatures for model in models if len(model.signatures) > 1), [])


def ask_signature(bench: Workbench) -> None:
    dialog, project = QInputDialog(bench.window), bench.projects.current
    dialog.setWindowTitle(translate("Signatures", "Signature"))
    dialog.setLabelText(translate("Signatures", "The &signature to show and run:"))
    dialog.setComboBoxItems(signatures_to_choose(bench.state))
    if project and project.signature:
        dialog.setTextValue(project.signature)
    dialog.textValueSelected.connect(lambda key: bench.projects.change({("models", "signature"): key}))
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
