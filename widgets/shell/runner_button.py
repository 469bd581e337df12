"""The status bar's button that names the runners in use, and changes them."""

from functools import partial

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMenu, QToolButton

from ruyi.engine.views.runners import CANDIDATE_RUNNER, OWN_RUNNER, REFERENCE_RUNNER, runners_for
from ruyi.engine.views.state import Changes
from ruyi.widgets.workbench import Workbench


class RunnerButton(QToolButton):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(autoRaise=True)
        self._bench = bench
        self.choices = QMenu(self)
        self.setToolTip(self.tr("What computes the reference and the candidate. Click to choose a real runtime."))
        self.clicked.connect(self._offer)
        bench.store.subscribe(self._follow, "session")

    def _follow(self, changed: Changes) -> None:
        session = self._bench.state.session
        names = list(dict.fromkeys(side.name for side in session.sides)) if session else []
        self.setVisible(bool(names))
        self.setText(self.tr("Runner: {0}").format(" → ".join(names).replace("&", "&&")))

    def _offer(self) -> None:
        if (session := self._bench.state.session) is None:
            return
        self.choices.clear()
        titles, keys = (self.tr("Reference"), self.tr("Candidate")), (REFERENCE_RUNNER, CANDIDATE_RUNNER)
        for side, title, key in zip(session.sides, titles, keys, strict=False):
            menu = self.choices.addMenu(title)
            group = QActionGroup(menu)
            # A model by itself moves as a whole. Otherwise it would be compared with itself.
            changed = (key,) if session.candidate or session.needs_mapping else keys
            for name in runners_for(side):
                settings = dict.fromkeys(changed, None if name == OWN_RUNNER else name)
                action = menu.addAction(name.replace("&", "&&"), partial(self._bench.projects.change, settings))
                action.setCheckable(True)
                action.setChecked(name == side.name)
                group.addAction(action)
            menu.setEnabled(not menu.isEmpty())
        corner = self.mapToGlobal(self.rect().topLeft())
        corner.setY(corner.y() - self.choices.sizeHint().height())
        self.choices.popup(corner)
