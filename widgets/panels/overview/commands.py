"""The commands on candidates. They exist before the panel does."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu

from ruyi.engine.views.candidates import (
    OWN,
    Candidate,
    Exported,
    active,
    can_export,
    export_candidate,
    listed,
    replaced_beside,
)
from ruyi.engine.views.exports import suffix_of
from ruyi.engine.views.sessions import detached
from ruyi.engine.views.state import State
from ruyi.widgets.file_dialogs import ask_destination, starting_folder
from ruyi.widgets.parts.dialogs import ask, ask_name
from ruyi.widgets.services.actions import Command
from ruyi.widgets.workbench import Workbench


class CandidateCommands(QObject):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench.window)
        self._bench = bench
        command = partial(Command, menu="build/candidates")
        # fmt: off
        bench.actions.add(
            Command("file.candidate", self.tr("Export the &Candidate…"), self._export, "file/export",
                    icon="export", enabled=can_export),
            command("candidate.rename", self.tr("&Rename the Candidate…"), lambda: self.rename(active(bench.state)),
                    icon="pencil-outline", enabled=lambda state: self.can_rename(active(state))),
            command("candidate.delete", self.tr("&Delete the Candidate"), lambda: self.delete(active(bench.state)),
                    icon="delete-outline", enabled=lambda state: self.can_delete(active(state))),
            command("candidate.undo", self.tr("Und&o the Change of Candidates"), bench.candidates.undo,
                    icon="undo", enabled=self._can_undo),
        )
        # fmt: on
        bench.candidates.history_changed.connect(bench.actions.outdated)

    def can_rename(self, candidate: Candidate | None) -> bool:
        return candidate is not None and candidate.path is not None and self._bench.state.basis is not None

    def can_delete(self, candidate: Candidate | None) -> bool:
        """The user's only candidate is a setting of the project, and no version."""
        if candidate is None or not self.can_rename(candidate):
            return False
        return candidate.origin != OWN or len(listed(self._bench.state)) > 1

    def rename(self, candidate: Candidate | None) -> None:
        if candidate is not None and self.can_rename(candidate):
            done = partial(self._bench.candidates.rename, candidate)
            ask_name(self._bench.window, self.tr("Rename the Candidate"), self.tr("Name:"), done, candidate.name)

    def delete(self, candidate: Candidate | None) -> None:
        if candidate is not None and self.can_delete(candidate):
            self._bench.candidates.delete(candidate)

    def _can_undo(self, state: State) -> bool:
        return bool(self._bench.candidates.history) and not state.callers

    def _export(self) -> None:
        bench = self._bench
        if (session := bench.state.session) is None:
            return
        model = session.sides[-1].model
        suffix = suffix_of(model)
        suggestion = starting_folder(bench.state) / (Path(model.name).stem + suffix)
        if not (path := ask_destination(bench.window, self.tr("Export the Candidate"), suggestion, f"*{suffix}")):
            return

        def export() -> None:
            job = partial(export_candidate, detached(session), path)
            bench.worker.start(f"export {path}", self.tr("Exporting"), job, self._exported, lasting=True)

        def confirm(files: list[Path]) -> None:
            if not files:
                export()
                return
            text = self.tr("The export also writes {0}, which will be replaced.")
            names = ", ".join(file.name for file in files)
            ask(bench.window, self.tr("Export the Candidate"), text.format(names), (self.tr("&Replace"), export))

        bench.worker.submit("export", self.tr("Exporting"), lambda _: replaced_beside(session, path), confirm)

    def _exported(self, exported: Exported) -> None:
        first, *others = exported.files
        self._bench.store.report("export", tuple(exported.problems))
        names = ", ".join([str(first), *(path.name for path in others)])
        self._bench.controller.noted.emit(self.tr("Saved {0}").format(names))

    def fill_menu(self, menu: QMenu, candidate: Candidate) -> None:
        """For one that need not be active."""
        use = menu.addAction(self.tr("&Use This Candidate"), partial(self._bench.candidates.choose, candidate))
        use.setEnabled(candidate != active(self._bench.state))
        menu.addAction(self.tr("&Rename…"), partial(self.rename, candidate)).setEnabled(self.can_rename(candidate))
        menu.addAction(self.tr("&Delete"), partial(self.delete, candidate)).setEnabled(self.can_delete(candidate))
        if not use.isEnabled():
            menu.addAction(self._bench.actions["file.candidate"])
        menu.addAction(self._bench.actions["candidate.undo"])
