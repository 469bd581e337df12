"""What exists before these panels do: the kinds of file that they open, and their commands."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QTimer

from ruyi.engine.views.board import (
    BUFFER_SUFFIXES,
    StudioImport,
    import_studio,
    is_studio_project,
    untrusted_plugins,
    with_board,
    without_missing_files,
)
from ruyi.engine.views.state import Changes, State
from ruyi.widgets.file_dialogs import ask_folder
from ruyi.widgets.parts.text import translate
from ruyi.widgets.services.actions import Command
from ruyi.widgets.workbench import Workbench

OPEN_DUMPS, TRUST = "board.dumps", "plugins.trust"
OVERLAY = "board"


def set_up(bench: Workbench) -> None:
    def open_buffer(path: Path) -> None:
        """Beside a model it is also the new input, as a dropped image is."""
        if (session := bench.state.session) and not session.reference.recorded:
            bench.controller.open_project(replace(session.project, samples=(path,)))
        bench.show_panel("buffer").open(path)

    add_opener = bench.controller.add_opener
    add_opener(lambda path: path.suffix.lower() == ".wk", lambda path: bench.show_panel("wk").open(path))
    add_opener(lambda path: path.suffix.lower() in BUFFER_SUFFIXES and not path.is_dir(), open_buffer)
    add_opener(is_studio_project, _importer(bench))
    compare, trust_title = translate("Board", "Compare with &Board Dumps…"), translate("Board", "&Trust Plugins…")
    bench.actions.add(
        Command(OPEN_DUMPS, compare, lambda: _choose_dumps(bench), "tools/board", enabled=lambda state: state.session),
        Command(TRUST, trust_title, lambda: _ask_for_trust(bench), "tools/board", enabled=untrusted_plugins),
    )
    _come_forward(bench)


def _importer(bench: Workbench) -> Callable[[Path], None]:
    """The panel comes once the project has opened: sooner, it would be kept among the tabs of the project before."""
    waiting: StudioImport | None = None

    def show(found: StudioImport) -> None:
        QTimer.singleShot(0, bench.window, lambda: bench.show_panel("studio").show_import(found))

    def imported(found: StudioImport) -> None:
        nonlocal waiting
        if found.project is None:
            show(found)
        else:
            waiting = found
            # The panel lists what is missing, so Problems need not.
            bench.controller.open_project(without_missing_files(found.project))

    def follow(changed: Changes) -> None:
        nonlocal waiting
        if waiting is not None and ("session" in changed or bench.state.failure):
            show(waiting)
            waiting = None

    bench.store.subscribe(follow, "session", "failure")
    title = translate("Board", "Importing")
    return lambda folder: bench.worker.submit("open", title, lambda _: import_studio(folder), imported)


def use_dumps(bench: Workbench, folder: Path) -> None:
    bench.controller.change_session(
        translate("Board", "Reading the dumps"), lambda session, _: with_board(session, folder)
    )


def _choose_dumps(bench: Workbench) -> None:
    if chosen := ask_folder(bench.window, translate("Board", "The Board's Dumps"), bench.state.folder):
        use_dumps(bench, chosen)


def _come_forward(bench: Workbench) -> None:
    """Once for each folder of dumps, when there is a run to hold them against. It gives way when they go."""
    shown: Path | None = None

    def follow(_: object) -> None:
        nonlocal shown
        state = bench.state
        folder = state.session.project.board if state.session else None
        if folder is None and shown is not None:
            shown = None
            if state.overlay == OVERLAY:
                bench.store.update(overlay=State().overlay)
            if state.session and bench.is_panel_open("comparison"):
                bench.show_panel("comparison")
        elif state.outcome and folder != shown:
            shown = folder
            bench.show_panel("board")

    bench.store.subscribe(follow, "session", "outcome")


def _ask_for_trust(bench: Workbench) -> None:
    if refusal := untrusted_plugins(bench.state):
        bench.projects.ask_trust(refusal.folder)
